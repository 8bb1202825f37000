// suld, sust and sured.
#include "exec/meaning.h"
#include "ptx/run/sampler.h"

// With no bytes for an access beyond the edges that is to be dropped.
static Located locate(Lookup *lookup, uint32_t width) {
    const Instruction *instruction = lookup->instruction;
    const TextureUse use = instruction->texture;
    const TextureLevel *level = &lookup->texture->levels[0];
    int64_t place[3] = {0, 0, lookup_source(lookup, TEXTURE_LAYER)};
    for (uint32_t axis = 0; axis < use.axes; axis++)
        place[axis] = (int32_t)lookup_source(lookup, TEXTURE_COORDINATES + axis);
    if (use.letter == LETTER_P) place[0] *= texel_bytes(lookup->texture);
    if (place[0] % width)
        gs_fault(lookup->executor, FAULT_MISALIGNED, instruction, lookup->lane,
                 "misaligned access of %u bytes at byte %ld of a surface's row", width,
                 (long)place[0]);
    const int64_t row_bytes = (int64_t)level->size[0] * texel_bytes(lookup->texture);
    const int64_t last[3] = {(row_bytes / width - 1) * width, level->size[1] - 1,
                             level->size[2] - 1};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (place[axis] >= 0 && place[axis] <= last[axis]) continue;
        if (use.bounds == BOUNDS_TRAP)
            gs_fault(lookup->executor, FAULT_ADDRESS, instruction, lookup->lane,
                     "out-of-bounds access at (%ld,%ld,%ld) of a surface of %ld bytes x %u x %u",
                     (long)place[0], (long)place[1], (long)place[2], (long)row_bytes,
                     level->size[1], level->size[2]);
        if (use.bounds == BOUNDS_ZERO || last[axis] < 0) return (Located){0};
        place[axis] = place[axis] < 0 ? 0 : last[axis];
    }
    return gs_lookup_place(
        lookup, row_address(level, (uint64_t)place[1], (uint64_t)place[2]) + (uint64_t)place[0],
        width);
}

static uint64_t value_source(const Lookup *lookup, uint32_t index) {
    return source_value(lookup->executor, lookup->instruction, TEXTURE_VALUES + index,
                        lookup->lane);
}

static void store_formatted(const Lookup *lookup, uint8_t *bytes) {
    const Texture *texture = lookup->texture;
    const bool is_byte = texture->channel_bytes == 1;
    for (uint32_t i = 0; i < texture->channels; i++) {
        uint64_t value = value_source(lookup, i);
        if (texture->kind == CHANNEL_FLOAT && texture->channel_bytes == 2)
            value = gs_narrow(f32_of(value), TYPE_F16, MOD_RN);
        else if (texture->kind == CHANNEL_SIGNED && texture->channel_bytes < 4)
            value = saturated(exact(value, TYPE_S32), is_byte ? TYPE_S8 : TYPE_S16);
        else if (texture->channel_bytes < 4)
            value = saturated(exact(value, TYPE_U32), is_byte ? TYPE_U8 : TYPE_U16);
        memcpy(bytes + i * texture->channel_bytes, &value, texture->channel_bytes);
    }
}

static void access_lane(Lookup *lookup, Places *reduced, Form *reduction) {
    Executor *executor = lookup->executor;
    const Instruction *instruction = lookup->instruction;
    Form form = instruction->form;
    const uint32_t size = type_bytes(form.type), count = vector_length(form);
    const bool is_formatted = instruction->texture.letter == LETTER_P;
    const bool converts = is_formatted && instruction->opcode == PTX_SUST;
    const uint32_t width = converts ? texel_bytes(lookup->texture) : size * count;
    const Located place = locate(lookup, width);
    if (instruction->opcode == PTX_SULD) {
        const uint8_t *bytes = place.bytes ? gs_read_span(executor, place, width) : NULL;
        for (uint32_t i = 0; i < count; i++)
            set_result(executor, instruction->results[i], lookup->lane,
                       bytes ? read_bytes(bytes + i * size, size) : 0);
        return;
    }
    if (!place.bytes) return;
    if (is_formatted && lookup->texture->kind == CHANNEL_SIGNED)
        form.type = size == 8 ? TYPE_S64 : TYPE_S32;
    if (instruction->opcode == PTX_SURED && executor->memory) {
        reduced->bytes[lookup->lane] = place.bytes;
        reduced->global |= 1U << lookup->lane;
        reduced->allocations |= place.allocation;
        *reduction = form;
        return;
    }
    uint8_t bytes[MOST_LANE_ELEMENTS * sizeof(uint64_t)];
    if (converts) store_formatted(lookup, bytes);
    for (uint32_t i = 0; i < count && !converts; i++)
        write_bytes(bytes + i * size, value_source(lookup, i), size);
    gs_write_span(executor, place, bytes, width, form);
}

HANDLER(surface) {
    // In a live run, a reduction is carried to its home as any other is.
    Places reduced = {.global = 0};
    Form reduction = {0};
    executor->effects[instruction->effects_at].addresses.mask = 0;
    FOR_EACH_BIT (lane, executor->mask) {
        Lookup lookup = gs_lookup_start(executor, instruction, (uint32_t)lane);
        access_lane(&lookup, &reduced, &reduction);
    }
    if (reduced.global) gs_carry(executor, instruction, reduction, &reduced, TEXTURE_VALUES);
    executor->writes += writes_texels(instruction);
}
