// Where an SM gets its warps' streams from: a trace, or an executor that runs just ahead of it.
//
// A stream is encoded as in a trace, and comes in parts. An executor ends a part wherever it needs
// something of simulated time, which may be between any two payloads of a segment.
#pragma once

#include "base/survey.h"
#include "trace/access.h"
#include "trace/index.h"
#include "trace/operation.h"

// Where and when a call is made.
typedef struct Moment {
    uint32_t sm, worker;
    uint64_t cycle;
    Uint128 warps;        // the places in the SM of the block's warps, in their order
    const Bytes *signals; // a uint32_t for each of the block's mbarriers, as far as it has any
    gsim_error *error;
    int64_t lost_nanoseconds; // by the SM's clock, while it was lowered
} Moment;

typedef enum Demand {
    DEMAND_AHEAD,   // the warp has come to the operation or segment that the stream lacks
    DEMAND_ISSUE,   // it issues that operation now
    DEMAND_GIVE_UP, // it has waited at that mbarrier for as long as it may
} Demand;

typedef enum Supply {
    SUPPLY_READY,
    SUPPLY_END,
    SUPPLY_AT_ISSUE,       // the payload depends on when the operation issues
    SUPPLY_AFTER_ANSWER,   // on an access of the warp that is under way
    SUPPLY_AFTER_WRITE,    // on a change of what it polls; its SM will be woken
    SUPPLY_AFTER_PHASE,    // on the end of an mbarrier's phase
    SUPPLY_AFTER_PATIENCE, // the same, but the warp has other things to do if that takes long
    SUPPLY_AFTER_CLUSTER,  // on its barrier, which a block can also complete by exiting, with no
                           // signal
    SUPPLY_LATER,          // on something else
    SUPPLY_FAILED,
} Supply;

// What is known of a launch once it has ended.
typedef struct LaunchOutcome {
    uint64_t operations, thread_operations;
    uint64_t waits; // of a live launch's warps, for another's write or lock
    bool depends_on_timing;
    // Of a live launch that was recorded. The trace lacks the polls that achieved nothing.
    Piece contents;
    uint64_t dropped_thread_operations;
} LaunchOutcome;

// Whether a warp can get anywhere by itself.
typedef struct Waiting {
    bool is_waiting;
    bool spins;     // in a loop; otherwise the model holds it
    uint64_t since; // the cycle at which its last turn began that achieved nothing
    // Of a loop that keeps seeing the same, but may be counting or watching a clock.
    uint64_t doubtful_turns, doubtful_since;
} Waiting;

typedef struct WarpSource WarpSource;
struct HomeAccess;

// Calls about one block come from one SM, and never at the same time. `block` is what start_block
// gave, and `warp` counts within it.
typedef struct WarpSourceType {
    // NULL on failure.
    void *(*start_block)(WarpSource *source, uint32_t number, const Moment *moment);
    // Sets the stream's next part, which holds until the next call for that warp.
    Supply (*supply)(void *block, uint32_t warp, Demand demand, const Moment *moment,
                     ByteReader *stream);
    // `moment` is NULL if the run is being abandoned.
    void (*end_block)(void *block, const Moment *moment);
    // Lines as write_listed_line puts them. It raises on the arena.
    ByteReader (*listing)(const WarpSource *source, Arena *arena);
    LaunchOutcome (*close)(WarpSource *source);
    // For sampling, while the engine is paused. False once the launch has depended on timing.
    bool (*may_skip)(const WarpSource *source);
    // Finds what some clusters would do, and leaves no trace. False if that cannot be known.
    bool (*rehearse)(WarpSource *source, Rehearsal plan, Effort *effort);
    // Does the work of blocks that no SM is going to get.
    bool (*skip)(WarpSource *source, BlockSpan blocks, Survey *survey, gsim_error *error);

    // The rest are NULL for a trace.
    // What the warp's next access that is marked `at_home` does there.
    struct HomeAccess *(*take_access)(void *block, uint32_t warp);
    // All its lines have been answered.
    void (*finish_access)(struct HomeAccess *access, const Moment *moment, WarpSource *source);
    // The warp has been held up for want of its stream, which a replay would not be.
    void (*note_delay)(void *block);
    Waiting (*waiting)(void *block, uint32_t warp);
    // Appends what the block's threads wait for.
    void (*explain_wait)(void *block, gsim_error *report);
} WarpSourceType;

// One launch. It is the first member of whatever is behind it.
struct WarpSource {
    const WarpSourceType *type;
    const char *name;
    LaunchShape shape;
    const Program *program;
    Patterns patterns;
    // A byte for each handoff: 0 if its waits and signals are to be ignored.
    ByteReader handoffs;
    bool is_live; // its accesses are really performed, and its stream names no handoffs
    LaunchHints hints;
};

// Only once no SM has a block of it. It is freed with the arena that it was opened in.
static inline LaunchOutcome gs_source_close(WarpSource *source) {
    return source->type->close(source);
}
