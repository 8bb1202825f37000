// A counter that threads wait on: spinning while the wait is short, then asleep.
// The pool has one to start a round, and one for each worker to count who below it has finished.
#pragma once

#include "base/arena.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Gate {
    _Alignas(HOST_LINE_PAIR) atomic_uint_fast64_t count;
    atomic_uint sleepers;
    _Alignas(HOST_LINE_PAIR) pthread_mutex_t mutex;
    pthread_cond_t advanced;
    _Atomic(int32_t) waits_without_yielding;
    bool crowded; // more threads than CPUs: spinning only delays the one that is waited for
} Gate;

void gs_gate_init(Gate *gate, bool crowded);
void gs_gate_destroy(Gate *gate);
// Adds one. What the caller wrote before is visible to those whose wait this ends.
void gs_gate_advance(Gate *gate);
void gs_gate_wait(Gate *gate, uint64_t count);
