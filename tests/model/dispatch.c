// Which blocks run when: occupancy, streams, waits, and runs that cannot go on.
#include "core/occupancy.h"
#include "support/loops.h"

enum { NAP = 100000 };

#define ONE_GHZ "clock.core=1GHz\n launch.latency=100\n"
#define NAP_STEP \
    { .kind = OP_SLEEP, .base = NAP }

static Loop napping(uint32_t blocks, uint32_t warps) {
    return (Loop){blocks, warps, 1, .step_count = 2, .steps = {NAP_STEP, {.kind = OP_EXIT}}};
}

static void the_scarcest_resource_sets_occupancy(void) {
    static const struct {
        uint32_t threads, registers, shared_bytes, blocks;
        const char *limit;
    } cases[] = {
        {1024, 32, 0, 2, "sm.max_threads"},     {32, 32, 0, 32, "sm.max_blocks"},
        {256, 64, 0, 4, "sm.registers"},        {256, 33, 0, 6, "sm.registers"},
        {96, 168, 0, 4, "sm.registers"},        {128, 32, 48 << 10, 4, "shared.size"},
        {128, 32, 227 << 10, 1, "shared.size"},
    };
    gsim_config *config = config_with("");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Occupancy occupancy =
            gs_occupancy(config,
                         &(LaunchShape){{1, 1, 1},
                                        {cases[i].threads, 1, 1},
                                        cases[i].registers,
                                        .shared_bytes = cases[i].shared_bytes},
                         NULL);
        set_case("in case %zu", i);
        EXPECT_EQUAL(occupancy.blocks, cases[i].blocks);
        EXPECT_CONTAINS(occupancy.limit, cases[i].limit);
    }
    gsim_config_free(config);
}

static void blocks_run_in_waves(void) {
    EXPECT_EQUAL(cycles_of(napping(6, 32), ONE_GHZ "gpu.sms=3") / NAP, 1);
    EXPECT_EQUAL(cycles_of(napping(7, 32), ONE_GHZ "gpu.sms=3") / NAP, 2);
    EXPECT_EQUAL(cycles_of(napping(7, 32), ONE_GHZ "gpu.sms=1") / NAP, 4);
}

static uint64_t naps_of_two(uint32_t blocks, uint64_t overlaps) {
    Loop loops[] = {napping(blocks, 32), napping(blocks, 32)};
    loops[1].overlaps = overlaps;
    gsim_error error;
    gsim_results *results = try_loops(loops, 2, ONE_GHZ "gpu.sms=2", &error);
    REQUIRE(results, &error);
    const uint64_t naps = gsim_results_cycles(results, GSIM_TOTAL) / NAP;
    gsim_results_free(results);
    return naps;
}

static void streams_overlap_where_there_is_room(void) {
    EXPECT_EQUAL(naps_of_two(2, 0), 2);
    EXPECT_EQUAL(naps_of_two(2, 1), 1);
    EXPECT_EQUAL(naps_of_two(4, 1), 2);
}

static void a_lock_admits_one_warp_at_a_time(void) {
    const Loop loop = {
        5, 2, 1, .step_count = 3,
        .steps = {{.kind = OP_ATOMIC, .flags = OP_WAITS, .handoff = {0, WAIT_FOR_LOCK}},
                  NAP_STEP,
                  {.kind = OP_STORE, .flags = OP_SIGNALS}}};
    EXPECT_EQUAL(cycles_of(loop, ONE_GHZ) / NAP, 10);
    EXPECT_EQUAL(counter_of(loop, ONE_GHZ, "event_waits"), 9);
}

static void a_wait_that_nothing_resident_can_end_is_released(void) {
    const Loop meeting = {3, 32, 1, .step_count = 2,
                          .steps = {{.kind = OP_REDUCE, .flags = OP_SIGNALS},
                                    {.kind = OP_LOAD, .flags = OP_WAITS, .handoff = {0, 3 * 32}}}};
    EXPECT_EQUAL(counter_of(meeting, "gpu.sms=2", "released_waits"), 0);
    EXPECT_WITHIN(counter_of(meeting, "gpu.sms=1", "released_waits"), 32, 64);
}

// Each warp waits for the whole grid, and then for the rest of its cluster.
static void a_wait_is_released_while_a_cluster_waits_for_it(void) {
    const Loop meeting = {6,
                          32,
                          1,
                          .cluster_blocks = 2,
                          .step_count = 4,
                          .steps = {{.kind = OP_REDUCE, .flags = OP_SIGNALS},
                                    {.kind = OP_LOAD, .flags = OP_WAITS, .handoff = {0, 6 * 32}},
                                    {.kind = OP_SIGNAL, .phase = {3, 1, 0}},
                                    {.kind = OP_PHASE_WAIT, .phase = {0, 1, 2 * 32}}}};
    EXPECT_EQUAL(counter_of(meeting, "gpu.sms=4\n gpu.gpcs=1", "released_waits"), 0);
    EXPECT_WITHIN(counter_of(meeting, "gpu.sms=2\n gpu.gpcs=1", "released_waits"), 64, 128);
}

static void expect_failure(Loop loop, const char *settings, gsim_status status, const char *cause) {
    gsim_error error = {0};
    CU_ASSERT_PTR_NULL(try_loops(&loop, 1, settings, &error));
    EXPECT_EQUAL(error.status, status);
    EXPECT_CONTAINS(error.message, cause);
}

static void what_cannot_fit_is_refused(void) {
    Loop loop = napping(5, 32);
    expect_failure(loop, "sm.max_threads=512", GSIM_BAD_INPUT,
                   "needs 1024 threads, and sm.max_threads gives it 512");
    loop.is_cooperative = true;
    expect_failure(loop, "gpu.sms=2", GSIM_BAD_INPUT, "a cooperative grid of 5 blocks cannot fit");
}

static void a_standstill_says_what_waits(void) {
    const Loop loop = {1, 2, 1, .step_count = 1,
                       .steps = {{.kind = OP_BARRIER, .barrier_threads = 96}}};
    gsim_config *config = config_with("");
    gsim_trace *trace = trace_of_loops(&loop, 1);
    gsim_error error;
    gsim_sim *sim = gsim_sim_create(config, trace, &error);
    REQUIRE(sim, &error);
    for (int every_cycle = 0; every_cycle < 2; every_cycle++) {
        gsim_sim_set_step_every_cycle(sim, every_cycle);
        CU_ASSERT_PTR_NULL(gsim_sim_run(sim, &error));
        EXPECT_CONTAINS(error.message, "nothing in the model can move");
        EXPECT_CONTAINS(error.message, "2 warps wait at barrier 0, which has had 2 of 3 arrivals");
    }
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
}

TEST_MAIN(TEST(the_scarcest_resource_sets_occupancy), TEST(blocks_run_in_waves),
          TEST(streams_overlap_where_there_is_room), TEST(a_lock_admits_one_warp_at_a_time),
          TEST(a_wait_that_nothing_resident_can_end_is_released),
          TEST(a_wait_is_released_while_a_cluster_waits_for_it), TEST(what_cannot_fit_is_refused),
          TEST(a_standstill_says_what_waits))
