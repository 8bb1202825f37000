// Results for a program to read. docs/results.md describes the fields.
#include "report/results.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// Both take over `value`. A failed allocation anywhere turns the whole document into NULL.
static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *with_item(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0) return array;
    json_decref(array);
    return NULL;
}

static json_t *number(uint64_t value) {
    return json_integer((json_int_t)value);
}

// Names and paths need not be UTF-8, but JSON must.
static json_t *text(const char *bytes) {
    json_t *string = json_string(bytes);
    if (string) return string;
    char *printable = gs_printable(bytes);
    string = json_string(printable);
    free(printable);
    return string;
}

static json_t *triple(const uint32_t values[3]) {
    return json_pack("[III]", (json_int_t)values[0], (json_int_t)values[1], (json_int_t)values[2]);
}

static json_t *with_counts(json_t *object, const Results *results, const KernelResult *kernel) {
    object = with(object, "cycles", number(kernel->cycles));
    for (const NamedCounter *counter = results->counters.items;
         counter < results->counters.items + results->counters.count; counter++)
        object = with(object, counter->name, number(kernel->counters.values[counter->index]));
    return object;
}

static json_t *kernel_json(const Results *results, const KernelResult *kernel) {
    json_t *object = with_counts(with(json_object(), "name", text(kernel->name)), results, kernel);
    if (kernel->failure) return with(object, "error", text(kernel->failure));
    object = with(object, "start_cycle", number(kernel->start_cycle));
    object = with(object, "stream", number(kernel->stream));
    object = with(object, "grid", triple(kernel->grid));
    object = with(object, "block", triple(kernel->block));
    object = with(object, "registers", number(kernel->registers));
    object = with(object, "shared_bytes", number(kernel->shared_bytes));
    object = with(object, "blocks_per_sm", number(kernel->blocks_per_sm));
    return with(object, "occupancy_limit", text(kernel->occupancy_limit));
}

static json_t *config_json(const Results *results) {
    json_t *object = json_object();
    for (const Setting *setting = results->settings.items;
         setting < results->settings.items + results->settings.count; setting++)
        object = with(object, setting->key,
                      setting->policy ? text(setting->policy) : number(setting->value));
    return object;
}

static json_t *profile_json(const HostResult *host) {
    json_t *workers = json_array();
    for (uint32_t worker = 0; worker < host->threads; worker++) {
        json_t *object = json_object();
        for (int work = 0; work < WORK_COUNT; work++)
            object = with(object, gs_host_work_names[work],
                          json_real(host->profile[worker].seconds[work]));
        workers = with_item(workers, object);
    }
    return workers;
}

static json_t *projection_json(const Projection *projection) {
    json_t *counts = json_array();
    for (uint32_t i = 0; i < PROJECTED_COUNTS; i++)
        counts =
            with_item(counts, with(with(json_object(), "threads", number(projected_threads(i))),
                                   "speedup", json_real(projection->speedups[i])));
    return with(with(json_object(), "barrier_seconds", json_real(projection->barrier_seconds)),
                "speedups", counts);
}

static json_t *host_json(const Results *results) {
    const HostResult *host = &results->host;
    json_t *object = with(json_object(), "threads", number(host->threads));
    object = with(object, "sync", text(host->barrier_every_cycle ? "cycle" : "window"));
    object = with(object, "wall_seconds", json_real(host->wall_seconds));
    object = with(object, "trace", text(host->trace_path));
    if (host->compared) {
        object = with(object, "serial_cycles", number(host->serial_cycles));
        object = with(object, "cycle_error", json_real(cycle_error(results)));
        object = with(object, "identical", json_boolean(!host->differs));
        object = with(object, "serial_wall_seconds", json_real(host->serial_wall_seconds));
        object = with(object, "speedup", json_real(speedup(results)));
    }
    if (!host->profile) return object;
    return with(with(object, "profile", profile_json(host)), "projection",
                projection_json(&host->projection));
}

bool gs_report_json(const Results *results, FILE *stream, gsim_error *error) {
    json_t *kernels = json_array();
    for (uint32_t i = 0; i < results->kernels.count; i++)
        kernels = with_item(kernels, kernel_json(results, &results->kernels.items[i]));
    json_t *root = with_counts(json_object(), results, &results->total);
    root = with(root, "cold", json_boolean(results->cold));
    root = with(root, "config", config_json(results));
    root = with(root, "kernels", kernels);
    root = with(root, "host", host_json(results));
    if (!root) return FAIL_NO_MEMORY(error);
    const bool written = json_dumpf(root, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0 &&
                         fputc('\n', stream) != EOF;
    json_decref(root);
    return written || FAIL(error, GSIM_FAILED, "cannot write the JSON: %s", strerror(errno));
}
