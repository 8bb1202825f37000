// Makes and frees the state of executors, clusters and blocks, and sets their special registers.
#include "ptx/run/executor.h"
#include "ptx/run/sleep.h"

#include <stdlib.h>

enum { VECTOR_ALIGNMENT = 64 };

Executor gs_executor_of(RunningGrid *running) {
    const Code *code = running->grid.code;
    return (Executor){
        .constants = running->constants,
        .running = running,
        .machine = running->machine,
        .grid = &running->grid,
        .code = code,
        .shared_start = code->uses_reserved_shared ? 0 : RESERVED_SHARED_BYTES,
        // ptxas may widen a load of a block's last bytes.
        .shared_end = (uint32_t)round_up(RESERVED_SHARED_BYTES + running->grid.shape.shared_bytes,
                                         code->machine ? WIDEST_ACCESS : 1),
        .vectors = host_vectors(),
        .fault = FAULT_HOST};
}

void gs_executor_init(Executor *executor, RunningGrid *running) {
    const Arena arena = executor->arena;
    *executor = gs_executor_of(running);
    executor->arena = arena;
    executor->effects = NEW(&executor->arena, Effects, executor->code->effects_count);
    executor->last_allocations =
        NEW(&executor->arena, Allocation, executor->code->effects_count + 1);
}

void gs_executor_free(Executor *executor) {
    gs_bytes_free(&executor->scratch);
    gs_bytes_free(&executor->staging);
    for (size_t i = 0; i < COUNT_OF(executor->strings); i++) gs_bytes_free(&executor->strings[i]);
    gs_arena_free(&executor->arena);
}

static uint64_t lane_special(const LaunchShape *shape, SpecialRegister id, uint32_t thread) {
    const uint32_t lane = thread % WARP_LANES;
    switch (id) {
    case REG_TID_X: return thread % shape->block[0];
    case REG_TID_Y: return thread / shape->block[0] % shape->block[1];
    case REG_TID_Z: return thread / shape->block[0] / shape->block[1];
    case REG_LANEID: return lane;
    case REG_LANEMASK_EQ: return bit_at(lane);
    case REG_LANEMASK_LT: return low_bits(lane);
    case REG_LANEMASK_LE: return low_bits(lane + 1);
    case REG_LANEMASK_GT: return ~low_bits(lane + 1);
    default: return ~low_bits(lane);
    }
}

static bool differs_by_thread(SpecialRegister id) {
    return id >= REG_TID_X && id < REG_NTID_X && id != REG_SMID && id != REG_WARPID &&
           (id < REG_CTAID_X || id > REG_CTAID_Z);
}

static bool may_loop(const Code *code, const BasicBlock *block) {
    const uint32_t number = (uint32_t)(block - code->blocks.items);
    bool loops = block->may_block || block->next <= number || code->routines.count > 1 ||
                 (block->control && block->control->opcode == PTX_BRX);
    for (uint32_t i = 0; i < block->target_count; i++) loops |= block->targets[i] <= number;
    return loops;
}

void gs_running_grid_init(RunningGrid *running, Machine *machine, const Grid *grid, Arena *arena) {
    const uint32_t threads = shape_warps(&grid->shape) * WARP_LANES;
    *running = (RunningGrid){machine,
                             *grid,
                             grid->code->constant_planes,
                             grid->parameters,
                             grid->code->parameter_bytes,
                             .id = ++machine->launches};
    if (grid->code->machine) grid->code->machine->start(running, arena);
    for (const BasicBlock *block = grid->code->blocks.items; block <= &LAST(grid->code->blocks);
         block++) {
        running->has_loops |= may_loop(grid->code, block);
        running->gathers |= block->converges;
    }
    for (SpecialRegister id = REG_STACK; id < FIRST_DECLARED_REGISTER; id++) {
        if (!grid->code->special_offsets[id]) continue;
        running->specials |= bit_at(id);
        if (!differs_by_thread(id)) continue;
        running->by_thread[id] = NEW(arena, uint32_t, threads);
        for (uint32_t thread = 0; thread < threads; thread++)
            running->by_thread[id][thread] = (uint32_t)lane_special(&grid->shape, id, thread);
    }
}

static uint64_t block_special(const RunningGrid *running, const RunningBlock *block,
                              SpecialRegister id) {
    const Grid *grid = &running->grid;
    if (id >= REG_CTAID_X && id <= REG_CTAID_Z) return block->index[id - REG_CTAID_X];
    if (id >= REG_NTID_X && id <= REG_NTID_Z) return grid->shape.block[id - REG_NTID_X];
    if (id >= REG_NCTAID_X && id <= REG_NCTAID_Z) return grid->shape.grid[id - REG_NCTAID_X];
    if (id >= REG_CLUSTERID_X && id <= REG_NMEMBER_Z) {
        const uint32_t axis = (id - REG_CLUSTERID_X) % 3, side = cluster_side(&grid->shape, axis);
        const uint32_t values[] = {block->index[axis] / side, grid->shape.grid[axis] / side,
                                   block->index[axis] % side, side};
        return values[(id - REG_CLUSTERID_X) / 3];
    }
    switch (id) {
    case REG_RANK: return block->rank;
    case REG_NRANK: return block->cluster->size;
    case REG_IS_EXPLICIT: return grid->shape.cluster[0] != 0;
    case REG_STACK: return grid->code->routines.items[0].frame_bytes;
    case REG_NWARPID: return running->machine->sm_warps;
    case REG_NSMID: return running->machine->sms;
    case REG_GRIDID: return running->id;
    case REG_TOTAL_SMEM: return grid->shape.shared_bytes;
    case REG_DYNAMIC_SMEM: return grid->shape.shared_bytes - grid->code->static_shared_bytes;
    case REG_WORKSPACE_HIGH: return grid->workspace >> 32;
    default: return (uint32_t)grid->workspace;
    }
}

