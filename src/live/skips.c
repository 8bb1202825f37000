// The blocks of a live launch that sampling looks at beforehand, or does not time.
#include "live/launch.h"

static bool has_depended_on_timing(const LiveSource *launch) {
    bool has = false;
    for (uint32_t i = 0; i < launch->live->workers; i++)
        has |= launch->workers[i].outcome.depends_on_timing ||
               launch->workers[i].emitter.executor.is_steered;
    return has;
}

bool gs_live_may_skip(const WarpSource *source) {
    const LiveSource *launch = (const LiveSource *)source;
    return launch->live->machine->team && !launch->recorder && !has_depended_on_timing(launch) &&
           !launch->running.grid.code->listens_to_other_blocks;
}

bool gs_live_rehearse(WarpSource *source, Rehearsal plan, Effort *effort) {
    LiveSource *launch = (LiveSource *)source;
    return gs_live_may_skip(source) &&
           gs_team_rehearse(launch->live->machine->team, &launch->running, plan, effort);
}

bool gs_live_skip(WarpSource *source, BlockSpan blocks, Survey *survey, gsim_error *error) {
    LiveSource *launch = (LiveSource *)source;
    Live *live = launch->live;
    const Fault fault = gs_blocks_run(&launch->running, blocks, survey,
                                      &launch->workers->outcome.depends_on_timing, error);
    if (!fault) return true;
    live->faulted = source;
    live->fault = fault;
    live->fault_text = *error;
    return false;
}
