// One run of a simulation, which can stop and go on.
#include "api/detail.h"
#include "api/playback.h"
#include "api/sim.h"
#include "base/host.h"

#include <stdlib.h>

typedef struct gsim_run {
    Sim sim;
    Results *results; // errors are raised on its arena
    Gpu gpu;
    Playback playback;
    bool may_restart, is_done, has_failed;
    gsim_error failure;
    // Where the present call stops.
    uint64_t stop_cycle;
    size_t stop_kernel;
} Run;

static void pass_event(void *user, const gsim_event *sighted) {
    const Run *run = user;
    gsim_event event = *sighted;
    event.kernel = run->playback.launches.items[run->playback.in_slot[sighted->kernel]].result;
    for (const Observer *observer = run->sim.observers;
         observer < run->sim.observers + run->sim.observer_count; observer++)
        if (observer->kinds & event.kind) observer->call(observer->user, &event);
}

// Returns false if the callback wants to stop.
static bool report_progress(const Run *run) {
    const Sim *sim = &run->sim;
    const Playback *playback = &run->playback;
    if (!sim->progress) return true;
    const double done = sim->trace->follow || !playback->gpu
                            ? 0
                            : (double)min_u64(gs_playback_issued(playback), playback->operations) /
                                  (double)max_u64(playback->operations, 1);
    return sim->progress(sim->progress_user,
                         sim->progress_from + done * (sim->progress_to - sim->progress_from));
}

static void wait_for_whole_trace(Run *run) {
    const Trace *trace = run->sim.trace;
    Arena *arena = &run->results->arena;
    while (trace->follow) {
        if (!trace->follow(trace->recording, arena->error)) gs_reraise(arena);
        if (!report_progress(run)) gs_raise(arena, GSIM_CANCELLED, "interrupted");
    }
}

static void begin(void *context) {
    Run *run = context;
    Results *results = run->results;
    const char *path = run->sim.trace->path;
    if (!run->may_restart) wait_for_whole_trace(run);
    gs_gpu_destroy(&run->gpu);
    run->gpu = (Gpu){0};
    if (!results->counters.count) gs_results_describe_config(results);
    results->kernels.count = 0;
    results->host.trace_path = gs_arena_string(&results->arena, path, strlen(path));
    if (!gs_gpu_build(&run->gpu, &run->sim.config, &run->sim.options, results->arena.error))
        gs_reraise(&results->arena);
    run->playback = (Playback){.gpu = &run->gpu, .trace = run->sim.trace, .results = results};
    gs_playback_take_launches(&run->playback);
    gs_playback_update_results(&run->playback);
}

static bool has_arrived(const Run *run) {
    return run->is_done || gs_playback_cycle(&run->playback) >= run->stop_cycle ||
           (run->stop_kernel != GSIM_TOTAL &&
            gs_playback_has_ended(&run->playback, run->stop_kernel));
}

static void play(void *context) {
    Run *run = context;
    while (!has_arrived(run)) {
        const uint64_t sample_at = run->results->has_detail ? gs_next_sample(run->results) : NEVER;
        run->is_done = !gs_playback_step(&run->playback, min_u64(run->stop_cycle, sample_at));
        if (run->results->has_detail &&
            (run->is_done || gs_playback_cycle(&run->playback) >= sample_at)) {
            gs_playback_update_results(&run->playback);
            gs_take_sample(run->results, run->is_done);
        }
        if (run->is_done && run->playback.must_start_again) {
            run->is_done = false;
            begin(run);
        }
        if (!run->is_done && !report_progress(run)) break;
    }
    gs_playback_update_results(&run->playback);
}

static bool attempt(Run *run, void (*work)(void *context), gsim_error *error) {
    const double start = gs_host_seconds();
    run->has_failed =
        run->has_failed || !gs_arena_try(&run->results->arena, &run->failure, work, run);
    run->results->host.wall_seconds += gs_host_seconds() - start;
    if (run->has_failed) *error = run->failure;
    return !run->has_failed;
}

static bool run_until(Run *run, uint64_t cycle, size_t kernel, gsim_error *error) {
    run->stop_cycle = cycle;
    run->stop_kernel = kernel;
    return attempt(run, play, error) &&
           (has_arrived(run) || FAIL(error, GSIM_CANCELLED, "interrupted"));
}

gsim_run *gs_run_start(const Sim *sim, bool may_restart, gsim_error *error) {
    Run *run = calloc(1, sizeof *run);
    if (!run || !(run->results = malloc(sizeof(Results)))) {
        free(run);
        return (void)FAIL_NO_MEMORY(error), NULL;
    }
    EngineOptions *options = &run->sim.options;
    run->sim = *sim;
    if (sim->keeps_blocks)
        run->sim.observers[run->sim.observer_count++] =
            (Observer){GSIM_BLOCK_START | GSIM_BLOCK_END, gs_note_block, run->results};
    for (uint32_t i = 0; i < run->sim.observer_count; i++)
        options->observed |= run->sim.observers[i].kinds;
    options->observer = pass_event;
    options->observer_user = run;
    run->may_restart = may_restart && !options->observed && !options->detail;
    *run->results = (Results){.config = sim->config,
                              .cold = sim->cold,
                              .has_detail = options->detail,
                              .total = {.name = ""},
                              .host = {.threads = options->threads, options->barrier_every_cycle}};
    if (attempt(run, begin, error)) return run;
    gsim_run_free(run);
    return NULL;
}

bool gsim_run_to_cycle(gsim_run *run, uint64_t cycle, gsim_error *error) {
    return run_until(run, cycle, GSIM_TOTAL, error);
}

bool gsim_run_to_kernel_end(gsim_run *run, size_t kernel, gsim_error *error) {
    if (kernel != GSIM_TOTAL && kernel >= run->results->kernels.count)
        return FAIL(error, GSIM_BAD_INPUT, "there is no kernel %zu: the trace has %u", kernel,
                    run->results->kernels.count);
    return run_until(run, NEVER, kernel, error);
}

bool gsim_run_is_done(const gsim_run *run) {
    return run->playback.oldest == run->playback.launches.count;
}

const gsim_results *gsim_run_results(const gsim_run *run) {
    return run->results;
}

static void take_profile(void *context) {
    Run *run = context;
    HostResult *host = &run->results->host;
    gs_engine_stop(run->gpu.engine);
    host->projection = gs_engine_projection(run->gpu.engine, host->wall_seconds);
    host->profile = NEW(&run->results->arena, WorkerProfile, host->threads);
    for (uint32_t worker = 0; worker < host->threads; worker++)
        host->profile[worker] = gs_engine_profile(run->gpu.engine, worker, host->wall_seconds);
}

gsim_results *gsim_run_finish(gsim_run *run, gsim_error *error) {
    Results *results = NULL;
    if (run_until(run, NEVER, GSIM_TOTAL, error) &&
        (!run->sim.options.profile || attempt(run, take_profile, error))) {
        results = run->results;
        run->results = NULL;
    }
    gsim_run_free(run);
    return results;
}

void gsim_run_free(gsim_run *run) {
    if (!run) return;
    gs_gpu_destroy(&run->gpu);
    gsim_results_free(run->results);
    free(run);
}
