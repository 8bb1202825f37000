// Runs again with each main resource doubled, and ranks the gains.
#include "api/program/recorder.h"
#include "api/sim.h"

enum { MOST_KEYS = 8 };

typedef struct Doubling {
    const char *resource;
    uint32_t counter; // a run in which this stays 0 has no use for it
    const char *doubled[MOST_KEYS], *halved[MOST_KEYS];
    bool holds_more_blocks;
} Doubling;

#define IF_ANY(name) COUNTER_INDEX_##name

// Each has all the options that would otherwise take over as the limit of the same resource.
static const Doubling doublings[] = {
    {"SMs", IF_ANY(blocks), .doubled = {"gpu.sms", "gpu.gpcs"}},
    {"sub-cores, with their pipes", IF_ANY(blocks), .doubled = {"sm.subcores"}},
    {"resident warps", IF_ANY(blocks),
     .doubled = {"sm.max_threads", "sm.max_blocks", "sm.registers"}, .holds_more_blocks = true},
    {"integer rate", IF_ANY(alu_cycles), .halved = {"alu.interval", "imad.interval"}},
    {"FP32 and FP16 rate", IF_ANY(fp32_lanes), .halved = {"fp32.interval", "fp16.interval"}},
    {"FP64 rate", IF_ANY(fp64_cycles), .halved = {"fp64.interval"}},
    {"special-function rate", IF_ANY(sfu_cycles), .halved = {"sfu.interval"}},
    {"tensor rate", IF_ANY(tensor_cycles), .doubled = {"tensor.rate", "tensor.fp64_rate"},
     .halved = {"tensor.async_interval"}},
    {"L1 and shared-memory banks", IF_ANY(lsu_cycles), .doubled = {"shared.banks", "l1.tags"},
     .halved = {"lsu.interval"}},
    {"L1 size", IF_ANY(l1_read_sectors), .doubled = {"l1.size"}},
    {"crossbar and the SMs' ports", IF_ANY(l2_busy_cycles),
     .doubled = {"icnt.request_width", "icnt.reply_width", "l1.fill_width", "l1.store_width",
                 "l1.fetch_limit", "tma.width", "peer.width"}},
    {"L2 size", IF_ANY(l2_busy_cycles), .doubled = {"l2.size"}},
    {"L2 bandwidth", IF_ANY(l2_busy_cycles), .doubled = {"l2.slices", "icnt.bridge_width"}},
    {"rate of atomics", IF_ANY(l2_atomic_bytes), .doubled = {"l2.atomic_rate"},
     .halved = {"l2.float_atomic_interval"}},
    {"DRAM bandwidth", IF_ANY(dram_accesses), .doubled = {"dram.channels"}},
    {"memory latency, halved", IF_ANY(l2_busy_cycles),
     .halved = {"icnt.latency", "icnt.bridge_latency", "l2.latency", "dram.latency"}},
    {"link to the host", IF_ANY(host_bytes), .doubled = {"host.width"}},
    {"launch cost, halved", IF_ANY(blocks), .doubled = {"clock.dispatcher"},
     .halved = {"launch.latency", "launch.cold_latency", "launch.graph_saving",
                "launch.graph_interval", "launch.gap", "launch.block_latency", "host.launch_cost"}},
    {"power limit", IF_ANY(throttled_cycles), .doubled = {"power.limit"}},
};

static void scale(Config *config, const char *const *keys, bool doubles) {
    for (const char *const *key = keys; key < keys + MOST_KEYS && *key; key++) {
        const Option *option = gs_option_named(config, *key);
        uint64_t *value = option_place(config, option);
        *value = doubles ? min_u64(2 * *value, option->most) : divide_up(*value, 2);
    }
}

// Adds only what the blocks take, since the L1 would get the rest and be credited to them.
static void make_room_for_more_blocks(Config *config, const Results *usual) {
    uint64_t most = 0;
    for (uint32_t i = 0; i < usual->kernels.count; i++) {
        const KernelResult *kernel = &usual->kernels.items[i];
        if (kernel->shared_bytes)
            most = max_u64(most, kernel->blocks_per_sm *
                                     (kernel->shared_bytes + config->shared_reserved));
    }
    const uint64_t added = round_up(most, config->l1_ways * GSIM_LINE_BYTES);
    config->shared_size += added;
    config->l1_size += added;
}

