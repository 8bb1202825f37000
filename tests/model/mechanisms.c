// Mechanisms whose need shows in whole kernels, each alone and against a hand calculation.
#include "support/script.h"

#define ROUND_FIGURES                                                                        \
    "clock.core=1GHz\n clock.icnt=1GHz\n clock.l2=1GHz\n clock.dram=1GHz\n lsu.interval=1\n" \
    "l1.latency=30\n dram.t_refi=100000us\n dram.overhead_percent=0\n"
#define ONE_SLICE ROUND_FIGURES "l2.slices=1\n dram.channels=1\n"

static Loop loop_of(LoopStep step, uint32_t warps) {
    return (Loop){1, warps, TRIPS, .step_count = 1, .steps = {step}};
}

static void a_register_bank_gives_one_operand_a_cycle(void) {
    const uint32_t three_even[2] = {3, 0}, one_each[2] = {1, 1};
    LoopStep step = {OP_FP32, .reads = bank_reads(three_even, three_even)};
    EXPECT_PER_TRIP(loop_of(step, 1), "", 3);
    EXPECT_PER_TRIP(loop_of(step, 1), "sm.read_window=0", 1);
    step.reads = bank_reads(three_even, one_each);
    EXPECT_PER_TRIP(loop_of(step, 1), "", 1);
    // Another warp's operands are not in the caches.
    EXPECT_PER_TRIP(loop_of(step, 2), "sm.subcores=1\n sm.scheduler=round_robin", 2 * 3);
}

static void pipes_can_be_shared(void) {
    const char *const pooled = "fp64.interval=64\n fp64.pooled=1";
    EXPECT_PER_TRIP(loop_of((LoopStep){.kind = OP_FP64}, 1), pooled, 16);
    EXPECT_PER_TRIP(loop_of((LoopStep){.kind = OP_FP64}, 4), pooled, 64);
    EXPECT_PER_TRIP(loop_of((LoopStep){OP_SFU, .detail = CONVERTS_64_BITS}, 4), pooled, 64);
    const Loop both = {1, 1, TRIPS, .step_count = 2,
                       .steps = {{.kind = OP_FP32}, {.kind = OP_IMAD}}};
    EXPECT_PER_TRIP(both, "fp32.interval=2", 2);
    EXPECT_PER_TRIP(both, "fp32.interval=2\n imad.own_pipe=0", 4);
}

static void a_hit_passes_another_warps_miss(void) {
    // The first warp reads one line again and again, and the second waits for the host.
    const LoopStep read = {OP_LOAD, .result = 1, .source = 1, .per_warp = HOST_ADDRESS};
    const Loop loop = loop_of(read, 2);
    EXPECT_WITHIN(counter_of(loop, ROUND_FIGURES "host.latency=50us", "warp_cycles"), 100000,
                  110000);
}

static void scattered_lines_conflict_in_the_tags(void) {
    const LoopStep consecutive = {OP_LOAD, .result = 1, .source = 1, .per_lane = 128 + 4},
                   spaced = {OP_LOAD, .result = 1, .source = 1, .per_lane = 4 * 128 + 4};
    EXPECT_PER_TRIP(loop_of(consecutive, 16), ROUND_FIGURES, 16 * 32 / 4);
    EXPECT_WITHIN(extra_cycles(loop_of(spaced, 16), ROUND_FIGURES), 16 * 9 * TRIPS,
                  16 * 16 * TRIPS);
}

static void textures_have_a_rate_and_a_latency(void) {
    LoopStep read = {OP_LOAD, .per_lane = 4, .detail = READS_TEXTURE, .result = 1, .source = 1};
    EXPECT_PER_TRIP(loop_of(read, 1), ROUND_FIGURES "texture.latency=11", 30 + 11);
    EXPECT_PER_TRIP(loop_of(read, 32), ROUND_FIGURES "texture.interval=8", 32 * 8);
}

static void a_store_takes_a_line_in_the_l1(void) {
    const Loop loop = {1, 1, TRIPS, .step_count = 2,
                       .steps = {{OP_STORE, .per_trip = 128, .per_lane = 4},
                                 {OP_LOAD, .per_trip = 128, .per_lane = 4}}};
    EXPECT_EQUAL(counter_of(loop, "", "l1_hit_sectors"), 4 * TRIPS);
}

static void stores_that_combine_still_move_their_sectors(void) {
    // Each of the 32 lanes has a sector of its own.
    const Loop loop = loop_of((LoopStep){OP_STORE, .per_lane = 32 + 4}, 1);
    EXPECT_WITHIN(extra_cycles(loop, ROUND_FIGURES "l1.hold_time=500\n"), 32 * TRIPS - 500,
                  32 * TRIPS + 500);
}

static void a_sector_left_partial_is_read_before_it_is_written_back(void) {
#define SMALL_L2 ONE_SLICE "l2.size=1MiB\n l2.dirty_percent=1\n l1.held_stores=0\n"
    Loop loop = {1, 1, 512, .step_count = 1,
                 .steps = {{OP_STORE, .per_trip = 1024, .per_lane = 32}}};
    EXPECT_WITHIN(counter_of(loop, SMALL_L2, "dram_read_bytes"), 64 << 10, 512 << 10);
    EXPECT_EQUAL(counter_of(loop, SMALL_L2, "dram_read_bytes"),
                 counter_of(loop, SMALL_L2, "dram_write_bytes"));
    EXPECT_EQUAL(counter_of(loop, SMALL_L2 "l2.fills_partial=0", "dram_read_bytes"), 0);
#undef SMALL_L2
}

