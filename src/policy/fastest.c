// The SMs run as fast as the power limit allows.
#include "policy/builtin.h"

static uint32_t choose_clock(gsim_unit *unit, const gsim_power *power) {
    (void)unit;
    return power->allowed_mhz;
}

const gsim_policy gs_policy_fastest = {GSIM_CLOCK_POLICY, "fastest", .choose_clock = choose_clock};
