// FNV-1a. It has to tell things apart, and not to resist forgery.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FIRST_DIGEST UINT64_C(0xCBF29CE484222325)

static inline uint64_t digest_bytes(uint64_t digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001B3);
    return digest;
}
