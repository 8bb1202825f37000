// Launches that only execute leave the same memory on any number of threads as on one, even if
// their blocks meet.
#include "support/live_run.h"
#include "support/loops.h"

enum { BLOCKS = 900, WORDS = LIVE_BUFFER_BYTES / 4 };

static uint32_t serial_words[WORDS], words[WORDS];

// %own points to the thread's word and %base to the first. %value has taken a while to compute.
static bool run(const char *ending, uint32_t threads, uint32_t *memory, gsim_error *error) {
    static const char form[] =
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".entry kernel(.param .u64 buffer) {\n"
        ".reg .b64 %%base, %%own, %%at; .reg .b32 %%block, %%value, %%turn, %%seen; .reg .f32 "
        "%%real; .reg .pred %%p;\n"
        "ld.param.u64 %%base, [buffer]; mov.u32 %%block, %%ctaid.x; mov.u32 %%value, %%tid.x;\n"
        "mad.lo.u32 %%value, %%block, 32, %%value; mad.wide.u32 %%own, %%value, 4, %%base; mov.u32 "
        "%%turn, 0;\n"
        "again: mad.lo.u32 %%value, %%value, 1664525, 1013904223; add.u32 %%turn, %%turn, 1;\n"
        "setp.lt.u32 %%p, %%turn, 50; @%%p bra again;\n"
        "%s\nret; }";
    char ptx[2048];
    snprintf(ptx, sizeof ptx, form, ending);
    gsim_config *config = config_with("");
    const bool has_run = run_untimed(&(LivePlan){ptx,
                                                 config,
                                                 {{BLOCKS, 1, 1}, {32, 1, 1}, .registers = 32},
                                                 {.threads = threads},
                                                 .words = memory},
                                     error);
    gsim_config_free(config);
    return has_run;
}

static void blocks_that_meet_do_so_in_their_order(void) {
    static const char *const endings[] = {
        "st.global.u32 [%own], %value;",
        // Each reads what the one before it wrote, and then what the one after it is going to.
        "ld.global.u32 %seen, [%own]; add.u32 %seen, %seen, %value; st.global.u32 [%own+128], "
        "%seen;",
        "ld.global.u32 %seen, [%own+128]; add.u32 %seen, %seen, %value; st.global.u32 [%own], "
        "%seen;",
        // A few read far back.
        "setp.eq.u32 %p, %block, 700; mov.u32 %seen, 0; @%p ld.global.u32 %seen, [%own+-12800];"
        "add.u32 %seen, %seen, %value; st.global.u32 [%own], %seen;",
        // The last write wins, to a word and to single bytes.
        "shr.u32 %seen, %value, 24; mad.wide.u32 %at, %seen, 4, %base; st.global.u32 [%at], "
        "%block;",
        "shr.u32 %seen, %value, 18; cvt.u64.u32 %at, %seen; add.u64 %at, %at, %base; st.global.u8 "
        "[%at], %block;",
        // Sums of floats depend on their order, and so does what an atomic returns.
        "cvt.rn.f32.u32 %real, %value; red.global.add.f32 [%base], %real;",
        "cvt.rn.f32.u32 %real, %value; red.global.add.f32 [%base], %real; ld.global.u32 %seen, "
        "[%base]; st.global.u32 [%own+4], %seen;",
        "atom.global.add.u32 %seen, [%base], 1; st.global.u32 [%own+4], %seen;",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        gsim_error error;
        uint32_t written = 0;
        REQUIRE(run(endings[i], 1, serial_words, &error), &error);
        for (size_t word = 0; word < WORDS; word++) written |= serial_words[word];
        EXPECT_EQUAL(written != 0, true);
        for (uint32_t threads = 2; threads <= 5; threads += 3) {
            set_case("with ending %zu on %u threads", i, threads);
            REQUIRE(run(endings[i], threads, words, &error), &error);
            EXPECT_EQUAL(memcmp(words, serial_words, sizeof words) == 0, true);
        }
    }
}

static void the_first_fault_is_reported_and_no_later_block_has_run(void) {
    static const char ending[] =
        "setp.ge.u32 %p, %block, 601; @%p trap; st.global.u32 [%own], %value;";
    gsim_error serial, error;
    EXPECT_EQUAL(run(ending, 1, serial_words, &serial), false);
    EXPECT_EQUAL(run(ending, 4, words, &error), false);
    EXPECT_CONTAINS(serial.message, "601");
    EXPECT_CONTAINS(error.message, serial.message);
    EXPECT_EQUAL(memcmp(words, serial_words, sizeof words) == 0, true);
}

TEST_MAIN(TEST(blocks_that_meet_do_so_in_their_order),
          TEST(the_first_fault_is_reported_and_no_later_block_has_run))
