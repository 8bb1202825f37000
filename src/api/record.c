// Runs a program on the stand-in CUDA libraries, and collects the trace that they write.
#include "api/protocol.h"
#include "api/recorder.h"
#include "base/arena.h"
#include "base/bits.h"
#include "base/host.h"
#include "base/output.h"
#include "config/config.h"
#include "trace/journal.h"
#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

gsim_recorder *gsim_recorder_create(const gsim_config *config, gsim_error *error) {
    gsim_recorder *recorder = malloc(sizeof *recorder);
    if (recorder) *recorder = (gsim_recorder){.config = *config, .output = STDOUT_FILENO};
    if (recorder ? gs_config_check(config, error) : FAIL_NO_MEMORY(error)) return recorder;
    free(recorder);
    return NULL;
}

void gsim_recorder_set_output(gsim_recorder *recorder, int descriptor) {
    recorder->output = descriptor;
}
void gsim_recorder_set_instruction_limit(gsim_recorder *recorder, uint64_t limit) {
    recorder->instruction_limit = limit;
}

bool gsim_recorder_choose(gsim_recorder *recorder, const gsim_launch_choice *choice,
                          gsim_error *error) {
    regex_t pattern;
    const int code =
        choice->kernel ? regcomp(&pattern, choice->kernel, REG_EXTENDED | REG_NOSUB) : 0;
    char reason[200];
    if (code)
        return regerror(code, &pattern, reason, sizeof reason),
               FAIL(error, GSIM_BAD_INPUT, "the kernel pattern '%.1000s' is malformed: %s",
                    choice->kernel, reason);
    if (choice->kernel) regfree(&pattern);
    if (choice->kill && !choice->count)
        return FAIL(error, GSIM_BAD_INPUT, "ending the program early needs a count of launches");
    free((char *)recorder->choice.kernel);
    recorder->choice = *choice;
    return !choice->kernel || (recorder->choice.kernel = strdup(choice->kernel)) ||
           FAIL_NO_MEMORY(error);
}

void gsim_recorder_signal(gsim_recorder *recorder, int signal_number) {
    const pid_t child = atomic_load(&recorder->child);
    atomic_store(&recorder->was_signalled, true);
    if (child) kill(child, signal_number);
}

void gsim_recorder_free(gsim_recorder *recorder) {
    if (recorder) free((char *)recorder->choice.kernel);
    free(recorder);
}

typedef struct Recording {
    gsim_recorder *recorder;
    char *const *command;
    Arena arena;
    char *folder;
    int libraries; // the stand-ins' folder, open
    Output output;
    int exit_status, signal;
    // If it is followed as it grows.
    Trace *trace;
    int journal;
    uint64_t journal_offset;
} Recording;

static PRINTF_LIKE(2) char *format_text(Recording *recording, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *text = NEW(&recording->arena, char, size);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

// They lie in lib/gsim, beside the folder of the command or of the shared library that this is in.
static void open_libraries(Recording *recording) {
    char path[PATH_MAX];
    if (!realpath(gs_host_own_file(), path))
        gs_raise(&recording->arena, GSIM_FAILED, "cannot find gsim's own files: %s",
                 strerror(errno));
    *strrchr(path, '/') = 0;
    const char *folder = format_text(recording, "%s/../lib/gsim", path);
    recording->libraries = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (recording->libraries < 0 || faccessat(recording->libraries, "libcuda.so.1", R_OK, 0) != 0)
        gs_raise(&recording->arena, GSIM_BAD_INPUT,
                 "%s lacks the stand-in CUDA libraries: to record programs, build gsim with the "
                 "CUDA toolkit installed",
                 folder);
}

static const char *inherited(const char *name) {
    return getenv(name) ? getenv(name) : "";
}

// The libraries are preloaded, since a program's own RPATH would win over a search path. They are
// named through /proc, since LD_PRELOAD cannot hold a path with a space.
static char **make_environment(Recording *recording) {
    const gsim_recorder *recorder = recording->recorder;
    const gsim_launch_choice *choice = &recorder->choice;
    Arena *arena = &recording->arena;
    VECTOR(char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "GSIM_RECORD_", 12) != 0 &&
            strncmp(*variable, "LD_PRELOAD=", 11) != 0)
            APPEND(arena, variables, *variable);
    const char *folder =
        format_text(recording, "/proc/%ld/fd/%d", (long)getpid(), recording->libraries);
    APPEND(arena, variables,
           format_text(recording,
                       "LD_PRELOAD=%s %s/libcudart.so.12 %s/libcudart.so.13 %s/libcuda.so.1 "
                       "%s/libgsim-cuda.so",
                       inherited("LD_PRELOAD"), folder, folder, folder, folder));
    APPEND(arena, variables, format_text(recording, ENV_FOLDER "=%s", recording->folder));
    APPEND(arena, variables,
           format_text(recording, ENV_CHOICE "=" CHOICE_FORMAT, choice->skip, choice->count,
                       recorder->instruction_limit, choice->first_only, choice->kill,
                       choice->wait_for_profiler_start, choice->drop_others));
    if (choice->kernel)
        APPEND(arena, variables, format_text(recording, ENV_KERNEL "=%s", choice->kernel));
    char *config = gs_config_to_text(&recorder->config);
    if (!config) gs_raise(arena, GSIM_FAILED, "out of memory");
    APPEND(arena, variables, format_text(recording, ENV_CONFIG "=%s", config));
    free(config);
    APPEND(arena, variables, NULL);
    return variables.items;
}

