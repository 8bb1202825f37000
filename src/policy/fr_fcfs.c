#include "policy/fr_fcfs.h"

#include "policy/builtin.h"

static uint64_t rank(gsim_unit *unit, const gsim_dram_request *request) {
    (void)unit;
    return request->arrival + (request->is_row_hit ? 0 : UINT64_C(1) << 55);
}

static bool turns(gsim_unit *unit, const gsim_dram_queues *queues) {
    (void)unit;
    return turns_for_batches(queues);
}

const gsim_policy gs_policy_fr_fcfs = {GSIM_DRAM_POLICY, "fr_fcfs", .rank_request = rank,
                                       .turns_bus = turns};
