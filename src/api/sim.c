#include "api/sim.h"

#include "api/playback.h"
#include "base/host.h"

#include <stdlib.h>

enum { MOST_DEFAULT_THREADS = 32 };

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
    if (sim) *sim = (gsim_sim){.config = *config, .trace = trace, .progress_to = 1};
    if (sim ? gs_config_check(config, error) && check_kernels(sim, error) : FAIL_NO_MEMORY(error))
        return sim;
    free(sim);
    return NULL;
}

void gsim_sim_set_cold(gsim_sim *sim, bool cold) {
    sim->cold = cold;
}
void gsim_sim_set_detail(gsim_sim *sim, bool detail) {
    sim->options.detail = detail;
}
void gsim_sim_set_keep_blocks(gsim_sim *sim, bool keep) {
    sim->keeps_blocks = keep;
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

bool gsim_sim_observe(gsim_sim *sim, uint32_t kinds, gsim_observer observer, void *user,
                      gsim_error *error) {
    if (sim->observer_count == MAX_OBSERVERS || !observer)
        return FAIL(error, GSIM_BAD_INPUT, "a simulation takes up to %d observers, each a function",
                    MAX_OBSERVERS);
    sim->observers[sim->observer_count++] = (Observer){kinds & GSIM_ALL_EVENTS, observer, user};
    return true;
}

static uint32_t threads_wanted(const Sim *sim) {
    return sim->options.threads ? sim->options.threads
                                : min_u32(gs_host_cpus(), MOST_DEFAULT_THREADS);
}

static gsim_run *start(const Sim *sim, bool may_restart, gsim_error *error) {
    Sim settled = *sim;
    EngineOptions *options = &settled.options;
    options->may_run_alone = !options->threads;
    options->threads = threads_wanted(sim);
    if (options->threads <= GSIM_MAX_THREADS) return gs_run_start(&settled, may_restart, error);
    gs_error_set(error, GSIM_BAD_INPUT, "%u threads is more than the limit of %d", options->threads,
                 GSIM_MAX_THREADS);
    return NULL;
}

gsim_run *gsim_run_start(const gsim_sim *sim, gsim_error *error) {
    return start(sim, false, error);
}

gsim_results *gsim_sim_run(gsim_sim *sim, gsim_error *error) {
    gsim_run *run = start(sim, true, error);
    return run ? gsim_run_finish(run, error) : NULL;
}

gsim_results *gsim_sim_compare(gsim_sim *sim, gsim_error *error) {
    const uint32_t threads = max_u32(2, threads_wanted(sim));
    Sim first = *sim, second = *sim;
    first.options.threads = 1;
    first.observer_count = 0;
    first.keeps_blocks = false;
    second.options.threads = threads;
    first.progress_to = second.progress_from = threads / (threads + 1.0);
    Results *serial = gsim_sim_run(&first, error);
    Results *parallel = serial ? gsim_sim_run(&second, error) : NULL;
    if (parallel) {
        parallel->host.compared = true;
        parallel->host.differs = !gsim_results_equal(serial, parallel);
        parallel->host.serial_cycles = serial->total.cycles;
        parallel->host.serial_wall_seconds = serial->host.wall_seconds;
    }
    gsim_results_free(serial);
    return parallel;
}
