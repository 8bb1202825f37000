// Takes commands in, and runs the engine from each pause that they need to the next.
#include "commands/processor.h"

enum { WINDOWS_PER_STEP = 128 };

bool gs_commands_build_chip(CommandProcessor *processor, gsim_error *error) {
    Gpu *gpu = &processor->gpu;
    if (!gs_gpu_build(gpu, processor->config, &processor->options, error)) {
        gs_gpu_destroy(gpu);
        *gpu = (Gpu){0};
        processor->failure = *error;
        return false;
    }
    gs_engine_begin_at(gpu->engine, processor->graph.now);
    gs_card_fit_chip(&processor->card, processor->graph.now);
    processor->failure.status = GSIM_OK;
    processor->lookahead = gs_engine_lookahead(gpu->engine);
    return true;
}

bool gs_commands_open(CommandProcessor *processor, gsim_error *error) {
    processor->core_period = period_of(processor->config->clock_core);
    processor->graph.gap = processor->is_cold ? 0 : processor->config->launch_gap * NANOSECOND;
    processor->graph.ignores_triggers = processor->is_cold;
    processor->look_at = NEVER;
    processor->sampler.classes.width = processor->options.sample_width;
    processor->is_repeatable = true;
    processor->card =
        (Card){&processor->gpu, &processor->sampler, .ignores_limit = processor->is_cold};
    return gs_commands_build_chip(processor, error);
}

void gs_commands_close(CommandProcessor *processor) {
    gs_gpu_destroy(&processor->gpu);
    processor->gpu = (Gpu){0};
    gs_empty_queues(processor);
    gs_tasks_free(&processor->graph);
    gs_sampler_free(&processor->sampler);
}

Task *gs_commands_add(CommandProcessor *processor, const Command *command, void *work) {
    HostClock *host = &processor->host;
    Task *task = gs_task_add(&processor->graph, command, processor->is_cold ? 0 : host->time);
    if (!task) return NULL;
    task->work = work;
    processor->submitted_warps += launch_warps(command);
    memcpy(task->command.calls, host->calls, sizeof host->calls);
    *host = (HostClock){.time = host->time};
    processor->watcher.submitted(processor->watcher.user, task);
    return task;
}

CommandId gs_commands_last(const CommandProcessor *processor) {
    return processor->graph.last;
}

bool gs_commands_are_met(const CommandProcessor *processor, Edges edges) {
    for (uint32_t i = 0; i < edges.count; i++)
        if (!gs_edge_is_met(&processor->graph, edges.items[i])) return false;
    return true;
}

// Of those that are running, and of those after `after`.
static Task *oldest_launch(const CommandProcessor *processor, CommandId after) {
    Task *oldest = NULL;
    FOR_EACH_BIT (slot, processor->gpu.used_slots) {
        Task *task = processor->in_slot[slot];
        if (task->id > after && (!oldest || task->id < oldest->id)) oldest = task;
    }
    return oldest;
}

static Step blame_a_launch(CommandProcessor *processor, gsim_error *error) {
    const CommandHooks *hooks = &processor->hooks;
    Task *task = hooks->is_to_blame ? oldest_launch(processor, 0) : NULL;
    while (task && !hooks->is_to_blame(hooks->user, task->work,
                                       processor->gpu.kernels[task->slot].source, error))
        task = oldest_launch(processor, task->id);
    gs_fail_tasks(processor, task ? task : oldest_launch(processor, 0), error);
    return STEP_FAILED;
}

static bool check_state(const CommandProcessor *processor, gsim_error *error) {
    if (!gs_plugins_check(processor->gpu.plugins, error)) return false;
    bool lacks_memory = processor->graph.due.entries.failed || processor->launches.entries.failed ||
                        processor->preloads.bytes.failed;
    for (int path = 0; path < COPY_PATHS; path++)
        lacks_memory |= processor->copies[path].entries.failed;
    return !lacks_memory || FAIL_NO_MEMORY(error);
}

bool gs_commands_are_stuck(const CommandProcessor *processor) {
    const Gpu *gpu = &processor->gpu;
    return gpu->used_slots && !gpu->copier->moving && gs_next_pause(processor) == NEVER &&
           (gs_engine_is_still(gpu->engine) || gs_gpu_is_stuck(gpu, processor->graph.now));
}

void gs_commands_give_up(CommandProcessor *processor, gsim_error *error) {
    if (!has_failed(processor)) {
        Task *oldest = oldest_launch(processor, 0);
        if (oldest && gs_gpu_is_stuck(&processor->gpu, processor->graph.now))
            gs_gpu_explain_stuck(&processor->gpu, oldest->slot, error);
        else
            gs_engine_explain_standstill(processor->gpu.engine, error);
        gs_fail_tasks(processor, oldest, error);
    }
    *error = processor->failure;
}

