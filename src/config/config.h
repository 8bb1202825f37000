// The hardware that is simulated: one number per row of options.def.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

typedef enum Scheduler {
    SCHEDULER_GREEDY_YOUNGEST,
    SCHEDULER_GREEDY_OLDEST,
    SCHEDULER_ROUND_ROBIN,
    SCHEDULER_TWO_LEVEL,
    SCHEDULER_COUNT
} Scheduler;

typedef enum OptionUnit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_MHZ,
    UNIT_CYCLES,
    UNIT_NS,
    UNIT_SCHEDULER
} OptionUnit;

typedef struct gsim_config {
#define OPTION(section, name, unit, least, most, meaning) uint64_t section##_##name;
#include "config/options.def"
#undef OPTION
    char checked_against[200]; // which silicon, in words
} Config;

typedef struct Option {
    const char *key, *meaning;
    OptionUnit unit;
    uint64_t least, most;
    size_t offset;
} Option;

enum { OPTION_COUNT = offsetof(Config, checked_against) / sizeof(uint64_t) };
extern const Option gs_options[OPTION_COUNT];

static inline uint64_t option_value(const Config *config, const Option *option) {
    return *(const uint64_t *)((const char *)config + option->offset);
}

// Letter case does not matter. The error for an unknown key suggests the nearest one.
const Option *gs_option_find(const char *key, gsim_error *error);
bool gs_config_set(Config *config, const char *key, const char *value, gsim_error *error);
// The rules that span several options.
bool gs_config_check(const Config *config, gsim_error *error);

// Both start from the built-in h100, so a file need only list what differs.
bool gs_config_load(Config *config, const char *file_or_name, gsim_error *error);
bool gs_config_from_text(Config *config, const char *text, const char *origin, gsim_error *error);
// The whole config as text that gs_config_from_text reads. The caller frees it.
char *gs_config_to_text(const Config *config);
