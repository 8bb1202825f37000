#include "power/limit.h"

#include <math.h>

Average gs_average_start(const Meter *meter, Time time) {
    return (Average){time, gs_meter_upkeep(meter, time), .activity = meter->activity};
}

static Activity mix_activities(Activity a, double of_a, Activity b, double of_b) {
    return (Activity){of_a * a.of_sms + of_b * b.of_sms, of_a * a.of_others + of_b * b.of_others,
                      of_a * a.spent + of_b * b.spent,
                      of_a * a.instructions + of_b * b.instructions,
                      of_a * a.dram_bytes + of_b * b.dram_bytes};
}

static Recent mix(Recent a, double of_a, Recent b, double of_b) {
    return (Recent){of_a * a.microseconds + of_b * b.microseconds,
                    of_a * a.sm_cycles + of_b * b.sm_cycles, of_a * a.idle + of_b * b.idle,
                    mix_activities(a.activity, of_a, b.activity, of_b)};
}

void gs_average_step(Average *average, const Meter *meter, Time time) {
    const Average now = gs_average_start(meter, time);
    const double span = (double)(time - average->at),
                 windows = span / (double)(meter->config->power_window * NANOSECOND);
    const Recent last = {span / (1000 * NANOSECOND), span / (double)period_of(meter->megahertz),
                         now.upkeep.idle - average->upkeep.idle,
                         mix_activities(now.activity, 1, average->activity, -1)},
                 faded = mix(average->faded, fmax(0, 1 - windows), last, 1 / fmax(1, windows));
    *average = now;
    average->last = last;
    average->faded = faded;
}

double gs_recent_watts(const Recent *recent) {
    return (recent->idle + recent->activity.spent) / recent->microseconds / 1e6;
}

// As if the SMs did as much in each cycle, and the rest as much in each second. Where memory sets
// the pace that is too hopeful, and the next steps go further down.
static double watts_at(const Recent *recent, const Meter *meter, uint64_t megahertz) {
    const double of_sms = recent->activity.of_sms / recent->sm_cycles * (double)megahertz *
                          gs_switching_factor(meter->config, megahertz);
    return gs_meter_idle_watts(meter, megahertz) +
           (of_sms + recent->activity.of_others / recent->microseconds) / 1e6;
}

uint64_t gs_allowed_clock(const Recent *recent, const Meter *meter) {
    const Config *config = meter->config;
    const uint64_t least = least_clock(config);
    uint64_t megahertz = config->clock_core;
    while (config->power_limit && megahertz > least &&
           watts_at(recent, meter, megahertz) > (double)config->power_limit)
        megahertz -= min_u64(CLOCK_STEP, megahertz - least);
    return megahertz;
}
