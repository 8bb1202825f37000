// Runs one warp. Its lanes form paths. The deepest in calls, and then the lowest in block number,
// goes first, which brings diverged lanes together where the hardware does.
#include "ptx/run/draft.h"

enum {
    UNTIMED_INSTRUCTION_CYCLES = 4, // so that a loop on %clock ends in a launch that is not timed
    LONGEST_SLEEP = 1000000,
    // There too: turns without a write by anyone, after which a wait at an mbarrier times out.
    MOST_IDLE_TRIES = 4,
};

typedef struct Run {
    Executor *executor;
    const WarpObserver *observer;
    bool gives_way, has_moved;
} Run;

HANDLER(control) {
    (void)executor, (void)instruction;
}

HANDLER(note_execution) {
    executor->effects[instruction->effects_at].addresses.mask = executor->mask;
}

HANDLER(fence) {
    (void)instruction;
    executor->block->synchronizations++;
}

HANDLER(sleep) {
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->addresses.mask = executor->mask;
    executor->warp->yielded |= executor->mask;
    effects->nanoseconds =
        min_u32((uint32_t)source_value(executor, instruction, 0, lowest_bit(executor->mask)),
                LONGEST_SLEEP);
    if (!executor->memory)
        executor->cycle += (uint64_t)effects->nanoseconds * executor->machine->megahertz / 1000;
}

HANDLER(read_clock) {
    const uint64_t cycles = executor->cycle;
    need_real_memory(executor);
    gs_run_note_execution(executor, instruction);
    const uint64_t value =
        source_value(executor, instruction, 1, 0)
            ? cycles * 1000 / executor->machine->megahertz + (uint64_t)executor->lost_nanoseconds
            : cycles;
    FOR_EACH_BIT (lane, executor->mask)
        write_element(executor->registers, instruction, 0, lane,
                      value >> source_value(executor, instruction, 0, 0));
}

static bool can_run(const Executor *executor, const Path *path) {
    return path->state == PATH_READY || path->state == PATH_GATHERED ||
           (path->state == PATH_SPINNING &&
            executor->warp->loops[lowest_bit(path->mask)].writes != executor->writes);
}

// Takes the path that goes first off the warp's list, along with any that are at the same place.
static bool take_path(const Executor *executor, Path *taken) {
    RunningWarp *warp = executor->warp;
    if (warp->path_count == 1 && warp->paths[0].state == PATH_READY) {
        warp->path_count = 0;
        *taken = warp->paths[0];
        return true;
    }
    const Path *best = NULL;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (can_run(executor, path) && (!best || path->depth > best->depth ||
                                        (path->depth == best->depth && path->block < best->block)))
            best = path;
    if (!best) return false;
    *taken = *best;
    for (uint32_t i = warp->path_count; i--;) {
        const Path *path = &warp->paths[i];
        if (path->block != taken->block || path->depth != taken->depth ||
            !(can_run(executor, path) || path->state == PATH_BLOCKED) ||
            (path->state == PATH_GATHERED) != (taken->state == PATH_GATHERED))
            continue;
        taken->mask |= path->mask;
        warp->paths[i] = warp->paths[--warp->path_count];
    }
    return true;
}

static void put_path(const Executor *executor, Path path, uint32_t mask, uint32_t block) {
    path.mask = mask;
    path.block = block;
    if (mask) executor->warp->paths[executor->warp->path_count++] = path;
}

static void go_to(Run *run, Path path, uint32_t mask, uint32_t block) {
    if (!mask) return;
    const bool loops = block <= path.block;
    path.block = block;
    path.mask = mask;
    if (loops) gs_go_round_loop(run->executor, &path);
    put_path(run->executor, path, mask, block);
}

static uint32_t own_destination(Executor *executor, const BasicBlock *block, uint32_t lane) {
    if (block->control->opcode == PTX_CALL) return gs_call(executor, block, lane);
    if (block->control->opcode == PTX_RET) return gs_return(executor, block, lane);
    const uint32_t index = (uint32_t)source_value(executor, block->control, 0, lane);
    if (index >= block->target_count)
        gs_fault(executor, FAULT_TRAP, block->control, lane, "brx.idx with index %u, of %u targets",
                 index, block->target_count);
    return block->targets[index];
}

