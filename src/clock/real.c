// The C library's own functions, behind those that this library replaces.
#include "clock/clock.h"

#include <errno.h>
#include <string.h>

// Before glibc 2.36, a plain lookup finds the condition variables of 2002.
void *gs_find_real(const char *name) {
    void *current =
        strcmp(name, "pthread_cond_timedwait") == 0 ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
    return current ? current : dlsym(RTLD_NEXT, name);
}

int64_t gs_real_time(clockid_t clock) {
    struct timespec now;
    const int saved = errno;
    if (REAL(clock_gettime)(clock, &now) == 0) return nanoseconds_of(now);
    errno = saved;
    return -1;
}
