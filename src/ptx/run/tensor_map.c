// The instructions that change a tensor map.
#include "exec/tensor_map.h"
#include "ptx/run/executor.h"

static void replace_field(TensorMap *map, TensorField field, uint32_t axis, uint64_t value) {
    switch (field) {
    case FIELD_ADDRESS: map->address = value; break;
    case FIELD_RANK: map->last_dimension = (uint32_t)value; break;
    case FIELD_ELEMENT: map->element = (uint8_t)value; break;
    case FIELD_INTERLEAVE: map->interleave = (uint8_t)value; break;
    case FIELD_SWIZZLE: map->swizzle = (uint8_t)value; break;
    case FIELD_FILL: map->fills_with_nan = (uint8_t)value; break;
    case FIELD_BOX: map->box[axis] = (uint32_t)value; break;
    case FIELD_SIZE: map->sizes[axis] = (uint32_t)value; break;
    case FIELD_STEP: map->steps[axis] = (uint32_t)value; break;
    case FIELD_STRIDE:
        if (axis < COUNT_OF(map->strides)) map->strides[axis] = value;
    }
}

HANDLER(replace_in_tensor_map) {
    FOR_EACH_BIT (lane, executor->mask) {
        const uint64_t address =
            source_value(executor, instruction, 0, lane) + (uint64_t)instruction->offset;
        const Located place =
            gs_locate_own(executor, instruction, (uint32_t)lane, instruction->form.space, address,
                          TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT);
        TensorMap map = gs_tensor_map_load(gs_read_span(executor, place, TENSOR_MAP_BYTES));
        uint8_t bytes[TENSOR_MAP_BYTES];
        replace_field(&map, instruction->copy.field,
                      (uint32_t)source_value(executor, instruction, 1, lane) % MAX_TENSOR_RANK,
                      source_value(executor, instruction, instruction->source_count - 1U, lane));
        gs_tensor_map_store(&map, bytes);
        gs_write_span(executor, place, bytes, sizeof bytes, (Form){0});
    }
    executor->writes++;
}

HANDLER(publish_tensor_map) {
    const uint32_t lane = lowest_bit(executor->mask);
    const Located to = gs_locate(executor, instruction, lane, MOD_GLOBAL,
                                 source_value(executor, instruction, COPY_TO, lane),
                                 TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT);
    const Located from = gs_locate_own(executor, instruction, lane, MOD_SHARED,
                                       source_value(executor, instruction, COPY_FROM, lane),
                                       TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT);
    gs_write_span(executor, to, from.bytes, TENSOR_MAP_BYTES, (Form){0});
    executor->writes++;
}
