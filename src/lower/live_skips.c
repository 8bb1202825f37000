// The blocks of a live launch that sampling looks at beforehand, or does not time.
#include "lower/live_launch.h"

// Such a block may wait for one that is on an SM, and so cannot execute while the chip stands.
static bool listens_to_other_blocks(const Code *code) {
    bool listens = code->has_polls;
    FOR_EACH_INSTRUCTION (code, block, instruction)
        listens |=
            acts_in_time(instruction) && instruction->form.space != MOD_SHARED &&
            (is_load(instruction) || (is_atomic(instruction) && instruction->result_is_read));
    return listens;
}

static bool has_depended_on_timing(const LiveSource *launch) {
    bool has = false;
    for (uint32_t i = 0; i < launch->live->workers; i++)
        has |= launch->workers[i].outcome.depends_on_timing ||
               launch->workers[i].emitter.executor.is_steered;
    return has;
}

bool gs_live_rehearse(WarpSource *source, Rehearsal plan, Effort *effort) {
    LiveSource *launch = (LiveSource *)source;
    Team *team = launch->live->machine->team;
    return team && !launch->recorder && !has_depended_on_timing(launch) &&
           !listens_to_other_blocks(launch->running.grid.code) &&
           gs_team_rehearse(team, &launch->running, plan, effort);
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
