// The policies that a config knows, with their options and counters.
#include "config/config.h"

#include "base/bits.h"
#include "policy/builtin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 30 };

static bool is_name(const char *name) {
    const size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") : 0;
    return length && length <= LONGEST_NAME && !name[length];
}

static const char *missing_hook(const gsim_policy *policy) {
    switch (policy->kind) {
    case GSIM_WARP_POLICY: return policy->pick_warp ? NULL : "pick_warp";
    case GSIM_BLOCK_POLICY: return policy->place_block ? NULL : "place_block";
    case GSIM_CACHE_POLICY: return policy->choose_victim ? NULL : "choose_victim";
    case GSIM_PREFETCH_POLICY: return policy->prefetch ? NULL : "prefetch";
    case GSIM_ADDRESS_POLICY:
        return !policy->lane_of ? "lane_of" : policy->bank_of ? NULL : "bank_of";
    case GSIM_DRAM_POLICY: return policy->rank_request ? NULL : "rank_request";
    case GSIM_CLOCK_POLICY: return policy->choose_clock ? NULL : "choose_clock";
    case GSIM_MECHANISM: return policy->units[0] ? NULL : "units";
    }
    return "a known kind";
}

uint32_t gs_policy_counter_count(const gsim_policy *policy) {
    uint32_t count = 0;
    while (count < GSIM_POLICY_COUNTERS && policy->counters[count]) count++;
    return count;
}

static bool check_policy(const Config *config, const gsim_policy *policy, gsim_error *error) {
    bool has_good_names = is_name(policy->name);
    for (uint32_t i = 0; i < gs_policy_counter_count(policy); i++)
        has_good_names &= is_name(policy->counters[i]);
    for (uint32_t i = 0; i < GSIM_POLICY_OPTIONS && policy->options[i].name; i++)
        has_good_names &= is_name(policy->options[i].name);
    if (!has_good_names)
        return FAIL(error, GSIM_BAD_INPUT,
                    "its names must be 1 to %d lower-case letters, digits and underscores",
                    LONGEST_NAME);
    if (missing_hook(policy))
        return FAIL(error, GSIM_BAD_INPUT, "it lacks %s", missing_hook(policy));
    if (policy->kind == GSIM_MECHANISM && !gs_check_mechanism(policy, error)) return false;
    if (policy->kind != GSIM_MECHANISM && policy->units[0])
        return FAIL(error, GSIM_BAD_INPUT, "it has units, so its kind must be GSIM_MECHANISM");
    if (policy->state_bytes > MIB || policy->set_bytes > KIB)
        return FAIL(error, GSIM_BAD_INPUT, "it asks for more than 1 MiB per unit or 1 KiB per set");
    for (uint32_t i = 0; i < config->policy_count; i++)
        if (strcmp(config->policies[i].policy->name, policy->name) == 0)
            return FAIL(error, GSIM_BAD_INPUT, "there is already one of that name");
    return config->policy_count < MAX_POLICIES ||
           FAIL(error, GSIM_BAD_INPUT, "a config holds at most %d policies", MAX_POLICIES);
}

static bool add_options(Config *config, const gsim_policy *policy, gsim_error *error) {
    for (uint32_t i = 0; i < GSIM_POLICY_OPTIONS && policy->options[i].name; i++) {
        const uint32_t place = config->policy_option_count;
        const uint64_t initial = policy->options[i].initial;
        Option option = {.meaning = policy->options[i].meaning ? policy->options[i].meaning : "",
                         UNIT_COUNT,
                         policy->options[i].least,
                         min_u64(policy->options[i].most, INT64_MAX),
                         offsetof(Config, policy_values) + place * sizeof(uint64_t),
                         policy};
        snprintf(option.key, sizeof option.key, "%s.%s", policy->name, policy->options[i].name);
        if (place == MAX_POLICY_OPTIONS)
            return FAIL(error, GSIM_BAD_INPUT, "a config's policies have at most %d options",
                        MAX_POLICY_OPTIONS);
        if (gs_option_named(config, option.key))
            return FAIL(error, GSIM_BAD_INPUT, "there is already an option %s", option.key);
        if (initial < option.least || initial > option.most)
            return FAIL(error, GSIM_BAD_INPUT, "%s starts outside its range", option.key);
        config->policy_values[place] = initial;
        config->policy_options[config->policy_option_count++] = option;
    }
    return true;
}

