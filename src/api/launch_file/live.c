// Runs a launch file live, in this process: for its results, or for its trace.
#include "api/launch_file/launch_file.h"
#include "api/program/recorder.h"
#include "api/sim.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool report_progress(void *user, double fraction_done) {
    const Sim *sim = user;
    return !sim->progress ||
           sim->progress(sim->progress_user,
                         sim->progress_from +
                             fraction_done * (sim->progress_to - sim->progress_from));
}

gsim_results *gs_run_ptx(Sim *sim, gsim_error *error) {
    const LiveSettings settings = gs_live_settings(sim);
    const bool is_silent = sim->round == ROUND_SECOND;
    const int output = is_silent ? open("/dev/null", O_WRONLY | O_CLOEXEC) : sim->recorder->output;
    if (is_silent && output < 0) {
        gs_error_set(error, GSIM_FAILED, "cannot open /dev/null: %s", strerror(errno));
        return NULL;
    }
    gsim_results *results =
        gs_run_launch_file(&(LaunchFileRun){.settings = &settings,
                                            .launch_path = sim->launch_path,
                                            .output = output,
                                            .is_cancelled = &sim->recorder->was_signalled,
                                            .progress = report_progress,
                                            .progress_user = sim,
                                            .skips_saves = sim->round == ROUND_FIRST,
                                            .checked_samples = &sim->checked_samples},
                           error);
    if (is_silent) close(output);
    return results;
}
