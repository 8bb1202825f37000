#include <gsim/gsim.h>

#include "report/results.h"

#include <stdlib.h>
#include <strings.h>

const char *gsim_version(void) {
    return GSIM_VERSION;
}

gsim_config *gsim_config_load(const char *file_or_name, gsim_error *error) {
    Config *config = malloc(sizeof *config);
    if (config ? gs_config_load(config, file_or_name, error) : FAIL_NO_MEMORY(error)) return config;
    free(config);
    return NULL;
}

bool gsim_config_set(gsim_config *config, const char *key, const char *value, gsim_error *error) {
    return gs_config_set(config, key, value, error);
}

bool gsim_config_get(const gsim_config *config, const char *key, uint64_t *value,
                     gsim_error *error) {
    const Option *option = gs_option_find(key, error);
    if (option) *value = option_value(config, option);
    return option != NULL;
}

void gsim_config_print(const gsim_config *config, FILE *stream) {
    gs_report_options(config, stream);
}

void gsim_config_free(gsim_config *config) {
    free(config);
}

const char *gsim_config_checked_against(const gsim_config *config) {
    return strcasecmp(config->checked_against, "nothing") == 0 ? "" : config->checked_against;
}
