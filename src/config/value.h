// An option's value as people write it: "25 MiB", "1.98GHz", "two_level".
#pragma once

#include "config/config.h"

typedef struct ValueText {
    char text[400];
} ValueText;

bool gs_value_parse(const Config *config, const Option *option, const char *text, uint64_t *value,
                    gsim_error *error);
ValueText gs_value_text(const Config *config, const Option *option, uint64_t value);
ValueText gs_value_range(const Config *config, const Option *option);
