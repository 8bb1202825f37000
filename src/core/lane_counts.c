// What is counted for each lane. The SMs only count the lanes that enter each segment of a program,
// which is quick, and the rest follows from what one lane does there.
#include "core/kernel.h"

// In the order of the counters from fp16_flops on.
typedef enum LaneCount {
    LANES_ALU = FLOP_KIND_COUNT - FLOPS_FP16,
    LANES_IMAD,
    LANES_FP32,
    LANES_FP64,
    LANES_SFU,
    LANES_LSU,
    LANES_REGISTERS,
    LANES_PRODUCTS,
    LANES_FP64_PRODUCTS,
    LANE_COUNTS
} LaneCount;

_Static_assert(COUNTER_INDEX_fp16_flops + LANES_FP64_PRODUCTS ==
                   COUNTER_INDEX_tensor_fp64_multiply_adds,
               "a counter for each");

typedef struct SegmentCounts {
    uint32_t of[LANE_COUNTS];
} SegmentCounts;

// A product's amount counts its multiply-adds as if of 16-bit numbers, or of doubles.
static uint32_t flops_for_lane(const Operation *operation) {
    static const uint8_t divisors[FLOP_KIND_COUNT] = {
        [FLOPS_FP16] = 1,        [FLOPS_FP32] = 1,       [FLOPS_FP64] = 1,
        [FLOPS_TENSOR_8] = 8,    [FLOPS_TENSOR_16] = 16, [FLOPS_TENSOR_TF32] = 32,
        [FLOPS_TENSOR_FP64] = 16};
    return operation->amount / divisors[operation->flops];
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

void gs_lanes_prepare(Kernel *kernel, uint32_t workers, Arena *arena) {
    const Program *program = kernel->program;
    SegmentCounts *per_lane = NEW(arena, SegmentCounts, program->segments.count);
    for (uint32_t number = 0; number < program->segments.count; number++) {
        const Segment segment = program->segments.items[number];
        for (uint32_t i = 0; i < segment.count; i++)
            count_operation(per_lane[number].of,
                            &program->operations.items[segment.first_operation + i]);
    }
    kernel->per_lane = per_lane;
    kernel->workers = workers;
    kernel->lanes = NEW_PADDED(arena, uint64_t *, workers);
    for (uint32_t worker = 0; worker < workers; worker++)
        kernel->lanes[worker] = NEW_PADDED(arena, uint64_t, program->segments.count);
}

void gs_lanes_count(const Kernel *kernel, Counters *counters) {
    for (uint32_t number = 0; number < kernel->program->segments.count; number++) {
        uint64_t lanes = 0;
        for (uint32_t worker = 0; worker < kernel->workers; worker++)
            lanes += kernel->lanes[worker][number];
        for (int i = 0; lanes && i < LANE_COUNTS; i++)
            counters->values[COUNTER_INDEX_fp16_flops + i] +=
                lanes * kernel->per_lane[number].of[i];
    }
}
