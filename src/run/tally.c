#include "run/tally.h"

#include "run/detail.h"

bool gs_simulation_try(Simulation *simulation, void (*work)(void *context), void *context) {
    return simulation->failure.status == GSIM_OK &&
           gs_arena_try(&simulation->results->arena, &simulation->failure, work, context);
}

// A watcher's call, on its way under the results' arena.
typedef struct WatcherCall {
    Simulation *simulation;
    Task *task;
    const gsim_event *event;
} WatcherCall;

static void tell(void *user, void (*work)(void *context), const Task *task) {
    gs_simulation_try(user, work, &(WatcherCall){user, .task = (Task *)task});
}

static const char *keep_once(Simulation *simulation, const char *text) {
    Arena *arena = &simulation->results->arena;
    if (!text) return NULL;
    const uint32_t number = gs_names_find(&simulation->text_numbers, gs_slice(text));
    if (number != NOT_FOUND) return simulation->texts.items[number];
    APPEND(arena, simulation->texts, gs_results_keep(simulation->results, text));
    gs_names_put(arena, &simulation->text_numbers, gs_slice(LAST(simulation->texts)),
                 simulation->texts.count - 1);
    return LAST(simulation->texts);
}

static KernelResult describe(Simulation *simulation, const Command *command) {
    if (command->kind == COMMAND_FAILED_LAUNCH)
        return (KernelResult){.name = keep_once(simulation, command->failure.name),
                              .failure = keep_once(simulation, command->failure.reason),
                              .is_bad_input = command->failure.is_bad_input,
                              .program = command->share.program,
                              .code = code_name(CODE_PTX)};
    const LaunchShape *shape = &command->launch.shape;
    const Occupancy occupancy =
        gs_occupancy(&simulation->results->config, shape, &command->launch.hints);
    KernelResult kernel = {.name = keep_once(simulation, command->launch.name),
                           .depends_on_timing = command->launch.depends_on_timing,
                           .is_in_graph = command->launch.route == ROUTE_GRAPH,
                           .code = code_name(command->launch.code),
                           .stand_in = keep_once(simulation, command->launch.stand_in),
                           .ranges = keep_once(simulation, command->launch.ranges),
                           .stream = command->stream,
                           .program = command->share.program,
                           .registers = shape->registers,
                           .shared_bytes = shape->shared_bytes,
                           .blocks_per_sm = occupancy.blocks,
                           .occupancy_limit = occupancy.limit};
    memcpy(kernel.grid, shape->grid, sizeof kernel.grid);
    memcpy(kernel.block, shape->block, sizeof kernel.block);
    return kernel;
}

void gs_tally_expect(Simulation *simulation, const Command *launch) {
    APPEND(&simulation->results->arena, simulation->results->kernels, describe(simulation, launch));
}

// A task's row counts from 1, among the kernels or the copies. 0 is none.
static KernelResult *kernel_of(const Simulation *simulation, const Task *task) {
    return &simulation->results->kernels.items[task->row - 1];
}

static void add_kernel(void *context) {
    const WatcherCall *call = context;
    Simulation *simulation = call->simulation;
    Task *task = call->task;
    Command *command = &task->command;
    if (task->row) {
        *kernel_of(simulation, task) = describe(simulation, command);
    } else {
        if (simulation->submitted_launches == simulation->results->kernels.count)
            gs_tally_expect(simulation, command);
        task->row = ++simulation->submitted_launches;
    }
    const KernelResult *kernel = kernel_of(simulation, task);
    if (command->kind == COMMAND_LAUNCH)
        command->launch.name = kernel->name, command->launch.ranges = kernel->ranges;
    else
        command->failure = (CommandFailure){kernel->name, kernel->failure, kernel->is_bad_input};
}

static void on_submitted(void *user, Task *task) {
    Simulation *simulation = user;
    Command *command = &task->command;
    // A program can be refused in a loop without end, at no cost in time.
    if (command->kind == COMMAND_FAILED_LAUNCH && !task->row &&
        simulation->submitted_launches == simulation->results->kernels.count &&
        simulation->refused_launches++ >= MAX_FAILED_LAUNCHES)
        command->kind = COMMAND_MARK;
    if (!is_any_launch(command) ||
        gs_simulation_try(simulation, add_kernel, &(WatcherCall){user, .task = task}))
        return;
    command->kind = COMMAND_FAILED_LAUNCH;
    command->failure = (CommandFailure){"", NO_MEMORY_TEXT, false};
}

static Cycle cycle_at(const Simulation *simulation, Time time) {
    return divide_up(time, simulation->processor.core_period);
}

