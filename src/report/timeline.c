// Chrome's trace format, for Perfetto: kernels by stream, copies by engine, blocks by SM, and
// counter tracks.
#include "report/report.h"

#include <math.h>
#include <string.h>

enum { STREAMS_PROCESS = 1, FIRST_SM_PROCESS = 2, ROWS_PER_STREAM = 32 };

typedef struct Timeline {
    Report *report;
    double cycle_microseconds;
    double origin; // the cycle that is shown as 0, since viewers drop negative times

    bool has_events;
} Timeline;

// Events are written one at a time, since there can be a million.
static void emit(Timeline *timeline, json_t *event) {
    FILE *out = timeline->report->out;
    fputs(timeline->has_events ? ",\n" : "\n", out);
    timeline->has_events = true;
    const bool is_written =
        event && json_dumpf(event, out, JSON_COMPACT | JSON_REAL_PRECISION(13)) == 0;
    json_decref(event);
    if (!is_written)
        gs_raise(&timeline->report->arena, GSIM_FAILED,
                 ferror(out) ? "cannot write the timeline" : NO_MEMORY_TEXT);
}

static void name_track(Timeline *timeline, const char *kind, json_int_t process, json_int_t thread,
                       json_t *name) {
    emit(timeline, json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", kind, "pid", process, "tid",
                             thread, "args", "name", name));
}

// Viewers round a start and a duration each to nanoseconds, which could make neighbours overlap.
static double microseconds_at(const Timeline *timeline, double cycle) {
    return round((cycle - timeline->origin) * timeline->cycle_microseconds * 1000) / 1000;
}

// Each ends a little early, so that no sum of doubles reaches into the next.
static void emit_span(Timeline *timeline, const char *category, const char *name,
                      json_int_t process, json_int_t thread, double start, uint64_t cycles,
                      json_t *arguments) {
    emit(timeline, json_pack("{ss ss so sI sI sf sf so}", "ph", "X", "cat", category, "name",
                             gs_json_text(name), "pid", process, "tid", thread, "ts",
                             microseconds_at(timeline, start), "dur",
                             (microseconds_at(timeline, start + (double)cycles) -
                              microseconds_at(timeline, start)) *
                                 (1 - 1e-9),
                             "args", arguments));
}

typedef struct StreamRows {
    uint32_t stream, used;
    uint64_t free_at[ROWS_PER_STREAM];
} StreamRows;

// The launches of a graph can overlap within one stream, and then get a row each.
static void emit_kernels(Timeline *timeline, const char **labels) {
    const Results *results = timeline->report->results;
    VECTOR(StreamRows) streams = {0};
    name_track(timeline, "process_name", STREAMS_PROCESS, 0, json_string("GPU"));
    for (uint32_t i = 0; i < results->kernels.count; i++) {
        const KernelResult *kernel = &results->kernels.items[i];
        uint32_t place = 0, row = 0;
        if (kernel->failure) continue;
        while (place < streams.count && streams.items[place].stream != kernel->stream) place++;
        if (place == streams.count)
            APPEND(&timeline->report->arena, streams, (StreamRows){.stream = kernel->stream});
        StreamRows *rows = &streams.items[place];
        while (row + 1 < ROWS_PER_STREAM && rows->free_at[row] > kernel->start_cycle) row++;
        const json_int_t thread = 1 + (json_int_t)kernel->stream * ROWS_PER_STREAM + row;
        if (row == rows->used)
            name_track(timeline, "thread_name", STREAMS_PROCESS, thread,
                       json_sprintf("stream %u", kernel->stream));
        rows->used += row == rows->used;
        rows->free_at[row] = kernel->start_cycle + kernel->cycles;
        emit_span(timeline, "kernel", labels[i], STREAMS_PROCESS, thread,
                  (double)kernel->start_cycle, kernel->cycles,
                  json_pack("{sI sI sI sf so*}", "launch", (json_int_t)i, "cycles",
                            (json_int_t)kernel->cycles, "blocks",
                            (json_int_t)kernel->counters.blocks, "joules",
                            joules_of(&kernel->counters), "estimated",
                            kernel->skipped_blocks ? json_true() : NULL));
    }
}

