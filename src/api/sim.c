// Creates a simulation, and takes its settings.
#include "api/sim.h"

#include "api/program/recorder.h"
#include "api/replay/playback.h"
#include "base/host.h"

#include <stdlib.h>

enum { MOST_DEFAULT_THREADS = 32 };

static bool check_kernels(const gsim_sim *sim, gsim_error *error) {
    const TraceIndex *index = &sim->trace->index;
    for (uint32_t i = 0; i < index->commands.count; i++)
        if (index->commands.items[i].kind == COMMAND_LAUNCH &&
            !gs_check_launch(&sim->config, &index->commands.items[i], error))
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

gsim_sim *gsim_sim_create_live(gsim_recorder *recorder, char *const command[], gsim_error *error) {
    gsim_sim *sim = malloc(sizeof *sim);
    if (sim || FAIL_NO_MEMORY(error))
        *sim = (gsim_sim){
            .config = recorder->config, .progress_to = 1, .recorder = recorder, .command = command};
    return sim;
}

gsim_sim *gsim_sim_create_ptx(gsim_recorder *recorder, const char *launch_path, gsim_error *error) {
    gsim_sim *sim = gsim_sim_create_live(recorder, NULL, error);
    if (sim) sim->launch_path = launch_path;
    return sim;
}

uint64_t gsim_sim_checked_samples(const gsim_sim *sim) {
    return sim->checked_samples;
}

int gsim_sim_exit_status(const gsim_sim *sim) {
    return sim->exit_status;
}

void gsim_sim_set_cold(gsim_sim *sim, bool cold) {
    sim->cold = cold;
}
void gsim_sim_set_detail(gsim_sim *sim, bool detail) {
    sim->options.detail = detail;
}
void gsim_sim_set_sampling(gsim_sim *sim, double width) {
    sim->options.sample_width = width;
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
    if (!sim->trace)
        return FAIL(error, GSIM_BAD_INPUT,
                    "a live run cannot be observed: record a trace, and observe that");
    if (sim->observer_count == MAX_OBSERVERS || !observer)
        return FAIL(error, GSIM_BAD_INPUT, "a simulation takes up to %d observers, each a function",
                    MAX_OBSERVERS);
    sim->observers[sim->observer_count++] = (Observer){kinds & GSIM_ALL_EVENTS, observer, user};
    return true;
}

bool gs_settle_threads(EngineOptions *options, gsim_error *error) {
    options->may_run_alone = !options->threads;
    if (!options->threads) options->threads = min_u32(gsim_host_cpus(), MOST_DEFAULT_THREADS);
    return options->threads <= GSIM_MAX_THREADS ||
           FAIL(error, GSIM_BAD_INPUT, "%u threads is more than the limit of %d", options->threads,
                GSIM_MAX_THREADS);
}
