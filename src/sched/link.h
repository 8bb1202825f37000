// A one-way link between two units, with a fixed latency and credit-based back-pressure.
//
// A link is a ring of entries, one per credit. An entry's stamp says either when its message
// arrives or when its credit is back at the sender. Both times are at least a window after the
// moment they are written. So an end that reads a stamp while the other end changes it gets "not in
// this window" from the old value and from the new, and no result depends on which it saw. The
// barrier between windows orders the messages themselves.
#pragma once

#include "sched/unit.h"

#include <stdatomic.h>

// What a link carries. Its ends agree on the meaning.
typedef struct Message {
    uint64_t words[3];
} Message;

typedef struct LinkEntry {
    _Atomic(uint64_t) stamp; // twice the time, plus one if the entry holds a message
    Message message;
} LinkEntry;

// Each end is part of the unit that uses it.
typedef struct LinkEnd {
    LinkEntry *next, *first, *last;
    Time latency;
    uint32_t peer;
} LinkEnd;

static inline Time stamp_time(const LinkEnd *end, uint64_t wanted_state) {
    const uint64_t stamp = atomic_load_explicit(&end->next->stamp, memory_order_relaxed);
    return (stamp & 1) == wanted_state ? stamp >> 1 : NEVER;
}

static inline void stamp_and_advance(LinkEnd *end, Time now, uint64_t state, Worker *worker) {
    atomic_store_explicit(&end->next->stamp, 2 * (now + end->latency) + state,
                          memory_order_relaxed);
    end->next = end->next == end->last ? end->first : end->next + 1;
    __builtin_prefetch(end->next + 4);
    worker->bells[end->peer / 64] |= bit_at(end->peer);
}

// When the sender has a credit, or NEVER as far as is known.
static inline Time link_credit_time(const LinkEnd *sender) {
    return stamp_time(sender, 0);
}

static inline void link_send(LinkEnd *sender, const void *message, Time now, Worker *worker) {
    memcpy(&sender->next->message, message, sizeof(Message));
    stamp_and_advance(sender, now, 1, worker);
}

// When the first message arrives, or NEVER as far as is known.
static inline Time link_arrival_time(const LinkEnd *receiver) {
    return stamp_time(receiver, 1);
}

// Only once it has arrived.
static inline const void *link_peek(const LinkEnd *receiver) {
    return &receiver->next->message;
}

static inline void link_pop(LinkEnd *receiver, Time now, Worker *worker) {
    stamp_and_advance(receiver, now, 0, worker);
}

// Where an end stands. The stamp tells a whole round of the ring from none.
typedef struct LinkMark {
    const LinkEntry *next;
    uint64_t stamp;
} LinkMark;

static inline LinkMark link_mark(const LinkEnd *end) {
    return (LinkMark){end->next, atomic_load_explicit(&end->next->stamp, memory_order_relaxed)};
}

static inline bool link_has_moved(const LinkEnd *end, LinkMark before) {
    const LinkMark now = link_mark(end);
    return now.next != before.next || now.stamp != before.stamp;
}

// Asks the host for the entries that these ends come to next.
static inline void links_prefetch(const LinkEnd *ends, size_t count) {
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(ends[i].next), __builtin_prefetch(ends[i].next + 2);
}

// For prefetching: takes from a copy of a receiver the next message that arrives by `end`, or NULL.
// One that arrives in this window was sent before it, so it is safe to read.
static inline const void *link_foresee(LinkEnd *copy, Time end) {
    if (link_arrival_time(copy) > end) return NULL;
    const void *message = link_peek(copy);
    copy->next = copy->next == copy->last ? copy->first : copy->next + 1;
    return message;
}

// The first tick at or after a time that a link gave.
static inline Cycle tick_at(Time time, Beat beat) {
    return time == NEVER ? NEVER : tick_from(beat, time);
}
