// Lets warps go on when what they wait for has come: data, a barrier, a signal or more of their
// stream.
//
// These functions call each other in a ring. A warp that goes on may exit, its exit may complete a
// barrier, and that lets other warps go on.
#include "core/warps.h"

// NOLINTBEGIN(misc-no-recursion)
void gs_sm_resume(Sm *sm, Warps warps, Cycle issue_at, Cycle now) {
    FOR_EACH_WARP (number, sm->stalls ? warps : 0) sm->stalls->warps[number].resumed_at = now + 1;
    FOR_EACH_WARP (number, warps) advance(sm, (uint32_t)number, issue_at, now);
}

static uint32_t *signal_count(Sm *sm, Block *block, uint32_t barrier, Cycle now) {
    while (block->signals.size <= barrier * sizeof(uint32_t) && !block->signals.failed)
        put_u32(&block->signals, 0);
    if (!block->signals.failed) return (uint32_t *)block->signals.data + barrier;
    gs_sm_run_out_of_memory(sm, now);
    return NULL;
}

bool gs_sm_wait_is_over(Sm *sm, uint32_t warp, Cycle now) {
    AsyncWarp *own = &sm->async_warps[warp];
    const TimedOperation *operation = own->waits_in;
    if (operation->kind == OP_WGMMA)
        return fifo_size(&sm->products[warp % sm->subcore_count]) <
               sm->config->tensor_queue * sizeof(QueuedProduct);
    if (operation->kind == OP_BULK) return sm->tma->queued < sm->config->tma_copies;
    if (operation->kind == OP_GRID_WAIT) return !sm->residents[sm->warps[warp].slot].awaits_primary;
    if (operation->kind == OP_PHASE_WAIT && !own->has_phases) {
        if (!(own->has_phases = gs_sm_supply_wait(sm, warp, now))) return false;
        gs_phases_read(&sm->warps[warp].cursor.stream, true, &own->phases);
    }
    for (; operation->kind == OP_PHASE_WAIT && own->phases.count; own->phases.count--) {
        const PhaseUse use = own->phases.items[own->phases.count - 1];
        const uint32_t *count =
            signal_count(sm, &sm->blocks[sm->warps[warp].block], use.barrier, now);
        if (count && *count < use.signals) return false;
    }
    for (Groups *groups = &own->groups[operation->group];
         operation->kind == OP_GROUP_WAIT && groups->open - groups->oldest > operation->groups_left;
         groups->oldest++) {
        if (groups->unfinished[groups->oldest % GROUP_RING]) return false;
        own->wait_ends_at =
            max_u64(own->wait_ends_at, groups->ready_at[groups->oldest % GROUP_RING]);
    }
    return true;
}

void gs_sm_wake(Sm *sm, Warps warps, Cycle now) {
    FOR_EACH_WARP (warp, warps & sm->awaiting_async) {
        const AsyncWarp *own = &sm->async_warps[warp];
        if (!(sm->awaiting_async & warp_bit(warp)) || !gs_sm_wait_is_over(sm, (uint32_t)warp, now))
            continue;
        sm->awaiting_async &= ~warp_bit(warp);
        gs_sm_resume(sm, warp_bit(warp),
                     max_u64(own->wait_ends_at, own->waits_in->kind == OP_PHASE_WAIT
                                                    ? now + own->waits_in->latency
                                                    : 0),
                     now);
    }
}

void gs_block_count_signal(Sm *sm, Block *block, uint32_t barrier, Cycle now) {
    uint32_t *count = signal_count(sm, block, barrier, now);
    if (count) ++*count;
    gs_sm_wake(sm, block->warps, now);
}

void gs_sm_signal(Sm *sm, uint32_t place, PhaseUse use, Cycle now) {
    Block *block = &sm->blocks[place];
    const uint32_t size = sm->kernels[block->slot].cluster_blocks;
    FOR_EACH_BIT (rank, use.ranks & low_bits(size))
        if (!gs_peer_send(sm, block, (uint32_t)rank,
                          (Packet){.kind = PACKET_PHASE, .tag = use.barrier}))
            gs_block_count_signal(sm, block, use.barrier, now);
}

static void release_if_complete(Sm *sm, const Block *block, Barrier *barrier, Cycle now) {
    if (!barrier->arrived ||
        barrier->arrived <
            (barrier->expected ? barrier->expected : count_warps(block->warps & sm->live)))
        return;
    const Warps waiting = barrier->waiting;
    *barrier = (Barrier){0};
    if (barrier == &block->barriers[CLUSTER_BARRIER])
        gs_sm_signal(sm, (uint32_t)(block - sm->blocks), (PhaseUse){UINT16_MAX, CLUSTER_PHASES, 0},
                     now);
    sm->at_barrier &= ~waiting;
    gs_sm_resume(sm, waiting,
                 max_u64(now + sm->config->barrier_interval, sm->barriers_free_at) -
                     sm->config->barrier_interval + sm->config->barrier_latency,
                 now);
}

