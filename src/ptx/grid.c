// Takes a launch's blocks in order. A block runs until it ends or gives way, and only then does the
// next one start, so blocks that do not talk to each other run one at a time.
#include "ptx/executor.h"

#include <fenv.h>
#include <stdlib.h>

// Rounds of all resident blocks, and instructions, without a write or an exit: a deadlock takes
// both.
enum { MOST_IDLE_ROUNDS = 256, MOST_IDLE_INSTRUCTIONS = 1 << 25, LAUNCH_CYCLES = 4000 };

typedef struct Scheduler {
    Executor executor;
    VECTOR(RunningBlock *) slots;
    uint32_t started, finished;
    uint64_t longest_block;
} Scheduler;

static RunningBlock *add_slot(Scheduler *scheduler) {
    Executor *executor = &scheduler->executor;
    Arena *arena = &executor->arena;
    const Code *code = executor->code;
    const uint32_t warps = shape_warps(&executor->grid->shape);
    RunningBlock *block = NEW(arena, RunningBlock, 1);
    *block = (RunningBlock){.slot = scheduler->slots.count,
                            .shared = NEW_PADDED(arena, uint8_t, executor->shared_end),
                            .warps = NEW(arena, RunningWarp, warps)};
    APPEND(arena, scheduler->slots, block);
    for (RunningWarp *warp = block->warps; warp < block->warps + warps; warp++) {
        warp->registers =
            NEW_PADDED(arena, uint64_t, code->lanes_per_warp + SPARE_REGISTERS * WARP_LANES);
        warp->stacks = NEW_PADDED(arena, uint8_t, (size_t)code->stack_bytes * WARP_LANES);
        if (code->routines.count > 1) warp->calls = NEW(arena, Bytes, WARP_LANES);
    }
    return block;
}

static uint64_t lane_special(const LaunchShape *shape, SpecialRegister id, uint32_t thread) {
    const uint32_t lane = thread % WARP_LANES;
    switch (id) {
    case REG_TID_X: return thread % shape->block[0];
    case REG_TID_Y: return thread / shape->block[0] % shape->block[1];
    case REG_TID_Z: return thread / shape->block[0] / shape->block[1];
    case REG_LANEID: return lane;
    case REG_WARPID: return thread / WARP_LANES;
    case REG_LANEMASK_EQ: return bit_at(lane);
    case REG_LANEMASK_LT: return low_bits(lane);
    case REG_LANEMASK_LE: return low_bits(lane + 1);
    case REG_LANEMASK_GT: return ~low_bits(lane + 1);
    default: return ~low_bits(lane);
    }
}

static bool differs_by_thread(SpecialRegister id) {
    return id >= REG_TID_X && id < REG_NTID_X && id != REG_SMID &&
           (id < REG_CTAID_X || id > REG_CTAID_Z);
}

static uint64_t block_special(const Executor *executor, const RunningBlock *block,
                              SpecialRegister id) {
    const Grid *grid = executor->grid;
    if (id >= REG_CTAID_X && id <= REG_CTAID_Z) return block->index[id - REG_CTAID_X];
    if (id >= REG_NTID_X && id <= REG_NTID_Z) return grid->shape.block[id - REG_NTID_X];
    if (id >= REG_NCTAID_X && id <= REG_NCTAID_Z) return grid->shape.grid[id - REG_NCTAID_X];
    switch (id) {
    case REG_STACK: return executor->code->routines.items[0].frame_bytes;
    case REG_SMID: return block->number % executor->device->sms;
    case REG_NWARPID: return 2 * (uint64_t)MAX_BLOCK_WARPS;
    case REG_NSMID: return executor->device->sms;
    case REG_GRIDID: return executor->device->launches;
    case REG_TOTAL_SMEM: return grid->shape.shared_bytes;
    case REG_DYNAMIC_SMEM: return grid->shape.shared_bytes - executor->code->static_shared_bytes;
    case REG_WORKSPACE_HIGH: return grid->workspace >> 32;
    default: return (uint32_t)grid->workspace;
    }
}

// Those that differ by thread are the same in every block, so a slot gets them once.
static void set_specials(const Executor *executor, const RunningBlock *block, bool is_new_slot) {
    const LaunchShape *shape = &executor->grid->shape;
    for (SpecialRegister id = REG_STACK; id < FIRST_DECLARED_REGISTER; id++) {
        const uint32_t offset = executor->code->special_offsets[id];
        if (!offset || (differs_by_thread(id) && !is_new_slot)) continue;
        const uint64_t value = block_special(executor, block, id);
        for (uint32_t warp = 0; warp < shape_warps(shape); warp++) {
            uint64_t *lanes = block->warps[warp].registers + offset;
            for (uint32_t lane = 0; lane < WARP_LANES; lane++) lanes[lane] = value;
            for (uint32_t lane = 0; lane < WARP_LANES && differs_by_thread(id); lane++)
                lanes[lane] = lane_special(shape, id, warp * WARP_LANES + lane);
        }
    }
}

