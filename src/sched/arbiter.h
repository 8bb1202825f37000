// The receiving ends of many links, served round robin among those whose message has arrived.
//
// Only arbiter_pop moves the turn. A refused attempt leaves no mark, because how many are made
// depends on where the windows fall.
#pragma once

#include "sched/link.h"
#include "sched/wheel.h"

// Each input is in exactly one of: ready, empty, blocked, the wheel.
typedef struct InputBank {
    uint64_t ready, empty, blocked;
    Wheel wheel;
} InputBank;

typedef struct Arbiter {
    LinkEnd *inputs;
    InputBank *banks; // 64 inputs each
    uint32_t count, bank_count, turn;
    Time period;
} Arbiter;

#define NO_INPUT UINT32_MAX

// Room for `capacity` inputs, which gs_arbiter_add then hands out.
void gs_arbiter_init(Arbiter *arbiter, uint32_t capacity, Time period, Arena *arena);
LinkEnd *gs_arbiter_add(Arbiter *arbiter);
// For a unit's `prefetch`.
void gs_arbiter_prefetch(const Arbiter *arbiter);
// Looks for new messages, and lets blocked inputs try again.
void gs_arbiter_poll(Arbiter *arbiter, Cycle now);

// Sets a ready input aside until `time`, or in `if_never` when no time is known.
static inline void arbiter_defer(Arbiter *arbiter, uint32_t input, Time time, Cycle now,
                                 uint64_t *if_never) {
    InputBank *bank = &arbiter->banks[input / 64];
    bank->ready &= ~bit_at(input);
    if (time == NEVER)
        *if_never |= bit_at(input);
    else
        wheel_add(&bank->wheel, bit_at(input), divide_up(time, arbiter->period), now);
}

static inline void arbiter_watch(Arbiter *arbiter, uint32_t input, Cycle now) {
    const Time arrival = link_arrival_time(&arbiter->inputs[input]);
    if (arrival > now * arbiter->period)
        arbiter_defer(arbiter, input, arrival, now, &arbiter->banks[input / 64].empty);
}

// Call at the start of each tick.
static inline void arbiter_advance(Arbiter *arbiter, Cycle now) {
    for (InputBank *bank = arbiter->banks; bank < arbiter->banks + arbiter->bank_count; bank++)
        bank->ready |= wheel_take(&bank->wheel, now);
}

static inline uint32_t arbiter_pick(const Arbiter *arbiter) {
    if (arbiter->bank_count == 1)
        return arbiter->banks->ready ? next_bit_from(arbiter->banks->ready, arbiter->turn)
                                     : NO_INPUT;
    uint32_t bank = arbiter->turn / 64;
    uint64_t ready = arbiter->banks[bank].ready & ~low_bits(arbiter->turn % 64);
    for (uint32_t looked = 0; !ready && looked < arbiter->bank_count; looked++) {
        bank = bank + 1 == arbiter->bank_count ? 0 : bank + 1;
        ready = arbiter->banks[bank].ready;
    }
    return ready ? 64 * bank + lowest_bit(ready) : NO_INPUT;
}

static inline const void *arbiter_peek(const Arbiter *arbiter, uint32_t input) {
    return link_peek(&arbiter->inputs[input]);
}

static inline void arbiter_pop(Arbiter *arbiter, uint32_t input, Cycle now, Worker *worker) {
    link_pop(&arbiter->inputs[input], now * arbiter->period, worker);
    arbiter->turn = input + 1 == arbiter->count ? 0 : input + 1;
    arbiter_watch(arbiter, input, now);
}

// The input's message cannot go on before `until`. NEVER lasts until the next unblock or poll.
static inline void arbiter_block(Arbiter *arbiter, uint32_t input, Time until, Cycle now) {
    arbiter_defer(arbiter, input, until, now, &arbiter->banks[input / 64].blocked);
}

static inline void arbiter_unblock(Arbiter *arbiter) {
    for (InputBank *bank = arbiter->banks; bank < arbiter->banks + arbiter->bank_count; bank++) {
        bank->ready |= bank->blocked;
        bank->blocked = 0;
    }
}

// The next tick that the arbiter needs, if its owner takes no message before `free_at`.
static inline Cycle arbiter_next(const Arbiter *arbiter, Cycle now, Cycle free_at) {
    Cycle next = NEVER;
    for (const InputBank *bank = arbiter->banks; bank < arbiter->banks + arbiter->bank_count;
         bank++)
        next = min_u64(next, min_u64(bank->ready ? free_at : NEVER, wheel_next(&bank->wheel, now)));
    return next;
}

// Those that it has seen a message on.
static inline uint32_t arbiter_busy_inputs(const Arbiter *arbiter) {
    uint32_t count = arbiter->count;
    for (uint32_t b = 0; b < arbiter->bank_count; b++) count -= count_bits(arbiter->banks[b].empty);
    return count;
}

uint32_t gs_arbiter_blocked_count(const Arbiter *arbiter);
