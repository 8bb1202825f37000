// Each bank serves its requests in the order of their arrival, whatever row is open.
#include "policy/builtin.h"

static uint64_t rank(gsim_unit *unit, const gsim_dram_request *request) {
    (void)unit;
    return request->arrival;
}

const gsim_policy gs_policy_fcfs = {GSIM_DRAM_POLICY, "fcfs", .rank_request = rank};
