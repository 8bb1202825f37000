#include "api/process.h"

#include "api/protocol.h"
#include "base/host.h"
#include "trace/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static PRINTF_LIKE(2) char *format_text(Process *process, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *text = NEW(&process->arena, char, size);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

// They lie in lib/gsim, beside the folder of the command or of the shared library that this is in.
static void open_libraries(Process *process) {
    char path[PATH_MAX];
    if (!realpath(gs_host_own_file(), path))
        gs_raise(&process->arena, GSIM_FAILED, "cannot find gsim's own files: %s", strerror(errno));
    *strrchr(path, '/') = 0;
    const char *folder = format_text(process, "%s/../lib/gsim", path);
    process->libraries = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (process->libraries < 0 || faccessat(process->libraries, "libcuda.so.1", R_OK, 0) != 0)
        gs_raise(&process->arena, GSIM_BAD_INPUT,
                 "%s lacks the stand-in CUDA libraries: to record programs, build gsim with the "
                 "CUDA toolkit installed",
                 folder);
}

static const char *inherited(const char *name) {
    return getenv(name) ? getenv(name) : "";
}

// The libraries are preloaded, since a program's own RPATH would win over a search path. They are
// named through /proc, since LD_PRELOAD cannot hold a path with a space.
static char **make_environment(Process *process) {
    const gsim_recorder *recorder = process->recorder;
    const gsim_launch_choice *choice = &recorder->choice;
    Arena *arena = &process->arena;
    VECTOR(char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "GSIM_RECORD_", 12) != 0 &&
            strncmp(*variable, "LD_PRELOAD=", 11) != 0)
            APPEND(arena, variables, *variable);
    const char *folder =
        format_text(process, "/proc/%ld/fd/%d", (long)getpid(), process->libraries);
    APPEND(arena, variables,
           format_text(process,
                       "LD_PRELOAD=%s %s/libcudart.so.12 %s/libcudart.so.13 %s/libcuda.so.1 "
                       "%s/libgsim-cuda.so",
                       inherited("LD_PRELOAD"), folder, folder, folder, folder));
    APPEND(arena, variables, format_text(process, ENV_FOLDER "=%s", process->folder));
    APPEND(arena, variables,
           format_text(process, ENV_CHOICE "=" CHOICE_FORMAT, choice->skip, choice->count,
                       recorder->instruction_limit, choice->first_only, choice->kill,
                       choice->wait_for_profiler_start, choice->drop_others));
    if (choice->kernel)
        APPEND(arena, variables, format_text(process, ENV_KERNEL "=%s", choice->kernel));
    char *config = gs_config_to_text(&recorder->config);
    if (!config) gs_raise(arena, GSIM_FAILED, "out of memory");
    APPEND(arena, variables, format_text(process, ENV_CONFIG "=%s", config));
    free(config);
    APPEND(arena, variables, NULL);
    return variables.items;
}

static void start_program(Process *process) {
    gsim_recorder *recorder = process->recorder;
    char **environment = make_environment(process);
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, recorder->output, STDOUT_FILENO);
    const int code =
        posix_spawnp(&child, process->command[0], &actions, NULL, process->command, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (code)
        gs_raise(&process->arena, GSIM_BAD_INPUT, "cannot run %s: %s", process->command[0],
                 strerror(code));
    atomic_store(&recorder->child, child);
    if (atomic_load(&recorder->was_signalled)) kill(child, SIGTERM);
}

const char *gs_process_file(Process *process, const char *name) {
    return format_text(process, "%s/%s", process->folder, name);
}

static void raise_reported_error(Process *process) {
    FILE *file = fopen(gs_process_file(process, ERROR_FILE), "re");
    if (!file) return;
    gsim_error report = {0};
    (void)!fread(report.message, 1, sizeof report.message - 1, file);
    fclose(file);
    gs_raise(&process->arena,
             report.message[0] == '0' + GSIM_BAD_INPUT ? GSIM_BAD_INPUT : GSIM_FAILED, "%s",
             report.message + 2);
}

static void check_outcome(Process *process, int signal_number) {
    if (atomic_load(&process->recorder->was_signalled))
        gs_raise(&process->arena, GSIM_CANCELLED, "interrupted");
    raise_reported_error(process);
    process->has_crashed =
        signal_number || (access(gs_process_file(process, CLAIM_FILE), F_OK) == 0 &&
                          access(gs_process_file(process, TRACE_FILE), R_OK) != 0);
    if (signal_number)
        gs_raise(&process->arena, GSIM_FAILED,
                 "%s was ended by a signal (%s), so there is no whole trace", process->command[0],
                 strsignal(signal_number));
    if (process->has_crashed)
        gs_raise(&process->arena, GSIM_FAILED,
                 "the process that used CUDA ended without running its exit handlers, so there is "
                 "no whole trace");
}

bool gs_process_wait(Process *process, int options) {
    const pid_t child = atomic_load(&process->recorder->child);
    int status = 0;
    pid_t ended = 0;
    while (child && (ended = waitpid(child, &status, options)) < 0 && errno == EINTR) continue;
    if (child && !ended) return false;
    atomic_store(&process->recorder->child, 0);
    if (child)
        process->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    check_outcome(process, WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    return true;
}

static void read_journal(void *context) {
    Process *process = context;
    Trace *trace = process->trace;
    if (!trace->path) {
        char path[PATH_MAX + 16];
        snprintf(path, sizeof path, "%s/" GROWING_FILE, process->folder);
        trace->path = gs_arena_string(&trace->arena, path, strlen(path));
    }
    if (trace->descriptor < 0) trace->descriptor = open(trace->path, O_RDONLY | O_CLOEXEC);
    gs_journal_read(process->journal, &process->journal_offset, trace);
}

void gs_process_read_journal(Process *process) {
    if (!gs_arena_try(&process->trace->arena, process->arena.error, read_journal, process))
        gs_reraise(&process->arena);
}

void gs_process_start(Process *process) {
    if (!process->command[0])
        gs_raise(&process->arena, GSIM_BAD_INPUT, "there is no program to record");
    open_libraries(process);
    char *folder = format_text(process, "%s/gsim-XXXXXX",
                               *inherited("TMPDIR") ? inherited("TMPDIR") : P_tmpdir);
    if (!mkdtemp(folder) ||
        !(process->folder = realpath(folder, NEW(&process->arena, char, PATH_MAX))))
        gs_raise(&process->arena, GSIM_FAILED, "cannot make the folder %s: %s", folder,
                 strerror(errno));
    process->journal =
        open(gs_process_file(process, JOURNAL_FILE), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (process->journal < 0)
        gs_raise(&process->arena, GSIM_FAILED, "cannot write in %s: %s", process->folder,
                 strerror(errno));
    if (!(process->trace = malloc(sizeof(Trace))))
        gs_raise(&process->arena, GSIM_FAILED, "out of memory");
    *process->trace =
        (Trace){.descriptor = -1, .index.sms = (uint32_t)process->recorder->config.gpu_sms};
    gs_process_read_journal(process);
    start_program(process);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void gs_process_clean_up(Process *process) {
    // It is still there only if following it has failed.
    const pid_t child = atomic_exchange(&process->recorder->child, 0);
    if (child && kill(child, SIGKILL) == 0) waitpid(child, NULL, 0);
    if (process->folder) nftw(process->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (process->libraries >= 0) close(process->libraries);
    if (process->journal >= 0) close(process->journal);
    gs_arena_free(&process->arena);
}
