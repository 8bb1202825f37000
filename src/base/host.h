// What the library asks of the machine that it runs on.
#pragma once

#include <stdint.h>

// Seconds on a clock that never goes back.
double gs_host_seconds(void);
// The CPUs that this process may run on.
uint32_t gs_host_cpus(void);
uint64_t gs_host_memory(void);
// The shared library that this code is in, or else the program.
const char *gs_host_own_file(void);
