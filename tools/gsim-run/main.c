// gsim-run: times a trace, or records a program and times that.
#include "common/cli.h"
#include "common/progress.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// clang-format off
static const char help[] =
    "Usage: gsim-run [options] app.gtrace\n"
    "       gsim-run [options] -- ./app [arguments]\n"
    "       gsim-run [options] launch.json      bare PTX\n"
    "       gsim-run [options] kernelslist.g    Accel-Sim's traces\n"
    "Prints the cycles that each kernel takes. A program needs nvcc -arch=sm_90 -cudart shared.\n\n"
    DEVICE_HELP
    "  --list-options         print every option and its value\n"
    "  --list-counters        print every counter and its meaning\n"
    "  --cold                 empty every cache before each kernel\n"
    "  --threads N            1 is serial; default: the CPUs available\n"
    "  --sync window|cycle    how often the threads meet; default: window\n"
    "  --compare              run serial, then parallel; exit 1 if any result differs\n"
    "  --profile              show where the host's time went\n\n"
    "Results:\n"
    "  --detail               also count why warps stall, by line too; slower\n"
    "  --json FILE|-          write the results as JSON\n"
    "  --csv FILE             write a row for each launch\n"
    "  --html FILE            write a page with charts and annotated source; implies --detail\n"
    "  --timeline FILE        write kernels, blocks and rates for Perfetto; implies --detail\n"
    "  --beside FILE          set the results beside an earlier run's JSON\n"
    "  --baseline FILE        the same, and exit 1 if any kernel or the total has got slower\n"
    "  --tolerance N%         by more than this; default: 0%\n\n"
    RECORDING_HELP "\n"
    "To test that results are exact:\n"
    "  --shuffle SEED         random window lengths and order of units\n"
    "  --step-every-cycle     do not skip idle cycles\n\n"
    "Exit status: 0 done, 1 the run, the program or a check failed, 2 bad usage or input.\n";
// clang-format on

typedef struct Options {
    CommonOptions common;
    uint32_t threads;
    gsim_sync sync;
    bool cold, compare, profile, every_cycle, lists_options, detail;
    uint64_t shuffle;
    const char *json, *csv, *html, *timeline, *trace, *beside;
    bool checks_baseline;
    double tolerance; // negative if it is not given
    char **command;
    gsim_results *baseline;
} Options;

enum {
    OPTION_THREADS = FIRST_OWN_OPTION,
    OPTION_SYNC,
    OPTION_COLD,
    OPTION_COMPARE,
    OPTION_PROFILE,
    OPTION_JSON,
    OPTION_SHUFFLE,
    OPTION_EVERY_CYCLE,
    OPTION_LIST,
    OPTION_COUNTERS,
    OPTION_DETAIL,
    OPTION_CSV,
    OPTION_HTML,
    OPTION_TIMELINE,
    OPTION_BESIDE,
    OPTION_BASELINE,
    OPTION_TOLERANCE
};

// Without the sign, 0.02 could mean two things.
static double parse_percent(const char *text) {
    char *end = NULL;
    const double percent = strtod(text, &end);
    if (strspn(text, "0123456789.") != (size_t)(end - text) || end == text ||
        (strcmp(end + (*end == ' '), "%") != 0 && (*end || percent > 0)))
        fail_usage("--tolerance needs a percentage such as 2%%, not '%s'", text);
    return percent / 100;
}

