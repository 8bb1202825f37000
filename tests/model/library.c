// The public API: runs in steps, several simulators at once, options and the builder.
#include "support/loops.h"

#include <gsim/builder.h>
#include <pthread.h>

static const Loop loop = {
    .blocks = 20,
    .warps = 4,
    .trips = 8,
    .step_count = 2,
    .steps = {{OP_LOAD, .result = 1, .per_warp = 4096, .per_trip = 128, .per_lane = 4},
              {OP_FP32, .source = 1}}};

static gsim_config *config;
static gsim_trace *trace;
static gsim_sim *sim;
static gsim_results *whole;
static gsim_error error;

static void set_up(void) {
    config = config_with("gpu.sms = 6");
    trace = trace_of_loops((const Loop[]){loop, loop, loop}, 3);
    REQUIRE(sim = gsim_sim_create(config, trace, &error), &error);
    REQUIRE(whole = gsim_sim_run(sim, &error), &error);
}

static void tear_down(gsim_results *other) {
    REQUIRE(other, &error);
    EXPECT_EQUAL(gsim_results_equal(whole, other), true);
    gsim_results_free(other);
    gsim_results_free(whole);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
}

static uint64_t count_of(const gsim_results *results, size_t kernel, const char *name) {
    uint64_t value = 0;
    EXPECT_EQUAL(gsim_results_counter(results, kernel, name, &value), true);
    return value;
}

static void stopping_changes_nothing(void) {
    set_up();
    gsim_run *run = gsim_run_start(sim, &error);
    REQUIRE(run, &error);
    const gsim_results *so_far = gsim_run_results(run);
    uint64_t issued = 0;
    for (uint64_t cycle = 0; cycle < gsim_results_cycles(whole, 0); cycle += 97) {
        REQUIRE(gsim_run_to_cycle(run, cycle, &error), &error);
        EXPECT_EQUAL(gsim_results_cycles(so_far, GSIM_TOTAL), cycle);
        EXPECT_WITHIN(count_of(so_far, 0, "warp_instructions"), issued, 20 * 4 * 8 * 2);
        issued = count_of(so_far, GSIM_TOTAL, "warp_instructions");
    }
    EXPECT_WITHIN(issued, 1, UINT64_MAX);
    REQUIRE(gsim_run_to_kernel_end(run, 1, &error), &error);
    EXPECT_EQUAL(gsim_results_cycles(so_far, 1), gsim_results_cycles(whole, 1));
    EXPECT_EQUAL(count_of(so_far, GSIM_TOTAL, "blocks"), 40);
    EXPECT_EQUAL(gsim_run_is_done(run), false);
    EXPECT_EQUAL(gsim_run_to_kernel_end(run, 3, &error), false);
    REQUIRE(gsim_run_to_cycle(run, UINT64_MAX, &error), &error);
    EXPECT_EQUAL(gsim_run_is_done(run), true);
    tear_down(gsim_run_finish(run, &error));
}

static bool stop_once(void *user, double fraction_done) {
    bool *has_stopped = user;
    return *has_stopped || !(*has_stopped = fraction_done > 0.3);
}

static void a_cancelled_run_can_go_on(void) {
    bool has_stopped = false;
    set_up();
    gsim_sim_set_progress(sim, stop_once, &has_stopped);
    gsim_run *run = gsim_run_start(sim, &error);
    REQUIRE(run, &error);
    EXPECT_EQUAL(gsim_run_to_kernel_end(run, GSIM_TOTAL, &error), false);
    EXPECT_EQUAL(error.status, GSIM_CANCELLED);
    tear_down(gsim_run_finish(run, &error));
}

static void *run_own_simulator(void *unused) {
    gsim_error own;
    gsim_sim *other = gsim_sim_create(config, trace, &own);
    gsim_results *results = other ? gsim_sim_run(other, &own) : unused;
    gsim_sim_free(other);
    return results;
}

static void simulators_run_side_by_side(void) {
    pthread_t thread;
    void *other = NULL;
    set_up();
    EXPECT_EQUAL(pthread_create(&thread, NULL, run_own_simulator, NULL) == 0, true);
    gsim_results *own = run_own_simulator(NULL);
    pthread_join(thread, &other);
    EXPECT_EQUAL(other && gsim_results_equal(whole, other), true);
    gsim_results_free(other);
    tear_down(own);
}

