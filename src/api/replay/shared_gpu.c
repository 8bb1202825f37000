// Several programs on one GPU, and what that costs each of them.
#include "api/replay/playback.h"
#include "api/sim.h"

#include <inttypes.h>

_Static_assert(MOST_PROGRAMS == GSIM_MAX_PROGRAMS, "one limit");

static bool check_program(const Config *config, const gsim_program *program, gsim_error *error) {
    const TraceIndex *index = &program->trace->index;
    Config part = *config;
    if (program->sms) part.gpu_sms = program->sms;
    if (program->trace->follow) return FAIL(error, GSIM_BAD_INPUT, "it is still being recorded");
    if (!gsim_trace_launch_count(program->trace))
        return FAIL(error, GSIM_BAD_INPUT, "it launches no kernel");
    for (uint32_t i = 0; i < index->commands.count; i++)
        if (index->commands.items[i].kind == COMMAND_LAUNCH &&
            !gs_check_launch(&part, &index->commands.items[i], error))
            return false;
    return true;
}

static bool check_programs(const Config *config, const gsim_program *programs, size_t count,
                           gsim_error *error) {
    uint64_t sms = 0;
    if (count < 2 || count > MOST_PROGRAMS)
        return FAIL(error, GSIM_BAD_INPUT, "2 to %d programs can share a GPU, and not %zu",
                    MOST_PROGRAMS, count);
    for (size_t i = 0; i < count; i++) {
        if (!programs[i].sms != !programs[0].sms)
            return FAIL(error, GSIM_BAD_INPUT, "either each program has SMs of its own, or none");
        sms += programs[i].sms;
    }
    if (sms > config->gpu_sms)
        return FAIL(error, GSIM_BAD_INPUT,
                    "the programs are given %" PRIu64 " SMs, and the GPU has %" PRIu64, sms,
                    config->gpu_sms);
    for (size_t i = 0; i < count; i++)
        if (!check_program(config, &programs[i], error))
            return gs_error_prefix(error, "%.300s: ", programs[i].name), false;
    return true;
}

gsim_sim *gsim_sim_create_shared(const gsim_config *config, const gsim_program *programs,
                                 size_t count, gsim_error *error) {
    Sim *sim = gs_config_check(config, error) && check_programs(config, programs, count, error)
                   ? gsim_sim_create(config, programs[0].trace, error)
                   : NULL;
    if (!sim) return NULL;
    memcpy(sim->programs, programs, count * sizeof *programs);
    sim->program_count = (uint32_t)count;
    return sim;
}

static uint64_t cycles_of_program(const Results *results, uint32_t program) {
    uint64_t first = UINT64_MAX, last = 0;
    for (const KernelResult *kernel = results->kernels.items; kernel <= &LAST(results->kernels);
         kernel++) {
        if (kernel->program != program || kernel->failure) continue;
        first = min_u64(first, kernel->start_cycle);
        last = max_u64(last, kernel->start_cycle + kernel->cycles);
    }
    return last - min_u64(first, last);
}

// The runs alone take about as long together as the last one does.
static Results *run_round(Sim *sim, const Sim *asked, uint32_t round, gsim_error *error) {
    const uint32_t count = asked->program_count;
    const double span = (asked->progress_to - asked->progress_from) / (2 * count);
    sim->progress_from = asked->progress_from + round * span;
    sim->progress_to = round < count ? sim->progress_from + span : asked->progress_to;
    gsim_run *run =
        gs_run_start(sim, round < count ? 1U << round : (uint32_t)low_bits(count), error);
    return run ? gsim_run_finish(run, error) : NULL;
}

typedef struct Sharing {
    const Sim *sim;
    Results *together;
    uint64_t cycles_alone[MOST_PROGRAMS];
} Sharing;

static void list_programs(void *context) {
    const Sharing *sharing = context;
    Results *results = sharing->together;
    for (uint32_t i = 0; i < sharing->sim->program_count; i++)
        APPEND(&results->arena, results->programs,
               (ProgramResult){gs_results_keep(results, sharing->sim->programs[i].name),
                               sharing->sim->programs[i].sms, cycles_of_program(results, i),
                               sharing->cycles_alone[i]});
}

Results *gs_run_shared(const Sim *sim, gsim_error *error) {
    Sharing sharing = {.sim = sim};
    Sim round = *sim;
    if (sim->cold || sim->options.sample_width > 0)
        return (void)FAIL(error, GSIM_BAD_INPUT,
                          "a shared GPU cannot be cold or sampled, since both time each launch by "
                          "itself"),
               NULL;
    round.observer_count = 0;
    round.keeps_blocks = round.options.detail = false;
    for (uint32_t i = 0; i < sim->program_count; i++) {
        Results *alone = run_round(&round, sim, i, error);
        if (!alone) return NULL;
        sharing.cycles_alone[i] = cycles_of_program(alone, i);
        gsim_results_free(alone);
    }
    round = *sim;
    sharing.together = run_round(&round, sim, sim->program_count, error);
    if (!sharing.together || gs_arena_try(&sharing.together->arena, error, list_programs, &sharing))
        return sharing.together;
    gsim_results_free(sharing.together);
    return NULL;
}
