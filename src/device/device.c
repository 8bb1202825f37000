// A device from its creation to its end, and the way that calls come in and go out.
#include "device/helper.h"
#include "device/launch.h"
#include "device/queue.h"
#include "device/stream.h"
#include "device/wait.h"

static void report_stray(void *user, Stray kind, const char *text) {
    Device *device = user;
    gs_device_warn(device, "%s", text);
    if (kind == STRAY_WRITE) gs_simulation_note_stray_write(device->simulation, text);
}

Device *gs_device_create(const Config *config, const DeviceSettings *settings, gsim_error *error) {
    Device *device = calloc(1, sizeof *device);
    if (!device) return (void)FAIL_NO_MEMORY(error), NULL;
    device->config = *config;
    device->settings = *settings;

    Machine *machine = &device->machine;
    *machine = gs_machine_of(config->gpu_memory, (uint32_t)config->gpu_sms, sm_warp_places(config),
                             (uint32_t)config->clock_core);
    device->command_hooks = gs_queue_hooks(device);
    gs_settings_reset(device);
    machine->output = settings->output;
    machine->messages = settings->messages;
    machine->instruction_limit = settings->instruction_limit;
    machine->is_cancelled = settings->is_cancelled;
    machine->report_stray = report_stray;
    machine->user = device;
    if (gs_selection_open(device, error) &&
        (!gs_stream_create(device, &device->legacy_stream, 0, 0) || FAIL_NO_MEMORY(error)))
        return device;
    gs_device_destroy(device);
    return NULL;
}

void gs_device_enter(Device *device) {
    gs_lock_take(&device->lock);
}

uint64_t gs_device_leave(Device *device) {
    if (device->lock.depth == 1 && device->commands) {
        if (!device->is_charged) gs_device_charge(device, CALL_PLAIN);
        if (!device->is_looking_on) {
            gs_keep_pace(device);
            gs_note_call(device);
        }
        device->is_charged = device->is_looking_on = false;
    }
    const Time now = device->commands ? gs_commands_host_time(device->commands) : 0;
    gs_lock_drop(&device->lock);
    return nanoseconds_of(now);
}

Results *gs_device_finish(Device *device, gsim_error *error) {
    if (device->stepping.is_stepping || device->fault == STATUS_FINISHED)
        return gs_error_set(error, GSIM_CANCELLED,
                            "the program ended in the middle of a CUDA call"),
               NULL;
    device->is_finishing = true;
    if (gs_device_start(device)) gs_drain(device);
    if (device->failure.status) return *error = device->failure, NULL;
    Results *results = gs_simulation_finish(device->simulation, error);
    device->simulation = NULL;
    device->commands = NULL;
    device->fault = STATUS_FINISHED;
    return results;
}

void gs_device_destroy(Device *device) {
    if (!device) return;
    gs_helper_stop(device, &device->stepping.unasked);
    gs_helper_stop(device, &device->stepping.caller);
    device->fault = STATUS_FINISHED;
    gs_simulation_free(device->simulation);
    gs_live_destroy(device->live);
    gs_team_destroy(device->machine.team);
    while (device->libraries.size) gs_library_free(device, list_at(&device->libraries, 0));
    while (device->streams.size) gs_stream_free(device, list_at(&device->streams, 0));
    gs_selection_close(device);
    gs_bytes_free(&device->managed.changes);
    gs_space_destroy(&device->machine.space);
    gs_bytes_free(&device->machine.textures);
    gs_bytes_free(&device->libraries);
    gs_bytes_free(&device->streams);
    gs_bytes_free(&device->pending_frees);
    gs_bytes_free(&device->graph_memory);
    gs_bytes_free(&device->orphans);
    gs_bytes_free(&device->stepping.host_calls.bytes);
    free(device);
}
