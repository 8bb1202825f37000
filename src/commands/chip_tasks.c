// Starts the tasks whose time has come, and ends those that the chip has finished.
#include "commands/processor.h"

typedef struct Preload {
    CommandId id;
    uint64_t address, size;
} Preload;

const gsim_error gs_after_fault = {GSIM_FAILED,
                                   "an earlier kernel's fault has disabled the device"};

static void end_primary_of(CommandProcessor *processor, Task *dependent) {
    if (--dependent->primaries) return;
    if (dependent->state == TASK_RUNNING)
        gs_dispatcher_end_primaries(processor->gpu.dispatcher, dependent->slot);
    if (dependent->state == TASK_OUTRUN)
        gs_task_schedule(&processor->graph, dependent, TASK_ENDING, 0);
}

void gs_end_task(CommandProcessor *processor, Task *task, Time time, const gsim_error *failure) {
    const CommandWatcher *watcher = &processor->watcher;
    processor->ended_warps += launch_warps(&task->command);
    if (failure && task->command.kind == COMMAND_LAUNCH) {
        const char *name = task->command.launch.name;
        task->command.kind = COMMAND_FAILED_LAUNCH;
        task->command.failure =
            (CommandFailure){name, failure->message, failure->status == GSIM_BAD_INPUT};
        watcher->submitted(watcher->user, task);
    }
    gs_task_end(&processor->graph, task, time);
    for (Follower *link = task->followers[EDGE_TRIGGER]; link && !failure; link = link->next)
        end_primary_of(processor, link->task);
    processor->last_ended = task->id;
    watcher->ended(watcher->user, task);
    if (task->work && processor->hooks.ended)
        processor->hooks.ended(processor->hooks.user, task->work, time, failure);
    // The failing tasks' links must last until all have ended.
    if (!has_failed(processor)) gs_retire_tasks(processor);
}

void gs_retire_tasks(CommandProcessor *processor) {
    for (const Task *task; (task = gs_task_retire(&processor->graph));)
        processor->watcher.retired(processor->watcher.user, task);
}

void gs_fail_tasks(CommandProcessor *processor, Task *blamed, const gsim_error *failure) {
    TaskGraph *graph = &processor->graph;
    if (has_failed(processor)) return;
    // How far past a failure the engine has run depends on where its windows fell.
    if (gs_engine_failed_at(processor->gpu.engine) != NEVER)
        graph->now = max_u64(graph->now, gs_engine_failed_at(processor->gpu.engine));
    processor->watcher.lost_chip(processor->watcher.user);
    gs_card_lose_chip(&processor->card, graph->now);
    processor->failure = *failure;
    gs_gpu_destroy(&processor->gpu);
    processor->gpu = (Gpu){0};
    if (blamed) gs_end_task(processor, blamed, graph->now, &processor->failure);
    for (CommandId id = graph->all_end + 1; id <= graph->last; id++)
        if (gs_task_find(graph, id)->state != TASK_ENDED)
            gs_end_task(processor, gs_task_find(graph, id), graph->now,
                        blamed ? &gs_after_fault : &processor->failure);
    gs_retire_tasks(processor);
    gs_empty_queues(processor);
}

void gs_empty_queues(CommandProcessor *processor) {
    gs_bytes_free(&processor->graph.due.entries);
    gs_bytes_free(&processor->launches.entries);
    for (int path = 0; path < COPY_PATHS; path++) {
        gs_bytes_free(&processor->copies[path].entries);
        processor->copying[path] = NULL;
    }
    gs_bytes_free(&processor->preloads.bytes);
    processor->preloads.head = processor->parked = processor->sampler.skip_left = 0;
}

// Its functional work, after which it ends.
static void perform(CommandProcessor *processor, Task *task, Time duration) {
    const CommandHooks *hooks = &processor->hooks;
    gsim_error error;
    const Performed performed = task->work && hooks->perform
                                    ? hooks->perform(hooks->user, task->work, task->id, &error)
                                    : PERFORM_DONE;
    if (performed == PERFORM_FAILED)
        gs_fail_tasks(processor, task, &error);
    else
        gs_task_schedule(&processor->graph, task,
                         performed == PERFORM_HELD ? TASK_HELD : TASK_ENDING,
                         processor->graph.now + (processor->is_cold ? 0 : duration));
}

