// The time of day that the program is shown. There is one for all its threads, so that readings
// agree among them: it stands still while any thread is in gsim, and gains the simulated time.
#include "clock/clock.h"
#include "clock/hooks.h"

#include <pthread.h>

enum { CLOCK_COUNT = CLOCK_TAI + 1 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
// Fixed at the start, so that setting the machine's date moves no clock back.
static int64_t ahead_of_monotonic[CLOCK_COUNT];
static bool exists[CLOCK_COUNT];

static Stopwatch real_part = 1; // with the real monotonic clock, from its zero
static _Atomic(int64_t) simulated, latest_shown;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int32_t callers;   // threads of the program that are in gsim
static int32_t handovers; // host functions that run, and waits for the program

void gs_count_in_gsim(int32_t more_callers, int32_t more_handovers) {
    pthread_mutex_lock(&mutex);
    callers += more_callers;
    handovers += more_handovers;
    const int64_t state = atomic_load(&real_part);
    const bool should_run = !callers || handovers;
    if (should_run != is_running(state)) {
        const int64_t now = gs_real_time(CLOCK_MONOTONIC), value = value_at(state, now);
        atomic_store(&real_part, should_run ? running_from(value, now) : stopped_at(value));
    }
    pthread_mutex_unlock(&mutex);
}

// Of the parent's threads, only the one that forked is left.
void gs_restart_wall_time(bool is_caller) {
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    callers = is_caller;
    gs_count_in_gsim(0, 0);
}

static void compare_clocks(void) {
    static const clockid_t fine[CLOCK_COUNT] = {[CLOCK_REALTIME] = CLOCK_REALTIME,
                                                [CLOCK_MONOTONIC] = CLOCK_MONOTONIC,
                                                [CLOCK_MONOTONIC_RAW] = CLOCK_MONOTONIC_RAW,
                                                [CLOCK_REALTIME_COARSE] = CLOCK_REALTIME,
                                                [CLOCK_MONOTONIC_COARSE] = CLOCK_MONOTONIC,
                                                [CLOCK_BOOTTIME] = CLOCK_BOOTTIME,
                                                [CLOCK_REALTIME_ALARM] = CLOCK_REALTIME,
                                                [CLOCK_BOOTTIME_ALARM] = CLOCK_BOOTTIME,
                                                [CLOCK_TAI] = CLOCK_TAI};
    for (clockid_t clock = 0; clock < CLOCK_COUNT; clock++) {
        exists[clock] = clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID &&
                        gs_real_time(clock) >= 0;
        if (!exists[clock] || fine[clock] == CLOCK_MONOTONIC) continue;
        ahead_of_monotonic[clock] = fine[clock] < clock
                                        ? ahead_of_monotonic[fine[clock]]
                                        : gs_real_time(clock) - gs_real_time(CLOCK_MONOTONIC);
    }
}

__attribute__((constructor)) static void start(void) {
    pthread_once(&once, compare_clocks);
}

bool gs_is_wall_clock(clockid_t clock) {
    pthread_once(&once, compare_clocks);
    return clock >= 0 && clock < CLOCK_COUNT && exists[clock];
}

// A reading that races with a stop can be later than where the clock stops.
int64_t gs_shown_wall_time(clockid_t clock) {
    pthread_once(&once, compare_clocks);
    const int64_t now = gs_real_time(CLOCK_MONOTONIC),
                  shown = value_at(atomic_load(&real_part), now) + atomic_load(&simulated);
    return raise_to(&latest_shown, shown) + ahead_of_monotonic[clock];
}

bool gs_clocks_stand_still(void) {
    return !is_running(atomic_load(&real_part));
}

int64_t gs_simulated_time(void) {
    return atomic_load(&simulated);
}

void gs_clock_reach(uint64_t nanoseconds) {
    raise_to(&simulated, (int64_t)nanoseconds);
}
