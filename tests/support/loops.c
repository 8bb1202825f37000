#include "support/loops.h"

#include "config/config.h"
#include "trace/launch_writer.h"

static void add_payload(LaunchWriter *writer, WarpWriter *warp, const LoopStep *step,
                        uint64_t warp_number, uint64_t trip) {
    const Payload payload = gs_operation_info[step->kind].payload;
    if (payload == PAYLOAD_BARRIER)
        put_varint(&warp->tail.bytes, barrier_payload(0, step->barrier_threads));
    if (payload == PAYLOAD_DURATION) put_varint(&warp->tail.bytes, (uint32_t)step->base);
    if (payload == PAYLOAD_EXECUTED) put_varint(&warp->tail.bytes, 1);
    const uint64_t base = step->base + warp_number * step->per_warp + trip * step->per_trip;
    const PhaseUse phase = {step->phase.ranks, step->phase.barrier,
                            step->phase.signals * (uint32_t)(trip + 1)};
    if (payload == PAYLOAD_SIGNALS || payload == PAYLOAD_WAITS)
        gs_phases_write(&phase, 1, payload == PAYLOAD_WAITS, &warp->tail.bytes);
    if (payload == PAYLOAD_COPIES)
        gs_copies_write(&(BulkCopy){step->copy, phase, .run_count = 1, .hints = step->policy}, 1,
                        &(RowRun){base, step->per_lane, step->row_bytes, step->rows},
                        &warp->tail.bytes);
    if (payload != PAYLOAD_ACCESS) return;
    Addresses addresses = {
        .mask = UINT32_MAX, .space = step->space, .width = 4, .hints = step->policy};
    for (uint64_t lane = 0; lane < WARP_LANES; lane++)
        addresses.of_lane[lane] = base + lane * step->per_lane;
    gs_launch_add_access(writer, warp, 0, &addresses);
    if (step->flags & (OP_WAITS | OP_SIGNALS))
        gs_handoffs_write(&(HandoffUses){1, {step->handoff}}, step->flags & OP_WAITS,
                          &warp->tail.bytes);
}

static void add_blocks(LaunchWriter *writer, const Loop *loop) {
    WarpWriter warps[MAX_BLOCK_WARPS] = {0};
    for (uint32_t block = 0; block < loop->blocks; block++) {
        for (uint32_t warp = 0; warp < loop->warps; warp++)
            for (uint32_t trip = 0; trip < loop->trips; trip++) {
                gs_launch_add_segment(writer, &warps[warp], 0, UINT32_MAX,
                                      loop->jumps_back && trip);
                for (uint32_t i = 0; i < loop->step_count; i++)
                    add_payload(writer, &warps[warp], &loop->steps[i],
                                (uint64_t)block * loop->warps + warp, trip);
            }
        gs_launch_add_block(writer, block, warps);
    }
    for (uint32_t warp = 0; warp < loop->warps; warp++) gs_warp_writer_free(&warps[warp]);
}

void write_loop(TraceWriter *writer, const Loop *loop, Command *command) {
    Operation operations[MOST_STEPS];
    uint16_t cells[2 * MOST_STEPS];
    Segment segment = {0, loop->step_count};
    Program program = {STEP_CELLS + 1,
                       {operations, loop->step_count, 0},
                       {cells, 0, 0},
                       .segments = {&segment, 1, 0}};
    for (uint32_t i = 0; i < loop->step_count; i++) {
        const LoopStep *step = &loop->steps[i];
        operations[i] = (Operation){step->kind,           step->flags,
                                    step->result != 0,    step->source != 0,
                                    program.cells.count,  i + 1,
                                    step->amount,         .detail = step->detail,
                                    .hints = step->hints, .reads = step->reads};
        if (step->result) cells[program.cells.count++] = step->result;
        if (step->source) cells[program.cells.count++] = step->source;
    }
    const LaunchShape shape = {
        {loop->blocks, 1, 1},
        {loop->warps * WARP_LANES, 1, 1},
        loop->registers,
        loop->shared_bytes,
        .cluster = {loop->cluster_blocks, loop->cluster_blocks != 0, loop->cluster_blocks != 0}};
    const uint32_t kernel = gs_writer_add_kernel(writer, "loop", &program);
    uint8_t handoffs_in_use[] = {1, 1};
    LaunchWriter *launch = gs_launch_begin(writer, &program, loop->warps);
    add_blocks(launch, loop);
    const LaunchOutcome outcome =
        gs_launch_end(launch, &(Bytes){.data = handoffs_in_use, .size = sizeof handoffs_in_use});
    command->kind = COMMAND_LAUNCH;
    command->launch.kernel = kernel;
    command->launch.shape = shape;
    command->launch.is_cooperative = loop->is_cooperative;
    command->launch.hints = loop->hints;
    command->launch.operations = outcome.operations;
    command->launch.contents = outcome.contents;
}

