// Runs a simulation in the way that its settings call for: as a replay, live, or shared.
#include "api/sim.h"

#include "api/program/recorder.h"

static bool settle_options(EngineOptions *options, gsim_error *error) {
    if (options->sample_width >= 0 && options->sample_width < 1)
        return gs_settle_threads(options, error);
    return FAIL(error, GSIM_BAD_INPUT,
                "the width for sampling must be from 0 to below 1, and not %g",
                options->sample_width);
}

gsim_run *gsim_run_start(const gsim_sim *sim, gsim_error *error) {
    Sim settled = *sim;
    if (sim->program_count)
        return (void)FAIL(error, GSIM_BAD_INPUT, "a shared GPU cannot go in steps"), NULL;
    const bool can_start =
        sim->trace ? settle_options(&settled.options, error)
                   : FAIL(error, GSIM_BAD_INPUT,
                          "a live run cannot go in steps: record a trace, and step through that");
    return can_start ? gs_run_start(&settled, 0, error) : NULL;
}

gsim_results *gsim_sim_run(gsim_sim *sim, gsim_error *error) {
    if (sim->trace && !sim->program_count) {
        gsim_run *run = gsim_run_start(sim, error);
        return run ? gsim_run_finish(run, error) : NULL;
    }
    Sim settled = *sim;
    if (!settle_options(&settled.options, error)) return NULL;
    if (sim->program_count) return gs_run_shared(&settled, error);
    Results *results = (sim->launch_path ? gs_run_ptx : gs_run_program)(&settled, error);
    sim->exit_status = settled.exit_status;
    sim->checked_samples = settled.checked_samples;
    return results;
}

gsim_results *gsim_sim_compare(gsim_sim *sim, gsim_error *error) {
    RepeatedInput input = gs_input_create(sim->command ? sim->recorder->input : -1);
    Sim first = *sim, second = *sim;
    if (!gs_settle_threads(&second.options, error)) return NULL;
    const uint32_t threads = second.options.threads = max_u32(2, second.options.threads);
    first.options.threads = 1;
    first.observer_count = 0;
    first.keeps_blocks = false;
    first.progress_to = second.progress_from = threads / (threads + 1.0);
    first.round = ROUND_FIRST;
    second.round = ROUND_SECOND;
    first.input = second.input = &input;
    Results *serial = gsim_sim_run(&first, error);
    Results *parallel = serial ? gsim_sim_run(&second, error) : NULL;
    sim->exit_status = first.exit_status || !serial ? first.exit_status : second.exit_status;
    sim->checked_samples = second.checked_samples;
    if (parallel) {
        parallel->is_repeatable &= serial->is_repeatable;
        parallel->host.compared = true;
        parallel->host.differs = !gsim_results_equal(serial, parallel);
        parallel->host.serial_cycles = serial->total.cycles;
        parallel->host.serial_wall_seconds = serial->host.wall_seconds;
    }
    gsim_results_free(serial);
    gs_input_free(&input);
    return parallel;
}