static void parts_that_add_up_make_a_sector_whole(void) {
    Loop loops[] = {
        {1, 1, 8, .step_count = 1, .steps = {{OP_STORE, .per_trip = 4, .per_lane = 32}}},
        {1, 1, 1, .step_count = 1, .steps = {{OP_LOAD, .result = 1, .per_lane = 32}}}};
    for (uint32_t parts = 7; parts <= 8; parts++) {
        gsim_error error;
        loops[0].trips = parts;
        gsim_results *results = try_loops(loops, 2, ONE_SLICE "l1.held_stores=0", &error);
        REQUIRE(results, &error);
        EXPECT_EQUAL(results->kernels.items[1].counters.dram_read_bytes, parts == 8 ? 0 : 32 * 32);
        gsim_results_free(results);
    }
}

static void four_activates_share_a_window(void) {
    const Loop rows = loop_of((LoopStep){OP_LOAD, .per_trip = 32 * KIB, .per_lane = KIB}, 1);
    EXPECT_WITHIN(extra_cycles(rows, ONE_SLICE "dram.t_faw=100"), 32 * 25 * TRIPS - 100,
                  32 * 25 * TRIPS + 100);
}

static void a_line_that_many_sms_read_takes_the_slices_width_once(void) {
    Loop loop = loop_of((LoopStep){OP_LOAD, OP_BYPASS_L1, .per_lane = 4}, 4);
    loop.blocks = 8;
    EXPECT_PER_TRIP(loop, ONE_SLICE "l2.width=32", 8 * 4);
    EXPECT_PER_TRIP(loop, ONE_SLICE "l2.width=32\n l2.coalesced_lines=0", 8 * 4 * 4);
}

static void blocks_leave_by_the_dispatchers_clock(void) {
    Loop loop = {4000, 1, 1, .step_count = 1, .steps = {{.kind = OP_ALU}}};
    const char *const slow = "clock.core=1000\n clock.dispatcher=800",
                      *const fast = "clock.core=1000\n clock.dispatcher=2000";
    const uint64_t few_slow = cycles_of(loop, slow), few_fast = cycles_of(loop, fast);
    loop.blocks *= 2;
    EXPECT_EQUAL(cycles_of(loop, slow) - few_slow, 5000);
    EXPECT_EQUAL(cycles_of(loop, fast) - few_fast, 2000);
}

static void a_block_that_stores_keeps_its_place_a_while(void) {
    const Loop loop = {101, 1, 1, .step_count = 1, .steps = {{.kind = OP_STORE, .per_lane = 4}}};
    EXPECT_WITHIN(cycles_of(loop, "gpu.sms=1\n sm.max_blocks=1\n launch.drain_latency=900") -
                      cycles_of(loop, "gpu.sms=1\n sm.max_blocks=1\n launch.drain_latency=800"),
                  100 * 100 - 2, 100 * 100 + 2);
}

static void a_graphs_nodes_follow_each_other_no_faster_than_they_are_fetched(void) {
    const Loop loop = {1, 1, 1, .step_count = 1, .steps = {{.kind = OP_ALU}}};
    Script script = {0};
    for (int i = 0; i < 3; i++)
        if (add_command(&script, (Command){COMMAND_LAUNCH, .launch.route = ROUTE_GRAPH}, &loop) > 1)
            add_edge(&script, script.count - 1, EDGE_END);
    Results *results = run_script(&script, ROUND_FIGURES "launch.graph_interval=5000", false);
    EXPECT_EQUAL(results->kernels.items[2].cycles, 5000);
    gsim_results_free(results);
}

static void a_write_at_home_ends_the_copy_in_the_other_half(void) {
    // Two lines, whose homes are in different halves, and an SM in each half.
    const LoopStep read = {OP_LOAD, .result = 1, .per_trip = 512, .per_lane = 4},
                   write = {OP_STORE, .per_trip = 512, .per_lane = 4};
    const Loop both_read = {2, 1, 2, .step_count = 1, .steps = {read}},
               one_writes = {1, 1, 2, .step_count = 1, .steps = {write}};
    gsim_error error;
    gsim_results *results = try_loops((const Loop[]){both_read, one_writes, both_read}, 3,
                                      "gpu.sms=2\n gpu.sms_per_cluster=1\n gpu.gpcs=2\n "
                                      "l2.slices=2\n dram.channels=2\n l2.interleave=512",
                                      &error);
    REQUIRE(results, &error);
    uint64_t first = 0, again = 0;
    gsim_results_counter(results, 0, "l2_far_bytes", &first);
    gsim_results_counter(results, 2, "l2_far_bytes", &again);
    EXPECT_EQUAL(first, 2 * 128);
    // The writer's own copy of its far line is up to date.
    EXPECT_EQUAL(again, 128);
    gsim_results_free(results);
}

TEST_MAIN(TEST(a_register_bank_gives_one_operand_a_cycle), TEST(pipes_can_be_shared),
          TEST(a_hit_passes_another_warps_miss), TEST(scattered_lines_conflict_in_the_tags),
          TEST(textures_have_a_rate_and_a_latency), TEST(a_store_takes_a_line_in_the_l1),
          TEST(stores_that_combine_still_move_their_sectors),
          TEST(a_sector_left_partial_is_read_before_it_is_written_back),
          TEST(parts_that_add_up_make_a_sector_whole), TEST(four_activates_share_a_window),
          TEST(a_line_that_many_sms_read_takes_the_slices_width_once),
          TEST(a_write_at_home_ends_the_copy_in_the_other_half),
          TEST(blocks_leave_by_the_dispatchers_clock),
          TEST(a_block_that_stores_keeps_its_place_a_while),
          TEST(a_graphs_nodes_follow_each_other_no_faster_than_they_are_fetched))
