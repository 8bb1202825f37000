// What the files of libgsim-clock.so share: the time that the program is shown, and the C library's
// own functions behind those that this library replaces.
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define SECOND INT64_C(1000000000)

// Looked up on first use, since other libraries' constructors may run before this one's.
#define REAL(function)                                                         \
    (__extension__({                                                           \
        static void *_Atomic found;                                            \
        void *address = atomic_load_explicit(&found, memory_order_relaxed);    \
        if (!address) atomic_store(&found, address = gs_find_real(#function)); \
        (__typeof__(&function))address;                                        \
    }))

// real.c
void *gs_find_real(const char *name);
// In nanoseconds, like all times here; negative if there is no such clock.
int64_t gs_real_time(clockid_t clock);

// hooks.c
bool gs_is_in_gsim(void);

// wall_time.c
// The time stands still while there are callers in gsim, unless gsim has handed over to the
// program.
void gs_count_in_gsim(int32_t more_callers, int32_t more_handovers);
void gs_restart_wall_time(bool is_caller); // in a forked child
bool gs_is_wall_clock(clockid_t clock);
int64_t gs_shown_wall_time(clockid_t clock);
bool gs_clocks_stand_still(void);
int64_t gs_simulated_time(void);

// cpu_time.c. The CPU time between the first two is gsim's.
void gs_begin_hiding_cpu(void);
// `waited` is the simulated time that takes its place.
void gs_end_hiding_cpu(int64_t waited);
void gs_forget_cpu_time(void); // in a forked child
int64_t gs_shown_process_time(void);
int64_t gs_shown_thread_time(void);

static inline int64_t nanoseconds_of(struct timespec time) {
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline struct timespec timespec_of(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

// Returns the greater of the two.
static inline int64_t raise_to(_Atomic(int64_t) *highest, int64_t value) {
    int64_t known = atomic_load(highest);
    while (known < value && !atomic_compare_exchange_weak(highest, &known, value)) continue;
    return known < value ? value : known;
}

// A sum that either stands still or moves with some clock. It is one word, so that a signal handler
// or another thread can read it with no lock: the value or the offset, doubled, and which it is.
typedef _Atomic(int64_t) Stopwatch;

static inline int64_t stopped_at(int64_t value) {
    return 2 * value;
}
static inline int64_t running_from(int64_t value, int64_t now) {
    return 2 * (value - now) + 1;
}
static inline bool is_running(int64_t state) {
    return state & 1;
}
static inline int64_t value_at(int64_t state, int64_t now) {
    return is_running(state) ? (state - 1) / 2 + now : state / 2;
}
