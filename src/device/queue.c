#include "device/queue.h"

#include "core/occupancy.h"
#include "device/compare.h"
#include "device/launch.h"
#include "device/managed.h"
#include "device/memory.h"
#include "device/transfer.h"
#include "device/wait.h"

enum { WORKSPACE_BYTES = 4096 };

// Work that has been submitted, with all that it needs: the program may change the rest meanwhile.
typedef struct Job {
    Work work;
    CommandId id; // 0 until its turn has come
    Reach reach;
    bool is_timed, is_compared;
    LoadedKernel *kernel;
    Grid grid;
} Job;

static bool give_workspace(Device *device, Job *job, gsim_error *error) {
    if (!job->work.launch.attributes.is_cooperative) return true;
    job->grid.workspace = gs_space_allocate(&device->machine.space, WORKSPACE_BYTES,
                                            ALLOCATION_ALIGNMENT, ALLOCATION_VARIABLE);
    return job->grid.workspace ||
           FAIL(error, GSIM_FAILED, "the device has no memory left for a cooperative launch");
}

static WarpSource *open_launch(void *user, void *work, Command *command, Arena *arena) {
    Device *device = user;
    Job *job = work;
    (void)command;
    if (!device->live)
        device->live = gs_live_create(&device->machine, &gs_commands_gpu(device->commands)->views,
                                      device->settings.engine.threads);
    if (!device->live) gs_raise_no_memory(arena);
    if (!give_workspace(device, job, arena->error)) gs_reraise(arena);
    const LiveLaunch launch = {job->kernel->name, job->grid, &job->kernel->lowered,
                               device->settings.writer};
    return gs_live_open(device->live, &launch, arena);
}

static bool is_to_blame(void *user, void *work, WarpSource *source, gsim_error *error) {
    Device *device = user;
    device->queue.fault = gs_live_fault(source, error);
    if (device->queue.fault && device->queue.fault != FAULT_HOST)
        gs_report_failure(device, ((const Job *)work)->kernel->name, error);
    return device->queue.fault != FAULT_NONE;
}

static bool execute_untimed(Device *device, Job *job, gsim_error *error) {
    Queue *queue = &device->queue;
    const bool is_too_late =
        gs_selection_is_ending(device) && device->selection.ended == device->selection.chosen;
    queue->untimed_launches++;
    if (!job->is_compared && (device->settings.choice.drop_others || is_too_late)) return true;
    device->machine.clock =
        gs_commands_gpu_time(device->commands) / period_of(device->config.clock_core);
    queue->fault = !give_workspace(device, job, error) ? FAULT_HOST
                   : job->is_compared ? gs_compare_launch(device, job->kernel, &job->grid, error)
                                      : gs_grid_run(&device->machine, &job->grid, error);
    if (queue->fault) queue->untimed_culprit = job->kernel;
    return !queue->fault;
}

static Performed perform(void *user, void *work, CommandId id, gsim_error *error) {
    Device *device = user;
    Job *job = work;
    job->id = id;
    switch (job->work.kind) {
    case WORK_KERNEL: return execute_untimed(device, job, error) ? PERFORM_DONE : PERFORM_FAILED;
    case WORK_TRANSFER: gs_transfer_move(&job->work.transfer); break;
    case WORK_FREE: gs_free_now(device, job->work.free_id); break;
    case WORK_HOST:
        return gs_call_host(device, &job->work.host, id, error) ? PERFORM_HELD : PERFORM_FAILED;
    default: break;
    }
    return PERFORM_DONE;
}

static void end_job(void *user, void *work, Time time, const gsim_error *failure) {
    Device *device = user;
    Job *job = work;
    AddressSpace *space = &device->machine.space;
    if (job->work.kind == WORK_RECORD) gs_event_complete(device, job->work.event, job->id, time);
    // A callback, unlike a host function, is also called after a fault.
    if (failure && job->work.host.callback && !job->id && device->fault != STATUS_FINISHED)
        gs_call_host(device, &job->work.host, 0, &(gsim_error){0});
    if (job->grid.workspace) gs_space_free(space, gs_space_find(space, job->grid.workspace, 1));
    device->selection.ended += job->is_timed || job->is_compared;
    device->queue.by_reach[job->reach]--;
    device->queue.jobs--;
    release_work(device, &job->work);
    free(job);
}

CommandHooks gs_queue_hooks(Device *device) {
    return (CommandHooks){device, open_launch, perform, is_to_blame, end_job};
}

static Status lower(Device *device, LoadedKernel *kernel) {
    gsim_error error;
    if (kernel->is_lowered) return STATUS_OK;
    if (kernel->code.machine
            ? !gs_time_machine_code(&kernel->lowered, &kernel->code, &error)
            : !gs_lower(&kernel->lowered, &kernel->code, kernel->registers, &error)) {
        gs_error_prefix(&error, "%.1000s: ", kernel->name);
        return break_device(device, &error);
    }
    kernel->is_lowered = true;
    if (device->settings.writer)
        kernel->trace_number =
            gs_writer_add_kernel(device->settings.writer, kernel->name, &kernel->lowered.program);
    return STATUS_OK;
}

