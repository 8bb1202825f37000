#include <gsim/gsim.h>

#include "base/bits.h"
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

static const NamedCounter *counter_named(const Results *results, const char *name) {
    for (uint32_t i = 0; i < results->counters.count; i++)
        if (strcmp(results->counters.items[i].name, name) == 0) return &results->counters.items[i];
    return NULL;
}

const char *gsim_results_counter_name(const gsim_results *results, size_t index) {
    return index < results->counters.count ? results->counters.items[index].name : NULL;
}

bool gsim_results_counter(const gsim_results *results, size_t kernel, const char *name,
                          uint64_t *value) {
    const KernelResult *result = kernel_at(results, kernel);
    const NamedCounter *counter = counter_named(results, name);
    if (result && counter) *value = result->counters.values[counter->index];
    return result && counter;
}

bool gsim_results_part_counter(const gsim_results *results, gsim_part part, uint32_t number,
                               const char *name, uint64_t *value) {
    const NamedCounter *counter = counter_named(results, name);
    if (!counter || part == GSIM_PART_GPU ||
        (counter->index < COUNTER_COUNT && gs_counters[counter->index].part != part))
        return false;
    for (uint32_t i = 0; i < results->parts.count; i++)
        if (results->parts.items[i].part == part && results->parts.items[i].number == number)
            return *value = results->parts.items[i].counters.values[counter->index], true;
    return false;
}

static bool same_counts(const KernelResult *a, const KernelResult *b) {
    return a->start_cycle == b->start_cycle && a->cycles == b->cycles &&
           memcmp(a->counters.values, b->counters.values, sizeof a->counters.values) == 0;
}

bool gsim_results_equal(const gsim_results *a, const gsim_results *b) {
    bool same = a->kernels.count == b->kernels.count && same_counts(&a->total, &b->total);
    for (uint32_t i = 0; same && i < a->kernels.count; i++)
        same = same_counts(&a->kernels.items[i], &b->kernels.items[i]);
    for (uint32_t i = 0; same && i < min_u32(a->parts.count, b->parts.count); i++)
        same = memcmp(a->parts.items[i].counters.values, b->parts.items[i].counters.values,
                      sizeof(Counters)) == 0;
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

gsim_results *gsim_results_load_json(const char *path, gsim_error *error) {
    Results *results = calloc(1, sizeof *results);
    if (results ? gs_results_read(results, path, error) : FAIL_NO_MEMORY(error)) return results;
    gsim_results_free(results);
    return NULL;
}

bool gsim_results_check_baseline(const gsim_results *results, const gsim_results *baseline,
                                 double tolerance, gsim_error *error) {
    return gs_check_baseline(results, baseline, tolerance, error);
}

bool gsim_results_print_beside(const gsim_results *results, const gsim_results *baseline,
                               FILE *stream, gsim_error *error) {
    return gs_report_beside(results, baseline, stream, error);
}

void gsim_results_free(gsim_results *results) {
    if (!results) return;
    gs_arena_free(&results->arena);
    free(results);
}
