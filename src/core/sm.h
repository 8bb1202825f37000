// The state of one SM, shared by the files that step it.
//
// A resident warp is in exactly one of: ready, withheld, the wheel,
// at_barrier, exiting, or an `awaiting` mask.
#pragma once

#include "base/host.h"
#include "core/async.h"
#include "core/small_cache.h"
#include "core/stalls.h"
#include "exec/home_access.h"
#include "mem/l1.h"
#include "trace/cursor.h"
#include "trace/handoffs.h"

enum { CONSTANT_LINE_BYTES = 64, FETCH_RUN = 32 };

// A scheduler knows a warp by its position, which is below 64. That is its number; or in a wide SM,
// its place among its sub-core's warps.
enum { AGE_TABLES = WARP_WORDS == 1 ? 1 : MAX_SUBCORES };

// What every issue needs is in its first line of the host's cache.
typedef struct Warp {
    _Alignas(HOST_LINE_BYTES) const TimedOperation *next;
    const TimedOperation *segment_end;
    Cycle *scoreboard; // when each cell is ready; NEVER while memory owes it
    Cycle issue_at;    // the earliest, operands aside
    const Kernel *kernel;
    Counters *counters;
    uint32_t loads; // in flight, with asynchronous operations; it cannot exit before them
    uint32_t stores;
    uint32_t unfetched;  // operations of the segment after `segment_end`
    uint8_t block, slot; // its place in the SM, and its kernel's
    uint8_t subcore;
    WarpCursor cursor;
    uint32_t poll_latency; // while it waits for a handoff: of the poll that will see it
} Warp;

typedef struct Barrier {
    Warps waiting;
    uint8_t arrived, expected; // expected is 0 for all live warps
} Barrier;

typedef struct Block {
    Warps warps;
    Warps triggering; // those of them that have
    bool has_triggered;
    Cycle started_at;
    Cycle drained_at; // its stores have left the SM; the next block in its place finds this
    uint32_t number;  // in the grid
    uint8_t slot;
    Barrier barriers[BARRIER_CODES];
    Bytes signals; // a uint32_t for each of its mbarriers
    void *handle;  // its source's
    Bytes scoreboards;
} Block;

// What an SM has of one kernel.
typedef struct ResidentKernel {
    Cycle active_since;
    uint64_t serial;       // of the launch
    uint32_t furthest_run; // of its instructions that has been fetched
    uint32_t blocks, undrained_blocks;
    uint32_t unfinished; // accesses in the queue, and stores in flight
    bool awaits_primary; // the launch that it depends on has not ended
} ResidentKernel;

typedef struct Subcore {
    Warps warps;
    uint32_t last_warp;
    uint32_t declined;               // cycles in a row, by its policy
    Cycle free_at, banks_free_at[2]; // of its registers
    PolicyUnit *policy; // NULL for the built-in greedy_youngest, unless issues are observed
    Cycle pipe_free_at[PIPE_COUNT];
} Subcore;

// A memory operation in the queue of the load-store unit.
typedef struct QueuedAccess {
    const TimedOperation *operation;
    const LineUse *lines; // those still to look up; NULL if it needs the banks only
    uint16_t passes;
    uint8_t warp, line_count;
    uint8_t tag_conflicts; // the cycles that lines in one bank of the tags add
    uint8_t packet_kind, operands, l1_use, slot;
    uint8_t texel_words; // of a texture's read, or 0
    bool is_remote;      // its lines are in SPACE_CLUSTER
    uint8_t groups[2];   // of an asynchronous load: its GROUP_LOADS and GROUP_SIGNALLED_LOADS
    uint32_t issued_at;  // the low bits of a cycle
    uint64_t asker;      // as in a Packet, so it may be a HomeAccess
} QueuedAccess;

// A load or atomic whose lines are being looked up or fetched. A warp's return their data in order,
// so a hit waits for its own warp's earlier miss.
typedef struct OpenLoad {
    const TimedOperation *operation;
    uint8_t missing, passes;
    uint8_t warp, groups[2], texel_words;
    uint16_t next; // of its warp, or of the free ones; a place in Lsu.loads, where 0 is none
} OpenLoad;

