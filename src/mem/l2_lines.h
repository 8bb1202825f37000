// What a slice does with a request or an answer, once it has taken it.
#pragma once

#include "mem/gpc_tlb.h"
#include "mem/l2.h"

// Copies start half a cache away from the slice's own lines, so one array does not meet itself.
static inline uint32_t index_in(const L2Slice *slice, Place home) {
    return home.index + (home.owner == slice->number ? 0 : 0x40000000U + home.owner * 0x9E3779U);
}

static inline CacheSet *set_of(const L2Slice *slice, Place home, uint32_t line) {
    return cache_set(&slice->cache, index_in(slice, home), line);
}

// NULL unless the slice is the line's home, and has it dirty.
static inline struct WayState *dirty_state_of(const L2Slice *slice, uint32_t line) {
    const Place home = home_place(&slice->map, line);
    if (home.owner != slice->number) return NULL;
    CacheSet *set = set_of(slice, home, line);
    const uint32_t way = cache_find(set, line);
    return way != NO_WAY && set->ways[way].dirty ? &set->ways[way] : NULL;
}

// Of each sector of each of its ways.
static inline uint8_t *written_bytes_of(const L2Slice *slice, const CacheSet *set) {
    return &slice->written_bytes[(size_t)(set - slice->cache.sets) * MAX_WAYS * LINE_SECTORS];
}

static inline uint32_t *lately_read_place(const L2Slice *slice, uint32_t line) {
    return &slice->lately_read[scale_to(hash_u32(line), slice->coalesced_lines)];
}

// The copy engines are served as an SM is.
static inline bool is_sm(const L2Slice *slice, uint32_t endpoint) {
    return endpoint >= sm_endpoint(&slice->map, 0);
}

static inline bool has_room(const L2Slice *slice, bool at_home) {
    if (slice->replies.count >= slice->queue_limit || slice->to_dram.count >= slice->queue_limit)
        return false;
    if (at_home) return slice->misses.waiting - slice->far_waiting < slice->miss_limit;
    return slice->far_waiting < slice->miss_limit && slice->to_far_half.count < slice->queue_limit;
}

// Whether it has hints for the cache, or may meet lines that earlier hints have marked.
static inline bool is_hinted(const L2Slice *slice, const Packet *request) {
    return (request->hints || slice->keeps_lines) && request->line < FIRST_HOST_LINE &&
           l2_priority(request->hints) != IN_HOST_MEMORY;
}

// There must be room for it.
void gs_slice_serve(L2Slice *slice, Place home, const Packet *request, Cycle now, Worker *worker);
// l2_hints.c: the same, for a request for which is_hinted holds.
void gs_slice_serve_hinted(L2Slice *slice, Place home, const Packet *request, Cycle now,
                           Worker *worker);
// A read that nothing waits for. Returns the sectors that it fetches: none if it is dropped.
uint32_t gs_slice_fetch_ahead(L2Slice *slice, const Packet *request, Cycle now);
// The same for a prefetcher, whose lines are counted.
void gs_slice_prefetch_line(L2Slice *slice, const Packet *request, Cycle now);
// Returns whether that has made room for requests.
bool gs_slice_take_in(L2Slice *slice, const Packet *answer, Cycle now);

// l2_prefetch.c: before a turn, and at the start of one whose last tick is at `end`.
void gs_slice_prefetch(const Unit *unit);
void gs_slice_foresee(const L2Slice *slice, Time end);