static void exit_warp(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    Block *block = &sm->blocks[warp->block];
    sm->exiting |= warp_bit(number);
    if (warp->loads) return;
    sm->exiting &= ~warp_bit(number);
    sm->live &= ~warp_bit(number);
    warp->counters->warp_cycles += now + 1 - block->started_at;
    if (sm->stalls) gs_stalls_end_warp(sm, number, now);
    if (!(block->warps & sm->live)) {
        gs_sm_retire_block(sm, warp, now);
        return;
    }
    gs_sm_report_if_triggered(sm, block);
    if (block->barriers[CLUSTER_BARRIER].arrived)
        release_if_complete(sm, block, &block->barriers[CLUSTER_BARRIER], now);
    for (uint32_t i = 0; i < BLOCK_BARRIERS && (sm->at_barrier & block->warps); i++)
        release_if_complete(sm, block, &block->barriers[i], now);
}

bool gs_sm_refill(Sm *sm, uint32_t number, Cycle now) {
    const Supply supply = gs_sm_supply_segment(sm, number, now);
    if (supply == SUPPLY_END) exit_warp(sm, number, now);
    return supply == SUPPLY_READY;
}
// NOLINTEND(misc-no-recursion)

void gs_sm_start_block(Sm *sm, uint8_t slot, uint32_t number, Cycle now) {
    const Block *block = gs_sm_admit_block(sm, slot, number, now);
    FOR_EACH_WARP (warp, block ? block->warps : 0) {
        const Cycle start = max_u64(now, sm->launcher_free_at);
        sm->launcher_free_at = start + sm->config->launch_warp_interval;
        gs_sm_resume(sm, warp_bit(warp),
                     max_u64(start, block->drained_at) + sm->config->launch_block_latency, now);
    }
}

void gs_sm_arrive(Sm *sm, uint32_t number, BarrierUse use, bool waits, Cycle now) {
    Block *block = &sm->blocks[sm->warps[number].block];
    if (use.executed) {
        Barrier *barrier = &block->barriers[use.barrier];
        sm->warps[number].counters->barrier_arrivals++;
        sm->barriers_free_at = max_u64(now, sm->barriers_free_at) + sm->config->barrier_interval;
        barrier->arrived++;
        barrier->expected = use.warps;
        barrier->waiting |= waits ? warp_bit(number) : 0;
        sm->at_barrier |= barrier->waiting;
        release_if_complete(sm, block, barrier, now);
    }
    if (!use.executed || !waits) gs_sm_resume(sm, warp_bit(number), now + 1, now);
}

void gs_sm_finish_load(Sm *sm, uint32_t number, Cycle now) {
    if (--sm->warps[number].loads == 0 && (sm->exiting & warp_bit(number)))
        exit_warp(sm, number, now);
}

void gs_sm_deliver(Sm *sm, uint32_t number, const TimedOperation *operation, Cycle ready_at,
                   Cycle now) {
    set_results(&sm->warps[number], operation, ready_at);
    if (sm->awaiting_data & warp_bit(number)) {
        sm->awaiting_data &= ~warp_bit(number);
        schedule(sm, number, now);
    }
    gs_sm_finish_load(sm, number, now);
}

static void try_again(Sm *sm, Warps warps, Cycle now) {
    sm->awaiting_stream &= ~warps;
    sm->has_timer &= ~warps;
    FOR_EACH_WARP (number, warps)
        gs_sm_resume(sm, warp_bit(number), sm->warps[number].issue_at, now);
}

Cycle gs_supply_tick(Sm *sm, Cycle now) {
    if (now < sm->timers_at) return sm->timers_at;
    Warps overdue = 0;

    FOR_EACH_WARP (number, sm->has_timer)
        overdue |= sm->async_warps[number].timer < now ? warp_bit(number) : 0;
    try_again(sm, overdue & sm->awaiting_stream, now);
    gs_sm_wake(sm, overdue, now);
    Cycle next = NEVER;
    FOR_EACH_WARP (number, sm->has_timer) next = min_u64(next, sm->async_warps[number].timer + 1);
    return sm->timers_at = next;
}

void gs_sm_answer_access(Sm *sm, const Packet *answer, Cycle now) {
    if (--answer->access->unanswered) return;
    WarpSource *source = sm->kernels[answer->kernel].source;
    source->type->finish_access(answer->access,
                                &(Moment){sm->number, sm->worker->number, .cycle = now}, source);
    try_again(sm, sm->awaiting_stream & ~sm->has_timer, now);
}
