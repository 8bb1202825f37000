#include "policy/hashed.h"

#include "policy/builtin.h"

// Near the golden section, unless the product with a lane would then overflow.
uint32_t gs_hashed_stride(uint32_t lanes) {
    uint32_t stride = max_u32(1, min_u32(lanes * 618 / 1000, UINT32_MAX / lanes - 1));
    while (common_divisor(stride, lanes) != 1) stride--;
    return stride;
}

static uint32_t lane_of(const gsim_unit *unit, uint32_t round, uint32_t granule_in_round,
                        uint32_t lanes) {
    (void)unit;
    return hashed_turn(round, granule_in_round, lanes, gs_hashed_stride(lanes)) % lanes;
}

static uint32_t bank_of(const gsim_unit *unit, uint32_t row, uint32_t banks) {
    (void)unit;
    return spread(row, divisor_of(banks));
}

const gsim_policy gs_policy_hashed = {GSIM_ADDRESS_POLICY, "hashed", .lane_of = lane_of,
                                      .bank_of = bank_of};
