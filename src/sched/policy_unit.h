// A policy's instance in one part of the GPU.
#pragma once

#include "sched/engine.h"

#include <stdatomic.h>

typedef struct PolicyUnit {
    gsim_unit unit;
    const gsim_policy *policy;
    Counters *counters; // per kernel slot
    uint32_t first_counter;
    uint32_t choice;                  // its place among the config's policies
    _Atomic(uint64_t) *wrong_answers; // the run's, with a bit for each of those
} PolicyUnit;

PolicyUnit *gs_policy_unit(Engine *engine, const Config *config, uint64_t choice, uint32_t number,
                           Counters *counters, Arena *arena);

// What to hand to a hook.
static inline gsim_unit *policy_at(PolicyUnit *own, uint32_t slot, Cycle now) {
    own->unit.counters = &own->counters[slot].of_policies[own->first_counter];
    own->unit.femtojoules = &own->counters[slot].policy_femtojoules;
    own->unit.cycle = now;
    return &own->unit;
}

// The caller goes on with a harmless answer of its own, and the run fails soon after.
static inline bool policy_answered(const PolicyUnit *own, bool is_in_range) {
    if (!is_in_range) atomic_fetch_or(own->wrong_answers, bit_at(own->choice));
    return is_in_range;
}
