#include "ptx/tensor_map.h"

#include "ptx/executor.h"

Type gs_tensor_element(const TensorMap *map) {
    static const Type types[] = {TYPE_U8,   TYPE_U16,  TYPE_U32, TYPE_S32, TYPE_U64,
                                 TYPE_S64,  TYPE_F16,  TYPE_F32, TYPE_F32, TYPE_F64,
                                 TYPE_BF16, TYPE_TF32, TYPE_TF32};
    return map->element < COUNT_OF(types) ? types[map->element] : TYPE_NONE;
}

const char *gs_tensor_map_problem(const TensorMap *map) {
    const Type type = gs_tensor_element(map);
    if (!map->address || map->address % 16) return "its address is null, or not a multiple of 16";
    if (!type || map->swizzle > 3) return "its element type or swizzle is not one of sm_90's";
    if (map->interleave) return "interleaved layouts are not supported";
    if (map->last_dimension >= MAX_TENSOR_RANK) return "its rank is not from 1 to 5";
    for (uint32_t axis = 0; axis <= map->last_dimension; axis++) {
        if (!map->sizes[axis]) return "a dimension is 0";
        if (axis && (map->strides[axis - 1] % 16 || map->strides[axis - 1] >> 40))
            return "a stride is not a multiple of 16 bytes below 2^40";
        if (map->box[axis] - 1 >= 256) return "a side of its box is not from 1 to 256";
        if (axis && map->steps[axis] - 1 >= 8) return "an element stride is not from 1 to 8";
    }
    const uint32_t row_bytes = map->box[0] * type_bytes(type);
    if (row_bytes % 16) return "a row of its box is not a multiple of 16 bytes";
    if (map->swizzle && row_bytes > 16U << map->swizzle)
        return "a row of its box is longer than the swizzle's span";
    return map->fills_with_nan && !is_float(type)
               ? "only floating-point elements can be filled with NaN"
               : NULL;
}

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
            source_lanes(executor, instruction, 0)[lane] + (uint64_t)instruction->offset;
        TensorMap *map =
            (TensorMap *)gs_locate(executor, instruction, (uint32_t)lane, instruction->form.space,
                                   address, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT)
                .bytes;
        replace_field(map, instruction->copy.field,
                      (uint32_t)source_lanes(executor, instruction, 1)[lane] % MAX_TENSOR_RANK,
                      source_lanes(executor, instruction, instruction->source_count - 1U)[lane]);
    }
    executor->writes++;
}

HANDLER(publish_tensor_map) {
    const uint32_t lane = lowest_bit(executor->mask);
    const Located to = gs_locate(executor, instruction, lane, MOD_GLOBAL,
                                 source_lanes(executor, instruction, COPY_TO)[lane],
                                 TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT);
    const Located from = gs_locate(executor, instruction, lane, MOD_SHARED,
                                   source_lanes(executor, instruction, COPY_FROM)[lane],
                                   TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT);
    memcpy(to.bytes, from.bytes, TENSOR_MAP_BYTES);
    executor->writes++;
}
