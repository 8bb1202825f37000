// What an SM and the dispatcher tell each other: of blocks, and of the handoffs that warps wait
// for.
#include "core/sm.h"

// The poll that sees a handoff makes one more trip to where its address lives.
static uint32_t poll_latency(const Sm *sm) {
    const Config *config = sm->config;
    const Lsu *lsu = &sm->lsu;
    if (!lsu->queue[(lsu->head + lsu->count - 1) & lsu->mask].lines)
        return (uint32_t)config->shared_latency;
    const Time trip = 4 * config->icnt_latency * period_of(config->clock_icnt) +
                      config->l2_latency * period_of(config->clock_l2);
    return (uint32_t)(config->l1_latency + trip / sm->tpc->period);
}

bool gs_sm_report_handoffs(Sm *sm, uint32_t number, const TimedOperation *operation) {
    Warp *warp = &sm->warps[number];
    const bool waits = operation->flags & OP_WAITS;
    const ByteReader in_use = warp->kernel->source->handoffs;
    HandoffUses uses;
    gs_handoffs_read(&warp->cursor.stream, waits, bytes_left(&in_use), &uses);
    uint32_t count = 0;
    for (uint32_t i = 0; i < uses.count; i++)
        if (in_use.at[uses.items[i].handoff]) uses.items[count++] = uses.items[i];
    for (uint32_t i = 0; i < count; i++)
        sm_report(sm, (Packet){.kind = waits ? PACKET_WAIT : PACKET_SIGNAL,
                               .handoff = uses.items[i].handoff,
                               .writes = uses.items[i].writes,
                               .tag = (uint16_t)number,
                               .kernel = warp->slot,
                               .is_last = i + 1 == count});
    if (waits) warp->poll_latency = poll_latency(sm);
    return waits && count;
}

static void obey(Sm *sm, Packet command, Cycle now) {
    sm->commands_seen++;
    sm->has_reported_stall = false;
    if (command.kind == PACKET_PRIMARY_ENDED) {
        sm->residents[command.kernel].awaits_primary = false;
        gs_sm_wake(sm, ALL_WARPS, now);
        return;
    }
    if (command.kind == PACKET_START_BLOCK) {
        sm->residents[command.kernel].awaits_primary = command.awaits_primary;
        gs_sm_start_block(sm, command.kernel, command.block, now);
        return;
    }
    const Warp *warp = &sm->warps[command.tag];
    warp->counters->event_waits += command.was_parked;
    sm->awaiting_handoffs &= ~warp_bit(command.tag);
    gs_sm_resume(sm, warp_bit(command.tag), now + (command.was_parked ? warp->poll_latency : 1),
                 now);
}

// Anything that a warp has in flight may yet signal an mbarrier.
static bool is_stalled(const Sm *sm) {
    const Warps others = sm->live & ~(sm->awaiting_handoffs | sm->at_barrier);
    if (!others || (others & ~sm->awaiting_async)) return !others;
    FOR_EACH_WARP (warp, sm->live)
        if (sm->warps[warp].loads) return false;
    return true;
}

static void report_state(Sm *sm) {
    FOR_EACH_BIT (slot, sm->draining) {
        ResidentKernel *resident = &sm->residents[slot];
        if (resident->unfinished) continue;
        sm_report(sm, (Packet){.kind = PACKET_BLOCKS_DRAINED,
                               .block_count = resident->undrained_blocks,
                               .kernel = (uint8_t)slot});
        resident->undrained_blocks = 0;
        sm->draining &= ~bit_at(slot);
    }
    const bool stalls = (sm->awaiting_handoffs || sm->replays_clusters) && is_stalled(sm);
    if (stalls == sm->has_reported_stall) return;
    sm_report(sm, (Packet){.kind = stalls ? PACKET_STALLED : PACKET_MOVING,
                           .commands_seen = sm->commands_seen,
                           .awaits_peers = sm->has_peers && sm->awaiting_async});
    sm->has_reported_stall = stalls;
}

Cycle gs_sm_exchange(Sm *sm, Cycle now) {
    const Beat beat = sm->tpc->beat;
    const Time time = time_of_tick(beat, now);
    while (link_arrival_time(&sm->commands) <= time) {
        const Packet command = *packet_on(&sm->commands);
        link_pop(&sm->commands, time, sm->worker);
        obey(sm, command, now);
    }
    report_state(sm);
    if (sm->unsent.failed) gs_sm_run_out_of_memory(sm, now);
    for (; sm->sent_bytes < sm->unsent.size && link_credit_time(&sm->reports) <= time;
         sm->sent_bytes += sizeof(Packet))
        link_send(&sm->reports, (const Packet *)(sm->unsent.data + sm->sent_bytes), time,
                  sm->worker);
    if (sm->sent_bytes == sm->unsent.size) sm->sent_bytes = sm->unsent.size = 0;
    return tick_at(min_u64(link_arrival_time(&sm->commands),
                           sm->unsent.size ? link_credit_time(&sm->reports) : NEVER),
                   beat);
}
