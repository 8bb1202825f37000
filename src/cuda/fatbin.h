// nvcc's containers of device code, and the one fact that gsim takes from machine code.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/names.h"

// What suits an H100 best. Either may be empty. The PTX ends in a NUL.
typedef struct DeviceCode {
    Bytes ptx, cubin;
    uint32_t cubin_architecture;
} DeviceCode;

bool gs_is_fatbin(const void *data);
bool gs_is_cubin(const void *data);
// The caller frees both members, even on failure.
bool gs_fatbin_read(const void *fatbin, DeviceCode *code, gsim_error *error);
// Per thread, or 0 if the cubin does not say.
uint32_t gs_cubin_registers(const Bytes *cubin, Slice kernel);
