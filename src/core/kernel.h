// A launch made ready for timing: its operations joined with a config's pipes and latencies.
#pragma once

#include "core/coalescer.h"
#include "core/hints.h"
#include "core/occupancy.h"
#include "stats/detail.h"
#include "trace/source.h"

// Per sub-core. A pipe takes a new operation once the previous one's interval has passed.
typedef enum Pipe {
    PIPE_ALU,
    PIPE_IMAD,
    PIPE_FP16,
    PIPE_FP32,
    PIPE_FP64,
    PIPE_SFU,
    PIPE_UNIFORM,
    PIPE_SPECIAL,
    PIPE_CONSTANT,
    PIPE_BRANCH,
    PIPE_TENSOR,
    PIPE_LSU,
    PIPE_COUNT
} Pipe;

static inline bool has_short_latency(Pipe pipe) {
    return pipe == PIPE_ALU || pipe == PIPE_IMAD || pipe == PIPE_FP16 || pipe == PIPE_FP32;
}

_Static_assert(COUNTER_INDEX_alu_cycles + PIPE_LSU == COUNTER_INDEX_lsu_cycles,
               "a counter for each pipe");

// Two cells come before the program's own, so that issuing needs no branch per operand.
enum { CELL_ALWAYS_READY, CELL_DISCARD, FIRST_PROGRAM_CELL };
enum { INLINE_WAITS = 2 };

typedef struct TimedOperation {
    uint16_t waits[INLINE_WAITS]; // cells that must be ready
    uint16_t result;
    uint16_t latency; // until the results are ready; of a wgmma, its arithmetic
    uint16_t interval;
    union {
        uint16_t stall;       // until the warp may issue again
        uint16_t passes;      // of a wgmma, through the banks
        uint16_t groups_left; // of a wait for groups
    };
    uint16_t flags;
    uint8_t kind, pipe, hints;
    uint8_t more_results;
    uint16_t more_waits;
    uint8_t group;
    bool plain; // needs nothing but the figures above
    bool has_payload;
    bool reads_texture;
    uint8_t reads;                         // of registers, as in an Operation
    uint8_t stall_after, stall_for_result; // what a wait for it counts as
    const uint16_t *more;                  // the further results, then the further waits
} TimedOperation;

typedef struct Kernel {
    WarpSource *source;
    // Of the source, kept at hand.
    const Program *program;
    Patterns patterns;
    AccessWindow window;
    uint64_t serial;         // counts the launches of a run from 1
    uint64_t address_offset; // of its program's memory, if the GPU is shared
    bool is_machine_code;
    bool is_cold; // the caches were emptied before it
    Occupancy occupancy;
    uint32_t warps_per_block, cluster_blocks;
    uint16_t *sm_of_block; // if it has clusters; the dispatcher fills in each before it sends it
    uint32_t cell_count;
    const TimedOperation *operations;     // in the program's order
    const struct SegmentCounts *per_lane; // by segment
    uint64_t **lanes;                     // for each worker, that have entered each segment
    uint32_t workers;

    LineCounts *line_counts; // in detail: for each worker, for each operation
} Kernel;

// Raises on failure.
void gs_kernel_load(Kernel *kernel, WarpSource *source, const Config *config, Arena *arena);

// lane_counts.c. The first raises.
void gs_lanes_prepare(Kernel *kernel, uint32_t workers, Arena *arena);
// Adds the FLOPs, and all else that goes by lanes.
void gs_lanes_count(const Kernel *kernel, Counters *counters);
