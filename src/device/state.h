// What a device holds, for this folder and for the APIs over it.
#pragma once

#include "base/fifo.h"
#include "device/device.h"
#include "device/handles.h"
#include "device/lock.h"
#include "device/status.h"
#include "device/work.h"
#include "live/live.h"
#include "run/simulation.h"

#include <regex.h>
#include <stdlib.h>

enum {
    PORTABLE_CLUSTER_BLOCKS = 8,
    ALLOCATION_ALIGNMENT = 512,
    DEFAULT_SHARED_LIMIT = 48 * 1024,
    LEAST_PRIORITY = 0,
    GREATEST_PRIORITY = -5,
    LARGEST_WINDOW = 128 * 1024 * 1024 - 4096,
};

// Numbered as in CUDA.
typedef enum Limit {
    LIMIT_STACK,
    LIMIT_PRINTF,
    LIMIT_HEAP,
    LIMIT_SYNC_DEPTH,
    LIMIT_PENDING_LAUNCHES,
    LIMIT_FETCH_SIZE,
    LIMIT_PERSISTING,
    LIMIT_COUNT
} Limit;

// Which launches are timed.
typedef struct Selection {
    regex_t pattern; // if the choice has one
    uint64_t matched, chosen, ended;
    bool is_in_range; // of the profiler
} Selection;

// A thread of gsim's own, which sleeps on its bell while it has nothing to do.
typedef struct Helper {
    pthread_t thread;
    bool is_started, must_stop;
    Bell bell;
} Helper;

// The work that has been submitted and has not ended.
typedef struct Queue {
    uint64_t jobs, staged_bytes;
    uint64_t by_reach[REACH_COUNT];
    uint64_t untimed_launches; // that have ended
    bool has_submitter;
    pthread_t submitter;

    // Why the chip is failing, once a hook has said.
    Fault fault;
    const LoadedKernel *untimed_culprit;
} Queue;

// What the threads that run the chip know of each other, and of the program.
typedef struct Stepping {
    uint32_t waiters;
    bool is_stepping;
    bool has_run_unasked;
    bool has_company; // the program had other threads at the last standstill, or may have had
    double last_call; // these are in real time
    double stuck_seconds;
    uint32_t calls_since_step;
    Bell news; // of work that was submitted, or a host function that has returned
    Helper unasked;

    Helper caller;    // of host functions
    Fifo host_calls;  // which have not returned
    double called_at; // when the newest was due
} Stepping;

// For pages.c.
typedef struct ManagedMemory {
    Bytes changes; // PageChanges that are yet to be submitted
    long host_faults;
    bool is_blind; // to the host's touches
} ManagedMemory;

struct Device {
    Config config;
    DeviceSettings settings;
    FairLock lock;
    Machine machine;
    Simulation *simulation; // NULL until the first call that costs time
    CommandProcessor *commands;
    CommandHooks command_hooks;
    Live *live;
    Queue queue;
    Stepping stepping;
    Selection selection;
    ManagedMemory managed;

    Status fault; // of a kernel; every later call returns it
    bool has_begun, fault_was_reported, is_finishing;
    bool is_charged;    // for the present call
    bool is_looking_on; // the call in hand only watches what another thread does
    gsim_error failure; // of gsim itself

    Handles handles;
    Bytes libraries, streams, graph_memory; // lists
    Bytes pending_frees;
    size_t taken_textures; // no place before this in the machine's table is free
    struct Stream *legacy_stream;
    Order orphans; // the work of blocking streams that have been destroyed
    uint64_t last_stream_id, last_free_id;
    void *primary_context;

    unsigned flags;
    CachePreference cache_preference;
    uint64_t limits[LIMIT_COUNT];
    uint32_t persisting_resets, captures;
    bool has_estimated_registers, has_met_rounding; // so that each is warned of once
    Reach planted;                                  // by pointers in small copies to the device
};

static inline uint64_t nanoseconds_of(Time time) {
    return time / NANOSECOND;
}

static inline void *find_handle(const Device *device, HandleKind kind, const void *key) {
    return gs_handle_find(&device->handles, kind, key);
}

static inline void release_work(Device *device, Work *work) {
    gs_bytes_free(&work->launch.parameters);
    if (!work->transfer.is_staged) return;
    device->queue.staged_bytes -= transfer_bytes(&work->transfer);
    free(host_pointer(work->transfer.from.address));
    work->transfer.is_staged = false;
}

// There will be no results.
static inline Status break_device(Device *device, const gsim_error *error) {
    if (!device->failure.status) device->failure = *error;
    return device->fault = STATUS_GSIM_FAILED;
}

// Of the pending work.
static inline Reach widest_reach(const Device *device) {
    Reach reach = REACH_COUNT - 1;
    while (reach && !device->queue.by_reach[reach]) reach--;
    return reach;
}

// chip.c
// Moves the host's clock. A call that has not been charged for by its end costs CALL_PLAIN.
void gs_device_charge(Device *device, HostCall call);
// Builds the chip, unless that has been done. False if the device can run nothing.
bool gs_device_start(Device *device);
// The same, for when there is a command or a warning for the results.
bool gs_device_begin(Device *device);
// With nothing pending: empties the caches, and clears a fault.
Status gs_device_recover(Device *device);
// The program is being told the value of this option.
void gs_device_show(Device *device, const char *key);
// Warns, once for each text.
Status gs_device_lacks(Device *device, const char *feature);
// `job` is for the hooks, or NULL.
Status gs_queue_command(Device *device, const Command *command, void *job, CommandId *id);
void gs_queue_failure(Device *device, const char *kernel, const gsim_error *reason);
// The next launch finds these bytes in the L2, as far as they fit.
Status gs_queue_preload(Device *device, uint64_t address, uint64_t size);
void gs_report_failure(const Device *device, const char *kernel, const gsim_error *reason);
// A run is not repeatable if this is not the thread that has submitted the work so far.
void gs_note_thread(Device *device);
// Than the one that last submitted work.
bool gs_is_other_thread(const Device *device);

// context.c. All contexts share one address space.
Status gs_context_create(Device *device, void **context);
Status gs_context_primary(Device *device, void **context);
Status gs_context_destroy(Device *device, void *context);
Status gs_device_reset(Device *device);

// settings.c
void gs_settings_reset(Device *device);
Status gs_limit_set(Device *device, Limit limit, uint64_t value);
Status gs_limit_get(const Device *device, size_t *value, Limit limit);
// They are CUDA's, and say how the host's threads wait, which takes no simulated time.
Status gs_device_set_flags(Device *device, unsigned flags);
Status gs_device_prefer(Device *device, CachePreference preference);
Status gs_reset_persisting(Device *device);
uint64_t gs_shared_limit(const Config *config); // per block, for a kernel that opts in
uint64_t gs_most_persisting(const Config *config);
