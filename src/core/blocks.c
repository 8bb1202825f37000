// A block's place on an SM: taking it when the block arrives, and freeing it when the block
// retires.
#include "core/sm.h"

#include "sched/observations.h"

// In whole lines of the host's cache. With detail, a byte for each cell follows.
static size_t scoreboard_size(const Sm *sm, const Kernel *kernel) {
    return round_up(kernel->cell_count * (sizeof(Cycle) + (sm->stalls != NULL)), HOST_LINE_BYTES);
}

static bool load_block(Sm *sm, Kernel *kernel, Block *block, Cycle now) {
    gsim_error error;
    const size_t scoreboard_bytes =
        kernel->warps_per_block * scoreboard_size(sm, kernel) + HOST_LINE_PAIR;
    const Moment moment = gs_sm_moment(sm, block, now, &error);
    const double start = start_reading(sm->worker);
    const bool loaded =
        (bytes_reserve(&block->scoreboards, scoreboard_bytes) || FAIL_NO_MEMORY(&error)) &&
        (block->handle = kernel->source->type->start_block(kernel->source, block->number, &moment));
    stop_reading(sm->worker, start);
    if (loaded)
        memset(block->scoreboards.data, 0, scoreboard_bytes);
    else
        gs_unit_fail(sm->tpc, sm->worker, now, &error);
    return loaded;
}

static void observe_block(Sm *sm, gsim_event_kind kind, const Block *block, Cycle now) {
    if (sm->worker->observed & kind)
        gs_observe(sm->worker, sm->tpc, now,
                   &(gsim_event){kind, sm->number, .kernel = block->slot,
                                 .block = {block->number, (uint32_t)(block - sm->blocks)}});
}

static void note_youngest(Sm *sm, Warps warps) {
    for (uint32_t table = 0; table < min_u32(AGE_TABLES, sm->subcore_count); table++) {
        uint64_t *younger = sm->younger[table];
        const uint64_t positions =
            scheduler_mask(sm, AGE_TABLES == 1 ? warps : warps & sm->subcores[table].warps);
        for (uint32_t position = 0; position < 64; position++) younger[position] |= positions;
        FOR_EACH_BIT (position, positions) younger[position] = positions & ~low_bits(position + 1);
    }
}

Block *gs_sm_admit_block(Sm *sm, uint8_t slot, uint32_t number, Cycle now) {
    Kernel *kernel = &sm->kernels[slot];
    const uint8_t place = (uint8_t)lowest_bit(~sm->used_blocks);
    Block *block = &sm->blocks[place];
    *block = (Block){.started_at = now,
                     .drained_at = block->drained_at,
                     .number = number,
                     .slot = slot,
                     .scoreboards = block->scoreboards,
                     .signals = block->signals};
    block->signals.size = 0;
    for (uint32_t i = 0; i < kernel->warps_per_block; i++)
        block->warps |= warp_bit(first_warp(~(sm->resident | block->warps)));
    if (kernel->cluster_blocks > 1) {
        sm->has_peers = true;
        sm->replays_clusters |= bytes_left(&kernel->source->handoffs) != 0;
    }
    if (!load_block(sm, kernel, block, now)) return NULL;
    // A kernel that joins another on the SM finds the L1 as that one has it.
    if (!sm->used_blocks && sm->l1_serial != kernel->serial) {
        gs_l1_reset(&sm->l1, kernel->occupancy.l1_bytes / LINE_BYTES / sm->config->l1_ways);
        sm->l1_serial = kernel->serial;
    }
    if (sm->residents[slot].serial != kernel->serial)
        sm->residents[slot].serial = kernel->serial, sm->residents[slot].furthest_run = 0;
    observe_block(sm, GSIM_BLOCK_START, block, now);
    sm->used_blocks |= bit_at(place);
    if (!sm->residents[slot].blocks++) sm->residents[slot].active_since = now;
    sm->draining &= ~bit_at(slot);

    sm->newest_slot = slot;
    uint8_t *scoreboards =
        block->scoreboards.data + (-(uintptr_t)block->scoreboards.data & (HOST_LINE_PAIR - 1));
    for (uint32_t i = 0; i < kernel->warps_per_block; i++) {
        const uint32_t warp_number = first_warp(~sm->resident);
        Warp *warp = &sm->warps[warp_number];
        sm->resident |= warp_bit(warp_number);

        warp->block = place;
        warp->slot = slot;
        warp->kernel = kernel;
        warp->counters = &sm->counters[slot];
        warp->next = warp->segment_end = NULL;
        warp->unfetched = 0;
        warp->scoreboard = (Cycle *)(scoreboards + i * scoreboard_size(sm, kernel));
        warp->cursor = (WarpCursor){.mask = UINT32_MAX};
        if (sm->stalls) gs_stalls_start_warp(sm, warp_number, now);
    }
    sm->live |= block->warps;
    note_youngest(sm, block->warps);
    if (sm->has_site) gs_sm_tell_of_block(sm, block, true, now);
    return block;
}

void gs_sm_run_out_of_memory(Sm *sm, Cycle now) {
    gs_unit_fail(sm->tpc, sm->worker, now, &OUT_OF_MEMORY);
}

void gs_sm_report_if_triggered(Sm *sm, Block *block) {
    if (!block->triggering || block->has_triggered ||
        (block->warps & sm->live & ~block->triggering))
        return;
    block->has_triggered = true;
    sm_report(sm, (Packet){.kind = PACKET_BLOCK_TRIGGERED, .kernel = block->slot});
}

void gs_sm_trigger(Sm *sm, uint32_t number) {
    Block *block = &sm->blocks[sm->warps[number].block];
    block->triggering |= warp_bit(number);
    gs_sm_report_if_triggered(sm, block);
}

void gs_sm_retire_block(Sm *sm, const Warp *warp, Cycle now) {
    const Block *block = &sm->blocks[warp->block];
    observe_block(sm, GSIM_BLOCK_END, block, now);
    const Moment moment = gs_sm_moment(sm, block, now, NULL);
    warp->kernel->source->type->end_block(block->handle, &moment);
    sm->resident &= ~block->warps;
    sm->used_blocks &= ~bit_at(warp->block);
    if (!sm->used_blocks) sm->replays_clusters = false;
    if (sm->has_site) gs_sm_tell_of_block(sm, block, false, now);
    sm->residents[warp->slot].undrained_blocks++;
    if (--sm->residents[warp->slot].blocks == 0) {
        sm->draining |= bit_at(warp->slot);
        warp->counters->active_cycles += now + 1 - sm->residents[warp->slot].active_since;
    }
    warp->counters->blocks++;
    sm_report(sm, (Packet){.kind = PACKET_BLOCK_RETIRED,
                           .kernel = warp->slot,
                           .had_triggered = block->has_triggered});
}
