// What a worker does in a window: runs its due units, and then helps the others.
#include "sched/crew.h"

#include "base/host.h"

#define NO_SEAT UINT32_MAX

enum { CROWD = 32 }; // units

void gs_unit_fail(const Unit *unit, Worker *worker, Cycle now, const gsim_error *error) {
    const Time time = time_of_tick(unit->beat, now);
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
    const Turn turn = {window->first_tick[clock],   window->end_tick[clock],
                       seat->mail_at < window->end, engine->options.tick_every_cycle,
                       crew->due_count >= CROWD,    worker};
    if (turn.has_mail) seat->mail_at = NEVER;
    const Cycle next = worker->profiling ? run_profiled(seat, &turn) : unit->type->run(unit, &turn);
    seat->wake_at = next == NEVER ? NEVER : time_of_tick(unit->beat, next);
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

// Returns its place among the owner's due seats, or NO_SEAT.
static uint32_t take_seat(Crew *owner, bool from_back) {
    uint64_t range = atomic_load(&owner->untaken);
    while ((uint32_t)range != range >> 32)
        if (atomic_compare_exchange_weak(&owner->untaken, &range,
                                         from_back ? range - bit_at(32) : range + 1))
            return from_back ? (uint32_t)(range >> 32) - 1 : (uint32_t)range;
    return NO_SEAT;
}

static void run_own_seat(const Engine *engine, Crew *crew, uint32_t place) {
    Seat *const *seats = crew->due + place;
    const uint32_t end = crew->due_count >= CROWD ? crew->due_count : 0;
    if (place + 2 < end) prefetch_bytes(seats[2]->unit, seats[2]->type->head_bytes);
    if (place + 1 < end && seats[1]->type->prefetch) seats[1]->type->prefetch(seats[1]->unit);
    run_seat(engine, crew, seats[0]);
}

void gs_run_crew(const Engine *engine, Crew *crew) {
    const uint32_t count = list_due_seats(engine, crew);
    for (uint32_t place = 0; place < count; place++) run_own_seat(engine, crew, place);
}

void gs_work_on_window(void *context, uint32_t worker) {
    const Engine *engine = context;
    Crew *crew = &engine->crews[worker];
    if (engine->job) {
        engine->job(engine->job_context, worker, engine->options.threads);
        return;
    }
    if (!engine->stealing) {
        gs_run_crew(engine, crew);
        return;
    }
    const uint32_t count = list_due_seats(engine, crew);
    atomic_store(&crew->untaken, (uint64_t)count << 32);
    for (uint32_t place; (place = take_seat(crew, false)) != NO_SEAT;)
        run_own_seat(engine, crew, place);
    for (uint32_t i = 1; i < engine->options.threads; i++) {
        Crew *owner = &engine->crews[(worker + i) % engine->options.threads];
        for (uint32_t place; (place = take_seat(owner, true)) != NO_SEAT;)
            run_seat(engine, crew, owner->due[place]);
    }
}
