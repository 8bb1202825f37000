#include "sched/engine.h"

#include "base/host.h"
#include "sched/projection.h"
#include "sched/sightings.h"
#include "threadpool/pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Stamps need a bit to spare, and latencies are added to the time.
#define END_OF_TIME (UINT64_C(1) << 62)

// The start of a unit, which its every turn visits.
enum { UNIT_HEAD_BYTES = 512 };

// The engine's own record of a unit.
typedef struct Seat {
    Unit *unit;
    double place;
    Time wake_at; // when the unit has something to do
    Time mail_at; // the earliest that something it has not seen can arrive
    uint32_t id;
    float seconds; // of its turn in this window, when profiling
} Seat;

// A worker, and the units that are at home on it.
typedef struct Crew {
    _Alignas(HOST_LINE_PAIR) Seat *seats;
    uint32_t seat_count, due_count;
    Seat **due;
    uint64_t random;
    bool runs_backwards;
    Time earliest; // over the seats that it left alone or ran in this window
    Worker worker;
    // Its due seats that nobody has taken, as (end << 32 | first). It takes from the front, and
    // workers with nothing left take from the back.
    _Alignas(HOST_LINE_PAIR) _Atomic(uint64_t) untaken;
} Crew;

typedef struct Window {
    Time end;
    Cycle first_tick[CLOCK_COUNT], end_tick[CLOCK_COUNT];
    Time mail_at;   // the earliest arrival of what was sent in the window before
    uint64_t *rung; // the units that it was sent to
} Window;

struct Engine {
    Arena *arena;
    EngineOptions options;
    Time periods[CLOCK_COUNT];
    uint64_t link_buffer;
    Time lookahead;
    VECTOR(Seat) seats;
    uint32_t bell_words;
    Crew *crews;
    Pool *pool;
    bool stealing;
    SharedJob job; // in place of a window, if not NULL
    void *job_context;
    Ledger ledger;
    _Atomic(uint64_t) wrong_answers;

    _Alignas(HOST_LINE_PAIR) Window window;
    _Alignas(HOST_LINE_PAIR) Time earliest;
    Time pause_at, reached;
    Bytes sightings;
    Time last_activity;
    uint64_t random;
    uint32_t due_count; // of the last window
    double pool_seconds, projector_seconds;
    Projector projector;
};

void gs_unit_fail(const Unit *unit, Worker *worker, Cycle now, const gsim_error *error) {
    const Time time = now * unit->period;
    if (time > worker->failed_at || (time == worker->failed_at && unit->id >= worker->failed_unit))
        return;
    worker->failed_at = time;
    worker->failed_unit = unit->id;
    worker->error = *error;
}

// Units time their own trace reading, which is taken out of their kind of work.
static Cycle run_profiled(Seat *seat, const Turn *turn) {
    double *seconds = turn->worker->profile.seconds;
    const double start = gs_host_seconds(), reading = seconds[WORK_TRACE];
    const Cycle next = seat->unit->type->run(seat->unit, turn);
    const double taken = gs_host_seconds() - start;
    seat->seconds = (float)taken;
    seconds[seat->unit->type->work] += taken - (seconds[WORK_TRACE] - reading);
    return next;
}

static void run_seat(const Engine *engine, Crew *crew, Seat *seat) {
    const Window *window = &engine->window;
    Unit *unit = seat->unit;
    Worker *worker = &crew->worker;
    const Clock clock = unit->type->clock;
    const Turn turn = {window->first_tick[clock], window->end_tick[clock],
                       seat->mail_at < window->end, engine->options.tick_every_cycle, worker};
    if (turn.has_mail) seat->mail_at = NEVER;
    const Cycle next = worker->profiling ? run_profiled(seat, &turn) : unit->type->run(unit, &turn);
    seat->wake_at = next == NEVER ? NEVER : next * unit->period;
    crew->earliest = min_u64(crew->earliest, min_u64(seat->wake_at, seat->mail_at));
}

static void swap_seats(Seat **a, Seat **b) {
    Seat *seat = *a;
    *a = *b;
    *b = seat;
}