static void note_start(CommandProcessor *processor, Task *task, Time time) {
    task->state = TASK_RUNNING;
    task->has_started = true;
    task->started_at = time;
    processor->watcher.started(processor->watcher.user, task);
}

// A profiler replays each launch, and so times it with its pages on the device.
static bool change_pages(CommandProcessor *processor, Task *task, const PageChange *change) {
    if (processor->is_cold || gs_mmu_change_pages(processor->gpu.memory->mmu, change)) return true;
    gs_fail_tasks(processor, task, &OUT_OF_MEMORY);
    return false;
}

// Where a copy leaves managed pages.
static PageChange pages_after(const Command *copy) {
    if (copy->copy.kind != COPY_TO_HOST)
        return (PageChange){copy->copy.address, copy->copy.size, PAGES_TO_DEVICE};
    return copy->copy.is_prefetch ? (PageChange){copy->copy.source, copy->copy.size, PAGES_TO_HOST}
                                  : (PageChange){.action = PAGES_TO_DEVICE};
}

static void start_copy(CommandProcessor *processor, Task *task) {
    Command copy = task->command;
    const PageChange change = pages_after(&copy);
    if (copy.copy.is_prefetch)
        copy.copy.size = max_u64(
            1, min_u64(copy.copy.size, gs_mmu_bytes_to_copy(processor->gpu.memory->mmu, &change)));
    gs_copier_start(processor->gpu.copier, &copy, processor->graph.now);
    note_start(processor, task, processor->graph.now);
}

static void begin_task(CommandProcessor *processor, Task *task) {
    const Command *command = &task->command;
    task->state = TASK_QUEUED;
    if (command->kind == COMMAND_LAUNCH) {
        gs_queue_push(&processor->launches,
                      processor->is_cold ? 0 : UINT32_MAX - command->launch.priority, task);
        return;
    }
    if (command->kind == COMMAND_COPY && !processor->is_cold) {
        gs_queue_push(&processor->copies[path_of_copy(command->copy.kind)], task->due_at, task);
        return;
    }
    if (command->kind == COMMAND_COPY) note_start(processor, task, processor->graph.now);
    if (command->kind == COMMAND_PAGES && !change_pages(processor, task, &command->pages)) return;
    if (command->kind == COMMAND_PRELOAD && !processor->is_cold)
        fifo_push(&processor->preloads,
                  &(Preload){task->id, command->copy.address, command->copy.size}, sizeof(Preload));
    perform(processor, task,
            command->kind == COMMAND_HOST_FUNCTION
                ? processor->config->host_function_latency * NANOSECOND
                : 0);
}

static void apply_preloads(CommandProcessor *processor, const Task *launch) {
    for (Fifo *fifo = &processor->preloads; fifo_size(fifo); fifo_pop(fifo, sizeof(Preload))) {
        const Preload *preload = fifo_front(fifo);
        if (preload->id > launch->id) return;
        gs_memory_note_copy(processor->gpu.memory, preload->address, preload->size,
                            (CopyNote){.slot = (uint8_t)launch->slot});
    }
}

typedef struct Opening {
    CommandProcessor *processor;
    Task *task;
    WarpSource *source;
} Opening;

static void open_source(void *context) {
    Opening *opening = context;
    CommandProcessor *processor = opening->processor;
    Task *task = opening->task;
    opening->source = processor->hooks.open(processor->hooks.user, task->work, &task->command,
                                            &processor->gpu.kernel_arenas[task->slot]);
    opening->source->hints = task->command.launch.hints;
}

// A graph's next node is fetched while the one before it runs, but that takes a while.
static Time launch_latency(CommandProcessor *processor, const Command *command) {
    const bool is_node = command->launch.route == ROUTE_GRAPH;
    const Time now = processor->graph.now;
    Time latency = launch_nanoseconds(processor->config, processor->is_cold, is_node) * NANOSECOND;
    if (!is_node || processor->is_cold) return latency;
    if (!processor->gpu.used_slots) latency = max_u64(now + latency, processor->next_node_at) - now;
    processor->next_node_at = now + latency + processor->config->launch_graph_interval * NANOSECOND;
    return latency;
}

