// Stays with a warp while it is ready, then takes the youngest.
#pragma once

#include "base/bits.h"

// The first steps have no branches, and are nearly always enough.
static inline uint32_t greedy_youngest(uint32_t last, uint64_t ready, const uint64_t *younger) {
    uint64_t rivals = ready & bit_at(last) ? bit_at(last) : ready;
    const uint64_t better = rivals & younger[highest_bit(rivals)];
    rivals = better ? better : rivals;
    uint32_t warp = highest_bit(rivals);
    while ((rivals &= younger[warp])) warp = highest_bit(rivals);
    return warp;
}
