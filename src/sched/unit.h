// A unit is a part of the GPU that touches only its own state, and ticks in one clock domain.
#pragma once

#include "base/arena.h"
#include "base/bits.h"
#include "base/bytes.h"
#include "stats/ledger.h"
#include "stats/profile.h"

// Femtoseconds. Each clock has a whole period, so the ratios between clocks never drift.
typedef uint64_t Time;
// Ticks of one clock; tick n is at n periods, but for the SMs' clock, whose period can change.
typedef uint64_t Cycle;

#define NEVER UINT64_MAX
#define NANOSECOND UINT64_C(1000000)

// CLOCK_SM starts out as CLOCK_CORE.
typedef enum Clock { CLOCK_CORE, CLOCK_SM, CLOCK_ICNT, CLOCK_L2, CLOCK_DRAM, CLOCK_COUNT } Clock;

static inline Time period_of(uint64_t megahertz) {
    return (1000 * NANOSECOND + megahertz / 2) / megahertz;
}

// Each of the two is the other's reciprocal.
static inline uint64_t megahertz_of(Time period) {
    return period_of(period);
}

// When a clock ticks. It holds for the ticks since its period last changed.
typedef struct Beat {
    Time period;
    Time origin; // where tick 0 would have been, which may lie before time 0, and then wraps
} Beat;

static inline Time time_of_tick(Beat beat, Cycle tick) {
    return beat.origin + tick * beat.period;
}

// The first at or after a time that is not NEVER.
static inline Cycle tick_from(Beat beat, Time time) {
    return (int64_t)(time - beat.origin) > 0 ? divide_up(time - beat.origin, beat.period) : 0;
}

// What a worker lends to the units that it runs.
typedef struct Worker {
    uint64_t *bells; // a bit per unit that has been sent a packet or a credit
    Time pause_at;   // see gs_engine_run
    Time failed_at;
    uint32_t number, failed_unit;
    uint32_t observed; // the kinds of event that anyone wants
    bool profiling;
    bool saw_work; // kept only when every cycle is ticked
    Bytes observations;
    WorkerProfile profile;
    gsim_error error;
} Worker;

// One unit's share of a window: its ticks from `first` to just before `end`.
typedef struct Turn {
    Cycle first, end;
    bool has_mail;    // its links may hold something that it has not seen
    bool every_cycle; // tick even when nothing is due
    bool is_crowded;  // the worker has so many units that their state outgrows its cache
    Worker *worker;
} Turn;

typedef struct Unit Unit;

typedef struct UnitType {
    Clock clock;
    HostWork work;
    // Returns the next tick with something to do, at or after turn->end, or NEVER.
    Cycle (*run)(Unit *unit, const Turn *turn);
    // Appends a line for each thing that the unit is waiting for.
    void (*explain_wait)(const Unit *unit, gsim_error *report);
    // The model's state outgrows the host's caches. So the engine asks the host for this many of
    // the unit's first bytes two turns ahead, and one turn ahead has it ask for more. Another
    // worker may be running it then, so `prefetch`, which may be NULL, reads only what never
    // changes.
    uint32_t head_bytes;
    void (*prefetch)(const Unit *unit);
} UnitType;

// The first member of every unit.
struct Unit {
    const UnitType *type;
    uint32_t id;
    union {
        Beat beat;
        Time period; // which is enough for a clock that never changes
    };
    Counters *counters; // per kernel slot, if it counts anything itself
};

// The tick to take after `now`, given the earliest at which the unit knows of something to do.
static inline Cycle next_tick(const Turn *turn, Cycle now, Cycle due) {
    if (!turn->every_cycle) return max_u64(due, now + 1);
    turn->worker->saw_work |= due != NEVER;
    return now + 1;
}

// Stops the run after this window. Of several errors, the earliest in simulated time is kept.
void gs_unit_fail(const Unit *unit, Worker *worker, Cycle now, const gsim_error *error);

static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += HOST_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
}
