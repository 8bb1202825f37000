// The program's end of api/program/protocol.h: what it is told by the gsim that started it, and
// what it tells that one, its terminal and its own clocks. Only the last two groups need no lock.
#pragma once

#include "api/program/protocol.h"
#include "device/device.h"
#include "trace/writer.h"

// Call it once. With no parent, gives the built-in device. Gives NULL if there are no settings, and
// has then reported why.
const LiveSettings *gs_parent_connect(gsim_error *error);
// Makes this the run's one process. Returns NULL unless the run is recorded.
TraceWriter *gs_parent_claim(void);
// There will be no results and no trace. The program may go on.
void gs_parent_fail(const gsim_error *error);
// Sends the results, and seals and frees the trace. Either may be NULL.
void gs_parent_finish(const gsim_results *results, TraceWriter *writer);
// Between the slices of a wait. Ends the process if the parent has gone.
void gs_parent_progress(const RunProgress *so_far);

// Around each call of the API, outside the lock. They nest. clock/hooks.h says what they are for.
void gs_parent_enter(void);
void gs_parent_leave(uint64_t host_nanoseconds);

// Around a host function of the program. The second takes what the first gave.
uint32_t gs_parent_suspend(uint64_t nanoseconds);
void gs_parent_resume(uint32_t depth);
// Around waiting in real time for the program to do something.
void gs_parent_idle(bool is_idle);
