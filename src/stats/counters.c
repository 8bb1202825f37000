#include "stats/counters.h"

#include "base/bits.h"

const CounterInfo gs_counters[COUNTER_COUNT] = {
#define COUNTER(name, part, unit, nsight_name, meaning) \
    {#name, GSIM_PART_##part, unit, nsight_name, meaning},
#include "stats/counters.def"
#undef COUNTER
};

void gs_counters_add(Counters *sum, const Counters *part) {
    for (size_t i = 0; i < COUNT_OF(sum->values); i++) sum->values[i] += part->values[i];
}
