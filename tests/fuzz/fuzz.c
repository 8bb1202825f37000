#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/gsim-fuzz-XXXXXX", paths[4][64];

static void remove_scratch(void) {
    for (size_t i = 0; i < COUNT_OF(paths); i++) unlink(paths[i]);
    rmdir(folder);
}

const char *scratch_file(const char *name) {
    if (!paths[0][0] && (!mkdtemp(folder) || atexit(remove_scratch) != 0)) abort();
    size_t i = 0;
    while (paths[i][0] && strcmp(basename(paths[i]), name) != 0) i++;
    snprintf(paths[i], sizeof paths[i], "%s/%s", folder, name);
    return paths[i];
}

const char *file_with(const char *name, const void *data, size_t size) {
    const char *path = scratch_file(name);
    unlink(path);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
    return path;
}

FILE *nowhere(void) {
    static FILE *stream;
    return stream ? stream : (stream = fopen("/dev/null", "we"));
}

static bool has_patience(void *user, double fraction_done) {
    (void)fraction_done;
    return ++*(int *)user < 20;
}

void time_briefly(gsim_trace *trace) {
    static const char *const small[][2] = {{"gpu.sms", "2"},       {"gpu.gpcs", "1"},
                                           {"l2.slices", "2"},     {"l2.size", "1MiB"},
                                           {"dram.channels", "1"}, {"launch.latency", "0"}};
    static gsim_config *config;
    gsim_error error;
    if (!config) {
        config = gsim_config_load("h100", &error);
        for (size_t i = 0; i < COUNT_OF(small); i++)
            if (!gsim_config_set(config, small[i][0], small[i][1], &error)) abort();
    }
    gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
    int steps = 0;
    if (sim) {
        gsim_sim_set_threads(sim, 1);
        gsim_sim_set_detail(sim, true);
        gsim_sim_set_progress(sim, has_patience, &steps);
    }
    gsim_results *results = sim ? gsim_sim_run(sim, &error) : NULL;
    // The reports take longer than all the rest.
    if (results && gsim_results_cycles(results, GSIM_TOTAL) % 8 == 0) {
        gsim_results_print(results, nowhere());
        gsim_results_print_json(results, nowhere(), &error);
        gsim_results_save_html(results, results, "/dev/null", &error);
    }
    gsim_results_free(results);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
}
