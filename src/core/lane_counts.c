// What one lane does in each segment of a program, so that an SM can count a segment at a time.
#include "core/kernel.h"

// A product's amount counts its multiply-adds as if of 16-bit numbers, or of doubles.
static uint32_t flops_for_lane(const Operation *operation) {
    if (operation->flops < FLOPS_TENSOR_8) return operation->amount;
    return operation->amount / (operation->flops == FLOPS_TENSOR_8      ? 8
                                : operation->flops == FLOPS_TENSOR_TF32 ? 32
                                                                        : 16);
}

// LANE_COUNTS for one that its warp does once, whatever its lanes.
static LaneCount count_for(OperationKind kind) {
    switch (kind) {
    case OP_ALU: return LANES_ALU;
    case OP_IMAD: return LANES_IMAD;
    case OP_FP16:
    case OP_FP32: return LANES_FP32;
    case OP_FP64: return LANES_FP64;
    case OP_SFU: return LANES_SFU;
    case OP_SHUFFLE:
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_REDUCE:
    case OP_PREFETCH:
    case OP_ASYNC_LOAD: return LANES_LSU;
    case OP_MMA:
    case OP_WGMMA: return LANES_PRODUCTS;
    case OP_MMA_FP64: return LANES_FP64_PRODUCTS;
    default: return LANE_COUNTS;
    }
}

// Only the arithmetic of machine code says which registers it reads from their banks.
static uint32_t register_accesses(const Operation *operation, LaneCount count) {
    enum { MOST_SOURCES = 3, ADDRESS_AND_DATA = 3 };
    if (count == LANES_LSU) return ADDRESS_AND_DATA;
    if (count == LANES_SFU) return 2;
    if (operation->flags & OP_MACHINE_CODE) return 1 + uncached_reads(operation->reads);
    return 1 + min_u32(operation->source_count, MOST_SOURCES);
}

static void count_operation(uint32_t *per_lane, const Operation *operation) {
    const LaneCount count = count_for(operation->kind);
    if (operation->flops) per_lane[operation->flops - FLOPS_FP16] += flops_for_lane(operation);
    if (count == LANES_PRODUCTS || count == LANES_FP64_PRODUCTS) {
        per_lane[count] += operation->amount / WARP_LANES;
    } else if (count != LANE_COUNTS) {
        per_lane[count]++;
        per_lane[LANES_REGISTERS] += register_accesses(operation, count);
    }
}

const SegmentCounts *gs_count_lanes(const Program *program, Arena *arena) {
    SegmentCounts *all = NEW_PADDED(arena, SegmentCounts, program->segments.count);
    for (uint32_t number = 0; number < program->segments.count; number++) {
        const Segment segment = program->segments.items[number];
        for (uint32_t i = 0; i < segment.count; i++)
            count_operation(all[number].per_lane,
                            &program->operations.items[segment.first_operation + i]);
    }
    return all;
}
