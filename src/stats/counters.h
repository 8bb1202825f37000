// What happened during a run. Each unit counts for each kernel, and the sums are taken when a
// kernel ends.
#pragma once

#include <gsim/gsim.h>

enum {
#define COUNTER(name, part, unit, nsight_name, meaning) COUNTER_INDEX_##name,
#include "stats/counters.def"
#undef COUNTER
    COUNTER_COUNT
};

typedef union Counters {
    struct {
#define COUNTER(name, part, unit, nsight_name, meaning) uint64_t name;
#include "stats/counters.def"
#undef COUNTER
        uint64_t of_policies[GSIM_MAX_POLICY_COUNTERS];
    };
    uint64_t values[COUNTER_COUNT + GSIM_MAX_POLICY_COUNTERS];
} Counters;

typedef struct CounterInfo {
    const char *name;
    gsim_part part; // that counts it
    const char *unit, *nsight_name, *meaning;
} CounterInfo;

extern const CounterInfo gs_counters[COUNTER_COUNT];

void gs_counters_add(Counters *sum, const Counters *part);
