#include "commands/sampler.h"

#include "base/digest.h"
#include "power/limit.h"

enum {
    // A launch's class is told by one cluster in this many, and by a few at most.
    CLUSTERS_PER_PROBE = 64,
    MOST_PROBES = 8,
    // Blocks are skipped a wave at a time, or about this many instructions if that is more.
    STEP_INSTRUCTIONS = 8 << 20,
};

void gs_sampler_free(Sampler *sampler) {
    gs_arena_free(&sampler->arena);
    gs_bytes_free(&sampler->survey.trail);
}

static bool warm_l2(Sampler *sampler, Gpu *gpu, uint32_t slot, gsim_error *error) {
    Bytes *trail = &sampler->survey.trail;
    const bool is_warm =
        (!trail->size && !trail->failed) || gs_memory_warm(gpu->memory, trail, (uint8_t)slot);
    trail->size = 0;
    return is_warm || FAIL_NO_MEMORY(error);
}

// Rehearses the blocks up to the next mark, and sets that.
static void follow_to(SampledLaunch *launch, Gpu *gpu, uint32_t slot, uint32_t mark) {
    DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
    WarpSource *source = gpu->kernels[slot].source;
    const uint32_t blocks = min_u32(mark, grid->plan.block_count) - grid->sent;
    Effort effort;
    grid->mark = 0;
    if (!blocks) return;
    launch->is_followed = source->type->rehearse(
        source, (Rehearsal){grid->sent, blocks / grid->plan.cluster_blocks, 1}, &effort);
    if (!launch->is_followed) return;
    gs_waves_expect(&launch->waves, &effort, blocks, grid->sent);
    grid->mark = mark;
}

static void follow_next_wave(SampledLaunch *launch, Gpu *gpu, uint32_t slot) {
    const uint64_t mark = round_up(gpu->dispatcher->grids[slot].sent + 1, launch->waves.wave);
    follow_to(launch, gpu, slot, (uint32_t)min_u64(mark, UINT32_MAX));
}

// Pages that fault, and lines that persist, would leave a state that warming cannot make.
static bool may_be_sampled(const Gpu *gpu, const Command *command) {
    return !command->launch.is_cooperative && !command->launch.hints.window_bytes &&
           !gs_mmu_has_absent_pages(gpu->memory->mmu);
}

static uint64_t kind_of(const Kernel *kernel, const Command *command) {
    const LaunchShape *shape = &command->launch.shape;
    const uint64_t figures[] = {kernel->program->operations.count, kernel->occupancy.l1_bytes,
                                command->launch.route};
    uint64_t hash = digest_bytes(FIRST_DIGEST, command->launch.name, strlen(command->launch.name));
    hash = digest_bytes(hash, shape, sizeof *shape);
    return digest_bytes(hash, figures, sizeof figures);
}

typedef struct Sorting {
    Sampler *sampler;
    const Kernel *kernel;
    uint64_t kinds[2];
    uint32_t class;
} Sorting;

static void find_class(void *context) {
    Sorting *sorting = context;
    Classes *classes = &sorting->sampler->classes;
    Arena *arena = &sorting->sampler->arena;
    WarpSource *source = sorting->kernel->source;
    const uint32_t family = gs_family_of(
                       classes, (Slice){(const char *)sorting->kinds, sizeof sorting->kinds},
                       arena),
                   size = sorting->kernel->cluster_blocks,
                   clusters = (uint32_t)shape_blocks(&source->shape) / size,
                   probes = classes->families.items[family].rehearses_all
                                ? clusters
                                : min_u32((uint32_t)divide_up(clusters, CLUSTERS_PER_PROBE),
                                          MOST_PROBES),
                   stride = clusters / probes;
    Effort effort;
    if (source->type->rehearse(source, (Rehearsal){stride / 2 * size, probes, stride}, &effort))
        sorting->class = gs_class_of(classes, family, &effort, arena);
}

