// After a miss, fetches the same sectors of the lines that follow.
#include "policy/builtin.h"

static uint32_t prefetch(gsim_unit *unit, const gsim_access *access, gsim_prefetch *wanted) {
    const uint32_t count = access->hit_sectors == access->sectors ? 0 : (uint32_t)unit->options[0];
    for (uint64_t i = 0; i < count; i++)
        wanted[i] = (gsim_prefetch){access->address + (i + 1) * GSIM_LINE_BYTES, access->sectors};
    return count;
}

const gsim_policy gs_policy_next_line = {
    GSIM_PREFETCH_POLICY, "next_line",
    .options = {{"lines", 1, 1, GSIM_MAX_PREFETCHES, "Lines that a miss fetches ahead"}},
    .prefetch = prefetch};
