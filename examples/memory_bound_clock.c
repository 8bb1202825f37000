// A governor that lowers the SMs' clock while the DRAM sets the pace, and pays for its monitor.
//     cc -O2 -shared -fPIC $(pkg-config --cflags gsim) memory_bound_clock.c -o
//     memory_bound_clock.so gsim-run --plugin memory_bound_clock.so --set
//     power.governor=memory_bound_clock app.gtrace
#include <gsim/policy.h>

enum { OPTION_BUSY_PERCENT, OPTION_STEP };
enum { COUNTER_LOWERINGS };
enum { FEMTOJOULES_TO_DECIDE = 50000, MICROWATTS_TO_WATCH = 2000 };

static uint32_t choose_clock(gsim_unit *unit, const gsim_power *power) {
    const uint32_t step = (uint32_t)unit->options[OPTION_STEP];
    gsim_charge(unit, FEMTOJOULES_TO_DECIDE);
    if (100 * power->dram_utilisation < (double)unit->options[OPTION_BUSY_PERCENT])
        return power->mhz + step < power->most_mhz ? power->mhz + step : power->most_mhz;
    unit->counters[COUNTER_LOWERINGS]++;
    return power->mhz > power->least_mhz + step ? power->mhz - step : power->least_mhz;
}

static uint64_t leakage(const gsim_unit *unit) {
    (void)unit;
    return MICROWATTS_TO_WATCH;
}

static const gsim_policy memory_bound_clock = {
    .kind = GSIM_CLOCK_POLICY,
    .name = "memory_bound_clock",
    .options = {{"busy_percent", 80, 0, 100, "Of the DRAM's peak, from which the clock goes down"},
                {"step", 150, 1, 1000, "MHz by which it changes"}},
    .counters = {"lowerings"},
    .choose_clock = choose_clock,
    .leakage = leakage,
};

GSIM_PLUGIN(&memory_bound_clock)
