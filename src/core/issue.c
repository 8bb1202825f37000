// The sub-cores: scoreboard, pipes, and one in-order issue a cycle each.
#include "core/sm.h"

// Puts the warp on the wheel, for when the operands of its next operation are ready.
static inline void schedule(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const TimedOperation *operation = warp->next;
    Cycle due = max_u64(max_u64(warp->issue_at, now + 1),
                        sm->subcores[warp->subcore].pipe_free_at[operation->pipe]);
    for (int i = 0; i < INLINE_WAITS; i++)
        due = max_u64(due, warp->scoreboard[operation->waits[i]]);
    for (uint32_t i = 0; i < operation->more_waits; i++)
        due = max_u64(due, warp->scoreboard[operation->more[operation->more_results + i]]);
    sm->wants[operation->pipe] |= bit_at(number);
    if (due == NEVER)
        sm->awaiting_data |= bit_at(number);
    else
        wheel_add(&sm->wheel, bit_at(number), due, now);
}

static inline void advance(Sm *sm, uint32_t number, Cycle issue_at, Cycle now) {
    Warp *warp = &sm->warps[number];
    warp->issue_at = issue_at;
    if (warp->next != warp->segment_end || gs_sm_next_segment(sm, number, now))
        schedule(sm, number, now);
}

void gs_sm_resume(Sm *sm, uint64_t warps, Cycle issue_at, Cycle now) {
    FOR_EACH_BIT (number, warps) advance(sm, (uint32_t)number, issue_at, now);
}

static void set_results(Warp *warp, const TimedOperation *operation, Cycle ready_at) {
    warp->scoreboard[operation->result] = ready_at;
    for (uint32_t i = 0; i < operation->more_results; i++)
        warp->scoreboard[operation->more[i]] = ready_at;
}

void gs_sm_finish_load(Sm *sm, uint32_t number, Cycle now) {
    if (--sm->warps[number].loads == 0 && (sm->exiting & bit_at(number)))
        gs_sm_exit_warp(sm, number, now);
}

void gs_sm_deliver(Sm *sm, uint32_t number, const TimedOperation *operation, Cycle ready_at,
                   Cycle now) {
    set_results(&sm->warps[number], operation, ready_at);
    if (sm->awaiting_data & bit_at(number)) {
        sm->awaiting_data &= ~bit_at(number);
        schedule(sm, number, now);
    }
    gs_sm_finish_load(sm, number, now);
}

// The constant cache answers one address at a time. Returns the cycles that this and misses add.
static Cycle read_constants(Sm *sm, Subcore *subcore, Warp *warp, const TimedOperation *operation,
                            Cycle now) {
    Lanes scratch;
    const Access access = cursor_access(&warp->cursor, warp->kernel->launch.patterns, &scratch);
    if (!access.lanes) return 0;
    warp->counters->constant_loads++;
    const uint32_t distinct = gs_lsu_layout(sm, warp, &access).distinct;
    const Cycle replays = (Cycle)(distinct - 1) * operation->interval;
    subcore->pipe_free_at[PIPE_CONSTANT] += replays;
    Cycle filled_at = now;
    for (uint32_t i = 0; i < (distinct == 1 ? 1U : access.lanes->count); i++)
        filled_at = max_u64(filled_at,
                            small_cache_read(&sm->constants, warp->kernel->serial,
                                             (uint32_t)((access.base + access.lanes->offsets[i]) /
                                                        CONSTANT_LINE_BYTES),
                                             now + sm->config->constant_miss_latency));
    return replays + filled_at - now;
}