static void start_block(Scheduler *scheduler, RunningBlock *block, bool is_new_slot) {
    const Executor *executor = &scheduler->executor;
    const LaunchShape *shape = &executor->grid->shape;
    const uint32_t number = scheduler->started++;
    *block = (RunningBlock){number,
                            block->slot,
                            {number % shape->grid[0], number / shape->grid[0] % shape->grid[1],
                             number / shape->grid[0] / shape->grid[1]},
                            (uint32_t)low_bits(shape_warps(shape)),
                            .shared = block->shared,
                            .warps = block->warps};
    FOR_EACH_BIT (index, block->live_warps) {
        RunningWarp *warp = &block->warps[index];
        warp->live = (uint32_t)low_bits(shape_threads(shape) - index * WARP_LANES);
        warp->paths[0] = (Path){.mask = warp->live};
        warp->path_count = 1;
        warp->clock = executor->device->clock;
        memset(warp->arrived, 0, sizeof warp->arrived);
        for (uint32_t lane = 0; warp->calls && lane < WARP_LANES; lane++)
            warp->calls[lane].size = 0;
    }
    set_specials(executor, block, is_new_slot);
}

static void finish_block(Scheduler *scheduler, const RunningBlock *block) {
    const Executor *executor = &scheduler->executor;
    const Observer *observer = executor->grid->observer;
    for (uint32_t i = 0; i < shape_warps(&executor->grid->shape); i++)
        scheduler->longest_block =
            max_u64(scheduler->longest_block, block->warps[i].clock - executor->device->clock);
    if (observer) observer->finish_block(observer->user, block->slot, block->number);
    scheduler->finished++;
}

static void run_block(Scheduler *scheduler, RunningBlock *block) {
    Executor *executor = &scheduler->executor;
    executor->block = block;
    executor->gave_way = false;
    while (block->live_warps && !executor->gave_way) {
        bool moved = false;
        FOR_EACH_BIT (index, block->live_warps) {
            executor->warp = &block->warps[index];
            moved |= gs_warp_run(executor);
        }
        if (!moved) gs_fault_stuck(executor);
    }
    if (!block->live_warps) finish_block(scheduler, block);
}

// Gives each resident block a turn, and fills the free slots.
static void run_round(Scheduler *scheduler, uint32_t block_count) {
    for (uint32_t slot = 0; slot < scheduler->executor.grid->resident_blocks; slot++) {
        bool is_new_slot = slot == scheduler->slots.count;
        if (is_new_slot && scheduler->started == block_count) return;
        RunningBlock *block = is_new_slot ? add_slot(scheduler) : scheduler->slots.items[slot];
        if (block->live_warps) run_block(scheduler, block);
        for (; !block->live_warps && scheduler->started < block_count; is_new_slot = false) {
            start_block(scheduler, block, is_new_slot);
            run_block(scheduler, block);
        }
    }
}

static void run_grid(void *context) {
    Scheduler *scheduler = context;
    Executor *executor = &scheduler->executor;
    const uint32_t block_count = (uint32_t)shape_blocks(&executor->grid->shape);
    executor->events = NEW(&executor->arena, Event, executor->code->event_count);
    executor->last_allocations = NEW(&executor->arena, Allocation, executor->code->event_count);
    uint64_t idle_rounds = 0, busy_until = 0;
    while (scheduler->finished < block_count) {
        const uint64_t before = executor->writes + executor->progress;
        run_round(scheduler, block_count);
        idle_rounds = executor->writes + executor->progress == before ? idle_rounds + 1 : 0;
        if (!idle_rounds) busy_until = executor->instructions;
        if (idle_rounds > MOST_IDLE_ROUNDS &&
            executor->instructions - busy_until > MOST_IDLE_INSTRUCTIONS)
            gs_fault_stuck(executor);
    }
}

Fault gs_grid_run(Device *device, const Grid *grid, gsim_error *error) {
    const Code *code = grid->code;
    Scheduler scheduler = {
        .executor = {.device = device,
                     .grid = grid,
                     .code = code,
                     .constants = code->constant_lanes,
                     .fault = FAULT_HOST,
                     .shared_start = code->uses_reserved_shared ? 0 : RESERVED_SHARED_BYTES,
                     .shared_end = RESERVED_SHARED_BYTES + grid->shape.shared_bytes}};
    device->launches++;
    // The program's own rounding mode, or its flushing of subnormal numbers, must not reach the
    // kernel.
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    const bool finished = gs_arena_try(&scheduler.executor.arena, error, run_grid, &scheduler);
    fesetenv(&environment);
    device->clock += LAUNCH_CYCLES +
                     scheduler.longest_block * divide_up(scheduler.finished, grid->resident_blocks);
    for (uint32_t slot = 0; slot < scheduler.slots.count; slot++)
        for (const RunningWarp *warp = scheduler.slots.items[slot]->warps;
             warp < scheduler.slots.items[slot]->warps + shape_warps(&grid->shape); warp++)
            for (uint32_t lane = 0; warp->calls && lane < WARP_LANES; lane++)
                gs_bytes_free(&warp->calls[lane]);
    gs_bytes_free(&scheduler.executor.scratch);
    gs_arena_free(&scheduler.executor.arena);
    return finished ? FAULT_NONE : scheduler.executor.fault;
}