static void start_program(Recording *recording) {
    gsim_recorder *recorder = recording->recorder;
    char **environment = make_environment(recording);
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, recorder->output, STDOUT_FILENO);
    const int code = posix_spawnp(&child, recording->command[0], &actions, NULL, recording->command,
                                  environment);
    posix_spawn_file_actions_destroy(&actions);
    if (code)
        gs_raise(&recording->arena, GSIM_BAD_INPUT, "cannot run %s: %s", recording->command[0],
                 strerror(code));
    atomic_store(&recorder->child, child);
}

// Returns whether the program has ended.
static bool wait_for_program(Recording *recording, int options) {
    const pid_t child = atomic_load(&recording->recorder->child);
    int status = 0;
    pid_t ended = 0;
    while (child && (ended = waitpid(child, &status, options)) < 0 && errno == EINTR) continue;
    if (child && !ended) return false;
    atomic_store(&recording->recorder->child, 0);
    if (child) {
        recording->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        recording->exit_status = recording->signal ? 128 + recording->signal : WEXITSTATUS(status);
    }
    if (recording->signal)
        gs_raise(&recording->arena, GSIM_FAILED,
                 "%s was ended by a signal (%s), so there is no trace", recording->command[0],
                 strsignal(recording->signal));
    return true;
}

static const char *file_in_folder(Recording *recording, const char *name) {
    return format_text(recording, "%s/%s", recording->folder, name);
}

static void raise_reported_error(Recording *recording) {
    FILE *file = fopen(file_in_folder(recording, ERROR_FILE), "re");
    if (!file) return;
    gsim_error report = {0};
    (void)!fread(report.message, 1, sizeof report.message - 1, file);
    fclose(file);
    gs_raise(&recording->arena,
             report.message[0] == '0' + GSIM_BAD_INPUT ? GSIM_BAD_INPUT : GSIM_FAILED, "%s",
             report.message + 2);
}

// Returns false if the program never used CUDA.
static bool check_outcome(Recording *recording) {
    raise_reported_error(recording);
    if (access(file_in_folder(recording, CLAIM_FILE), F_OK) != 0) return false;
    if (access(file_in_folder(recording, TRACE_FILE), R_OK) != 0)
        gs_raise(&recording->arena, GSIM_FAILED,
                 "the process that used CUDA ended without running its exit handlers, so there is "
                 "no trace");
    return true;
}

static void collect_trace(Recording *recording) {
    const char *path = file_in_folder(recording, TRACE_FILE);
    gsim_error *error = recording->arena.error;
    if (!check_outcome(recording)) {
        TraceWriter *empty =
            gs_writer_create(path, (uint32_t)recording->recorder->config.gpu_sms, error);
        if (!empty || !gs_writer_finish(empty, error)) gs_reraise(&recording->arena);
    }
    FILE *trace = fopen(path, "rbe");
    if (!trace)
        gs_raise(&recording->arena, GSIM_FAILED, "cannot read %s: %s", path, strerror(errno));
    char buffer[64 * 1024];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, trace));)
        fwrite(buffer, 1, size, recording->output.file);
    fclose(trace);
    if (!gs_output_commit(&recording->output, error)) gs_reraise(&recording->arena);
}

