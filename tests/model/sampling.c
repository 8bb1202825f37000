// Sampled runs of made-up traces, against whole ones.
#include "support/script.h"

#define SMALL_GPU \
    "gpu.sms=4\ngpu.gpcs=2\nsm.max_blocks=4\nl2.slices=4\ndram.channels=4\nl2.size=1MiB\n"
static const char *settings = SMALL_GPU;
enum { WAVE = 16, LINE = 128 };

static Loop arithmetic(uint32_t waves, uint32_t trips) {
    return (Loop){
        waves * WAVE,
        2,
        trips,
        32,
        .step_count = 2,
        .steps = {{OP_FP32, .result = 1, .source = 1}, {OP_SFU, .result = 2, .source = 1}}};
}

static Loop stream(uint32_t waves, OperationKind kind, uint64_t base) {
    enum { LINES = 16 };
    return (Loop){waves * WAVE,
                  2,
                  LINES,
                  32,
                  .step_count = 2,
                  .steps = {{(uint8_t)kind, .result = kind == OP_LOAD, .base = base,
                             .per_warp = (uint64_t)LINES * LINE, .per_trip = LINE, .per_lane = 4},
                            {OP_FP32, .result = 2, .source = 1}}};
}

static Results *run(const gsim_trace *trace, double width, uint32_t threads, uint64_t shuffle) {
    gsim_error error;
    gsim_config *config = config_with(settings);
    gsim_sim *sim = gsim_sim_create(config, trace, &error);
    REQUIRE(sim, &error);
    gsim_sim_set_sampling(sim, width);
    gsim_sim_set_threads(sim, threads);
    gsim_sim_set_shuffle(sim, shuffle);
    Results *results = gsim_sim_run(sim, &error);
    REQUIRE(results, &error);
    gsim_sim_free(sim);
    gsim_config_free(config);
    return results;
}

// Checks what must hold of any sampled run, and closes the trace.
static Results *sample(gsim_trace *trace, double width) {
    Results *whole = run(trace, 0, 1, 0), *sampled = run(trace, width, 1, 0),
            *shuffled = run(trace, width, 3, 7);
    uint64_t low = 0, high = 0;
    gsim_results_interval(sampled, GSIM_TOTAL, &low, &high);
    EXPECT_WITHIN(whole->total.cycles, low, high);
    EXPECT_WITHIN(sampled->total.margin, 0, (uint64_t)(width * (double)sampled->total.cycles));
    EXPECT_EQUAL(sampled->total.counters.blocks, whole->total.counters.blocks);
    EXPECT_EQUAL(sampled->total.counters.warp_instructions,
                 whole->total.counters.warp_instructions);
    EXPECT_EQUAL(sampled->total.counters.thread_instructions,
                 whole->total.counters.thread_instructions);
    EXPECT_EQUAL(gsim_results_equal(sampled, shuffled), true);
    gsim_results_free(whole);
    gsim_results_free(shuffled);
    gsim_trace_close(trace);
    return sampled;
}

static uint64_t skipped_percent(Loop loop, double width) {
    Results *results = sample(trace_of_loops(&loop, 1), width);
    const uint64_t percent = 100 * results->total.skipped_blocks / loop.blocks;
    gsim_results_free(results);
    return percent;
}

static uint32_t launches_skipped_whole(const Results *results) {
    uint32_t count = 0;
    for (const KernelResult *kernel = results->kernels.items;
         kernel < results->kernels.items + results->kernels.count; kernel++)
        count += kernel->skipped_blocks == kernel->counters.blocks;
    return count;
}

static void most_waves_of_a_long_launch_are_skipped(void) {
    EXPECT_WITHIN(skipped_percent(arithmetic(300, 64), 0.02), 80, 99);
    EXPECT_WITHIN(skipped_percent(stream(300, OP_LOAD, 0), 0.02), 70, 99);
    EXPECT_WITHIN(skipped_percent(stream(1500, OP_STORE, 0), 0.02), 50, 99);
}

static void a_narrow_width_times_more(void) {
    EXPECT_WITHIN(skipped_percent(arithmetic(300, 64), 0.003), 1, 30);
}

