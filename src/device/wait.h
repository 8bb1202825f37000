// Running the chip: in calls that wait or query, and unasked for a host that watches memory.
//
// Other threads get the device between steps, so nothing that was looked up before one of these
// calls may be used after it.
#pragma once

#include "device/queue.h"

// Each returns the device's fault.
Status gs_wait(Device *device, Edges edges);
Status gs_wait_for_device(Device *device);
// Or STATUS_NOT_READY.
Status gs_query(Device *device, Edges edges);
// Succeeds once nothing is pending, whether or not there has been a fault.
Status gs_wait_until_idle(Device *device);
// Runs the chip up to the host's clock.
void gs_catch_up(Device *device);
// At the end of the run.
void gs_drain(Device *device);
// After a submission, whose work ends at `edges`: holds the host back if too much is pending, and
// ends the program if its last chosen launch has come.
Status gs_after_submitting(Device *device, Edges edges);
// For each call. A host that watches memory may go on making calls, none of which waits.
void gs_keep_pace(Device *device);
// One step unasked, or a short sleep if none can be made.
void gs_advance_unasked(Device *device);

// unasked.c
// Work of this reach is about to be submitted.
Status gs_expect_watching(Device *device, Reach reach);
void gs_note_call(Device *device);

// host_calls.c
// Has the function called on its own thread, and then releases the command, unless that is 0.
bool gs_call_host(Device *device, const HostFunction *work, CommandId command, gsim_error *error);
bool gs_is_in_host_function(const Device *device);
static inline bool has_host_calls(const Device *device) {
    return fifo_size(&device->stepping.host_calls) != 0;
}
