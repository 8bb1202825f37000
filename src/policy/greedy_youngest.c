#include "policy/greedy_youngest.h"

#include "policy/builtin.h"

static uint32_t pick(gsim_unit *unit, const gsim_warps *warps) {
    uint32_t *last = unit->state;
    return *last = greedy_youngest(*last, warps->ready, warps->younger);
}

const gsim_policy gs_policy_greedy_youngest = {GSIM_WARP_POLICY, "greedy_youngest",
                                               sizeof(uint32_t), .pick_warp = pick};
