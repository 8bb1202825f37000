// An SM's L1 data cache: write-through, with misses to one line merged.
#pragma once

#include "mem/miss_table.h"
#include "sched/outbox.h"

typedef struct L1 {
    Cache cache;
    MissTable misses;
    Outbox outbox;
    LinkEnd requests, replies;
    AddressMap map;
    Divisor fill_width;
    Cycle fill_free_at;
    uint32_t miss_limit, queue_limit;
    uint32_t half; // of the L2, which its SM is nearest to
    uint16_t endpoint;
    Counters *counters; // per kernel slot
} L1;

void gs_l1_init(L1 *l1, const Config *config, uint32_t sm, uint32_t half, Counters *counters,
                Arena *arena);
// Empties the cache and gives it what the carve-out leaves. Nothing may be in flight.
void gs_l1_reset(L1 *l1, uint64_t bytes);

typedef enum L1Use {
    L1_CACHE,  // a load looks in the cache; a store takes a line in it
    L1_BYPASS, // a load goes straight to the L2; a store only updates a line that is there
    L1_UNSEEN, // the same, for the TMA unit, whose reads are not counted as the L1's
} L1Use;

typedef enum L1Outcome { L1_HIT, L1_PENDING, L1_REFUSED } L1Outcome;

// A load or an atomic comes back from miss_release; a store or a reduction as an ACK with its tag.
L1Outcome gs_l1_access(L1 *l1, const Packet *request, L1Use use);

// Takes a reply that has arrived, if the fill path is free.
static inline bool l1_receive(L1 *l1, Cycle now, Time period, Worker *worker, Packet *reply) {
    if (link_arrival_time(&l1->replies) > now * period || l1->fill_free_at > now) return false;
    *reply = *link_peek(&l1->replies);
    link_pop(&l1->replies, now * period, worker);
    l1->fill_free_at = now + transfer_cycles(payload_bytes(reply), l1->fill_width);
    if (reply->kind == PACKET_DATA) miss_fill(&l1->misses, reply);
    return true;
}

static inline Cycle l1_next(const L1 *l1, Cycle now, Time period) {
    const Cycle reply = max_u64(tick_at(link_arrival_time(&l1->replies), period), l1->fill_free_at);
    return min_u64(reply, outbox_next(&l1->outbox, now, period));
}
