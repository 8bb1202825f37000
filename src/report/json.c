// Results for a program to read. docs/results.md describes the fields.
#include "report/comparisons.h"
#include "report/labels.h"
#include "report/lines.h"
#include "report/metrics.h"
#include "report/peaks.h"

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

static json_t *triple(const uint32_t values[3]) {
    return json_pack("[III]", (json_int_t)values[0], (json_int_t)values[1], (json_int_t)values[2]);
}

static json_t *with_counts(json_t *object, const Results *results, const KernelResult *kernel) {
    object = with(object, "cycles", number(kernel->cycles));
    if (results->sample_width > 0) {
        object = with(object, "cycles_low", number(lowest_cycles(kernel)));
        object = with(object, "cycles_high", number(highest_cycles(kernel)));
        object = with(object, "estimated", json_boolean(kernel->skipped_blocks));
        object = with(object, "skipped_blocks", number(kernel->skipped_blocks));
    }
    for (const NamedCounter *counter = results->counters.items;
         counter < results->counters.items + results->counters.count; counter++)
        object = with(object, counter->name, number(kernel->counters.values[counter->index]));
    const Metrics metrics = gs_metrics(&results->config, kernel);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        object = with(object, gs_metric_info[i].name, json_real(metrics.values[i]));
    return object;
}

static json_t *ranges_json(const char *ranges) {
    json_t *array = json_array();
    for (const char *at = ranges; at && *at; at += strcspn(at, RANGE_END), at += *at != 0) {
        char *name = strndup(at, strcspn(at, RANGE_END));
        array = with_item(array, name ? gs_json_text(name) : NULL);
        free(name);
    }
    return array;
}

static json_t *kernel_json(const Results *results, const KernelResult *kernel, const char *label) {
    json_t *object =
        with(with(json_object(), "name", gs_json_text(kernel->name)), "label", gs_json_text(label));
    object = with_counts(object, results, kernel);
    if (results->programs.count) object = with(object, "program", number(kernel->program));
    if (kernel->code) object = with(object, "code", gs_json_text(kernel->code));
    if (kernel->stand_in) object = with(object, "stand_in", gs_json_text(kernel->stand_in));
    object = with(object, "range", ranges_json(kernel->ranges));
    object = with(object, "depends_on_timing", json_boolean(kernel->depends_on_timing));
    if (kernel->failure) return with(object, "error", gs_json_text(kernel->failure));
    object = with(object, "start_cycle", number(kernel->start_cycle));
    object = with(object, "stream", number(kernel->stream));
    object = with(object, "in_graph", json_boolean(kernel->is_in_graph));
    object = with(object, "grid", triple(kernel->grid));
    object = with(object, "block", triple(kernel->block));
    object = with(object, "registers", number(kernel->registers));
    object = with(object, "shared_bytes", number(kernel->shared_bytes));
    object = with(object, "blocks_per_sm", number(kernel->blocks_per_sm));
    const KernelGroup group = group_of_one(kernel);
    object = with(object, "bottleneck", json_string(gs_verdict(results, &group).kind));
    return with(object, "occupancy_limit", gs_json_text(kernel->occupancy_limit));
}

static json_t *copies_json(const Results *results) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < results->copies.count; i++) {
        const CopyResult *copy = &results->copies.items[i];
        json_t *object = with(json_object(), "kind", gs_json_text(copy->kind));
        object = with(object, "bytes", number(copy->bytes));
        object = with(object, "start_cycle", json_integer(copy->start_cycle));
        object = with(object, "cycles", number(copy->cycles));
        object = with(object, "stream", number(copy->stream));
        array =
            with_item(array, with(object, "written_back_bytes", number(copy->written_back_bytes)));
    }
    return array;
}

static json_t *warnings_json(const Results *results, const char *starving) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < results->warnings.count; i++)
        array = with_item(array, gs_json_text(results->warnings.items[i]));
    return starving ? with_item(array, gs_json_text(starving)) : array;
}

static json_t *programs_json(const Results *results) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < results->programs.count; i++) {
        const ProgramResult *program = &results->programs.items[i];
        json_t *object = with(json_object(), "name", gs_json_text(program->name));
        object = with(object, "sms", number(program->sms));
        object = with(object, "cycles", number(program->cycles));
        object = with(object, "cycles_alone", number(program->cycles_alone));
        array = with_item(array, with(object, "slowdown", json_real(slowdown(program))));
    }
    return array;
}

static json_t *gain_json(const Results *results, const Gain *gain, const KernelGroups *groups) {
    json_t *object = with(json_object(), "resource", gs_json_text(gain->resource));
    if (gain->failure) return with(object, "error", gs_json_text(gain->failure));
    json_t *changes = json_object(), *kernels = json_array();
    for (uint32_t i = 0; i < gain->changes.count; i++)
        changes = with(changes, gain->changes.items[i].key, number(gain->changes.items[i].value));
    for (uint32_t i = 0; i < groups->all.count; i++) {
        const KernelGroup *group = &groups->all.items[i];
        kernels = with_item(
            kernels, with(with(json_object(), "name", gs_json_text(group->sum.name)), "speedup",
                          json_real(ratio(group->sum.cycles, gain->kernel_cycles[i]))));
    }
    object = with(object, "speedup", json_real(ratio(results->total.cycles, gain->cycles)));
    object = with(object, "cycles", number(gain->cycles));
    return with(with(object, "changes", changes), "kernels", kernels);
}

static json_t *gains_json(const Results *results, const KernelGroups *groups) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < results->gains.count; i++)
        array = with_item(array, gain_json(results, &results->gains.items[i], groups));
    return array;
}

