#include "api/program/process.h"

#include "base/host.h"
#include "base/output.h"
#include "trace/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/file.h>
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

static void open_libraries(Process *process) {
    char folder[PATH_MAX];
    if (!gs_host_stand_in_folder(folder))
        gs_raise(&process->arena, GSIM_FAILED, "cannot find gsim's own files: %s", strerror(errno));
    process->libraries = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (process->libraries < 0 || faccessat(process->libraries, "libcuda.so.1", R_OK, 0) != 0)
        gs_raise(&process->arena, GSIM_BAD_INPUT,
                 "%s lacks the stand-in CUDA libraries: to run programs, build gsim with the "
                 "CUDA toolkit installed",
                 folder);
}

static const char *inherited(const char *name) {
    return getenv(name) ? getenv(name) : "";
}

// They are preloaded, since a program's own RPATH would win over a search path. Those that gsim
// was built without are left out.
static const char *preloads(Process *process, const char *folder) {
    static const char *const names[] = {"cudart.so.12",   "cudart.so.13",   "cuda.so.1",
                                        "cudart.so",      "cuda.so",        "cublas.so.12",
                                        "cublas.so.13",   "cublasLt.so.12", "cublasLt.so.13",
                                        "nvidia-ml.so.1", "nvidia-ml.so",   "gsim-cuda.so"};
    const char *list = inherited("LD_PRELOAD");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (faccessat(process->libraries, format_text(process, "lib%s", names[i]), R_OK, 0) == 0)
            list = format_text(process, "%s %s/lib%s", list, folder, names[i]);
    return process->recorder->has_host_clock
               ? format_text(process, "%s %s/libgsim-clock.so", list, folder)
               : list;
}

// The libraries are named through /proc, since LD_PRELOAD cannot hold a path with a space.
static char **make_environment(Process *process) {
    const char *folder =
        format_text(process, "/proc/%ld/fd/%d", (long)getpid(), process->libraries);
    char *const own[] = {
        format_text(process, "LD_PRELOAD=%s", preloads(process, folder)),
        format_text(process, ENV_FOLDER "=%s", process->folder),
        format_text(process, "NVTX_INJECTION64_PATH=%s/libgsim-cuda.so", folder),
        format_text(process, "TRITON_LIBCUDA_PATH=%s", folder),
        format_text(process, "NUMBA_CUDA_DRIVER=%s/libcuda.so.1", folder),
        // conda-forge's Triton needs cuda.h, and does not bring it.
        format_text(process, "TRITON_CUDART_PATH=%s",
                    *inherited("TRITON_CUDART_PATH")
                        ? inherited("TRITON_CUDART_PATH")
                        : format_text(process, "%s/include",
                                      *inherited("CUDA_HOME") ? inherited("CUDA_HOME")
                                                              : "/usr/local/cuda"))};
    VECTOR(char *) variables = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++) APPEND(&process->arena, variables, own[i]);
    for (char **variable = environ; *variable; variable++) {
        bool is_replaced = false;
        for (size_t i = 0; i < COUNT_OF(own); i++)
            is_replaced |= strncmp(*variable, own[i], strcspn(own[i], "=") + 1) == 0;
        if (!is_replaced) APPEND(&process->arena, variables, *variable);
    }
    APPEND(&process->arena, variables, NULL);
    return variables.items;
}

static int connect_streams(const Process *process, posix_spawn_file_actions_t *actions) {
    const gsim_recorder *recorder = process->recorder;
    int code = 0;
    if (process->input != STDIN_FILENO)
        code = posix_spawn_file_actions_adddup2(actions, process->input, STDIN_FILENO);
    if (!code)
        code =
            process->is_silent
                ? posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
                : posix_spawn_file_actions_adddup2(actions, recorder->output, STDOUT_FILENO);
    const int messages = process->is_silent ? STDOUT_FILENO : recorder->messages;
    if (!code && messages != STDERR_FILENO)
        code = posix_spawn_file_actions_adddup2(actions, messages, STDERR_FILENO);
    return code;
}

