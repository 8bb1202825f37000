// Finds out whether an SM's warps all wait for something that none of them will do, and says what.
#include "core/sm.h"

// At the very place where its source has halted. A wait whose signals are known will get them.
static bool is_held(const Sm *sm, uint32_t number) {
    const Warp *warp = &sm->warps[number];
    const AsyncWarp *own = &sm->async_warps[number];
    if (warp->loads || !cursor_needs_refill(&warp->cursor)) return false;
    if (!(sm->awaiting_async & warp_bit(number)))
        return (sm->at_barrier | sm->awaiting_stream) & warp_bit(number);
    return own->waits_in->kind == OP_GRID_WAIT ||
           (own->waits_in->kind == OP_PHASE_WAIT && !own->has_phases);
}

bool gs_sm_add_waits(const Sm *sm, Waiting *all) {
    if (sm->draining) return false;
    FOR_EACH_WARP (number, sm->live) {
        const Warp *warp = &sm->warps[number];
        const Block *block = &sm->blocks[warp->block];
        const WarpSource *source = warp->kernel->source;
        if (!source->is_live || warp->stores) return false;
        const Waiting own =
            source->type->waiting(block->handle, place_in_block(block, (uint32_t)number));
        if (!own.is_waiting || !(own.spins || is_held(sm, (uint32_t)number))) return false;
        all->is_waiting = true;
        all->since = min_u64(all->since, own.since);
        all->doubtful_turns += own.doubtful_turns;
        all->doubtful_since = min_u64(all->doubtful_since, own.doubtful_since);
    }
    return true;
}

void gs_sm_explain_threads(const Sm *sm, uint32_t slot, gsim_error *report) {
    FOR_EACH_BIT (place, sm->used_blocks)
        if (sm->blocks[place].slot == slot)
            sm->kernels[slot].source->type->explain_wait(sm->blocks[place].handle, report);
}

static void explain_block(const Sm *sm, const Block *block, gsim_error *report) {
    for (uint32_t number = 0; number < BLOCK_BARRIERS; number++) {
        const Barrier *barrier = &block->barriers[number];
        if (barrier->waiting)
            gs_error_append(
                report,
                "\n  SM %u, block %u: %u warps wait at barrier %u, which has had %u of %u arrivals",
                sm->number, block->number, count_warps(barrier->waiting), number, barrier->arrived,
                barrier->expected ? barrier->expected : count_warps(block->warps & sm->live));
    }
    const Warps on_memory =
        (sm->awaiting_data | sm->awaiting_queue | sm->awaiting_stores | sm->exiting) & block->warps;
    if (on_memory)
        gs_error_append(report, "\n  SM %u, block %u: %u warps wait for memory", sm->number,
                        block->number, count_warps(on_memory));
    FOR_EACH_WARP (warp, sm->awaiting_async & block->warps) {
        const AsyncWarp *own = &sm->async_warps[warp];
        gs_error_append(report, "\n  SM %u, block %u: a warp waits in '%s'", sm->number,
                        block->number, gs_operation_info[own->waits_in->kind].name);
        if (own->waits_in->kind == OP_PHASE_WAIT && own->phases.count)
            gs_error_append(report, " for signal %u of mbarrier %u", LAST(own->phases).signals,
                            LAST(own->phases).barrier);
    }
    const Warps on_handoffs = sm->awaiting_handoffs & block->warps;
    if (on_handoffs)
        gs_error_append(report, "\n  SM %u, block %u: %u warps wait for other warps' writes",
                        sm->number, block->number, count_warps(on_handoffs));
}

void gs_sm_explain_wait(const Sm *sm, gsim_error *report) {
    gs_site_explain_wait(sm->site, report);
    FOR_EACH_BIT (slot, sm->used_blocks) explain_block(sm, &sm->blocks[slot], report);
    FOR_EACH_BIT (slot, sm->draining)
        gs_error_append(report, "\n  SM %u waits for %u stores to be acknowledged", sm->number,
                        sm->residents[slot].unfinished);
}
