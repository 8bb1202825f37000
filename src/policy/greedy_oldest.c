// Stays with a warp while it is ready, then takes the oldest.
#include "base/bits.h"
#include "policy/builtin.h"

static uint32_t pick(gsim_unit *unit, const gsim_warps *warps) {
    uint32_t *last = unit->state;
    if (!(warps->ready & bit_at(*last))) *last = gsim_oldest_warp(warps, warps->ready);
    return *last;
}

const gsim_policy gs_policy_greedy_oldest = {GSIM_WARP_POLICY, "greedy_oldest", sizeof(uint32_t),
                                             .pick_warp = pick};
