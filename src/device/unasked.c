// A host may wait with no call, by watching memory. So a thread runs the chip unasked once the host
// has been silent for a while. That makes a slow host inexact, and so the less likely it is that
// the host watches, the longer the while.
#include "device/wait.h"

#include "base/host.h"
#include "device/helper.h"

// In seconds. A host that has watched once will probably do so again.
static double patience(const Device *device) {
    static const double at_first[REACH_COUNT] = {FOREVER, 10, 1, 0.02},
                        again[REACH_COUNT] = {FOREVER, 0.1, 0.1, 0.001};
    const Reach reach = device->fault ? REACH_NONE : widest_reach(device);
    return device->stepping.has_run_unasked ? again[reach] : at_first[reach];
}

static void *run_unasked(void *argument) {
    Device *device = argument;
    Stepping *stepping = &device->stepping;
    gs_lock_take(&device->lock);
    while (!stepping->unasked.must_stop) {
        const double left =
            patience(device) - (stepping->waiters ? 0 : gs_host_seconds() - stepping->last_call);
        if (left > 0) {
            gs_lock_sleep(&device->lock, &stepping->unasked.bell, left);
            continue;
        }
        stepping->has_run_unasked = true;
        gs_advance_unasked(device);
        gs_lock_pass(&device->lock);
    }
    gs_lock_drop(&device->lock);
    return NULL;
}

Status gs_expect_watching(Device *device, Reach reach) {
    if (reach <= widest_reach(device)) return STATUS_OK;
    // So short a patience may run out in one run and not in the next.
    if (reach == REACH_HOST) gs_commands_note_race(device->commands);
    gs_bell_ring(&device->stepping.unasked.bell);
    return gs_helper_start(device, &device->stepping.unasked, run_unasked);
}

void gs_note_call(Device *device) {
    if (widest_reach(device)) device->stepping.last_call = gs_host_seconds();
}