bool gs_config_add_policy(Config *config, const gsim_policy *policy, gsim_error *error) {
    const uint32_t first_option = config->policy_option_count;
    if (check_policy(config, policy, error) && add_options(config, policy, error)) {
        config->policies[config->policy_count++] = (KnownPolicy){policy, first_option, NULL};
        return true;
    }
    config->policy_option_count = first_option;
    gs_error_prefix(error, "policy '%.100s': ", policy->name ? policy->name : "");
    return false;
}

bool gs_config_add_builtin_policies(Config *config, gsim_error *error) {
#define ROW(name) &gs_policy_##name,
    static const gsim_policy *const builtin[] = {BUILTIN_POLICIES(ROW) NULL};
#undef ROW
    for (const gsim_policy *const *policy = builtin; *policy; policy++) {
        if (!gs_config_add_policy(config, *policy, error)) return false;
        config->policies[config->policy_count - 1].origin = "";
    }
    return true;
}

// It is never unloaded, since copies of the config point into it.
bool gs_config_load_plugin(Config *config, const char *path, gsim_error *error) {
    char full[PATH_MAX];
    const struct link_map *loaded = NULL;
    // The loader keeps this name, by which a live program loads it from any folder.
    if (!realpath(path, full))
        return FAIL(error, GSIM_BAD_INPUT, "cannot load the plug-in %s: %s", path, strerror(errno));
    void *library = dlopen(full, RTLD_NOW | RTLD_LOCAL);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) != 0)
        return FAIL(error, GSIM_BAD_INPUT, "cannot load the plug-in %s", dlerror());
    const gsim_policy *const *policy = dlsym(library, "gsim_plugin_v1");
    if (!policy)
        return FAIL(error, GSIM_BAD_INPUT,
                    "%s is not a plug-in for this gsim: it has no GSIM_PLUGIN", path);
    for (uint32_t i = 0; i < config->policy_count; i++)
        if (config->policies[i].origin == loaded->l_name) return true;
    for (; *policy; policy++) {
        if (!gs_config_add_policy(config, *policy, error))
            return gs_error_prefix(error, "%s: ", path), false;
        config->policies[config->policy_count - 1].origin = loaded->l_name;
    }
    return true;
}

uint64_t gs_named_policies(const Config *config, const Option *option) {
    return policies_in(option, option_value(config, option));
}

static uint64_t chosen_policies(const Config *config) {
    uint64_t chosen = 0;
    for (const Option *option = gs_options; option < gs_options + OPTION_COUNT; option++)
        chosen |= gs_named_policies(config, option);
    return chosen;
}

bool gs_policy_is_chosen(const Config *config, const gsim_policy *policy) {
    FOR_EACH_BIT (choice, chosen_policies(config))
        if (chosen_policy(config, choice) == policy) return true;
    return false;
}

const char *gs_idle_plugin(const Config *config) {
    for (uint32_t i = 0; i < config->policy_count; i++) {
        const char *origin = config->policies[i].origin;
        bool is_used = !origin || !*origin;
        FOR_EACH_BIT (choice, is_used ? 0 : chosen_policies(config))
            is_used |= config->policies[choice].origin == origin;
        if (!is_used) return origin;
    }
    return NULL;
}

uint32_t gs_first_policy_counter(const Config *config, uint64_t choice) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < choice; i++) {
        const gsim_policy *policy = chosen_policy(config, i);
        if (policy->counters[0] && gs_policy_is_chosen(config, policy))
            first += gs_policy_counter_count(policy);
    }
    return first;
}
