// A timing wheel for up to 64 sleepers (warps, or inputs of an arbiter), handled as bit masks.
// Its owner must take every tick that wheel_next names.
#pragma once

#include "sched/unit.h"

enum { WHEEL_BUCKETS = 64 };

typedef struct Wheel {
    uint64_t occupied; // a bit per bucket
    uint64_t distant;  // sleepers that are due too late for a bucket
    Cycle review_at;   // when the first of those will fit
    uint64_t buckets[WHEEL_BUCKETS];
    Cycle distant_due[64];
} Wheel;

static inline void wheel_add(Wheel *wheel, uint64_t sleepers, Cycle due, Cycle now) {
    if (due - now < WHEEL_BUCKETS) {
        wheel->buckets[due % WHEEL_BUCKETS] |= sleepers;
        wheel->occupied |= bit_at(due);
        return;
    }
    const Cycle review_at = due - WHEEL_BUCKETS / 2;
    if (!wheel->distant || review_at < wheel->review_at) wheel->review_at = review_at;
    wheel->distant |= sleepers;
    FOR_EACH_BIT (sleeper, sleepers) wheel->distant_due[sleeper] = due;
}

// The same for what may be no sleepers, without a branch on that.
static inline void wheel_add_any(Wheel *wheel, uint64_t sleepers, Cycle due, Cycle now) {
    if (due - now < WHEEL_BUCKETS) {
        wheel->buckets[due % WHEEL_BUCKETS] |= sleepers;
        wheel->occupied |= (uint64_t)(sleepers != 0) << due % WHEEL_BUCKETS;
    } else if (sleepers) {
        wheel_add(wheel, sleepers, due, now);
    }
}

static inline uint64_t wheel_take(Wheel *wheel, Cycle now) {
    if (wheel->distant && wheel->review_at <= now) {
        const uint64_t distant = wheel->distant;
        wheel->distant = 0;
        FOR_EACH_BIT (sleeper, distant)
            wheel_add(wheel, bit_at(sleeper), wheel->distant_due[sleeper], now);
    }
    const uint64_t due = wheel->buckets[now % WHEEL_BUCKETS];
    wheel->buckets[now % WHEEL_BUCKETS] = 0;
    wheel->occupied &= ~bit_at(now);
    return due;
}

static inline Cycle wheel_next(const Wheel *wheel, Cycle now) {
    const uint64_t from_now = wheel->occupied >> (now & 63) | wheel->occupied << (-now & 63);
    return min_u64(from_now ? now + lowest_bit(from_now) : NEVER,
                   wheel->distant ? wheel->review_at : NEVER);
}
