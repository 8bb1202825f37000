// No prefetching.
#include "policy/builtin.h"

static uint32_t prefetch(gsim_unit *unit, const gsim_access *access, gsim_prefetch *wanted) {
    (void)unit, (void)access, (void)wanted;
    return 0;
}

const gsim_policy gs_policy_none = {GSIM_PREFETCH_POLICY, "none", .prefetch = prefetch};
