// A simulation's settings, and its runs.
#include <gsim/gsim.h>

#include "api/playback.h"
#include "base/host.h"
#include "report/results.h"

#include <stdlib.h>

enum { MOST_DEFAULT_THREADS = 32 };

struct gsim_sim {
    Config config;
    const Trace *trace;
    EngineOptions options;
    bool cold;
    gsim_progress progress;
    void *progress_user;
};

static bool check_kernels(const gsim_sim *sim, gsim_error *error) {
    const TraceIndex *index = &sim->trace->index;
    for (uint32_t i = 0; i < index->commands.count; i++)
        if (index->commands.items[i].kind == COMMAND_LAUNCH &&
            !gs_check_launch(&sim->config, sim->trace, &index->commands.items[i], error))
            return false;
    return true;
}

gsim_sim *gsim_sim_create(const gsim_config *config, const gsim_trace *trace, gsim_error *error) {
    gsim_sim *sim = malloc(sizeof *sim);
    if (sim) *sim = (gsim_sim){.config = *config, .trace = trace};
    if (sim ? gs_config_check(config, error) && check_kernels(sim, error) : FAIL_NO_MEMORY(error))
        return sim;
    free(sim);
    return NULL;
}

void gsim_sim_set_cold(gsim_sim *sim, bool cold) {
    sim->cold = cold;
}
void gsim_sim_set_threads(gsim_sim *sim, uint32_t threads) {
    sim->options.threads = threads;
}
void gsim_sim_set_sync(gsim_sim *sim, gsim_sync sync) {
    sim->options.barrier_every_cycle = sync == GSIM_SYNC_CYCLE;
}
void gsim_sim_set_profile(gsim_sim *sim, bool profile) {
    sim->options.profile = profile;
}
void gsim_sim_set_shuffle(gsim_sim *sim, uint64_t seed) {
    sim->options.shuffle_seed = seed;
}
void gsim_sim_set_step_every_cycle(gsim_sim *sim, bool every_cycle) {
    sim->options.tick_every_cycle = every_cycle;
}

void gsim_sim_set_progress(gsim_sim *sim, gsim_progress progress, void *user) {
    sim->progress = progress;
    sim->progress_user = user;
}

void gsim_sim_free(gsim_sim *sim) {
    free(sim);
}

typedef struct Run {
    const gsim_sim *sim;
    EngineOptions options;
    double progress_from, progress_to;
    Results *results;
    Gpu gpu;
} Run;

static void report_progress(const Run *run, const Playback *playback) {
    const gsim_sim *sim = run->sim;
    if (!sim->progress) return;
    const double done = sim->trace->follow
                            ? 0
                            : (double)min_u64(gs_playback_issued(playback), playback->operations) /
                                  (double)max_u64(playback->operations, 1);
    if (!sim->progress(sim->progress_user,
                       run->progress_from + done * (run->progress_to - run->progress_from)))
        gs_raise(&run->results->arena, GSIM_CANCELLED, "interrupted");
}

// Returns false if it has to be done again.
static bool play_once(Run *run) {
    Results *results = run->results;
    results->kernels.count = 0;
    results->total = (KernelResult){.name = ""};
    if (!gs_gpu_build(&run->gpu, &run->sim->config, &run->options, results->arena.error))
        gs_reraise(&results->arena);
    Playback playback = {.gpu = &run->gpu, .trace = run->sim->trace, .results = results};
    while (gs_playback_step(&playback)) report_progress(run, &playback);
    return !playback.must_start_again;
}

static void play(void *context) {
    Run *run = context;
    Results *results = run->results;
    const Trace *trace = run->sim->trace;
    const double start = gs_host_seconds();
    while (!play_once(run)) {
        gs_gpu_destroy(&run->gpu);
        run->gpu = (Gpu){0};
    }
    HostResult *host = &results->host;
    *host = (HostResult){gs_arena_string(&results->arena, trace->path, strlen(trace->path)),
                         run->options.threads, run->options.barrier_every_cycle,
                         .wall_seconds = gs_host_seconds() - start};
    if (!run->options.profile) return;
    gs_engine_stop(run->gpu.engine);
    host->projection = gs_engine_projection(run->gpu.engine, host->wall_seconds);
    host->profile = NEW(&results->arena, WorkerProfile, host->threads);
    for (uint32_t worker = 0; worker < host->threads; worker++)
        host->profile[worker] = gs_engine_profile(run->gpu.engine, worker, host->wall_seconds);
}

static Results *run_on(const gsim_sim *sim, uint32_t threads, double progress_from,
                       double progress_to, gsim_error *error) {
    if (sim->options.threads > GSIM_MAX_THREADS) {
        gs_error_set(error, GSIM_BAD_INPUT, "%u threads is more than the limit of %d",
                     sim->options.threads, GSIM_MAX_THREADS);
        return NULL;
    }
    Run run = {sim, sim->options, progress_from, progress_to, .results = malloc(sizeof(Results))};
    run.options.threads = threads;
    if (run.results) *run.results = (Results){.config = sim->config, .cold = sim->cold};
    const bool finished =
        run.results ? gs_arena_try(&run.results->arena, error, play, &run) : FAIL_NO_MEMORY(error);
    gs_gpu_destroy(&run.gpu);
    if (finished) return run.results;
    gsim_results_free(run.results);
    return NULL;
}

static uint32_t threads_wanted(const gsim_sim *sim) {
    return sim->options.threads ? sim->options.threads
                                : min_u32(gs_host_cpus(), MOST_DEFAULT_THREADS);
}

gsim_results *gsim_sim_run(gsim_sim *sim, gsim_error *error) {
    sim->options.may_run_alone = !sim->options.threads;
    return run_on(sim, threads_wanted(sim), 0, 1, error);
}

gsim_results *gsim_sim_compare(gsim_sim *sim, gsim_error *error) {
    const uint32_t threads = max_u32(2, threads_wanted(sim));
    sim->options.may_run_alone = false;
    const double serial_share = threads / (threads + 1.0);
    Results *serial = run_on(sim, 1, 0, serial_share, error);
    Results *parallel = serial ? run_on(sim, threads, serial_share, 1, error) : NULL;
    if (parallel) {
        parallel->host.compared = true;
        parallel->host.differs = !gsim_results_equal(serial, parallel);
        parallel->host.serial_cycles = serial->total.cycles;
        parallel->host.serial_wall_seconds = serial->host.wall_seconds;
    }
    gsim_results_free(serial);
    return parallel;
}
