// What a kernel sees of simulated time when it runs live.
#include "support/live_run.h"
#include "support/loops.h"

#include <stdlib.h>

static uint32_t words[LIVE_BUFFER_BYTES / 4];
static Results *results;

static const KernelResult *run_body(const char *body, uint32_t blocks, uint32_t threads,
                                    const char *settings) {
    const char *ptx = kernel_with(".shared .align 8 .b64 gate;\n.shared .b32 word;\n", body, "");
    gsim_error error;
    gsim_config *config = config_with(settings);
    gsim_results_free(results);
    results = run_live(&(LivePlan){ptx,
                                   config,
                                   {{blocks, 1, 1}, {threads, 1, 1}, .registers = 32},
                                   {.threads = 1},
                                   .instruction_limit = 20000000,
                                   .words = words},
                       &error);
    REQUIRE(results, &error);
    gsim_config_free(config);
    return &results->kernels.items[0];
}

#define WORK(trips)        \
    "{\nmov.u32 c, " trips \
    ";\nwork:\n.pragma \"nounroll\";\nadd.s32 c, c, -1;\nsetp.gt.s32 p, c, 0;\n@p bra work;\n}\n"

static void the_clock_shows_a_loads_latency(void) {
    const char *body =
        "ld.global.cg.u32 a, [base];\ncvt.u64.u32 at, a;\nadd.u64 at, at, base;\nst.global.u32 "
        "[at+128], a;\n"
        "mov.u32 b, %clock;\nld.global.cg.u32 a, [at];\nst.global.u32 [base+128], a;\n"
        "mov.u32 c, %clock;\nsub.u32 c, c, b;\nst.global.u32 [base+4], c;";
    const char *same_clocks = "clock.core = 1750 MHz\nl2.halves = 1\nl2.latency = ";
    char settings[128];
    snprintf(settings, sizeof settings, "%s20", same_clocks);
    EXPECT_EQUAL(run_body(body, 1, 1, settings)->depends_on_timing, false);
    const uint32_t quick = words[1];
    snprintf(settings, sizeof settings, "%s220", same_clocks);
    run_body(body, 1, 1, settings);
    EXPECT_EQUAL(words[1] - quick, 200);
}

static void a_block_reads_the_sm_that_it_is_on(void) {
    run_body(
        "mov.u32 a, %smid;\nmad.wide.u32 at, a, 4, base;\nred.global.add.u32 [at], 1;" WORK("100"),
        14, 1, "gpu.sms = 7");
    for (uint32_t sm = 0; sm < 8; sm++) EXPECT_EQUAL(words[sm], sm < 7 ? 2 : 0);
    EXPECT_EQUAL(results->kernels.items[0].depends_on_timing, true);
}

static void atomics_are_performed_in_the_order_of_time(void) {
    // The later a block is, the less it has to do first.
    run_body("mad.lo.s32 a, bid, -100, 900;\n" WORK(
                 "a") "atom.global.add.u32 a, [base], 1;\n"
                      "mad.wide.u32 at, bid, 4, base;\nst.global.u32 [at+4], a;",
             8, 1, "");
    for (uint32_t block = 0; block < 8; block++) EXPECT_EQUAL(words[1 + block], 7 - block);
}

static void a_reduction_does_not_signal_early(void) {
    // clang-format off
    const char *body =
        "setp.ne.u32 p, bid, 0;\n@p bra wait;\n"
        WORK("300") "mov.u32 a, %clock;\nst.global.u32 [base+128], a;\n"
        WORK("300") "red.global.add.u32 [base], 1;\nret;\n"
        "wait:\nld.volatile.global.u32 a, [base];\nsetp.eq.u32 q, a, 0;\n@q bra wait;\n"
        "mov.u32 a, %clock;\nst.global.u32 [base+256], a;";
    // clang-format on
    const KernelResult *kernel = run_body(body, 2, 1, "");
    EXPECT_WITHIN(words[64] - words[32], 300 * 20, 300 * 40);
    EXPECT_EQUAL(kernel->counters.event_waits, 1);
    EXPECT_EQUAL(kernel->depends_on_timing, false);
}

