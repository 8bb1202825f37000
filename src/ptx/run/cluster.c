// Thread-block clusters: their barrier, and addresses in other blocks' shared memory.
#include "ptx/run/executor.h"

// The byte above a shared address's offset is 0 for the block's own, and otherwise a rank plus one.
HANDLER(map_address) {
    const uint32_t size = executor->block->cluster->size;
    FOR_EACH_BIT (lane, executor->mask) {
        const uint64_t address = source_value(executor, instruction, 0, lane);
        const uint32_t rank = min_u32((uint32_t)source_value(executor, instruction, 1, lane), size);
        set_result(executor, instruction->results[0], lane,
                   (address >> 32 << 32) + cluster_address(rank + 1, cluster_offset(address)));
    }
}

HANDLER(rank_of_address) {
    FOR_EACH_BIT (lane, executor->mask) {
        const uint32_t named = cluster_rank(source_value(executor, instruction, 0, lane));
        set_result(executor, instruction->results[0], lane,
                   named ? named - 1 : executor->block->rank);
    }
}

// A block arrives at its cluster's barrier, or else leaves the cluster.
typedef struct Passage {
    RunningCluster *cluster;
    uint32_t rank;
    bool leaves;
} Passage;

static bool pass(void *details, gsim_error *error) {
    (void)error;
    const Passage *passage = details;
    Member *member = &passage->cluster->members[passage->rank];
    member->arrivals += !passage->leaves;
    member->has_left = passage->leaves;
    passage->cluster->live_blocks -= passage->leaves;
    return true;
}

static void tell_cluster(Executor *executor, bool leaves) {
    Passage passage = {executor->block->cluster, executor->block->rank, leaves};
    if (executor->memory && passage.cluster->size > 1)
        *POST(executor, pass, Passage, 0) = passage;
    else
        pass(&passage, NULL);
}

// Returns whether all the warp's lanes have now arrived.
static bool settle_warp(RunningWarp *warp) {
    if (!warp->at_cluster_barrier || (warp->live & ~warp->at_cluster_barrier)) return false;
    warp->at_cluster_barrier = 0;
    warp->cluster_arrivals++;
    return true;
}

static void settle_block(Executor *executor) {
    RunningBlock *block = executor->block;
    bool has_any = false;
    for (uint32_t i = 0; i < shape_warps(&executor->grid->shape); i++) {
        const bool has_arrived = block->warps[i].cluster_arrivals > block->cluster_arrivals;
        if (!has_arrived && block->warps[i].live) return;
        has_any |= has_arrived;
    }
    if (!has_any) return;
    block->cluster_arrivals++;
    tell_cluster(executor, false);
}

// The warp's last lanes stand for all of it, as at a block's barrier.
HANDLER(cluster_arrive) {
    Effects *effects = &executor->effects[instruction->effects_at];
    executor->warp->at_cluster_barrier |= executor->mask;
    effects->addresses.mask = settle_warp(executor->warp) ? executor->mask : 0;
    effects->barrier = CLUSTER_BARRIER;
    executor->writes++;
    executor->block->synchronizations++;

    settle_block(executor);
}

void gs_cluster_note_exit(Executor *executor) {
    if (settle_warp(executor->warp) && executor->observer)
        executor->observer->arrive_late(executor, CLUSTER_BARRIER, 0, false);
    if (executor->code->has_cluster_barrier) settle_block(executor);
    if (!executor->block->live_warps) tell_cluster(executor, true);
}

// A block knows of its own arrival before the commit that tells the others.
static uint32_t arrivals_of(const RunningBlock *block, uint32_t rank) {
    return rank == block->rank ? block->cluster_arrivals : block->cluster->members[rank].arrivals;
}

bool gs_cluster_has_met(const Executor *executor, uint32_t mask) {
    const RunningBlock *block = executor->block;
    bool has_met = !(executor->warp->at_cluster_barrier & mask);
    for (uint32_t rank = 0; rank < block->cluster->size; rank++)
        has_met &= arrivals_of(block, rank) >= executor->warp->cluster_arrivals ||
                   block->cluster->members[rank].has_left;
    return has_met;
}

HANDLER(cluster_wait) {
    Effects *effects = &executor->effects[instruction->effects_at];
    const uint32_t size = executor->block->cluster->size, phases = executor->warp->cluster_arrivals;
    uint32_t signals = 0;
    for (uint32_t rank = 0; rank < size; rank++)
        signals += min_u32(arrivals_of(executor->block, rank), phases);
    // A replay does not wait for a block that exits instead.
    executor->is_steered |= signals != size * phases;
    effects->phases.count = 0;
    APPEND(&executor->arena, effects->phases,
           (PhaseUse){.barrier = CLUSTER_PHASES, .signals = signals});
}