static uint32_t list_due_seats(const Engine *engine, Crew *crew) {
    const Window *window = &engine->window;
    uint32_t count = 0;
    Time earliest = NEVER;
    memset(crew->worker.bells, 0, engine->bell_words * sizeof(uint64_t));
    for (Seat *seat = crew->seats; seat < crew->seats + crew->seat_count; seat++) {
        if (window->rung[seat->id / 64] & bit_at(seat->id))
            seat->mail_at = min_u64(seat->mail_at, window->mail_at);
        const Time due = min_u64(seat->wake_at, seat->mail_at);
        if (due < window->end)
            crew->due[count++] = seat;
        else
            earliest = min_u64(earliest, due);
    }
    crew->earliest = earliest;
    crew->due_count = count;
    // What ran last in one window runs first in the next, while it is still in the host's cache.
    crew->runs_backwards = !crew->runs_backwards && !engine->stealing;
    for (uint32_t i = 0; crew->runs_backwards && i < count / 2; i++)
        swap_seats(&crew->due[i], &crew->due[count - 1 - i]);
    for (uint32_t left = count; engine->options.shuffle_seed && left > 1; left--)
        swap_seats(&crew->due[random_below(&crew->random, left)], &crew->due[left - 1]);
    return count;
}

static Seat *take_seat(Crew *owner, bool from_back) {
    uint64_t range = atomic_load(&owner->untaken);
    while ((uint32_t)range != range >> 32)
        if (atomic_compare_exchange_weak(&owner->untaken, &range,
                                         from_back ? range - bit_at(32) : range + 1))
            return owner->due[from_back ? (range >> 32) - 1 : (uint32_t)range];
    return NULL;
}

static void run_crew(const Engine *engine, Crew *crew) {
    const uint32_t count = list_due_seats(engine, crew);
    for (uint32_t i = 0; i < count; i++) {
        if (i + 1 < count) prefetch_bytes(crew->due[i + 1]->unit, UNIT_HEAD_BYTES);
        run_seat(engine, crew, crew->due[i]);
    }
}

static void run_window(void *context, uint32_t worker) {
    const Engine *engine = context;
    Crew *crew = &engine->crews[worker];
    if (engine->job) {
        engine->job(engine->job_context, worker, engine->options.threads);
        return;
    }
    if (!engine->stealing) {
        run_crew(engine, crew);
        return;
    }
    const uint32_t count = list_due_seats(engine, crew);
    atomic_store(&crew->untaken, (uint64_t)count << 32);
    for (uint32_t i = 0; i < engine->options.threads; i++) {
        Crew *owner = &engine->crews[(worker + i) % engine->options.threads];
        for (Seat *seat; (seat = take_seat(owner, owner != crew));) run_seat(engine, crew, seat);
    }
}

Engine *gs_engine_create(const Config *config, const EngineOptions *options, Arena *arena) {
    Engine *engine = NEW(arena, Engine, 1);
    *engine = (Engine){
        .arena = arena,
        .options = *options,
        .periods = {period_of(config->clock_core), period_of(config->clock_icnt),
                    period_of(config->clock_l2), period_of(config->clock_dram)},
        .link_buffer = config->icnt_buffer,
        .lookahead = NEVER,
        // Within one cycle, moving a unit's state to another CPU costs more than running it.
        .stealing = options->threads > 1 && !options->barrier_every_cycle,
        .pause_at = NEVER,
        .random = options->shuffle_seed,
    };
    return engine;
}

void gs_engine_add(Engine *engine, Unit *unit, const UnitType *type, double place) {
    *unit = (Unit){.type = type, .id = engine->seats.count, .period = engine->periods[type->clock]};
    APPEND(engine->arena, engine->seats,
           (Seat){.unit = unit, .place = place, .mail_at = NEVER, .id = unit->id});
}

void gs_engine_connect(Engine *engine, const Unit *from, LinkEnd *sender, const Unit *to,
                       LinkEnd *receiver, LinkSpec spec) {
    enum { MOST_CREDITS = 4096 };
    const uint64_t credits =
        min_u64(divide_up(2 * spec.latency, spec.interval), MOST_CREDITS) + engine->link_buffer;
    Slot *slots = NEW_PADDED(engine->arena, Slot, credits);
    *sender = (LinkEnd){slots, slots, slots + credits - 1, spec.latency, to->id};
    *receiver = (LinkEnd){slots, slots, slots + credits - 1, spec.latency, from->id};
    engine->lookahead = min_u64(engine->lookahead, spec.latency);
}

static void seat_crew(Engine *engine, uint32_t worker) {
    Crew *crew = &engine->crews[worker];
    const uint32_t threads = engine->options.threads;
    crew->seats = NEW_PADDED(engine->arena, Seat, engine->seats.count);
    crew->due = NEW_PADDED(engine->arena, Seat *, engine->seats.count);
    crew->random = engine->options.shuffle_seed + worker;
    crew->worker = (Worker){.bells = NEW_PADDED(engine->arena, uint64_t, engine->bell_words),
                            .pause_at = NEVER,
                            .failed_at = NEVER,
                            .number = worker,
                            .observed = engine->options.observed,
                            .profiling = engine->options.profile};
    for (const Seat *seat = engine->seats.items; seat <= &LAST(engine->seats); seat++)
        if (home_worker(seat->place, threads) == worker) crew->seats[crew->seat_count++] = *seat;
}

