#include "gpu/gpu.h"

typedef struct Build {
    Gpu *gpu;
    const Config *config;
    const EngineOptions *options;
} Build;

static void build(void *context) {
    const Build *plan = context;
    Gpu *gpu = plan->gpu;
    Arena *arena = &gpu->arena;
    arena->wants_huge_pages = true;
    arena->limit = 768 * MIB;
    arena->contents = "simulating so many SMs, cache sets, queue entries and links";
    gpu->engine = gs_engine_create(plan->config, plan->options, arena);
    gpu->plugins = gs_plugins_create(gpu->engine, plan->config, arena);
    gpu->tpc_code = sm_warp_places(plan->config) > 64 ? &gs_wide_tpcs : &gs_tpcs;
    gpu->dispatcher = gs_dispatcher_create(gpu->plugins);
    gs_views_init(&gpu->views, (uint32_t)plan->config->l2_slices + 1,
                  (uint32_t)plan->config->gpu_sms, arena);
    gpu->views.watches.idle_turns = plan->config->poll_sleep_after;
    gpu->memory = gs_memory_create(gpu->plugins, &gpu->views);
    const Topology *topology = &gpu->memory->topology;
    for (uint32_t i = 0; i < topology->tpcs; i++)
        APPEND(arena, gpu->tpcs, gpu->tpc_code->create(gpu->memory, i, gpu->kernels, arena));
    // A small grid spreads over the TPCs before any TPC gets a second block.
    for (uint32_t index = 0; index < topology->sms_per_tpc; index++)
        for (uint32_t i = 0; i < topology->tpcs; i++) {
            const SmPorts sm = gpu->tpc_code->ports(gpu->tpcs.items[i], index);
            if (sm.unit)
                gs_dispatcher_connect(gpu->dispatcher, sm.unit, sm.number, sm.gpc, sm.commands,
                                      sm.reports);
        }
    gpu->copier = gs_copier_create(gpu->memory, arena);
    gs_engine_start(gpu->engine);
}

bool gs_gpu_build(Gpu *gpu, const Config *config, const EngineOptions *options, gsim_error *error) {
    return gs_arena_try(&gpu->arena, error, build, &(Build){gpu, config, options});
}

uint64_t gs_address_offset(Share share) {
    return share.program * (bit_at(ADDRESS_BITS) / (share.programs > 2 ? MOST_PROGRAMS : 2));
}

typedef struct Load {
    Gpu *gpu;
    uint32_t slot;
    WarpSource *source;
    const LaunchTerms *terms;
} Load;

static void wake_sleepers(Gpu *gpu, Time now) {
    Watches *watches = &gpu->views.watches;
    const uint32_t per_tpc = gpu->memory->topology.sms_per_tpc;
    for (uint32_t word = 0; watches->has_woken && 64 * word < gpu->views.sms; word++) {
        FOR_EACH_BIT (bit, watches->woken[word]) {
            const uint32_t sm = 64 * word + (uint32_t)bit;
            gpu->tpc_code->wake_sleepers(gpu->tpcs.items[sm / per_tpc], sm % per_tpc, gpu->engine,
                                         now);
        }
        watches->woken[word] = 0;
    }
    watches->has_woken = false;
}

static bool commit_views(void *context, Time now, gsim_error *error) {
    Gpu *gpu = context;
    const Cycle last_tick = tick_from(gs_engine_sm_beat(gpu->engine), now + 1) - 1;
    const bool is_well = gs_views_commit(&gpu->views, last_tick, error);
    wake_sleepers(gpu, now);
    return is_well;
}

void gs_gpu_notice_writes(Gpu *gpu) {
    gs_watches_check_all(&gpu->views.watches);
    wake_sleepers(gpu, gs_engine_time(gpu->engine));
}

