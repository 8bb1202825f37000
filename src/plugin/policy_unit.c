#include "plugin/policy_unit.h"

void gs_policy_init(PolicyUnit *own, const PolicyHome *home, uint64_t choice,
                    const gsim_policy *policy) {
    Plugins *plugins = home->plugins;
    const Config *config = plugins->config;
    const uint32_t number = home->number;
    *own = (PolicyUnit){{.state = NEW_PADDED(plugins->arena, char, policy->state_bytes),
                         .options = &config->policy_values[config->policies[choice].first_option],
                         .random = (uint64_t)hash_u32(number + 1) << 32 | hash_u32(~number),
                         .number = number,
                         .calls = &gs_calls},
                        policy,
                        home->counters,
                        gs_first_policy_counter(config, choice),
                        .plugins = plugins,
                        home->host,
                        home->part,
                        NEW(plugins->arena, Complaint, 1)};
    APPEND(plugins->arena, plugins->units, own);
    if (policy->leakage)
        gs_engine_ledger(plugins->engine)->policy_watts +=
            (double)policy->leakage(&own->unit) / 1e6;
}

PolicyUnit *gs_policy_unit(const PolicyHome *home, uint64_t choice) {
    PolicyUnit *own = NEW_PADDED(home->plugins->arena, PolicyUnit, 1);
    gs_policy_init(own, home, choice, chosen_policy(home->plugins->config, choice));
    return own;
}
