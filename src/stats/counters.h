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
    bool needs_detail, is_of_mmu;
    bool follows_traffic; // a sampled run scales it by sectors, and not by instructions
} CounterInfo;

extern const CounterInfo gs_counters[COUNTER_COUNT];

// Between the SMs and the L2, and between the L2 and DRAM, both ways.
static inline uint64_t l2_traffic(const Counters *counters) {
    return counters->l2_read_bytes + counters->l2_write_bytes + counters->l2_atomic_bytes;
}
static inline uint64_t dram_traffic(const Counters *counters) {
    return counters->dram_read_bytes + counters->dram_write_bytes;
}

enum {
    FIRST_ENERGY = COUNTER_INDEX_energy_idle,
    ENERGY_COUNT = COUNTER_INDEX_stall_selected - FIRST_ENERGY
};

static inline double joules_of(const Counters *counters) {
    double picojoules = 0;
    for (int i = 0; i < ENERGY_COUNT; i++) picojoules += (double)counters->values[FIRST_ENERGY + i];
    return picojoules / 1e12;
}

void gs_counters_add(Counters *sum, const Counters *part);
