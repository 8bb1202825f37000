#include "gpu/handoffs.h"

HandoffBoard gs_board_create(uint32_t sms, uint32_t sm_warps, Arena *arena) {
    const size_t warps = (size_t)sms * sm_warps;
    return (HandoffBoard){.waits = NEW_PADDED(arena, Wait, warps * WARP_LANES + 1),
                          .warps = NEW_PADDED(arena, WaitingWarp, warps),
                          .parked = NEW_PADDED(arena, uint64_t, warps / 64),
                          .sm_warps = sm_warps,
                          .warp_count = (uint32_t)warps,
                          .grants = NEW_PADDED(arena, Grant, warps)};
}

static uint32_t wait_number(uint32_t warp, uint64_t index) {
    return 1 + warp * WARP_LANES + (uint32_t)index;
}

static void grant(HandoffBoard *board, uint32_t warp, bool was_parked) {
    board->grants[(board->first_grant + board->grant_count++) % board->warp_count] =
        (Grant){warp, was_parked};
}

void gs_board_drop_grant(HandoffBoard *board) {
    board->first_grant = (board->first_grant + 1) % board->warp_count;
    board->grant_count--;
}

// Thresholds mostly come in rising order, so the search starts at the end.
static void link_wait(Wait *waits, uint32_t number) {
    Wait *wait = &waits[number];
    wait->next = 0;
    for (wait->previous = wait->handoff->last;
         wait->previous && waits[wait->previous].threshold > wait->threshold;
         wait->previous = waits[wait->previous].previous)
        wait->next = wait->previous;
    *(wait->previous ? &waits[wait->previous].next : &wait->handoff->first) = number;
    *(wait->next ? &waits[wait->next].previous : &wait->handoff->last) = number;
}

static void end_wait(HandoffBoard *board, uint32_t number) {
    const Wait *wait = &board->waits[number];
    const uint32_t warp = (number - 1) / WARP_LANES;
    *(wait->previous ? &board->waits[wait->previous].next : &wait->handoff->first) = wait->next;
    *(wait->next ? &board->waits[wait->next].previous : &wait->handoff->last) = wait->previous;
    board->warps[warp].unmet &= ~(uint32_t)bit_at((number - 1) % WARP_LANES);
    if (board->warps[warp].unmet) return;
    board->parked[warp / 64] &= ~bit_at(warp);
    board->parked_count--;
    grant(board, warp, true);
}

// All its tickets are drawn at once, or two warps could each be ahead of the other at a lock.
static void start_waiting(HandoffBoard *board, uint32_t number) {
    WaitingWarp *warp = &board->warps[number];
    for (uint32_t i = 0; i < warp->asked; i++) {
        Wait *wait = &board->waits[wait_number(number, i)];
        if (wait->threshold == WAIT_FOR_LOCK) wait->threshold = wait->handoff->tickets++;
        if (wait->handoff->count >= wait->threshold) continue;
        link_wait(board->waits, wait_number(number, i));
        warp->unmet |= (uint32_t)bit_at(i);
    }
    warp->asked = 0;
    if (!warp->unmet) {
        grant(board, number, false);
        return;
    }
    warp->parked_at = board->parkings++;
    board->parked[number / 64] |= bit_at(number);
    board->parked_count++;
}

void gs_board_ask(HandoffBoard *board, uint32_t sm, Handoff *handoff, const Packet *ask) {
    const uint32_t number = sm * board->sm_warps + ask->tag;
    WaitingWarp *warp = &board->warps[number];
    warp->kernel = ask->kernel;
    board->waits[wait_number(number, warp->asked++)] =
        (Wait){.handoff = handoff, .threshold = ask->writes};
    if (ask->is_last) start_waiting(board, number);
}

void gs_board_signal(HandoffBoard *board, Handoff *handoff) {
    handoff->count++;
    while (handoff->first && board->waits[handoff->first].threshold <= handoff->count)
        end_wait(board, handoff->first);
}

uint32_t gs_board_release_oldest(HandoffBoard *board) {
    const WaitingWarp *oldest = NULL;
    for (uint32_t first = 0; first < board->warp_count; first += 64)
        FOR_EACH_BIT (index, board->parked[first / 64]) {
            const WaitingWarp *warp = &board->warps[first + index];
            if (!oldest || warp->parked_at < oldest->parked_at) oldest = warp;
        }
    FOR_EACH_BIT (index, oldest->unmet)
        end_wait(board, wait_number((uint32_t)(oldest - board->warps), index));
    return oldest->kernel;
}