// Neighbours then run one after another, and each crew has a range of the seats.
static int by_place(const void *first, const void *second) {
    const Seat *a = first, *b = second;
    return a->place != b->place ? (a->place < b->place ? -1 : 1) : a->id < b->id ? -1 : 1;
}

void gs_engine_start(Engine *engine) {
    qsort(engine->seats.items, engine->seats.count, sizeof(Seat), by_place);
    engine->projector.turns = NEW(engine->arena, TimedTurn, engine->seats.count);
    engine->bell_words = (uint32_t)divide_up(engine->seats.count, 64);
    engine->window.rung = NEW_PADDED(engine->arena, uint64_t, engine->bell_words);
    engine->crews = NEW(engine->arena, Crew, engine->options.threads);
    for (uint32_t worker = 0; worker < engine->options.threads; worker++) seat_crew(engine, worker);
    engine->pool =
        gs_pool_create(engine->options.threads, run_window, engine, engine->arena->error);
    if (!engine->pool) gs_reraise(engine->arena);
}

void gs_engine_stop(Engine *engine) {
    if (!engine) return;
    gs_pool_destroy(engine->pool);
    engine->pool = NULL;
    gs_bytes_free(&engine->sightings);
    for (uint32_t i = 0; engine->crews && i < engine->options.threads; i++)
        gs_bytes_free(&engine->crews[i].worker.sightings);
}

Time gs_engine_lookahead(const Engine *engine) {
    return engine->lookahead;
}

Time gs_engine_time(const Engine *engine) {
    return max_u64(engine->window.end, engine->reached);
}

const EngineOptions *gs_engine_options(const Engine *engine) {
    return &engine->options;
}

Ledger *gs_engine_ledger(Engine *engine) {
    return &engine->ledger;
}

_Atomic(uint64_t) *gs_engine_wrong_answers(Engine *engine) {
    return &engine->wrong_answers;
}

static Time window_length(Engine *engine) {
    enum { STEPS = 1024 };
    const Time longest = engine->options.barrier_every_cycle
                             ? min_u64(engine->lookahead, engine->periods[CLOCK_CORE])
                             : engine->lookahead;
    if (!engine->options.shuffle_seed) return longest;
    return divide_up(longest * (1 + random_below(&engine->random, STEPS)), STEPS);
}

static void place_window(Engine *engine, Time start, Time stop_at) {
    Window *window = &engine->window;
    window->end = min_u64(start + window_length(engine), min_u64(engine->pause_at, stop_at));
    for (int clock = 0; clock < CLOCK_COUNT; clock++) {
        window->first_tick[clock] = divide_up(start, engine->periods[clock]);
        window->end_tick[clock] = divide_up(window->end, engine->periods[clock]);
    }
}

// Returns the worker with the first failure, if any.
static const Worker *gather(Engine *engine, Time start) {
    Window *window = &engine->window;
    const Worker *failed = NULL;
    uint64_t any_bell = 0;
    engine->earliest = NEVER;
    engine->due_count = 0;
    memset(window->rung, 0, engine->bell_words * sizeof(uint64_t));
    for (Crew *crew = engine->crews; crew < engine->crews + engine->options.threads; crew++) {
        Worker *worker = &crew->worker;
        for (uint32_t word = 0; word < engine->bell_words; word++) {
            window->rung[word] |= worker->bells[word];
            any_bell |= worker->bells[word];
        }
        engine->earliest = min_u64(engine->earliest, crew->earliest);
        engine->due_count += crew->due_count;
        if (any_bell || worker->saw_work) engine->last_activity = window->end;
        worker->saw_work = false;
        if (worker->pause_at != NEVER) {
            engine->pause_at = min_u64(engine->pause_at, worker->pause_at);
            worker->pause_at = NEVER;
        }
        if (worker->failed_at != NEVER &&
            (!failed || worker->failed_at < failed->failed_at ||
             (worker->failed_at == failed->failed_at && worker->failed_unit < failed->failed_unit)))
            failed = worker;
    }
    window->mail_at = start + engine->lookahead;
    if (any_bell) engine->earliest = min_u64(engine->earliest, window->mail_at);
    return failed;
}

// Units that tick every cycle are always due. Once mail has had time to arrive and the slowest
// clock to tick, silence means the same.
static bool has_fallen_silent(const Engine *engine, Time now) {
    return engine->options.tick_every_cycle &&
           now > engine->last_activity + 2 * engine->lookahead + 1000 * NANOSECOND;
}