static void scatter_lanes(Run *run, Path path, const BasicBlock *block, uint32_t mask) {
    Executor *executor = run->executor;
    const Opcode opcode = block->control->opcode;
    uint32_t destinations[WARP_LANES] = {0};
    if (executor->code->machine)
        executor->code->machine->find_destinations(executor, block, mask, destinations);
    else
        FOR_EACH_BIT (lane, mask)
            destinations[lane] = own_destination(executor, block, (uint32_t)lane);
    // A builtin has returned already.
    path.depth += opcode == PTX_CALL && destinations[lowest_bit(mask)] != block->next;
    path.depth -= opcode == PTX_RET && path.depth;
    while (mask) {
        const uint32_t destination = destinations[lowest_bit(mask)];
        const uint32_t together = mask & (words_equal_to(destinations, destination) |
                                          words_equal_to(destinations + 16, destination) << 16);
        if (opcode == PTX_BRX)
            go_to(run, path, together, destination);
        else
            put_path(executor, path, together, destination);
        mask &= ~together;
    }
}

static void arrive(Run *run, Path path, const BasicBlock *block, uint32_t mask) {
    Executor *executor = run->executor;
    executor->mask = mask;
    path.barrier = (uint8_t)gs_barrier_arrive(executor, block->control);
    path.waits_at = block->control;
    path.state = block->control->form.mode == MOD_ARRIVE ? PATH_READY : PATH_AT_BARRIER;
    put_path(executor, path, mask, block->next);
    gs_barriers_settle(executor, false);
    executor->warp->turns = 0;
    executor->warp->attempt.header = NULL;
    // A warp that only arrives must not come round again before the others have had a turn.
    run->gives_way |= path.state == PATH_READY;
}

static void exit_lanes(Executor *executor, uint32_t mask) {
    executor->warp->live &= ~mask;
    if (!executor->warp->live)
        executor->block->live_warps &= ~(uint32_t)bit_at(warp_number(executor));
    executor->progress++;
    gs_barriers_settle(executor, true);
    gs_cluster_note_exit(executor);
    gs_gather_paths(executor, false);
}

// The lanes that take the block's branch, call or exit.
ALWAYS_INLINE uint32_t end_block(const Run *run, uint32_t mask, const BasicBlock *block) {
    if (!block->control) return 0;
    const uint32_t taken = guarded_lanes(run->executor, block->control, mask);
    if (run->observer && taken != mask) run->observer->fall_through(run->executor, mask & ~taken);
    return taken;
}

static void leave_block(Run *run, Path path, const BasicBlock *block, uint32_t taken) {
    go_to(run, path, path.mask & ~taken, block->next);
    if (!taken) return;
    if (block->control->opcode == PTX_BRA)
        go_to(run, path, taken, block->targets[0]);
    else if (block->control->opcode == PTX_EXIT)
        exit_lanes(run->executor, taken);
    else if (is_barrier(block->control))
        arrive(run, path, block, taken);
    else
        scatter_lanes(run, path, block, taken);
}

static inline void guard(Executor *executor, const Instruction *instruction, uint32_t mask) {
    executor->mask = guarded_lanes(executor, instruction, mask);
    if (instruction->is_guarded && !instruction->is_free)
        executor->guarded_off += count_bits(mask ^ executor->mask);
}

// Goes on with the path in hand, to the end of its block or to a halt.
static void go_on(Run *run) {
    Executor *executor = run->executor;
    RunningWarp *warp = executor->warp;
    const BasicBlock *block = &executor->code->blocks.items[warp->in_hand.block];
    for (; warp->at < block->end; warp->at++, warp->is_past = false) {
        const Instruction *instruction = warp->at;
        if (!warp->is_past) {
            if (instruction->stops &&
                (warp->halt = gs_halt_before(executor, instruction, warp->in_hand.mask)))
                return;
            if (instruction == block->control)
                executor->mask = guarded_lanes(executor, instruction, warp->in_hand.mask);
            else
                guard(executor, instruction, warp->in_hand.mask);
            if (executor->mask) instruction->run(executor, instruction);
            warp->is_past = run->has_moved = true;
        }
        if (instruction->stops && (warp->halt = gs_halt_after(executor, instruction))) return;
    }
    warp->at = NULL;
    run->has_moved = true;
    leave_block(run, warp->in_hand, block, end_block(run, warp->in_hand.mask, block));
}

