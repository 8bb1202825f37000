// The sub-cores: scoreboard, pipes, and one in-order issue a cycle each.
#include "base/vectors.h"
#include "core/issue_stalls.h"
#include "core/warps.h"
#include "policy/greedy_youngest.h"
#include "sched/observations.h"

// The constant cache answers one address at a time. Returns the cycles that this and misses add.
static Cycle read_constants(Sm *sm, Subcore *subcore, Warp *warp, const TimedOperation *operation,
                            Cycle now) {
    Lanes scratch;
    const Access access = cursor_access(&warp->cursor, warp->kernel->patterns, &scratch);
    if (!access.lanes) return 0;
    warp->counters->constant_loads++;
    const uint32_t distinct = gs_lsu_layout(sm, warp, &access).distinct;
    const Cycle replays = (Cycle)(distinct - 1) * operation->interval;
    subcore->pipe_free_at[PIPE_CONSTANT] += replays;
    warp->counters->constant_cycles += replays;
    Cycle filled_at = now;
    for (uint32_t i = 0; i < (distinct == 1 ? 1U : access.lanes->count); i++)
        filled_at = max_u64(filled_at,
                            small_cache_read(&sm->constants, warp->kernel->serial,
                                             (uint32_t)((access.base + access.lanes->offsets[i]) /
                                                        CONSTANT_LINE_BYTES),
                                             now + sm->config->constant_miss_latency));
    return replays + filled_at - now;
}

// Each sub-core may have one operation waiting for the unit. Returns how long this one does.
static Cycle take_pooled_fp64(Sm *sm, Subcore *subcore, const TimedOperation *operation,
                              Cycle now) {
    const Cycle start = max_u64(now, sm->fp64_free_at);
    sm->fp64_free_at = start + divide_up(operation->interval, sm->subcore_count);
    subcore->pipe_free_at[PIPE_FP64] = sm->fp64_free_at;
    return start - now;
}

static __attribute__((noinline)) void issue_special(Sm *sm, Subcore *subcore, uint32_t number,
                                                    const TimedOperation *operation, Cycle now) {
    Warp *warp = &sm->warps[number];
    Cycle ready_at = now + operation->latency, issue_at = now + operation->stall;
    if (operation->has_payload && cursor_needs_refill(&warp->cursor) &&
        operation->kind != OP_PHASE_WAIT)
        gs_sm_supply_at_issue(sm, number, now);
    if (operation->pipe == PIPE_LSU) {
        if (gs_lsu_enqueue(sm, number, operation, now) && operation->kind != OP_ASYNC_LOAD)
            ready_at = NEVER;
        issue_at = max_u64(issue_at, warp->issue_at);
        sm->spinning.accesses++;
        if (is_poll(operation) && warp->kernel->source->is_live)
            issue_at += gs_sm_poll_pause(sm, number, now);
    } else if (operation->pipe == PIPE_FP64 && sm->config->fp64_pooled) {
        ready_at += take_pooled_fp64(sm, subcore, operation, now);
    } else if (operation->kind == OP_CONSTANT) {
        ready_at += read_constants(sm, subcore, warp, operation, now);
    } else if (operation->kind == OP_CLOCK) {
        cursor_executed(&warp->cursor);
    } else if (operation->kind == OP_SLEEP) {
        issue_at += cursor_duration(&warp->cursor) * NANOSECOND / sm->tpc->period;
    }
    set_results(warp, operation, ready_at);
    if (operation->kind == OP_BARRIER) {
        gs_sm_arrive(sm, number, cursor_barrier(&warp->cursor),
                     !(operation->flags & OP_ARRIVE_ONLY), now);
    } else if (is_asynchronous(operation->kind)) {
        issue_at = gs_sm_issue_async(sm, number, operation, now);
        if (issue_at != NEVER) advance(sm, number, issue_at, now);
    } else if (operation->kind == OP_FENCE && (operation->flags & OP_GPU_SCOPE) && warp->stores) {
        sm->awaiting_stores |= warp_bit(number);
    } else if ((operation->flags & (OP_WAITS | OP_SIGNALS)) && !warp->kernel->source->is_live &&
               gs_sm_report_handoffs(sm, number, operation)) {
        sm->awaiting_handoffs |= warp_bit(number);
    } else {
        advance(sm, number, issue_at, now);
    }
}

