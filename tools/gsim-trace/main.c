// gsim-trace: records traces and shows what is in them.
#include "common/cli.h"

#include <gsim/import.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// clang-format off
static const char help[] =
    "Usage: gsim-trace record [options] -o app.gtrace -- ./app [arguments]\n"
    "       gsim-trace ptx [options] -o k.gtrace launch.json    bare PTX; exit 1 if its outputs differ\n"
    "       gsim-trace import -o app.gtrace kernelslist.g    from Accel-Sim\n"
    "       gsim-trace import-config -o gpu.cfg gpgpusim.config [trace.config]\n"
    "       gsim-trace info app.gtrace     a summary\n"
    "       gsim-trace dump [--blocks N] app.gtrace    as text; of each launch, the first N blocks\n"
    "A program needs nvcc -arch=sm_90 -cudart shared. Its output and exit status are passed on.\n\n"
    "  -o, --output FILE      the file to write\n"
    DEVICE_HELP "\n"
    RECORDING_HELP;
// clang-format on

static int check_recording(const char *path) {
    gsim_error error;
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) return EXIT_DONE;
    gsim_trace *trace = gsim_trace_open(path, &error);
    const int status =
        trace && gsim_trace_check_launches(trace, &error) ? EXIT_DONE : report(&error);
    if (trace && !gsim_trace_launch_count(trace)) say("warning: no kernel launch was recorded");
    gsim_trace_close(trace);
    return status;
}

// Returns the trace to write.
static const char *parse_options(int argc, char **argv, const char *letters,
                                 CommonOptions *options) {
    static const struct option known[] = {
        COMMON_OPTIONS, {"output", required_argument, NULL, 'o'}, {0}};
    const char *path = NULL;
    for (int option; (option = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (option == 'o')
            path = optarg;
        else
            take_common_option(options, option, help);
    }
    return path;
}

static int record_launch_file(int argc, char **argv) {
    CommonOptions options = {0};
    const char *path = parse_options(argc, argv, "ho:", &options);
    if (!path || optind != argc - 1) fail_usage("ptx needs -o FILE and one launch file");
    if (options.chooses_launches) fail_usage("ptx records every launch of its file");
    gsim_error error;
    gsim_config *config = load_config(&options, &error);
    catch_interrupts();
    const bool recorded =
        config && record_ptx(&options, config, argv[optind], path, STDOUT_FILENO, &error);
    gsim_config_free(config);
    return recorded ? EXIT_DONE : report(&error);
}

static int record(int argc, char **argv) {
    CommonOptions options = {0};
    const char *path = parse_options(argc, argv, "+ho:", &options);
    if (!path || optind == argc) fail_usage("record needs -o FILE, then -- and a program");
    gsim_error error;
    gsim_config *config = load_config(&options, &error);
    int program_status = 0;
    catch_interrupts();
    const bool recorded = config && record_program(&options, config, argv + optind, path,
                                                   STDOUT_FILENO, &program_status, &error);
    gsim_config_free(config);
    const int status = recorded ? check_recording(path) : report(&error);
    // A program that gsim could not run fails because of that, and not by a fault of its own.
    return program_status && status != EXIT_BAD_INPUT ? program_status : status;
}

static int import(int argc, char **argv, bool is_config) {
    CommonOptions options = {0};
    const char *path = parse_options(argc, argv, "ho:", &options);
    if (!path || optind == argc || (!is_config && optind != argc - 1))
        fail_usage("%s needs -o FILE and %s", argv[1],
                   is_config ? "GPGPU-Sim's config files" : "one kernelslist.g");
    if (options.chooses_launches || options.config || options.settings.count ||
        options.plugins.count)
        fail_usage("%s takes no option but -o", argv[1]);
    gsim_error error;
    catch_interrupts();
    const bool imported = is_config
                              ? gsim_import_config((const char *const *)argv + optind, path,
                                                   &(gsim_import_listener){.warn = warn}, &error)
                              : import_trace(argv[optind], path, &error);
    return imported ? EXIT_DONE : report(&error);
}

static int show(int argc, char **argv, bool in_full) {
    static const struct option known[] = {
        {"blocks", required_argument, NULL, 'b'}, {"help", no_argument, NULL, 'h'}, {0}};
    uint64_t blocks = UINT64_MAX;
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'b')
            blocks = parse_count("--blocks", optarg, 0, INT64_MAX);
        else
            take_common_option(&(CommonOptions){0}, option, help);
    }
    if (optind != argc - 1) fail_usage("%s needs one trace", in_full ? "dump" : "info");
    gsim_error error;
    gsim_trace *trace = gsim_trace_open(argv[optind], &error);
    if (trace && !in_full) gsim_trace_print_info(trace, stdout);
    const int status = trace && (!in_full || gsim_trace_dump(trace, blocks, stdout, &error))
                           ? EXIT_DONE
                           : report(&error);
    gsim_trace_close(trace);
    return status;
}

int main(int argc, char **argv) {
    const char *action = argc > 1 ? argv[1] : "";
    optind = 2;
    if (strcmp(action, "record") == 0) return finish(record(argc, argv));
    if (strcmp(action, "ptx") == 0) return finish(record_launch_file(argc, argv));
    if (strcmp(action, "import") == 0 || strcmp(action, "import-config") == 0)
        return finish(import(argc, argv, strchr(action, '-')));
    if (strcmp(action, "info") == 0 || strcmp(action, "dump") == 0)
        return finish(show(argc, argv, action[0] == 'd'));
    if (strcmp(action, "--help") == 0 || strcmp(action, "-h") == 0)
        take_common_option(&(CommonOptions){0}, 'h', help);
    if (strcmp(action, "--version") == 0) take_common_option(&(CommonOptions){0}, 'V', help);
    fail_usage("the first argument must be record, ptx, import, import-config, info or dump");
}
