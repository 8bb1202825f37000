// An SM's L1 data cache: write-through, with misses to one line merged.
#pragma once

#include "mem/miss_table.h"
#include "mem/outbox.h"
#include "mem/tlb.h"

enum { MAX_HELD_STORES = 128 };

// Stores that cover part of a sector wait here a while, for their warp's next ones to join them.
typedef struct HeldStores {
    uint32_t first, count, capacity, cycles;
    uint32_t places;                 // of the ring that are in use: a power of two
    uint32_t lines[MAX_HELD_STORES]; // plus one, or 0 where there is no store
    Cycle due[MAX_HELD_STORES];
    Packet stores[MAX_HELD_STORES];
} HeldStores;

typedef struct L1 {
    Cache cache;
    MissTable misses;
    Outbox outbox;
    LinkEnd requests, replies;
    AddressMap map;
    Tlb tlb;
    uint32_t tlb_miss_latency;
    uint64_t fill_width;
    uint64_t filled; // the bytes that the fill path has carried or let pass idle since cycle 0
    Cycle fill_free_at;
    uint32_t miss_limit, queue_limit, fetching, fetch_limit; // the last two in bytes
    uint32_t half; // of the L2, which its SM is nearest to
    uint16_t endpoint;
    Counters *counters; // per kernel slot
    HeldStores held;
} L1;

typedef struct L1Spec {
    PolicyHome home; // the SM
    Site *site;
    uint32_t half;
    const AddressMap *map;
} L1Spec;

void gs_l1_init(L1 *l1, const Config *config, const L1Spec *spec, Arena *arena);
// Empties the cache and gives it the sets that the carve-out leaves. Nothing may be in flight.
void gs_l1_reset(L1 *l1, uint64_t sets);

typedef enum L1Use {
    L1_CACHE,   // a load looks in the cache; a store takes a line in it
    L1_BYPASS,  // a load goes straight to the L2; a store only updates a line that is there
    L1_AT_HOME, // the same, and a store does not wait to be combined
    L1_UNSEEN,  // as that, for the TMA unit, whose reads are not counted as the L1's
} L1Use;

typedef enum L1Outcome { L1_HIT, L1_PENDING, L1_REFUSED } L1Outcome;

// A load or an atomic comes back from miss_release; a store or a reduction as an ACK with its tag.
// A store that joins another is a hit, and so is a prefetch that has nothing to ask for.
L1Outcome gs_l1_access(L1 *l1, const Packet *request, L1Use use, Cycle now);
// Returns the sectors that it has asked for. If there are any, it comes back as a load does.
uint32_t gs_l1_prefetch(L1 *l1, const Packet *request, Cycle now);
// Sends the oldest held store on, if it is due and there is room.
void gs_l1_release_store(L1 *l1, Cycle now);

static inline CacheSet *l1_set(const L1 *l1, uint32_t line) {
    return cache_set(&l1->cache, line, line);
}

static inline bool l1_can_send(const L1 *l1) {
    return l1->outbox.count < l1->queue_limit;
}
static inline bool l1_can_miss(const L1 *l1) {
    return l1_can_send(l1) && l1->misses.waiting < l1->miss_limit && l1->fetching < l1->fetch_limit;
}

// Takes a reply that has arrived, if the fill path is free.
static inline bool l1_receive(L1 *l1, Cycle now, Beat beat, Worker *worker, Packet *reply) {
    if (link_arrival_time(&l1->replies) > time_of_tick(beat, now) || l1->fill_free_at > now)
        return false;
    *reply = *packet_on(&l1->replies);
    link_pop(&l1->replies, time_of_tick(beat, now), worker);
    l1->filled = max_u64(l1->filled, now * l1->fill_width) + payload_bytes(reply);
    l1->fill_free_at = max_u64(now + 1, l1->filled / l1->fill_width);
    l1->fetching -= payload_bytes(reply);
    if (reply->kind == PACKET_DATA) miss_fill(&l1->misses, &l1->cache, reply, now);
    return true;
}

static inline Cycle l1_next(const L1 *l1, Cycle now, Beat beat) {
    const Cycle reply = max_u64(tick_at(link_arrival_time(&l1->replies), beat), l1->fill_free_at);
    const Cycle store = l1->held.count && l1_can_send(l1) ? l1->held.due[l1->held.first] : NEVER;
    return min_u64(min_u64(reply, store), outbox_next(&l1->outbox, now, beat));
}