static void count_instructions(Executor *executor, const Path *path, const BasicBlock *block) {
    const uint64_t count = (uint64_t)(block->end - block->first),
                   limit = executor->machine->instruction_limit;
    executor->block->instructions += count;
    if (!executor->memory) executor->cycle += count * UNTIMED_INSTRUCTION_CYCLES;
    if (limit &&
        executor->running->instructions + executor->instructions + executor->block->instructions >
            limit)
        gs_fault(executor, FAULT_STUCK, block->first, lowest_bit(path->mask),
                 "the launch reached the instruction limit of %llu", (unsigned long long)limit);
}

// A warp's only path that does not divide stays in hand. Returns whether it has.
ALWAYS_INLINE bool move_on(Run *run, Path *path, const BasicBlock *block) {
    Executor *executor = run->executor;
    const uint32_t taken = end_block(run, path->mask, block);
    if (executor->warp->path_count ||
        (taken && (taken != path->mask || block->control->opcode != PTX_BRA))) {
        leave_block(run, *path, block, taken);
        return false;
    }
    const uint32_t from = path->block;
    path->block = taken ? block->targets[0] : block->next;
    if (path->block <= from) gs_go_round_loop(executor, path);
    if (path->state == PATH_READY && !executor->warp->path_count &&
        (run->observer || !executor->gave_way))
        return true;
    put_path(executor, *path, path->mask, path->block);
    return false;
}

// This and take_step return whether the path is still in hand.
ALWAYS_INLINE bool run_block(Run *run, Path *path, const BasicBlock *block) {
    Executor *executor = run->executor;
    const Instruction *first = block->first + (path->state == PATH_GATHERED);
    const uint32_t mask = path->mask;
    count_instructions(executor, path, block);
    executor->is_steered |= block->is_steered;
    path->state = PATH_READY;
    if (run->observer) run->observer->enter(executor, path->block, mask);
    if (run->observer && block->has_stops) {
        executor->warp->in_hand = *path;
        executor->warp->at = first;
        go_on(run);
        return false;
    }
    const Instruction *end = block->control ? block->control : block->end;
    for (const Instruction *instruction = first; instruction < end; instruction++) {
        guard(executor, instruction, mask);
        if (executor->mask) instruction->run(executor, instruction);
    }
    return move_on(run, path, block);
}

// Without a timing model, a test of an mbarrier waits while anything else can happen. With one, the
// whole warp halts in the block instead, unless it is waiting for lanes of its own.
static bool must_wait(Run *run, Path *path, const BasicBlock *block) {
    Executor *executor = run->executor;
    if (run->observer)
        return block->first->opcode == PTX_CLUSTER_WAIT &&
               (executor->warp->at_cluster_barrier & path->mask);
    const uint32_t mask = guarded_lanes(executor, block->first, path->mask);
    if (!mask || gs_wait_is_over(executor, block->first, mask)) return false;
    if (!tests_phase(block->first)) return true;
    Looping *loop = &executor->warp->loops[lowest_bit(path->mask)];
    path->idle_tries = loop->writes == executor->writes ? path->idle_tries + 1 : 0;
    loop->writes = executor->writes;
    run->has_moved = true;
    executor->gave_way |= path->idle_tries >= MOST_IDLE_TRIES;
    if (path->idle_tries < MOST_IDLE_TRIES) return true;
    path->idle_tries = 0;
    return false;
}

static void set_aside(Executor *executor, Path path, PathState state) {
    path.state = (uint8_t)state;
    executor->warp->attempt.header = NULL;
    put_path(executor, path, path.mask, path.block);
}

