// Which ready warp a sub-core issues from. Warps are bits of a mask, numbered within their SM.
#pragma once

#include "base/bits.h"
#include "config/config.h"

// One per sub-core. It starts as zeroes.
typedef struct WarpPolicyState {
    uint32_t last;
    uint64_t active;
} WarpPolicyState;

typedef struct WarpChoice {
    uint64_t ready;          // never empty
    uint64_t long_waits;     // warps that are absent, or wait for memory or a barrier
    const uint64_t *younger; // per warp: those that started after it
    const Config *config;
} WarpChoice;

typedef struct WarpPolicy {
    // Must not change any state: the warp that it names may turn out to have a busy pipe.
    uint32_t (*pick)(const WarpPolicyState *state, const WarpChoice *choice);
    void (*issued)(WarpPolicyState *state, const WarpChoice *choice, uint32_t warp);
} WarpPolicy;

extern const WarpPolicy gs_warp_policies[SCHEDULER_COUNT];

// The default policy, here so that the issue loop can inline it. The first steps have no branches,
// and are nearly always enough.
static inline uint32_t greedy_youngest(uint32_t last, uint64_t ready, const uint64_t *younger) {
    uint64_t rivals = ready & bit_at(last) ? bit_at(last) : ready;
    const uint64_t better = rivals & younger[highest_bit(rivals)];
    rivals = better ? better : rivals;
    uint32_t warp = highest_bit(rivals);
    while ((rivals &= younger[warp])) warp = highest_bit(rivals);
    return warp;
}
