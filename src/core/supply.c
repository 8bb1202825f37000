// Gets a warp's stream from its source, and holds the warp for as long as that has none.

#include "core/sm.h"

// How often a warp asks again when nothing will wake it. The first is mostly for the next commit.
enum { RETRY_CYCLES = 8, CLUSTER_RETRY_CYCLES = 256 };

Moment gs_sm_moment(const Sm *sm, const Block *block, Cycle now, gsim_error *error) {
    const Time lag = time_of_tick(sm->tpc->beat, now) - now * sm->core_period;
    return (Moment){sm->number,
                    sm->worker->number,
                    now,
                    block->warps,
                    &block->signals,
                    error,
                    (int64_t)lag / (int64_t)NANOSECOND};
}

static Supply ask(Sm *sm, uint32_t number, Demand demand, Cycle now) {
    gsim_error error;
    Warp *warp = &sm->warps[number];
    const Block *block = &sm->blocks[warp->block];
    const Moment moment = gs_sm_moment(sm, block, now, &error);
    const double start = start_reading(sm->worker);
    const Supply supply = warp->kernel->source->type->supply(
        block->handle, place_in_block(block, number), demand, &moment, &warp->cursor.stream);
    stop_reading(sm->worker, start);
    if (supply == SUPPLY_FAILED) gs_unit_fail(sm->tpc, sm->worker, now, &error);
    return supply;
}

static void set_timer(Sm *sm, uint32_t number, Cycle due) {
    sm->has_timer |= warp_bit(number);
    sm->async_warps[number].timer = due;
    sm->timers_at = min_u64(sm->timers_at, due + 1);
    sm->async_at = min_u64(sm->async_at, due);
}

static void hold(Sm *sm, uint32_t number, Supply supply, Cycle now) {
    const Warp *warp = &sm->warps[number];
    if (supply == SUPPLY_FAILED) return;
    warp->kernel->source->type->note_delay(sm->blocks[warp->block].handle);
    sm->awaiting_stream |= warp_bit(number);
    if (supply == SUPPLY_AFTER_WRITE && sm->stalls)
        sm->stalls->warps[number].after_issue = STALL_LONG_SCOREBOARD;
    if (supply != SUPPLY_AFTER_ANSWER && supply != SUPPLY_AFTER_WRITE)
        set_timer(sm, number, now + RETRY_CYCLES);
}

void gs_sm_wake_sleepers(Sm *sm, Cycle now) {
    FOR_EACH_WARP (number, sm->awaiting_stream & ~sm->has_timer)
        set_timer(sm, (uint32_t)number, now);
    sm->due = min_u64(sm->due, now);
}

Supply gs_sm_supply_segment(Sm *sm, uint32_t number, Cycle now) {
    const Supply supply = ask(sm, number, DEMAND_AHEAD, now);
    if (supply != SUPPLY_END && supply != SUPPLY_READY) hold(sm, number, supply, now);
    return supply;
}

bool gs_sm_supply_ahead(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    if (!warp->kernel->source->is_live) return true;
    const Supply supply = ask(sm, number, DEMAND_AHEAD, now);
    const bool may_issue = supply == SUPPLY_READY || supply == SUPPLY_AT_ISSUE ||
                           (warp->next->kind == OP_PHASE_WAIT &&
                            (supply == SUPPLY_AFTER_PHASE || supply == SUPPLY_AFTER_PATIENCE ||
                             supply == SUPPLY_AFTER_CLUSTER));
    if (!may_issue) hold(sm, number, supply, now);
    return may_issue;
}

void gs_sm_supply_at_issue(Sm *sm, uint32_t number, Cycle now) {
    if (sm->warps[number].kernel->source->is_live) ask(sm, number, DEMAND_ISSUE, now);
}

bool gs_sm_supply_wait(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    if (!cursor_needs_refill(&warp->cursor) || !warp->kernel->source->is_live) return true;
    const bool is_overdue =
        (sm->has_timer & warp_bit(number)) && sm->async_warps[number].timer < now;
    const Supply supply = ask(sm, number, is_overdue ? DEMAND_GIVE_UP : DEMAND_ISSUE, now);
    if (is_overdue || supply == SUPPLY_READY) sm->has_timer &= ~warp_bit(number);
    if (sm->has_timer & warp_bit(number)) return false;
    if (supply == SUPPLY_AFTER_CLUSTER)
        set_timer(sm, number,
                  now + max_u64(CLUSTER_RETRY_CYCLES, (now - min_u64(now, warp->issue_at)) / 8));
    if (supply == SUPPLY_AFTER_PATIENCE)
        set_timer(sm, number, now + sm->config->mbarrier_wait_limit * NANOSECOND / sm->tpc->period);
    return supply == SUPPLY_READY;
}

HomeAccess *gs_sm_take_access(Sm *sm, uint32_t number, const Access *access, uint32_t line_count) {
    const Warp *warp = &sm->warps[number];
    const Block *block = &sm->blocks[warp->block];
    if (!warp->kernel->source->is_live) return NULL;
    HomeAccess *taken =
        warp->kernel->source->type->take_access(block->handle, place_in_block(block, number));
    const uint64_t *offset = access->lanes->offsets;
    // Where one lane acts for the others, they all have its address.
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        taken->lines[lane] = line_of(access->base + *offset);
    FOR_EACH_BIT (lane, access->lanes->mask) taken->lines[lane] = line_of(access->base + *offset++);
    taken->unanswered = line_count;
    return taken;
}
