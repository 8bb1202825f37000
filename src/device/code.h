// Which of a library's code runs: its machine code, or its PTX.
#pragma once

#include "device/library.h"

#include <errno.h>

// Of a failure since errno was cleared. libelf and zstd would report it as damage.
static inline bool lacked_memory(const gsim_error *error) {
    return gs_is_out_of_memory(error) || (error->status && errno == ENOMEM);
}

// Of a library that has been unpacked. Gives its variables memory.
Status gs_library_choose_code(Device *device, Library *library, gsim_error *error);
bool gs_library_need_ptx(Device *device, Library *library, gsim_error *error);
// 90 for ".target sm_90a", or 0 if it is not plain to see.
uint32_t gs_ptx_target(const char *text);

// decode.c
Status gs_kernel_decode(Device *device, LoadedKernel *kernel, gsim_error *error);
bool gs_kernel_decode_as_ptx(Device *device, LoadedKernel *kernel, gsim_error *error);