static void start_launch(CommandProcessor *processor, Task *task) {
    Gpu *gpu = &processor->gpu;
    const Command *command = &task->command;
    const LaunchTerms terms = {divide_up(processor->graph.now, processor->core_period),
                               launch_latency(processor, command),
                               command->launch.priority,
                               task->primaries != 0,
                               processor->is_cold,
                               task->row - 1,
                               command->share,
                               command->launch.is_cooperative};
    task->slot = lowest_bit(~gpu->used_slots);
    processor->in_slot[task->slot] = task;
    if (processor->is_cold) gs_memory_flush(gpu->memory);
    apply_preloads(processor, task);
    Opening opening = {processor, task, NULL};
    gsim_error error;
    if (gs_arena_try(&gpu->kernel_arenas[task->slot], &error, open_source, &opening) &&
        gs_gpu_launch(gpu, task->slot, opening.source, &terms, &error) &&
        (!is_sampling(processor) ||
         gs_sampler_start(&processor->sampler, gpu, task,
                          processor->is_cold || !gs_queue_first(&processor->launches), &error))) {
        gs_card_start_launch(&processor->card, task->slot, terms.start * processor->core_period);
        note_start(processor, task, terms.start * processor->core_period);
    } else {
        gs_fail_tasks(processor, task, &error);
    }
}

static void start_queued_tasks(CommandProcessor *processor) {
    Gpu *gpu = &processor->gpu;
    while (gs_queue_first(&processor->launches) &&
           (processor->is_cold ? !gpu->used_slots : gpu->used_slots != low_bits(KERNEL_SLOTS)))
        start_launch(processor, gs_queue_pop(&processor->launches));
    if (has_failed(processor)) return;
    gs_copier_set_kernels_running(gpu->copier, gpu->used_slots != 0);
    for (int path = 0; path < COPY_PATHS; path++) {
        Task *task = processor->copying[path] ? NULL : gs_queue_pop(&processor->copies[path]);
        if (!task) continue;
        processor->copying[path] = task;
        start_copy(processor, task);
    }
}

static void finish_launch(CommandProcessor *processor, Task *task, Time time) {
    const CommandWatcher *watcher = &processor->watcher;
    watcher->drained(watcher->user, task);
    LaunchOutcome outcome;
    Gpu *gpu = &processor->gpu;
    const bool is_live = gpu->kernels[task->slot].source->is_live;
    const Counters timed = gs_gpu_finish(gpu, task->slot, &outcome);
    Counters counters = gs_sampler_counters(&processor->sampler, gpu, task->slot, &timed);
    // A trace knows this of all its blocks.
    if (!is_live) counters.thread_instructions = timed.thread_instructions;
    task->command.launch.operations = outcome.operations;
    task->command.launch.thread_operations =
        outcome.thread_operations - outcome.dropped_thread_operations;
    task->command.launch.depends_on_timing |= outcome.depends_on_timing;
    task->command.launch.contents = outcome.contents;
    gs_meter_end_launch(&processor->card.meter, task->slot, time, &counters);
    if (is_sampling(processor)) gs_sampler_finish(&processor->sampler, gpu, task, &counters);
    watcher->counted(watcher->user, task, &counters);
    task->state = TASK_OUTRUN;
    if (!task->primaries) gs_end_task(processor, task, time, NULL);
}

static Time first_launch_end(const CommandProcessor *processor) {
    const Dispatcher *dispatcher = processor->gpu.dispatcher;
    Time first = NEVER;
    FOR_EACH_BIT (slot, dispatcher->ended)
        first = min_u64(first, dispatcher->grids[slot].ended_at * processor->core_period);
    return first;
}

static bool is_known(const CommandProcessor *processor, Time time) {
    return time != NEVER && time + processor->lookahead <= gs_engine_time(processor->gpu.engine);
}

