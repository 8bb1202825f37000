#include "threadpool/barrier.h"

#include <sched.h>

// About 20 us of spinning, then about 1 ms of offering the CPU to others, then sleep.
enum { SPINS = 1000, YIELDS = 2000, CROWDED_YIELDS = 50 };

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

void gs_gate_wait(Gate *gate, uint64_t count) {
    if (atomic_load(&gate->count) >= count) return;
    const uint32_t spins = gate->crowded ? 0 : SPINS;
    const uint32_t tries = spins + (gate->crowded ? CROWDED_YIELDS : YIELDS);
    for (uint32_t attempt = 0; attempt < tries; attempt++) {
        if (attempt < spins)
            relax_cpu();
        else
            sched_yield();
        if (atomic_load(&gate->count) >= count) return;
    }
    pthread_mutex_lock(&gate->mutex);
    atomic_fetch_add(&gate->sleepers, 1);
    while (atomic_load(&gate->count) < count) pthread_cond_wait(&gate->advanced, &gate->mutex);
    atomic_fetch_sub(&gate->sleepers, 1);
    pthread_mutex_unlock(&gate->mutex);
}