bool gs_sampler_start(Sampler *sampler, Gpu *gpu, const Task *task, bool is_alone,
                      gsim_error *error) {
    const uint32_t slot = task->slot;
    const Kernel *kernel = &gpu->kernels[slot];
    const Command *command = &task->command;
    SampledLaunch *launch = &sampler->launches[slot];
    Sorting sorting = {sampler, kernel, {sampler->last_kind, kind_of(kernel, command)}, NOT_FOUND};
    sampler->last_kind = sorting.kinds[1];
    if (may_be_sampled(gpu, command) && !gs_arena_try(&sampler->arena, error, find_class, &sorting))
        return false;
    *launch = (SampledLaunch){
        sorting.class, .has_company = !is_alone || gpu->used_slots != bit_at(slot),
        .waves = {(uint32_t)shape_blocks(&command->launch.shape),
                  .wave = gs_resident_blocks(gpu->memory->config, &command->launch.shape,
                                             &command->launch.hints)}};
    FOR_EACH_BIT (other, gpu->used_slots)
        sampler->launches[other].has_company |= launch->has_company;
    if (kernel->is_cold) sampler->survey.trail.size = 0;
    if (launch->class == NOT_FOUND) return warm_l2(sampler, gpu, slot, error);
    launch->is_estimated = !launch->has_company && !sampler->clock_will_fall &&
                           !gs_class_needs_sample(&sampler->classes, launch->class);
    if (launch->is_estimated) {
        sampler->skip_slot = slot;
        sampler->skip_left = launch->waves.blocks;
        return true;
    }
    launch->waves.width = gs_class_wave_width(&sampler->classes, launch->class);
    // The effort of a class's first launch is of no use yet, and most that are long have no second.
    launch->is_followed = true;
    if (gs_waves_are_enough(&launch->waves))
        follow_to(launch, gpu, slot, 2 * launch->waves.wave);
    else if (sampler->classes.all.items[launch->class].launches)
        follow_to(launch, gpu, slot, UINT32_MAX);
    return warm_l2(sampler, gpu, slot, error);
}

// It is at a commit, so that all which the SMs have written is in memory.
static Time pause_for_mark(const Gpu *gpu, uint64_t slot) {
    const Time lookahead = gs_engine_lookahead(gpu->engine);
    return round_up(gpu->dispatcher->grids[slot].marked_at * gpu->dispatcher->unit.period +
                        lookahead,
                    lookahead);
}

Time gs_sampler_next_mark(const Gpu *gpu) {
    Time first = NEVER;
    FOR_EACH_BIT (slot, gpu->dispatcher->marked) first = min_u64(first, pause_for_mark(gpu, slot));
    return first;
}

// Other launches may wait behind it, as long as none has had a block.
static bool has_the_gpu(const Gpu *gpu, uint32_t slot) {
    const Dispatcher *dispatcher = gpu->dispatcher;
    bool has = dispatcher->grids[slot].sent == dispatcher->grids[slot].plan.block_count ||
               dispatcher->queue[0] == slot;
    FOR_EACH_BIT (other, gpu->used_slots & ~bit_at(slot)) has &= !dispatcher->grids[other].sent;
    return has;
}

static Cycle present_cycle(const Gpu *gpu) {
    return divide_up(gs_engine_time(gpu->engine), gpu->dispatcher->unit.period);
}

// What has been timed of the launch so far.
static Lap read_lap(const Gpu *gpu, uint32_t slot) {
    const Config *config = gpu->memory->config;
    const DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
    const Counters counters = gs_ledger_sum(gs_engine_ledger(gpu->engine), slot);
    const double bytes = (double)(counters.l2_miss_bytes + counters.l2_write_bytes);
    Lap lap = {grid->sent - grid->skipped, (double)(present_cycle(gpu) - grid->send_at),
               (double)counters.warp_instructions, .turnover = bytes / (double)config->l2_size,
               .traffic = bytes / dram_bytes_per_cycle(config)};
    for (uint32_t i = 0; i < gpu->tpcs.count; i++)
        lap.issued -= (double)gpu->tpc_code->unissued(gpu->tpcs.items[i], slot);
    return lap;
}

static void end_in_cycles(SampledLaunch *launch, Gpu *gpu, uint32_t slot, Cycle from,
                          Estimate estimate) {
    launch->estimate = estimate;
    gs_dispatcher_add_cycles(gpu->dispatcher, slot,
                             max_u64((Cycle)llround(estimate.cycles),
                                     present_cycle(gpu) - min_u64(from, present_cycle(gpu))));
    launch->added_sm_cycles =
        (Cycle)((Uint128)gpu->dispatcher->grids[slot].added_cycles * gpu->dispatcher->unit.period /
                period_of(launch->skip_megahertz));
}

