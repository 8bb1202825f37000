// Runs a kernel of PTX live, with every pointer parameter aimed at one zeroed buffer.
#pragma once

#include "ptx/run/grid.h"
#include "run/simulation.h"

enum { LIVE_BUFFER_BYTES = 1 << 17 };

typedef struct LivePlan {
    const char *ptx; // its first kernel is run
    const Config *config;
    LaunchShape shape; // the kernel's static shared memory is added
    EngineOptions options;
    const char *trace_path; // or NULL
    uint64_t instruction_limit;
    uint32_t *words; // gets the buffer, unless it is NULL
} LivePlan;

// NULL if the kernel cannot be built or does not fit. A fault or a deadlock is in the results.
Results *run_live(const LivePlan *plan, gsim_error *error);
// Without the timing model, on the threads of its options.
bool run_untimed(const LivePlan *plan, gsim_error *error);

// A module with one kernel around the body. That finds the buffer in `base`, its thread's number in
// `tid` and its block's in `bid`. The text lasts until the next call.
const char *kernel_with(const char *declarations, const char *body, const char *ending);
