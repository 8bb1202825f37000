// The tags of a set-associative, sectored cache. All zeroes is an empty set.
#pragma once

#include "base/word_search.h"
#include "mem/address_map.h"
#include "mem/packet.h"
#include "policy/rough_lru.h"

enum { MAX_WAYS = 16 };

typedef struct CacheSet {
    _Alignas(128) uint32_t tags[MAX_WAYS]; // the line plus one
    uint64_t order;                        // or any policy's state that fits
    uint16_t fetches[MAX_WAYS];            // the miss-table entry that fills the line, or 0
    struct WayState {
        uint8_t valid : 4, dirty : 4; // masks of sectors
    } ways[MAX_WAYS];
    union {
        struct {                   // each has a bit per way
            uint16_t copied;       // the other half of the L2 may have this line
            uint16_t first, kept;  // it is to be evicted first, or last
            uint16_t kept_at_home; // it is a copy, and its home was asked to keep it
        };
        uint64_t marks;
    };
} CacheSet;

typedef struct CachePolicy {
    PolicyUnit *own;
    gsim_access access; // the one under way
    char *set_states;   // NULL if they fit in the sets
    size_t set_bytes;
} CachePolicy;

typedef struct Cache {
    CacheSet *sets;
    Divisor set_count;
    uint32_t ways;
    CachePolicy *policy; // NULL for the built-in rough_lru
} Cache;

#define NO_WAY ((uint32_t)MAX_WAYS)

Cache gs_cache_of(uint64_t sets, uint64_t ways, PolicyUnit *replacement, Arena *arena);
void gs_cache_empty(Cache *cache);
// Completes `access` from the request. With a policy, this must come before a way is claimed.
gsim_access gs_cache_begin(Cache *cache, const CacheSet *set, const Packet *request,
                           gsim_access access, Cycle now);
bool gs_cache_is_bypassed(const Cache *cache, CacheSet *set, const Packet *request);
uint32_t gs_cache_choose_victim(const Cache *cache, CacheSet *set, uint32_t line);
void gs_cache_tell_touch(const Cache *cache, CacheSet *set, uint32_t way, bool is_new);
// Fills in up to GSIM_MAX_PREFETCHES requests, and returns how many.
uint32_t gs_ask_prefetches(PolicyUnit *prefetcher, const gsim_access *access, uint8_t slot,
                           Cycle now, Packet *requests);

static inline gsim_access_kind access_kind(const Packet *request) {
    return request->kind == PACKET_READ       ? GSIM_READ
           : request->kind == PACKET_PREFETCH ? GSIM_PREFETCH
           : request->kind == PACKET_WRITE    ? GSIM_WRITE
                                              : GSIM_ATOMIC;
}

static inline CacheSet *cache_set(const Cache *cache, uint32_t index) {
    return &cache->sets[spread(index, cache->set_count)];
}

static inline void cache_prefetch(const CacheSet *set) {
    __builtin_prefetch(set->tags);
    __builtin_prefetch(&set->order);
}

static inline uint32_t cache_find(const CacheSet *set, uint32_t line) {
    return lowest_bit(words_equal_to(set->tags, line + 1) | 1U << NO_WAY);
}

static inline void cache_touch(const Cache *cache, CacheSet *set, uint32_t way, bool is_new) {
    set->first &= (uint16_t)~bit_at(way);
    if (cache->policy)
        gs_cache_tell_touch(cache, set, way, is_new);
    else
        set->order = lru_touched(set->order, way);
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

static inline uint32_t cache_dirty_ways(const CacheSet *set) {
    uint32_t ways = 0;
    for (uint32_t way = 0; way < MAX_WAYS; way++)
        ways |= (uint32_t)(set->ways[way].dirty != 0) << way;
    return ways;
}

// For `line`, which the set lacks. Empty ways are the oldest.
static inline uint32_t cache_victim(const Cache *cache, CacheSet *set, uint32_t line) {
    if (cache->policy || (set->first | set->kept)) return gs_cache_choose_victim(cache, set, line);
    const uint32_t oldest = lru_oldest(set->order, cache->ways);
    return set->tags[oldest]
               ? rough_lru_victim(set->order, cache->ways, (uint32_t)low_bits(cache->ways), line)
               : oldest;
}

// A fetch in flight for the old line still answers its waiters, but no longer fills the way.
static inline void cache_replace(CacheSet *set, uint32_t way, uint32_t line) {
    set->tags[way] = line + 1;
    set->fetches[way] = 0;
    set->ways[way] = (struct WayState){0};
    set->marks &= ~(UINT64_C(0x0001000100010001) << way);
}

// `way` is what cache_find gave. A line that has none gets one, whose data is dropped.
static inline uint32_t cache_claim_clean(const Cache *cache, CacheSet *set, uint32_t way,
                                         uint32_t line) {
    const bool is_new = way == NO_WAY;
    if (is_new) {
        way = cache_victim(cache, set, line);
        cache_replace(set, way, line);
    }
    cache_touch(cache, set, way, is_new);
    return way;
}