static void a_load_sees_only_the_atomics_that_come_before_it(void) {
    // Every warp reads the word before any of their additions can have reached it.
    const char *racing = "ld.global.u32 a, [base];\nred.global.add.u32 [base], 1;\n"
                         "red.global.add.u32 [base+128], a;";
    run_body(racing, 1, 256, "");
    EXPECT_EQUAL(words[32], 0);
    const char *ordered = "red.global.add.u32 [base], 1;\nbar.sync 0;\nld.global.u32 a, [base];\n"
                          "red.global.add.u32 [base+128], a;";
    run_body(ordered, 1, 256, "");
    EXPECT_EQUAL(words[32], 256 * 256);
}

#define ADD_UP(offset) "atom.global.add.u32 a, [base+" offset "], 1;\nadd.u32 b, b, a;\n"
#define ADD_UP_BESIDE(offset) "atom.global.add.u32 c, [base+" offset "], 1;\nadd.u32 b, b, c;\n"

static void independent_atomics_overlap(void) {
    const uint64_t one = run_body(ADD_UP("0") "st.global.u32 [base+8], b;", 1, 1, "")->cycles;
    const char *beside =
        "mov.u32 b, 5;\n" ADD_UP("0") ADD_UP_BESIDE("0") "st.global.u32 [base+8], b;";
    EXPECT_WITHIN(run_body(beside, 1, 1, "")->cycles, one, one + 50);
    EXPECT_EQUAL(words[2], 6);
    // The second overwrites the first's result, so it cannot come before that is used.
    const char *after =
        "mov.u32 b, 5;\n" ADD_UP("0") ADD_UP("0") ADD_UP("0") "st.global.u32 [base+8], b;";
    run_body(after, 1, 1, "");
    EXPECT_EQUAL(words[2], 8);
}

static void a_plain_load_can_poll(void) {
    const KernelResult *kernel = run_body(
        "setp.ne.u32 p, bid, 0;\n@p bra wait;\nst.global.u32 [base+4], 1;\n" WORK(
            "100") "st.volatile.global.u32 [base], 1;\nret;\n"
                   "wait:\nld.global.cg.u32 a, [base];\nsetp.eq.u32 p, a, 0;\n@p bra wait;",
        2, 1, "");
    EXPECT_WITHIN(kernel->cycles, 4000, 8000);
}

// Each block waits for the word of the one before, by that read, and then sets its own.
#define CHAIN(read)                                                                     \
    "mad.wide.u32 at, bid, 4, base;\nsetp.eq.u32 p, bid, 0;\n@p bra set;\nwait:\n" read \
    "setp.eq.u32 p, a, 0;\n@p bra wait;\nset:\nst.volatile.global.u32 [at+4], 1;\n"
#define READ_FLAG "ld.volatile.global.u32 a, [at];\n"

static void a_chain_of_blocks_takes_linear_work(void) {
    const char *chains[] = {
        CHAIN(READ_FLAG), CHAIN("atom.global.add.u32 a, [at], 0;\n"),
        CHAIN(READ_FLAG "nanosleep.u32 200;\n"), CHAIN("nanosleep.u32 200;\n" READ_FLAG),
        CHAIN(READ_FLAG "ld.volatile.global.u32 b, [base];\nor.b32 a, a, b;\n")};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        set_case("in chain %zu", i);
        const uint64_t polled = run_body(chains[i], 200, 1, "poll.sleep_after = 0")->cycles;
        const KernelResult slept = *run_body(chains[i], 200, 1, "");
        EXPECT_WITHIN(slept.cycles, polled * 80 / 100, polled * 115 / 100);
        EXPECT_WITHIN(run_body(chains[i], 800, 1, "")->counters.warp_instructions, 0,
                      slept.counters.warp_instructions * 9 / 2);
        EXPECT_EQUAL(words[800], 1);
    }
}