// One whose operands cannot all be read in time holds up the sub-core until they can.
ALWAYS_INLINE void read_registers(const Sm *sm, Subcore *subcore, uint32_t reads, Cycle now) {
    const Cycle even = subcore->banks_free_at[0] =
                    max_u64(subcore->banks_free_at[0], now) + (reads & 3),
                odd = subcore->banks_free_at[1] =
                    max_u64(subcore->banks_free_at[1], now) + (reads >> 2 & 3);
    subcore->free_at = max_u64(max_u64(even, odd) + 1, sm->read_window) - sm->read_window;
}

ALWAYS_INLINE void issue(Sm *sm, Subcore *subcore, uint32_t number, Cycle now) {
    Warp *warp = &sm->warps[number];
    const TimedOperation *operation = warp->next++;
    sm->ready &= ~warp_bit(number);
    sm->wants[operation->pipe] &= ~warp_bit(number);
    if (operation->reads)
        read_registers(sm, subcore, operation->reads >> (subcore->last_warp == number ? 4 : 0),
                       now);
    subcore->last_warp = number;
    subcore->pipe_free_at[operation->pipe] = now + operation->interval;
    warp->counters->values[COUNTER_INDEX_alu_cycles + operation->pipe] += operation->interval;
    // The others that want this pipe would only be refused until it is free.
    const Warps rivals = sm->ready & subcore->warps & sm->wants[operation->pipe] &
                         (0 - (uint64_t)(operation->interval > 1));
    sm->ready &= ~rivals;
    warp_wheel_add_any(&sm->wheel, rivals, now + operation->interval, now);
    if (!operation->plain) {
        issue_special(sm, subcore, number, operation, now);
        return;
    }
    warp->scoreboard[operation->result] = now + operation->latency;
    advance(sm, number, now + operation->stall, now);
}

// If the pipe cannot take an operation now, all of these warps that want it wait until it can.
ALWAYS_INLINE bool refuses(Sm *sm, const Subcore *subcore, Pipe pipe, Cycle now) {
    const bool queue_full = pipe == PIPE_LSU && sm->lsu.count == sm->lsu.capacity;
    if (subcore->pipe_free_at[pipe] <= now && !queue_full) return false;
    const Warps refused = sm->ready & subcore->warps & sm->wants[pipe];
    sm->ready &= ~refused;
    if (queue_full)
        sm->awaiting_queue |= refused;
    else
        warp_wheel_add(&sm->wheel, refused, subcore->pipe_free_at[pipe], now);
    return true;
}

ALWAYS_INLINE void issue_and_account(Sm *sm, Subcore *subcore, uint32_t number, Cycle now) {
    const TimedOperation *operation = sm->warps[number].next;
    const uint64_t throttled = stalls_before_issue(sm, number, now);
    if (operation->plain) {
        issue(sm, subcore, number, now);
        stalls_after_issue(sm, number, operation, throttled, false, now);
        return;
    }
    const IssueMark mark = gs_stalls_mark(sm, number);
    issue(sm, subcore, number, now);
    gs_stalls_after_special(sm, number, operation, throttled, mark, now);
}

ALWAYS_INLINE void issue_by_default(Sm *sm, Subcore *subcore, bool has_detail, Cycle now) {
    for (Warps ready; (ready = sm->ready & subcore->warps);) {
        const uint32_t number =
            greedy_youngest(subcore->last_warp, (uint64_t)ready, sm->younger[0]);
        if (refuses(sm, subcore, sm->warps[number].next->pipe, now)) continue;
        if (has_detail)
            issue_and_account(sm, subcore, number, now);
        else
            issue(sm, subcore, number, now);
        return;
    }
}

static void observe_issue(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const uint32_t place = (uint32_t)(warp->next - warp->kernel->operations);
    const Operation *operation = &warp->kernel->program->operations.items[place];
    gs_observe(sm->worker, sm->tpc, now,
               &(gsim_event){GSIM_ISSUE, sm->number, .kernel = warp->slot,
                             .issue = {operation->kind, number, sm->blocks[warp->block].number,
                                       place, operation->ptx_line, warp->cursor.mask}});
}

