// Fails unless a trace gives the stored cycles, and the very same results on any number of threads.
// It needs only libgsim, so it can be copied into another project's CI:
//     regression app.gtrace CYCLES COLD_CYCLES
#include <gsim/gsim.h>
#include <inttypes.h>
#include <stdlib.h>

static const struct {
    uint32_t threads;
    gsim_sync sync;
} parallel_runs[] = {{2, GSIM_SYNC_WINDOW},
                     {3, GSIM_SYNC_WINDOW},
                     {8, GSIM_SYNC_WINDOW},
                     {2, GSIM_SYNC_CYCLE},
                     {3, GSIM_SYNC_CYCLE}};

static _Noreturn void give_up(const gsim_error *error) {
    fprintf(stderr, "%s\n", error->message);
    exit(2);
}

static gsim_results *run(gsim_sim *sim, uint32_t threads, gsim_sync sync) {
    gsim_error error;
    gsim_sim_set_threads(sim, threads);
    gsim_sim_set_sync(sim, sync);
    gsim_results *results = gsim_sim_run(sim, &error);
    if (!results) give_up(&error);
    return results;
}

static bool check(gsim_sim *sim, bool cold, uint64_t stored_cycles) {
    gsim_sim_set_cold(sim, cold);
    gsim_results *serial = run(sim, 1, GSIM_SYNC_WINDOW);
    const uint64_t cycles = gsim_results_cycles(serial, GSIM_TOTAL);
    bool passed = cycles == stored_cycles;
    printf("%s, serial: %" PRIu64 " cycles, and %" PRIu64 " are stored: %s\n",
           cold ? "cold" : "warm", cycles, stored_cycles, passed ? "ok" : "DIFFERENT");
    for (size_t i = 0; i < sizeof parallel_runs / sizeof *parallel_runs; i++) {
        gsim_results *parallel = run(sim, parallel_runs[i].threads, parallel_runs[i].sync);
        const bool equal = gsim_results_equal(serial, parallel);
        printf("  %u threads that meet each %s: %s\n", parallel_runs[i].threads,
               parallel_runs[i].sync == GSIM_SYNC_CYCLE ? "cycle" : "window",
               equal ? "ok" : "DIFFERENT");
        passed &= equal;
        gsim_results_free(parallel);
    }
    gsim_results_free(serial);
    return passed;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: regression app.gtrace CYCLES COLD_CYCLES\n", stderr);
        return 2;
    }
    gsim_error error;
    gsim_config *config = gsim_config_load("h100", &error);
    gsim_trace *trace = config ? gsim_trace_open(argv[1], &error) : NULL;
    gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
    if (!sim) give_up(&error);

    const bool warm_passed = check(sim, false, strtoull(argv[2], NULL, 10));
    const bool cold_passed = check(sim, true, strtoull(argv[3], NULL, 10));
    gsim_sim_free(sim);
    gsim_trace_close(trace);
    gsim_config_free(config);
    return warm_passed && cold_passed ? 0 : 1;
}
