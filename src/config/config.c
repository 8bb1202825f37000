#include "config/config.h"

#include "base/bits.h"
#include "config/value.h"

enum { LINE_SIZE = GSIM_LINE_BYTES };

bool gs_config_set(Config *config, const char *key, const char *value, gsim_error *error) {
    const Option *option = gs_option_find(config, key, error);
    return option && gs_value_parse(config, option, value, option_place(config, option), error);
}

bool gs_config_check(const Config *config, gsim_error *error) {
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {config->shared_size + config->l1_ways * LINE_SIZE <= config->l1_size,
         "l1.size must exceed shared.size by at least one set (l1.ways lines of 128 bytes)"},
        {config->sm_max_threads <= 2048 * config->sm_subcores,
         "sm.max_threads cannot exceed 2048 for each of sm.subcores"},
        {config->l2_interleave % LINE_SIZE == 0, "l2.interleave must be a multiple of 128 bytes"},
        {config->dram_row_size % LINE_SIZE == 0, "dram.row_size must be a multiple of 128 bytes"},
        {config->dram_bank_groups <= config->dram_banks,
         "dram.bank_groups cannot exceed dram.banks"},
        {config->dram_t_rfc + config->dram_t_ras + config->dram_t_rp + 2 * config->dram_t_rcd +
                 config->dram_t_wr <=
             config->dram_t_refi,
         "dram.t_refi must be at least t_rfc + t_ras + t_rp + t_wr + twice t_rcd, or banks do "
         "nothing but refresh"},
        {config->power_low_clock <= config->power_high_clock &&
             config->power_low_voltage <= config->power_high_voltage,
         "power.low_clock and power.low_voltage cannot exceed power.high_clock and "
         "power.high_voltage"},
        {gs_first_policy_counter(config, config->policy_count) <= GSIM_MAX_POLICY_COUNTERS,
         "the chosen policies have more than 16 counters between them"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!rules[i].holds) return FAIL(error, GSIM_BAD_INPUT, "%s", rules[i].rule);
    return gs_check_decisions(config, error);
}
