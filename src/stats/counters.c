#include "stats/counters.h"

#include <string.h>

const CounterInfo gs_counters[COUNTER_COUNT] = {
#define COUNTER(name, meaning) {#name, meaning},
#include "stats/counters.def"
#undef COUNTER
};

void gs_counters_add(Counters *sum, const Counters *part) {
    for (size_t i = 0; i < COUNTER_COUNT; i++) sum->values[i] += part->values[i];
}

size_t gs_counter_index(const char *name) {
    size_t index = 0;
    while (index < COUNTER_COUNT && strcmp(gs_counters[index].name, name) != 0) index++;
    return index;
}
