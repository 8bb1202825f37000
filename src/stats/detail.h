// What is counted only on request: why warps stall, how long loads take, and both by instruction.
#pragma once

#include "stats/counters.h"

typedef enum Stall {
    STALL_SELECTED,
    STALL_NOT_SELECTED,
    STALL_WAIT,
    STALL_LONG_SCOREBOARD,
    STALL_SHORT_SCOREBOARD,
    STALL_MATH_PIPE_THROTTLE,
    STALL_LG_THROTTLE,
    STALL_MIO_THROTTLE,
    STALL_BARRIER,
    STALL_MEMBAR,
    STALL_BRANCH_RESOLVING,
    STALL_NO_INSTRUCTION,
    STALL_GMMA,
    STALL_SLEEPING,
    STALL_DRAIN,
    STALL_MISC,
    STALL_COUNT
} Stall;

enum {
    FIRST_STALL = COUNTER_INDEX_stall_selected,
    FIRST_LATENCY_BIN = COUNTER_INDEX_loads_under_64,
    LATENCY_BINS = COUNTER_COUNT - FIRST_LATENCY_BIN,
    PLAIN_COUNTERS = FIRST_STALL
};

_Static_assert(FIRST_STALL + STALL_MISC == COUNTER_INDEX_stall_misc, "a counter for each stall");

// Without the "stall_".
static inline const char *stall_name(uint32_t stall) {
    return gs_counters[FIRST_STALL + stall].name + sizeof "stall";
}

// Of one operation or line. A stall belongs to the instruction that the warp waits to issue.
typedef union LineCounts {
    struct {
        uint64_t stalls[STALL_COUNT];
        uint64_t sectors, ideal_sectors, shared_passes, conflict_passes;
    };
    uint64_t values[STALL_COUNT + 4];
} LineCounts;

static inline void add_line_counts(LineCounts *sum, const LineCounts *part) {
    for (size_t i = 0; i < sizeof sum->values / sizeof sum->values[0]; i++)
        sum->values[i] += part->values[i];
}

static inline uint64_t line_cycles(const LineCounts *counts) {
    uint64_t sum = 0;
    for (int stall = 0; stall < STALL_COUNT; stall++) sum += counts->stalls[stall];
    return sum;
}
