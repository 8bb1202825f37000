// gsim-run: times a trace, or records a program and times that.
#include "common/progress.h"
#include "gsim-run/options.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// The file is removed at once, and lasts for as long as the trace is open.
static gsim_trace *convert_to_trace(const Options *options, const gsim_config *config,
                                    gsim_error *error) {
    char path[PATH_MAX];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/gsim-XXXXXX", folder && *folder ? folder : P_tmpdir);
    const int descriptor = mkstemp(path);
    if (descriptor >= 0) close(descriptor);
    const bool recorded =
        names_foreign_trace(options->trace)
            ? import_trace(options->trace, path, error)
            : record_ptx(&options->common, config, options->trace, path, STDERR_FILENO, error);
    gsim_trace *trace = recorded ? gsim_trace_open(path, error) : NULL;
    unlink(path);
    return trace;
}

static gsim_results *simulate(const Options *options, const gsim_config *config,
                              const gsim_trace *trace, gsim_error *error) {
    gsim_sim *sim = gsim_sim_create(config, trace, error);
    if (!sim) return NULL;
    Progress progress = progress_start("timing");
    gsim_sim_set_threads(sim, options->threads);
    gsim_sim_set_sync(sim, options->sync);
    gsim_sim_set_cold(sim, options->cold);
    gsim_sim_set_detail(sim, options->detail || options->html || options->timeline);
    gsim_sim_set_keep_blocks(sim, options->timeline != NULL);
    gsim_sim_set_profile(sim, options->profile);
    gsim_sim_set_shuffle(sim, options->shuffle);
    gsim_sim_set_step_every_cycle(sim, options->every_cycle);
    gsim_sim_set_progress(sim, progress_update, &progress);
    gsim_results *results =
        options->compare ? gsim_sim_compare(sim, error) : gsim_sim_run(sim, error);
    progress_end(&progress);
    gsim_sim_free(sim);
    return results;
}

static bool print_results(const Options *options, const gsim_results *results, gsim_error *error) {
    if (prints_json(options)) return gsim_results_print_json(results, stdout, error);
    gsim_results_print(results, stdout);
    if (options->baseline) putchar('\n');
    return !options->baseline ||
           gsim_results_print_beside(results, options->baseline, stdout, error);
}

// One that fails does not cost the others.
static int write_results(const Options *options, const gsim_results *results) {
    gsim_error error;
    int status = print_results(options, results, &error) ? EXIT_DONE : report(&error);
    if (status) clearerr(stdout);
    if (!flush_output()) status = EXIT_FAILED;
    if (options->json && !prints_json(options) &&
        !gsim_results_save_json(results, options->json, &error))
        status = report(&error);
    if (options->csv && !gsim_results_save_csv(results, options->csv, &error))
        status = report(&error);
    if (options->html && !gsim_results_save_html(results, options->baseline, options->html, &error))
        status = report(&error);
    if (options->timeline && !gsim_results_save_timeline(results, options->timeline, &error))
        status = report(&error);
    return status;
}

static int check_results(const Options *options, const gsim_trace *trace,
                         const gsim_results *results) {
    gsim_error error;
    uint64_t released = 0, blocks = 0;
    gsim_results_counter(results, GSIM_TOTAL, "released_waits", &released);
    gsim_results_counter(results, GSIM_TOTAL, "blocks", &blocks);
    if (!gsim_trace_launch_count(trace)) say("warning: no kernel launch was recorded");
    if (released)
        say("warning: %" PRIu64
            " waits were released early, because what they waited for could not become resident",
            released);
    if (options->timeline && blocks > GSIM_MAX_TIMELINE_BLOCKS)
        say("warning: the timeline has only the first %d blocks", GSIM_MAX_TIMELINE_BLOCKS);
    if (!gsim_results_match_serial(results))
        return say("the parallel results differ from the serial ones"), EXIT_FAILED;
    const bool passes =
        gsim_trace_check_launches(trace, &error) &&
        (!options->checks_baseline ||
         gsim_results_check_baseline(results, options->baseline,
                                     options->tolerance < 0 ? 0 : options->tolerance, &error));
    return passes ? EXIT_DONE : report(&error);
}

static void warn_of_config(const gsim_config *config, const gsim_trace *trace) {
    uint64_t sms = 0;
    gsim_config_get(config, "gpu.sms", &sms, &(gsim_error){0});
    if (gsim_trace_sms(trace) && sms != gsim_trace_sms(trace))
        say("warning: timing on %" PRIu64
            " SMs, but the program was shown %u, and may have sized its grids for that",
            sms, gsim_trace_sms(trace));
    if (!*gsim_config_checked_against(config))
        say("warning: this config has not been checked against any silicon");
}

// A program is timed as it is recorded, unless the host's times matter.
static gsim_results *record_and_simulate(const Options *options, const gsim_config *config,
                                         gsim_trace *trace, int *program_status,
                                         gsim_error *error) {
    const bool overlaps = !options->compare && !options->profile;
    gsim_results *results = overlaps ? simulate(options, config, trace, error) : NULL;
    if (finish_program(trace, program_status, error))
        return overlaps ? results : simulate(options, config, trace, error);
    gsim_results_free(results);
    return NULL;
}

static int time_trace(const Options *options, const gsim_config *config, gsim_trace *trace,
                      int *program_status) {
    gsim_error error;
    warn_of_config(config, trace);
    gsim_results *results =
        options->command ? record_and_simulate(options, config, trace, program_status, &error)
                         : simulate(options, config, trace, &error);
    if (!results) return report(&error);
    const int written = write_results(options, results),
              checked = check_results(options, trace, results);
    gsim_results_free(results);
    return written ? written : checked;
}

static int run(const Options *options, const gsim_config *config) {
    gsim_error error;
    int program_status = 0;
    catch_interrupts();
    gsim_trace *trace = options->command ? start_program(&options->common, config, options->command,
                                                         STDERR_FILENO, &error)
                        : fnmatch("*.json", options->trace, FNM_CASEFOLD) == 0 ||
                                names_foreign_trace(options->trace)
                            ? convert_to_trace(options, config, &error)
                            : gsim_trace_open(options->trace, &error);
    if (!trace) return report(&error);
    const int status = time_trace(options, config, trace, &program_status);
    gsim_trace_close(trace);
    if (program_status) say("%s failed with exit status %d", options->command[0], program_status);
    return status ? status : program_status ? EXIT_FAILED : EXIT_DONE;
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    gsim_error error;
    gsim_config *config = load_config(&options.common, &error);
    if (!config) return report(&error);
    int status = EXIT_DONE;
    if (options.lists_options)
        gsim_config_print(config, stdout);
    else if (options.beside && !(options.baseline = gsim_results_load_json(options.beside, &error)))
        status = report(&error);
    else
        status = run(&options, config);
    gsim_results_free(options.baseline);
    gsim_config_free(config);
    return finish(status);
}
