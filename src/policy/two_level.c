// Round robin within a small active set. A warp leaves the set when it starts a long wait, and the
// oldest ready warp outside it issues when the set has room or nothing in it is ready.
#include "base/bits.h"
#include "policy/builtin.h"

typedef struct State {
    uint64_t active;
    uint32_t last;
} State;

static uint32_t pick(gsim_unit *unit, const gsim_warps *warps) {
    State *state = unit->state;
    state->active &= ~warps->long_waits;
    const uint64_t outside = warps->ready & ~state->active;
    const bool has_room = count_bits(state->active) < unit->options[0];
    state->last = outside && (has_room || outside == warps->ready)
                      ? gsim_oldest_warp(warps, outside)
                      : next_bit_from(warps->ready & state->active, state->last + 1);
    if (has_room) state->active |= bit_at(state->last);
    return state->last;
}

const gsim_policy gs_policy_two_level = {
    GSIM_WARP_POLICY, "two_level", sizeof(State),
    .options = {{"active_warps", 4, 1, 64, "Warps in a sub-core's active set"}}, .pick_warp = pick};