static void take_mark(Sampler *sampler, Gpu *gpu, uint32_t slot) {
    SampledLaunch *launch = &sampler->launches[slot];
    const DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
    WarpSource *source = gpu->kernels[slot].source;
    const Lap before = launch->reading, now = launch->reading = read_lap(gpu, slot);
    if (grid->drained == grid->plan.block_count) {
        if (grid->skipped)
            end_in_cycles(launch, gpu, slot, grid->marked_at,
                          gs_waves_estimate(&launch->waves, now.issued));
        return;
    }
    uint32_t skipped = 0;
    const bool is_too_fast = launch->too_fast_at > before.cycles + (double)grid->send_at;
    if (has_the_gpu(gpu, slot) && !is_too_fast && !sampler->clock_will_fall &&
        source->type->may_skip(source))
        skipped = gs_waves_pass(&launch->waves,
                                (Lap){now.blocks - before.blocks, now.cycles - before.cycles,
                                      now.issued - before.issued, now.turnover - before.turnover,
                                      now.traffic - before.traffic},
                                grid->sent);
    else
        gs_waves_discard_unit(&launch->waves);
    if (skipped)
        sampler->skip_slot = slot, sampler->skip_left = skipped;
    else
        follow_next_wave(launch, gpu, slot);
}

void gs_sampler_expect_clock(Sampler *sampler, const Gpu *gpu, bool will_fall) {
    FOR_EACH_BIT (slot, will_fall || sampler->clock_will_fall ? gpu->used_slots : 0)
        sampler->launches[slot].too_fast_at = (double)present_cycle(gpu);
    sampler->clock_will_fall = will_fall;
}

uint64_t gs_sampler_clock(const Sampler *sampler, const Gpu *gpu) {
    const uint32_t slot = gpu->dispatcher->stretched;
    if (slot == KERNEL_SLOTS || !gpu->dispatcher->grids[slot].added_cycles) return 0;
    if (!sampler->launches[slot].is_estimated) return sampler->launches[slot].skip_megahertz;
    const LaunchClass *class = &sampler->classes.all.items[sampler->launches[slot].class];
    return (uint64_t)llround(fmax(1, class->clock_share * (double)gpu->memory->config->clock_core));
}

void gs_sampler_take_marks(Sampler *sampler, Gpu *gpu) {
    FOR_EACH_BIT (slot, gpu->dispatcher->marked) {
        if (pause_for_mark(gpu, slot) > gs_engine_time(gpu->engine)) continue;
        gpu->dispatcher->marked &= ~bit_at(slot);
        take_mark(sampler, gpu, (uint32_t)slot);
    }
}

static uint32_t blocks_in_step(const Sampler *sampler, const SampledLaunch *launch) {
    const Waves *waves = &launch->waves;
    const Load load =
        launch->is_estimated
            ? gs_load_of(&sampler->classes.all.items[launch->class].effort, waves->blocks)
            : waves->load;
    return (uint32_t)min_u64(
        sampler->skip_left,
        round_up((uint64_t)(STEP_INSTRUCTIONS / (1 + load.instructions)) + 1, waves->wave));
}

bool gs_sampler_skip(Sampler *sampler, Gpu *gpu, gsim_error *error) {
    const uint32_t slot = sampler->skip_slot;
    SampledLaunch *launch = &sampler->launches[slot];
    DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
    const Kernel *kernel = &gpu->kernels[slot];
    const uint32_t blocks = blocks_in_step(sampler, launch);
    Survey *survey = &sampler->survey;
    survey->effort = (Effort){0};
    survey->keeps_trail = !launch->is_estimated || !kernel->is_cold;
    sampler->skip_left -= blocks;
    launch->skip_megahertz = megahertz_of(gs_engine_sm_beat(gpu->engine).period);
    if (!kernel->source->type->skip(kernel->source, (BlockSpan){grid->sent, grid->sent + blocks},
                                    survey, error))
        return false;
    gs_dispatcher_skip(gpu->dispatcher, slot, blocks);
    if (!gs_waves_note_skipped(&launch->waves, &survey->effort, blocks) && !launch->is_estimated)
        sampler->skip_left = 0;
    if (sampler->skip_left) return true;
    if (launch->is_estimated) {
        end_in_cycles(launch, gpu, slot, grid->send_at,
                      gs_class_estimate(&sampler->classes, launch->class, &launch->waves.skipped));
        return true;
    }
    follow_next_wave(launch, gpu, slot);
    return warm_l2(sampler, gpu, slot, error);
}

static double growth(uint64_t from, uint64_t to) {
    return from ? (double)to / (double)from : 1;
}

