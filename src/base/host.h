// What the library asks of the machine that it runs on.
#pragma once

#include <gsim/gsim.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

// Seconds on a clock that never goes back.
double gs_host_seconds(void);
uint64_t gs_host_memory(void);
// The shared library that this code is in, or else the program.
const char *gs_host_own_file(void);
// Where the stand-in CUDA libraries belong: lib/gsim, beside that file's folder. Can set errno.
bool gs_host_stand_in_folder(char folder[PATH_MAX]);