static void set_specials(const RunningGrid *running, const RunningBlock *block, uint32_t sm,
                         Uint128 places) {
    const Code *code = running->grid.code;
    FOR_EACH_BIT (id, running->specials) {
        const uint32_t offset = code->special_offsets[id], *by_thread = running->by_thread[id];
        const uint64_t common = by_thread ? 0
                                : id == REG_SMID
                                    ? sm
                                    : block_special(running, block, (SpecialRegister)id);
        const RunningWarp *warp = block->warps;
        FOR_EACH_WIDE_BIT (place, places) {
            uint32_t *words = warp->registers + offset;
            if (by_thread)
                memcpy(words, by_thread + (warp - block->warps) * WARP_LANES,
                       WARP_LANES * sizeof *words);
            else
                for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                    words[lane] = (uint32_t)(id == REG_WARPID ? place : common);
            warp++;
        }
    }
}

static uint8_t *aligned(void *memory) {
    return (uint8_t *)memory + (-(uintptr_t)memory & (VECTOR_ALIGNMENT - 1));
}

RunningCluster *gs_running_cluster_create(const LaunchShape *shape) {
    const uint32_t size = shape_cluster_blocks(shape);
    const size_t shared = round_up(RESERVED_SHARED_BYTES + shape->shared_bytes, HOST_LINE_PAIR);
    RunningCluster *cluster =
        calloc(1, sizeof *cluster + size * (sizeof(Member) + shared) + VECTOR_ALIGNMENT);
    if (!cluster) return NULL;
    cluster->size = cluster->live_blocks = size;
    for (uint32_t rank = 0; rank < size; rank++)
        cluster->members[rank].shared = aligned(cluster->members + size) + rank * shared;
    return cluster;
}

void gs_running_cluster_free(RunningCluster *cluster) {
    for (uint32_t rank = 0; cluster && rank < cluster->size; rank++)
        gs_bytes_free(&cluster->members[rank].phases);
    free(cluster);
}

static void find_index(const LaunchShape *shape, RunningBlock *block) {
    for (uint32_t axis = 0, cluster = block->number / block->cluster->size, rank = block->rank;
         axis < 3; axis++) {
        const uint32_t side = cluster_side(shape, axis), clusters = shape->grid[axis] / side;
        block->index[axis] = cluster % clusters * side + rank % side;
        cluster /= clusters;
        rank /= side;
    }
}

// One allocation has the block, its warps, and then each warp's registers, loops, calls and stacks.
RunningBlock *gs_running_block_create(const RunningGrid *running, RunningCluster *cluster,
                                      uint32_t number, uint32_t sm, Uint128 places) {
    const Code *code = running->grid.code;
    const LaunchShape *shape = &running->grid.shape;
    const uint32_t warps = shape_warps(shape);
    const size_t registers = (code->words_per_warp +
                              (running->gathers ? SPARE_REGISTERS * WIDE_WORDS : 0)) *
                             sizeof(uint32_t),
                 loops = running->has_loops ? WARP_LANES * sizeof(Looping) : 0,
                 calls =
                     code->routines.count > 1 && !code->machine ? WARP_LANES * sizeof(Bytes) : 0,
                 of_warp = registers + loops + calls + (size_t)code->stack_bytes * WARP_LANES;
    RunningBlock *block =
        malloc(sizeof *block + warps * (sizeof(RunningWarp) + of_warp) + VECTOR_ALIGNMENT);
    if (!block) return NULL;
    memset(block, 0, sizeof *block);
    block->number = number;
    block->rank = number % cluster->size;
    block->live_warps = (uint32_t)low_bits(warps);
    block->shared = cluster->members[block->rank].shared;
    block->warps = (RunningWarp *)(block + 1);
    block->cluster = cluster;
    find_index(shape, block);
    for (uint32_t i = 0; i < warps; i++) {
        RunningWarp *warp = &block->warps[i];
        uint8_t *own = memset(aligned(block->warps + warps) + i * of_warp, 0, of_warp);
        memset(warp, 0, offsetof(RunningWarp, paths) + sizeof(Path));
        warp->registers = (uint32_t *)own;
        warp->loops = loops ? (Looping *)(own + registers) : NULL;
        warp->calls = calls ? (Bytes *)(own + registers + loops) : NULL;
        warp->stacks = own + registers + loops + calls;
        warp->stack_bytes = code->stack_bytes;
        warp->stack_start = code->machine ? code->most_stack_bytes - code->stack_bytes : 0;
        warp->live = warp->paths[0].mask =
            (uint32_t)low_bits(shape_threads(shape) - i * WARP_LANES);
        warp->path_count = 1;
    }
    set_specials(running, block, sm, places);
    return block;
}

void gs_running_block_free(const RunningGrid *running, RunningBlock *block) {
    for (uint32_t i = 0; block && i < shape_warps(&running->grid.shape); i++) {
        RunningWarp *warp = &block->warps[i];
        for (uint32_t lane = 0; warp->calls && lane < WARP_LANES; lane++)
            gs_bytes_free(&warp->calls[lane]);
        if (warp->stack_bytes > running->grid.code->stack_bytes) free(warp->stacks);
        if (warp->poll_state) gs_bytes_free(&warp->poll_state->sleeper.watches);
        free(warp->poll_state);
    }

    free(block);
}
