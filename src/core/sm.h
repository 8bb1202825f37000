// The state of one SM, shared by the files that step it: blocks.c, issue.c, lsu.c and reports.c.
//
// Warps are bits of 64-bit masks. A resident warp is in exactly one of: ready, the wheel,
// awaiting_data, awaiting_queue, awaiting_stores, awaiting_events, at_barrier, exiting.
#pragma once

#include "core/kernel.h"
#include "mem/l1.h"
#include "sched/warp_policy.h"
#include "sched/wheel.h"
#include "trace/cursor.h"

enum { MAX_SUBCORES = 8 };

typedef struct Warp {
    _Alignas(64) const TimedOperation *next, *segment_end;
    Cycle *scoreboard; // when each slot is ready; NEVER while memory owes it
    Cycle issue_at;    // the earliest, operands aside
    uint32_t loads;    // in flight, as are the stores
    uint32_t stores;
    uint8_t block, slot;   // its place in the SM, and its kernel's
    uint32_t poll_latency; // while it waits for an event: of the poll that will see it
    const Kernel *kernel;
    Counters *counters;
    WarpCursor cursor;
} Warp;

typedef struct Barrier {
    uint64_t waiting;
    uint8_t arrived, expected; // expected is 0 for all live warps
} Barrier;

typedef struct Block {
    uint64_t warps;
    uint32_t number; // in the grid
    Barrier barriers[BLOCK_BARRIERS];
    Bytes bytes; // its part of the trace
    Bytes scoreboards;
} Block;

// What an SM has of one kernel.
typedef struct Tenant {
    uint32_t blocks, undrained_blocks;
    uint32_t unfinished; // accesses in the queue, and stores in flight
} Tenant;

typedef struct Subcore {
    uint64_t warps;
    WarpPolicyState policy;
    Cycle pipe_free_at[PIPE_COUNT];
} Subcore;

// A memory operation in the queue of the load-store unit.
typedef struct QueuedAccess {
    const TimedOperation *operation;
    const LineUse *lines; // those still to look up; NULL if it needs the banks only
    uint16_t passes;
    uint8_t warp, line_count;
    uint8_t packet_kind, l1_use, slot;
} QueuedAccess;

// A load or atomic that has left the queue's head and still lacks lines.
typedef struct OpenLoad {
    const TimedOperation *operation;
    Cycle earliest;
    uint16_t missing; // when free, the next free one
    uint8_t warp;
} OpenLoad;

typedef struct Lsu {
    QueuedAccess *queue;
    LineUse *lines; // a ring in the queue's order
    OpenLoad *loads;
    uint32_t capacity, mask, head, count;
    uint32_t line_mask, next_line;
    uint16_t free_load;
    uint16_t head_tag; // a store's warp, or a load's place in `loads`
    bool head_begun, refused;
    Cycle free_at, banks_free_at;
    Divisor banks;
} Lsu;

typedef struct Sm {
    _Alignas(HOST_LINE_PAIR) uint64_t ready;
    uint64_t awaiting_data, awaiting_queue, awaiting_stores, awaiting_events, at_barrier, exiting,
        resident;
    uint64_t live;              // resident, and not yet exited
    uint64_t wants[PIPE_COUNT]; // by each warp's next operation
    const Config *config;
    Kernel *kernels; // by slot
    const WarpPolicy *policy;
    Unit *cluster;
    Worker *worker; // of the present turn
    Cycle due, exchange_at;
    Cycle barriers_free_at;
    uint32_t number, subcore_count, first_subcore;

    LinkEnd commands, reports;
    Bytes unsent; // reports, from `sent_bytes` on
    size_t sent_bytes;
    uint32_t commands_seen;
    bool has_reported_stall;
    uint64_t used_blocks, warps_started;
    uint64_t draining;  // a mask of the slots whose blocks here have all retired
    uint64_t l1_serial; // of the kernel for which the L1 was last emptied

    Lsu lsu;
    L1 l1;
    Subcore subcores[MAX_SUBCORES];
    Wheel wheel;
    uint64_t ages[SM_WARPS];
    Warp warps[SM_WARPS];
    Block *blocks;
    Tenant tenants[KERNEL_SLOTS];
} Sm;

// blocks.c
void gs_sm_start_block(Sm *sm, uint8_t slot, uint32_t block, Cycle now);
bool gs_sm_next_segment(Sm *sm, uint32_t warp, Cycle now);
void gs_sm_exit_warp(Sm *sm, uint32_t warp, Cycle now);
void gs_sm_arrive(Sm *sm, uint32_t warp, BarrierUse use, bool waits, Cycle now);

// reports.c
// Takes the dispatcher's commands and sends it reports. Returns when to do so again.
Cycle gs_sm_exchange(Sm *sm, Cycle now);
void gs_sm_report(Sm *sm, Packet report);
// Passes on the events of the access that the warp has just queued. Returns whether it must wait.
bool gs_sm_report_events(Sm *sm, uint32_t warp, const TimedOperation *operation);

// issue.c
void gs_sm_issue(Sm *sm, Cycle now);
// Moves warps on from the operation that they last issued, no sooner than `issue_at`.
void gs_sm_resume(Sm *sm, uint64_t warps, Cycle issue_at, Cycle now);
void gs_sm_deliver(Sm *sm, uint32_t warp, const TimedOperation *operation, Cycle ready_at,
                   Cycle now);

// lsu.c
void gs_lsu_init(Lsu *lsu, const Config *config, Arena *arena);
Layout gs_lsu_layout(const Sm *sm, const Warp *warp, const Access *access);
// Returns false if no lane takes part, so that nothing was queued.
bool gs_lsu_enqueue(Sm *sm, uint32_t warp, const TimedOperation *operation);
void gs_lsu_tick(Sm *sm, Cycle now);

static inline Cycle lsu_next(const Lsu *lsu) {
    return lsu->count && !lsu->refused ? lsu->free_at : NEVER;
}
