// The unit that hands kernels' blocks to SMs, keeps the handoffs that their warps wait for, and
// sees when a kernel has ended.
#pragma once

#include "gpu/handoffs.h"
#include "plugin/site.h"
#include "sched/arbiter.h"
#include "sched/engine.h"
#include "trace/command.h"

typedef struct LaunchTerms {
    Cycle start;  // up to one lookahead ago
    Time latency; // from then to its first block
    uint32_t priority;
    bool awaits_primary; // until gs_dispatcher_end_primaries
    bool is_cold;
    uint32_t number; // among the results' kernels
    Share share;
    bool is_cooperative;
} LaunchTerms;

typedef struct GridPlan {
    uint32_t block_count, blocks_per_sm;
    Footprint footprint;
    Handoff *handoffs;
    uint32_t cluster_blocks;
    uint16_t *sm_of_block; // to fill in, if that is more than 1
    LaunchTerms terms;
} GridPlan;

typedef struct DispatchedGrid {
    GridPlan plan;
    uint32_t sent, triggered, drained;
    bool found_gpu_idle;
    Cycle send_at, triggered_at, ended_at;
    // For sampling. The engine pauses soon after `mark` blocks have been sent, unless that is 0;
    // and if any were skipped, soon after the others have drained.
    uint32_t mark, skipped;
    Cycle marked_at;
    Cycle added_cycles; // for the blocks that were skipped, which count as sent; its end waits for
                        // them
} DispatchedGrid;

// An SM, as far as the dispatcher has heard.
typedef struct SmView {
    LinkEnd commands;
    Footprint used;
    uint8_t blocks_of[KERNEL_SLOTS];
    uint32_t commands_sent;
    uint64_t untold; // the slots of which it has yet to be sent PACKET_PRIMARY_ENDED
    bool is_stalled; // only a command can move any of its warps
} SmView;

typedef struct Dispatcher {
    Unit unit;
    const Config *config;
    Engine *engine;
    Arbiter reports;
    SmView *sms;
    gsim_sm_load *loads; // of the same SMs, for the first grid of the queue
    uint32_t sm_count, sms_with_room;
    uint32_t busy_sms, stalled_sms;
    bool awaits_peers;                                 // one of those that have stalled
    Cycle heard_at;                                    // the last report
    Site *site;                                        // or NULL
    PolicyUnit *placement, *governor;                  // the card asks the second
    bool has_declined;                                 // the policy, since a block last retired
    uint32_t chosen[MAX_CLUSTER_BLOCKS], chosen_count; // the SMs for the next cluster
    Cycle send_at;
    Time busy_until; // with the last block, by the clock that counts its intervals
    HandoffBoard board;

    DispatchedGrid grids[KERNEL_SLOTS];
    uint8_t queue[KERNEL_SLOTS]; // the slots with blocks to send, in the order of their turns
    uint32_t queued;
    Cycle reorder_at; // when the next of them has waited out its latency
    bool has_untold;
    bool is_shared; // by several programs, which take turns
    uint32_t programs_at_work, next_program;
    uint32_t stretched; // the slot that has skipped blocks, or KERNEL_SLOTS
    Cycle stretch_ends_at;
    uint64_t marked, triggered, ended; // masks of slots, which whoever launches them clears
    Cycle last_end;
} Dispatcher;

Dispatcher *gs_dispatcher_create(Plugins *plugins);
// SMs get their first blocks in the order of these calls.
void gs_dispatcher_connect(Dispatcher *dispatcher, const Unit *tpc, uint32_t number, uint32_t gpc,
                           LinkEnd *commands, LinkEnd *reports);
// Both only while the engine is paused. It pauses once all of a kernel's blocks have triggered, and
// again after its end.
void gs_dispatcher_launch(Dispatcher *dispatcher, uint32_t slot, const GridPlan *plan);
void gs_dispatcher_end_primaries(Dispatcher *dispatcher, uint32_t slot);
// The same. These next blocks of the first grid in the queue go to no SM. Once it has none left to
// send, no other grid's are sent until it has ended.
void gs_dispatcher_skip(Dispatcher *dispatcher, uint32_t slot, uint32_t blocks);
// The same, once its other blocks have drained: it ends so much later.
void gs_dispatcher_add_cycles(Dispatcher *dispatcher, uint32_t slot, Cycle cycles);
// Whether it has a block to send, and room for it.
bool gs_dispatcher_can_place(const Dispatcher *dispatcher);

// grid_order.c: sorts the queue, and sets `reorder_at`. Returns whether another grid is now first.
bool gs_reorder_grids(Dispatcher *dispatcher, Cycle now);
