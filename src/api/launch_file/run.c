// Runs the launches of a launch file on a device in this process.
#include "api/launch_file/launch_file.h"
#include "api/program/recorder.h"
#include "base/host.h"
#include "base/input.h"
#include "device/launch.h"
#include "device/memory.h"
#include "device/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { LARGEST_PTX = 1 << 30 };

typedef struct OpenedFile {
    const char *path;
    Library *library;
} OpenedFile;

typedef struct Runner {
    const LaunchFileRun *run;
    Arena arena;
    LaunchFile file;
    FILE *output;
    TraceWriter *writer;
    Device *device;
    Results *results;
    uint64_t filled_bytes, checked_samples;
    VECTOR(OpenedFile) opened;
} Runner;

static void require(Runner *runner, bool succeeded) {
    if (!succeeded) gs_reraise(&runner->arena);
}

static Library *load_library(Runner *runner, const char *path) {
    Arena *arena = &runner->arena;
    for (uint32_t i = 0; i < runner->opened.count; i++)
        if (strcmp(runner->opened.items[i].path, path) == 0) return runner->opened.items[i].library;
    Library *library =
        gs_library_create(runner->device, gs_read_text(arena, path, LARGEST_PTX), NULL, path);
    if (!library) gs_raise_no_memory(arena);
    APPEND(arena, runner->opened, (OpenedFile){path, library});
    return library;
}

// A launch file needs no opting in, and may give a kernel another count of registers each time.
static LoadedKernel *load_kernel(Runner *runner, const PlannedLaunch *launch) {
    Library *library = load_library(runner, launch->ptx);
    for (size_t i = 0; i < list_count(&library->kernels); i++) {
        LoadedKernel *kernel = list_at(&library->kernels, i);
        if (strcmp(kernel->name, launch->entry) == 0 &&
            (!launch->shape.registers || kernel->registers == launch->shape.registers))
            return kernel;
    }
    LoadedKernel *kernel = gs_library_add_kernel(runner->device, library, launch->entry);
    if (!kernel) gs_raise_no_memory(&runner->arena);
    kernel->registers = launch->shape.registers;
    kernel->settings = (KernelSettings){.has_shared_limit = true,
                                        .dynamic_shared_limit = UINT32_MAX,
                                        .allows_large_clusters = true};
    require(runner, !gs_kernel_prepare(runner->device, &kernel, kernel, runner->arena.error));
    return kernel;
}

static void **list_arguments(Runner *runner, const PlannedLaunch *launch,
                             const LoadedKernel *kernel) {
    Arena *arena = &runner->arena;
    const char *path = runner->run->launch_path;
    const Declarations *parameters = &kernel->function->parameters;
    if (parameters->count != launch->arguments.count)
        gs_raise(arena, GSIM_BAD_INPUT, "%s: '%.1000s' takes %u parameters, not %u", path,
                 launch->entry, parameters->count, launch->arguments.count);
    void **each = NEW(arena, void *, parameters->count);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const Argument *argument = &launch->arguments.items[i];
        if (argument->size != parameters->items[i].size)
            gs_raise(arena, GSIM_BAD_INPUT,
                     "%s: parameter %u of '%.1000s' has %" PRIu64 " bytes, not %u", path, i,
                     launch->entry, parameters->items[i].size, argument->size);
        each[i] = (void *)(argument->buffer ? &argument->buffer->address : &argument->bits);
    }
    return each;
}

static void submit(Runner *runner, const PlannedLaunch *planned) {
    Device *device = runner->device;
    gsim_error *error = runner->arena.error;
    const LaunchShape *shape = &planned->shape;
    KernelLaunch launch = {load_kernel(runner, planned), .dynamic_shared = shape->shared_bytes};
    memcpy(launch.grid, shape->grid, sizeof launch.grid);
    memcpy(launch.block, shape->block, sizeof launch.block);
    memcpy(launch.attributes.cluster, shape->cluster, sizeof shape->cluster);
    if (gs_launch_check(device, &launch, error)) {
        error->status = GSIM_BAD_INPUT;
        gs_error_prefix(error, "%s: '%.1000s': ", runner->run->launch_path, planned->entry);
        gs_reraise(&runner->arena);
    }
    const Arguments arguments = {.each = list_arguments(runner, planned, launch.kernel)};
    if (gs_launch(device, launch, arguments, device->legacy_stream) && !device->fault)
        gs_raise_no_memory(&runner->arena);
}

static void place_buffer(Runner *runner, Buffer *buffer) {
    const char *path = runner->run->launch_path;
    const uint64_t size = buffer->count * type_bytes(buffer->type);
    void *memory = NULL;
    if (gs_allocate(runner->device, &memory, max_u64(size, 1), ALLOCATION_DEVICE))
        gs_raise(&runner->arena, GSIM_BAD_INPUT,
                 "%s: there is no room for the %" PRIu64 " bytes of '%.100s'", path, size,
                 buffer->name);
    buffer->address = address_of(memory);
    runner->filled_bytes += buffer->fill == FILL_ZERO ? 0 : size;
    if (runner->filled_bytes > gs_host_memory() / 2)
        gs_raise(&runner->arena, GSIM_BAD_INPUT,
                 "%s: with '%.100s', the filled buffers would take more than half of this "
                 "machine's memory",
                 path, buffer->name);
    gs_buffer_fill(&runner->arena, buffer);
    if (buffer->fill != FILL_ZERO) gs_queue_preload(runner->device, buffer->address, size);
}

