// A probe reproduces published microbenchmarks of one card as pairs of launches, which differ only
// in how much of the measured work they do. scripts/run-probes turns their cycles into figures.
//   usage: PROBE CARD [quick]
#pragma once

#include <string.h>

#include <string>

#include "common.h"

static const char *card;
static bool is_quick;
static int launches;

static inline void start(int argc, char **argv) {
    card = argc > 1 ? argv[1] : "";
    is_quick = argc > 2;
}

static inline bool on(const char *name) {
    return strcmp(card, name) == 0;
}

template <class... Parameters, class... Arguments>
static void launch(void (*kernel)(Parameters...), int blocks, int threads,
                   Arguments &&...arguments) {
    kernel<<<blocks, threads>>>(arguments...);
    CHECK(cudaDeviceSynchronize());
    launches++;
}

// The last launch did `work` more than the one before it. A unit with a slash is a rate.
static inline void report(std::string label, double published, const char *unit, double work) {
    printf("%s|%g|%s|%.17g|%d|%d\n", label.c_str(), published, unit, work, launches - 2,
           launches - 1);
}

// The last launch as a whole.
static inline void report_whole(std::string label, double published, const char *unit) {
    printf("%s|%g|%s|1|-1|%d\n", label.c_str(), published, unit, launches - 1);
}

// For a kernel whose first parameter is its count of steps.
template <class Kernel, class... Arguments>
static void launch_pair(Kernel kernel, int blocks, int threads, int steps,
                        Arguments &&...arguments) {
    launch(kernel, blocks, threads, steps, arguments...);
    launch(kernel, blocks, threads, 2 * steps, arguments...);
}

static inline int sm_count() {
    int count = 0;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

static inline std::string text(double number) {
    char digits[32];
    snprintf(digits, sizeof digits, "%g", number);
    return digits;
}