enum { SWAPPED_WORDS = 256 };

// A shared word that compare-and-swap loops have lately worked on.
typedef struct SwappedWord {
    uint32_t word;
    Cycle free_at;
} SwappedWord;

typedef struct Lsu {
    QueuedAccess *queue;
    LineUse *lines; // a ring in the queue's order
    OpenLoad *loads;
    SwappedWord *swapped;
    uint32_t capacity, mask, head, count;
    uint32_t line_mask, next_line;
    uint16_t free_load;
    uint16_t head_tag; // a store's warp, or a load's place in `loads`
    bool head_begun, refused;
    Cycle free_at, banks_free_at, textures_free_at;
    Divisor banks, tag_banks;
    struct {
        uint16_t first, last;
    } loads_of[SM_WARPS];
} Lsu;

// What one unit of a mechanism keeps from issuing.
typedef struct Hold {
    Warps all, loads, paused;
} Hold;

// Of an SM that has a site.
typedef struct Holds {
    Warps all, loads; // by any unit
    Warps withheld;   // would be ready otherwise
    Cycle review_at;  // none has been withheld for too long before this
    Hold *of_unit;
    Cycle withheld_at[SM_WARPS];
} Holds;

// Requests on their way to the L1's tags, if a mechanism has the hook `request`.
typedef struct Gate {
    MechanismUnit *keeper;
    DelayLine requests, answers; // each request's mark is its L1Use
    bool is_blocked;             // the L1 has refused the first
} Gate;

// The counts are since the last review.
typedef struct Spinning {
    Cycle review_at, pause;
    uint64_t polls, accesses;
} Spinning;

typedef struct Sm {
    _Alignas(HOST_LINE_PAIR) Warps ready;
    Warps awaiting_data, awaiting_queue, awaiting_stores, awaiting_handoffs, awaiting_async,
        awaiting_stream, at_barrier, exiting, resident;
    Warps live;              // resident, and not yet exited
    Warps wants[PIPE_COUNT]; // by each warp's next operation
    const Config *config;
    Kernel *kernels;    // by slot
    Counters *counters; // by slot
    Stalls *stalls;     // NULL without detail
    Unit *tpc;
    Time core_period;                         // of clock.core, whatever its own clock is now
    Worker *worker;                           // of the present turn
    Cycle due, lsu_at, exchange_at, async_at; // the next tick of all of it, and of its parts
    void (*issue)(struct Sm *sm, Cycle now);
    uint8_t newest_slot; // of the block that started last
    bool has_site;
    bool has_peers;        // a block of a cluster has run here
    bool replays_clusters; // of a launch with handoffs, so it can stall without waiting for one
    Cycle barriers_free_at, launcher_free_at, fetch_free_at, fp64_free_at;
    uint32_t number, gpc, subcore_count, first_subcore, read_window;
    Spinning spinning;

    LinkEnd commands, reports;
    Bytes unsent; // reports, from `sent_bytes` on
    size_t sent_bytes;
    uint32_t commands_seen;
    bool has_reported_stall;
    uint64_t used_blocks;
    Warps has_timer;    // warps
    Cycle timers_at;    // none runs out before
    uint64_t draining;  // a mask of the slots whose blocks here have all retired
    uint64_t l1_serial; // of the kernel for which the L1 was last emptied

    SmallCache instructions, constants;
    Lsu lsu;
    L1 l1;
    Subcore subcores[MAX_SUBCORES];
    WarpWheel wheel;
    uint64_t younger[AGE_TABLES][64]; // for each position, a mask of the warps that started later
    Warp warps[SM_WARPS];
    Block *blocks;
    ResidentKernel residents[KERNEL_SLOTS];

    AsyncWarp *async_warps;
    Fifo products[MAX_SUBCORES];
    Tma *tma;
    PeerPort peers;
    Plugins *plugins;
    Site *site; // or NULL, as are the next two
    Holds *holds;
    Gate *gate;
} Sm;