static __attribute__((noinline)) void issue_special(Sm *sm, Subcore *subcore, uint32_t number,
                                                    const TimedOperation *operation, Cycle now) {
    Warp *warp = &sm->warps[number];
    Cycle ready_at = now + operation->latency, issue_at = now + operation->stall;
    if (operation->pipe == PIPE_LSU) {
        if (gs_lsu_enqueue(sm, number, operation, now) && operation->kind != OP_ASYNC_LOAD)
            ready_at = NEVER;
        issue_at = max_u64(issue_at, warp->issue_at);
    } else if (operation->kind == OP_CONSTANT) {
        ready_at += read_constants(sm, subcore, warp, operation, now);
    } else if (operation->pipe == PIPE_TENSOR) {
        warp->counters->tensor_cycles += operation->interval;
    } else if (operation->kind == OP_SLEEP) {
        issue_at += cursor_duration(&warp->cursor) * NANOSECOND / sm->cluster->period;
    }
    set_results(warp, operation, ready_at);
    if (operation->kind == OP_BARRIER) {
        gs_sm_arrive(sm, number, cursor_barrier(&warp->cursor),
                     !(operation->flags & OP_ARRIVE_ONLY), now);
    } else if (is_asynchronous(operation->kind)) {
        issue_at = gs_sm_issue_async(sm, number, operation, now);
        if (issue_at != NEVER) advance(sm, number, issue_at, now);
    } else if (operation->kind == OP_FENCE && (operation->flags & OP_GPU_SCOPE) && warp->stores) {
        sm->awaiting_stores |= bit_at(number);
    } else if ((operation->flags & (OP_WAITS | OP_SIGNALS)) &&
               gs_sm_report_events(sm, number, operation)) {
        sm->awaiting_events |= bit_at(number);
    } else {
        advance(sm, number, issue_at, now);
    }
}

static inline void issue(Sm *sm, Subcore *subcore, uint32_t number, Cycle now) {
    Warp *warp = &sm->warps[number];
    const TimedOperation *operation = warp->next++;
    sm->ready &= ~bit_at(number);
    sm->wants[operation->pipe] &= ~bit_at(number);
    subcore->pipe_free_at[operation->pipe] = now + operation->interval;
    // The others that want this pipe would only be refused until it is free.
    const uint64_t rivals = sm->ready & subcore->warps & sm->wants[operation->pipe];
    if (rivals && operation->interval > 1) {
        sm->ready &= ~rivals;
        wheel_add(&sm->wheel, rivals, now + operation->interval, now);
    }
    if (!operation->plain) {
        issue_special(sm, subcore, number, operation, now);
        return;
    }
    warp->scoreboard[operation->result] = now + operation->latency;
    advance(sm, number, now + operation->stall, now);
}

// `is_default` is a constant at each call, so that the default policy costs no call of its own.
static inline __attribute__((always_inline)) void issue_from(Sm *sm, Subcore *subcore,
                                                             bool is_default, Cycle now) {
    WarpChoice choice = {sm->ready & subcore->warps,
                         sm->awaiting_data | sm->awaiting_async | sm->at_barrier | ~sm->resident,
                         sm->younger, sm->config};
    while (choice.ready) {
        const uint32_t number =
            is_default ? greedy_youngest(subcore->policy.last, choice.ready, sm->younger)
                       : sm->policy->pick(&subcore->policy, &choice);
        const Pipe pipe = sm->warps[number].next->pipe;
        const bool queue_full = pipe == PIPE_LSU && sm->lsu.count == sm->lsu.capacity;
        if (subcore->pipe_free_at[pipe] <= now && !queue_full) {
            if (is_default)
                subcore->policy.last = number;
            else
                sm->policy->issued(&subcore->policy, &choice, number);
            issue(sm, subcore, number, now);
            return;
        }
        // Every warp that wants the same pipe would be refused too.
        const uint64_t refused = choice.ready & sm->wants[pipe];
        choice.ready &= ~refused;
        sm->ready &= ~refused;
        if (queue_full)
            sm->awaiting_queue |= refused;
        else
            wheel_add(&sm->wheel, refused, subcore->pipe_free_at[pipe], now);
    }
}

void gs_sm_issue(Sm *sm, Cycle now) {
    // The sub-cores take turns at being first to the queue that they share.
    uint32_t subcore = sm->first_subcore;
    for (uint32_t left = sm->subcore_count; left && sm->ready; left--) {
        if (sm->policy == &gs_warp_policies[SCHEDULER_GREEDY_YOUNGEST])
            issue_from(sm, &sm->subcores[subcore], true, now);
        else
            issue_from(sm, &sm->subcores[subcore], false, now);
        subcore = subcore + 1 == sm->subcore_count ? 0 : subcore + 1;
    }
}
