// Evicts any way, and can let a share of the misses pass the cache by.
#include "policy/builtin.h"

static uint32_t choose(gsim_unit *unit, const gsim_set *set, const gsim_access *access) {
    (void)access;
    return gsim_random(unit, set->ways);
}

static bool bypasses(gsim_unit *unit, const gsim_set *set, const gsim_access *access) {
    (void)set, (void)access;
    return gsim_random(unit, 100) < unit->options[0];
}

const gsim_policy gs_policy_random = {
    GSIM_CACHE_POLICY, "random",
    .options = {{"bypass_percent", 0, 0, 100, "Reads of absent lines that are not cached"}},
    .choose_victim = choose, .bypasses = bypasses};
