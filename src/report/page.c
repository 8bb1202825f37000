// One self-contained page about a run.
#include "report/beside.h"
#include "report/comparisons.h"
#include "report/energy.h"
#include "report/figures.h"
#include "report/lines.h"
#include "report/metrics.h"
#include "report/peaks.h"

#include <inttypes.h>

enum { MOST_SECTIONS = 12, MOST_RANGES = 40, MOST_KERNELS = 1000, MOST_LINES = 400 };

static void write_cell(const char *class, const char *text, FILE *out) {
    fprintf(out, "<td class='%s' title='", class);
    gs_print_html(text, out);
    fputs("'>", out);
    gs_print_html(text, out);
}

static void write_verdict(Report *report, const KernelGroup *group) {
    fputs("<p class=verdict><b>", report->out);
    gs_print_html_start(gs_short_label(group->label, &report->arena), 99, report->out);
    fprintf(report->out, "</b> is bound by %s.</p>\n", gs_verdict(report->results, group).text);
}

static void write_share(uint64_t part, uint64_t whole, FILE *out) {
    fprintf(out, "<td style='background:linear-gradient(90deg,#f5c6a5 %.0f%%,#0000 0)'>%.1f%%",
            100 * ratio(part, whole), 100 * ratio(part, whole));
}

static void write_name(Report *report, const KernelGroup *group, bool is_kernel) {
    fputs("<td class=long title='", report->out);
    gs_print_html(group->label, report->out);
    fputs("'>", report->out);
    gs_print_html(is_kernel ? gs_short_label(group->label, &report->arena) : group->label,
                  report->out);
    if (!group->sum.stand_in) return;
    fputs(" <span class=note>stand-in for ", report->out);
    gs_print_html(group->sum.stand_in, report->out);
    fputs("</span>", report->out);
}

// Ends a table that had `count` rows to show.
static void end_table(uint32_t count, uint32_t shown, FILE *out) {
    fputs("</table></div>\n", out);
    if (count > shown)
        fprintf(out, "<p class=note>These are the first %u of %u. The JSON has every launch.</p>\n",
                shown, count);
}

static void write_groups(Report *report, const KernelGroups *groups, bool are_kernels) {
    const Results *results = report->results;
    FILE *out = report->out;
    uint64_t all = 0;
    for (uint32_t i = 0; i < results->kernels.count; i++) all += results->kernels.items[i].cycles;
    fprintf(out,
            "<div class=scroll><table><tr><th "
            "class=text>%s<th>Launches<th>Cycles<th>Share<th>TFLOP/s<th>IPC<th>Occupancy<th>L1 "
            "hit<th>L2 hit<th>DRAM<th>Energy<th>Watts%s\n",
            are_kernels ? "Kernel" : "NVTX range", are_kernels ? "<th class=text>Bound by" : "");
    const uint32_t shown = min_u32(groups->all.count, are_kernels ? MOST_KERNELS : MOST_RANGES);
    for (const KernelGroup *group = groups->all.items; group < groups->all.items + shown; group++) {
        const Metrics metrics = gs_metrics(&results->config, &group->sum);
        fputs("<tr>", out);
        write_name(report, group, are_kernels);
        fprintf(out, "<td>%u<td>%s%" PRIu64, group->launches, group->sum.skipped_blocks ? "~" : "",
                group->sum.cycles);
        write_share(group->sum.cycles, all, out);
        fprintf(out, "<td>%s<td>%.2f<td>%.0f%%<td>%.0f%%<td>%.0f%%<td>%.0f%%<td>%s<td>%.0f",
                gs_tflops_text(metrics.tflops).text, metrics.ipc, 100 * metrics.achieved_occupancy,
                100 * metrics.l1_hit_rate, 100 * metrics.l2_hit_rate,
                100 * metrics.dram_utilisation, gs_joules_text(metrics.joules).text, metrics.watts);
        if (are_kernels)
            write_cell(group->sum.failure ? "text failed" : "text",
                       group->sum.failure ? group->sum.failure : gs_verdict(results, group).kind,
                       out);
        fputc('\n', out);
    }
    end_table(groups->all.count, shown, out);
}

static void write_pair(const char *label, const KernelResult *now, const KernelResult *before,
                       FILE *out) {
    fputs("<tr>", out);
    write_cell("long", label, out);
    fprintf(out, before ? "<td>%" PRIu64 : "<td>–", before ? before->cycles : 0);
    fprintf(out, now ? "<td>%" PRIu64 : "<td>–", now ? now->cycles : 0);
    if (now && before && before->cycles)
        fprintf(out, "<td class='%s'>%+.2f%%\n",
                now->cycles > before->cycles   ? "worse"
                : now->cycles < before->cycles ? "better"
                                               : "",
                100 * (ratio(now->cycles, before->cycles) - 1));
    else
        fprintf(out, "<td>%s\n", !now ? "gone" : !before ? "new" : "");
}

