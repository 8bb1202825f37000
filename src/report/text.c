// Results for a person to read.
#include "report/results.h"

#include "config/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void gs_print_text(const char *text, FILE *stream) {
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at >= ' ' && *at < 0x7F)
            fputc(*at, stream);
        else
            fprintf(stream, "\\x%02x", *at);
    }
}

char *gs_printable(const char *text) {
    char *printable = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&printable, &size);
    if (!stream) return NULL;
    gs_print_text(text, stream);
    fclose(stream);
    return printable;
}

void gs_print_label(const char *label, FILE *stream) {
    char start[64];
    const bool is_cut = snprintf(start, sizeof start, "%s", label) >= (int)sizeof start;
    gs_print_text(start, stream);
    fputs(is_cut ? "..." : "", stream);
}

static void print_row(const Results *results, const char *label, const KernelResult *kernel,
                      FILE *stream) {
    const Config *config = &results->config;
    const Counters *counters = &kernel->counters;
    const double microseconds = ratio(kernel->cycles, config->clock_core);
    const double peak_bytes =
        microseconds *
        (double)(config->clock_dram * config->dram_channels * config->dram_bus_bits) / 4;
    const double dram_bytes = (double)(counters->dram_read_bytes + counters->dram_write_bytes);
    fprintf(stream, "%6s %12" PRIu64 " %10.2f %13" PRIu64 " %6.2f %6.1f%% %6.1f%%  ", label,
            kernel->cycles, microseconds, counters->warp_instructions,
            ratio(counters->warp_instructions, kernel->cycles * config->gpu_sms),
            100 * ratio(counters->l1_hit_sectors, counters->l1_read_sectors),
            peak_bytes > 0 ? 100 * dram_bytes / peak_bytes : 0);
    gs_print_text(kernel->name, stream);
    if (kernel->failure) {
        fputs(" (FAILED: ", stream);
        gs_print_text(kernel->failure, stream);
        fputc(')', stream);
    }
    fputc('\n', stream);
}

static void print_speed(const char *label, const Results *results, uint64_t cycles,
                        uint32_t threads, double seconds, FILE *stream) {
    fprintf(stream,
            "%-9s %" PRIu64 " cycles in %.3f s on %u thread%s, %.2f million warp instructions/s\n",
            label, cycles, seconds, threads, threads == 1 ? "" : "s",
            (double)results->total.counters.warp_instructions / seconds / 1e6);
}

static void print_profile(const HostResult *host, FILE *stream) {
    fprintf(stream, "\nhost seconds by worker\n%6s", "worker");
    for (int work = 0; work < WORK_COUNT; work++)
        fprintf(stream, " %13s", gs_host_work_names[work]);
    for (uint32_t worker = 0; worker < host->threads; worker++) {
        fprintf(stream, "\n%6u", worker);
        for (int work = 0; work < WORK_COUNT; work++)
            fprintf(stream, " %13.3f", host->profile[worker].seconds[work]);
    }
    fputs("\n\nprojected speedup, not measured:", stream);
    for (uint32_t i = 0; i < PROJECTED_COUNTS; i++)
        fprintf(stream, " %.2fx on %u%s", host->projection.speedups[i], projected_threads(i),
                i + 1 < PROJECTED_COUNTS ? "," : " threads\n");
}

void gs_report_text(const Results *results, FILE *stream) {
    const HostResult *host = &results->host;
    fprintf(stream, "%6s %12s %10s %13s %6s %7s %7s  %s\n", "launch", "cycles", "us",
            "instructions", "IPC/SM", "L1 hit", "DRAM", "kernel");
    for (uint32_t i = 0; i < results->kernels.count; i++) {
        char label[16];
        snprintf(label, sizeof label, "%u", i);
        print_row(results, label, &results->kernels.items[i], stream);
    }
    print_row(results, "total", &results->total, stream);
    fputc('\n', stream);
    if (host->compared)
        print_speed("serial:", results, host->serial_cycles, 1, host->serial_wall_seconds, stream);
    print_speed(host->compared ? "parallel:" : "simulated", results, results->total.cycles,
                host->threads, host->wall_seconds, stream);
    if (host->compared)
        fprintf(stream, "error:    %g%% (%s)\nspeedup:  %.2fx\n", 100 * cycle_error(results),
                host->differs ? "THE RESULTS DIFFER" : "every counter is identical",
                speedup(results));
    if (host->profile) print_profile(host, stream);
}

void gs_report_options(const Config *config, FILE *stream) {
    fputs("| Key | Value | Range | Meaning |\n|---|---|---|---|\n", stream);
    const Option *option;
    for (size_t i = 0; (option = option_at(config, i)); i++)
        fprintf(stream, "| `%s` | %s | %s | %s |\n", option->key,
                gs_value_text(config, option, option_value(config, option)).text,
                gs_value_range(config, option).text, option->meaning);
}
