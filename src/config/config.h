// The hardware that is simulated: one number per row of options.def.
#pragma once

#include "base/error.h"

#include <gsim/mechanism.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

enum { MAX_POLICIES = 64, MAX_POLICY_OPTIONS = 64, LONGEST_KEY = 63 };

typedef enum OptionUnit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_MHZ,
    UNIT_CYCLES,
    UNIT_NS,
    UNIT_WATTS,
    UNIT_MILLIWATTS,
    UNIT_MILLIVOLTS,
    UNIT_FEMTOJOULES,
    UNIT_MECHANISMS, // its value has a bit for each place in Config.policies
    UNIT_POLICY      // its value is a place in Config.policies, and `least` is the kind of policy
} OptionUnit;

typedef struct Option {
    char key[LONGEST_KEY + 1];
    const char *meaning;
    OptionUnit unit;
    uint64_t least, most;
    size_t offset;
    const gsim_policy *owner; // if a policy has declared it
} Option;

typedef struct KnownPolicy {
    const gsim_policy *policy;
    uint32_t first_option;
    const char *origin; // its plug-in's full path; empty if built in; NULL if the program added it
} KnownPolicy;

typedef struct gsim_config {
#define OPTION(section, name, unit, least, most, meaning) uint64_t section##_##name;
#include "config/options.def"
#undef OPTION
    char checked_against[200]; // which silicon, in words
    char name[200];            // that programs are told
    uint32_t policy_count, policy_option_count;
    KnownPolicy policies[MAX_POLICIES];
    uint64_t policy_values[MAX_POLICY_OPTIONS];
    Option policy_options[MAX_POLICY_OPTIONS];
} Config;

enum { OPTION_COUNT = offsetof(Config, checked_against) / sizeof(uint64_t) };
extern const Option gs_options[OPTION_COUNT];

// Those of the table, then those of the policies, then NULL.
static inline const Option *option_at(const Config *config, size_t index) {
    if (index < OPTION_COUNT) return &gs_options[index];
    index -= OPTION_COUNT;
    return index < config->policy_option_count ? &config->policy_options[index] : NULL;
}

static inline const gsim_policy *chosen_policy(const Config *config, uint64_t choice) {
    return config->policies[choice].policy;
}

static inline bool names_policies(const Option *option) {
    return option->unit == UNIT_POLICY || option->unit == UNIT_MECHANISMS;
}

// A bit for each place in Config.policies that this value of the option names.
static inline uint64_t policies_in(const Option *option, uint64_t value) {
    return option->unit == UNIT_POLICY       ? UINT64_C(1) << value
           : option->unit == UNIT_MECHANISMS ? value
                                             : 0;
}

static inline uint64_t option_value(const Config *config, const Option *option) {
    return *(const uint64_t *)((const char *)config + option->offset);
}

static inline uint64_t *option_place(Config *config, const Option *option) {
    return (uint64_t *)((char *)config + option->offset);
}

// Letter case does not matter. The error for an unknown key suggests the nearest one.
const Option *gs_option_named(const Config *config, const char *key);
const Option *gs_option_find(const Config *config, const char *key, gsim_error *error);
bool gs_config_set(Config *config, const char *key, const char *value, gsim_error *error);
// The rules that span several options.
bool gs_config_check(const Config *config, gsim_error *error);

// The built-in h100, and the built-in policies.
bool gs_config_init(Config *config, gsim_error *error);
bool gs_is_builtin_config(const char *name);
// Both change only what they list.
bool gs_config_read(Config *config, const char *file_or_name, gsim_error *error);
bool gs_config_read_text(Config *config, const char *text, const char *origin, gsim_error *error);

// policies.c
bool gs_config_add_policy(Config *config, const gsim_policy *policy, gsim_error *error);
bool gs_config_add_builtin_policies(Config *config, gsim_error *error);
bool gs_config_load_plugin(Config *config, const char *path, gsim_error *error);
// A bit for each place in Config.policies that the option names.
uint64_t gs_named_policies(const Config *config, const Option *option);
const char *gs_idle_plugin(const Config *config);
bool gs_policy_is_chosen(const Config *config, const gsim_policy *policy);
uint32_t gs_policy_counter_count(const gsim_policy *policy);
// The chosen policies' counters follow each other, in the order of Config.policies.
uint32_t gs_first_policy_counter(const Config *config, uint64_t choice);

// mechanisms.c
enum { PLACE_COUNT = GSIM_IN_MMU + 1 };
// With an article: "an SM".
const char *gs_place_name(gsim_place place);
uint32_t gs_places_of(const Config *config, gsim_place place);
bool gs_check_mechanism(const gsim_policy *mechanism, gsim_error *error);
// That no two of those which are turned on make one decision.
bool gs_check_decisions(const Config *config, gsim_error *error);
// NULL if it has no unit there.
const gsim_hooks *gs_hooks_in(const gsim_policy *mechanism, gsim_place place);

// `offset` is that of a hook in gsim_hooks. `hooks` may be NULL.
static inline bool has_hook(const gsim_hooks *hooks, size_t offset) {
    void (*hook)(void) = NULL;
    if (hooks) memcpy((void *)&hook, (const char *)hooks + offset, sizeof hook);
    return hook != NULL;
}

// From a launch's start to its first block. A profiler launches a graph's nodes as any others.
static inline uint64_t launch_nanoseconds(const Config *config, bool is_cold, bool is_in_graph) {
    const uint64_t latency = config->launch_latency, saving = config->launch_graph_saving;
    if (is_cold) return latency + config->launch_cold_latency;
    return !is_in_graph ? latency : latency > saving ? latency - saving : 0;
}

// An SM numbers its warps below this.
static inline uint32_t sm_warp_places(const Config *config) {
    return config->sm_max_threads > 2048 ? 128 : 64;
}

static inline uint64_t fp16_latency(const Config *config) {
    return config->fp16_latency ? config->fp16_latency : config->fp32_latency;
}
static inline uint64_t fp16_interval(const Config *config) {
    return config->fp16_interval ? config->fp16_interval : config->fp32_interval;
}

// At its peak, for each core cycle.
static inline double dram_bytes_per_cycle(const Config *config) {
    return (double)(config->clock_dram * config->dram_channels * config->dram_bus_bits) /
           (double)(4 * config->clock_core);
}
