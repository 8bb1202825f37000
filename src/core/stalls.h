// Accounts for every cycle of every warp, when detail is asked for.
//
// Nothing is done cycle by cycle. When a warp issues, the time since it last did is divided up by
// the moments at which each obstacle fell away. After those, it was either throttled by its pipe or
// not selected, and each pipe keeps a running total of the cycles for which it has throttled.
#pragma once

#include "base/warp.h"
#include "core/kernel.h"
#include "core/warp_set.h"

enum { MAX_SUBCORES = 8 };

typedef struct Throttle {
    Cycle until;
    uint64_t total;
} Throttle;

typedef struct WarpStalls {
    _Alignas(HOST_LINE_BYTES) Cycle accounted_to;
    Cycle resumed_at, jump_from, miss_from; // since its last issue
    Throttle seen;                          // its pipe's, when it was first passed over
    uint8_t *producers;                     // a Stall for each cell of its scoreboard
    uint32_t last_operation;
    uint8_t after_issue; // the Stall that goes with that operation
} WarpStalls;

typedef struct Stalls {
    Warps passed_over; // the warps that have a `seen`
    Cycle queue_filled_at;
    uint8_t queue_filled_by;  // a sub-core
    uint32_t *load_issued_at; // by place among the open loads; the low bits of a cycle
    Throttle throttles[MAX_SUBCORES][PIPE_COUNT];
    WarpStalls warps[SM_WARPS];
} Stalls;

struct Sm;

SM_FUNCTION void gs_stalls_start_warp(struct Sm *sm, uint32_t warp, Cycle now);
// By something other than an issue.
SM_FUNCTION void gs_stalls_take_pipe(struct Sm *sm, uint32_t subcore, Pipe pipe, Cycle now,
                                     Cycle until);
// The load-store unit's is full no more after this cycle.
SM_FUNCTION void gs_stalls_free_queue(struct Sm *sm, Cycle now);
SM_FUNCTION void gs_stalls_end_warp(struct Sm *sm, uint32_t warp, Cycle now);
SM_FUNCTION void gs_stalls_note_latency(Counters *counters, uint32_t cycles);