static void add_copy(void *context) {
    const WatcherCall *call = context;
    Simulation *simulation = call->simulation;
    const Command *command = &call->task->command;
    APPEND(&simulation->results->arena, simulation->results->copies,
           (CopyResult){copy_name(command->copy.kind), command->stream, command->copy.size,
                        .start_cycle = (int64_t)(cycle_at(simulation, call->task->started_at) -
                                                 simulation->origin)});
    call->task->row = simulation->results->copies.count;
}

static void on_started(void *user, Task *task) {
    Simulation *simulation = user;
    Results *results = simulation->results;
    if (task->command.kind == COMMAND_COPY) {
        tell(user, add_copy, task);
        return;
    }
    const Cycle start = cycle_at(simulation, task->started_at);
    if (!simulation->has_origin) {
        simulation->has_origin = true;
        simulation->origin = simulation->last_end = start;
        simulation->at_origin = simulation->at_last_end =
            gs_card_read(&simulation->processor.card, task->started_at);
        for (uint32_t i = 0; i < results->copies.count; i++)
            results->copies.items[i].start_cycle -= (int64_t)start;
    }
    simulation->row_in_slot[task->slot] = task->row - 1;
    kernel_of(simulation, task)->start_cycle = start - simulation->origin;
}

static void gather_lines(void *context) {
    const WatcherCall *call = context;
    Results *results = call->simulation->results;
    Gpu *gpu = &call->simulation->processor.gpu;
    gs_gather_lines(results, &gpu->kernels[call->task->slot], results->host.threads,
                    &gpu->kernel_arenas[call->task->slot]);
}

static void on_drained(void *user, const Task *task) {
    if (((const Simulation *)user)->results->has_detail) tell(user, gather_lines, task);
}

static void on_counted(void *user, const Task *task, const Counters *counters) {
    Simulation *simulation = user;
    if (task->command.kind == COMMAND_LAUNCH) {
        kernel_of(simulation, task)->counters = *counters;
        kernel_of(simulation, task)->depends_on_timing = task->command.launch.depends_on_timing;
        kernel_of(simulation, task)->margin = task->margin;
        simulation->results->total.skipped_blocks += kernel_of(simulation, task)->skipped_blocks =
            task->skipped_blocks;
        gs_counters_add(&simulation->ended, counters);
    } else if (task->row) {
        simulation->results->copies.items[task->row - 1].written_back_bytes =
            counters->dram_write_bytes;
    }
}

static void on_ended(void *user, const Task *task) {
    Simulation *simulation = user;
    const Cycle end = cycle_at(simulation, task->ended_at),
                cycles = end - cycle_at(simulation, task->started_at);
    if (!task->row) return;
    simulation->ended_launches += is_any_launch(&task->command);
    if (task->command.kind == COMMAND_COPY)
        simulation->results->copies.items[task->row - 1].cycles = cycles;
    if (task->command.kind != COMMAND_LAUNCH) return;
    kernel_of(simulation, task)->cycles = cycles;
    if (end < simulation->last_end) return;
    simulation->last_end = end;
    simulation->at_last_end = gs_card_read(&simulation->processor.card, task->ended_at);
}

static void on_retired(void *user, const Task *task) {
    const Simulation *simulation = user;
    if (simulation->writer) gs_writer_add_command(simulation->writer, &task->command);
}

static void keep_parts(void *context) {
    Simulation *simulation = context;
    const Ledger *ledger = gs_engine_ledger(simulation->processor.gpu.engine);
    for (uint32_t i = 0; i < ledger->accounts.count; i++) {
        const Account *account = &ledger->accounts.items[i];
        if (i == simulation->lost_parts.count)
            APPEND(&simulation->results->arena, simulation->lost_parts,
                   (PartResult){account->part, .number = account->number});
        gs_counters_add(&simulation->lost_parts.items[i].counters, &account->closed);
    }
}

static void on_lost_chip(void *user) {
    gs_simulation_try(user, keep_parts, user);
}

static Cycle chip_cycle(const Simulation *simulation) {
    const CommandProcessor *processor = &simulation->processor;
    const Cycle cycle = gs_commands_gpu_time(processor) / processor->core_period;
    return simulation->has_origin ? max_u64(cycle, simulation->origin) - simulation->origin : 0;
}

static bool has_launches_to_come(const Simulation *simulation) {
    return simulation->ended_launches < simulation->results->kernels.count;
}

Cycle gs_tally_cycle(const Simulation *simulation) {
    return has_launches_to_come(simulation) ? chip_cycle(simulation)
                                            : simulation->last_end - simulation->origin;
}

