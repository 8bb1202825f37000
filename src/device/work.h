// What streams and graphs hold: launches, copies, fills, events and calls to the host.
#pragma once

#include "base/bytes.h"
#include "trace/command.h"

typedef struct LoadedKernel LoadedKernel;

// The Edges that something has to follow. All zeroes follows nothing.
typedef Bytes Order;

// Numbered as in CUDA.
typedef enum CachePreference {
    PREFER_NONE,
    PREFER_SHARED,
    PREFER_L1,
    PREFER_EQUAL
} CachePreference;

// How the L2 is to treat a range of addresses. Laid out as in CUDA.
typedef struct L2Window {
    uint64_t base, bytes;
    float hit_ratio;
    AccessProperty on_hit, on_miss;
} L2Window;

// What can be asked for a launch, and in part for all those of a stream. All zeroes asks nothing.
typedef struct Attributes {
    bool has_priority, has_window, has_carve_out;
    int32_t priority; // lower is more urgent
    L2Window window;
    uint32_t carve_out;  // a percentage
    uint32_t cluster[3]; // zeroes if it names none
    bool is_cooperative;
    bool is_programmatic;          // it may start once the launch before it has triggered
    const void *trigger_events[2]; // handles to record for this launch's trigger, or NULL
    uint32_t wait_policy;          // how a host thread passes a wait, which takes no simulated time
} Attributes;

typedef struct KernelLaunch {
    const void *kernel; // a handle
    uint32_t grid[3], block[3];
    uint64_t dynamic_shared;
    Attributes attributes;
    Bytes parameters;
    const char *stand_in; // as in a Command. It must last
} KernelLaunch;

// Rows of bytes, in slices.
typedef struct Rows {
    uint64_t address, pitch, slice_pitch;
} Rows;

typedef enum Migration { MIGRATES_NOT, MIGRATES_TO_DEVICE, MIGRATES_TO_HOST } Migration;

// A copy, or with `fill_bytes` a fill.
typedef struct Transfer {
    Rows to, from;
    uint64_t width, height, depth;
    uint32_t fill, fill_bytes;
    bool is_staged;      // `from` is a copy of the program's bytes, which goes with the work
    bool has_moved;      // its bytes are in place already, and only its time is left to pass
    Migration migration; // of a prefetch, whose two sides are the same
} Transfer;

static inline uint64_t transfer_bytes(const Transfer *transfer) {
    return transfer->width * transfer->height * transfer->depth;
}

static inline bool moves_nothing(const Transfer *transfer) {
    return !transfer->width || !transfer->height || !transfer->depth;
}

typedef void (*Callback)(void *stream, int fault, void *user);

// A function, or else a callback, which is also told its stream and the device's fault.
typedef struct HostFunction {
    void (*function)(void *user);
    void *user;
    Callback callback;
    void *stream;
} HostFunction;

typedef enum WorkKind {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_TRANSFER,
    WORK_HOST,
    WORK_GRAPH,
    WORK_RECORD,
    WORK_WAIT,
    WORK_FREE
} WorkKind;

typedef struct Work {
    WorkKind kind;
    KernelLaunch launch;
    Transfer transfer;
    HostFunction host;
    struct Graph *graph;
    const void *event; // a handle
    uint64_t free_id;
    struct GraphMemory *memory; // that a graph's node allocates, or else frees
    bool frees_memory;

} Work;

// How likely it is that the host waits for a piece of work with no call, by watching memory.
typedef enum Reach {
    REACH_NONE,
    REACH_WRITES,  // it may write memory that the host can read
    REACH_MANAGED, // a kernel that may signal through managed memory
    REACH_HOST,    // a host function, or a kernel that may use the host's own memory
    REACH_COUNT
} Reach;

// When a graph's node lets one that depends on it go.
typedef enum EdgePort { PORT_END, PORT_TRIGGER, PORT_START, PORT_PROGRAMMATIC_START } EdgePort;

typedef struct Dependencies {
    Bytes nodes; // a list
    Bytes ports; // a byte for each
} Dependencies;

// Where a capture has got to.
typedef struct Capture {
    struct Graph *graph;
    Dependencies last;
} Capture;