static Step run_engine(CommandProcessor *processor, const Goal *goal, gsim_error *error) {
    Engine *engine = processor->gpu.engine;
    if (processor->sampler.skip_left)
        return gs_sampler_skip(&processor->sampler, &processor->gpu, error)
                   ? STEP_MORE
                   : blame_a_launch(processor, error);
    const Time present = gs_engine_time(engine), pause = max_u64(gs_next_pause(processor), present),
               last = goal->before == NEVER ? NEVER : goal->before - 1;
    const bool is_busy = gs_chip_is_busy(processor);
    if (!goal->before || (pause > last && (!is_busy || present >= last))) return STEP_DONE;
    if (pause == NEVER && !is_busy) return STEP_STILL;
    gs_gpu_notice_writes(&processor->gpu);
    gs_plugins_wake(processor->gpu.plugins);
    gs_engine_pause_at(engine, min_u64(pause, last));
    const Time stop_at = min_u64(processor->look_at, processor->card.step_at);
    const EngineState state =
        gs_engine_run(engine, WINDOWS_PER_STEP, max_u64(stop_at, present), error);
    if (state != ENGINE_FAILED && gs_engine_time(engine) >= processor->card.step_at)
        gs_card_step(&processor->card);
    if (!check_state(processor, error)) return gs_fail_tasks(processor, NULL, error), STEP_FAILED;
    if (state == ENGINE_PAUSED) return gs_settle_tasks(processor);
    // The host may have written what the kernels wait for at any time up to its own clock.
    if (state == ENGINE_RUNNING)
        return goal->before == NEVER && gs_commands_are_stuck(processor) &&
                       gs_gpu_is_stuck(&processor->gpu,
                                       max_u64(processor->host.time, processor->written_at))
                   ? STEP_STILL
                   : STEP_MORE;
    // The host may yet give the kernels what they wait for.
    return gs_engine_is_still(engine) ? STEP_STILL : blame_a_launch(processor, error);
}

Step gs_commands_step(CommandProcessor *processor, const Goal *goal, gsim_error *error) {
    if (has_failed(processor) ||
        (goal->before == NEVER && gs_commands_are_met(processor, goal->edges) &&
         !processor->is_unsettled))
        return STEP_DONE;
    const bool skips = processor->sampler.skip_left;
    const Step step = run_engine(processor, goal, error);
    if (!skips) processor->is_unsettled = step == STEP_HELD;
    if (step != STEP_FAILED && !(check_state(processor, error) &&
                                 processor->watcher.stepped(processor->watcher.user, error)))
        gs_fail_tasks(processor, NULL, error);
    if (!has_failed(processor)) return step;
    *error = processor->failure;
    return STEP_FAILED;
}

void gs_commands_release(CommandProcessor *processor, CommandId id) {
    Task *task = gs_task_find(&processor->graph, id);
    if (task && task->state == TASK_HELD) task->state = TASK_ENDING;
    if (!task || task->state != TASK_PARKED) return;
    processor->parked--;
    gs_task_schedule(&processor->graph, task, TASK_ENDING, gs_commands_gpu_time(processor));
}

void gs_commands_overtake(CommandProcessor *processor) {
    Task *first = gs_queue_first(&processor->graph.due);
    if (first && first->state == TASK_HELD) first->may_be_overtaken = true;
}

void gs_commands_fail(CommandProcessor *processor, const gsim_error *failure) {
    gs_fail_tasks(processor, NULL, failure);
}

void gs_commands_note_host_writes(CommandProcessor *processor) {
    processor->written_at = gs_commands_gpu_time(processor);
}

void gs_commands_note_race(CommandProcessor *processor) {
    processor->is_repeatable = false;
}

Time gs_commands_gpu_time(const CommandProcessor *processor) {
    return has_failed(processor) ? processor->graph.now : gs_engine_time(processor->gpu.engine);
}

PowerState gs_commands_power(const CommandProcessor *processor, Time time) {
    return gs_card_state(&processor->card, max_u64(time, gs_commands_gpu_time(processor)));
}

Backlog gs_commands_backlog(const CommandProcessor *processor) {
    Backlog backlog = {processor->ended_warps, processor->submitted_warps};
    FOR_EACH_BIT (slot, processor->gpu.used_slots) {
        // By the time that the first blocks end, the others on the SMs are well on their way.
        const DispatchedGrid *grid = &processor->gpu.dispatcher->grids[slot];
        const uint64_t blocks = grid->triggered ? ((uint64_t)grid->triggered + grid->sent) / 2 : 0;
        backlog.done += blocks * processor->gpu.kernels[slot].warps_per_block;
    }
    return backlog;
}

Gpu *gs_commands_gpu(CommandProcessor *processor) {
    return &processor->gpu;
}
