// What a replay's results must say, because a live run under its settings could have gone
// otherwise.
#include "api/replay/playback.h"

#include <inttypes.h>
#include <stdarg.h>

// In lines of "key = value". Its text is NULL if there is no such key.
static Slice value_in(const char *settings, Slice key) {
    for (const char *line = settings; *line;) {
        const size_t length = strcspn(line, "\n");
        if (length > key.length + 3 && strncmp(line, key.text, key.length) == 0 &&
            strncmp(line + key.length, " = ", 3) == 0)
            return (Slice){line + key.length + 3, (uint32_t)length - key.length - 3};
        line += length + (line[length] != 0);
    }
    return (Slice){0};
}

// An option that only one of the two knows counts as the same.
static bool differs(const char *recorded, const char *settings, Slice key) {
    const Slice was = value_in(recorded, key), is = value_in(settings, key);
    return was.text && is.text &&
           (was.length != is.length || memcmp(was.text, is.text, is.length) != 0);
}

static Slice first_difference(const char *recorded, const char *settings) {
    for (const char *line = settings; *line; line = strchr(line, '\n') + 1) {
        const Slice key = {line, (uint32_t)strcspn(line, " ")};
        if (differs(recorded, settings, key)) return key;
    }
    return (Slice){0};
}

static PRINTF_LIKE(2) void warn(Simulation *simulation, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    gs_simulation_warn(simulation, text);
}

static void warn_of_device(Simulation *simulation, const TraceIndex *index, const char *settings) {
    const uint64_t sms = simulation->results->config.gpu_sms;
    if (index->sms && index->sms != sms)
        warn(simulation,
             "timing on %" PRIu64
             " SMs, but the program was shown %u, and may have sized its grids for that",
             sms, index->sms);
    for (uint32_t i = 0; index->config && i < index->shown.count; i++) {
        const Slice key = gs_slice(index->shown.items[i]);
        if (gs_slice_is(key, "gpu.sms") || !differs(index->config, settings, key)) continue;
        const Slice was = value_in(index->config, key), is = value_in(settings, key);
        warn(simulation,
             "timing with %s = " SLICE_FORMAT ", but the program was shown " SLICE_FORMAT
             ", and may have sized its work for that",
             key.text, SLICE_VALUES(is), SLICE_VALUES(was));
    }
}

static void warn_of_timing(Simulation *simulation, const TraceIndex *index, const char *settings) {
    const Slice key = index->config ? first_difference(index->config, settings) : (Slice){0};
    Results *results = simulation->results;
    const char *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; key.text && i < results->kernels.count; i++)
        if (results->kernels.items[i].depends_on_timing && !count++)
            first = results->kernels.items[i].name;
    if (count)
        warn(
            simulation,
            "%u launch%s on timing (the first is %.1000s), and the trace was recorded with another "
            "value of " SLICE_FORMAT ": paths and addresses are as they were then, so run the "
            "program live",
            count, count == 1 ? " depends" : "es depend", gs_label_of(first, &results->arena),
            SLICE_VALUES(key));
}

void gs_warn_of_replay(Simulation *simulation, const Trace *trace, const char *settings) {
    const TraceIndex *index = &trace->index;
    for (uint32_t i = 0; i < index->warnings.count; i++)
        gs_simulation_warn(simulation, index->warnings.items[i]);
    if (index->stray_write) gs_simulation_note_stray_write(simulation, index->stray_write);
    warn_of_device(simulation, index, settings);
    warn_of_timing(simulation, index, settings);
}
