#include "report/energy.h"

#include "policy/builtin.h"
#include "report/metrics.h"

#include <inttypes.h>
#include <string.h>

EnergyParts gs_energy_parts(const Counters *counters) {
    static const char *const names[ENERGY_COUNT] = {
        "idle",
        "policies",
#define ENERGY(name, part, supply, event, count) part,
#include "stats/energies.def"
#undef ENERGY
    };
    EnergyParts parts = {0};
    for (uint32_t i = 0; i < ENERGY_COUNT; i++) {
        const uint64_t picojoules = counters->values[FIRST_ENERGY + i];
        uint32_t place = 0;
        if (!picojoules) continue;
        while (place < parts.count && strcmp(parts.items[place].name, names[i]) != 0) place++;
        parts.count += place == parts.count;
        const EnergyPart part = {names[i], parts.items[place].share +
                                               (double)picojoules / 1e12 / joules_of(counters)};
        for (; place && parts.items[place - 1].share < part.share; place--)
            parts.items[place] = parts.items[place - 1];
        parts.items[place] = part;
    }
    return parts;
}

ShortNumber gs_joules_text(double joules) {
    static const char *const units[] = {"nJ", "uJ", "mJ", "J", "kJ", "MJ"};
    ShortNumber number = {"-"};
    double amount = joules * 1e9;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++) amount /= 1000;
    if (joules > 0) snprintf(number.text, sizeof number.text, "%.3g %s", amount, units[unit]);
    return number;
}

const char *gs_clock_text(const Results *results, Arena *arena) {
    enum { LONGEST = 200 };
    const Config *config = &results->config;
    const Metrics metrics = gs_metrics(config, &results->total);
    char *text = NEW(arena, char, LONGEST);
    if (results->total.counters.throttled_cycles)
        snprintf(text, LONGEST, "%s lowered the SMs' clock from %" PRIu64 " to %.0f MHz on average",
                 chosen_policy(config, config->power_governor) == &gs_policy_fastest
                     ? "power.limit"
                     : "power.governor",
                 config->clock_core, metrics.sm_megahertz);
    else if (results->cold && config->power_limit && metrics.watts > (double)config->power_limit)
        snprintf(text, LONGEST, "--cold held the SMs' clock, although power.limit is %" PRIu64 " W",
                 config->power_limit);
    return *text ? text : NULL;
}