static void prepare(Recording *recording) {
    if (!recording->command[0])
        gs_raise(&recording->arena, GSIM_BAD_INPUT, "there is no program to record");
    open_libraries(recording);
    char *folder = format_text(recording, "%s/gsim-XXXXXX",
                               *inherited("TMPDIR") ? inherited("TMPDIR") : P_tmpdir);
    if (!mkdtemp(folder) ||
        !(recording->folder = realpath(folder, NEW(&recording->arena, char, PATH_MAX))))
        gs_raise(&recording->arena, GSIM_FAILED, "cannot make the folder %s: %s", folder,
                 strerror(errno));
}

static void record(void *context) {
    Recording *recording = context;
    prepare(recording);
    start_program(recording);
    wait_for_program(recording, 0);
    collect_trace(recording);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void clean_up(Recording *recording) {
    if (recording->folder) nftw(recording->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (recording->libraries >= 0) close(recording->libraries);
    if (recording->journal >= 0) close(recording->journal);
    gs_arena_free(&recording->arena);
}

bool gsim_recorder_run(gsim_recorder *recorder, char *const command[], const char *path,
                       int *exit_status, gsim_error *error) {
    Recording recording = {
        .recorder = recorder, .command = command, .libraries = -1, .journal = -1};
    *exit_status = 0;

    if (!gs_output_open(&recording.output, path, error)) return false;
    const bool recorded = gs_arena_try(&recording.arena, error, record, &recording);
    if (!recorded) gs_output_discard(&recording.output);
    clean_up(&recording);
    *exit_status = recording.exit_status;
    return recorded;
}

static void read_journal(void *context) {
    Recording *recording = context;
    gs_journal_read(recording->journal, &recording->journal_offset, recording->trace);
}

static void take_news(void *context) {
    enum { PAUSE_MICROSECONDS = 500 };
    Recording *recording = context;
    Trace *trace = recording->trace;
    const uint32_t known = trace->index.commands.count;
    const bool has_ended = wait_for_program(recording, WNOHANG);
    if (has_ended) check_outcome(recording);
    if (trace->descriptor < 0) trace->descriptor = open(trace->path, O_RDONLY | O_CLOEXEC);
    if (!gs_arena_try(&trace->arena, recording->arena.error, read_journal, recording))
        gs_reraise(&recording->arena);
    if (has_ended)
        trace->follow = NULL;
    else if (trace->index.commands.count == known)
        usleep(PAUSE_MICROSECONDS);
}

static bool follow(void *context, gsim_error *error) {
    return gs_arena_try(&((Recording *)context)->arena, error, take_news, context);
}

static void name_trace(void *context) {
    Recording *recording = context;
    const char *path = file_in_folder(recording, GROWING_FILE);
    recording->trace->path = gs_arena_string(&recording->trace->arena, path, strlen(path));
}

static void start_followed(void *context) {
    Recording *recording = context;
    prepare(recording);
    recording->journal =
        open(file_in_folder(recording, JOURNAL_FILE), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (recording->journal < 0)
        gs_raise(&recording->arena, GSIM_FAILED, "cannot write in %s: %s", recording->folder,
                 strerror(errno));
    if (!gs_arena_try(&recording->trace->arena, recording->arena.error, name_trace, recording))
        gs_reraise(&recording->arena);
    start_program(recording);
}

gsim_trace *gsim_recorder_start(gsim_recorder *recorder, char *const command[], gsim_error *error) {
    Recording *recording = malloc(sizeof *recording);
    Trace *trace = malloc(sizeof *trace);
    if (!recording || !trace) {
        free(recording);
        free(trace);
        return (void)FAIL_NO_MEMORY(error), NULL;
    }
    *trace = (Trace){.descriptor = -1,
                     .index.sms = (uint32_t)recorder->config.gpu_sms,
                     .follow = follow,
                     .recording = recording};
    *recording = (Recording){
        .recorder = recorder, .command = command, .libraries = -1, .trace = trace, .journal = -1};
    if (gs_arena_try(&recording->arena, error, start_followed, recording)) return trace;
    clean_up(recording);
    free(recording);
    gs_trace_close(trace);
    return NULL;
}

bool gsim_recorder_finish(gsim_trace *trace, int *exit_status, gsim_error *error) {
    Recording *recording = trace->recording;
    bool is_sound = recording || FAIL(error, GSIM_BAD_INPUT, "the trace is not being recorded");
    while (is_sound && trace->follow) is_sound = follow(recording, error);
    if (!recording) return false;
    *exit_status = recording->exit_status;
    clean_up(recording);
    free(recording);
    trace->follow = NULL;
    trace->recording = NULL;
    return is_sound;
}
