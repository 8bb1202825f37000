// A block's life on an SM: its start, its warps' streams, its barriers and its retirement.
#include "core/sm.h"

#include "base/host.h"

static double start_reading(const Worker *worker) { return worker->profiling ? gs_host_seconds() : 0; }

static void stop_reading(Worker *worker, double start) {
    if (worker->profiling) worker->profile.seconds[WORK_TRACE] += gs_host_seconds() - start;
}

// Returns false if there is no more of the stream, or it cannot be read.
static __attribute__((noinline)) bool refill(Sm *sm, uint32_t number, Cycle now) {
    gsim_error error;
    const double start = start_reading(sm->worker);
    const CursorState state = gs_cursor_refill(&sm->warps[number].cursor, sm->kernel->launch.trace, &error);
    stop_reading(sm->worker, start);
    if (state == CURSOR_FAILED) gs_unit_fail(sm->cluster, sm->worker, now, &error);
    if (state == CURSOR_END) gs_sm_exit_warp(sm, number, now);
    return state == CURSOR_READY;
}

bool gs_sm_next_segment(Sm *sm, uint32_t number, Cycle now) {
    Warp *warp = &sm->warps[number];
    if (cursor_needs_refill(&warp->cursor) && !refill(sm, number, now)) return false;
    const Program *program = &sm->kernel->launch.program;
    const Segment segment = program->segments.items[cursor_segment(&warp->cursor, program)];
    warp->next = sm->kernel->operations + segment.first_operation;
    warp->segment_end = warp->next + segment.count;
    sm->cluster->counters.thread_instructions += (uint64_t)segment.count * count_bits(warp->cursor.mask);
    return true;
}

static void start_block(Sm *sm, uint32_t number, Cycle now) {
    const Kernel *kernel = sm->kernel;
    const uint32_t slot = lowest_bit(~sm->used_blocks);
    Block *block = &sm->blocks[slot];
    *block = (Block){.number = number, .bytes = block->bytes};
    gsim_error error;
    const double start = start_reading(sm->worker);
    const bool taken = gs_launch_take_block(&sm->kernel->launch, number, &block->bytes, &error);
    stop_reading(sm->worker, start);
    if (!taken) {
        gs_unit_fail(sm->cluster, sm->worker, now, &error);
        return;
    }
    if (sm->l1_is_stale) gs_l1_reset(&sm->l1, kernel->occupancy.l1_bytes);
    sm->l1_is_stale = false;
    sm->used_blocks |= bit_at(slot);
    ByteReader bytes = reader_of(block->bytes.data, block->bytes.size);
    for (uint32_t i = 0; i < kernel->warps_per_block; i++) {
        const uint32_t warp_number = lowest_bit(~sm->resident);
        Warp *warp = &sm->warps[warp_number];
        sm->resident |= bit_at(warp_number);
        block->warps |= bit_at(warp_number);
        sm->ages[warp_number] = sm->warps_started++;
        warp->block = slot;
        warp->next = warp->segment_end = NULL;
        warp->scoreboard = (Cycle *)sm->scoreboards.data + (size_t)warp_number * kernel->slot_count;
        memset(warp->scoreboard, 0, kernel->slot_count * sizeof(Cycle));
        gs_cursor_start(&warp->cursor, &bytes);
    }
    block->live_warps = block->warps;
    gs_sm_resume(sm, block->warps, now + sm->config->launch_block_latency, now);
}

static bool has_report(const Sm *sm) {
    return sm->unreported_blocks || (sm->undrained_blocks && !sm->used_blocks && !sm->stores && !sm->lsu.count);
}

static void send_report(Sm *sm, Time time) {
    Packet report = {.kind = PACKET_BLOCK_RETIRED};
    if (sm->unreported_blocks) {
        sm->unreported_blocks--;
    } else {
        report = (Packet){.kind = PACKET_BLOCKS_DRAINED, .block_count = sm->undrained_blocks};
        sm->undrained_blocks = 0;
    }
    link_send(&sm->reports, &report, time, sm->worker);
}

Cycle gs_sm_exchange_blocks(Sm *sm, Cycle now) {
    const Time period = sm->cluster->period, time = now * period;
    while (link_arrival_time(&sm->commands) <= time) {
        const uint32_t block = link_peek(&sm->commands)->block;
        link_pop(&sm->commands, time, sm->worker);
        start_block(sm, block, now);
    }
    while (has_report(sm) && link_credit_time(&sm->reports) <= time) send_report(sm, time);
    return tick_at(min_u64(link_arrival_time(&sm->commands), has_report(sm) ? link_credit_time(&sm->reports) : NEVER), period);
}

static void release_if_complete(Sm *sm, const Block *block, Barrier *barrier, Cycle now) {
    if (!barrier->arrived || barrier->arrived < (barrier->expected ? barrier->expected : count_bits(block->live_warps))) return;
    const uint64_t waiting = barrier->waiting;
    *barrier = (Barrier){0};
    sm->at_barrier &= ~waiting;
    gs_sm_resume(sm, waiting, max_u64(now + sm->config->barrier_interval, sm->barriers_free_at) - sm->config->barrier_interval + sm->config->barrier_latency, now);
}

void gs_sm_arrive(Sm *sm, uint32_t number, BarrierUse use, bool waits, Cycle now) {
    Block *block = &sm->blocks[sm->warps[number].block];
    if (use.executed) {
        Barrier *barrier = &block->barriers[use.barrier];
        sm->cluster->counters.barrier_arrivals++;
        sm->barriers_free_at = max_u64(now, sm->barriers_free_at) + sm->config->barrier_interval;
        barrier->arrived++;
        barrier->expected = use.warps;
        barrier->waiting |= waits ? bit_at(number) : 0;
        sm->at_barrier |= barrier->waiting;
        release_if_complete(sm, block, barrier, now);
    }
    if (!use.executed || !waits) gs_sm_resume(sm, bit_at(number), now + 1, now);
}

void gs_sm_exit_warp(Sm *sm, uint32_t number, Cycle now) {
    const Warp *warp = &sm->warps[number];
    Block *block = &sm->blocks[warp->block];
    sm->exiting |= bit_at(number);
    if (warp->loads) return;
    sm->exiting &= ~bit_at(number);
    block->live_warps &= ~bit_at(number);
    if (block->live_warps) {
        for (uint32_t i = 0; i < BLOCK_BARRIERS && (sm->at_barrier & block->warps); i++) release_if_complete(sm, block, &block->barriers[i], now);
        return;
    }
    sm->resident &= ~block->warps;
    sm->used_blocks &= ~bit_at(warp->block);
    sm->unreported_blocks++;
    sm->undrained_blocks++;
    sm->cluster->counters.blocks++;
}
