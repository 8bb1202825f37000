// One run of a trace, which can stop and go on.
#include "api/replay/playback.h"
#include "api/sim.h"
#include "base/host.h"

#include <stdlib.h>

typedef struct gsim_run {
    Sim sim;
    Playback playback;
    double stopped_at; // in the host's seconds
    gsim_error failure;
} Run;

static void pass_event(void *user, const gsim_event *event) {
    const Sim *sim = user;
    for (uint32_t i = 0; i < sim->observer_count; i++)
        if (sim->observers[i].kinds & event->kind)
            sim->observers[i].call(sim->observers[i].user, event);
}

// Fails if the callback wants to stop.
static bool report_progress(const Run *run, gsim_error *error) {
    const Sim *sim = &run->sim;
    const Playback *playback = &run->playback;
    if (!sim->progress) return true;
    const uint64_t issued = playback->simulation ? gs_tally_issued(playback->simulation) : 0;
    const double done = ratio(min_u64(issued, playback->operations), playback->operations);
    return sim->progress(sim->progress_user,
                         sim->progress_from + done * (sim->progress_to - sim->progress_from)) ||
           FAIL(error, GSIM_CANCELLED, "interrupted");
}

static bool wait_for_whole_trace(const Run *run, gsim_error *error) {
    const Trace *trace = run->sim.trace;
    while (trace->follow)
        if (!trace->follow(trace->recording, error) || !report_progress(run, error)) return false;
    return true;
}

static void choose_players(Playback *playback, const Sim *sim, uint32_t programs) {
    uint32_t first_sm = 0;
    if (!sim->program_count) playback->players[playback->count++].trace = sim->trace;
    FOR_EACH_BIT (number, programs) {
        const gsim_program *program = &sim->programs[number];
        Player *player = &playback->players[playback->count++];
        player->trace = program->trace;
        player->share = (Share){(uint8_t)number, (uint8_t)sim->program_count, (uint16_t)first_sm,
                                (uint16_t)(count_bits(programs) > 1 ? program->sms : 0)};
        first_sm += program->sms;
    }
}

static bool has_arrived(const Run *run, uint64_t cycle, CommandId command) {
    const Simulation *simulation = run->playback.simulation;
    const TaskGraph *graph = &simulation->processor.graph;
    return gs_playback_is_done(&run->playback) || gs_tally_cycle(simulation) >= cycle ||
           (command && command <= graph->last && gs_edge_is_met(graph, (Edge){command, EDGE_END}));
}

static bool run_until(Run *run, uint64_t cycle, CommandId command, gsim_error *error) {
    Simulation *simulation = run->playback.simulation;
    bool goes_on = true;
    simulation->began += gs_host_seconds() - run->stopped_at;
    simulation->stop_cycle = cycle;
    gs_tally_limit_step(simulation);
    gsim_error failure;
    while (goes_on && run->failure.status == GSIM_OK && !has_arrived(run, cycle, command)) {
        if (gs_playback_step(&run->playback, &failure) == STEP_FAILED)
            run->failure = failure;
        else
            goes_on = has_arrived(run, cycle, command) || report_progress(run, error);
    }
    if (run->failure.status == GSIM_OK) gs_simulation_results(simulation, &run->failure);
    run->stopped_at = gs_host_seconds();
    if (run->failure.status != GSIM_OK) return *error = run->failure, false;
    return goes_on;
}

gsim_run *gs_run_start(const Sim *sim, uint32_t programs, gsim_error *error) {
    Run *run = malloc(sizeof *run);
    if (!run) return (void)FAIL_NO_MEMORY(error), NULL;
    *run = (Run){.sim = *sim};
    choose_players(&run->playback, sim, programs);
    SimulationSettings settings = {&sim->config, sim->options, sim->cold,
                                   .keeps_blocks = sim->keeps_blocks};
    for (uint32_t i = 0; i < sim->observer_count; i++)
        settings.options.observed |= sim->observers[i].kinds;
    settings.options.observer = pass_event;
    settings.options.observer_user = &run->sim;
    bool has_begun = wait_for_whole_trace(run, error);
    settings.name = sim->trace->path;
    has_begun = has_begun && gs_playback_begin(&run->playback, settings, error) &&
                gs_simulation_results(run->playback.simulation, error);
    run->stopped_at = gs_host_seconds();
    if (has_begun) return run;
    gsim_run_free(run);
    return NULL;
}

bool gsim_run_to_cycle(gsim_run *run, uint64_t cycle, gsim_error *error) {
    return run_until(run, cycle, 0, error);
}

bool gsim_run_to_kernel_end(gsim_run *run, size_t kernel, gsim_error *error) {
    const uint32_t count = gsim_run_results(run)->kernels.count;
    if (kernel != GSIM_TOTAL && kernel >= count)
        return FAIL(error, GSIM_BAD_INPUT, "there is no kernel %zu: the trace has %u", kernel,
                    count);
    return run_until(run, NEVER,
                     kernel == GSIM_TOTAL ? 0 : gs_playback_command_of(&run->playback, kernel),
                     error);
}

bool gsim_run_is_done(const gsim_run *run) {
    return run->failure.status == GSIM_OK && gs_playback_is_done(&run->playback);
}

const gsim_results *gsim_run_results(const gsim_run *run) {
    return run->playback.simulation->results;
}

gsim_results *gsim_run_finish(gsim_run *run, gsim_error *error) {
    Results *results = NULL;
    if (run_until(run, NEVER, 0, error)) {
        results = gs_simulation_finish(run->playback.simulation, error);
        run->playback.simulation = NULL;
    }
    gsim_run_free(run);
    return results;
}

void gsim_run_free(gsim_run *run) {
    if (!run) return;
    gs_simulation_free(run->playback.simulation);
    free(run);
}