// Those that wait for something other than time, a queue or their own stores.
static inline Warps blocked_warps(const Sm *sm) {
    return sm->awaiting_data | sm->awaiting_handoffs | sm->awaiting_async | sm->awaiting_stream |
           sm->at_barrier;
}

// fetch.c
// The warp must have more of its stream, or of a segment that it has fetched in part.
SM_FUNCTION void gs_sm_next_segment(Sm *sm, Warp *warp);
// Instructions are counted a segment at a time. These are the launch's that are still to issue.
SM_FUNCTION uint64_t gs_sm_unissued(const Sm *sm, uint32_t slot);

// blocks.c
// Gives it the first free place. Returns NULL if the run has failed.
SM_FUNCTION Block *gs_sm_admit_block(Sm *sm, uint8_t slot, uint32_t block, Cycle now);
// Takes the last of its warps to exit.
SM_FUNCTION void gs_sm_retire_block(Sm *sm, const Warp *warp, Cycle now);
SM_FUNCTION void gs_sm_report_if_triggered(Sm *sm, Block *block);
// For a dependent launch, which may start once every warp of every block has done this or exited.
SM_FUNCTION void gs_sm_trigger(Sm *sm, uint32_t warp);
SM_FUNCTION void gs_sm_run_out_of_memory(Sm *sm, Cycle now);

// supply.c. The first four are for a warp whose stream is used up. If they get no more of it, the
// warp is left waiting.
SM_FUNCTION Supply gs_sm_supply_segment(Sm *sm, uint32_t warp, Cycle now);
// Its next operation has a payload, and its operands are on their way.
SM_FUNCTION bool gs_sm_supply_ahead(Sm *sm, uint32_t warp, Cycle now);
SM_FUNCTION void gs_sm_supply_at_issue(Sm *sm, uint32_t warp, Cycle now);
// It has issued a wait at mbarriers. Returns whether the stream now says what for.
SM_FUNCTION bool gs_sm_supply_wait(Sm *sm, uint32_t warp, Cycle now);
// Between windows: what one of its warps polls has changed.
SM_FUNCTION void gs_sm_wake_sleepers(Sm *sm, Cycle now);
// For an access that is marked `at_home`. NULL unless the run is live.
SM_FUNCTION HomeAccess *gs_sm_take_access(Sm *sm, uint32_t warp, const Access *access,
                                          uint32_t line_count);
SM_FUNCTION Moment gs_sm_moment(const Sm *sm, const Block *block, Cycle now, gsim_error *error);

// warps.c
// Moves warps on from the operation that they last issued, no sooner than `issue_at`.
SM_FUNCTION void gs_sm_resume(Sm *sm, Warps warps, Cycle issue_at, Cycle now);
// Moves on those of these warps whose asynchronous wait is over.
SM_FUNCTION void gs_sm_wake(Sm *sm, Warps warps, Cycle now);
// `place` is the sending block's in the SM.
SM_FUNCTION void gs_sm_signal(Sm *sm, uint32_t place, PhaseUse use, Cycle now);
SM_FUNCTION void gs_block_count_signal(Sm *sm, Block *block, uint32_t barrier, Cycle now);
SM_FUNCTION void gs_sm_start_block(Sm *sm, uint8_t slot, uint32_t block, Cycle now);
SM_FUNCTION void gs_sm_arrive(Sm *sm, uint32_t warp, BarrierUse use, bool waits, Cycle now);
SM_FUNCTION void gs_sm_deliver(Sm *sm, uint32_t warp, const TimedOperation *operation,
                               Cycle ready_at, Cycle now);
