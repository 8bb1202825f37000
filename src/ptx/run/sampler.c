#include "ptx/run/sampler.h"

#include "exec/number.h"

#include <inttypes.h>
#include <math.h>

// The hardware keeps eight bits of each blending weight.
enum { WEIGHT_STEPS = 256 };

Lookup gs_lookup_start(Executor *executor, const Instruction *instruction, uint32_t lane) {
    const uint64_t handle = source_value(executor, instruction, TEXTURE_HANDLE, lane);
    const Texture *texture = find_texture(executor->machine, handle);
    if (!texture)
        gs_fault(executor, FAULT_ADDRESS, instruction, lane,
                 "0x%" PRIx64 " is not a texture or surface object", handle);
    return (Lookup){executor, instruction, lane, texture,
                    .axes = texture->is_one_row ? 1 : instruction->texture.axes};
}

Located gs_lookup_place(const Lookup *lookup, uint64_t address, uint32_t size) {
    Addresses *seen = &lookup->executor->effects[lookup->instruction->effects_at].addresses;
    if (!(seen->mask >> lookup->lane & 1)) {
        seen->mask |= 1U << lookup->lane;
        seen->space = SPACE_GLOBAL;
        seen->width = (uint8_t)size;
        seen->of_lane[lookup->lane] = address;
    }
    return gs_locate(lookup->executor, lookup->instruction, lookup->lane, MOD_NONE, address, size,
                     1);
}

static uint32_t read_narrow_channel(const Texture *texture, const uint8_t *bytes, bool is_colour) {
    static const Type types[][2] = {
        {TYPE_S8, TYPE_S16}, {TYPE_U8, TYPE_U16}, {TYPE_NONE, TYPE_F16}};
    const Type type = types[texture->kind][texture->channel_bytes / 2];
    const uint64_t bits = texture->channel_bytes == 1 ? *bytes : *(const uint16_t *)bytes;
    if (type == TYPE_F16) return (uint32_t)f32_bits((float)gs_widen(bits, type));
    if (!texture->normalizes_values) return (uint32_t)extended(bits, type);
    double value = fmax(-1, (double)(int64_t)extended(bits, type) /
                                (double)low_bits(type_bits(type) - is_signed(type)));
    if (texture->is_srgb && is_colour && type == TYPE_U8)
        value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    return (uint32_t)f32_bits((float)value);
}

// Negative for the border.
static int64_t within_edges(int64_t index, int64_t size, EdgeMode edge) {
    if (index >= 0 && index < size) return index;
    const int64_t period = edge == EDGE_MIRROR ? 2 * size : size,
                  phase = (index % period + period) % period;
    if (edge == EDGE_WRAP || edge == EDGE_MIRROR) return phase < size ? phase : period - 1 - phase;
    return edge == EDGE_BORDER ? -1 : index < 0 ? 0 : size - 1;
}

ALWAYS_INLINE Texel fetch(const Lookup *lookup, const TextureLevel *level,
                          const int64_t indices[3]) {
    const Texture *texture = lookup->texture;
    int64_t place[3] = {0, 0, min_u32(lookup->slice, level->size[2] - 1)};
    Texel texel = {{0}};
    for (uint32_t axis = 0; axis < lookup->axes; axis++)
        place[axis] =
            within_edges(indices[axis], level->size[axis],
                         lookup->instruction->texture.is_cube ? EDGE_CLAMP : texture->edges[axis]);
    if (place[0] < 0 || place[1] < 0 || place[2] < 0) {
        if (!texture->is_buffer) memcpy(texel.channels, texture->border, sizeof texel.channels);
        return texel;
    }
    const uint64_t address = row_address(level, (uint64_t)place[1], (uint64_t)place[2]) +
                             (uint64_t)place[0] * texel_bytes(texture);
    const uint8_t *bytes =
        gs_read_span(lookup->executor, gs_lookup_place(lookup, address, texel_bytes(texture)),
                     texel_bytes(texture));
    for (uint32_t i = 0; i < texture->channels; i++)
        texel.channels[i] =
            texture->channel_bytes == 4
                ? ((const uint32_t *)bytes)[i]
                : read_narrow_channel(texture, bytes + i * texture->channel_bytes, i < 3);
    return texel;
}

