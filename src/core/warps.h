// The steps by which a warp gets from one operation to the next. Every issue takes them, so they
// are inline.
#pragma once

#include "core/sm.h"

static inline bool is_poll(const TimedOperation *operation) {
    return operation->pipe == PIPE_LSU && (operation->flags & OP_WAITS);
}

// Of its next operation, or `earliest` if that is later.
ALWAYS_INLINE Cycle operands_ready_at(const Warp *warp, Cycle earliest) {
    const TimedOperation *operation = warp->next;
    for (int i = 0; i < INLINE_WAITS; i++)
        earliest = max_u64(earliest, warp->scoreboard[operation->waits[i]]);
    for (uint32_t i = 0; i < operation->more_waits; i++)
        earliest =
            max_u64(earliest, warp->scoreboard[operation->more[operation->more_results + i]]);
    return earliest;
}

// Puts the warp on the wheel, for when the operands of its next operation are ready.
ALWAYS_INLINE void schedule(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const TimedOperation *operation = warp->next;
    const Cycle due =
        operands_ready_at(warp, max_u64(max_u64(warp->issue_at, now + 1),
                                        sm->subcores[warp->subcore].pipe_free_at[operation->pipe]));
    if (operation->has_payload && due != NEVER && cursor_needs_refill(&warp->cursor) &&
        !gs_sm_supply_ahead(sm, number, now)) {
        sm->wants[operation->pipe] &= ~warp_bit(number);
        return;
    }
    sm->wants[operation->pipe] |= warp_bit(number);
    if (due == NEVER)
        sm->awaiting_data |= warp_bit(number);
    else
        warp_wheel_add(&sm->wheel, warp_bit(number), due, now);
}

// NOLINTNEXTLINE(misc-no-recursion): see warps.c
ALWAYS_INLINE void advance(Sm *sm, uint32_t number, Cycle issue_at, Cycle now) {
    Warp *warp = &sm->warps[number];
    warp->issue_at = issue_at;
    if (warp->next == warp->segment_end) {
        if (!warp->unfetched && cursor_needs_refill(&warp->cursor) &&
            !gs_sm_refill(sm, number, now))
            return;
        gs_sm_next_segment(sm, warp);
    }
    schedule(sm, number, now);
}

static inline void set_results(Warp *warp, const TimedOperation *operation, Cycle ready_at) {
    warp->scoreboard[operation->result] = ready_at;
    for (uint32_t i = 0; i < operation->more_results; i++)
        warp->scoreboard[operation->more[i]] = ready_at;
}
