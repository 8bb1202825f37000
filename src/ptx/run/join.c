// The convergence barriers of machine code. Each lane has its own copy of a barrier: the mask of
// the lanes that were with it when it was set.
#include "ptx/run/executor.h"

// They can get no further until these lanes have gone on, or have offered to let them.
static bool is_excused(const Executor *executor, const Path *path) {
    const bool waits_for_others = path->state == PATH_SPINNING ||
                                  (path->state == PATH_BLOCKED &&
                                   tests_phase(executor->code->blocks.items[path->block].first));
    return waits_for_others ? !(path->mask & ~executor->warp->yielded)
                            : path->state != PATH_READY && path->state != PATH_GATHERED;
}

bool gs_must_wait_to_join(const Executor *executor, const Path *path) {
    const RunningWarp *warp = executor->warp;
    const Instruction *join = executor->code->blocks.items[path->block].first;
    const uint32_t awaited = (uint32_t)source_value(executor, join, 0, lowest_bit(path->mask));
    for (const Path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if ((other->mask & awaited) && !is_excused(executor, other)) return true;
    return false;
}

// Lanes that pass a barrier, or break out of it, are waited for no longer.
ALWAYS_INLINE void join(Executor *executor, const Instruction *instruction) {
    uint32_t *barrier = executor->registers + instruction->sources[0].offset;
    const uint32_t mask = executor->mask, others = barrier[lowest_bit(mask)] & ~mask;
    for (uint32_t lane = 0; others && lane < WARP_LANES; lane++)
        barrier[lane] &= ~(mask & lane_flag(others, lane));
    executor->warp->yielded &= ~mask;
}
FAST_HANDLER(join, join(executor, instruction))

HANDLER(yield) {
    (void)instruction;
    executor->warp->yielded |= executor->mask;
}
