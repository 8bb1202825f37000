// The engine by itself, on a chain of units that pass numbers along.
#include "sched/engine.h"
#include "support/loops.h"

enum { STAGES = 9, NUMBERS = 200, LATENCY = 10, BUFFER = 2 };

typedef struct Stage {
    Unit unit;
    LinkEnd in, out;
    uint32_t interval;     // between two numbers
    uint32_t passed, most; // numbers
    Cycle free_at, fails_at, passed_at[NUMBERS];
    bool is_in_order;
} Stage;

typedef struct Chain {
    EngineOptions options;
    Arena arena;
    Engine *engine;
    Stage stages[STAGES];
} Chain;

static Cycle next_chance(const Stage *stage) {
    const Time arrival = stage->in.next ? link_arrival_time(&stage->in) : 0,
               credit = stage->out.next ? link_credit_time(&stage->out) : 0;
    if (stage->passed == stage->most) return NEVER;
    return max_u64(stage->free_at, tick_at(max_u64(arrival, credit), stage->unit.beat));
}

static Cycle run_stage(Unit *unit, const Turn *turn) {
    Stage *stage = (Stage *)unit;
    Cycle now;
    while ((now = max_u64(turn->first, next_chance(stage))) < turn->end) {
        const Time time = now * unit->period;
        if (now >= stage->fails_at) {
            gsim_error error;
            gs_error_set(&error, GSIM_FAILED, "stage %u fails", unit->id);
            gs_unit_fail(unit, turn->worker, now, &error);
            return NEVER;
        }
        if (stage->in.next) {
            stage->is_in_order &=
                ((const Message *)link_peek(&stage->in))->words[0] == stage->passed;
            link_pop(&stage->in, time, turn->worker);
        }
        if (stage->out.next)
            link_send(&stage->out, &(Message){{stage->passed}}, time, turn->worker);
        stage->passed_at[stage->passed++] = now;
        stage->free_at = now + stage->interval;
    }
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Stage *stage = (const Stage *)unit;
    if (stage->passed < stage->most) gs_error_append(report, "\nstage %u waits", unit->id);
}

static void build(void *context) {
    static const UnitType type = {CLOCK_CORE, WORK_OTHER, run_stage, .explain_wait = explain_wait};
    Chain *chain = context;
    const Config config = {.clock_core = 1000,
                           .clock_icnt = 1000,
                           .clock_l2 = 1000,
                           .clock_dram = 1000,
                           .icnt_buffer = BUFFER};
    chain->engine = gs_engine_create(&config, &chain->options, &chain->arena);
    for (uint32_t i = 0; i < STAGES; i++) {
        Stage *stage = &chain->stages[i];
        *stage = (Stage){.interval = 1, .most = NUMBERS, .fails_at = NEVER, .is_in_order = true};
        gs_engine_add(chain->engine, &stage->unit, &type, (double)i / STAGES);
        if (i > 0)
            gs_engine_connect(chain->engine, &stage[-1].unit, &stage[-1].out, &stage->unit,
                              &stage->in, (LinkSpec){LATENCY * NANOSECOND, NANOSECOND});
    }
    gs_engine_start(chain->engine);
}

static void end(Chain *chain) {
    gs_engine_stop(chain->engine);
    gs_arena_free(&chain->arena);
}

static void start(Chain *chain, EngineOptions options) {
    gsim_error error;
    *chain = (Chain){.options = options};
    REQUIRE(gs_arena_try(&chain->arena, &error, build, chain), &error);
}

// Returns the message with which it stops. A chain that has passed everything stands still.
static gsim_error run_to_end(Chain *chain) {
    gsim_error error = {0};
    EXPECT_EQUAL(gs_engine_run(chain->engine, UINT32_MAX, NEVER, &error), ENGINE_FAILED);
    return error;
}

static Chain chain, other;

static void a_link_has_its_latency_and_keeps_its_rate(void) {
    start(&chain, (EngineOptions){.threads = 1});
    EXPECT_EQUAL(gs_engine_lookahead(chain.engine), LATENCY * NANOSECOND);
    run_to_end(&chain);
    for (uint32_t i = 0; i < NUMBERS; i++)
        EXPECT_EQUAL(chain.stages[STAGES - 1].passed_at[i], (STAGES - 1) * LATENCY + i);
    EXPECT_EQUAL(chain.stages[STAGES - 1].is_in_order, true);
    end(&chain);
}

static void a_full_link_stops_its_sender_and_the_waits_are_named(void) {
    start(&chain, (EngineOptions){.threads = 1});
    chain.stages[1].most = 0;
    const gsim_error error = run_to_end(&chain);
    EXPECT_EQUAL(chain.stages[0].passed, 2 * LATENCY + BUFFER);
    EXPECT_EQUAL(gs_engine_is_still(chain.engine), true);
    EXPECT_CONTAINS(error.message, "stage 0 waits");
    end(&chain);
}

static void run_with_a_slow_stage(Chain *slowed, EngineOptions options) {
    start(slowed, options);
    slowed->stages[5].interval = 7;
    run_to_end(slowed);
    end(slowed);
}

static void threads_and_windows_change_nothing(void) {
    const EngineOptions ways[] = {{.threads = 2},
                                  {.threads = 4},
                                  {.threads = 3, .shuffle_seed = 5},
                                  {.threads = 2, .barrier_every_cycle = true}};
    run_with_a_slow_stage(&chain, (EngineOptions){.threads = 1});
    EXPECT_EQUAL(chain.stages[5].passed_at[NUMBERS - 1], 5 * LATENCY + 7 * (NUMBERS - 1));
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        run_with_a_slow_stage(&other, ways[way]);
        for (uint32_t i = 0; i < STAGES; i++)
            EXPECT_EQUAL(memcmp(chain.stages[i].passed_at, other.stages[i].passed_at,
                                sizeof chain.stages[i].passed_at) == 0,
                         true);
    }
}

static void a_pause_finds_every_unit_at_its_time(void) {
    gsim_error error;
    start(&chain, (EngineOptions){.threads = 2});
    gs_engine_pause_at(chain.engine, 93 * NANOSECOND);
    EXPECT_EQUAL(gs_engine_run(chain.engine, UINT32_MAX, NEVER, &error), ENGINE_PAUSED);
    EXPECT_EQUAL(gs_engine_time(chain.engine), 93 * NANOSECOND);
    for (uint32_t i = 0; i < STAGES; i++) EXPECT_EQUAL(chain.stages[i].passed, 93 - i * LATENCY);
    end(&chain);
}

static void the_earliest_failure_is_the_one_reported(void) {
    start(&chain, (EngineOptions){.threads = 3});
    chain.stages[1].fails_at = 105;
    chain.stages[7].fails_at = 102;
    const gsim_error error = run_to_end(&chain);
    EXPECT_CONTAINS(error.message, "stage 7 fails");
    EXPECT_EQUAL(gs_engine_failed_at(chain.engine), 102 * NANOSECOND);
    end(&chain);
}

TEST_MAIN(TEST(a_link_has_its_latency_and_keeps_its_rate),
          TEST(a_full_link_stops_its_sender_and_the_waits_are_named),
          TEST(threads_and_windows_change_nothing), TEST(a_pause_finds_every_unit_at_its_time),
          TEST(the_earliest_failure_is_the_one_reported))