static void parts_add_up_to_the_total(void) {
    set_up();
    const char *name;
    uint32_t counted_by_parts = 0;
    for (size_t i = 0; (name = gsim_results_counter_name(whole, i)); i++) {
        uint64_t sum = 0, value = 0, parts = 0;
        for (gsim_part part = GSIM_PART_SM; part <= GSIM_PART_CHANNEL; part++)
            for (uint32_t number = 0; gsim_results_part_counter(whole, part, number, name, &value);
                 number++, parts++)
                sum += value;
        set_case("for %s", name);
        if (parts) EXPECT_EQUAL(sum, count_of(whole, GSIM_TOTAL, name));
        counted_by_parts += parts == 6 || parts == 80;
    }
    EXPECT_WITHIN(counted_by_parts, 25, UINT32_MAX);
    tear_down(gsim_sim_run(sim, &error));
}

static void listed_options_can_be_set_again(void) {
    gsim_config *changed = config_with(
                    "l2.size = 3 MiB\nsm.scheduler = two_level\ntwo_level.active_warps = 7"),
                *copy = config_with("");
    gsim_option option, copied;
    size_t count = 0;
    for (; gsim_config_option(changed, count, &option); count++) {
        REQUIRE(gsim_config_set(copy, option.key, option.value, &error), &error);
        EXPECT_EQUAL(gsim_config_option(copy, count, &copied) &&
                         strcmp(copied.value, option.value) == 0,
                     true);
    }
    uint64_t value = 0;
    EXPECT_WITHIN(count, 100, 1000);
    EXPECT_EQUAL(gsim_config_get(copy, "two_level.active_warps", &value, &error) ? value : 0, 7);
    write_scratch("gpu.sms = 3\nnonsense", 20);
    EXPECT_EQUAL(gsim_config_read(copy, scratch_path(), &error), false);
    EXPECT_EQUAL(gsim_config_get(copy, "gpu.sms", &value, &error) ? value : 0, 132);
    gsim_config_free(changed);
    gsim_config_free(copy);
}

static uint64_t cycles_of_chain(uint32_t length) {
    gsim_builder *builder = gsim_builder_create(NULL, &error);
    REQUIRE(builder, &error);
    gsim_builder_launch(builder, &(gsim_launch){"chain", {3}, {64}, .registers = 8});
    gsim_builder_warp(builder, 1, 1);
    for (uint32_t i = 0; i < length; i++)
        gsim_builder_add(builder,
                         &(gsim_instruction){GSIM_OP_FP64, .lanes = 7, .result_count = 1,
                                             .source_count = 1, .results = {5}, .sources = {5}});
    REQUIRE(trace = gsim_builder_finish(builder, &error), &error);
    config = config_with("fp64.latency = 11");
    REQUIRE(sim = gsim_sim_create(config, trace, &error), &error);
    REQUIRE(whole = gsim_sim_run(sim, &error), &error);
    const uint64_t cycles = gsim_results_cycles(whole, 0);
    EXPECT_EQUAL(count_of(whole, 0, "thread_instructions"), 3 * length);
    EXPECT_EQUAL(count_of(whole, 0, "blocks"), 3);
    tear_down(gsim_sim_run(sim, &error));
    return cycles;
}

static void a_built_chain_takes_its_latency(void) {
    EXPECT_EQUAL(cycles_of_chain(1100) - cycles_of_chain(100), 1000 * 11);
}

static void the_builder_refuses_what_cannot_be_timed(void) {
    static const struct {
        gsim_instruction instruction;
        const char *message;
    } cases[] = {{{GSIM_OP_LOAD, .lanes = 1, .width = 4}, "needs addresses"},
                 {{GSIM_OP_ALU, .source_count = 1, .sources = {1024}}, "register"},
                 {{GSIM_OP_BARRIER, .detail = 16}, "barrier"},
                 {{.op = GSIM_OP_PHASE_WAIT}, "cannot be built"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gsim_builder *builder = gsim_builder_create(NULL, &error);
        REQUIRE(builder, &error);
        gsim_builder_launch(builder, &(gsim_launch){0});
        gsim_builder_warp(builder, 0, 0);
        EXPECT_EQUAL(gsim_builder_add(builder, &cases[i].instruction), false);
        EXPECT_EQUAL(gsim_builder_finish(builder, &error) == NULL, true);
        EXPECT_CONTAINS(error.message, cases[i].message);
    }
}

TEST_MAIN(TEST(stopping_changes_nothing), TEST(a_cancelled_run_can_go_on),
          TEST(simulators_run_side_by_side), TEST(parts_add_up_to_the_total),
          TEST(listed_options_can_be_set_again), TEST(a_built_chain_takes_its_latency),
          TEST(the_builder_refuses_what_cannot_be_timed))