static void write_comparison(Report *report) {
    const Pairs pairs = gs_pair_kernels(report->results, report->baseline, &report->arena);
    const Changes changes = gs_changed_settings(report->results, report->baseline, &report->arena);
    FILE *out = report->out;
    fputs("<h2>Beside the baseline</h2>\n", out);
    for (const Change *change = changes.items; change < changes.items + changes.count; change++) {
        char text[300];
        snprintf(text, sizeof text, "%s was %s, and is %s.", change->key, change->before,
                 change->now);
        fputs("<p class=note>", out);
        gs_print_html(text, out);
    }
    fputs("<div class=scroll><table><tr><th class=text>Kernel<th>Baseline "
          "cycles<th>Cycles<th>Change\n",
          out);
    write_pair("Total", &report->results->total, &report->baseline->total, out);
    const uint32_t shown = min_u32(pairs.count, MOST_KERNELS);
    for (const Pair *pair = pairs.items; pair < pairs.items + shown; pair++)
        write_pair(pair->label, pair->now ? &pair->now->sum : NULL,
                   pair->before ? &pair->before->sum : NULL, out);
    end_table(pairs.count, shown, out);
}

static void write_line(Report *report, const LineResult *line, uint64_t all_cycles) {
    const LineCounts *counts = &line->counts;
    const double percent = 100 * ratio(line_cycles(counts), all_cycles);
    FILE *out = report->out;
    fputs("<tr>", out);
    write_cell("text", gs_line_place(line, &report->arena), out);
    write_cell("long code", gs_line_text(line), out);
    write_share(line_cycles(counts), all_cycles, out);
    fprintf(out, "<td class=text>%s<td>%" PRIu64 "<td>",
            percent >= 0.5 ? stall_name(gs_main_stall(counts->stalls)) : "",
            counts->stalls[STALL_SELECTED]);
    if (counts->sectors) fputs(gs_short_number((double)counts->sectors).text, out);
    if (counts->ideal_sectors && counts->sectors >= 2 * counts->ideal_sectors)
        fprintf(out, " <span class=worse>%.0f× the ideal</span>",
                ratio(counts->sectors, counts->ideal_sectors));
    fprintf(out, "<td class=worse>%s\n",
            counts->conflict_passes ? gs_short_number((double)counts->conflict_passes).text : "");
}

// A long listing keeps the lines that cost most, in their own order.
static void write_lines(Report *report, const char *title, LineResults lines, uint64_t all_cycles,
                        bool is_open) {
    if (!lines.count) return;
    const uint64_t least =
        lines.count > MOST_LINES
            ? line_cycles(&gs_lines_by_cycles(lines, &report->arena).items[MOST_LINES].counts) + 1
            : 0;
    fprintf(report->out,
            "<details%s><summary>%s%s</summary><div class=scroll><table><tr><th class=text>Line<th "
            "class=text>Code<th>Warp cycles<th class=text>Main stall"
            "<th>Instructions<th>Sectors<th>Conflicts\n",
            is_open ? " open" : "", title, least ? ": the costliest lines" : "");
    for (const LineResult *line = lines.items; line < lines.items + lines.count; line++)
        if (line_cycles(&line->counts) >= least) write_line(report, line, all_cycles);
    fputs("</table></div></details>\n", report->out);
}

static void write_listing(Report *report, const Listing *listing, uint64_t all_cycles) {
    const LineResults source = gs_source_lines(listing, &report->arena),
                      ptx = gs_ptx_lines(listing, &report->arena);
    const char *const alone = "Instructions (nvcc -lineinfo adds the source)";
    const bool has_machine_code = gs_machine_lines(listing).count;
    write_lines(report, "Source", source, all_cycles, true);
    write_lines(report, source.count || has_machine_code ? "PTX" : alone, ptx, all_cycles,
                !source.count);
    write_lines(report, source.count || ptx.count ? "Machine code" : alone,
                gs_machine_lines(listing), all_cycles, !source.count && !ptx.count);
}

