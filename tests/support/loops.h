// Traces made up for tests: in each kernel, every warp repeats a few operations.
#pragma once

#include "support/harness.h"
#include "trace/writer.h"

#include <gsim/policy.h>

enum { MOST_STEPS = 8, STEP_CELLS = 8 };

typedef struct LoopStep {
    uint8_t kind, flags;
    uint8_t result, source; // cells from 1; 0 is none
    // A lane's address is `base` plus each stride times that number. Warps count across the grid.
    uint8_t space;
    uint64_t base, per_warp, per_trip, per_lane;
    uint32_t barrier_threads;
    uint32_t amount, detail;
    HandoffUse handoff;
    PhaseUse phase; // a wait is for its `signals` on each trip
    BulkKind copy;
    uint32_t rows, row_bytes; // of a bulk copy, `per_lane` apart
    uint8_t reads;
    uint8_t hints, policy; // as in base/hints.h
} LoopStep;

typedef struct Loop {
    uint32_t blocks, warps, trips;
    uint32_t registers, shared_bytes, cluster_blocks;
    uint64_t overlaps;
    bool is_cooperative, jumps_back;
    uint64_t copied_bytes; // from the host to address 0, before the launch
    uint32_t step_count;
    LoopStep steps[MOST_STEPS];
    LaunchHints hints;
} Loop;

// Writes its kernel and contents, and makes `command` their launch.
void write_loop(TraceWriter *writer, const Loop *loop, Command *command);
void write_loops(const Loop *loops, size_t count, const char *path);
// Writes the trace to the scratch file, and opens it.
gsim_trace *trace_of_loops(const Loop *loops, size_t count);
// The h100 with the changes in `settings`, which is the text of a .cfg file.
gsim_config *config_with(const char *settings);
// On one thread. NULL if the run fails.
gsim_results *try_loops(const Loop *loops, size_t count, const char *settings, gsim_error *error);
// On two threads, with that option set to the policy unless it is NULL.
gsim_results *try_policy(const Loop *loop, const char *settings, const gsim_policy *policy,
                         const char *key, gsim_error *error);
uint64_t cycles_of(Loop loop, const char *settings);
uint64_t counter_of(Loop loop, const char *settings, const char *name);

enum { TRIPS = 64 };

// What TRIPS more trips cost, which leaves out the launch and the first misses.
uint64_t extra_cycles(Loop loop, const char *settings);
#define EXPECT_PER_TRIP(loop, settings, cycles) \
    EXPECT_EQUAL(extra_cycles(loop, settings), (uint64_t)(cycles)*TRIPS)
