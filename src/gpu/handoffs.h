// Where warps that wait for other warps are parked, in place of the polls that the recorder saw.
//
// A handoff counts the writes to one address, and a wait is met when the count reaches its
// threshold. A lock is a handoff that counts releases: each taker draws the next ticket as its
// threshold.
#pragma once

#include "base/warp.h"
#include "mem/packet.h"
#include "sched/unit.h"

typedef struct Handoff {
    uint32_t count, tickets;
    uint32_t first, last; // its unmet waits, by threshold
} Handoff;

// Numbered from 1. Each warp owns WARP_LANES of them.
typedef struct Wait {
    Handoff *handoff;
    uint32_t threshold, previous, next;
} Wait;

typedef struct WaitingWarp {
    uint64_t parked_at; // an order, not a time
    uint32_t unmet;     // a mask of its waits
    uint8_t asked, kernel;
} WaitingWarp;

// A warp that may go on. Warps are numbered across the GPU, `sm_warps` to an SM.
typedef struct Grant {
    uint32_t warp;
    bool was_parked;
} Grant;

typedef struct HandoffBoard {
    Wait *waits;
    WaitingWarp *warps;
    uint64_t *parked; // a bit for each warp
    uint32_t sm_warps, warp_count, parked_count;
    uint64_t parkings;
    Grant *grants; // a ring
    uint32_t first_grant, grant_count;
} HandoffBoard;

HandoffBoard gs_board_create(uint32_t sms, uint32_t sm_warps, Arena *arena);
// Takes a PACKET_WAIT. A warp's waits count once its last has come.
void gs_board_ask(HandoffBoard *board, uint32_t sm, Handoff *handoff, const Packet *ask);
void gs_board_signal(HandoffBoard *board, Handoff *handoff);
// Lets the warp that has been parked longest go on, and returns its kernel's slot.
uint32_t gs_board_release_oldest(HandoffBoard *board);
void gs_board_drop_grant(HandoffBoard *board);
