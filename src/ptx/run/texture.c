// tex, tld4, and the queries about textures and surfaces.
#include "exec/number.h"
#include "ptx/run/sampler.h"

#include <math.h>

static double real_source(const Lookup *lookup, uint32_t index) {
    const uint32_t bits = lookup_source(lookup, index);
    return lookup->is_exact ? (double)(int32_t)bits : f32_of(bits);
}

// Turns a direction into a face and two coordinates on it. Returns how much that scales them.
static double project_on_cube(Lookup *lookup) {
    const double x = lookup->coordinates[0], y = lookup->coordinates[1], z = lookup->coordinates[2];
    const uint32_t axis = fabs(z) >= fabs(x) && fabs(z) >= fabs(y) ? 2 : fabs(y) >= fabs(x) ? 1 : 0;
    const uint32_t face = 2 * axis + (lookup->coordinates[axis] < 0);
    const double across[CUBE_FACES] = {-z, z, x, x, x, -x},
                 down[CUBE_FACES] = {-y, -y, z, -z, -y, -y};
    const double scale = 0.5 / fabs(lookup->coordinates[axis]);
    const uint32_t cubes = max_u32(lookup->texture->levels[0].size[2] / CUBE_FACES, 1);
    lookup->coordinates[0] = across[face] * scale + 0.5;
    lookup->coordinates[1] = down[face] * scale + 0.5;
    lookup->axes = 2;
    lookup->slice = min_u32(lookup->slice, cubes - 1) * CUBE_FACES + face;
    return scale;
}

// The level at which the longer of the two gradients spans one texel.
static double level_by_gradients(const Lookup *lookup, double scale) {
    const TextureUse use = lookup->instruction->texture;
    const uint32_t *size = lookup->texture->levels[0].size;
    double squares[2] = {0};
    for (uint32_t i = 0; i < 2; i++)
        for (uint32_t axis = 0; axis < use.axes; axis++) {
            const double step = f32_of(lookup_source(lookup, TEXTURE_DETAIL + 3 * i + axis)) *
                                scale * size[use.is_cube ? 0 : axis];
            squares[i] += step * step;
        }
    return log2(fmax(squares[0], squares[1])) / 2;
}

static Texel look_up(Lookup *lookup) {
    const Instruction *instruction = lookup->instruction;
    const TextureUse use = instruction->texture;
    lookup->is_exact = instruction->form.second_type != TYPE_F32;
    lookup->slice = lookup_source(lookup, TEXTURE_LAYER);
    for (uint32_t axis = 0; axis < use.axes; axis++) {
        lookup->coordinates[axis] = real_source(lookup, TEXTURE_COORDINATES + axis);
        lookup->offsets[axis] = (int32_t)lookup_source(lookup, TEXTURE_OFFSETS + axis);
    }
    const double scale = use.is_cube ? project_on_cube(lookup) : 1;
    if (instruction->opcode == PTX_TLD4) return gs_gather(lookup, use.letter);
    return gs_sample(lookup, use.level == LEVEL_BY_GRADIENTS ? level_by_gradients(lookup, scale)
                                                             : real_source(lookup, TEXTURE_DETAIL));
}

static uint32_t as_half(uint32_t bits) {
    return (uint32_t)gs_narrow(f32_of(bits), TYPE_F16, MOD_RN);
}

HANDLER(texture) {
    const Type type = instruction->form.type;
    const uint32_t elements = vector_length(instruction->form);
    executor->effects[instruction->effects_at].addresses.mask = 0;
    FOR_EACH_BIT (lane, executor->mask) {
        Lookup lookup = gs_lookup_start(executor, instruction, (uint32_t)lane);
        const Texel texel = look_up(&lookup);
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            uint32_t *result = &executor->registers[instruction->results[i].offset + lane];
            if (i == elements)
                *result = true; // every texel is resident
            else if (type == TYPE_F16X2)
                *result = as_half(texel.channels[2 * i % 4]) |
                          as_half(texel.channels[(2 * i + 1) % 4]) << 16;
            else
                *result = type == TYPE_F16 ? as_half(texel.channels[i]) : texel.channels[i];
        }
    }
}

static uint32_t answer(const Lookup *lookup) {
    // PTX numbers the edge modes in another order than CUDA does.
    static const uint32_t edge_numbers[] = {
        [EDGE_WRAP] = 0, [EDGE_MIRROR] = 1, [EDGE_CLAMP] = 3, [EDGE_BORDER] = 4};
    const Texture *texture = lookup->texture;
    const TextureLevel *level =
        &texture->levels[min_u32(lookup_source(lookup, TEXTURE_DETAIL), texture->level_count - 1)];
    const TextureQuery query = lookup->instruction->texture.query;
    switch (query) {
    case QUERY_WIDTH:
    case QUERY_HEIGHT:
    case QUERY_DEPTH: return level->size[query - QUERY_WIDTH];
    case QUERY_ARRAY_SIZE: return texture->layers;
    case QUERY_LEVELS: return texture->level_count;
    case QUERY_NORMALIZED: return texture->normalizes_coordinates;
    case QUERY_FILTER: return texture->blends_texels;
    case QUERY_EDGE_X:
    case QUERY_EDGE_Y:
    case QUERY_EDGE_Z: return edge_numbers[texture->edges[query - QUERY_EDGE_X]];
    default: return 0;
    }
}

HANDLER(texture_query) {
    FOR_EACH_BIT (lane, executor->mask) {
        const Lookup lookup = gs_lookup_start(executor, instruction, (uint32_t)lane);
        set_result(executor, instruction->results[0], lane, answer(&lookup));
    }
}