static void start_program(Process *process) {
    gsim_recorder *recorder = process->recorder;
    char **environment = make_environment(process);
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    posix_spawn_file_actions_init(&actions);
    int code = connect_streams(process, &actions);
    if (!code && recorder->folder)
        code = posix_spawn_file_actions_addchdir_np(&actions, recorder->folder);
    if (!code)
        code = posix_spawnp(&child, process->command[0], &actions, NULL, process->command,
                            environment);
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

static void reserve_error_file(Process *process) {
    Output output;
    if (!gs_output_open(&output, gs_process_file(process, ERROR_FILE), process->arena.error))
        gs_reraise(&process->arena);
    fwrite(&(gsim_error){0}, sizeof(gsim_error), 1, output.file);
    if (!gs_output_commit(&output, process->arena.error)) gs_reraise(&process->arena);
}

static void raise_reported_error(Process *process) {
    FILE *file = fopen(gs_process_file(process, ERROR_FILE), "re");
    if (!file) return;
    gsim_error report = {0};
    (void)!fread(&report, 1, sizeof report - 1, file);
    fclose(file);
    if (!report.status) return;
    gs_raise(&process->arena, report.status == GSIM_BAD_INPUT ? GSIM_BAD_INPUT : GSIM_FAILED,
             "%.*s", (int)sizeof report.message - 1, report.message);
}

static void check_outcome(Process *process, int signal_number) {
    const char *lost =
        process->records ? "there is no whole trace" : "there are no results, and no whole trace";
    const bool was_cut_short =
        access(gs_process_file(process, CLAIM_FILE), F_OK) == 0 &&
        access(gs_process_file(process, process->records ? TRACE_FILE : RESULTS_FILE), R_OK) != 0;
    // Its line of progress may still be there.
    if (was_cut_short && process->shows_progress) dprintf(STDERR_FILENO, "\033[K");
    process->was_cut_short = true;
    if (atomic_load(&process->recorder->was_signalled))
        gs_raise(&process->arena, GSIM_CANCELLED, "interrupted");
    raise_reported_error(process);
    process->was_cut_short = signal_number || was_cut_short;

    if (signal_number)
        gs_raise(&process->arena, GSIM_FAILED, "%s was ended by a signal (%s), so %s",
                 process->command[0], strsignal(signal_number), lost);
    if (was_cut_short)
        gs_raise(&process->arena, GSIM_FAILED,
                 "the process that used CUDA ended without running its exit handlers, so %s", lost);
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

static void start_journal(Process *process) {
    process->journal =
        open(gs_process_file(process, JOURNAL_FILE), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (process->journal < 0)
        gs_raise(&process->arena, GSIM_FAILED, "cannot write in %s: %s", process->folder,
                 strerror(errno));
    if (!(process->trace = malloc(sizeof(Trace)))) gs_raise_no_memory(&process->arena);
    *process->trace =
        (Trace){.descriptor = -1, .index.sms = (uint32_t)process->recorder->config.gpu_sms};
    gs_process_read_journal(process);
}

static void send_settings(Process *process, LiveSettings *settings) {
    const char *path = gs_process_file(process, SETTINGS_FILE);
    char *terminal = NEW(&process->arena, char, PATH_MAX);
    process->shows_progress =
        process->recorder->shows_progress && ttyname_r(STDERR_FILENO, terminal, PATH_MAX) == 0;
    settings->suggests_sampling = process->recorder->shows_progress && !settings->records &&
                                  settings->options.sample_width == 0;
    settings->has_host_clock = process->recorder->has_host_clock;
    const char *policy = gs_policy_left_behind(&settings->config);
    if (policy)
        settings->warning = format_text(process,
                                        "the program ran under the default in place of the policy "
                                        "'%s', which is not a plug-in's",
                                        policy);
    settings->terminal = process->shows_progress ? terminal : NULL;
    if (!gs_settings_send(settings, path, process->arena.error)) gs_reraise(&process->arena);
    process->lock = open(path, O_RDWR | O_CLOEXEC);
    if (process->lock < 0)
        gs_raise(&process->arena, GSIM_FAILED, "cannot open %s: %s", path, strerror(errno));
    // Where there are no locks, the program cannot take one either, and so goes on.
    flock(process->lock, LOCK_EX);
}

void gs_process_start(Process *process, LiveSettings *settings) {
    if (!process->command || !process->command[0])
        gs_raise(&process->arena, GSIM_BAD_INPUT, "there is no program to run");
    open_libraries(process);
    char *folder = format_text(process, "%s/gsim-XXXXXX",
                               *inherited("TMPDIR") ? inherited("TMPDIR") : P_tmpdir);
    char *full_path = NEW(&process->arena, char, PATH_MAX);
    if (!mkdtemp(folder) || !(process->folder = realpath(folder, full_path)))
        gs_raise(&process->arena, GSIM_FAILED, "cannot make the folder %s: %s", folder,
                 strerror(errno));
    process->records = settings->records;
    if (process->records) start_journal(process);
    reserve_error_file(process);
    send_settings(process, settings);
    start_program(process);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void gs_remove_folder(const char *folder) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void gs_process_clean_up(Process *process) {
    // It is still there only if waiting for it has failed or was cancelled.
    const pid_t child = atomic_exchange(&process->recorder->child, 0);
    if (child && kill(child, SIGKILL) == 0) waitpid(child, NULL, 0);
    if (process->folder) gs_remove_folder(process->folder);
    if (process->lock >= 0) close(process->lock);
    if (process->libraries >= 0) close(process->libraries);
    if (process->journal >= 0) close(process->journal);
    gs_arena_free(&process->arena);
}
