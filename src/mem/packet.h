// What travels on links.
#pragma once

#include "base/hints.h"
#include "exec/home_access.h"
#include "sched/arbiter.h"

#include <stdbool.h>
#include <stdint.h>

enum { LINE_BYTES = 128, SECTOR_BYTES = 32, LINE_SECTORS = 4, ALL_SECTORS = 15 };

// Above the lines of global memory lie those of local memory, and then the host's.
#define FIRST_LOCAL_LINE (UINT32_C(1) << 31)
#define FIRST_HOST_LINE (UINT32_C(3) << 30)

typedef enum PacketKind {
    // Requests.
    PACKET_READ,
    PACKET_WRITE,
    PACKET_ATOMIC,
    PACKET_REDUCE,
    PACKET_PREFETCH, // always has hints, and is answered without its data
    // Replies.
    PACKET_DATA,
    PACKET_ACK,
    PACKET_INVALIDATE, // from a line's home to its copy
    PACKET_PHASE,      // from one SM to an mbarrier of another
    PACKET_TRANSLATE,  // between a GPC and the MMU
    // Between the dispatcher and an SM.
    PACKET_START_BLOCK,
    PACKET_BLOCK_TRIGGERED, // the launches that depend on it need no longer wait for this block
    PACKET_PRIMARY_ENDED,   // the launches that this one was let ahead of have ended
    PACKET_BLOCK_RETIRED,
    PACKET_BLOCKS_DRAINED, // this many retired blocks have had all their stores acknowledged
    PACKET_WAIT,
    PACKET_SIGNAL,
    PACKET_GRANT,   // a warp's waits are over
    PACKET_STALLED, // every warp of the SM waits for a handoff or at a barrier
    PACKET_MOVING,  // another SM has ended that
} PacketKind;

// No warp waits for a prefetch. Its tag is above those of the load-store unit.
enum { NO_ENDPOINT = UINT16_MAX, COPIER_ENDPOINT = NO_ENDPOINT - 1, PREFETCH_TAG = 0x7FFF };

enum { OPERANDS_FLOAT = 1, OPERANDS_WIDE = 2 };

typedef struct Packet {
    union {
        uint32_t line; // the address divided by LINE_BYTES
        uint32_t block;
        uint32_t block_count;
        uint32_t handoff;
        uint32_t commands_seen;
    };
    union {
        struct {
            uint16_t target;   // the endpoint that ports route it to
            uint16_t reply_to; // the endpoint that wants the answer
        };
        uint32_t absent_pages; // of the block that has been translated
        uint32_t writes;       // that a warp waits for
    };
    uint16_t tag;   // comes back in the answer
    uint8_t kernel; // the slot of the launch that it is counted for
    uint8_t kind;
    uint8_t sectors; // a mask
    uint8_t hints;   // as in base/hints.h
    union {
        uint8_t passes;        // of an atomic: the most lanes on one word, summed over its sectors
        uint8_t partial_bytes; // of a write: about how many it has for each partial sector
    };
    union {
        uint8_t partial;     // of a write's sectors, those that it does not cover
        uint8_t operands;    // of an atomic
        bool reads_home;     // a read that a copy in the near half may not answer
        bool is_coalesced;   // data that the slice has lately read for another SM
        bool is_last;        // of a warp's waits
        bool awaits_primary; // of a block's start: PACKET_PRIMARY_ENDED is yet to come
        bool had_triggered;  // of a retired block
        bool awaits_peers;   // of a stall: a signal from another SM may end it
        bool was_parked;     // of a grant
        bool stays_on_host;  // of a translation: its page has not been fetched
    };
    // Either comes back in the answer. An asker is odd, which tells them apart.
    union {
        HomeAccess *access; // what it does at its home, in a live run; that has the asker
        uint64_t asker;     // or 0 if no warp asked for it
    };
} Packet;

typedef union Asker {
    struct {
        // Every bit has a name, since an initializer leaves padding as it finds it.
        uint8_t is_known : 1, must_pass : 1, spare : 6;
        uint8_t warp;
        uint16_t sm;
        uint32_t operation;
    };
    uint64_t bits;
} Asker;

static inline HomeAccess *home_access_of(const Packet *packet) {
    return packet->asker & 1 ? NULL : packet->access;
}

static inline Asker asker_of(const Packet *packet) {
    return (Asker){.bits = home_access_of(packet) ? packet->access->asker : packet->asker};
}

static inline uint32_t count_sectors(uint32_t sectors) {
    return (uint32_t)(UINT64_C(0x4332322132212110) >> (4 * sectors)) & 15;
}

static inline uint32_t sector_bytes(uint32_t sectors) {
    return SECTOR_BYTES * count_sectors(sectors);
}

static inline bool returns_data(const Packet *request) {
    return request->kind == PACKET_READ || request->kind == PACKET_ATOMIC;
}

static inline bool is_atomic_request(const Packet *request) {
    return request->kind == PACKET_ATOMIC || request->kind == PACKET_REDUCE;
}

// For the SM or the slice that has made the request.
static inline Packet answer_to(const Packet *request) {
    return (Packet){.line = request->line,
                    .target = request->reply_to,
                    .tag = request->tag,
                    .kernel = request->kernel,
                    .kind = returns_data(request) ? PACKET_DATA : PACKET_ACK,
                    .sectors = request->sectors,
                    .asker = request->asker};
}

static inline uint32_t whole_sectors(const Packet *write) {
    return write->sectors & ~(uint32_t)write->partial;
}

static inline uint32_t payload_bytes(const Packet *packet) {
    const uint32_t atomics = 1U << PACKET_ATOMIC | 1U << PACKET_REDUCE,
                   with_data = atomics | 1U << PACKET_WRITE | 1U << PACKET_DATA;
    // An atomic's operation and lanes take up a sector too.
    return sector_bytes(packet->sectors) * (with_data >> packet->kind & 1) +
           SECTOR_BYTES * (atomics >> packet->kind & 1);
}

// It needs a mask of its bytes, which takes as long as a sector unless the write is larger.
static inline bool is_small_masked_write(const Packet *packet) {
    return packet->kind == PACKET_WRITE && packet->partial && count_sectors(packet->sectors) <= 2;
}

_Static_assert(sizeof(Packet) == sizeof(Message), "a link carries one whole");

// Only once it has arrived.
static inline const Packet *packet_on(const LinkEnd *receiver) {
    return link_peek(receiver);
}

static inline const Packet *packet_at(const Arbiter *arbiter, uint32_t input) {
    return arbiter_peek(arbiter, input);
}