// A row for each copy engine, which takes one copy at a time.
static void emit_copies(Timeline *timeline) {
    static const char *const engines[] = {"host_to_device", "device_to_host", "in_device"};
    const Results *results = timeline->report->results;
    bool is_named[3] = {false};
    for (uint32_t i = 0; i < results->copies.count; i++) {
        const CopyResult *copy = &results->copies.items[i];
        int engine = 0;
        while (engine < 2 && strcmp(copy->kind, engines[engine]) != 0) engine++;
        const json_int_t thread = ((json_int_t)1 << 23) + engine;
        if (!is_named[engine])
            name_track(timeline, "thread_name", STREAMS_PROCESS, thread,
                       json_sprintf("copies %s", engines[engine]));
        is_named[engine] = true;
        emit_span(timeline, "copy", copy->kind, STREAMS_PROCESS, thread, (double)copy->start_cycle,
                  copy->cycles,
                  json_pack("{sI sI sI}", "bytes", (json_int_t)copy->bytes, "cycles",
                            (json_int_t)copy->cycles, "stream", (json_int_t)copy->stream));
    }
}

static void emit_blocks(Timeline *timeline, const char **labels) {
    const Results *results = timeline->report->results;
    uint64_t *named = NEW(&timeline->report->arena, uint64_t, results->config.gpu_sms);
    for (uint32_t i = 0; i < results->blocks.count; i++) {
        const BlockStay *block = &results->blocks.items[i];
        const json_int_t process = FIRST_SM_PROCESS + block->sm,
                         thread = (json_int_t)1 << 24 | process << 8 | block->place;
        if (!named[block->sm])
            name_track(timeline, "process_name", process, 0, json_sprintf("SM %u", block->sm));
        if (!(named[block->sm] >> block->place & 1))
            name_track(timeline, "thread_name", process, thread,
                       json_sprintf("block slot %u", block->place));
        named[block->sm] |= UINT64_C(1) << block->place;
        emit_span(timeline, "block", labels[block->kernel], process, thread, (double)block->start,
                  block->end - block->start,
                  json_pack("{sI sI}", "launch", (json_int_t)block->kernel, "block",
                            (json_int_t)block->number));
    }
}

static void emit_counters(Timeline *timeline) {
    static const char *const names[RATE_COUNT] = {"IPC per SM", "L2 GB/s", "DRAM GB/s",
                                                  "Board watts", "SM clock MHz"};
    const Results *results = timeline->report->results;
    for (uint32_t i = 0; results->samples.count && i <= results->samples.count; i++)
        for (Rate rate = 0; rate < RATE_COUNT; rate++)
            emit(timeline,
                 json_pack(
                     "{ss ss si sf s{sf}}", "ph", "C", "name", names[rate], "pid", STREAMS_PROCESS,
                     "ts",
                     microseconds_at(timeline, i ? (double)results->samples.items[i - 1].cycle : 0),
                     "args", "value",
                     i < results->samples.count ? gs_rate(results, rate, i, i) : 0.0));
}

void gs_write_timeline(Report *report) {
    const Results *results = report->results;
    Timeline timeline = {report, .cycle_microseconds = ratio(1, results->config.clock_core)};
    if (results->copies.count && results->copies.items[0].start_cycle < 0)
        timeline.origin = (double)results->copies.items[0].start_cycle;
    const char **labels = NEW(&report->arena, const char *, results->kernels.count + 1);
    for (uint32_t i = 0; i < results->kernels.count; i++)
        labels[i] = gs_label_of(results->kernels.items[i].name, &report->arena);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", report->out);
    emit_kernels(&timeline, labels);
    emit_copies(&timeline);
    emit_counters(&timeline);
    emit_blocks(&timeline, labels);
    fputs("\n]}\n", report->out);
}
