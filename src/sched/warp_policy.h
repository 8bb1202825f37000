// Which ready warp a sub-core issues from. Warps are bits of a mask, numbered within their SM.
#pragma once

#include "config/config.h"

// One per sub-core. It starts as zeroes.
typedef struct WarpPolicyState {
    uint32_t last;
    uint64_t active;
} WarpPolicyState;

typedef struct WarpChoice {
    uint64_t ready;       // never empty
    uint64_t long_waits;  // warps that are absent, or wait for memory or a barrier
    const uint64_t *ages; // per warp; a later start is a larger number
    const Config *config;
} WarpChoice;

typedef struct WarpPolicy {
    // Must not change any state: the warp that it names may turn out to have a busy pipe.
    uint32_t (*pick)(const WarpPolicyState *state, const WarpChoice *choice);
    void (*issued)(WarpPolicyState *state, const WarpChoice *choice, uint32_t warp);
} WarpPolicy;

extern const WarpPolicy gs_warp_policies[SCHEDULER_COUNT];