static void only_a_loop_that_would_do_the_same_again_sleeps(void) {
    // One counts its turns, one also reads shared memory, and one tries a lock.
    const char *chains[] = {
        CHAIN(READ_FLAG "add.u32 c, c, 1;\n") "st.global.u32 [at+4096], c;",
        CHAIN("ld.volatile.shared.u32 b, [word];\n" READ_FLAG "or.b32 a, a, b;\n"),
        CHAIN("atom.global.cas.b32 a, [at], 1, 2;\n")};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        set_case("in chain %zu", i);
        const uint64_t polled =
            run_body(chains[i], 60, 1, "poll.sleep_after = 0")->counters.warp_instructions;
        EXPECT_EQUAL(run_body(chains[i], 60, 1, "")->counters.warp_instructions, polled);
    }
}

static void contention_makes_a_swap_retry(void) {
    const char *body =
        "mov.u32 c, 0;\nld.global.u32 a, [base];\nagain:\nmov.u32 b, a;\nadd.u32 a, b, 1;\n"
        "atom.global.cas.b32 a, [base], b, a;\nsetp.ne.u32 p, a, b;\n@p add.u32 c, c, 1;\n@p bra "
        "again;\n"
        "red.global.add.u32 [base+128], c;";
    run_body(body, 1, 1, "");
    EXPECT_EQUAL(words[32], 0);
    const KernelResult *kernel = run_body(body, 40, 1, "");
    EXPECT_EQUAL(words[0], 40);
    EXPECT_WITHIN(words[32], 40 * 39 / 4, 40 * 39);
    EXPECT_EQUAL(kernel->depends_on_timing, true);
}

static void a_race_that_steers_depends_on_timing(void) {
#define STEERED_BY(place)                                            \
    "mad.wide.u32 at, bid, 4, base;\nst.global.u32 [at], 4;\n" WORK( \
        "100") "membar.cta;\nld.global.u32 a, " place                \
               ";\ncvt.u64.u32 at, a;\nadd.u64 at, at, base;\nst.global.u32 [at+4096], 1;"
    EXPECT_EQUAL(run_body(STEERED_BY("[at]"), 64, 1, "")->depends_on_timing, false);
    EXPECT_EQUAL(run_body(STEERED_BY("[at+4]"), 64, 1, "")->depends_on_timing, true);
}

static void a_test_of_an_mbarrier_fails_until_its_time(void) {
    run_body("setp.eq.u32 p, tid, 0;\n@p mbarrier.init.shared.b64 [gate], 1;\nbar.sync 0;\n@p bra "
             "give;\n"
             "setp.ne.u32 p, tid, 32;\n@p ret;\nmov.u32 b, 0;\nlook:\nadd.u32 b, b, "
             "1;\nst.global.u32 [base], b;\n"
             "mbarrier.test_wait.parity.shared.b64 p, [gate], 0;\n@!p bra look;\nret;\n"
             "give:\n" WORK("1000") "mbarrier.arrive.shared.b64 state, [gate];",
             1, 64, "");
    EXPECT_WITHIN(words[0], 100, 1000);
}

static void lanes_that_exit_complete_their_warps_arrival(void) {
    const KernelResult *kernel =
        run_body("and.b32 a, tid, 1;\nsetp.eq.u32 p, a, 0;\n@p bra leave;\nbar.sync "
                 "0;\nred.global.add.u32 [base], 1;\nret;\n"
                 "leave:\n" WORK("10") "st.global.u32 [base+4], 1;",
                 1, 64, "");
    EXPECT_EQUAL(words[0], 32);
    EXPECT_EQUAL(kernel->counters.barrier_arrivals, 2);
}

