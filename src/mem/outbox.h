// Packets that wait, in order, for their turn and a credit on the link that each is bound for.
#pragma once

#include "mem/packet.h"

typedef struct QueuedPacket {
    Packet packet;
    LinkEnd *link;
} QueuedPacket;

typedef struct Outbox {
    QueuedPacket *packets;
    uint32_t mask, head, count;
    Divisor width; // bytes per cycle
    Cycle free_at;
} Outbox;

// Its users see to it that it never holds more than `capacity`.
static inline Outbox outbox_of(uint64_t capacity, uint64_t width, Arena *arena) {
    const uint32_t size = 2U << highest_bit(capacity);
    return (Outbox){.packets = NEW_PADDED(arena, QueuedPacket, size),
                    .mask = size - 1,
                    .width = divisor_of(width)};
}

static inline Cycle transfer_cycles(uint32_t bytes, Divisor width) {
    return 1 + (bytes ? divide(bytes - 1, width) : 0);
}

static inline void outbox_push(Outbox *outbox, LinkEnd *link, Packet packet) {
    outbox->packets[(outbox->head + outbox->count++) & outbox->mask] = (QueuedPacket){packet, link};
}

static inline void outbox_prefetch(const Outbox *outbox) {
    prefetch_bytes(&outbox->packets[outbox->head],
                   min_u32(outbox->count + 2, 16) * sizeof(QueuedPacket));
}

// Returns whether a packet left.
static inline bool outbox_send(Outbox *outbox, Cycle now, Beat beat, Worker *worker) {
    if (outbox->count == 0 || outbox->free_at > now) return false;
    QueuedPacket *queued = &outbox->packets[outbox->head];
    if (link_credit_time(queued->link) > time_of_tick(beat, now)) return false;
    link_send(queued->link, &queued->packet, time_of_tick(beat, now), worker);
    const bool is_coalesced = queued->packet.kind == PACKET_DATA && queued->packet.is_coalesced;
    outbox->free_at =
        now + (is_coalesced ? 1 : transfer_cycles(payload_bytes(&queued->packet), outbox->width));
    // Starting over when empty keeps a quiet outbox within one line of the host's cache.
    outbox->head = --outbox->count ? (outbox->head + 1) & outbox->mask : 0;
    return true;
}

static inline Cycle outbox_next(const Outbox *outbox, Cycle now, Beat beat) {
    if (outbox->count == 0) return NEVER;
    const Time credit = link_credit_time(outbox->packets[outbox->head].link);
    return credit <= time_of_tick(beat, now) ? outbox->free_at
                                             : max_u64(outbox->free_at, tick_at(credit, beat));
}
