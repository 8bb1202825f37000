#include "stats/counters.h"

#include "base/bits.h"

#define IN_SM .part = GSIM_PART_SM
#define IN_SM_DETAIL .part = GSIM_PART_SM, .needs_detail = true
#define IN_SLICE .part = GSIM_PART_SLICE, .follows_traffic = true
#define IN_CHANNEL .part = GSIM_PART_CHANNEL, .follows_traffic = true
// The rest are kept only for the GPU as a whole.
#define IN_GPU .part = GSIM_PART_GPU
#define IN_MEMORY .part = GSIM_PART_GPU, .follows_traffic = true
#define IN_BOARD .part = GSIM_PART_GPU, .follows_traffic = true
#define IN_MMU .part = GSIM_PART_GPU, .follows_traffic = true, .is_of_mmu = true

const CounterInfo gs_counters[COUNTER_COUNT] = {
#define COUNTER(id, place, its_unit, nsight, text) \
    {#id, .unit = its_unit, nsight, text, IN_##place},
#include "stats/counters.def"
#undef COUNTER
};

void gs_counters_add(Counters *sum, const Counters *part) {
    for (size_t i = 0; i < COUNT_OF(sum->values); i++) sum->values[i] += part->values[i];
}