SM_FUNCTION void gs_sm_finish_load(Sm *sm, uint32_t warp, Cycle now);
SM_FUNCTION Cycle gs_supply_tick(Sm *sm, Cycle now);
SM_FUNCTION void gs_sm_answer_access(Sm *sm, const Packet *answer, Cycle now);
// Gets more of a stream that is used up. Returns false if the warp now waits, or has exited.
SM_FUNCTION bool gs_sm_refill(Sm *sm, uint32_t warp, Cycle now);
// Of the asynchronous operation that it last issued.
SM_FUNCTION bool gs_sm_wait_is_over(Sm *sm, uint32_t warp, Cycle now);

// prefetch.c. Each step reads what the one before has asked the host for.
SM_FUNCTION void gs_sm_prefetch(const Sm *sm);
SM_FUNCTION void gs_sm_prefetch_queues(const Sm *sm);
// `end` is the time of the turn's last tick. The rest of the steps go between its first ticks.
typedef struct Foresight {
    uint32_t steps_left;
    Foreseen answered;
} Foresight;
SM_FUNCTION void gs_sm_foresee(const Sm *sm, Time end, Foresight *sight);
SM_FUNCTION void gs_sm_foresee_further(const Sm *sm, Foresight *sight);

// spinning.c: how long a warp must pause after the poll that it is issuing.
SM_FUNCTION Cycle gs_sm_poll_pause(Sm *sm, uint32_t poller, Cycle now);

// standstill.c
// Returns false if a warp can still get somewhere.
SM_FUNCTION bool gs_sm_add_waits(const Sm *sm, Waiting *all);
// What the threads of a live launch wait for, and what the SM's parts do.
SM_FUNCTION void gs_sm_explain_threads(const Sm *sm, uint32_t slot, gsim_error *report);
SM_FUNCTION void gs_sm_explain_wait(const Sm *sm, gsim_error *report);

// reports.c
// Takes the dispatcher's commands and sends it reports. Returns when to do so again.
SM_FUNCTION Cycle gs_sm_exchange(Sm *sm, Cycle now);
// Passes on the handoffs of the access that the warp has just queued. Returns whether it must wait.
SM_FUNCTION bool gs_sm_report_handoffs(Sm *sm, uint32_t warp, const TimedOperation *operation);

// issue.c
// Sets its `issue`, once it has its hooks.
SM_FUNCTION void gs_sm_choose_issue(Sm *sm);

// lsu.c
SM_FUNCTION void gs_lsu_init(Lsu *lsu, const Config *config, Arena *arena);
SM_FUNCTION Layout gs_lsu_layout(const Sm *sm, const Warp *warp, const Access *access);
// Returns false if no lane takes part, so that nothing was queued. May put off the warp's
// `issue_at`.
SM_FUNCTION bool gs_lsu_enqueue(Sm *sm, uint32_t warp, const TimedOperation *operation, Cycle now);
// Returns when it needs the next.
SM_FUNCTION Cycle gs_lsu_tick(Sm *sm, Cycle now);
// Takes data or an acknowledgement from another SM.
SM_FUNCTION void gs_lsu_answer(Sm *sm, const Packet *reply, Cycle now);

// l1_hooks.c
SM_FUNCTION void gs_sm_add_l1_hooks(Sm *sm);
SM_FUNCTION L1Outcome gs_sm_hooked_access(Sm *sm, const Packet *request, L1Use use, Cycle now);
// The same, once a request is past the gate.
SM_FUNCTION L1Outcome gs_sm_look_up(Sm *sm, const Packet *request, L1Use use, Cycle now);
SM_FUNCTION void gs_sm_prefetch_line(Sm *sm, Packet request, Cycle now);

// l1_gate.c
// Deals with the requests that mechanisms have put off or added. Returns whether there were any.
SM_FUNCTION bool gs_sm_pass_requests(Sm *sm, Cycle now);
SM_FUNCTION Cycle gs_sm_next_request(const Sm *sm);

// holds.c, for an SM that has a site.
SM_FUNCTION void gs_sm_add_holds(Sm *sm);
// Takes the warps that are held out of `ready`.
SM_FUNCTION void gs_sm_withhold(Sm *sm, Cycle now);
SM_FUNCTION void gs_sm_review_holds(Sm *sm, Cycle now);
SM_FUNCTION void gs_sm_tell_of_block(Sm *sm, const Block *block, bool starts, Cycle now);