// The board's energy is taken up to the chip's present time, or to the end of the last launch.
static void update_launches(Simulation *simulation, bool is_to_present) {
    const CommandProcessor *processor = &simulation->processor;
    KernelResult *total = &simulation->results->total;
    total->cycles = gs_tally_cycle(simulation);
    total->counters = simulation->ended;
    FOR_EACH_BIT (slot, processor->gpu.used_slots) {
        KernelResult *kernel = kernel_of(simulation, processor->in_slot[slot]);
        kernel->cycles = max_u64(total->cycles, kernel->start_cycle) - kernel->start_cycle;
        kernel->counters = gs_card_launch_so_far(&processor->card, (uint32_t)slot);
        gs_counters_add(&total->counters, &kernel->counters);
    }
    const BoardReading last = is_to_present && simulation->has_origin
                                  ? gs_card_read(&processor->card, gs_commands_gpu_time(processor))
                                  : simulation->at_last_end;
    gs_add_board(&total->counters, &simulation->at_origin, &last);
}

void gs_tally_update(Simulation *simulation) {
    CommandProcessor *processor = &simulation->processor;
    Results *results = simulation->results;
    const Ledger *ledger =
        has_failed(processor) ? &(Ledger){0} : gs_engine_ledger(processor->gpu.engine);
    results->is_repeatable = processor->is_repeatable;
    results->total.margin = (uint64_t)ceil(gs_classes_margin(&processor->sampler.classes));
    results->parts.count = 0;
    for (uint32_t i = 0; i < simulation->lost_parts.count; i++)
        APPEND(&results->arena, results->parts, simulation->lost_parts.items[i]);
    for (uint32_t i = 0; i < ledger->accounts.count; i++) {
        const Account *account = &ledger->accounts.items[i];
        if (i == results->parts.count)
            APPEND(&results->arena, results->parts,
                   (PartResult){account->part, .number = account->number});
        gs_counters_add(&results->parts.items[i].counters, &account->closed);
        FOR_EACH_BIT (slot, processor->gpu.used_slots)
            gs_counters_add(&results->parts.items[i].counters, &account->slots[slot]);
    }
    update_launches(simulation, has_launches_to_come(simulation));
}

// Blocks that have been skipped count as the launch's average.
uint64_t gs_tally_issued(const Simulation *simulation) {
    const CommandProcessor *processor = &simulation->processor;
    const Gpu *gpu = &processor->gpu;
    uint64_t issued = simulation->ended.warp_instructions;
    FOR_EACH_BIT (slot, gpu->used_slots) {
        const DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
        issued += gs_ledger_sum(gs_engine_ledger(gpu->engine), (uint32_t)slot).warp_instructions +
                  processor->in_slot[slot]->command.launch.operations / grid->plan.block_count *
                      grid->skipped;
    }
    return issued;
}

void gs_tally_limit_step(Simulation *simulation) {
    CommandProcessor *processor = &simulation->processor;
    const Results *results = simulation->results;
    const Cycle cycle =
        min_u64(simulation->stop_cycle, results->has_detail ? gs_next_sample(results) : NEVER);
    processor->look_at =
        simulation->has_origin && cycle < NEVER / processor->core_period - simulation->origin
            ? (simulation->origin + cycle) * processor->core_period
            : NEVER;
}

static void take_sample(void *context) {
    Simulation *simulation = context;
    update_launches(simulation, true);
    gs_take_sample(simulation->results, chip_cycle(simulation), false);
}

static bool on_stepped(void *user, gsim_error *error) {
    Simulation *simulation = user;
    if (simulation->results->has_detail &&
        chip_cycle(simulation) >= gs_next_sample(simulation->results))
        gs_simulation_try(simulation, take_sample, simulation);
    gs_tally_limit_step(simulation);
    if (simulation->failure.status != GSIM_OK) return *error = simulation->failure, false;
    return !simulation->writer || gs_writer_check(simulation->writer, error);
}

CommandWatcher gs_tally_watcher(Simulation *simulation) {
    return (CommandWatcher){simulation, on_submitted, on_started,   on_drained, on_counted,
                            on_ended,   on_retired,   on_lost_chip, on_stepped};
}

static void note_block(void *context) {
    const WatcherCall *call = context;
    gs_note_block(call->simulation->results, call->event);
}

void gs_tally_event(void *user, const gsim_event *event) {
    Simulation *simulation = user;
    if (event->kernel >= KERNEL_SLOTS || !simulation->has_origin) return; // a copy's
    gsim_event told = *event;
    told.kernel = simulation->row_in_slot[event->kernel];
    told.cycle -= simulation->origin;
    if (simulation->keeps_blocks && (told.kind & (GSIM_BLOCK_START | GSIM_BLOCK_END)))
        gs_simulation_try(simulation, note_block, &(WatcherCall){simulation, .event = &told});
    if (simulation->asked.observed & told.kind)
        simulation->asked.observer(simulation->asked.observer_user, &told);
}
