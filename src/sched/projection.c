#include "sched/projection.h"

#include "base/bits.h"
#include "base/host.h"
#include "threadpool/pool.h"

enum { MOST_THREADS = 2 << (PROJECTED_COUNTS - 1) };

typedef struct Share {
    uint32_t first, end; // turns that nobody has taken
    double free_at;
} Share;

// Each worker gets those of its own places, in the order in which it would take them.
static void deal_turns(const Projector *projector, uint32_t threads, Share *shares) {
    const TimedTurn *turns = projector->turns, *end = turns + projector->turn_count;
    for (const TimedTurn *turn = turns; turn < end; turn++)
        shares[home_worker(turn->place, threads)].end++;
    for (uint32_t i = 0, first = 0; i < threads; i++) {
        const uint32_t count = shares[i].end;
        shares[i].first = shares[i].end = first;
        first += count;
    }
    for (uint32_t rank = 0; rank < TURN_RANKS; rank++)
        for (const TimedTurn *turn = turns; turn < end; turn++)
            if (turn_rank(turn->work) == rank)
                projector->dealt_seconds[shares[home_worker(turn->place, threads)].end++] =
                    turn->seconds;
}

static double window_seconds(const Projector *projector, uint32_t threads, bool workers_steal) {
    Share shares[MOST_THREADS] = {0};
    double longest = 0;
    deal_turns(projector, threads, shares);
    for (uint32_t left = projector->turn_count; left; left--) {
        uint32_t worker = UINT32_MAX;
        for (uint32_t i = 0; i < threads; i++)
            if ((workers_steal || shares[i].first < shares[i].end) &&
                (worker == UINT32_MAX || shares[i].free_at < shares[worker].free_at))
                worker = i;
        uint32_t owner = worker;
        while (shares[owner].first == shares[owner].end) owner = (owner + 1) % threads;
        const uint32_t turn = owner == worker ? shares[owner].first++ : --shares[owner].end;
        shares[worker].free_at += projector->dealt_seconds[turn];
        if (shares[worker].free_at > longest) longest = shares[worker].free_at;
    }
    return longest;
}

void gs_projector_end_window(Projector *projector, bool workers_steal) {
    for (uint32_t i = 0; i < projector->turn_count; i++)
        projector->turn_seconds += projector->turns[i].seconds;
    for (uint32_t i = 0; i < PROJECTED_COUNTS; i++)
        projector->longest_seconds[i] +=
            window_seconds(projector, projected_threads(i), workers_steal);
    projector->windows++;
    projector->turn_count = 0;
}

static void do_nothing(void *context, uint32_t worker) {
    (void)context, (void)worker;
}

// The best of some batches, since the second thread takes a while to start. 0 if it cannot.
static double measure_barrier(void) {
    enum { BATCHES = 20, ROUNDS = 500 };
    Pool *pool = gs_pool_create(2, do_nothing, NULL, &(gsim_error){0});
    double best = 0;
    for (int batch = 0; pool && batch < BATCHES; batch++) {
        const double start = gs_host_seconds();
        for (int i = 0; i < ROUNDS; i++) gs_pool_run(pool);
        const double seconds = (gs_host_seconds() - start) / ROUNDS;
        if (batch == 0 || seconds < best) best = seconds;
    }
    gs_pool_destroy(pool);
    return best;
}

Projection gs_project(const Projector *projector, double serial_seconds, uint32_t threads) {
    Projection projection = {.barrier_seconds = measure_barrier()};
    const double shared = projector->shared_seconds * threads;
    for (uint32_t i = 0; i < PROJECTED_COUNTS; i++) {
        // Each level of the barrier's tree has two branches to wait for, except the last.
        const double barriers = (double)projector->windows * projection.barrier_seconds *
                                (2 * highest_bit(projected_threads(i)) - 1);
        projection.speedups[i] = (serial_seconds + shared + projector->turn_seconds) /
                                 (serial_seconds + shared / projected_threads(i) +
                                  projector->longest_seconds[i] + barriers);
    }
    return projection;
}
