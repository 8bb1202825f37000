// What happened during a run. Each unit counts for each kernel, and the sums are taken when a
// kernel ends.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
#define COUNTER(name, meaning) COUNTER_INDEX_##name,
#include "stats/counters.def"
#undef COUNTER
    COUNTER_COUNT
};

typedef union Counters {
    struct {
#define COUNTER(name, meaning) uint64_t name;
#include "stats/counters.def"
#undef COUNTER
    };
    uint64_t values[COUNTER_COUNT];
} Counters;

typedef struct CounterInfo {
    const char *name, *meaning;
} CounterInfo;

extern const CounterInfo gs_counters[COUNTER_COUNT];

void gs_counters_add(Counters *sum, const Counters *part);
// COUNTER_COUNT if there is none of that name.
size_t gs_counter_index(const char *name);
