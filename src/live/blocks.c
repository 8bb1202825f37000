// A live launch's blocks: each executes on its SM's worker, whenever a warp's stream runs out.
#include "live/launch.h"

#include <stdlib.h>

static uint32_t warp_count(const LiveBlock *block) {
    return shape_warps(&block->launch->source.shape);
}

void *gs_live_start_block(WarpSource *source, uint32_t number, const Moment *moment) {
    LiveBlock *block = calloc(1, sizeof *block + shape_warps(&source->shape) * sizeof(LiveWarp));
    if (!block) return (void)FAIL_NO_MEMORY(moment->error), NULL;
    block->launch = (LiveSource *)source;
    block->number = number;
    return block;
}

// Whichever of a cluster's blocks comes first makes what they share.
static RunningCluster *find_cluster(const LiveBlock *block) {
    const LaunchShape *shape = &block->launch->source.shape;
    if (shape_cluster_blocks(shape) == 1) return gs_running_cluster_create(shape);
    _Atomic(RunningCluster *) *place =
        &block->launch->clusters[block->number / shape_cluster_blocks(shape)];
    RunningCluster *found = atomic_load(place),
                   *made = found ? NULL : gs_running_cluster_create(shape);
    if (!made || atomic_compare_exchange_strong(place, &found, made)) return made ? made : found;
    gs_running_cluster_free(made);
    return found;
}

static void begin(Executor *executor, LiveBlock *block, const Moment *moment) {
    LiveSource *launch = block->launch;
    RunningCluster *cluster = require_memory(executor, find_cluster(block));
    block->has_started = true;
    block->running = gs_running_block_create(&launch->running, cluster, block->number, moment->sm,
                                             moment->warps);
    if (!block->running && cluster->size == 1) gs_running_cluster_free(cluster);
    require_memory(executor, block->running);
    if (!launch->recorder) return;
    block->recorded = require_memory(executor, gs_record_block(launch->recorder, block->number));
    for (uint32_t i = 0; i < warp_count(block); i++)
        block->warps[i].emitted.recorded = gs_recorded_warp(block->recorded, i);
}

static void free_running(LiveBlock *block) {
    if (!block->running) return;
    RunningCluster *cluster = block->running->cluster;
    gs_running_block_free(&block->launch->running, block->running);
    if (shape_cluster_blocks(&block->launch->source.shape) == 1) gs_running_cluster_free(cluster);
    block->running = NULL;
}

// Each block's errands come before its leaving, so after the last nothing can refer to the cluster.
static bool free_if_empty(void *details, gsim_error *error) {
    (void)error;
    _Atomic(RunningCluster *) *place = *(_Atomic(RunningCluster *) **)details;
    if (*place && !(*place)->live_blocks) gs_running_cluster_free(atomic_exchange(place, NULL));
    return true;
}

static void finish(Executor *executor, LiveBlock *block) {
    const RunningBlock *running = block->running;
    const uint32_t size = running->cluster->size;
    bool is_awaiting = false;
    block->has_ended = true;
    if (block->recorded) gs_record_block_end(executor->memory->view, block->recorded);
    if (size > 1)
        *POST(executor, free_if_empty, _Atomic(RunningCluster *) *, 0) =
            &block->launch->clusters[block->number / size];
    for (uint32_t i = 0; i < warp_count(block); i++)
        is_awaiting |= running->warps[i].awaited || running->warps[i].errands;
    if (!is_awaiting) free_running(block);
}

typedef struct Count {
    RunningGrid *running;
    uint64_t instructions;
} Count;

static bool add_instructions(void *details, gsim_error *error) {
    (void)error;
    const Count *count = details;
    count->running->instructions += count->instructions;
    return true;
}

static void report_instructions(Executor *executor) {
    Count *count = require_memory(
        executor, gs_view_post(executor->memory->view, add_instructions, sizeof *count));
    *count = (Count){executor->running, executor->block->instructions};
    executor->block->instructions = 0;
}

static bool run_warp(Emitter *emitter, LiveBlock *block, uint64_t number, uint32_t permits) {
    emitter->executor.warp = &block->running->warps[number];
    return !is_asleep(emitter->executor.warp) &&
           gs_emitter_run(emitter, &block->warps[number].emitted, permits);
}

// Runs the block's warps for as long as they need nothing of the model and are not far ahead of it.
// Those of the warpgroup that `needy` waits for go on however far that takes them.
static void run_others(Emitter *emitter, LiveBlock *block, uint32_t needy) {
    const RunningBlock *running = block->running;
    for (bool has_moved = true; has_moved;) {
        const bool presses =
            running->warps[needy].halt == HALT_FOR_WARPGROUP && !block->warps[needy].emitted.weight;
        has_moved = false;
        FOR_EACH_BIT (number, running->live_warps) {
            const RunningWarp *warp = &running->warps[number];
            const bool is_pressed = presses &&
                                    number / WARPGROUP_WARPS == needy / WARPGROUP_WARPS &&
                                    warp->async_products < running->warps[needy].async_products;
            if (warp->halt == HALT_UNTIL_ISSUE || warp->halt == HALT_UNTIL_PASSED ||
                (!is_pressed &&
                 gs_is_far_ahead(&block->warps[number].emitted, emitter->executor.memory->view)))
                continue;
            has_moved |= run_warp(emitter, block, number, 0);
        }
    }
}

typedef struct Request {
    LiveBlock *block;
    uint32_t warp;
    uint32_t permits;
    const Moment *moment;
} Request;

