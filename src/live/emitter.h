// Follows a warp as it executes, and writes its way through the lowered program as a stream.
#pragma once

#include "live/recorder.h"
#include "ptx/run/executor.h"
#include "trace/stream.h"

// What has come of one warp. Start from zeroes.
typedef struct EmittedWarp {
    WarpStream stream; // that the SM has not taken
    uint64_t weight;   // of that; unlike its size, this never depends on the threads
    HomeAccess *first_access, *last_access;
    uint64_t thread_operations;
    uint32_t waits; // for another's write or lock
    // The region that it is in. That is written once the warp leaves, or as far as it has got.
    const Region *open;
    uint32_t mask, block;
    uint32_t written_payloads;
    bool is_begun;
    bool has_jumped;        // since its last segment
    bool has_failed;        // its last turn of a polling loop
    bool is_retrying;       // the one before this did
    uint32_t next_region;   // the one that it reaches without a jump
    RecordedWarp *recorded; // or NULL
    size_t recorded_bytes;  // of the stream
} EmittedWarp;

// One worker's, for one launch.
typedef struct Emitter {
    Executor executor;
    const Lowered *lowered;
    PatternTable *patterns;
    EmittedWarp *warp;
    // Turns of an unrolled loop are held until it is known how many one segment can cover. A warp
    // never halts with any.
    uint32_t held_turns, turn_masks[UNROLLED_TURNS];
    Addresses *held; // by turn, then by effects_at
} Emitter;

// Both raise on the executor's arena. The second runs the executor's warp in hand until it halts,
// and returns whether it moved.
void gs_emitter_init(Emitter *emitter, RunningGrid *running, const Lowered *lowered,
                     PatternTable *patterns);
bool gs_emitter_run(Emitter *emitter, EmittedWarp *warp, uint32_t permits);
// Whether the warp is as far ahead of the timing model as it may get.
bool gs_is_far_ahead(const EmittedWarp *warp, const View *view);
