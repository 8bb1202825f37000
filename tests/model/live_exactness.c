// Random racing kernels on random hardware: no way of running them may change memory or a result.
#include "support/live_run.h"
#include "support/random.h"
#include "support/random_ptx.h"

#include <stdlib.h>

// So that a kernel which never ends fails the test.
enum { MOST_INSTRUCTIONS = 20000000 };

static RandomKernel kernel;
static uint32_t serial_words[LIVE_BUFFER_BYTES / 4], words[LIVE_BUFFER_BYTES / 4];

static Results *run(const LivePlan *plan) {
    gsim_error error;
    Results *results = run_live(plan, &error);
    REQUIRE(results, &error);
    if (results->kernels.items[0].failure) {
        gs_error_set(&error, GSIM_FAILED, "%s", results->kernels.items[0].failure);
        give_up(&error, __FILE__, __LINE__);
    }
    return results;
}

static Results *replay(const Config *config, bool detail) {
    gsim_error error;
    gsim_trace *trace = gsim_trace_open(scratch_path(), &error);
    gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
    REQUIRE(sim, &error);
    gsim_sim_set_threads(sim, 1);
    gsim_sim_set_detail(sim, detail);
    Results *results = gsim_sim_run(sim, &error);
    REQUIRE(results, &error);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    return results;
}

static void check_counts(const uint32_t *memory) {
    EXPECT_EQUAL(memory[WORD_WRONG], 0);
    EXPECT_EQUAL(memory[WORD_TICKETS], memory[WORD_TAKEN]);
    EXPECT_EQUAL(memory[WORD_LOCKED], memory[WORD_ENTERED]);
}

static uint32_t random_cluster_blocks(const Config *config) {
    const uint32_t size = between(1, 3);
    const LaunchShape shape = {{size, 1, 1}, {128, 1, 1}, 32, 2048, .cluster = {size, 1, 1}};
    return gs_resident_blocks(config, &shape, NULL) ? size : 1;
}

static uint64_t digest_of_scratch(void) {
    FILE *file = fopen(scratch_path(), "rbe");
    uint64_t digest = 0;
    for (int byte; (byte = fgetc(file)) != EOF;)
        digest = (digest ^ (uint64_t)byte) * 0x100000001B3U;
    fclose(file);
    return digest;
}

static void check_racing_seed(uint32_t seed) {
    // Threads that meet very often take most of the time, so only some seeds have them.
    const EngineOptions ways[] = {
        {seed % 16 == 5 ? 8 : 2, .detail = seed % 3 == 0},
        {seed % 8 == 1 ? 2 : 1, .barrier_every_cycle = true, .detail = seed % 3 == 0},
        {seed % 8 == 3 ? 3 : 1, .shuffle_seed = seed, .detail = seed % 3 == 0},
        {1, .tick_every_cycle = true, .detail = seed % 3 == 0}};
    gsim_config *config = random_config();
    random_kernel(&kernel, true, random_cluster_blocks(config));
    LivePlan plan = {kernel.ptx,
                     config,
                     kernel.shape,
                     {1, .detail = seed % 3 == 0},
                     .instruction_limit = MOST_INSTRUCTIONS,
                     .words = serial_words};
    Results *serial = run(&plan);
    check_counts(serial_words);
    plan.words = words;
    plan.trace_path = scratch_path();
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        set_case("with seed %u, way %zu", seed, i);
        plan.options = ways[i];
        Results *other = run(&plan);
        EXPECT_EQUAL(gsim_results_equal(serial, other), true);
        EXPECT_EQUAL(memcmp(words, serial_words, sizeof words) == 0, true);
        if (i) EXPECT_EQUAL(digest_of_scratch(), digest);
        digest = digest_of_scratch();
        gsim_results_free(other);
    }
    set_case("with seed %u, replayed or untimed", seed);
    Results *replayed = replay(config, false);
    EXPECT_EQUAL(replayed->total.counters.blocks, shape_blocks(&kernel.shape));
    gsim_error error;
    REQUIRE(run_untimed(&plan, &error), &error);
    check_counts(words);
    plan.options.threads = 3;
    plan.words = serial_words;
    REQUIRE(run_untimed(&plan, &error), &error);
    EXPECT_EQUAL(memcmp(words, serial_words, sizeof words) == 0, true);
    gsim_results_free(replayed);
    gsim_results_free(serial);
    gsim_config_free(config);
}

static void check_tame_seed(uint32_t seed) {
    gsim_config *recorded = random_config(), *other = random_config();
    random_kernel(&kernel, false,
                  min_u32(random_cluster_blocks(recorded), random_cluster_blocks(other)));
    LivePlan plan = {kernel.ptx,     recorded,      kernel.shape, {1, .detail = seed % 2},
                     scratch_path(), .words = words};
    Results *recording = run(&plan);
    check_counts(words);
    EXPECT_EQUAL(recording->kernels.items[0].depends_on_timing, false);
    plan.config = other;
    plan.trace_path = NULL;
    Results *live = run(&plan), *replayed = replay(other, seed % 2);
    EXPECT_EQUAL(gsim_results_equal(live, replayed), true);
    gsim_results_free(replayed);
    gsim_results_free(live);
    gsim_results_free(recording);
    gsim_config_free(other);
    gsim_config_free(recorded);
}

static void every_way_gives_the_same_memory_and_results(void) {
    for_each_seed(check_racing_seed, 30);
}

static void replay_equals_the_live_run_under_another_config(void) {
    for_each_seed(check_tame_seed, 30);
}

TEST_MAIN(TEST(every_way_gives_the_same_memory_and_results),
          TEST(replay_equals_the_live_run_under_another_config))
