// Launches whose blocks execute inside the SMs, when and where the model places them.
#pragma once

#include "exec/views.h"
#include "lower/lower.h"
#include "ptx/run/grid.h"
#include "trace/source.h"
#include "trace/writer.h"

// What the live launches of one chip share. Destroy it after the chip.
typedef struct Live Live;

// `views` are the chip's (Gpu.views), and `workers` the engine's threads. NULL when out of memory.
Live *gs_live_create(Machine *machine, Views *views, uint32_t workers);
void gs_live_destroy(Live *live);

typedef struct LiveLaunch {
    const char *name;
    Grid grid; // what it points to must last until the source is closed
    const Lowered *lowered;
    TraceWriter *writer; // or NULL; with one, the outcome has the launch's contents
} LiveLaunch;

// Raises on failure.
WarpSource *gs_live_open(Live *live, const LiveLaunch *launch, Arena *arena);

// After the engine has failed, and before the source is closed: the fault of this launch, with its
// message, or FAULT_NONE if the failure was not its own.
Fault gs_live_fault(const WarpSource *source, gsim_error *error);
