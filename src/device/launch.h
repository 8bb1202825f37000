// Checks a launch, and lists it if it is refused.
#pragma once

#include "device/kernel.h"
#include "device/stream.h"

// Where a launch's arguments are: each by itself, or else packed in a buffer.
typedef struct Arguments {
    void **each;
    const void *buffer;
    size_t size;
} Arguments;

// Whether the device can take it. The error says why not.
Status gs_launch_check(Device *device, const KernelLaunch *launch, gsim_error *error);
// Checks it, and fills in its parameters. A refusal is listed as a failed launch.
Status gs_launch_describe(Device *device, KernelLaunch *launch, Arguments arguments);
// Lists a failed launch, and returns the status.
Status gs_launch_refuse(Device *device, const void *kernel, Status status, const gsim_error *error);

// submit.c
Status gs_launch(Device *device, KernelLaunch launch, Arguments arguments, Stream *stream);

// selection.c: which launches are timed. The others only execute.
bool gs_selection_open(Device *device, gsim_error *error);
void gs_selection_close(Device *device);
bool gs_choose_launch(Device *device, LoadedKernel *kernel);
// Whether the last launch that is wanted has been chosen, and the program is to end after it.
bool gs_selection_is_ending(const Device *device);
Status gs_set_profiler_range(Device *device, bool is_inside);
