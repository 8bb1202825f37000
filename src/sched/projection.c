#include "sched/projection.h"

#include "base/bits.h"
#include "base/host.h"
#include "threadpool/pool.h"

enum { MOST_THREADS = 2 << (PROJECTED_COUNTS - 1) };

typedef struct Share {
    uint32_t first, end; // turns that nobody has taken
    double free_at;
} Share;

static double window_seconds(const Projector *projector, uint32_t threads, bool workers_steal) {
    Share shares[MOST_THREADS] = {0};
    double longest = 0;
    for (uint32_t i = 0; i < projector->turn_count; i++) {
        Share *share = &shares[home_worker(projector->turns[i].place, threads)];
        if (!share->end) share->first = i;
        share->end = i + 1;
    }
    for (uint32_t left = projector->turn_count; left; left--) {
        uint32_t worker = UINT32_MAX;
        for (uint32_t i = 0; i < threads; i++)
            if ((workers_steal || shares[i].first < shares[i].end) &&
                (worker == UINT32_MAX || shares[i].free_at < shares[worker].free_at))
                worker = i;
        uint32_t owner = worker;
        while (shares[owner].first == shares[owner].end) owner = (owner + 1) % threads;
        const uint32_t turn = owner == worker ? shares[owner].first++ : --shares[owner].end;
        shares[worker].free_at += projector->turns[turn].seconds;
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
        // Each further worker adds its own pass over the barrier's counters.
        const double barriers =
            (double)projector->windows * projection.barrier_seconds * (projected_threads(i) - 1);
        projection.speedups[i] = (serial_seconds + shared + projector->turn_seconds) /
                                 (serial_seconds + shared / projected_threads(i) +
                                  projector->longest_seconds[i] + barriers);
    }
    return projection;
}
