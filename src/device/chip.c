// The chip under a device: builds it, gives it commands, and passes on warnings and failures.
#include "device/helper.h"

static void share_job(void *user, SharedJob job, void *context) {
    const Device *device = user;
    gs_engine_share(gs_commands_gpu(device->commands)->engine, job, context);
}

static bool build_simulation(Device *device, gsim_error *error) {
    const DeviceSettings *own = &device->settings;
    const SimulationSettings settings = {.config = &device->config,
                                         .options = own->engine,
                                         .cold = own->cold,
                                         .keeps_blocks = own->keeps_blocks,
                                         .name = own->name,
                                         .writer = own->writer,
                                         .hooks = device->command_hooks};
    device->machine.team = gs_team_create(own->engine.threads, share_job, device);
    if (!device->machine.team) return FAIL_NO_MEMORY(error);
    device->simulation = gs_simulation_create(&settings, error);
    if (device->simulation) device->commands = gs_simulation_commands(device->simulation);
    return device->simulation != NULL;
}

static bool reset_chip(Device *device, gsim_error *error) {
    if (device->fault) {
        gs_live_destroy(device->live);
        device->live = NULL;
    }
    return gs_commands_reset(device->commands, error);
}

static bool change_chip(Device *device, bool (*change)(Device *device, gsim_error *error)) {
    gsim_error error;
    ThreadState state;
    gs_set_aside_thread_state(&state);
    const bool has_changed = change(device, &error);
    gs_restore_thread_state(&state);
    if (!has_changed) break_device(device, &error);
    return has_changed;
}

bool gs_device_start(Device *device) {
    if (device->failure.status || device->fault == STATUS_FINISHED) return false;
    return device->simulation || change_chip(device, build_simulation);
}

static void note_warning(Device *device, const char *text) {
    const DeviceHooks *hooks = &device->settings.hooks;
    if (gs_simulation_warn(device->simulation, text) && hooks->warn) hooks->warn(hooks->user, text);
}

bool gs_device_begin(Device *device) {
    const DeviceHooks *hooks = &device->settings.hooks;
    if (!gs_device_start(device)) return false;
    if (device->has_begun || !hooks->begin) return true;
    device->has_begun = true;
    device->settings.writer = hooks->begin(hooks->user);
    if (device->settings.writer) gs_simulation_record(device->simulation, device->settings.writer);
    if (device->settings.warning) note_warning(device, device->settings.warning);
    return true;
}

Status gs_device_recover(Device *device) {
    REQUIRE(gs_device_begin(device) && change_chip(device, reset_chip), device->fault);
    device->fault = STATUS_OK;
    device->fault_was_reported = false;
    return STATUS_OK;
}

void gs_device_charge(Device *device, HostCall call) {
    if (device->queue.jobs) gs_note_thread(device);
    if (!device->settings.has_no_host) gs_commands_charge(device->commands, call);
    device->is_charged = true;
}

void gs_device_show(Device *device, const char *key) {
    if (gs_device_start(device)) gs_simulation_show(device->simulation, key);
}

void gs_device_warn(Device *device, const char *format, ...) {
    gsim_error text;
    va_list values;
    va_start(values, format);
    gs_error_set_list(&text, GSIM_OK, format, values);
    va_end(values);
    if (gs_device_begin(device)) note_warning(device, text.message);
}

Status gs_device_lacks(Device *device, const char *feature) {
    gs_device_warn(device, "%s is not supported", feature);
    return STATUS_UNSUPPORTED;
}

Status gs_queue_command(Device *device, const Command *command, void *job, CommandId *id) {
    gsim_error error;
    REQUIRE(gs_device_begin(device), device->fault);
    *id = gs_commands_submit(device->commands, command, job, &error);
    return *id ? STATUS_OK : break_device(device, &error);
}

void gs_report_failure(const Device *device, const char *kernel, const gsim_error *reason) {
    const DeviceHooks *hooks = &device->settings.hooks;
    if (hooks->report_failure) hooks->report_failure(hooks->user, kernel, reason);
}

void gs_queue_failure(Device *device, const char *kernel, const gsim_error *reason) {
    const Command command = {COMMAND_FAILED_LAUNCH, .failure = {kernel, reason->message,
                                                                reason->status == GSIM_BAD_INPUT}};
    gs_queue_command(device, &command, NULL, &(CommandId){0});
}

Status gs_queue_preload(Device *device, uint64_t address, uint64_t size) {
    return gs_queue_command(device,
                            &(Command){COMMAND_PRELOAD, .copy = {.address = address, .size = size}},
                            NULL, &(CommandId){0});
}

bool gs_is_other_thread(const Device *device) {
    return device->queue.has_submitter && !pthread_equal(device->queue.submitter, pthread_self());
}

void gs_note_thread(Device *device) {
    if (gs_is_other_thread(device)) gs_commands_note_race(device->commands);
}
