// Deals granules onto lanes, and rows onto banks, from a hashed start. Any counts are then evenly
// loaded, and no stride picks on one of them.
#pragma once

#include "base/bits.h"

// Shares no factor with the lanes, and keeps neighbours far apart.
uint32_t gs_hashed_stride(uint32_t lanes);

// The lane is this modulo the count of lanes.
static inline uint32_t hashed_turn(uint32_t round, uint32_t granule_in_round, uint32_t lanes,
                                   uint32_t stride) {
    return granule_in_round * stride + scale_to(hash_u32(~round), lanes);
}

// Deals consecutive numbers onto `bins`, starting each round at a hashed bin.
static inline uint32_t spread(uint32_t number, Divisor bins) {
    const uint32_t round = divide(number, bins);
    const uint32_t bin = number - round * bins.value + scale_to(hash_u32(round), bins.value);
    return bin >= bins.value ? bin - bins.value : bin;
}
