// Tells whether a live launch's warps can get anywhere by themselves, and what they wait for.
#include "live/launch.h"

static Executor look_at(const LiveBlock *block, uint32_t warp) {
    Executor executor = gs_executor_of(&block->launch->running);
    executor.block = block->running;
    executor.warp = &block->running->warps[warp];
    executor.registers = executor.warp->registers;
    return executor;
}

static void add_loop(const RunningWarp *warp, const Path *path, Waiting *waiting) {
    const Looping *loop = warp->loops ? &warp->loops[lowest_bit(path->mask)] : &(Looping){0};
    const bool is_endless =
        loop->endless_since && (!loop->idle_turns || loop->endless_since >= loop->idle_since);
    waiting->is_waiting &= is_endless || loop->idle_turns;
    waiting->spins = true;
    waiting->since = min_u64(waiting->since, is_endless ? loop->endless_since : loop->last_idle_at);
    if (is_endless) return;
    waiting->doubtful_turns += loop->idle_turns;
    waiting->doubtful_since = min_u64(waiting->doubtful_since, loop->idle_since);
}

// Whether the whole warp is halted until another does something, and not in a loop.
static bool is_held(const LiveBlock *block, uint32_t number) {
    Executor executor = look_at(block, number);
    const RunningWarp *warp = executor.warp;
    if (!warp->at) return false;
    if (warp->at->opcode == PTX_GRID_WAIT) return warp->halt == HALT_UNTIL_PASSED;
    const bool never_gives_up = warp->halt == HALT_FOR_PHASE || warp->halt == HALT_FOR_WARPGROUP ||
                                warp->halt == HALT_FOR_CLUSTER;
    return never_gives_up &&
           !gs_wait_is_over(&executor, warp->at,
                            guarded_lanes(&executor, warp->at, warp->in_hand.mask));
}

Waiting gs_live_waiting(void *handle, uint32_t number) {
    const LiveBlock *block = handle;
    if (!block->has_started || !is_running(block, number)) return (Waiting){0};
    const RunningWarp *warp = &block->running->warps[number];
    Waiting waiting = {true, .since = UINT64_MAX, .doubtful_since = UINT64_MAX};
    if (is_asleep(warp)) {
        waiting.spins = true;
    } else if (!is_held(block, number)) {
        if (warp->at) add_loop(warp, &warp->in_hand, &waiting);
        for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            if (path->state == PATH_READY || path->state == PATH_SPINNING ||
                path->state == PATH_GATHERED)
                add_loop(warp, path, &waiting);
    }
    waiting.is_waiting &= waiting.spins || !block->warps[number].emitted.stream.bytes.size;
    return waiting;
}

void gs_live_explain_wait(void *handle, gsim_error *report) {
    const LiveBlock *block = handle;
    if (!block->has_started || block->has_ended) return;
    const Executor executor = look_at(block, 0);
    gs_explain_waits(&executor, report);
}
