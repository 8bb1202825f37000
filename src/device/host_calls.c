// Calls the program's host functions, one at a time, on a thread of their own.
#include "device/wait.h"

#include "base/host.h"
#include "device/helper.h"

typedef struct PendingCall {
    HostFunction work;
    CommandId command;
    uint64_t nanoseconds;
    Status fault;
} PendingCall;

static void make_call(void *argument) {
    const PendingCall *call = argument;
    if (call->work.callback)
        call->work.callback(call->work.stream, (int)call->fault, call->work.user);
    else
        call->work.function(call->work.user);
}

static void *make_calls(void *argument) {
    Device *device = argument;
    const DeviceHooks *hooks = &device->settings.hooks;
    Stepping *stepping = &device->stepping;
    gs_lock_take(&device->lock);
    while (!stepping->caller.must_stop) {
        if (!has_host_calls(device)) {
            gs_lock_sleep(&device->lock, &stepping->caller.bell, FOREVER);
            continue;
        }
        PendingCall call;
        memcpy(&call, fifo_front(&stepping->host_calls), sizeof call);
        call.fault = call.command ? STATUS_OK : device->fault;
        gs_lock_drop(&device->lock);
        if (hooks->call_host)
            hooks->call_host(hooks->user, make_call, &call, call.nanoseconds);
        else
            make_call(&call);
        gs_lock_take(&device->lock);
        fifo_pop(&stepping->host_calls, sizeof call);
        if (call.command && device->commands) gs_commands_release(device->commands, call.command);
        gs_bell_ring(&stepping->news);
    }
    gs_lock_drop(&device->lock);
    return NULL;
}

bool gs_call_host(Device *device, const HostFunction *work, CommandId command, gsim_error *error) {
    Stepping *stepping = &device->stepping;
    if (gs_helper_start(device, &stepping->caller, make_calls))
        return *error = device->failure, false;
    const PendingCall call = {
        *work, command, .nanoseconds = nanoseconds_of(gs_commands_gpu_time(device->commands))};
    fifo_push(&stepping->host_calls, &call, sizeof call);
    stepping->called_at = gs_host_seconds();
    gs_bell_ring(&stepping->caller.bell);
    return !stepping->host_calls.bytes.failed || FAIL_NO_MEMORY(error);
}

bool gs_is_in_host_function(const Device *device) {
    const Helper *caller = &device->stepping.caller;
    return caller->is_started && pthread_equal(caller->thread, pthread_self());
}
