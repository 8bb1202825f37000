// The C library's ways to read a clock. std::chrono, OpenMP and Python all come down to these.
#include "clock/clock.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

static int64_t time_on(clockid_t clock) {
    if (gs_is_in_gsim()) return gs_real_time(clock);
    return clock == CLOCK_PROCESS_CPUTIME_ID  ? gs_shown_process_time()
           : clock == CLOCK_THREAD_CPUTIME_ID ? gs_shown_thread_time()
                                              : gs_shown_wall_time(clock);
}

static struct timeval timeval_of(int64_t nanoseconds) {
    return (struct timeval){nanoseconds / SECOND, nanoseconds % SECOND / 1000};
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *now) {
    if (gs_is_in_gsim() || !(gs_is_wall_clock(clock) || clock == CLOCK_PROCESS_CPUTIME_ID ||
                             clock == CLOCK_THREAD_CPUTIME_ID))
        return REAL(clock_gettime)(clock, now);
    *now = timespec_of(time_on(clock));
    return 0;
}

// The header promises that `now` is there, but the kernel and the C library do without.
EXPORTED int get_time_of_day(struct timeval *now, void *zone) __asm__("gettimeofday");
int get_time_of_day(struct timeval *now, void *zone) {
    if (zone && REAL(gettimeofday)(&(struct timeval){0}, zone) != 0) return -1;
    if (now) *now = timeval_of(time_on(CLOCK_REALTIME));
    return 0;
}

EXPORTED time_t time(time_t *copy) {
    const time_t now = time_on(CLOCK_REALTIME) / SECOND;
    if (copy) *copy = now;
    return now;
}

EXPORTED int timespec_get(struct timespec *now, int base) {
    if (base != TIME_UTC) return REAL(timespec_get)(now, base);
    *now = timespec_of(time_on(CLOCK_REALTIME));
    return base;
}

EXPORTED clock_t clock(void) {
    return time_on(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC);
}

// The kernel's split into user and system time includes gsim's, so all is shown as the user's.
EXPORTED int getrusage(__rusage_who_t who, struct rusage *usage) {
    const int code = REAL(getrusage)(who, usage);
    if (code || gs_is_in_gsim() || who == RUSAGE_CHILDREN) return code;
    usage->ru_utime = timeval_of(
        time_on(who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID));
    usage->ru_stime = (struct timeval){0};
    return 0;
}

EXPORTED clock_t times(struct tms *usage) {
    const int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    REAL(times)(usage);
    if (usage) {
        usage->tms_utime = time_on(CLOCK_PROCESS_CPUTIME_ID) / tick;
        usage->tms_stime = 0;
    }
    return time_on(CLOCK_MONOTONIC) / tick;
}
