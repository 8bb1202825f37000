// The state of live launches, shared by the files that open them and run their blocks.
#pragma once

#include "live/emitter.h"
#include "live/live.h"
#include "ptx/run/sleep.h"

#include <pthread.h>

struct Live {
    Machine *machine;
    Views *views;
    SmMemory *sms;
    uint32_t sm_count, workers, open_launches;
    // Layouts recur from one launch to the next, so these last until they fill up.
    PatternStore store;
    PatternTable **tables; // per worker, made when needed
    // The first fault in simulated time.
    pthread_mutex_t mutex;
    const WarpSource *faulted;
    Fault fault;
    uint64_t fault_cycle;
    uint32_t fault_sm;
    gsim_error fault_text;
};

typedef struct LiveWorker {
    _Alignas(HOST_LINE_PAIR) Emitter emitter; // made when needed
    LaunchOutcome outcome;                    // of the blocks that ended here

} LiveWorker;

typedef struct LiveSource {
    WarpSource source;
    Live *live;
    const Lowered *lowered;
    RunningGrid running;
    LaunchRecorder *recorder; // or NULL
    LiveWorker *workers;
    _Atomic(RunningCluster *) *clusters; // if they have more than one block
} LiveSource;

typedef struct LiveWarp {
    EmittedWarp emitted;
    Bytes taken; // by the SM
} LiveWarp;

typedef struct LiveBlock {
    LiveSource *launch;
    uint32_t number;
    // It is made when the block first runs, and freed once it has run to its end. So a short block
    // finds the memory of the one before still in the host's cache.
    RunningBlock *running;
    RecordedBlock *recorded; // until then too
    bool has_started, has_ended, has_failed, was_delayed;
    LiveWarp warps[];
} LiveBlock;

static inline bool is_running(const LiveBlock *block, uint32_t warp) {
    return !block->has_started || (!block->has_ended && block->running->warps[warp].live);
}

// blocks.c, waits.c and skips.c: the functions of WarpSourceType that bear these
// names.
void *gs_live_start_block(WarpSource *source, uint32_t number, const Moment *moment);
Supply gs_live_supply(void *handle, uint32_t warp, Demand demand, const Moment *moment,
                      ByteReader *stream);
void gs_live_end_block(void *handle, const Moment *moment);
HomeAccess *gs_live_take_access(void *handle, uint32_t warp);
void gs_live_finish_access(HomeAccess *access, const Moment *moment, WarpSource *source);
void gs_live_note_delay(void *handle);
Waiting gs_live_waiting(void *handle, uint32_t warp);
void gs_live_explain_wait(void *handle, gsim_error *report);
bool gs_live_may_skip(const WarpSource *source);
bool gs_live_rehearse(WarpSource *source, Rehearsal plan, Effort *effort);
bool gs_live_skip(WarpSource *source, BlockSpan blocks, Survey *survey, gsim_error *error);
