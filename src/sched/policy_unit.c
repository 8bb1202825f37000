#include "sched/policy_unit.h"

PolicyUnit *gs_policy_unit(Engine *engine, const Config *config, uint64_t choice, uint32_t number,
                           Counters *counters, Arena *arena) {
    enum { STATE_OFFSET = 96 };
    _Static_assert(sizeof(PolicyUnit) <= STATE_OFFSET, "a small state shares its unit's lines");
    const KnownPolicy *known = &config->policies[choice];
    char *memory = NEW_PADDED(arena, char, STATE_OFFSET + known->policy->state_bytes);
    PolicyUnit *own = (PolicyUnit *)memory;
    *own = (PolicyUnit){{.state = memory + STATE_OFFSET,
                         .options = &config->policy_values[known->first_option],
                         .random = (uint64_t)hash_u32(number + 1) << 32 | hash_u32(~number),
                         .number = number},
                        known->policy,
                        counters,
                        gs_first_policy_counter(config, choice),
                        (uint32_t)choice,
                        gs_engine_wrong_answers(engine)};
    if (own->policy->leakage)
        gs_engine_ledger(engine)->policy_watts += (double)own->policy->leakage(&own->unit) / 1e6;
    return own;
}
