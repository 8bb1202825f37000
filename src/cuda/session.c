#include "cuda/session.h"

#include "api/protocol.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum { DEFAULT_STACK_BYTES = 1024, DEFAULT_PRINTF_BYTES = 1 << 20 };

Session gs_session;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pid_t owner; // 0 until the first call
static char folder[PATH_MAX];
static _Thread_local cudaError_t last_error;

void gs_warn(const char *format, ...) {
    gsim_error text;
    va_list values;
    va_start(values, format);
    gs_error_set_list(&text, GSIM_OK, format, values);
    va_end(values);
    fprintf(stderr, "gsim: %s\n", text.message);
}

typedef struct Path {
    char text[PATH_MAX + 16];
} Path;

static Path path_of(const char *file) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, file);
    return path;
}

void gs_abandon_recording(const gsim_error *error) {
    FILE *file = folder[0] ? fopen(path_of(ERROR_FILE).text, "wxe") : NULL;
    if (!folder[0]) gs_warn("%s", error->message);
    if (!file) return;
    fprintf(file, "%d %s", error->status, error->message);
    fclose(file);
}

static bool claim_recording(gsim_error *error) {
    const int claim = open(path_of(CLAIM_FILE).text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (claim < 0)
        return FAIL(
            error, GSIM_BAD_INPUT,
            "more than one process used CUDA, and a trace holds one: record each by itself");
    close(claim);
    gs_session.writer =
        gs_writer_create(path_of(TRACE_FILE).text, (uint32_t)gs_session.config.gpu_sms, error);
    return gs_session.writer && gs_writer_publish(gs_session.writer, path_of(GROWING_FILE).text,
                                                  path_of(JOURNAL_FILE).text, error);
}

static void read_choice(void) {
    gsim_launch_choice *choice = &gs_session.choice;
    int first = 0, kill = 0, from_start = 0, drop_others = 0;
    const char *numbers = getenv(ENV_CHOICE);
    const char *kernel = getenv(ENV_KERNEL);
    if (numbers) // NOLINTNEXTLINE(cert-err34-c): the recorder wrote them
        (void)sscanf(numbers, CHOICE_FORMAT, &choice->skip, &choice->count,
                     &gs_session.device.instruction_limit, &first, &kill, &from_start,
                     &drop_others);
    choice->kernel = kernel ? strdup(kernel) : NULL;
    choice->first_only = first;
    choice->kill = kill;
    choice->drop_others = drop_others;
    choice->wait_for_profiler_start = from_start;
}

// Outside a recorder the library still runs programs, on the built-in device.
static void start_session(void) {
    Session *session = &gs_session;
    gsim_error error;
    owner = getpid();
    snprintf(folder, sizeof folder, "%s", getenv(ENV_FOLDER) ? getenv(ENV_FOLDER) : "");
    const bool has_config =
        gs_config_init(&session->config, &error) &&
        gs_config_read_text(&session->config, getenv(ENV_CONFIG) ? getenv(ENV_CONFIG) : "",
                            ENV_CONFIG, &error);
    session->device = gs_device_of(session->config.gpu_memory, (uint32_t)session->config.gpu_sms,
                                   (uint32_t)session->config.clock_core);
    session->limits[cudaLimitStackSize] = DEFAULT_STACK_BYTES;
    session->limits[cudaLimitPrintfFifoSize] = DEFAULT_PRINTF_BYTES;
    read_choice();
    if (has_config && (!folder[0] || claim_recording(&error))) return;
    gs_abandon_recording(&error);
    if (!has_config) session->fault = cudaErrorInitializationError;
}

int gs_lock(void) {
    pthread_mutex_lock(&mutex);
    if (!owner) start_session();
    // As in CUDA, a child that is forked after the first call cannot use the device.
    if (owner != getpid())
        gs_session.fault = cudaErrorInitializationError, gs_session.writer = NULL;
    return 0;
}

void gs_unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&mutex);
}

void gs_end_session(void) {
    gsim_error error;
    if (gs_session.writer && !gs_writer_finish(gs_session.writer, &error))
        gs_abandon_recording(&error);
    gs_session.writer = NULL;
}

// This runs after the program's own destructors, which may still call CUDA.
__attribute__((destructor)) static void end_at_exit(void) {
    if (owner != getpid()) return;
    LOCK_SESSION();
    gs_end_session();
}

cudaError_t *gs_last_error(void) {
    return &last_error;
}

cudaError_t gs_fail(cudaError_t code) {
    if (code != cudaSuccess && code != cudaErrorNotReady) last_error = code;
    if (code != cudaSuccess && code == gs_session.fault) gs_session.fault_was_reported = true;
    return code;
}

cudaError_t gs_unsupported(const char *name) {
    LOCK_SESSION();
    if (!gs_handle_find(HANDLE_NAME, name)) gs_warn("%s is not supported", name);
    gs_handle_bind(HANDLE_NAME, name, &gs_session);
    return gs_fail(cudaErrorNotSupported);
}
