// Executes one cluster of a launch that is not timed.
#include "ptx/run/untimed.h"

void gs_resident_free(const RunningGrid *running, Resident *resident) {
    for (uint32_t rank = 0; resident->cluster && rank < resident->cluster->size; rank++) {
        gs_running_block_free(running, resident->blocks[rank]);
        resident->blocks[rank] = NULL;
    }
    gs_running_cluster_free(resident->cluster);
    resident->cluster = NULL;
}

void gs_resident_start(Executor *executor, Resident *resident, uint32_t first_block) {
    const LaunchShape *shape = &executor->grid->shape;
    resident->cluster = require_memory(executor, gs_running_cluster_create(shape));
    for (uint32_t rank = 0; rank < resident->cluster->size; rank++)
        resident->blocks[rank] = require_memory(
            executor,
            gs_running_block_create(executor->running, resident->cluster, first_block + rank,
                                    (first_block + rank) % executor->machine->sms,
                                    low_bits(shape_warps(shape))));
}

// Gives each of its warps a turn, and returns whether any could move.
static bool run_block(Executor *executor, RunningBlock *block) {
    bool moved = false;
    executor->block = block;
    if (executor->survey) survey_start_block(executor->survey, block->number);
    FOR_EACH_BIT (index, block->live_warps) {
        executor->warp = &block->warps[index];
        moved |= gs_warp_run(executor);
    }
    if (executor->survey) executor->survey->effort.instructions += block->instructions;
    executor->instructions += block->instructions;
    block->instructions = 0;
    return moved;
}

// Warps also give way to those of their own cluster, which is no reason to leave it.
void gs_resident_run(Executor *executor, Resident *resident, uint64_t most_instructions) {
    executor->has_listened = false;
    for (bool waits = false; resident->cluster->live_blocks && !waits;) {
        if (executor->machine->is_cancelled && *executor->machine->is_cancelled)
            gs_raise(&executor->arena, GSIM_CANCELLED, "interrupted");
        const uint64_t before = executor->writes + executor->progress;
        bool moved = executor->gave_way = false;
        for (uint32_t rank = 0; rank < resident->cluster->size; rank++)
            moved |=
                resident->blocks[rank]->live_warps && run_block(executor, resident->blocks[rank]);
        if (!moved) gs_fault_stuck(executor);
        waits = executor->instructions > most_instructions ||
                (executor->gave_way &&
                 (executor->has_listened || executor->writes + executor->progress == before));
    }
    if (!resident->cluster->live_blocks) gs_resident_free(executor->running, resident);
}
