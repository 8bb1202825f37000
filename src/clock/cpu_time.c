// The CPU time that the program is shown: its own, and the simulated time of its calls, through
// which a real driver would spin. What its threads spend in gsim, and gsim's own threads, is left
// out.
#include "clock/clock.h"

#include <pthread.h>

enum { MOST_THREADS = 4096 }; // in gsim at once; the time of any more is not hidden

// Whichever thread holds it adds its time in gsim.
typedef struct Account {
    _Atomic(clockid_t) holder; // that thread's clock, or 0
    Stopwatch spent;
} Account;

static Account accounts[MOST_THREADS];
static _Atomic(int64_t) accounts_used, latest_shown;
static int64_t simulated_before_fork;

static PER_THREAD Account *held;
static PER_THREAD int64_t held_since, correction;

void gs_begin_hiding_cpu(void) {
    clockid_t own = 0;
    held_since = gs_real_time(CLOCK_THREAD_CPUTIME_ID);
    if (pthread_getcpuclockid(pthread_self(), &own) != 0) return;
    for (int64_t i = 0; !held && i < MOST_THREADS; i++) {
        if (!atomic_compare_exchange_strong(&accounts[i].holder, &(clockid_t){0}, own)) continue;
        held = &accounts[i];
        raise_to(&accounts_used, i + 1);
        atomic_store(&held->spent,
                     running_from(value_at(atomic_load(&held->spent), 0), held_since));
    }
}

void gs_end_hiding_cpu(int64_t waited) {
    const int64_t now = gs_real_time(CLOCK_THREAD_CPUTIME_ID);
    correction += waited - (now - held_since);
    if (!held) return;
    atomic_store(&held->spent, stopped_at(value_at(atomic_load(&held->spent), now)));
    atomic_store(&held->holder, 0);
    held = NULL;
}

void gs_forget_cpu_time(void) {
    for (int64_t i = atomic_exchange(&accounts_used, 0); i--;) {
        atomic_store(&accounts[i].spent, 0);
        atomic_store(&accounts[i].holder, 0);
    }
    atomic_store(&latest_shown, 0);
    simulated_before_fork = gs_simulated_time();
    held = NULL;
    held_since = correction = 0;
}

static int64_t spent_on(const Account *account) {
    for (;;) {
        const int64_t state = atomic_load(&account->spent);
        const int64_t now = is_running(state) ? gs_real_time(atomic_load(&account->holder)) : 0;
        if (atomic_load(&account->spent) == state) return value_at(state, now);
    }
}

// The kernel adds a running thread's time to its process's only at a tick, or when that thread's
// clock is read. So the threads are read first.
int64_t gs_shown_process_time(void) {
    int64_t hidden = simulated_before_fork;
    for (int64_t i = 0; i < atomic_load(&accounts_used); i++) hidden += spent_on(&accounts[i]);
    return raise_to(&latest_shown,
                    gs_real_time(CLOCK_PROCESS_CPUTIME_ID) - hidden + gs_simulated_time());
}

int64_t gs_shown_thread_time(void) {
    return gs_real_time(CLOCK_THREAD_CPUTIME_ID) + correction;
}
