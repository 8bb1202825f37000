// A block's barriers. They count warps: one has arrived when all its live lanes have.
#include "ptx/run/executor.h"

uint32_t gs_barrier_arrive(Executor *executor, const Instruction *instruction) {
    const uint32_t mask = executor->mask, lane = lowest_bit(mask);
    const uint32_t number = (uint32_t)source_value(executor, instruction, 0, lane),
                   threads = (uint32_t)source_value(executor, instruction, 1, lane);
    if (number >= BLOCK_BARRIERS || threads % WARP_LANES || threads > MAX_BLOCK_THREADS)
        gs_fault(executor, FAULT_TRAP, instruction, lane,
                 "barrier %u for %u threads: there are %d barriers, and they count whole warps of "
                 "one block",
                 number, threads, BLOCK_BARRIERS);
    BlockBarrier *barrier = &executor->block->barriers[number];
    barrier->expected = threads;
    if (instruction->form.mode == MOD_RED) {
        barrier->votes += count_bits(mask);
        barrier->true_votes +=
            count_bits(mask & true_lanes(source_words(executor, instruction, 2)));
    }
    // The warp's last lanes stand for all of it.
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->addresses.mask =
        executor->warp->live & ~(executor->warp->arrived[number] | mask) ? 0 : mask;
    effects->barrier = number;
    effects->threads = threads;
    executor->warp->arrived[number] |= mask;
    executor->block->busy_barriers |= 1U << number;
    return number;
}

static uint64_t outcome_of(const BlockBarrier *barrier, Modifier operation) {
    return operation == MOD_POPC  ? barrier->true_votes
           : operation == MOD_AND ? barrier->true_votes == barrier->votes
                                  : barrier->true_votes != 0;
}

static void release(RunningBlock *block, uint32_t number) {
    BlockBarrier *barrier = &block->barriers[number];

    FOR_EACH_BIT (index, barrier->warps) {
        RunningWarp *warp = &block->warps[index];

        for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (path->state != PATH_AT_BARRIER || path->barrier != number) continue;
            path->state = PATH_READY;
            if (!path->waits_at->result_count) continue;
            FOR_EACH_BIT (lane, path->mask)
                set_value(warp->registers, path->waits_at->results[0], lane,
                          outcome_of(barrier, path->waits_at->form.operation));
        }
    }
    *barrier = (BlockBarrier){0};
    block->synchronizations++;
}

static bool waits_at(const RunningWarp *warp, uint32_t number) {
    bool waits = false;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        waits |= path->state == PATH_AT_BARRIER && path->barrier == number;
    return waits;
}

void gs_barriers_settle(Executor *executor, bool after_exit) {
    RunningBlock *block = executor->block;
    RunningWarp *warp = executor->warp;
    FOR_EACH_BIT (bit, block->busy_barriers) {
        const uint32_t number = (uint32_t)bit;
        BlockBarrier *barrier = &block->barriers[number];
        if (warp->arrived[number] && !(warp->live & ~warp->arrived[number])) {
            barrier->warps |= (uint32_t)bit_at(warp_number(executor));
            barrier->arrivals++;
            warp->arrived[number] = 0;
            if (after_exit && executor->observer)
                executor->observer->arrive_late(executor, number, barrier->expected,
                                                waits_at(warp, number));
        }
        if (barrier->arrivals &&
            barrier->arrivals >= (barrier->expected ? barrier->expected / WARP_LANES
                                                    : count_bits(block->live_warps)))
            release(block, number);
    }
}
