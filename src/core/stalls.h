// Accounts for every cycle of every warp, when detail is asked for.
//
// Nothing is done cycle by cycle. Before anything that would hide why a warp has been waiting, the
// time since it was last looked at is divided up by the moments at which each obstacle fell away.
#pragma once

#include "base/bytes.h"
#include "base/warp.h"
#include "sched/unit.h"
#include "stats/detail.h"

typedef struct WarpStalls {
    Cycle accounted_to;
    Cycle resumed_at, jump_from, miss_from; // since its last issue
    Stall after_issue;                      // the reason that goes with that operation
    uint32_t last_operation;
    uint64_t pending[STALL_COUNT]; // for its next operation
    Bytes producers;               // a Stall for each slot of its scoreboard
} WarpStalls;

typedef struct Stalls {
    Cycle queue_freed_at;
    uint32_t *load_issued_at; // by place among the open loads; the low bits of a cycle
    WarpStalls warps[SM_WARPS];
} Stalls;

// How things stood before an issue.
typedef struct IssueMark {
    uint32_t queued;
    uint64_t ideal_sectors, shared_passes, conflict_passes;
} IssueMark;

struct Sm;

// Fails the run if it returns false.
bool gs_stalls_start_warp(struct Sm *sm, uint32_t warp, Cycle now);
IssueMark gs_stalls_before_issue(struct Sm *sm, uint32_t warp, Cycle now);
void gs_stalls_after_issue(struct Sm *sm, uint32_t warp, IssueMark mark);
// Before a pipe is taken by something other than an issue.
void gs_stalls_settle(struct Sm *sm, uint64_t warps, Cycle now);
void gs_stalls_end_warp(struct Sm *sm, uint32_t warp, Cycle now);
void gs_stalls_note_latency(Counters *counters, uint32_t cycles);
