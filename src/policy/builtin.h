// The built-in policies. The model inlines the defaults' decisions from the headers beside this
// one; tests/model/policies.c holds that against the same policies run through their hooks.
#pragma once

#include <gsim/policy.h>

// clang-format off
#define BUILTIN_POLICIES(ROW) \
    ROW(greedy_youngest) ROW(greedy_oldest) ROW(round_robin) ROW(two_level) \
    ROW(in_turn) ROW(least_loaded) \
    ROW(rough_lru) ROW(lru) ROW(random) \
    ROW(none) ROW(next_line) \
    ROW(hashed) ROW(linear) \
    ROW(fr_fcfs) ROW(fcfs) \
    ROW(fastest)
// clang-format on

#define ROW(name) extern const gsim_policy gs_policy_##name;
BUILTIN_POLICIES(ROW)
#undef ROW
