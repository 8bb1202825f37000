// The tags of a set-associative, sectored cache with LRU replacement. All zeroes is an empty cache.
#pragma once

#include "mem/address_map.h"
#include "sched/packet.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MAX_WAYS = 16 };

typedef struct CacheSet {
    _Alignas(128) uint32_t tags[MAX_WAYS]; // the line plus one
    uint64_t order;                        // ways, newest first, four bits each; xor FIRST_ORDER
    uint16_t fetches[MAX_WAYS];            // the miss-table entry that fills the line, or 0
    struct WayState {
        uint8_t valid : 4, dirty : 4; // masks of sectors
    } ways[MAX_WAYS];
    uint16_t copied; // a bit per way: the other half of the L2 may have this line
} CacheSet;

#define FIRST_ORDER UINT64_C(0xFEDCBA9876543210)

typedef struct Cache {
    CacheSet *sets;
    Divisor set_count;
    uint32_t ways;
} Cache;

#define NO_WAY ((uint32_t)MAX_WAYS)

static inline CacheSet *cache_set(const Cache *cache, uint32_t index) {
    return &cache->sets[spread(index, cache->set_count)];
}

static inline void cache_prefetch(const CacheSet *set) {
    __builtin_prefetch(set->tags);
    __builtin_prefetch(&set->order);
}

static inline uint32_t cache_find(const CacheSet *set, uint32_t line) {
#ifdef __SSE2__
    const __m128i tag = _mm_set1_epi32((int32_t)(line + 1));
    const __m128i *tags = (const __m128i *)set->tags;
    const __m128i low =
        _mm_packs_epi32(_mm_cmpeq_epi32(tags[0], tag), _mm_cmpeq_epi32(tags[1], tag));
    const __m128i high =
        _mm_packs_epi32(_mm_cmpeq_epi32(tags[2], tag), _mm_cmpeq_epi32(tags[3], tag));
    return lowest_bit((uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high)) | 1U << NO_WAY);
#else
    uint32_t way = 0;
    while (way < MAX_WAYS && set->tags[way] != line + 1) way++;
    return way;
#endif
}

static inline void cache_touch(CacheSet *set, uint32_t way) {
    const uint64_t ones = UINT64_C(0x1111111111111111);
    const uint64_t order = set->order ^ FIRST_ORDER;
    const uint64_t difference = order ^ (way * ones);
    const uint64_t matches = (difference - ones) & ~difference & (8 * ones);
    const uint64_t moved = matches ^ (matches - 1); // the way's own place and all newer ones
    set->order = ((order & ~moved) | (order << 4 & moved) | way) ^ FIRST_ORDER;
}

static inline void cache_validate(CacheSet *set, uint32_t way, uint32_t sectors) {
    set->ways[way].valid = (set->ways[way].valid | sectors) & ALL_SECTORS;
}
static inline void cache_soil(CacheSet *set, uint32_t way, uint32_t sectors) {
    set->ways[way].dirty = (set->ways[way].dirty | sectors) & ALL_SECTORS;
}
static inline void cache_invalidate(CacheSet *set, uint32_t way, uint32_t sectors) {
    set->ways[way].valid = set->ways[way].valid & ~sectors & ALL_SECTORS;
}

static inline uint32_t cache_oldest(const Cache *cache, const CacheSet *set) {
    return (uint32_t)((set->order ^ FIRST_ORDER) >> (4 * (cache->ways - 1))) & 15;
}

// A fetch in flight for the old line still answers its waiters, but no longer fills the way.
static inline void cache_replace(CacheSet *set, uint32_t way, uint32_t line) {
    set->tags[way] = line + 1;
    set->fetches[way] = 0;
    set->ways[way] = (struct WayState){0};
    set->copied &= (uint16_t)~bit_at(way);
}

// Finds the line or gives it the oldest way, whose data is dropped, and makes it the newest.
static inline uint32_t cache_claim_clean(const Cache *cache, CacheSet *set, uint32_t line) {
    uint32_t way = cache_find(set, line);
    if (way == NO_WAY) {
        way = cache_oldest(cache, set);
        cache_replace(set, way, line);
    }
    cache_touch(set, way);
    return way;
}
