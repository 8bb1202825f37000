// Granules and rows in plain order, so that a stride can camp on one slice or bank.
#include "policy/builtin.h"

static uint32_t lane_of(const gsim_unit *unit, uint32_t round, uint32_t granule_in_round,
                        uint32_t lanes) {
    (void)unit, (void)round, (void)lanes;
    return granule_in_round;
}

static uint32_t bank_of(const gsim_unit *unit, uint32_t row, uint32_t banks) {
    (void)unit;
    return row % banks;
}

const gsim_policy gs_policy_linear = {GSIM_ADDRESS_POLICY, "linear", .lane_of = lane_of,
                                      .bank_of = bank_of};
