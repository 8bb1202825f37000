// The part of stalls.h that goes with each issue, for the sub-cores to inline.
#pragma once

#include "core/sm.h"

ALWAYS_INLINE LineCounts *counts_of(const Sm *sm, const Warp *warp, uint32_t operation) {
    return &warp->kernel
                ->line_counts[(size_t)sm->worker->number * warp->kernel->program->operations.count +
                              operation];
}

typedef struct Bill {
    uint64_t *of_kernel, *of_line;
    Cycle paid_to, now;
} Bill;

ALWAYS_INLINE void charge(const Bill *bill, Stall reason, uint64_t cycles) {
    bill->of_kernel[reason] += cycles;
    bill->of_line[reason] += cycles;
}

ALWAYS_INLINE void charge_until(Bill *bill, Stall reason, Cycle until) {
    until = max_u64(min_u64(until, bill->now), bill->paid_to);
    charge(bill, reason, until - bill->paid_to);
    bill->paid_to = until;
}

// For the operation that the warp last issued, or is issuing.
ALWAYS_INLINE Bill bill_of(const Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const WarpStalls *own = &sm->stalls->warps[number];
    return (Bill){warp->counters->values + FIRST_STALL,
                  counts_of(sm, warp, own->last_operation)->stalls, own->accounted_to, now};
}

// Before the pipe is taken: those that are ready for it remember how it stood.
ALWAYS_INLINE void pass_over(const Sm *sm, uint32_t subcore, Pipe pipe) {
    Stalls *stalls = sm->stalls;
    const Warps warps = (sm->ready | sm->awaiting_queue) & sm->wants[pipe] &
                        sm->subcores[subcore].warps & ~stalls->passed_over;
    stalls->passed_over |= warps;
    FOR_EACH_WARP (number, warps) stalls->warps[number].seen = stalls->throttles[subcore][pipe];
}

ALWAYS_INLINE void extend_throttle(Throttle *throttle, Cycle from, Cycle until) {
    from = max_u64(from, throttle->until);
    throttle->total += max_u64(until, from) - from;
    throttle->until = max_u64(until, throttle->until);
}

ALWAYS_INLINE void charge_operands(Bill *bill, const Warp *warp, const uint8_t *producers) {
    const TimedOperation *operation = warp->next;
    Cycle latest = 0, latest_long = 0, latest_short = 0;
    for (uint32_t i = 0; i < INLINE_WAITS + (uint32_t)operation->more_waits; i++) {
        const uint16_t cell = i < INLINE_WAITS
                                  ? operation->waits[i]
                                  : operation->more[operation->more_results + i - INLINE_WAITS];
        const Cycle ready_at = warp->scoreboard[cell];
        latest = max_u64(latest, ready_at);
        latest_long = max_u64(latest_long, producers[cell] == STALL_LONG_SCOREBOARD ? ready_at : 0);
        latest_short =
            max_u64(latest_short, producers[cell] == STALL_SHORT_SCOREBOARD ? ready_at : 0);
    }
    charge_until(bill, STALL_LONG_SCOREBOARD, latest_long);
    charge_until(bill, STALL_SHORT_SCOREBOARD, latest_short);
    charge_until(bill, STALL_WAIT, latest);
}

// Returns the cycles for which it was throttled. What they count as is known only afterwards.
ALWAYS_INLINE uint64_t stalls_before_issue(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const TimedOperation *operation = warp->next;
    Stalls *stalls = sm->stalls;
    WarpStalls *own = &stalls->warps[number];
    own->last_operation = (uint32_t)(operation - warp->kernel->operations);
    Bill bill = bill_of(sm, number, now);
    charge_until(&bill, own->after_issue,
                 max_u64(own->resumed_at, min_u64(warp->issue_at, own->jump_from)));
    if (own->jump_from != NEVER) {
        charge_until(&bill, STALL_BRANCH_RESOLVING, min_u64(warp->issue_at, own->miss_from));
        charge_until(&bill, STALL_NO_INSTRUCTION, warp->issue_at);
        own->jump_from = NEVER;
    }
    if (operation->waits[0] != CELL_ALWAYS_READY) charge_operands(&bill, warp, own->producers);
    pass_over(sm, warp->subcore, operation->pipe);
    stalls->passed_over &= ~warp_bit(number);
    const uint64_t throttled =
        min_u64(now - bill.paid_to, max_u64(own->seen.until, bill.paid_to) - bill.paid_to +
                                        stalls->throttles[warp->subcore][operation->pipe].total -
                                        own->seen.total);
    charge(&bill, STALL_NOT_SELECTED, now - bill.paid_to - throttled);
    charge(&bill, STALL_SELECTED, 1);
    own->accounted_to = now + 1;
    own->after_issue = operation->stall_after;
    return throttled;
}

ALWAYS_INLINE void stalls_after_issue(Sm *sm, uint32_t number, const TimedOperation *operation,
                                      uint64_t throttled, bool is_global, Cycle now) {
    const uint32_t subcore = sm->warps[number].subcore;
    const Bill bill = bill_of(sm, number, now);
    charge(&bill,
           is_global                     ? STALL_LG_THROTTLE
           : operation->pipe == PIPE_LSU ? STALL_MIO_THROTTLE
                                         : STALL_MATH_PIPE_THROTTLE,
           throttled);
    extend_throttle(&sm->stalls->throttles[subcore][operation->pipe], now + 1,
                    sm->subcores[subcore].pipe_free_at[operation->pipe]);
    sm->stalls->warps[number].producers[operation->result] =
        is_global ? STALL_LONG_SCOREBOARD : operation->stall_for_result;
}

// stalls.c, around the issue of an operation that is not plain.
typedef struct IssueMark {
    uint32_t queued;
    uint64_t ideal_sectors, shared_passes, conflict_passes;
} IssueMark;

SM_FUNCTION IssueMark gs_stalls_mark(const Sm *sm, uint32_t warp);
SM_FUNCTION void gs_stalls_after_special(Sm *sm, uint32_t warp, const TimedOperation *operation,
                                         uint64_t throttled, IssueMark before, Cycle now);
