// The state of a launch's clusters, blocks and warps while they execute.
#pragma once

#include "exec/home_access.h"
#include "ptx/run/grid.h"

#define ALL_LANES UINT32_MAX

// Beyond a warp's registers: room for the operands of one instruction.
enum { SPARE_REGISTERS = 2 + MAX_SOURCES };

typedef enum PathState {
    PATH_READY,
    PATH_SPINNING,   // until the warp writes to memory, or has nothing else to do
    PATH_GATHERING,  // for the other lanes of its block's first instruction
    PATH_GATHERED,   // that instruction has been run for it
    PATH_AT_BARRIER, // `block` is the one that follows
    PATH_BLOCKED,    // it could not start its block, and tries again later
} PathState;

// Lanes of a warp that are at the same place.
typedef struct Path {
    uint32_t mask, block;
    uint32_t depth; // of calls
    uint8_t state, barrier;
    uint8_t idle_tries; // at an mbarrier, since anything was written
    const Instruction *waits_at;
} Path;

// What loops.c knows of the loop that a path is in. It is kept under the path's first lane.
typedef struct Looping {
    uint64_t signature; // of what it read from other threads in the last turn
    uint64_t writes;    // the executor's count, at that time
    uint64_t turn_began_at;
    // The turns in a row that have seen the same, and when the first and the last of them began.
    uint64_t idle_turns, idle_since, last_idle_at;
    uint64_t endless_since; // a turn began then that repeats until memory changes; or 0
} Looping;

// A turn of a polling loop, as it began.
typedef struct Attempt {
    const BasicBlock *header;
    uint32_t mask;
    uint64_t writes, state, began_at;
} Attempt;

// Why a warp that runs ahead of the timing model has stopped.
typedef enum Halt {
    HALT_NONE,
    HALT_AHEAD,      // far enough
    HALT_BLOCKED,    // none of its paths can move
    HALT_FOR_ANSWER, // to an access that the model carries
    HALT_FOR_COMMIT,
    HALT_UNTIL_ISSUE,
    HALT_UNTIL_PASSED,
    HALT_FOR_PHASE,
    HALT_FOR_PHASE_A_WHILE,
    HALT_FOR_CLUSTER,
    HALT_FOR_WARPGROUP,
} Halt;

typedef struct RunningWarp {
    uint32_t *registers;
    uint8_t *stacks;      // one lane's after another's
    Bytes *calls;         // per lane
    uint32_t stack_start; // the local address of each one's first byte
    uint32_t stack_bytes; // of each; once they have grown, they are an allocation of their own
    uint32_t live;
    uint32_t yielded; // lanes that the others need not wait for at a join, if they spin
    uint32_t path_count;
    uint32_t turns;          // of loops, weighted, since a path last gave way to the warp's others
    uint32_t watchful_turns; // of loops that read what others write
    uint64_t signature;      // 0 until the loop's turn has read that
    Attempt attempt;
    uint32_t arrived[BLOCK_BARRIERS];
    uint32_t at_cluster_barrier; // lanes, until all are
    uint32_t cluster_arrivals;
    uint64_t async_products;

    // In a live run.
    Halt halt;
    Path in_hand;          // which is not among `paths`
    const Instruction *at; // in its block; NULL if there is none in hand
    bool is_past;          // that instruction has been run
    HomeAccess *awaited;
    uint32_t errands; // whose results it awaits
    uint64_t writes;
    struct PollState *poll_state; // made once it has polled for long

    Looping *loops; // by lane; NULL if its code has no loop
    Path paths[WARP_LANES];
} RunningWarp;

typedef struct BlockBarrier {
    uint32_t warps; // a mask of those that have arrived
    uint32_t arrivals;
    uint32_t expected; // threads, or 0 for all
    uint32_t votes, true_votes;
} BlockBarrier;

// Of an mbarrier: its signals so far, and how many it had had when its last phase ended.
typedef struct PhaseCount {
    uint32_t offset, signals, completed_at;
} PhaseCount;

// What the other blocks of its cluster can reach of a block.
typedef struct Member {
    uint8_t *shared;
    Bytes phases;      // PhaseCounts, by offset
    uint32_t arrivals; // at the cluster's barrier
    bool has_left;
} Member;

// A launch that names no clusters has one for each block. In a live run, blocks change what is not
// their own only at a commit.
typedef struct RunningCluster {
    uint32_t size, live_blocks;
    Member members[];
} RunningCluster;

typedef struct RunningBlock {
    uint32_t number, rank, index[3];
    uint32_t live_warps;       // a mask
    uint32_t cluster_arrivals; // of the whole block
    uint64_t instructions;     // that its launch has not been told of
    uint64_t synchronizations; // barriers, fences and signals, by any of its warps
    bool has_strayed[STRAY_KIND_COUNT];
    uint32_t busy_barriers; // a mask of those that any lane has come to
    BlockBarrier barriers[BLOCK_BARRIERS];
    uint8_t *shared;
    RunningWarp *warps;
    RunningCluster *cluster;
} RunningBlock;

// What a launch's executors share. In a live run it changes only at a commit.
typedef struct RunningGrid {
    Machine *machine;
    Grid grid;
    const uint32_t *constants;
    const uint8_t *parameters; // as the code addresses them
    uint32_t parameter_bytes;
    uint64_t id;
    uint64_t opened_at; // a cycle: in a live run, what was written up to then is no race
    uint32_t
        *by_thread[FIRST_DECLARED_REGISTER]; // the special registers that are alike in all blocks
    uint64_t specials;                       // a mask of those that its code reads
    bool has_loops, gathers; // without, its warps need no `loops` and no spare registers
    uint64_t instructions;
    bool has_strayed[STRAY_KIND_COUNT];
} RunningGrid;

_Static_assert(FIRST_DECLARED_REGISTER <= 64, "the special registers fit in a mask");

// Raises on failure.
void gs_running_grid_init(RunningGrid *running, Machine *machine, const Grid *grid, Arena *arena);

// These give NULL when out of memory. All starts as zeroes, so that a kernel that reads what it has
// not written still gives the same results every time.
RunningCluster *gs_running_cluster_create(const LaunchShape *shape);
void gs_running_cluster_free(RunningCluster *cluster);
// Blocks are numbered cluster by cluster. `places` is a mask of its warps' places in the SM.
RunningBlock *gs_running_block_create(const RunningGrid *running, RunningCluster *cluster,
                                      uint32_t number, uint32_t sm, Uint128 places);
void gs_running_block_free(const RunningGrid *running, RunningBlock *block);
