// A .cfg file and its values. Each value that is taken must read back from its own text.
#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gsim_error error;
    gsim_option before, after;
    // Without a slash, no file outside its own folder can be named.
    gsim_config *config =
        memchr(data, '/', size) ? NULL : gsim_config_load(file_with("gpu.cfg", data, size), &error);
    for (size_t i = size % 8; config && gsim_config_option(config, i, &before); i += 8)
        if (!gsim_config_set(config, before.key, before.value, &error) ||
            !gsim_config_option(config, i, &after) || strcmp(before.value, after.value) != 0)
            abort();
    if (config) gsim_config_check(config, &error);
    gsim_config_free(config);
    return 0;
}
