#include "power/energy.h"

#include <math.h>

typedef enum Supply { SUPPLY_FIXED, SUPPLY_SMS, SUPPLY_CROSSBAR, SUPPLY_L2, SUPPLY_COUNT } Supply;

static double volts_at(const Config *config, uint64_t megahertz) {
    const double low = (double)config->power_low_voltage / 1000,
                 high = (double)config->power_high_voltage / 1000;
    if (megahertz >= config->power_high_clock) return high;
    if (megahertz <= config->power_low_clock) return low;
    return low + (high - low) * (double)(megahertz - config->power_low_clock) /
                     (double)(config->power_high_clock - config->power_low_clock);
}

double gs_switching_factor(const Config *config, uint64_t megahertz) {
    const double volts = volts_at(config, megahertz);
    return volts * volts * (double)config->power_switching_percent / 100;
}

// An array's wires grow with the root of its capacity, and take most of an access's energy.
static double sized(uint64_t accesses, uint64_t size, uint64_t stated_size) {
    return (double)accesses * sqrt((double)size / (double)stated_size);
}

Energy gs_price(const Config *config, const Counters *c) {
    const double factors[SUPPLY_COUNT] = {1, 1, gs_switching_factor(config, config->clock_icnt),
                                          gs_switching_factor(config, config->clock_l2)};
    return (Energy){{
        0,
        (double)c->policy_femtojoules / 1000,
#define ENERGY(name, part, supply, event, count) \
    (double)(count) * (double)config->energy_##name / 1000 * factors[SUPPLY_##supply],
#include "stats/energies.def"
#undef ENERGY
    }};
}

bool gs_is_of_sms(uint32_t energy) {
    static const Supply supplies[ENERGY_COUNT] = {
        SUPPLY_FIXED,
        SUPPLY_FIXED,
#define ENERGY(name, part, supply, event, count) SUPPLY_##supply,
#include "stats/energies.def"
#undef ENERGY
    };
    return supplies[energy] == SUPPLY_SMS;
}

double gs_idle_watts(const Config *config, uint64_t megahertz) {
    const double volts = volts_at(config, megahertz), sms = (double)config->gpu_sms,
                 sram = ((double)config->l2_size +
                         sms * (double)(config->l1_size + 4 * config->sm_registers)) /
                        (double)MIB,
                 leakage = sms * (double)config->power_sm_leakage +
                           sram * (double)config->power_sram_leakage,
                 clocks = sms * (double)config->power_clock_tree * (double)megahertz / 1e6;
    return (double)config->power_board +
           ((double)(config->dram_channels * config->power_dram_channel) +
            leakage * volts * volts * volts + clocks * gs_switching_factor(config, megahertz)) /
               1000;
}
