#include "sched/warp_policy.h"

static uint32_t oldest_of(uint64_t warps, const uint64_t *younger) {
    uint32_t warp = lowest_bit(warps);
    while ((warps &= ~younger[warp] & ~bit_at(warp))) warp = lowest_bit(warps);
    return warp;
}

static uint32_t pick_greedy_youngest(const WarpPolicyState *state, const WarpChoice *choice) {
    return greedy_youngest(state->last, choice->ready, choice->younger);
}

static uint32_t pick_greedy_oldest(const WarpPolicyState *state, const WarpChoice *choice) {
    return choice->ready & bit_at(state->last) ? state->last
                                               : oldest_of(choice->ready, choice->younger);
}

static uint32_t pick_round_robin(const WarpPolicyState *state, const WarpChoice *choice) {
    return next_bit_from(choice->ready, state->last + 1);
}

static void remember_last(WarpPolicyState *state, const WarpChoice *choice, uint32_t warp) {
    (void)choice;
    state->last = warp;
}

// Round robin within a small active set. A warp leaves the set when it starts a long wait, and the
// oldest ready warp outside it issues when the set has room or nothing in it is ready.
static uint32_t pick_two_level(const WarpPolicyState *state, const WarpChoice *choice) {
    const uint64_t active = state->active & ~choice->long_waits;
    const uint64_t outside = choice->ready & ~active;
    const bool has_room = count_bits(active) < choice->config->sm_active_warps;
    if (outside && (has_room || outside == choice->ready))
        return oldest_of(outside, choice->younger);
    return next_bit_from(choice->ready & active, state->last + 1);
}

static void update_active_set(WarpPolicyState *state, const WarpChoice *choice, uint32_t warp) {
    state->last = warp;
    state->active &= ~choice->long_waits;
    if (count_bits(state->active) < choice->config->sm_active_warps) state->active |= bit_at(warp);
}

const WarpPolicy gs_warp_policies[SCHEDULER_COUNT] = {
    [SCHEDULER_GREEDY_YOUNGEST] = {pick_greedy_youngest, remember_last},
    [SCHEDULER_GREEDY_OLDEST] = {pick_greedy_oldest, remember_last},
    [SCHEDULER_ROUND_ROBIN] = {pick_round_robin, remember_last},
    [SCHEDULER_TWO_LEVEL] = {pick_two_level, update_active_set},
};