static void execute(void *context) {
    const Request *request = context;
    const Moment *moment = request->moment;
    LiveBlock *block = request->block;
    LiveSource *launch = block->launch;
    Live *live = launch->live;
    Emitter *emitter = &launch->workers[moment->worker].emitter;
    Executor *executor = &emitter->executor;
    if (!emitter->lowered) {
        PatternTable **table = &live->tables[moment->worker];
        if (!*table) *table = require_memory(executor, gs_patterns_create(&live->store));
        gs_emitter_init(emitter, &launch->running, launch->lowered, *table);
    }
    executor->memory = &live->sms[moment->sm];
    executor->view = executor->memory->view;
    executor->cycle = moment->cycle;
    executor->lost_nanoseconds = moment->lost_nanoseconds;
    executor->signals = moment->signals;
    if (!block->has_started) begin(executor, block, moment);
    executor->block = block->running;
    const bool has_moved = run_warp(emitter, block, request->warp, request->permits);
    const Halt halt = block->running->warps[request->warp].halt;
    if (halt == HALT_FOR_WARPGROUP || (has_moved && halt != HALT_UNTIL_ISSUE &&
                                       halt != HALT_UNTIL_PASSED && halt != HALT_FOR_ANSWER))
        run_others(emitter, block, request->warp);
    if (live->machine->instruction_limit) report_instructions(executor);
    if (!block->running->live_warps) finish(executor, block);
}

// The run goes on to the next commit, so the worker starts afresh for any other block.
static void note_fault(LiveBlock *block, const Moment *moment) {
    Live *live = block->launch->live;
    Emitter *emitter = &block->launch->workers[moment->worker].emitter;
    const Fault fault = emitter->executor.fault ? emitter->executor.fault : FAULT_HOST;
    block->has_failed = true;
    gs_executor_free(&emitter->executor);
    *emitter = (Emitter){0};
    pthread_mutex_lock(&live->mutex);
    if (!live->faulted || moment->cycle < live->fault_cycle ||
        (moment->cycle == live->fault_cycle && moment->sm < live->fault_sm)) {
        live->faulted = &block->launch->source;
        live->fault = fault;
        live->fault_cycle = moment->cycle;
        live->fault_sm = moment->sm;
        live->fault_text = *moment->error;
    }
    pthread_mutex_unlock(&live->mutex);
}

static Supply supply_for(const RunningWarp *warp) {
    if (is_asleep(warp)) return SUPPLY_AFTER_WRITE;
    switch (warp->halt) {
    case HALT_UNTIL_ISSUE: return SUPPLY_AT_ISSUE;
    case HALT_FOR_ANSWER: return SUPPLY_AFTER_ANSWER;
    case HALT_FOR_PHASE: return SUPPLY_AFTER_PHASE;
    case HALT_FOR_PHASE_A_WHILE: return SUPPLY_AFTER_PATIENCE;
    case HALT_FOR_CLUSTER: return SUPPLY_AFTER_CLUSTER;
    default: return SUPPLY_LATER;
    }
}

Supply gs_live_supply(void *handle, uint32_t number, Demand demand, const Moment *moment,
                      ByteReader *stream) {
    static const uint32_t permits_for[] = {[DEMAND_AHEAD] = MAY_PASS,
                                           [DEMAND_ISSUE] = MAY_PASS | MAY_ISSUE,
                                           [DEMAND_GIVE_UP] = MAY_PASS | MAY_ISSUE | MAY_GIVE_UP};
    LiveBlock *block = handle;
    LiveWarp *warp = &block->warps[number];
    Bytes *bytes = &warp->emitted.stream.bytes;
    if (block->has_failed) return SUPPLY_LATER;
    if (!bytes->size && is_running(block, number) &&
        !gs_arena_try(&block->launch->workers[moment->worker].emitter.executor.arena, moment->error,
                      execute, &(Request){block, number, permits_for[demand], moment})) {
        note_fault(block, moment);
        return SUPPLY_FAILED;
    }
    if (!bytes->size)
        return is_running(block, number) ? supply_for(&block->running->warps[number]) : SUPPLY_END;
    const Bytes spare = warp->taken;
    warp->taken = *bytes;
    *bytes = spare;
    bytes->size = warp->emitted.recorded_bytes = warp->emitted.weight = 0;
    *stream = reader_of(warp->taken.data, warp->taken.size);
    return SUPPLY_READY;
}

void gs_live_end_block(void *handle, const Moment *moment) {
    LiveBlock *block = handle;
    LiveSource *launch = block->launch;
    LaunchOutcome *outcome = &launch->workers[moment ? moment->worker : 0].outcome;
    if (moment) launch->live->sms[moment->sm].view->moved_at = moment->cycle;
    // A launch that polls differs from its replay in any case.
    outcome->depends_on_timing |= block->was_delayed && !launch->running.grid.code->has_polls;
    for (LiveWarp *warp = block->warps; warp < block->warps + warp_count(block); warp++) {
        outcome->thread_operations += warp->emitted.thread_operations;
        outcome->waits += warp->emitted.waits;
        gs_bytes_free(&warp->emitted.stream.bytes);
        gs_bytes_free(&warp->taken);
    }
    free_running(block);
    free(block);
}

HomeAccess *gs_live_take_access(void *handle, uint32_t number) {
    EmittedWarp *warp = &((LiveBlock *)handle)->warps[number].emitted;
    HomeAccess *access = warp->first_access;
    warp->first_access = access->next;
    return access;
}

void gs_live_finish_access(HomeAccess *access, const Moment *moment, WarpSource *source) {
    RecordedWarp *recorded = access->observer;
    const LiveSource *launch = (const LiveSource *)source;
    View *view = launch->live->sms[moment->sm].view;
    const uint32_t changed = gs_finish_and_watch(access, launch->running.grid.code, view);
    if (recorded) gs_record_answer(view, recorded, changed);
}

void gs_live_note_delay(void *handle) {
    ((LiveBlock *)handle)->was_delayed = true;
}
