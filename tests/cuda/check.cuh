// For test programs, which check themselves on the host or on the device.
#pragma once

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

static __managed__ uint32_t checks, failures;

static __host__ __device__ __noinline__ void expect_equal(uint64_t value, uint64_t expected,
                                                          const char *what, int line) {
    checks = 1;
    if (value != expected && failures++ < 20)
        printf("line %d: %s is 0x%" PRIx64 ", not 0x%" PRIx64 "\n", line, what, value, expected);
}

#define EXPECT_EQUAL(value, expected) \
    expect_equal((uint64_t)(value), (uint64_t)(expected), #value, __LINE__)
#define EXPECT(condition) expect_equal(!!(condition), true, #condition, __LINE__)
#define OK(call) expect_equal((uint64_t)(call), 0, #call, __LINE__)

template <class To, class From> __host__ __device__ To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy((void *)&to, &from, sizeof to);
    return to;
}

// Zeroed, and visible to the host and the device.
template <class T> T *managed(size_t count) {
    T *items = nullptr;
    OK(cudaMallocManaged(&items, count * sizeof(T)));
    memset((void *)items, 0, count * sizeof(T));
    return items;
}

static inline void finish_kernels() {
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
}

static inline int verdict() {
    finish_kernels();
    puts(checks && !failures ? "PASS" : "FAIL");
    return !checks || failures;
}

static inline uint64_t next_random() {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state ^ state >> 31) * 0x9E3779B97F4A7C15U;
}
