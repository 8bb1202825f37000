// Loose round robin: the next ready warp after the last one that issued.
#include "base/bits.h"
#include "policy/builtin.h"

static uint32_t pick(gsim_unit *unit, const gsim_warps *warps) {
    uint32_t *last = unit->state;
    return *last = next_bit_from(warps->ready, *last + 1);
}

const gsim_policy gs_policy_round_robin = {GSIM_WARP_POLICY, "round_robin", sizeof(uint32_t),
                                           .pick_warp = pick};