void write_loops(const Loop *loops, size_t count, const char *path) {
    gsim_error error;
    TraceWriter *writer = gs_writer_create(path, 1, &error);
    REQUIRE(writer, &error);
    for (size_t i = 0; i < count; i++) {
        Command launch = {0};
        write_loop(writer, &loops[i], &launch);
        gs_writer_add_copy(writer, 0, loops[i].copied_bytes);
        gs_writer_add_launch(writer, &launch, loops[i].overlaps);
    }
    REQUIRE(gs_writer_finish(writer, &error), &error);
}

gsim_trace *trace_of_loops(const Loop *loops, size_t count) {
    gsim_error error;
    write_loops(loops, count, scratch_path());
    gsim_trace *trace = gsim_trace_open(scratch_path(), &error);
    REQUIRE(trace, &error);
    return trace;
}

gsim_config *config_with(const char *settings) {
    gsim_error error;
    gsim_config *config = gsim_config_load("h100", &error);
    REQUIRE(config && gs_config_read_text(config, settings, "test", &error), &error);
    return config;
}

static gsim_results *run_loops(const Loop *loops, size_t count, const char *settings, bool detail,
                               gsim_error *error) {
    gsim_config *config = config_with(settings);
    gsim_trace *trace = trace_of_loops(loops, count);
    gsim_sim *sim = gsim_sim_create(config, trace, error);
    if (sim) gsim_sim_set_threads(sim, 1);
    if (sim) gsim_sim_set_detail(sim, detail);
    gsim_results *results = sim ? gsim_sim_run(sim, error) : NULL;
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
    return results;
}

gsim_results *try_policy(const Loop *loop, const char *settings, const gsim_policy *policy,
                         const char *key, gsim_error *error) {
    gsim_config *config = config_with("");
    REQUIRE((!policy || (gsim_config_add_policy(config, policy, error) &&
                         gsim_config_set(config, key, policy->name, error))) &&
                gs_config_read_text(config, settings, "test", error),
            error);
    gsim_trace *trace = trace_of_loops(loop, 1);
    gsim_sim *sim = gsim_sim_create(config, trace, error);
    REQUIRE(sim, error);
    gsim_results *results = gsim_sim_run(sim, error);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
    return results;
}

gsim_results *try_loops(const Loop *loops, size_t count, const char *settings, gsim_error *error) {
    return run_loops(loops, count, settings, false, error);
}

uint64_t counter_of(Loop loop, const char *settings, const char *name) {
    gsim_error error = {GSIM_FAILED, "there is no such counter"};
    gsim_results *results = run_loops(&loop, 1, settings, name != NULL, &error);
    REQUIRE(results, &error);
    uint64_t value = gsim_results_cycles(results, GSIM_TOTAL);
    REQUIRE(!name || gsim_results_counter(results, GSIM_TOTAL, name, &value), &error);
    gsim_results_free(results);
    return value;
}

uint64_t cycles_of(Loop loop, const char *settings) {
    return counter_of(loop, settings, NULL);
}

uint64_t extra_cycles(Loop loop, const char *settings) {
    loop.trips = TRIPS;
    const uint64_t shorter = cycles_of(loop, settings);
    loop.trips = 2 * TRIPS;
    return cycles_of(loop, settings) - shorter;
}
