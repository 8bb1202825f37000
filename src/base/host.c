#include "base/host.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

double gs_host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint32_t gsim_host_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

uint64_t gs_host_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

const char *gs_host_own_file(void) {
    static const char marker = 0;
    Dl_info own = {0};
    const bool is_shared =
        dladdr(&marker, &own) && own.dli_fname && strstr(basename(own.dli_fname), "libgsim.so");
    return is_shared ? own.dli_fname : "/proc/self/exe";
}

bool gs_host_stand_in_folder(char folder[PATH_MAX]) {
    if (!realpath(gs_host_own_file(), folder)) return false;
    char *slash = strrchr(folder, '/');
    snprintf(slash, (size_t)(folder + PATH_MAX - slash), "/../lib/gsim");
    return true;
}