static void launch(void *context) {
    const Load *load = context;
    Gpu *gpu = load->gpu;
    Kernel *kernel = &gpu->kernels[load->slot];
    Arena *arena = &gpu->kernel_arenas[load->slot];
    gpu->used_slots |= bit_at(load->slot);
    gs_kernel_load(kernel, load->source, gpu->memory->config, arena);
    gs_memory_set_aside(gpu->memory, load->slot, &load->source->hints);
    const EngineOptions *options = gs_engine_options(gpu->engine);
    gs_lanes_prepare(kernel, options->threads, arena);
    if (options->detail || gpu->plugins->reads_stalls)
        kernel->line_counts = NEW_PADDED(
            arena, LineCounts, (size_t)options->threads * kernel->program->operations.count);
    if (load->source->is_live) gs_engine_set_commit(gpu->engine, commit_views, gpu);
    kernel->serial = ++gpu->launches;
    kernel->is_cold = load->terms->is_cold;
    kernel->address_offset = gs_address_offset(load->terms->share);
    kernel->window.first_line =
        (uint32_t)((kernel->window.first_line + kernel->address_offset / LINE_BYTES) %
                   FIRST_LOCAL_LINE);
    const GridPlan plan = {(uint32_t)shape_blocks(&load->source->shape),
                           kernel->occupancy.blocks,
                           kernel->occupancy.footprint,
                           NEW_PADDED(arena, Handoff, bytes_left(&kernel->source->handoffs)),
                           kernel->cluster_blocks,
                           kernel->sm_of_block,
                           *load->terms};
    gs_dispatcher_launch(gpu->dispatcher, load->slot, &plan);
    gs_plugins_start_kernel(gpu->plugins, load->slot,
                            &(gsim_kernel){load->terms->number, load->terms->share.program,
                                           load->source->name, plan.block_count,
                                           kernel->warps_per_block, plan.blocks_per_sm});
}

bool gs_gpu_launch(Gpu *gpu, uint32_t slot, WarpSource *source, const LaunchTerms *terms,
                   gsim_error *error) {
    return gs_arena_try(&gpu->kernel_arenas[slot], error, launch,
                        &(Load){gpu, slot, source, terms});
}

Counters gs_gpu_counted(const Gpu *gpu, uint32_t slot) {
    const Cycle now = tick_from(gs_engine_sm_beat(gpu->engine), gs_engine_time(gpu->engine));
    Counters counters = gs_ledger_sum(gs_engine_ledger(gpu->engine), slot);
    for (uint32_t i = 0; i < gpu->tpcs.count; i++)
        counters.active_cycles += gpu->tpc_code->uncounted_cycles(gpu->tpcs.items[i], slot, now);
    gs_lanes_count(&gpu->kernels[slot], &counters);
    return counters;
}

static LaunchOutcome unload_kernel(Gpu *gpu, uint64_t slot) {
    const LaunchOutcome outcome = gs_source_close(gpu->kernels[slot].source);
    gs_arena_free(&gpu->kernel_arenas[slot]);
    gpu->used_slots &= ~bit_at(slot);
    return outcome;
}

Counters gs_gpu_finish(Gpu *gpu, uint32_t slot, LaunchOutcome *outcome) {
    gs_plugins_end_kernel(gpu->plugins, slot);
    Counters counters = gs_ledger_close(gs_engine_ledger(gpu->engine), slot);
    gs_lanes_count(&gpu->kernels[slot], &counters);
    gpu->dispatcher->ended &= ~bit_at(slot);
    gpu->dispatcher->marked &= ~bit_at(slot);
    gpu->dispatcher->triggered &= ~bit_at(slot);
    *outcome = unload_kernel(gpu, slot);
    counters.thread_instructions = outcome->thread_operations;
    counters.event_waits += outcome->waits;
    return counters;
}

void gs_gpu_destroy(Gpu *gpu) {
    gs_engine_stop(gpu->engine);
    for (uint32_t i = 0; i < gpu->tpcs.count; i++) gpu->tpc_code->release(gpu->tpcs.items[i]);
    FOR_EACH_BIT (slot, gpu->used_slots) unload_kernel(gpu, slot);
    // Opening a source may have failed in one.
    for (uint32_t slot = 0; slot < KERNEL_SLOTS; slot++) gs_arena_free(&gpu->kernel_arenas[slot]);
    if (gpu->memory) gs_mmu_release(gpu->memory->mmu);
    gs_plugins_release(gpu->plugins);
    gs_views_release(&gpu->views);
    gs_arena_free(&gpu->arena);
}