static void report_standstill(const Engine *engine, gsim_error *error) {
    gs_error_set(error, GSIM_FAILED, "nothing in the model can move:");
    for (const Seat *seat = engine->seats.items; seat <= &LAST(engine->seats); seat++)
        seat->unit->type->explain_wait(seat->unit, error);
}

static void run_crews(Engine *engine) {
    // With fewer due units than this, meeting costs more than sharing them saves.
    enum { FEWEST_TO_SHARE = 48 };
    if (!engine->options.may_run_alone || engine->due_count >= FEWEST_TO_SHARE) {
        gs_pool_run(engine->pool);
        return;
    }
    for (uint32_t i = 0; i < engine->options.threads; i++) run_crew(engine, &engine->crews[i]);
}

static void run_profiled_window(Engine *engine) {
    Projector *projector = &engine->projector;
    const double began = gs_host_seconds();
    gs_pool_run(engine->pool);
    const double ended = gs_host_seconds();
    for (Crew *crew = engine->crews; crew < engine->crews + engine->options.threads; crew++)
        for (Seat *seat = crew->seats; seat < crew->seats + crew->seat_count; seat++) {
            if (seat->seconds > 0)
                projector->turns[projector->turn_count++] = (TimedTurn){seat->place, seat->seconds};
            seat->seconds = 0;
        }
    gs_projector_end_window(projector, !engine->options.barrier_every_cycle);
    engine->pool_seconds += ended - began;
    engine->projector_seconds += gs_host_seconds() - ended;
}

static bool deliver_sightings(Engine *engine, gsim_error *error) {
    for (uint32_t i = 0; i < engine->options.threads; i++) {
        Bytes *own = &engine->crews[i].worker.sightings;
        put_bytes(&engine->sightings, own->data, own->size);
        engine->sightings.failed |= own->failed;
        own->size = 0;
    }
    if (engine->sightings.failed) return FAIL_NO_MEMORY(error);
    gs_deliver_sightings(&engine->sightings, engine->periods[CLOCK_CORE], engine->options.observer,
                         engine->options.observer_user);
    return true;
}

EngineState gs_engine_run(Engine *engine, uint32_t windows, Time stop_at, gsim_error *error) {
    for (; windows; windows--) {
        const Time start = max_u64(engine->window.end, min_u64(engine->earliest, engine->pause_at));
        if (start == NEVER || has_fallen_silent(engine, start)) {
            report_standstill(engine, error);
            return ENGINE_FAILED;
        }
        if (start > END_OF_TIME) {
            gs_error_set(error, GSIM_BAD_INPUT, "the run exceeds %" PRIu64 " simulated seconds",
                         END_OF_TIME / NANOSECOND / 1000000000);
            return ENGINE_FAILED;
        }
        if (start > stop_at || (start == stop_at && start != engine->pause_at)) {
            engine->reached = stop_at;
            break;
        }
        if (start == engine->pause_at) {
            engine->window.end = start;
            engine->pause_at = NEVER;
            return ENGINE_PAUSED;
        }
        place_window(engine, start, stop_at);
        (engine->options.profile ? run_profiled_window : run_crews)(engine);
        const Worker *failed = gather(engine, start);
        if (failed) {
            *error = failed->error;
            return ENGINE_FAILED;
        }
        if (engine->options.observed && !deliver_sightings(engine, error)) return ENGINE_FAILED;
    }
    return ENGINE_RUNNING;
}

void gs_engine_share(Engine *engine, SharedJob job, void *context) {
    const double began = gs_host_seconds();
    engine->job = job;
    engine->job_context = context;
    gs_pool_run(engine->pool);
    engine->job = NULL;
    engine->projector.shared_seconds += gs_host_seconds() - began;
}

void gs_engine_wake(Engine *engine, const Unit *unit) {
    for (Crew *crew = engine->crews; crew < engine->crews + engine->options.threads; crew++)
        for (Seat *seat = crew->seats; seat < crew->seats + crew->seat_count; seat++)
            if (seat->unit == unit) seat->wake_at = engine->earliest = engine->window.end;
}

WorkerProfile gs_engine_profile(const Engine *engine, uint32_t worker, double seconds) {
    WorkerProfile profile = engine->crews[worker].worker.profile;
    if (worker == 0) profile.seconds[WORK_OTHER] += seconds - engine->pool_seconds;
    for (int work = 0; work < WORK_BARRIER; work++) seconds -= profile.seconds[work];
    profile.seconds[WORK_BARRIER] = seconds > 0 ? seconds : 0;
    return profile;
}

Projection gs_engine_projection(const Engine *engine, double seconds) {
    return gs_project(&engine->projector,
                      seconds - engine->pool_seconds - engine->projector_seconds -
                          engine->projector.shared_seconds,
                      engine->options.threads);
}
