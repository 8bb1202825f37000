#include "threadpool/pool.h"

#include "base/bits.h"
#include "base/host.h"
#include "threadpool/barrier.h"

#include <stdlib.h>
#include <string.h>

typedef struct PoolThread {
    pthread_t handle;
    Pool *pool;
    uint32_t worker;
} PoolThread;

struct Pool {
    Gate started, finished;
    uint64_t finishes_expected;
    _Alignas(HOST_LINE_PAIR) PoolJob job; // NULL tells the threads to leave
    void *context;
    uint32_t thread_count;
    PoolThread threads[];
};

static void *thread_main(void *argument) {
    const PoolThread *thread = argument;
    Pool *pool = thread->pool;
    for (uint64_t round = 1;; round++) {
        gs_gate_wait(&pool->started, round);
        if (!pool->job) return NULL;
        pool->job(pool->context, thread->worker);
        gs_gate_advance(&pool->finished);
    }
}

Pool *gs_pool_create(uint32_t workers, PoolJob job, void *context, gsim_error *error) {
    const size_t size = round_up(sizeof(Pool) + workers * sizeof(PoolThread), HOST_LINE_PAIR);
    Pool *pool = aligned_alloc(HOST_LINE_PAIR, size);
    if (!pool) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *pool = (Pool){.job = job, .context = context};
    const bool crowded = workers > gs_host_cpus();
    gs_gate_init(&pool->started, crowded);
    gs_gate_init(&pool->finished, crowded);
    for (uint32_t worker = 1; worker < workers; worker++) {
        PoolThread *thread = &pool->threads[pool->thread_count];
        *thread = (PoolThread){.pool = pool, .worker = worker};
        const int code = pthread_create(&thread->handle, NULL, thread_main, thread);
        if (code != 0) {
            gs_error_set(error, GSIM_FAILED, "cannot start thread %u of %u: %s", worker + 1,
                         workers, strerror(code));
            gs_pool_destroy(pool);
            return NULL;
        }
        pool->thread_count++;
    }
    return pool;
}

void gs_pool_run(Pool *pool) {
    if (pool->thread_count) gs_gate_advance(&pool->started);
    pool->job(pool->context, 0);
    pool->finishes_expected += pool->thread_count;
    gs_gate_wait(&pool->finished, pool->finishes_expected);
}

void gs_pool_destroy(Pool *pool) {
    if (!pool) return;
    pool->job = NULL;
    gs_gate_advance(&pool->started);
    for (uint32_t i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i].handle, NULL);
    gs_gate_destroy(&pool->started);
    gs_gate_destroy(&pool->finished);
    free(pool);
}
