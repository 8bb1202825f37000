// The tables of options and counters, for the manual.
#include "config/value.h"
#include "report/metrics.h"
#include "report/report.h"

void gs_print_options(const Config *config, FILE *stream) {
    const Option *option;
    fputs("| Key | Value | Range | Meaning |\n|---|---|---|---|\n", stream);
    for (size_t i = 0; (option = option_at(config, i)); i++)
        fprintf(stream, "| `%s` | %s | %s | %s |\n", option->key,
                gs_value_text(config, option, option_value(config, option)).text,
                gs_value_range(config, option).text, option->meaning);
}

static void print_table(const char *title, const CounterInfo *rows, size_t count, FILE *stream) {
    static const char *const parts[] = {"", "SM", "slice", "channel"};
    fprintf(stream,
            "## %s\n\n| Name | Unit | Meaning | Also by | Nearest in Nsight Compute "
            "|\n|---|---|---|---|---|\n",
            title);
    for (const CounterInfo *row = rows; row < rows + count; row++) {
        const char *quote = *row->nsight_name ? "`" : "";
        fprintf(stream, "| `%s` | %s | %s | %s | %s%s%s |\n", row->name, row->unit, row->meaning,
                parts[row->part], quote, row->nsight_name, quote);
    }
}

void gs_print_counters(FILE *stream) {
    print_table("Counters", gs_counters, PLAIN_COUNTERS, stream);
    fputc('\n', stream);
    print_table("Counters of --detail", gs_counters + PLAIN_COUNTERS,
                COUNTER_COUNT - PLAIN_COUNTERS, stream);
    fputc('\n', stream);
    print_table("Ratios", gs_metric_info, METRIC_COUNT, stream);
}
