#include "cuda/session.h"

#include "cuda/parent.h"
#include "device/queue.h"

#include <errno.h>
#include <unistd.h>

static pthread_once_t creation = PTHREAD_ONCE_INIT, first_use = PTHREAD_ONCE_INIT;
static _Atomic(pid_t) owner; // 0 until the program's own first call
static Device *the_device;
static TraceWriter *writer;
_Thread_local ContextStack gs_contexts;
static _Thread_local bool is_per_thread;
static _Thread_local Stream *thread_stream;
static _Thread_local uint64_t thread_stream_id;
static _Thread_local CaptureMode capture_mode;

static void print_warning(void *user, const char *text) {
    (void)user;
    fprintf(stderr, "gsim: warning: %s\n", text);
}

static void print_failure(void *user, const char *kernel, const gsim_error *reason) {
    (void)user;
    fprintf(stderr, "gsim: %.1000s: %s\n", kernel, reason->message);
}

static void finish(Device *device) {
    gsim_error error;
    Results *results = gs_device_finish(device, &error);
    if (results)
        gs_parent_finish(results, writer);
    else
        gs_parent_fail(&error);
    gsim_results_free(results);
}

static void end_program(void *user) {
    (void)user;
    finish(the_device);
    fflush(NULL);
    _exit(0);
}

static bool show_progress(void *user, const RunProgress *so_far) {
    (void)user;
    gs_parent_progress(so_far);
    return true;
}

static void note_idleness(void *user, bool is_idle) {
    (void)user;
    gs_parent_idle(is_idle);
}

static void call_host(void *user, void (*function)(void *), void *argument, uint64_t nanoseconds) {
    (void)user;
    const uint32_t depth = gs_parent_suspend(nanoseconds);
    function(argument);
    gs_parent_resume(depth);
}

// Until then the process has only asked about the device, as the workers of torch.compile do.
static TraceWriter *claim_run(void *user) {
    (void)user;
    return writer = gs_parent_claim();
}

static void create_device(void) {
    gsim_error error;
    const LiveSettings *given = gs_parent_connect(&error);
    if (!given) return;
    const DeviceSettings settings = {.name = program_invocation_name,
                                     .engine = given->options,
                                     .cold = given->cold,
                                     .keeps_blocks = given->keeps_blocks,
                                     .choice = given->choice,
                                     .host_reads_clock = given->has_host_clock,
                                     .code = given->code,
                                     .instruction_limit = given->instruction_limit,
                                     .warning = given->warning,
                                     .shows_lines = given->records,
                                     .output = stdout,
                                     .messages = stderr,
                                     .hooks = {NULL, claim_run, print_warning, print_failure,
                                               end_program, show_progress, note_idleness, call_host,
                                               gs_list_ranges}};
    the_device = gs_device_create(&given->config, &settings, &error);
    if (!the_device) gs_parent_fail(&error);
}

// Not before, since a program may fork until then, and leave CUDA to its child.
static void take_device(void) {
    owner = getpid();
}

Status gs_call_begin(Device **device, CallFlags flags) {
    gs_parent_enter();
    pthread_once(&creation, create_device);
    if (!(flags & WITHOUT_CHIP)) pthread_once(&first_use, take_device);

    // As in CUDA, a child that is forked after the first call cannot use the device.
    *device = !owner || owner == getpid() ? the_device : NULL;
    REQUIRE(*device, STATUS_NO_DEVICE);
    gs_device_enter(*device);
    is_per_thread = flags & PER_THREAD;
    if (!(flags & WITHOUT_CHIP)) gs_device_start(*device);
    (*device)->machine.space.owner = thread_context();
    if (!(flags & DESPITE_FAULT)) TRY((*device)->fault);
    if (flags & WAITS_FOR_ALL) return gs_capture_allow_device_wait(*device);
    return flags & UNSAFE ? gs_capture_allow_unsafe(*device, capture_mode) : STATUS_OK;
}

void gs_refuse_call(const char *name, const char *reason) {
    Device *device = NULL;
    gsim_error error;
    gs_error_set(&error, GSIM_BAD_INPUT, "%s", reason);
    if (!gs_call_begin(&device, DESPITE_FAULT))
        gs_report_failure(device, name, &error), gs_queue_failure(device, name, &error);
    gs_call_end(device, STATUS_OK);
}

void gs_warn_if_in_use(const char *text) {
    Device *device = NULL;
    if (owner != getpid()) return;
    if (!gs_call_begin(&device, DESPITE_FAULT))
        device->is_charged = true, gs_device_warn(device, "%s", text);
    gs_call_end(device, STATUS_OK);
}

CaptureMode *gs_thread_capture_mode(void) {
    return &capture_mode;
}

Status gs_call_end(Device *device, Status status) {
    // A program that checks no errors would otherwise be timed without the work that was lost.
    if (device && status == STATUS_NO_MEMORY) status = break_device(device, &OUT_OF_MEMORY);
    if (device && status && status == device->fault) device->fault_was_reported = true;
    gs_parent_leave(device ? gs_device_leave(device) : 0);
    return status;
}

// This runs after the program's own destructors, which may still call CUDA.
__attribute__((destructor)) static void end_at_exit(void) {
    if (owner != getpid()) return;
    Device *device = NULL;
    if (!gs_call_begin(&device, DESPITE_FAULT)) finish(device);
    gs_call_end(device, STATUS_OK);
}

Stream *gs_stream_named(Device *device, cudaStream_t handle) {
    if (!handle) handle = is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    if (handle == cudaStreamLegacy) return device->legacy_stream;
    if (handle != cudaStreamPerThread) return OWN_STREAM(handle);
    // A reset may have destroyed it.
    if (OWN_STREAM(thread_stream) && thread_stream->id == thread_stream_id) return thread_stream;
    if (gs_stream_create(device, &thread_stream, 0, 0)) return thread_stream = NULL;
    thread_stream_id = thread_stream->id;

    return thread_stream;
}