// Returns false if nothing can change.
static bool apply(const Doubling *doubling, Config *config, const Results *usual) {
    const Config before = *config;
    scale(config, doubling->doubled, true);
    scale(config, doubling->halved, false);
    if (doubling->holds_more_blocks) make_room_for_more_blocks(config, usual);
    return memcmp(config, &before, OPTION_COUNT * sizeof(uint64_t)) != 0 &&
           gs_config_check(config, &(gsim_error){0});
}

typedef struct Trial {
    Results *usual;
    const Doubling *doubling;
    const Results *doubled; // or NULL
    const char *failure;
} Trial;

static void note_failure(void *context) {
    const Trial *trial = context;
    Results *usual = trial->usual;
    APPEND(&usual->arena, usual->gains,
           (Gain){trial->doubling->resource, .failure = gs_results_keep(usual, trial->failure)});
}

static void note_gain(void *context) {
    const Trial *trial = context;
    Results *usual = trial->usual;
    const Results *doubled = trial->doubled;
    const KernelGroups groups = gs_group_kernels(usual, &usual->arena);
    Gain gain = {trial->doubling->resource, .cycles = doubled->total.cycles,
                 NEW(&usual->arena, uint64_t, groups.all.count)};
    for (const Option *option = gs_options; option < gs_options + OPTION_COUNT; option++)
        if (option_value(&usual->config, option) != option_value(&doubled->config, option))
            APPEND(&usual->arena, gain.changes,
                   (Setting){option->key, .value = option_value(&doubled->config, option)});
    for (uint32_t i = 0; i < doubled->kernels.count; i++) {
        const KernelResult *kernel = &doubled->kernels.items[i];
        const uint32_t group = gs_names_find(&groups.by_name, gs_slice(kernel->name));
        if (group != NOT_FOUND) gain.kernel_cycles[group] += kernel->cycles;
    }
    APPEND(&usual->arena, usual->gains, gain);
    for (Gain *at = &LAST(usual->gains);
         at > usual->gains.items && (at[-1].failure || at[-1].cycles > gain.cycles); at--)
        at[0] = at[-1], at[-1] = gain;
}

static bool try_doubling(Sim *sim, Results *usual, const Doubling *doubling, gsim_error *error) {
    gsim_error failure;
    Results *doubled = gsim_sim_run(sim, &failure);
    const bool has_passed =
        doubled && gsim_results_check_launches(doubled, &failure) &&
        (!sim->exit_status ||
         FAIL(&failure, GSIM_FAILED, "the program's exit status was %d", sim->exit_status));
    const bool is_noted =
        !has_passed && failure.status == GSIM_CANCELLED
            ? (*error = failure, false)
            : gs_arena_try(&usual->arena, error, has_passed ? note_gain : note_failure,
                           &(Trial){usual, doubling, doubled, failure.message});
    gsim_results_free(doubled);
    return is_noted;
}

static void set_progress(Sim *sim, size_t round) {
    const size_t rounds = COUNT_OF(doublings) + 1;
    sim->progress_from = (double)round / (double)rounds;
    sim->progress_to = (double)(round + 1) / (double)rounds;
}

static bool try_all(Sim *again, const Config *config, Results *usual, gsim_error *error) {
    again->round = ROUND_SECOND;
    again->observer_count = 0;
    again->keeps_blocks = again->options.detail = again->options.profile = false;
    for (size_t i = 0; i < COUNT_OF(doublings); i++) {
        again->config = *config;
        set_progress(again, i + 1);
        if (usual->total.counters.values[doublings[i].counter] &&
            apply(&doublings[i], &again->config, usual) &&
            !try_doubling(again, usual, &doublings[i], error))
            return false;
    }
    return true;
}

gsim_results *gsim_sim_what_if(gsim_sim *sim, gsim_error *error) {
    RepeatedInput input = gs_input_create(sim->command ? sim->recorder->input : -1);
    Sim round = *sim;
    round.round = ROUND_FIRST;
    round.input = &input;
    set_progress(&round, 0);
    Results *usual = gsim_sim_run(&round, error);
    sim->exit_status = round.exit_status;
    sim->checked_samples = round.checked_samples;
    if (usual && !round.exit_status && gsim_results_check_launches(usual, &(gsim_error){0}) &&
        !try_all(&round, &sim->config, usual, error)) {
        gsim_results_free(usual);
        usual = NULL;
    }
    gs_input_free(&input);
    return usual;
}