static void write_section(Report *report, const KernelGroup *group, const KernelGroup *before,
                          bool is_first) {
    const KernelResult *longest = group->longest;
    const Metrics metrics = gs_metrics(&report->results->config, &group->sum);
    const Listing *listing = gs_listing_of(report->results, group->sum.name);
    FILE *out = report->out;
    fprintf(out, "<details%s><summary>", is_first ? " open" : "");
    gs_print_html(gs_short_label(group->label, &report->arena), out);
    fputs("</summary>\n", out);
    if (!is_first) write_verdict(report, group);
    fprintf(out,
            "<p class=note>%u×%u×%u blocks of %u×%u×%u threads, with %u registers and %u bytes of "
            "shared memory. Occupancy can be %.0f%%, limited by ",
            longest->grid[0], longest->grid[1], longest->grid[2], longest->block[0],
            longest->block[1], longest->block[2], longest->registers, longest->shared_bytes,
            100 * gs_metrics(&report->results->config, longest).theoretical_occupancy);
    gs_print_html(longest->occupancy_limit, out);
    fprintf(out,
            ". %.1f of 32 lanes are active. A load touches %.1f sectors, and a store "
            "%.1f.</p>\n<div class=grid>\n",
            metrics.active_lanes, metrics.sectors_per_load, metrics.sectors_per_store);
    gs_draw_stalls(report, group, before);
    gs_draw_resources(report, group, before);
    gs_draw_traffic(report, group);
    gs_draw_latencies(report, group, before);
    gs_draw_energy(report, group, before);
    fputs("</div>\n", out);
    if (listing) write_listing(report, listing, group->sum.counters.warp_cycles);
    fputs("</details>\n", out);
}

static void write_energy(Report *report) {
    const Metrics metrics = gs_metrics(&report->results->config, &report->results->total);
    const char *clock = gs_clock_text(report->results, &report->arena);
    if (metrics.joules > 0)
        fprintf(report->out, "<p class=note>The board takes %s, at %.0f W%s%s.</p>\n",
                gs_joules_text(metrics.joules).text, metrics.watts, clock ? "; " : "",
                clock ? clock : "");
}

// It holds nothing of the host, so it is the same for any number of threads.
static void write_warning(const char *text, FILE *out) {
    if (!text) return;
    fputs("<p class=failed>Warning: ", out);
    gs_print_html(text, out);
    fputs("</p>\n", out);
}

void gs_write_page(Report *report) {
    const Results *results = report->results;
    const Config *config = &results->config;
    const KernelGroups groups = gs_groups_by_cycles(results, &report->arena);
    const KernelGroups earlier =
        report->baseline ? gs_group_kernels(report->baseline, &report->arena) : (KernelGroups){0};
    FILE *out = report->out;
    char title[100];
    snprintf(title, sizeof title, "%" PRIu64 " cycles, %.1f µs, in %u launch%s",
             results->total.cycles, gs_metrics(config, &results->total).microseconds,
             results->kernels.count, results->kernels.count == 1 ? "" : "es");
    gs_page_begin(title, out);
    fprintf(out,
            "<p class=note>%" PRIu64 " SMs at %" PRIu64
            " MHz, %.4g MiB of L2, %.0f GB/s of DRAM; caches %s.</p>\n",
            config->gpu_sms, config->clock_core, ratio(config->l2_size, MIB),
            dram_bytes_per_cycle(config) * (double)config->clock_core / 1000,
            results->cold ? "emptied before each kernel" : "kept between kernels");
    write_energy(report);
    if (results->sample_width > 0)
        fprintf(out, "<p class=note>Sampled: %s.</p>\n", gs_sampling_text(results, &report->arena));
    for (uint32_t i = 0; i < results->warnings.count; i++)
        write_warning(results->warnings.items[i], out);
    write_warning(gs_starving_text(results, &report->arena), out);
    if (groups.all.count && groups.all.items[0].longest->cycles)
        write_verdict(report, &groups.all.items[0]);
    gs_draw_programs(report);
    gs_draw_gains(report);
    const KernelGroups ranges = gs_ranges_by_cycles(results, &report->arena);
    fputs("<h2>Where the time goes</h2>\n", out);
    write_groups(report, &groups, true);
    if (ranges.all.count) write_groups(report, &ranges, false);
    if (report->baseline) write_comparison(report);
    fputs("<div class=grid>\n", out);
    gs_draw_roofline(report, &groups);
    gs_draw_rates(report);
    fprintf(out, "</div>\n<h2>%s</h2>\n",
            groups.all.count > MOST_SECTIONS ? "The longest kernels" : "Kernel by kernel");
    for (uint32_t i = 0;
         i < min_u32(groups.all.count, MOST_SECTIONS) && groups.all.items[i].longest->cycles; i++) {
        const uint32_t twin =
            gs_names_find(&earlier.by_name, gs_slice(groups.all.items[i].sum.name));
        write_section(report, &groups.all.items[i],
                      twin == NOT_FOUND ? NULL : &earlier.all.items[twin], i == 0);
    }
    gs_page_end(out);
}