static void take_option(Options *options, int option) {
    switch (option) {
    case 1:
        if (options->trace)
            fail_usage("'%s' is a second trace; to run a program, put -- before it", optarg);
        options->trace = optarg;
        break;
    case OPTION_SYNC:
        if (strcmp(optarg, "window") != 0 && strcmp(optarg, "cycle") != 0)
            fail_usage("--sync needs window or cycle, not '%s'", optarg);
        options->sync = optarg[0] == 'c' ? GSIM_SYNC_CYCLE : GSIM_SYNC_WINDOW;
        break;
    case OPTION_THREADS:
        options->threads = (uint32_t)parse_count("--threads", optarg, 1, GSIM_MAX_THREADS);
        break;
    case OPTION_COLD: options->cold = true; break;
    case OPTION_COMPARE: options->compare = true; break;
    case OPTION_PROFILE: options->profile = true; break;
    case OPTION_JSON: options->json = optarg; break;
    case OPTION_SHUFFLE: options->shuffle = parse_count("--shuffle", optarg, 1, INT64_MAX); break;
    case OPTION_EVERY_CYCLE: options->every_cycle = true; break;
    case OPTION_BASELINE: options->checks_baseline = true; // fall through
    case OPTION_BESIDE: options->beside = optarg; break;
    case OPTION_TOLERANCE: options->tolerance = parse_percent(optarg); break;
    case OPTION_DETAIL: options->detail = true; break;
    case OPTION_CSV: options->csv = optarg; break;
    case OPTION_HTML: options->html = optarg; break;
    case OPTION_TIMELINE: options->timeline = optarg; break;
    case OPTION_COUNTERS: gsim_print_counters(stdout); exit(finish(EXIT_DONE));
    case OPTION_LIST: options->lists_options = true; break;
    default: take_common_option(&options->common, option, help);
    }
}

static Options parse_options(int argc, char **argv) {
    static const struct option known[] = {
        COMMON_OPTIONS,
        {"threads", required_argument, NULL, OPTION_THREADS},
        {"sync", required_argument, NULL, OPTION_SYNC},
        {"cold", no_argument, NULL, OPTION_COLD},
        {"compare", no_argument, NULL, OPTION_COMPARE},
        {"profile", no_argument, NULL, OPTION_PROFILE},
        {"json", required_argument, NULL, OPTION_JSON},
        {"shuffle", required_argument, NULL, OPTION_SHUFFLE},
        {"step-every-cycle", no_argument, NULL, OPTION_EVERY_CYCLE},
        {"list-options", no_argument, NULL, OPTION_LIST},
        {"list-counters", no_argument, NULL, OPTION_COUNTERS},
        {"detail", no_argument, NULL, OPTION_DETAIL},
        {"csv", required_argument, NULL, OPTION_CSV},
        {"html", required_argument, NULL, OPTION_HTML},
        {"timeline", required_argument, NULL, OPTION_TIMELINE},
        {"beside", required_argument, NULL, OPTION_BESIDE},
        {"baseline", required_argument, NULL, OPTION_BASELINE},
        {"tolerance", required_argument, NULL, OPTION_TOLERANCE},
        {0}};
    Options options = {.tolerance = -1};
    for (int option; (option = getopt_long(argc, argv, "-h", known, NULL)) != -1;)
        take_option(&options, option);
    options.command = optind < argc ? argv + optind : NULL;
    if (!options.lists_options && !options.trace == !options.command)
        fail_usage("give either a trace, or -- and a program");
    if (options.trace && options.common.chooses_launches)
        fail_usage("launches can only be chosen while a program is recorded, not in a trace");
    if (options.tolerance >= 0 && !options.checks_baseline)
        fail_usage("--tolerance needs --baseline");
    return options;
}

// A mistyped folder should not cost a whole run.
static void check_output(const char *path, const char *trace) {
    char copy[PATH_MAX];
    struct stat output, input;
    if (!path) return;
    if (strcmp(path, "-") == 0) fail_usage("only --json can write to standard output");
    if (stat(path, &output) == 0 &&
        (S_ISDIR(output.st_mode) ||
         (trace && stat(trace, &input) == 0 && input.st_ino == output.st_ino &&
          input.st_dev == output.st_dev)))
        fail_usage("%s is a folder, or the input itself", path);
    snprintf(copy, sizeof copy, "%s", path);
    if (access(path, W_OK) == 0 || access(dirname(copy), W_OK) == 0) return;
    say("cannot write %s: %s", path, strerror(errno));
    exit(EXIT_BAD_INPUT);
}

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

static bool prints_json(const Options *options) {
    return options->json && strcmp(options->json, "-") == 0;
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
    fflush(stdout);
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
    const char *outputs[] = {prints_json(&options) ? NULL : options.json, options.csv, options.html,
                             options.timeline};
    for (size_t i = 0; i < sizeof outputs / sizeof outputs[0]; i++)
        check_output(outputs[i], options.trace);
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