// groups.c
// Counts an operation in the warp's open group of that kind, and returns the group for it to leave.
SM_FUNCTION uint8_t gs_group_join(Sm *sm, uint32_t warp, uint32_t kind);
SM_FUNCTION void gs_group_leave(Sm *sm, uint32_t warp, uint32_t kind, uint8_t group, Cycle ready_at,
                                Cycle now);
// Returns false if the group has to stay open.
SM_FUNCTION bool gs_group_commit(Groups *groups);
SM_FUNCTION void gs_sm_send_signals(Sm *sm, uint32_t warp, bool after_loads, Cycle now);

// issue_async.c
// Returns when the warp may issue again, or NEVER if it now waits.
SM_FUNCTION Cycle gs_sm_issue_async(Sm *sm, uint32_t warp, const TimedOperation *operation,
                                    Cycle now);

// peer_requests.c
// To a block of the same cluster. Returns false, and sends nothing, if that is the block itself.
SM_FUNCTION bool gs_peer_send(Sm *sm, const Block *block, uint32_t rank, Packet packet);
// For a line in SPACE_CLUSTER. The block's own memory is a hit.
SM_FUNCTION L1Outcome gs_peer_access(Sm *sm, const Block *block, const Packet *request);
SM_FUNCTION void gs_peer_push(Sm *sm, Packet packet);
// For which the packet takes up the port.
SM_FUNCTION Cycle gs_peer_cycles(const Sm *sm, const Packet *packet);

// tensor.c, tma.c and peers.c. Each tick returns when it needs the next.
SM_FUNCTION void gs_tensor_enqueue(Sm *sm, uint32_t warp, const TimedOperation *operation);
SM_FUNCTION Cycle gs_tensor_tick(Sm *sm, Cycle now);
// Returns false if no lane has a copy to make.
SM_FUNCTION bool gs_tma_enqueue(Sm *sm, uint32_t warp, Cycle now);
SM_FUNCTION void gs_tma_answer(Sm *sm, uint16_t tag, Cycle now);
SM_FUNCTION Cycle gs_tma_tick(Sm *sm, Cycle now);
SM_FUNCTION Cycle gs_peers_tick(Sm *sm, Cycle now);

// Queues it for the dispatcher.
static inline void sm_report(Sm *sm, Packet report) {
    put_bytes(&sm->unsent, &report, sizeof report);
    sm->exchange_at = 0;
}

// Returns when these passes through the banks are done.
static inline Cycle take_banks(Lsu *lsu, uint32_t passes, Cycle now) {
    return lsu->banks_free_at = max_u64(lsu->banks_free_at, now) + passes;
}

static inline Cycle lsu_next(const Sm *sm, Cycle now) {
    const Cycle head = sm->lsu.count && !sm->lsu.refused ? sm->lsu.free_at : NEVER;
    return head <= now + 1 ? head : min_u64(head, l1_next(&sm->l1, now, sm->tpc->beat));
}

static inline uint32_t place_in_block(const Block *block, uint32_t warp) {
    return count_warps(block->warps & (warp_bit(warp) - 1));
}

// Of some warps of one table.
static inline uint64_t scheduler_mask(const Sm *sm, Warps warps) {
    uint64_t positions = 0;
    if (AGE_TABLES == 1) return (uint64_t)warps;
    FOR_EACH_WARP (warp, warps) positions |= bit_at(warp / sm->subcore_count);
    return positions;
}

// Around a call to a source of warps, for the profile.
static inline double start_reading(const Worker *worker) {
    return worker->profiling ? gs_host_seconds() : 0;
}

static inline void stop_reading(Worker *worker, double start) {
    if (worker->profiling) worker->profile.seconds[WORK_TRACE] += gs_host_seconds() - start;
}
