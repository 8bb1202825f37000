// The host's simulated clock: what its calls cost, and how its waits and queries run the chip.
//
// Unless it runs unasked, the chip is never past this clock. So a command finds the chip the same
// whether or not a query has run it in the meantime.
#include "commands/processor.h"

// The nth failed query in a row costs a plain call and n eighths, up to this n.
enum { QUERY_GROWTH = 8, LONGEST_STREAK = 400 };

// The engine refuses a time this late, and sums of it do not overflow.
static const Time too_late = NEVER / 3;

static void pass_time(HostClock *host, Time each, uint64_t count) {
    host->time =
        count && each > too_late / count ? too_late : min_u64(host->time + each * count, too_late);
}

// A wait, a poll or a reset takes its place among the commands once it is over.
static bool add_record(CommandProcessor *processor, CommandKind kind, Edges edges) {
    Task *task = gs_commands_add(processor, &(Command){kind, .edges = edges}, NULL);
    if (!task) return false;
    gs_end_task(processor, task, processor->graph.now, NULL);
    gs_retire_tasks(processor);
    processor->last_ended = 0;
    return true;
}

// Moves the host's clock up to the chip's, if that has run ahead.
static void follow_chip(CommandProcessor *processor) {
    const Time chip = gs_commands_gpu_time(processor);
    if (chip <= processor->host.time) return;
    processor->host.time = chip;
    // The host may have seen what has ended meanwhile, so a replay must wait for that.
    const Edge seen = {processor->last_ended, EDGE_END};
    if (seen.command && !processor->is_cold) add_record(processor, COMMAND_POLL, (Edges){&seen, 1});
}

CommandId gs_commands_submit(CommandProcessor *processor, const Command *command, void *work,
                             gsim_error *error) {
    follow_chip(processor);
    Task *task = gs_commands_add(processor, command, work);
    if (!task) return (void)FAIL_NO_MEMORY(error), 0;
    if (has_failed(processor)) {
        gs_end_task(processor, task, processor->graph.now, &gs_after_fault);
        gs_retire_tasks(processor);
    } else {
        gs_task_await(&processor->graph, task);
    }
    return processor->graph.last;
}

static Time call_cost(const CommandProcessor *processor, HostCall call) {
    const Config *config = processor->config;
    if (processor->is_cold) return 0;
    return NANOSECOND * (call == CALL_LAUNCH         ? config->host_launch_cost
                         : call == CALL_GRAPH_LAUNCH ? config->host_graph_launch_cost
                                                     : config->host_call_cost);
}

// It is never free, or a loop of them would not end.
static Time failed_query_cost(const CommandProcessor *processor, uint64_t streak) {
    const Time first =
        max_u64(processor->config->host_call_cost * NANOSECOND, processor->lookahead);
    return first + first / QUERY_GROWTH * min_u64(streak, LONGEST_STREAK);
}

static void charge(CommandProcessor *processor, HostCall call, uint32_t count) {
    HostClock *host = &processor->host;
    for (; call == CALL_FAILED_QUERY && count && host->calls[call] < LONGEST_STREAK; count--)
        pass_time(host, failed_query_cost(processor, host->calls[call]++), 1);
    pass_time(host,
              call == CALL_FAILED_QUERY ? failed_query_cost(processor, LONGEST_STREAK)
                                        : call_cost(processor, call),
              count);
    host->calls[call] = (uint32_t)min_u64((uint64_t)host->calls[call] + count, UINT32_MAX);
}

void gs_commands_charge(CommandProcessor *processor, HostCall call) {
    follow_chip(processor);
    charge(processor, call, 1);
    processor->host.repeats = 0;
}

void gs_commands_charge_all(CommandProcessor *processor, const uint32_t calls[HOST_CALL_COUNT]) {
    for (HostCall call = 0; call < HOST_CALL_COUNT; call++) charge(processor, call, calls[call]);
}

Time gs_commands_host_time(const CommandProcessor *processor) {
    return processor->host.time;
}

static Step end_call(CommandProcessor *processor, CommandKind kind, Edges edges,
                     gsim_error *error) {
    if (add_record(processor, kind, edges)) return STEP_DONE;
    (void)FAIL_NO_MEMORY(error);
    gs_commands_fail(processor, error);
    return STEP_FAILED;
}

Step gs_commands_wait(CommandProcessor *processor, Edges edges, gsim_error *error) {
    const Step step = gs_commands_step(processor, &(Goal){edges, .before = NEVER}, error);
    if (step != STEP_DONE) return step;
    const Time chip = gs_commands_gpu_time(processor),
               wake = processor->is_cold ? 0 : processor->config->host_wake_latency * NANOSECOND;
    if (chip > processor->host.time) processor->host.time = chip + wake;
    return end_call(processor, COMMAND_WAIT, edges, error);
}

Step gs_commands_catch_up(CommandProcessor *processor, gsim_error *error) {
    return gs_commands_step(processor, &(Goal){.before = processor->host.time}, error);
}

static uint64_t hash_of(Edges edges) {
    uint64_t hash = edges.count;
    for (uint32_t i = 0; i < edges.count; i++)
        hash = (hash + edges.items[i].command * EDGE_KIND_COUNT + edges.items[i].kind) *
               UINT64_C(0x9E3779B97F4A7C15);
    return hash;
}

Step gs_commands_query(CommandProcessor *processor, Edges edges, bool *are_met, gsim_error *error) {
    HostClock *host = &processor->host;
    *are_met = false;
    follow_chip(processor);
    const Step step = gs_commands_catch_up(processor, error);
    if (step != STEP_DONE) return step;
    if (host->asked != hash_of(edges)) host->repeats = 0;
    host->asked = hash_of(edges);
    *are_met = gs_commands_are_met(processor, edges);
    if (!*are_met) {
        host->repeats += host->calls[CALL_FAILED_QUERY] < UINT32_MAX;
        charge(processor, CALL_FAILED_QUERY, 1);
        return gs_commands_are_stuck(processor) ? STEP_STILL : STEP_DONE;
    }
    // A replay makes these again, as many as its own config takes.
    host->calls[CALL_FAILED_QUERY] -= host->repeats;
    pass_time(host, call_cost(processor, CALL_PLAIN), 1);
    return end_call(processor, COMMAND_POLL, edges, error);
}

Step gs_commands_drain(CommandProcessor *processor, gsim_error *error) {
    const Edge all = {gs_commands_last(processor), EDGE_ALL_END};
    return gs_commands_step(processor, &(Goal){{&all, 1}, NEVER}, error);
}

Step gs_commands_advance(CommandProcessor *processor, gsim_error *error) {
    const Time before = gs_commands_gpu_time(processor);
    const Step step = gs_commands_drain(processor, error);
    if (gs_commands_gpu_time(processor) > max_u64(before, processor->host.time))
        processor->is_repeatable = false;
    return step;
}

bool gs_commands_reset(CommandProcessor *processor, gsim_error *error) {
    if (has_failed(processor) && !gs_commands_build_chip(processor, error)) return false;
    gs_memory_flush(processor->gpu.memory);
    return end_call(processor, COMMAND_RESET, (Edges){0}, error) == STEP_DONE;
}
