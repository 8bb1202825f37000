// Energy by the parts of the board, and in words.
#pragma once

#include "report/chart.h"
#include "report/results.h"

typedef struct EnergyPart {
    const char *name;
    double share;
} EnergyPart;

// Those that took any, the largest first.
typedef struct EnergyParts {
    EnergyPart items[ENERGY_COUNT];
    uint32_t count;
} EnergyParts;

EnergyParts gs_energy_parts(const Counters *counters);
// In three figures: "1.23 mJ".
ShortNumber gs_joules_text(double joules);
// What became of the SMs' clock, as a sentence without its end, or NULL if there is nothing to say.
// It raises.
const char *gs_clock_text(const Results *results, Arena *arena);