static void print_warning(void *user, const char *text) {
    fprintf(((const Runner *)user)->output, "gsim: warning: %s\n", text);
}

static bool report_progress(void *user, const RunProgress *so_far) {
    const Runner *runner = user;
    const LaunchFileRun *run = runner->run;
    return !atomic_load(run->is_cancelled) &&
           (!run->progress ||
            run->progress(run->progress_user, ratio(so_far->done_warps, so_far->given_warps)));
}

static void open_device(Runner *runner) {
    const LaunchFileRun *run = runner->run;
    const LiveSettings *given = run->settings;
    gsim_error *error = runner->arena.error;
    if (run->trace_path)
        require(runner, (runner->writer = gs_writer_create(
                             run->trace_path, (uint32_t)given->config.gpu_sms, error)));
    const DeviceSettings settings = {
        .name = run->launch_path,
        .engine = given->options,
        .cold = given->cold,
        .keeps_blocks = given->keeps_blocks,
        .has_no_host = true,
        .code = given->code,
        .instruction_limit = given->instruction_limit,
        .writer = runner->writer,
        .output = runner->output,
        .messages = runner->output,
        .is_cancelled = run->is_cancelled,
        .hooks = {runner, .warn = print_warning, .progress = report_progress}};
    require(runner, (runner->device = gs_device_create(&given->config, &settings, error)));
    gs_device_enter(runner->device);
}

// The trace is kept even so, and lists the failure.
static void check_launches(Runner *runner) {
    for (uint32_t i = 0; i < runner->results->kernels.count; i++) {
        const PlannedLaunch *launch = &runner->file.launches.items[i];
        const char *failure = runner->results->kernels.items[i].failure;
        if (failure)
            gs_raise(&runner->arena, GSIM_FAILED, "%s: '%.1000s' failed: %s", launch->ptx,
                     launch->entry, failure);
    }
}

static void run_file(void *context) {
    Runner *runner = context;
    Arena *arena = &runner->arena;
    const LaunchFile file = runner->file = gs_launch_file_read(arena, runner->run->launch_path);
    open_device(runner);
    for (uint32_t i = 0; i < file.warnings.count; i++)
        gs_device_warn(runner->device, "%s", file.warnings.items[i]);

    for (uint32_t i = 0; i < file.buffers.count; i++) place_buffer(runner, file.buffers.items[i]);
    for (uint32_t i = 0; i < file.launches.count; i++) submit(runner, &file.launches.items[i]);
    require(runner, (runner->results = gs_device_finish(runner->device, arena->error)));
    TraceWriter *writer = runner->writer;
    runner->writer = NULL;
    require(runner, !writer || gs_writer_finish(writer, arena->error));
    check_launches(runner);
    for (uint32_t i = 0; i < file.buffers.count && !runner->run->skips_saves; i++)
        gs_buffer_save(arena, file.buffers.items[i]);
    if (runner->results->stray_write)
        gs_raise(arena, GSIM_FAILED, "%s", runner->results->stray_write);
    for (uint32_t i = 0; i < file.buffers.count; i++) {
        gs_buffer_check(arena, file.buffers.items[i]);
        runner->checked_samples += file.buffers.items[i]->samples.count;
    }
}

gsim_results *gs_run_launch_file(const LaunchFileRun *run, gsim_error *error) {
    Runner runner = {.run = run, .output = fdopen(dup(run->output), "w")};
    if (!runner.output) {
        gs_error_set(error, GSIM_FAILED, "cannot open the kernels' output: %s", strerror(errno));
        return NULL;
    }
    const bool has_run = gs_arena_try(&runner.arena, error, run_file, &runner);
    if (runner.device) gs_device_leave(runner.device);
    gs_device_destroy(runner.device);
    if (runner.writer) gs_writer_discard(runner.writer);
    gs_arena_free(&runner.arena);
    fclose(runner.output);
    *run->checked_samples = runner.checked_samples;
    if (has_run) return runner.results;
    gsim_results_free(runner.results);
    return NULL;
}

bool gsim_recorder_run_ptx(gsim_recorder *recorder, const char *launch_path, const char *trace_path,
                           uint64_t *checked_samples, gsim_error *error) {
    LiveSettings settings;
    if (!gs_recording_settings(recorder, &settings, error)) return false;
    gsim_results *results = gs_run_launch_file(
        &(LaunchFileRun){&settings, launch_path, trace_path, recorder->output,
                         &recorder->was_signalled, .checked_samples = checked_samples},
        error);
    const bool has_run = results != NULL;
    gsim_results_free(results);
    return has_run;
}
