// The next SM with room after the last one that got a block.
#include "policy/builtin.h"

static uint32_t place(gsim_unit *unit, const gsim_placement *placement) {
    uint32_t *next = unit->state;
    uint32_t sm = placement->starts_idle_gpu ? 0 : *next;
    while (sm == placement->sm_count || !placement->sms[sm].has_room)
        sm = sm == placement->sm_count ? 0 : sm + 1;
    *next = sm + 1;
    return sm;
}

const gsim_policy gs_policy_in_turn = {GSIM_BLOCK_POLICY, "in_turn", sizeof(uint32_t),
                                       .place_block = place};
