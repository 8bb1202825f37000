// The board's average power, and the fastest clock that keeps it within power.limit.
#pragma once

#include "power/meter.h"

enum { CLOCK_STEP = 15 }; // MHz, as on NVIDIA's cards

// Sums in which the past fades over power.window. They start with the first launch.
typedef struct Recent {
    double microseconds, sm_cycles, idle;
    Activity activity;
} Recent;

typedef struct Average {
    Time at;
    Upkeep upkeep; // these two as the meter had them then
    Activity activity;
    Recent last, faded; // the first is of the last step alone
} Average;

Average gs_average_start(const Meter *meter, Time time);
// Takes in what the meter has counted since.
void gs_average_step(Average *average, const Meter *meter, Time time);
double gs_recent_watts(const Recent *recent);
// Never above clock.core, or below least_clock.
uint64_t gs_allowed_clock(const Recent *recent, const Meter *meter);

static inline uint64_t least_clock(const Config *config) {
    return min_u64(config->power_least_clock, config->clock_core);
}