// The first texel along each axis, and the weight of the one after it.
typedef struct Corners {
    int64_t first[3];
    double weights[3];
} Corners;

ALWAYS_INLINE Corners corners_of(const Lookup *lookup, const TextureLevel *level, bool blends) {
    const bool scales = !lookup->is_exact && (lookup->texture->normalizes_coordinates ||
                                              lookup->instruction->texture.is_cube);
    Corners corners = {0};
    for (uint32_t axis = 0; axis < lookup->axes; axis++) {
        double position = lookup->coordinates[axis];
        if (scales) position = (float)(position * level->size[axis]);
        position = fabs(position) < 0x1p40 ? position
                   : isnan(position)       ? 0
                                           : copysign(0x1p40, position);
        const double exact_steps =
            (blends ? position - 0.5 + 0.5 / WEIGHT_STEPS : position) * WEIGHT_STEPS;
        const int64_t steps = (int64_t)exact_steps - ((double)(int64_t)exact_steps > exact_steps),
                      fraction = steps & (WEIGHT_STEPS - 1);
        corners.first[axis] = (steps - fraction) / WEIGHT_STEPS + lookup->offsets[axis];
        corners.weights[axis] = (double)fraction / WEIGHT_STEPS;
    }
    return corners;
}

// Bit i of `corner` chooses the second texel along axis i.
static Texel fetch_corner(const Lookup *lookup, const TextureLevel *level, const Corners *corners,
                          uint32_t corner) {
    int64_t indices[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        indices[axis] = corners->first[axis] + (corner >> axis & 1);
    return fetch(lookup, level, indices);
}

static void add_weighted(double sums[4], Texel texel, double weight) {
    for (uint32_t i = 0; i < 4; i++) sums[i] += weight * f32_of(texel.channels[i]);
}

static Texel texel_of(const double sums[4]) {
    Texel texel;
    for (uint32_t i = 0; i < 4; i++) texel.channels[i] = (uint32_t)f32_bits((float)sums[i]);
    return texel;
}

static Texel sample_level(const Lookup *lookup, const TextureLevel *level) {
    const bool blends = lookup->texture->blends_texels && !lookup->is_exact;
    const Corners corners = corners_of(lookup, level, blends);
    if (!blends) return fetch(lookup, level, corners.first);
    double sums[4] = {0};
    for (uint32_t corner = 0; corner < 1U << lookup->axes; corner++) {
        double weight = 1;
        for (uint32_t axis = 0; axis < lookup->axes; axis++)
            weight *= corner >> axis & 1 ? corners.weights[axis] : 1 - corners.weights[axis];
        if (weight > 0) add_weighted(sums, fetch_corner(lookup, level, &corners, corner), weight);
    }
    return texel_of(sums);
}

Texel gs_sample(const Lookup *lookup, double level) {
    const Texture *texture = lookup->texture;
    if (texture->level_count == 1) return sample_level(lookup, texture->levels);
    level = fmin(fmax(level + texture->level_bias, texture->least_level), texture->most_level);
    level =
        floor(fmin(fmax(level, 0), texture->level_count - 1) * WEIGHT_STEPS + 0.5) / WEIGHT_STEPS;
    const double weight = level - floor(level);
    if (weight == 0 || !texture->blends_levels || !gives_floats(texture))
        return sample_level(lookup, &texture->levels[(uint32_t)floor(level + 0.5)]);
    double sums[4] = {0};
    add_weighted(sums, sample_level(lookup, &texture->levels[(uint32_t)level]), 1 - weight);
    add_weighted(sums, sample_level(lookup, &texture->levels[(uint32_t)level + 1]), weight);
    return texel_of(sums);
}

Texel gs_gather(const Lookup *lookup, uint32_t channel) {
    static const uint32_t counter_clockwise[4] = {2, 3, 1, 0};
    const TextureLevel *level = &lookup->texture->levels[0];
    const Corners corners = corners_of(lookup, level, true);
    Texel gathered;
    for (uint32_t i = 0; i < 4; i++)
        gathered.channels[i] =
            fetch_corner(lookup, level, &corners, counter_clockwise[i]).channels[channel];
    return gathered;
}
