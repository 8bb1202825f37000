// The table of options, and finding one by its key.
#include "config/config.h"

#include "base/spelling.h"

#include <strings.h>

const Option gs_options[OPTION_COUNT] = {
#define OPTION(section, name, unit, least, most, meaning) \
    {#section "." #name,                                  \
     meaning,                                             \
     UNIT_##unit,                                         \
     least,                                               \
     most,                                                \
     offsetof(Config, section##_##name),                  \
     NULL},
#include "config/options.def"
#undef OPTION
};

const Option *gs_option_named(const Config *config, const char *key) {
    const Option *option;
    for (size_t i = 0; (option = option_at(config, i)) && strcasecmp(key, option->key) != 0;) i++;
    return option;
}

const Option *gs_option_find(const Config *config, const char *key, gsim_error *error) {
    const Option *option = gs_option_named(config, key), *nearest = gs_options;
    if (option) return option;
    for (size_t i = 0; (option = option_at(config, i)); i++)
        if (gs_edit_distance(key, option->key) < gs_edit_distance(key, nearest->key))
            nearest = option;
    gs_error_set(error, GSIM_BAD_INPUT, "unknown option '%.100s'; the nearest is '%s'", key,
                 nearest->key);
    return NULL;
}
