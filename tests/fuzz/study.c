// A study's file, up to the list of its points.
#include "fuzz/fuzz.h"

#include <gsim/sweep.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // These would let it name files outside its own folder.
    if (memchr(data, '/', size) || memchr(data, '\\', size)) return 0;
    static gsim_config *config;
    gsim_error error;
    if (!config) config = gsim_config_load("h100", &error);
    const char *const none[] = {NULL};
    const gsim_sweep_plan plan = {"unused", none, none, none, .cold = false};
    gsim_sweep *sweep =
        gsim_sweep_create_study(config, &plan, file_with("study.json", data, size), &error);
    if (sweep) gsim_sweep_point_count(sweep);
    gsim_sweep_free(sweep);
    return 0;
}