static void a_short_or_cooperative_launch_is_timed_whole(void) {
    Loop loops[8];
    EXPECT_EQUAL(skipped_percent(arithmetic(2, 64), 0.02), 0);
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        loops[i] = arithmetic(1, 64), loops[i].is_cooperative = true;
    Results *results = sample(trace_of_loops(loops, COUNT_OF(loops)), 0.02);
    EXPECT_EQUAL(results->total.skipped_blocks, 0);
    EXPECT_EQUAL(results->total.margin, 0);
    gsim_results_free(results);
}

// The kernel and its shape are the same throughout.
static void launches_stand_only_for_those_that_do_the_same_work(void) {
    Loop loops[40];
    for (uint32_t i = 0; i < COUNT_OF(loops); i++) loops[i] = arithmetic(1, i < 20 ? 64 : 256);
    Results *results = sample(trace_of_loops(loops, COUNT_OF(loops)), 0.02);
    EXPECT_WITHIN(launches_skipped_whole(results), 30, 36);
    EXPECT_EQUAL(results->kernels.items[20].skipped_blocks, 0);
    gsim_results_free(results);
}

static void a_timed_launch_finds_in_the_l2_what_a_skipped_one_has_read(void) {
    enum { COUNT = 12, APART = 1 << 20 };
    Loop loops[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        loops[i] = stream(1, OP_LOAD, (uint64_t)min_u32(i, COUNT - 2) * APART);
    loops[COUNT - 1].registers = 40;
    Results *results = sample(trace_of_loops(loops, COUNT), 0.05);
    const KernelResult *last = &LAST(results->kernels);
    EXPECT_EQUAL(last[-1].skipped_blocks, WAVE);
    EXPECT_EQUAL(last->skipped_blocks, 0);
    EXPECT_EQUAL(last->counters.dram_read_bytes, 0);
    gsim_results_free(results);
}

static void launches_that_run_side_by_side_are_timed(void) {
    static Script script;
    Loop half = arithmetic(1, 256);
    half.blocks = WAVE / 2;
    for (uint32_t i = 0; i < 24; i++) {
        const CommandId id =
            add_command(&script, (Command){COMMAND_LAUNCH, .stream = i % 2}, &half);
        if (i >= 2) add_edge(&script, id - 2, EDGE_END);
    }
    Results *results = sample(trace_of_script(&script), 0.02);
    EXPECT_EQUAL(results->total.skipped_blocks, 0);
    gsim_results_free(results);
}

static void a_launch_behind_a_sampled_one_waits_for_its_estimate(void) {
    static Script script;
    const Loop loop = arithmetic(100, 64);
    for (uint32_t i = 0; i < 2; i++)
        add_command(&script, (Command){COMMAND_LAUNCH, .stream = i}, &loop);
    Results *results = sample(trace_of_script(&script), 0.02);
    for (uint32_t i = 0; i < 2; i++)
        EXPECT_WITHIN(results->kernels.items[i].skipped_blocks, loop.blocks / 2, loop.blocks);
    gsim_results_free(results);
}

static void what_runs_before_the_power_limit_acts_stands_for_nothing(void) {
    enum { LAUNCHES = 200 };
    static Loop loops[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++) loops[i] = arithmetic(2, 100);
    const Loop one = arithmetic(400, 100);
    settings = SMALL_GPU "energy.sfu=500pJ\npower.limit=45W\npower.window=40us";
    Results *all[] = {sample(trace_of_loops(&one, 1), 0.02),
                      sample(trace_of_loops(loops, LAUNCHES), 0.02)};
    settings = SMALL_GPU;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        const KernelResult *total = &all[i]->total;
        EXPECT_WITHIN(100 * total->counters.throttled_cycles / total->cycles, 10, 70);
        EXPECT_WITHIN(100 * total->skipped_blocks / total->counters.blocks, 30, 99);
        EXPECT_WITHIN((uint64_t)gsim_results_watts(all[i], GSIM_TOTAL), 43, 48);
        gsim_results_free(all[i]);
    }
}

TEST_MAIN(TEST(what_runs_before_the_power_limit_acts_stands_for_nothing),
          TEST(most_waves_of_a_long_launch_are_skipped), TEST(a_narrow_width_times_more),
          TEST(a_short_or_cooperative_launch_is_timed_whole),
          TEST(launches_stand_only_for_those_that_do_the_same_work),
          TEST(a_timed_launch_finds_in_the_l2_what_a_skipped_one_has_read),
          TEST(launches_that_run_side_by_side_are_timed),
          TEST(a_launch_behind_a_sampled_one_waits_for_its_estimate))
