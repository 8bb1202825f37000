#include "threadpool/pool.h"

#include "base/bits.h"
#include "base/host.h"
#include "threadpool/barrier.h"

#include <stdlib.h>
#include <string.h>

// Workers report their ends up a binary tree, so that no counter passes through every core.
typedef struct PoolThread {
    Gate finished; // by those just below it
    _Alignas(HOST_LINE_PAIR) pthread_t handle;
    Pool *pool;
    uint64_t rounds;
} PoolThread;

struct Pool {
    Gate started;
    _Alignas(HOST_LINE_PAIR) PoolJob job; // NULL tells the threads to leave
    void *context;
    uint32_t workers, started_workers;
    PoolThread threads[]; // the first stands for the caller
};

static void work(Pool *pool, PoolThread *thread) {
    const uint32_t worker = (uint32_t)(thread - pool->threads),
                   below = min_u32(2, pool->workers - min_u32(pool->workers, 2 * worker + 1));
    pool->job(pool->context, worker);
    gs_gate_wait(&thread->finished, ++thread->rounds * below);
    if (worker) gs_gate_advance(&pool->threads[(worker - 1) / 2].finished);
}

static void *thread_main(void *argument) {
    PoolThread *thread = argument;
    Pool *pool = thread->pool;
    for (;;) {
        gs_gate_wait(&pool->started, thread->rounds + 1);
        if (!pool->job) return NULL;
        work(pool, thread);
    }
}

Pool *gs_pool_create(uint32_t workers, PoolJob job, void *context, gsim_error *error) {
    const size_t size = round_up(sizeof(Pool) + workers * sizeof(PoolThread), HOST_LINE_PAIR);
    Pool *pool = aligned_alloc(HOST_LINE_PAIR, size);
    if (!pool) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *pool = (Pool){.job = job, context, workers, 1};
    const bool crowded = workers > gsim_host_cpus();
    gs_gate_init(&pool->started, crowded);
    for (uint32_t worker = 0; worker < workers; worker++) {
        pool->threads[worker] = (PoolThread){.pool = pool};
        gs_gate_init(&pool->threads[worker].finished, crowded);
    }
    for (; pool->started_workers < workers; pool->started_workers++) {
        PoolThread *thread = &pool->threads[pool->started_workers];
        const int code = pthread_create(&thread->handle, NULL, thread_main, thread);
        if (code != 0) {
            gs_error_set(error, GSIM_FAILED, "cannot start thread %u of %u: %s",
                         pool->started_workers + 1, workers, strerror(code));
            gs_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void gs_pool_run(Pool *pool) {
    if (pool->workers > 1) gs_gate_advance(&pool->started);
    work(pool, pool->threads);
}

void gs_pool_destroy(Pool *pool) {
    if (!pool) return;
    pool->job = NULL;
    gs_gate_advance(&pool->started);
    for (uint32_t i = 1; i < pool->started_workers; i++)
        pthread_join(pool->threads[i].handle, NULL);
    gs_gate_destroy(&pool->started);
    for (uint32_t i = 0; i < pool->workers; i++) gs_gate_destroy(&pool->threads[i].finished);
    free(pool);
}