static json_t *config_json(const Results *results) {
    json_t *object = json_object();
    for (const Setting *setting = results->settings.items;
         setting < results->settings.items + results->settings.count; setting++)
        object = with(object, setting->key,
                      setting->policy ? gs_json_text(setting->policy) : number(setting->value));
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
    object = with(object, "sync", gs_json_text(host->barrier_every_cycle ? "cycle" : "window"));
    object = with(object, "wall_seconds", json_real(host->wall_seconds));
    object = with(object, "trace", gs_json_text(host->trace_path));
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

static json_t *lines_json(LineResults lines) {
    json_t *array = json_array();
    for (const LineResult *line = lines.items; line < lines.items + lines.count; line++) {
        const LineCounts *counts = &line->counts;
        json_t *object = json_object();
        if (line->place) object = with(object, "address", number(line->address));
        if (line->place || line->ptx_line || !line->source_line)
            object = with(with(object, "line", number(line->ptx_line)), "text",
                          gs_json_text(line->place ? line->machine : line->ptx));
        if (line->source_line)
            object = with(with(with(object, "file", gs_json_text(line->file)), "source_line",
                               number(line->source_line)),
                          "source", gs_json_text(line->source));
        object = with(object, "warp_instructions", number(counts->stalls[STALL_SELECTED]));
        object = with(object, "warp_cycles", number(line_cycles(counts)));
        object = with(with(object, "sectors", number(counts->sectors)), "ideal_sectors",
                      number(counts->ideal_sectors));
        object = with(with(object, "shared_passes", number(counts->shared_passes)),
                      "shared_conflict_passes", number(counts->conflict_passes));
        for (uint32_t stall = 0; stall < STALL_COUNT; stall++)
            if (counts->stalls[stall])
                object = with(object, gs_counters[FIRST_STALL + stall].name,
                              number(counts->stalls[stall]));
        array = with_item(array, object);
    }
    return array;
}

// Nothing may raise once JSON is being built, so these are made first.
typedef struct MergedLines {
    LineResults source, ptx;
} MergedLines;

static json_t *listings_json(const Results *results, const MergedLines *merged) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < results->listings.count; i++) {
        const Listing *listing = &results->listings.items[i];
        json_t *object = with(with(json_object(), "name", gs_json_text(listing->name)), "ptx_lines",
                              lines_json(merged[i].ptx.count ? merged[i].ptx : listing->lines));
        if (gs_machine_lines(listing).count)
            object = with(object, "sass_lines", lines_json(listing->lines));
        array = with_item(array, with(object, "source_lines", lines_json(merged[i].source)));
    }
    return array;
}

// Takes over `value`. With JSON_EMBED, an object's members are written without its braces.
static void write_piece(Report *report, const char *before, json_t *value, size_t flags) {
    fputs(before, report->out);
    const bool written = value && json_dumpf(value, report->out,
                                             JSON_INDENT(2) | JSON_REAL_PRECISION(6) | flags) == 0;
    json_decref(value);
    if (!written && !ferror(report->out)) gs_raise_no_memory(&report->arena);
}

static json_t *head_json(const Results *results, const char *starving) {
    json_t *root = with_counts(json_object(), results, &results->total);
    root = with(root, "cold", json_boolean(results->cold));
    if (results->sample_width > 0)
        root = with(root, "sample_width", json_real(results->sample_width));
    root = with(root, "repeatable", json_boolean(results->is_repeatable));
    root = with(root, "warnings", warnings_json(results, starving));
    if (results->programs.count)
        root = with(with(root, "programs", programs_json(results)), "throughput",
                    json_real(gs_shared_throughput(results)));
    if (results->stray_write) root = with(root, "stray_write", gs_json_text(results->stray_write));
    return with(root, "config", config_json(results));
}

// One at a time, since all of them as JSON would take many times their own memory.
static void write_kernels(Report *report, KernelGroups groups) {
    const Results *results = report->results;
    for (KernelGroup *group = groups.all.items; group < groups.all.items + groups.all.count;
         group++)
        group->label = gs_short_label(group->label, &report->arena);
    fputs(",\"kernels\": [", report->out);
    for (uint32_t i = 0; i < results->kernels.count; i++) {
        const KernelResult *kernel = &results->kernels.items[i];
        const char *label =
            groups.all.items[gs_names_find(&groups.by_name, gs_slice(kernel->name))].label;
        write_piece(report, i ? ", " : "", kernel_json(results, kernel, label), 0);
    }
    fputc(']', report->out);
}

void gs_write_json(Report *report) {
    const Results *results = report->results;
    MergedLines *merged = NEW(&report->arena, MergedLines, results->listings.count + 1);
    for (uint32_t i = 0; i < results->listings.count; i++)
        merged[i] = (MergedLines){gs_source_lines(&results->listings.items[i], &report->arena),
                                  gs_ptx_lines(&results->listings.items[i], &report->arena)};
    write_piece(report, "{", head_json(results, gs_starving_text(results, &report->arena)),
                JSON_EMBED);
    const KernelGroups groups = gs_group_kernels(results, &report->arena);
    write_kernels(report, groups);
    json_t *tail = with(json_object(), "copies", copies_json(results));
    if (results->gains.count) tail = with(tail, "what_if", gains_json(results, &groups));
    if (results->has_detail) tail = with(tail, "listings", listings_json(results, merged));
    write_piece(report, ",", with(tail, "host", host_json(results)), JSON_EMBED);
    fputs("}\n", report->out);
}
