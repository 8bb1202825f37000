#include "core/issue_stalls.h"

void gs_stalls_start_warp(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    const uint32_t cells = warp->kernel->cell_count;
    sm->stalls->warps[number] = (WarpStalls){
        now, .jump_from = NEVER, .producers = memset(warp->scoreboard + cells, STALL_WAIT, cells),
        .after_issue = STALL_MISC};
}

void gs_stalls_take_pipe(Sm *sm, uint32_t subcore, Pipe pipe, Cycle now, Cycle until) {
    pass_over(sm, subcore, pipe);
    extend_throttle(&sm->stalls->throttles[subcore][pipe], now, until);
}

static void fill_queue(Sm *sm, uint32_t number, Cycle now) {
    sm->stalls->queue_filled_at = now;
    sm->stalls->queue_filled_by = sm->warps[number].subcore;
    for (uint32_t subcore = 0; subcore < sm->subcore_count; subcore++)
        pass_over(sm, subcore, PIPE_LSU);
}

// The cycle in which it filled was over for the sub-core that filled it.
void gs_stalls_free_queue(Sm *sm, Cycle now) {
    Stalls *stalls = sm->stalls;
    for (uint32_t subcore = 0; subcore < sm->subcore_count; subcore++)
        extend_throttle(&stalls->throttles[subcore][PIPE_LSU],
                        stalls->queue_filled_at + (subcore == stalls->queue_filled_by), now + 1);
}

IssueMark gs_stalls_mark(const Sm *sm, uint32_t number) {
    const Counters *counters = sm->warps[number].counters;
    return (IssueMark){sm->lsu.count, counters->ideal_read_sectors + counters->ideal_write_sectors,
                       counters->shared_passes, counters->shared_conflict_passes};
}

void gs_stalls_after_special(Sm *sm, uint32_t number, const TimedOperation *operation,
                             uint64_t throttled, IssueMark before, Cycle now) {
    WarpStalls *own = &sm->stalls->warps[number];
    const IssueMark after = gs_stalls_mark(sm, number);
    const QueuedAccess *queued = &sm->lsu.queue[(sm->lsu.head + before.queued) & sm->lsu.mask];
    const bool has_queued = after.queued > before.queued,
               is_global = has_queued && queued->lines && !queued->is_remote;
    LineCounts *counts = counts_of(sm, &sm->warps[number], own->last_operation);
    for (uint32_t i = 0; is_global && i < queued->line_count; i++)
        counts->sectors += count_sectors(queued->lines[i].sectors);
    counts->ideal_sectors += after.ideal_sectors - before.ideal_sectors;
    counts->shared_passes += after.shared_passes - before.shared_passes;
    counts->conflict_passes += after.conflict_passes - before.conflict_passes;
    stalls_after_issue(sm, number, operation, throttled, is_global, now);
    for (uint32_t i = 0; i < operation->more_results; i++)
        own->producers[operation->more[i]] = own->producers[operation->result];
    if (has_queued && after.queued == sm->lsu.capacity) fill_queue(sm, number, now);
}

void gs_stalls_end_warp(Sm *sm, uint32_t number, Cycle now) {
    const WarpStalls *own = &sm->stalls->warps[number];
    Bill bill = bill_of(sm, number, now + 1);
    charge_until(&bill, own->after_issue, own->resumed_at);
    charge_until(&bill, STALL_DRAIN, now + 1);
}

void gs_stalls_note_latency(Counters *counters, uint32_t cycles) {
    counters->load_cycles += cycles;
    counters->values[FIRST_LATENCY_BIN + min_u32(highest_bit(cycles | 32) - 5, LATENCY_BINS - 1)]++;
}
