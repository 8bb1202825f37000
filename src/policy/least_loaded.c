// The SM with the fewest blocks, up to a limit that throttles occupancy.
#include "policy/builtin.h"

static uint32_t place(gsim_unit *unit, const gsim_placement *placement) {
    uint32_t best = GSIM_NONE;
    uint64_t fewest = unit->options[0];
    for (uint32_t sm = 0; sm < placement->sm_count; sm++) {
        if (!placement->sms[sm].has_room || placement->sms[sm].blocks >= fewest) continue;
        fewest = placement->sms[sm].blocks;
        best = sm;
    }
    return best;
}

const gsim_policy gs_policy_least_loaded = {
    GSIM_BLOCK_POLICY, "least_loaded",
    .options = {{"blocks", 64, 1, 64, "An SM with this many blocks gets no more"}},
    .place_block = place};