static Counters scaled(const Counters *counters, const Effort *from, const Effort *to) {
    Counters result;
    for (size_t i = 0; i < COUNT_OF(result.values); i++) {
        const bool follows_traffic = i < COUNTER_COUNT && gs_counters[i].follows_traffic;
        result.values[i] =
            (uint64_t)llround((double)counters->values[i] *
                              (follows_traffic ? growth(from->sectors, to->sectors)
                                               : growth(from->instructions, to->instructions)));
    }
    return result;
}

Counters gs_sampler_counters(const Sampler *sampler, const Gpu *gpu, uint32_t slot,
                             const Counters *timed) {
    const SampledLaunch *launch = &sampler->launches[slot];
    const DispatchedGrid *grid = &gpu->dispatcher->grids[slot];
    if (!grid->skipped) return *timed;
    const LaunchClass *class = &sampler->classes.all.items[launch->class];
    const Effort of_timed = gs_waves_timed_effort(&launch->waves),
                 of_all = gs_waves_effort(&launch->waves);
    Counters counters = launch->is_estimated ? scaled(&class->counters, &class->effort, &of_all)
                                             : scaled(timed, &of_timed, &of_all);
    counters.blocks = grid->plan.block_count;
    if (launch->is_estimated) return counters;
    // The SMs are all at work in the waves that were skipped, which is not so at the start and the
    // end.
    const uint64_t sms = gpu->memory->config->gpu_sms;
    counters.active_cycles =
        timed->active_cycles + launch->added_sm_cycles * min_u64(sms, launch->waves.wave);
    counters.warp_cycles =
        min_u64(counters.warp_cycles, counters.active_cycles * gpu->kernels[slot].occupancy.blocks *
                                          gpu->kernels[slot].warps_per_block);
    return counters;
}

Counters gs_sampler_counters_so_far(const Sampler *sampler, const Gpu *gpu, uint32_t slot) {
    const Dispatcher *dispatcher = gpu->dispatcher;
    const Cycle added = dispatcher->grids[slot].added_cycles, now = present_cycle(gpu),
                end = dispatcher->ended & bit_at(slot) ? now
                      : slot == dispatcher->stretched  ? dispatcher->stretch_ends_at
                                                       : NEVER;
    Counters counters = gs_gpu_counted(gpu, slot);
    if (!added || end == NEVER) return counters;
    const Counters all = gs_sampler_counters(sampler, gpu, slot, &counters);
    const double share = 1 - (double)min_u64(end - min_u64(now, end), added) / (double)added;
    for (size_t i = 0; i < COUNT_OF(counters.values); i++)
        counters.values[i] +=
            (uint64_t)(share *
                       (double)(all.values[i] - min_u64(all.values[i], counters.values[i])));
    return counters;
}

void gs_sampler_finish(Sampler *sampler, const Gpu *gpu, Task *task, const Counters *counters) {
    SampledLaunch *launch = &sampler->launches[task->slot];
    const DispatchedGrid *grid = &gpu->dispatcher->grids[task->slot];
    Classes *classes = &sampler->classes;
    const double cycles = (double)(grid->ended_at - grid->send_at);
    if (launch->class != NOT_FOUND)
        classes->families.items[classes->all.items[launch->class].family].is_always_timed |=
            launch->has_company || task->command.launch.depends_on_timing ||
            !(launch->is_estimated || launch->is_followed);
    if (launch->class == NOT_FOUND || (launch->too_fast_at > 0 && !grid->skipped)) {
        classes->cycles += cycles;
        return;
    }
    const double clock_share =
        1 - (double)counters->throttled_cycles / (double)(grid->ended_at - grid->plan.terms.start);
    // A lowered clock goes to and fro between two steps, and an estimate has only seen one.
    const double clock_margin =
        counters->throttled_cycles
            ? (double)grid->added_cycles * CLOCK_STEP /
                  fmax(CLOCK_STEP, clock_share * (double)gpu->memory->config->clock_core)
            : 0;
    classes->clock_margin += clock_margin;
    if (!launch->is_estimated) {
        const Effort effort = gs_waves_effort(&launch->waves);
        gs_class_add_sample(classes, launch->class, (Estimate){cycles, launch->estimate.margin},
                            (double)grid->added_cycles, &effort, counters);
        classes->all.items[launch->class].clock_share = clock_share;
    }
    task->skipped_blocks = grid->skipped;
    task->margin = (Cycle)ceil(hypot(hypot(launch->estimate.margin, clock_margin),
                                     BIAS_MARGIN * (double)grid->added_cycles));
}
