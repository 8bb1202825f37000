// Results in JSON, read back and given to all that takes a baseline.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gsim_error error;
    gsim_results *results = gsim_results_load_json(file_with("results.json", data, size), &error);
    if (!results) return 0;
    gsim_results_check_baseline(results, results, 0.02, &error);
    gsim_results_check_energy(results, results, 0.02, &error);
    gsim_results_print_beside(results, results, nowhere(), &error);
    gsim_results_print(results, nowhere());
    gsim_results_print_json(results, nowhere(), &error);
    gsim_results_save_csv(results, "/dev/null", &error);
    gsim_results_save_timeline(results, "/dev/null", &error);
    gsim_results_save_html(results, results, "/dev/null", &error);
    gsim_results_free(results);
    return 0;
}
