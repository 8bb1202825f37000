// What counted events cost, and what the board draws when it does nothing.
#pragma once

#include "config/config.h"
#include "stats/counters.h"

// Picojoules, in the order of the counters from energy_idle on.
typedef struct Energy {
    double of[ENERGY_COUNT];
} Energy;

// Those of the SMs' supply are at 1 V, since that changes with their clock.
Energy gs_price(const Config *config, const Counters *counters);
bool gs_is_of_sms(uint32_t energy);
// What an event on the chip costs at that clock's voltage, over its cost at 1 V.
double gs_switching_factor(const Config *config, uint64_t megahertz);
// With the SMs at that clock.
double gs_idle_watts(const Config *config, uint64_t megahertz);