// Launches that end within one lookahead of each other are taken together.
static void take_chip_news(CommandProcessor *processor) {
    TaskGraph *graph = &processor->graph;
    Dispatcher *dispatcher = processor->gpu.dispatcher;
    Copier *copier = processor->gpu.copier;
    gs_sampler_take_marks(&processor->sampler, &processor->gpu);
    if (is_known(processor, first_launch_end(processor))) {
        graph->now = max_u64(graph->now, dispatcher->last_end * processor->core_period);
        FOR_EACH_BIT (slot, dispatcher->ended)
            finish_launch(processor, processor->in_slot[slot],
                          dispatcher->grids[slot].ended_at * processor->core_period);
    }
    FOR_EACH_BIT (slot, dispatcher->triggered) {
        const Time time = dispatcher->grids[slot].triggered_at * processor->core_period;
        if (!is_known(processor, time)) continue;
        dispatcher->triggered &= ~bit_at(slot);
        graph->now = max_u64(graph->now, time);
        gs_task_trigger(graph, processor->in_slot[slot]);
    }
    FOR_EACH_BIT (path, copier->ended) {
        Task *task = processor->copying[path];
        if (has_failed(processor) || !is_known(processor, copier->engines[path].ended_at)) continue;
        graph->now = max_u64(graph->now, copier->engines[path].ended_at);
        processor->copying[path] = NULL;
        gs_card_end_copy(&processor->card, (CopyPath)path);
        processor->watcher.counted(
            processor->watcher.user, task,
            &(Counters){.dram_write_bytes = gs_copier_finish(copier, (CopyPath)path)});
        const PageChange change = pages_after(&task->command);
        if (change_pages(processor, task, &change)) perform(processor, task, 0);
    }
}

bool gs_chip_is_busy(const CommandProcessor *processor) {
    const Gpu *gpu = &processor->gpu;
    return gpu->used_slots || gpu->copier->moving || gpu->copier->ended;
}

static Time next_due(const CommandProcessor *processor) {
    const Task *task = gs_queue_first(&processor->graph.due);
    if (!task) return NEVER;
    if (task->due_at <= processor->graph.now) return 0;
    return task->due_at + (gs_chip_is_busy(processor) ? processor->lookahead : 0);
}

Time gs_next_pause(const CommandProcessor *processor) {
    const Dispatcher *dispatcher = processor->gpu.dispatcher;
    const Copier *copier = processor->gpu.copier;
    Time first = first_launch_end(processor);
    FOR_EACH_BIT (slot, dispatcher->triggered)
        first = min_u64(first, dispatcher->grids[slot].triggered_at * processor->core_period);
    FOR_EACH_BIT (path, copier->ended) first = min_u64(first, copier->engines[path].ended_at);
    return min_u64(min_u64(next_due(processor), gs_sampler_next_mark(&processor->gpu)),
                   first == NEVER ? NEVER : first + processor->lookahead);
}

// Returns false if it comes to a task that its submitter should have released by now.
static bool take_present_tasks(CommandProcessor *processor) {
    TaskGraph *graph = &processor->graph;
    for (Task *task; (task = gs_queue_first(&graph->due)) && task->due_at <= graph->now;) {
        if (task->state == TASK_HELD && !task->may_be_overtaken) return false;
        gs_queue_pop(&graph->due);
        if (task->state == TASK_WAITING) {
            begin_task(processor, task);
        } else if (task->state == TASK_ENDING) {
            gs_end_task(processor, task, graph->now, NULL);
        } else {
            task->state = TASK_PARKED;
            processor->parked++;
            processor->is_repeatable = false;
        }
    }
    return true;
}

Step gs_settle_tasks(CommandProcessor *processor) {
    TaskGraph *graph = &processor->graph;
    take_chip_news(processor);
    for (;;) {
        if (!take_present_tasks(processor)) return STEP_HELD;
        if (!has_failed(processor)) start_queued_tasks(processor);
        if (has_failed(processor)) return STEP_FAILED;
        if (next_due(processor) > gs_engine_time(processor->gpu.engine)) return STEP_MORE;
        graph->now = max_u64(graph->now, gs_queue_first(&graph->due)->due_at);
    }
}