static void a_deadlock_says_who_waits(void) {
    const char *failure =
        run_body("mov.u32 b, 0;\nwait:\nld.volatile.global.u32 a, [base];\nadd.u32 b, b, 1;\n"
                 "setp.eq.u32 p, a, 0;\n@p bra wait;\nst.global.u32 [base+4], b;",
                 5000, 1, "gpu.sms = 2")
            ->failure;
    EXPECT_CONTAINS(
        failure ? failure : "",
        "deadlock: a loop waits for something that no running thread will do, in block (0,0,0)");
    EXPECT_CONTAINS(failure ? failure : "", "4936 of its 5000 blocks have no room");
    // The first of these blocks sleeps, and the second counts its turns.
    failure = run_body("wait:\nld.volatile.global.u32 a, [base];\nadd.u32 b, b, bid;\n"
                       "setp.eq.u32 p, a, 0;\n@p bra wait;\nst.global.u32 [base+4], b;",
                       2, 1, "poll.sleep_after = 1")
                  ->failure;
    EXPECT_CONTAINS(failure ? failure : "", "deadlock: a loop waits");
    failure = run_body(CHAIN(READ_FLAG "xor.b32 a, a, a;\n"), 3, 1, "")->failure;
    EXPECT_CONTAINS(failure ? failure : "", "deadlock: a loop waits");
    failure =
        run_body("setp.lt.u32 p, tid, 32;\n@p bra other;\nbar.sync 1;\nret;\nother:\nbar.sync 2;",
                 1, 64, "")
            ->failure;
    EXPECT_CONTAINS(failure ? failure : "", "barrier 1 can never complete");
}

static void a_wait_that_gives_up_is_no_deadlock(void) {
    const char *bodies[] = {"mov.u32 b, 0;\nwait:\nld.volatile.global.u32 a, [base];\nadd.u32 b, "
                            "b, 1;\nadd.u32 a, a, b;\nsetp.lt.u32 p, a, 2000;\n@p bra wait;",
                            "wait:\nld.volatile.global.u32 a, [base];\nnanosleep.u32 100;\nmov.u32 "
                            "b, %clock;\nadd.u32 a, a, b;\n"
                            "setp.lt.u32 p, a, 1000000;\n@p bra wait;"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const KernelResult *kernel = run_body(bodies[i], 1, 1, "");
        EXPECT_EQUAL(kernel->failure == NULL, true);
        EXPECT_WITHIN(kernel->cycles, 500000, 1200000);
    }
    gsim_results_free(results);
}

// Each try takes 32 passes through the banks, so the tries alone keep the queue full.
static void spinning_warps_do_not_starve_the_locks_holder(void) {
    const char *body =
        "spin:\natom.shared.cas.b32 a, [word], 0, 1;\nsetp.ne.u32 p, a, 0;\n@p bra spin;\n"
        "red.global.add.u32 [base], 1;\nmembar.cta;\natom.shared.exch.b32 a, [word], 0;";
    static const char *const settings[] = {"gpu.sms = 1",
                                           "gpu.sms = 1\nsm.scheduler = greedy_oldest",
                                           "gpu.sms = 1\nsm.subcores = 1\nlsu.queue = 1"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        set_case("with %s", settings[i]);
        EXPECT_EQUAL(run_body(body, 2, 1024, settings[i])->failure == NULL, true);
        EXPECT_EQUAL(words[0], 2 * 1024);
    }
}

TEST_MAIN(TEST(spinning_warps_do_not_starve_the_locks_holder),
          TEST(the_clock_shows_a_loads_latency), TEST(a_block_reads_the_sm_that_it_is_on),
          TEST(atomics_are_performed_in_the_order_of_time), TEST(a_reduction_does_not_signal_early),
          TEST(a_load_sees_only_the_atomics_that_come_before_it), TEST(independent_atomics_overlap),
          TEST(a_plain_load_can_poll), TEST(a_chain_of_blocks_takes_linear_work),
          TEST(only_a_loop_that_would_do_the_same_again_sleeps),
          TEST(contention_makes_a_swap_retry), TEST(a_race_that_steers_depends_on_timing),
          TEST(a_test_of_an_mbarrier_fails_until_its_time),
          TEST(lanes_that_exit_complete_their_warps_arrival), TEST(a_deadlock_says_who_waits),
          TEST(a_wait_that_gives_up_is_no_deadlock))