// Returns GSIM_NONE if it declines.
static uint32_t ask_scheduler(Sm *sm, Subcore *subcore, Warps ready, Cycle now) {
    enum { MOST_DECLINED = 1 << 18 };
    const uint32_t index = (uint32_t)(subcore - sm->subcores), is_wide = AGE_TABLES > 1;
    const Warps waiting = sm->awaiting_data | sm->awaiting_async | sm->at_barrier | ~sm->resident;
    const gsim_warps warps = {scheduler_mask(sm, ready),
                              scheduler_mask(sm, ready & sm->wants[PIPE_LSU]),
                              scheduler_mask(sm, is_wide ? waiting & subcore->warps : waiting),
                              sm->younger[is_wide * index], index};
    PolicyUnit *own = subcore->policy;
    const uint32_t position =
        own->policy->pick_warp(policy_at(own, sm->warps[first_warp(ready)].slot, now), &warps);
    subcore->declined = position == GSIM_NONE ? subcore->declined + 1 : 0;
    if (subcore->declined >= MOST_DECLINED)
        gs_complain(own, "pick_warp returned GSIM_NONE for the %dth time in a row", MOST_DECLINED);
    if (position == GSIM_NONE) return position;
    if (!policy_answered(own, position < 64 && (warps.ready & bit_at(position)), "pick_warp",
                         position, "a ready warp"))
        return first_warp(ready);
    return is_wide ? index + position * sm->subcore_count : position;
}

// A policy is shown only the warps that can issue, so that its choice is final.
static void issue_with_hooks(Sm *sm, Subcore *subcore, Cycle now) {
    for (Warps unchecked = sm->ready & subcore->warps; unchecked;) {
        const Pipe pipe = sm->warps[first_warp(unchecked)].next->pipe;
        unchecked &= ~sm->wants[pipe];
        refuses(sm, subcore, pipe, now);
    }
    const Warps ready = sm->ready & subcore->warps;
    const uint32_t number = ready ? ask_scheduler(sm, subcore, ready, now) : GSIM_NONE;
    if (number == GSIM_NONE) return;
    if (sm->worker->observed & GSIM_ISSUE) observe_issue(sm, number, now);
    if (sm->stalls)
        issue_and_account(sm, subcore, number, now);
    else
        issue(sm, subcore, number, now);
}

// The sub-cores take turns at being first to the queue that they share. None can make another's
// warp ready in the same cycle.
ALWAYS_INLINE void issue_all(Sm *sm, bool has_hooks, bool has_detail, Cycle now) {
    const uint32_t count = sm->subcore_count, first = sm->first_subcore;
    uint32_t able = 0;
    for (uint32_t i = 0; i < count; i++)
        able |= (uint32_t)(((sm->ready & sm->subcores[i].warps) != 0) &
                           (sm->subcores[i].free_at <= now))
                << i;
    FOR_EACH_BIT (place, (able | able << count) >> first & ((1U << count) - 1)) {
        Subcore *subcore =
            &sm->subcores[first + place < count ? first + place : first + place - count];
        if (has_hooks)
            issue_with_hooks(sm, subcore, now);
        else
            issue_by_default(sm, subcore, has_detail, now);
    }
}

DEFINE_FOR_HOSTS(void, issue_plainly, (Sm * sm, Cycle now), issue_all(sm, false, false, now))
DEFINE_FOR_HOSTS(void, issue_in_detail, (Sm * sm, Cycle now), issue_all(sm, false, true, now))

static void issue_by_policy(Sm *sm, Cycle now) {
    issue_all(sm, true, false, now);
}

void gs_sm_choose_issue(Sm *sm) {
    static void (*const versions[2][VECTOR_KINDS])(Sm *, Cycle) = {HOST_VERSIONS(issue_plainly),
                                                                   HOST_VERSIONS(issue_in_detail)};
    sm->issue = AGE_TABLES > 1 || sm->subcores[0].policy
                    ? issue_by_policy
                    : versions[sm->stalls != NULL][host_vectors()];
}
