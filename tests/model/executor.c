// The executor without the timing model: divergence, barriers and faults.
#include "support/live_run.h"
#include "support/loops.h"

static uint32_t words[LIVE_BUFFER_BYTES / 4];
static gsim_error error;

// The body leaves its thread's word in `result`.
static bool execute(const char *body, uint32_t threads) {
    const char *ptx = kernel_with(".reg .b32 result;\n.shared .b32 table[64];\n", body,
                                  "mad.wide.u32 at, tid, 4, base;\nst.global.u32 [at], result;\n");
    gsim_config *config = config_with("");
    const bool has_run = run_untimed(&(LivePlan){ptx,
                                                 config,
                                                 {{1, 1, 1}, {threads, 1, 1}, .registers = 32},
                                                 {.threads = 1},
                                                 .instruction_limit = 1000000,
                                                 .words = words},
                                     &error);
    gsim_config_free(config);
    return has_run;
}

static void each_lane_takes_its_own_turns_of_a_loop(void) {
    REQUIRE(execute("mov.u32 result, 0;\nmov.u32 a, tid;\nagain:\nadd.u32 result, result, a;\n"
                    "setp.ne.u32 p, a, 0;\nsub.u32 a, a, 1;\n@p bra again;",
                    45),
            &error);
    for (uint32_t i = 0; i < 45; i++) EXPECT_EQUAL(words[i], i * (i + 1) / 2);
    EXPECT_EQUAL(words[45], 0);
}

static void lanes_part_at_a_branch_and_meet_after_it(void) {
    REQUIRE(execute("mov.u32 a, 0;\nsetp.ge.u32 p, tid, 5;\n@p bra after;\nactivemask.b32 a;\n"
                    "after:\nactivemask.b32 b;\nxor.b32 result, a, b;",
                    32),
            &error);
    EXPECT_EQUAL(words[0], UINT32_MAX - 31);
    EXPECT_EQUAL(words[5], UINT32_MAX);
}

static void a_barrier_orders_the_warps(void) {
    REQUIRE(
        execute(
            "mov.u32 b, table;\nmad.lo.u32 a, tid, 4, b;\nst.shared.u32 [a], tid;\nbar.sync 0;\n"
            "xor.b32 a, tid, 63;\nmad.lo.u32 a, a, 4, b;\nld.shared.u32 result, [a];",
            64),
        &error);
    for (uint32_t i = 0; i < 64; i++) EXPECT_EQUAL(words[i], 63 - i);
}

static void faults_name_their_line(void) {
    const struct {
        const char *body, *message;
    } faults[] = {{"ld.global.u32 result, [base+1];", "misaligned"},
                  {"ld.global.u32 result, [base+1000000000];", "out-of-bounds"},
                  {"trap;", "trap"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        set_case("%s", faults[i].body);
        EXPECT_EQUAL(execute(faults[i].body, 32), false);
        EXPECT_CONTAINS(error.message, faults[i].message);
        EXPECT_CONTAINS(error.message, "line 13");
    }
}

TEST_MAIN(TEST(each_lane_takes_its_own_turns_of_a_loop),
          TEST(lanes_part_at_a_branch_and_meet_after_it), TEST(a_barrier_orders_the_warps),
          TEST(faults_name_their_line))
