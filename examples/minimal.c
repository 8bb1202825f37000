// Loads a config and a trace, times it, and prints the cycles of each kernel.
//     build/bin/minimal traces/saxpy.gtrace
#include <gsim/gsim.h>
#include <inttypes.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: minimal app.gtrace\n", stderr);
        return 2;
    }
    gsim_error error;
    gsim_config *config = gsim_config_load("h100", &error);
    gsim_trace *trace = config ? gsim_trace_open(argv[1], &error) : NULL;
    gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
    gsim_results *results = sim ? gsim_sim_run(sim, &error) : NULL;

    if (results) {
        for (size_t kernel = 0; kernel < gsim_results_kernel_count(results); kernel++)
            printf("%" PRIu64 " %s\n", gsim_results_cycles(results, kernel),
                   gsim_results_kernel_name(results, kernel));
        printf("%" PRIu64 " total\n", gsim_results_cycles(results, GSIM_TOTAL));
    } else {
        fprintf(stderr, "%s\n", error.message);
    }

    const int status = results ? 0 : 1;
    gsim_results_free(results);
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
    return status;
}
