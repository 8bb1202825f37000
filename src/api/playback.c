#include "api/playback.h"

enum { WINDOWS_PER_STEP = 128, OVERLAP_BITS = 64 };

static const char *keep(Results *results, const char *text) {
    return gs_arena_string(&results->arena, text, strlen(text));
}

static KernelResult describe(Results *results, const Trace *trace, const Command *command) {
    if (command->kind == COMMAND_FAILED_LAUNCH)
        return (KernelResult){.name = keep(results, command->failure.name),
                              .failure = keep(results, command->failure.reason)};
    const LaunchShape *shape = &command->launch.shape;
    const Occupancy occupancy = gs_occupancy(&results->config, shape);
    KernelResult kernel = {
        .name = keep(results, trace->index.kernels.items[command->launch.kernel].name),
        .registers = shape->registers,
        .shared_bytes = shape->shared_bytes,
        .blocks_per_sm = occupancy.blocks,
        .occupancy_limit = occupancy.limit};
    memcpy(kernel.grid, shape->grid, sizeof kernel.grid);
    memcpy(kernel.block, shape->block, sizeof kernel.block);
    return kernel;
}

static _Noreturn void fail_in(const Playback *playback, const PlayedLaunch *launch) {
    Results *results = playback->results;
    gs_error_prefix(results->arena.error, "launch %u (%.1000s): ", launch->result,
                    results->kernels.items[launch->result].name);
    gs_reraise(&results->arena);
}

static void start_launch(Playback *playback, PlayedLaunch *launch) {
    Gpu *gpu = playback->gpu;
    Results *results = playback->results;
    if (results->cold) gs_memory_flush(gpu->memory);
    for (; !results->cold && playback->next_copy < launch->command; playback->next_copy++)
        if (playback->next_copy->kind == COMMAND_COPY)
            gs_memory_note_copy(gpu->memory, playback->next_copy->copy.address,
                                playback->next_copy->copy.size);
    const uint32_t slot = lowest_bit(~gpu->used_slots);
    if (!gs_gpu_launch(gpu, slot, playback->trace, launch->command, results->cold,
                       results->arena.error))
        fail_in(playback, launch);
    results->kernels.items[launch->result].start_cycle = gpu->dispatcher->last_end;
    launch->state = LAUNCH_RUNNING;
    playback->in_slot[slot] = launch;
}

static void start_ready_launches(Playback *playback) {
    const uint32_t end = min_u32(playback->launches.count, playback->oldest + OVERLAP_BITS + 1);
    uint64_t unfinished = 0; // laid out as a command's `overlaps`
    for (uint32_t i = playback->oldest;
         i < end && playback->gpu->used_slots != low_bits(KERNEL_SLOTS); i++) {
        PlayedLaunch *launch = &playback->launches.items[i];
        const uint64_t overlaps = playback->results->cold ? 0 : launch->command->launch.overlaps;
        if (launch->state == LAUNCH_WAITING && !(unfinished & ~overlaps))
            start_launch(playback, launch);
        unfinished = unfinished << 1 | (launch->state != LAUNCH_ENDED);
    }
}

static void finish_ended_launches(Playback *playback) {
    Results *results = playback->results;
    const Dispatcher *dispatcher = playback->gpu->dispatcher;
    FOR_EACH_BIT (slot, dispatcher->ended) {
        KernelResult *kernel = &results->kernels.items[playback->in_slot[slot]->result];
        kernel->cycles = dispatcher->grids[slot].ended_at - kernel->start_cycle;
        kernel->counters = gs_gpu_finish(playback->gpu, (uint32_t)slot);
        kernel->counters.thread_instructions =
            playback->in_slot[slot]->command->launch.thread_operations;
        gs_counters_add(&results->total.counters, &kernel->counters);
        playback->in_slot[slot]->state = LAUNCH_ENDED;
    }
    results->total.cycles = dispatcher->last_end;
    while (playback->oldest < playback->launches.count &&
           playback->launches.items[playback->oldest].state == LAUNCH_ENDED)
        playback->oldest++;
}

Playback gs_playback_start(Gpu *gpu, const Trace *trace, Results *results) {
    Playback playback = {gpu, trace, results, .next_copy = trace->index.commands.items};
    for (uint32_t i = 0; i < trace->index.commands.count; i++) {
        const Command *command = &trace->index.commands.items[i];
        if (command->kind == COMMAND_LAUNCH)
            APPEND(&results->arena, playback.launches,
                   (PlayedLaunch){command, results->kernels.count, LAUNCH_WAITING});
        if (command->kind != COMMAND_COPY)
            APPEND(&results->arena, results->kernels, describe(results, trace, command));
    }
    start_ready_launches(&playback);
    return playback;
}

bool gs_playback_step(Playback *playback) {
    if (playback->oldest == playback->launches.count) return false;
    const EngineState state =
        gs_engine_run(playback->gpu->engine, WINDOWS_PER_STEP, playback->results->arena.error);
    if (state == ENGINE_FAILED) fail_in(playback, &playback->launches.items[playback->oldest]);
    if (state == ENGINE_RUNNING) return true;
    finish_ended_launches(playback);
    start_ready_launches(playback);
    return true;
}

uint64_t gs_playback_issued(const Playback *playback) {
    uint64_t issued = playback->results->total.counters.warp_instructions;
    FOR_EACH_BIT (slot, playback->gpu->used_slots)
        issued += gs_engine_counters(playback->gpu->engine, (uint32_t)slot).warp_instructions;
    return issued;
}