// The reasons to halt between two blocks.
static Halt halt_at(const Run *run, const Path *path, const BasicBlock *block) {
    const Executor *executor = run->executor;
    const RunningWarp *warp = executor->warp;
    if (warp->errands) return HALT_FOR_COMMIT;
    if (executor->is_ahead && run->observer->can_pause(executor, path->block, path->mask))
        return HALT_AHEAD;
    // Lanes that wait for others have their instruction run for them, out of turn.
    return warp->awaited && block->converges && path->mask != warp->live &&
                   path->state != PATH_GATHERED
               ? gs_halt_for_operands(warp, block->first)
               : HALT_NONE;
}

ALWAYS_INLINE bool take_step(Run *run, Path *path) {
    Executor *executor = run->executor;
    RunningWarp *warp = executor->warp;
    const BasicBlock *block = &executor->code->blocks.items[path->block];
    if (run->observer && (warp->halt = halt_at(run, path, block))) {
        put_path(executor, *path, path->mask, path->block);
        return false;
    }
    const bool is_part = path->mask != warp->live, is_gathered = path->state == PATH_GATHERED;
    if ((block->may_block && must_wait(run, path, block)) ||
        (is_part && ((block->joins && gs_must_wait_to_join(executor, path)) ||
                     (block->needs_whole_warp && !is_gathered && !block->converges)))) {
        set_aside(executor, *path, PATH_BLOCKED);
        return false;
    }
    run->has_moved = true;
    if (block->heads_polling_loop && !is_gathered && gs_attempt_failed(executor, path)) {
        gs_start_spinning(executor, path);
        put_path(executor, *path, path->mask, path->block);
        return false;
    }
    if (is_part && block->converges && !is_gathered &&
        (gs_lanes_needed(executor, block->first, path->mask) & ~path->mask)) {
        set_aside(executor, *path, PATH_GATHERING);
        gs_gather_paths(executor, false);
        return false;
    }
    return run_block(run, path, block);
}

static void advance(Run *run, Path *path) {
    while (take_step(run, path)) continue;
}

static void wake_paths(Executor *executor) {
    RunningWarp *warp = executor->warp;
    bool any_can_run = false;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state == PATH_SPINNING || path->state == PATH_BLOCKED) path->state = PATH_READY;
        any_can_run |= can_run(executor, path);
    }
    // Naming a lane that is at a block barrier is undefined, but programs do it: those present go
    // on.
    if (!any_can_run) gs_gather_paths(executor, true);
}

static bool take_turn(Executor *executor) {
    Run run = {.executor = executor};
    const bool others_gave_way = executor->gave_way;
    executor->gave_way = false;
    executor->warp->attempt.header = NULL;
    wake_paths(executor);
    for (Path path; !run.gives_way && !executor->gave_way && take_path(executor, &path);)
        advance(&run, &path);
    executor->gave_way |= others_gave_way || run.gives_way;
    for (uint32_t i = 0; i < executor->warp->path_count; i++)
        executor->gave_way |= executor->warp->paths[i].state == PATH_SPINNING;
    return run.has_moved;
}

// Paths that have been set aside get their turn only once no other can move, so the order of paths
// does not depend on where the warp has halted.
static bool run_ahead(Executor *executor) {
    Run run = {executor, executor->observer, .has_moved = false};
    RunningWarp *warp = executor->warp;
    bool has_moved = false;
    warp->halt = HALT_NONE;
    executor->writes = warp->writes;
    if (warp->at) go_on(&run);
    for (bool has_woken = false; !warp->halt && warp->live;) {
        Path path;
        if (take_path(executor, &path)) {
            advance(&run, &path);
        } else if (has_woken && !run.has_moved) {
            warp->halt = HALT_BLOCKED;
        } else {
            has_moved |= run.has_moved;
            has_woken = true;
            run.has_moved = false;
            wake_paths(executor);
        }
    }
    if (!warp->at) run.observer->pause(executor);
    if (executor->writes != warp->writes) executor->memory->view->moved_at = executor->cycle;
    warp->writes = executor->writes;
    return has_moved || run.has_moved;
}

bool gs_warp_run(Executor *executor) {
    executor->registers = executor->warp->registers;
    return executor->observer ? run_ahead(executor) : take_turn(executor);
}
