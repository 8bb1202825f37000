// Keeps warps that spin from starving the others. A GPU guarantees that every warp gets on, but a
// greedy scheduler would give each free place in the load-store unit to a spinning warp, and never
// to the one that holds the lock. So while polls starve a warp, the warps that make them pause.
#include "core/warps.h"

// In cycles, and assumed. A warp that would only poll too gets longer, since it seldom matters.
enum { REVIEW_CYCLES = 1024, POLLS_PATIENCE = 65536, LONGEST_PAUSE = 1 << 24 };

static bool has_starved_warp(const Sm *sm, uint32_t poller, Cycle now) {
    const Warps waiting = warp_bit(poller) | blocked_warps(sm) | sm->awaiting_stores | sm->exiting |
                          (sm->holds ? sm->holds->withheld : 0);
    FOR_EACH_WARP (number, sm->live & ~waiting) {
        const Warp *warp = &sm->warps[number];
        const Cycle able_at = operands_ready_at(warp, warp->issue_at);
        if (able_at < now && now - able_at > (is_poll(warp->next) ? POLLS_PATIENCE : REVIEW_CYCLES))
            return true;
    }
    return false;
}

Cycle gs_sm_poll_pause(Sm *sm, uint32_t poller, Cycle now) {
    Spinning *spinning = &sm->spinning;
    if (now < spinning->review_at) return spinning->polls++, spinning->pause;
    const bool starves =
        2 * spinning->polls >= spinning->accesses && has_starved_warp(sm, poller, now);
    // A pause that has not been long enough is doubled.
    const Cycle pause =
        starves ? min_u64(max_u64(2 * spinning->pause, REVIEW_CYCLES), LONGEST_PAUSE) : 0;
    *spinning = (Spinning){.review_at = now + REVIEW_CYCLES, pause};
    return pause;
}
