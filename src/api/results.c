#include <gsim/gsim.h>

#include "base/output.h"
#include "report/results.h"

#include <stdlib.h>
#include <string.h>

static const KernelResult *kernel_at(const Results *results, size_t kernel) {
    if (kernel == GSIM_TOTAL) return &results->total;
    return kernel < results->kernels.count ? &results->kernels.items[kernel] : NULL;
}

size_t gsim_results_kernel_count(const gsim_results *results) {
    return results->kernels.count;
}

const char *gsim_results_kernel_name(const gsim_results *results, size_t kernel) {
    const KernelResult *result = kernel_at(results, kernel);
    return result ? result->name : NULL;
}

uint64_t gsim_results_cycles(const gsim_results *results, size_t kernel) {
    const KernelResult *result = kernel_at(results, kernel);
    return result ? result->cycles : 0;
}

bool gsim_results_counter(const gsim_results *results, size_t kernel, const char *name,
                          uint64_t *value) {
    const KernelResult *result = kernel_at(results, kernel);
    const size_t index = gs_counter_index(name);
    if (!result || index == COUNTER_COUNT) return false;
    *value = result->counters.values[index];
    return true;
}

static bool same_counts(const KernelResult *a, const KernelResult *b) {
    return a->start_cycle == b->start_cycle && a->cycles == b->cycles &&
           memcmp(a->counters.values, b->counters.values, sizeof a->counters.values) == 0;
}

bool gsim_results_equal(const gsim_results *a, const gsim_results *b) {
    bool same = a->kernels.count == b->kernels.count && same_counts(&a->total, &b->total);
    for (uint32_t i = 0; same && i < a->kernels.count; i++)
        same = same_counts(&a->kernels.items[i], &b->kernels.items[i]);
    return same;
}

bool gsim_results_match_serial(const gsim_results *results) {
    return !results->host.differs;
}

void gsim_results_print(const gsim_results *results, FILE *stream) {
    gs_report_text(results, stream);
}

bool gsim_results_print_json(const gsim_results *results, FILE *stream, gsim_error *error) {
    return gs_report_json(results, stream, error);
}

bool gsim_results_save_json(const gsim_results *results, const char *path, gsim_error *error) {
    Output output;
    if (!gs_output_open(&output, path, error)) return false;
    if (gs_report_json(results, output.file, error)) return gs_output_commit(&output, error);
    gs_output_discard(&output);
    return false;
}

void gsim_results_free(gsim_results *results) {
    if (!results) return;
    gs_arena_free(&results->arena);
    free(results);
}
