// A GPU as a program sees it: memory, code, streams and graphs, over a chip that runs in simulated
// time. Both CUDA APIs and launch files go through here.
//
// The host has a simulated clock, which each call moves on. Work is only queued when it is
// submitted, and the chip runs in the calls that wait or query.
#pragma once

#include "report/results.h"
#include "sched/engine.h"
#include "trace/writer.h"

#include <gsim/gsim.h>
#include <stdatomic.h>

typedef struct Device Device;

typedef struct RunProgress {
    uint64_t gpu_nanoseconds, ended_launches;
    uint64_t done_warps,
        given_warps; // of the launches so far; what the program will add is unknown
} RunProgress;

// Each may be NULL. They are called with the device entered, on whichever thread has it.
typedef struct DeviceHooks {
    void *user;
    // Once, before the first work or warning. Returns the writer, if the run is to be recorded.
    TraceWriter *(*begin)(void *user);
    // Once for each text. It is also kept in the results and the trace.
    void (*warn)(void *user, const char *text);
    // A launch was refused or has faulted. It is also listed in the results and the trace.
    void (*report_failure)(void *user, const char *kernel, const gsim_error *reason);
    // With choice.kill: the last chosen launch has ended, and the program is to end.
    void (*has_enough)(void *user);
    // After each short stretch of simulation. Returning false cancels the run.
    bool (*progress)(void *user, const RunProgress *so_far);
    // Before and after gsim waits in real time for the program to do something.
    void (*idle)(void *user, bool is_idle);
    // Calls a host function of the program. The device is not entered for this one.
    void (*call_host)(void *user, void (*function)(void *), void *argument, uint64_t nanoseconds);
    // Adds the names of the ranges that the calling thread is in, each with RANGE_END after it.
    void (*list_ranges)(Bytes *names);
} DeviceHooks;

typedef struct DeviceSettings {
    const char *name;     // for the results; it must last
    EngineOptions engine; // with a count of threads that is not 0
    bool cold, keeps_blocks;
    gsim_launch_choice choice; // of the launches to time; the others only execute
    bool has_no_host;          // launches follow each other with no gap
    bool host_reads_clock;     // the program is shown the time that its calls take
    gsim_code code;
    const char *warning;             // to give after the hook `begin`, or NULL
    bool shows_lines;                // so that they are worth finding
    uint64_t instruction_limit;      // per launch, or 0
    TraceWriter *writer;             // or NULL; the caller finishes it after gs_device_finish
    FILE *output, *messages;         // for printf and assert in kernels
    const atomic_bool *is_cancelled; // or NULL
    DeviceHooks hooks;
} DeviceSettings;

// Copies both. A process has one device at a time, since device memory lies at a fixed address.
Device *gs_device_create(const Config *config, const DeviceSettings *settings, gsim_error *error);
// Drops whatever is still pending, and frees memory and libraries. It must not be entered.
void gs_device_destroy(Device *device);

// All else that takes a device is called between these two, which may nest. Threads get their turns
// in the order in which they came. Leaving returns the host's simulated clock, in nanoseconds.
void gs_device_enter(Device *device);
uint64_t gs_device_leave(Device *device);

// Runs all that is pending, and gives the results, which the caller then owns. The device takes no
// work after this. NULL if gsim itself failed at some point, as against a kernel.
Results *gs_device_finish(Device *device, gsim_error *error);

void gs_device_warn(Device *device, const char *format, ...) PRINTF_LIKE(2);