// A graph's launch is checked again, since its kernel may have been changed or unloaded.
static Status plan_launch(Device *device, Job *job, Origin origin, Command *command) {
    const KernelLaunch *launch = &job->work.launch;
    gsim_error error;
    const Status refusal =
        origin.route == ROUTE_GRAPH ? gs_launch_check(device, launch, &error) : STATUS_OK;
    if (refusal) return gs_launch_refuse(device, launch->kernel, refusal, &error);
    LoadedKernel *kernel = job->kernel = find_handle(device, HANDLE_KERNEL, launch->kernel);
    const LaunchShape shape = gs_launch_shape(launch, kernel);
    const LaunchHints hints = gs_launch_hints(device, &launch->attributes, kernel);
    job->grid = (Grid){.code = &kernel->code,
                       .shape = shape,
                       .parameters = launch->parameters.data,
                       .resident_blocks = gs_resident_blocks(&device->config, &shape, &hints)};
    job->reach = gs_launch_reach(device, kernel, &launch->parameters);
    *(device->settings.code == GSIM_CODE_BOTH ? &job->is_compared : &job->is_timed) =
        gs_choose_launch(device, kernel);
    if (!job->is_timed) return gs_assume_pages_fetched(device), STATUS_OK;
    TRY(lower(device, kernel));
    command->kind = COMMAND_LAUNCH;
    command->launch =
        (__typeof__(command->launch)){.kernel = kernel->trace_number,
                                      .code = kernel->code.machine ? CODE_SASS : CODE_PTX,
                                      .shape = shape,
                                      .is_cooperative = launch->attributes.is_cooperative,
                                      .name = kernel->name,
                                      .stand_in = launch->stand_in,
                                      .route = origin.route,
                                      .priority = (uint32_t)-origin.priority,
                                      .hints = hints};
    return STATUS_OK;
}

static Status plan(Device *device, Job *job, Origin origin, Command *command) {
    if (job->work.kind == WORK_KERNEL) TRY(plan_launch(device, job, origin, command));
    if (job->work.kind == WORK_TRANSFER) {
        job->reach = gs_transfer_reach(device, &job->work.transfer);
        gs_transfer_plan(device, &job->work.transfer, command);
    } else if (job->work.kind == WORK_HOST) {
        job->reach = REACH_HOST;
        command->kind = COMMAND_HOST_FUNCTION;
    }
    if (origin.route == ROUTE_STREAM)
        gs_device_charge(device, command->kind == COMMAND_MARK ? CALL_PLAIN : CALL_LAUNCH);
    return gs_expect_watching(device, job->reach);
}

// From here on the job is the command processor's, which hands it back to end_job.
static Status submit_job(Device *device, Job *job, Origin origin, Edges edges, CommandId *id) {
    Command command = {COMMAND_MARK, origin.stream, .edges = edges};
    Status status = job->work.kind == WORK_KERNEL || job->work.kind == WORK_TRANSFER
                        ? gs_announce_pages(device)
                        : STATUS_OK;
    if (!status) status = plan(device, job, origin, &command);
    device->queue.jobs++;
    device->queue.by_reach[job->reach]++;
    Bytes ranges = {0};
    if (command.kind == COMMAND_LAUNCH && device->settings.hooks.list_ranges)
        device->settings.hooks.list_ranges(&ranges);
    if (ranges.size) put_bytes(&ranges, "", 1);
    if (ranges.size && !ranges.failed) command.launch.ranges = (const char *)ranges.data;
    if (!status) status = gs_queue_command(device, &command, job, id);
    gs_bytes_free(&ranges);
    if (status) end_job(device, job, 0, NULL);
    return status;
}

Status gs_queue_work(Device *device, Work *work, Origin origin, Order *order) {
    if (work->kind == WORK_NOTHING) return STATUS_OK;
    if (work->kind == WORK_WAIT)
        return gs_order_add(device, order, gs_event_edge(device, work->event));
    Job *job = gs_device_begin(device) && !device->fault ? malloc(sizeof *job) : NULL;
    if (!job) return release_work(device, work), device->fault ? device->fault : STATUS_NO_MEMORY;
    *job = (Job){.work = *work};
    Edge end = {.kind = EDGE_END};
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): end_job frees it
    TRY(submit_job(device, job, origin, edges_of(order), &end.command));
    if (work->kind == WORK_RECORD) gs_event_expect(device, work->event, end);
    gs_note_thread(device);
    device->queue.has_submitter = true;
    device->queue.submitter = pthread_self();
    device->stepping.stuck_seconds = 0;
    gs_bell_ring(&device->stepping.news);
    order->size = 0;
    return gs_order_add(device, order, end);
}
