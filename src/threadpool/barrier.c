#include "threadpool/barrier.h"

#include "base/host.h"

#include <sched.h>

// About 20 us of spinning, then about 1 ms of offering the CPU to others, then sleep.
enum { SPINS = 1000, YIELDS = 2000, CROWDED_YIELDS = 50, WAITS_AFTER_SLOW_YIELD = 500 };
#define SLOW_YIELD_SECONDS 0.001

static void relax_cpu(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void gs_gate_init(Gate *gate, bool crowded) {
    *gate = (Gate){.mutex = PTHREAD_MUTEX_INITIALIZER,
                   .advanced = PTHREAD_COND_INITIALIZER,
                   .crowded = crowded};
}

void gs_gate_destroy(Gate *gate) {
    pthread_cond_destroy(&gate->advanced);
    pthread_mutex_destroy(&gate->mutex);
}

void gs_gate_advance(Gate *gate) {
    atomic_fetch_add(&gate->count, 1);
    if (atomic_load(&gate->sleepers) == 0) return;
    pthread_mutex_lock(&gate->mutex);
    pthread_cond_broadcast(&gate->advanced);
    pthread_mutex_unlock(&gate->mutex);
}

// Yielding to another program costs a whole time slice, whereas a sleeper is woken ahead of it. So
// after one slow yield, the next waits do without.
static bool opens_while_yielding(Gate *gate, uint64_t count) {
    const int32_t without =
        atomic_load_explicit(&gate->waits_without_yielding, memory_order_relaxed);
    if (without > 0) return atomic_fetch_sub(&gate->waits_without_yielding, 1), false;
    for (uint32_t left = gate->crowded ? CROWDED_YIELDS : YIELDS; left; left--) {
        const double start = gs_host_seconds();
        sched_yield();
        const bool was_slow = gs_host_seconds() - start > SLOW_YIELD_SECONDS;
        if (was_slow) atomic_store(&gate->waits_without_yielding, WAITS_AFTER_SLOW_YIELD);
        if (atomic_load(&gate->count) >= count) return true;
        if (was_slow) break;
    }
    return false;
}

void gs_gate_wait(Gate *gate, uint64_t count) {
    for (uint32_t left = gate->crowded ? 1 : SPINS; left; left--, relax_cpu())
        if (atomic_load(&gate->count) >= count) return;
    if (opens_while_yielding(gate, count)) return;
    pthread_mutex_lock(&gate->mutex);
    atomic_fetch_add(&gate->sleepers, 1);
    while (atomic_load(&gate->count) < count) pthread_cond_wait(&gate->advanced, &gate->mutex);
    atomic_fetch_sub(&gate->sleepers, 1);
    pthread_mutex_unlock(&gate->mutex);
}
