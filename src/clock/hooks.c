// Follows which threads are in gsim, and stops and starts the clocks accordingly.
#include "clock/hooks.h"

#include "clock/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static PER_THREAD uint32_t depth;
static PER_THREAD int64_t simulated_on_entry;
static PER_THREAD bool is_caller;

static void start_child(void) {
    gs_restart_wall_time(is_caller);
    gs_forget_cpu_time();
}

__attribute__((constructor)) static void start(void) {
    pthread_atfork(NULL, NULL, start_child);
}

bool gs_is_in_gsim(void) {
    return depth != 0;
}

void gs_clock_enter(void) {
    if (depth++) return;
    is_caller = true;
    gs_count_in_gsim(1, 0);
    simulated_on_entry = gs_simulated_time();
    gs_begin_hiding_cpu();
}

void gs_clock_leave(void) {
    if (depth == 1) {
        gs_end_hiding_cpu(gs_simulated_time() - simulated_on_entry);
        gs_count_in_gsim(-1, 0);
        is_caller = false;
    }
    depth--;
}

uint32_t gs_clock_suspend(void) {
    const uint32_t suspended = depth;
    if (suspended) gs_end_hiding_cpu(is_caller ? gs_simulated_time() - simulated_on_entry : 0);
    gs_count_in_gsim(0, 1);
    depth = 0;
    return suspended;
}

void gs_clock_resume(uint32_t suspended) {
    depth = suspended;
    gs_count_in_gsim(0, -1);
    simulated_on_entry = gs_simulated_time();
    if (suspended) gs_begin_hiding_cpu();
}

void gs_clock_idle(bool is_idle) {
    gs_count_in_gsim(0, is_idle ? 1 : -1);
}

typedef struct ThreadStart {
    void *(*function)(void *);
    void *argument;
} ThreadStart;

static void *run_own_thread(void *context) {
    const ThreadStart start = *(ThreadStart *)context;
    free(context);
    depth = 1;
    gs_begin_hiding_cpu();
    void *result = start.function(start.argument);
    gs_end_hiding_cpu(0);
    return result;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument) {
    if (!gs_is_in_gsim()) return REAL(pthread_create)(thread, attributes, function, argument);
    ThreadStart *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (ThreadStart){function, argument};
    const int code = REAL(pthread_create)(thread, attributes, run_own_thread, start);
    if (code) free(start);
    return code;
}
