#include "report/figures.h"

#include "report/energy.h"
#include "report/metrics.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 540 };

static void draw_rate_plot(Report *report, const char *title, const char *unit, Rate first,
                           Rate last) {
    enum { MOST_STEPS = 220 };
    static const char *const legend[] = {"between the SMs and the L2", "DRAM"};
    const Results *results = report->results;
    const uint32_t stride = (uint32_t)divide_up(results->samples.count, MOST_STEPS),
                   steps = (uint32_t)divide_up(results->samples.count, stride);
    const double microseconds = ratio(1, results->config.clock_core);
    Plot plot = {report->out,
                 {"µs", .most = (double)results->total.cycles * microseconds},
                 {.title = unit},
                 WIDTH,
                 150};
    double *points[RATE_COUNT];
    for (Rate rate = first; rate <= last; rate++) {
        double *point = points[rate] = NEW(&report->arena, double, 4 * (size_t)steps);
        for (uint32_t from = 0; from < results->samples.count; from += stride, point += 4) {
            const uint32_t to = min_u32(from + stride, results->samples.count) - 1;
            point[0] = from ? (double)results->samples.items[from - 1].cycle * microseconds : 0;
            point[2] = (double)results->samples.items[to].cycle * microseconds;
            point[1] = point[3] = gs_rate(results, rate, from, to);
            plot.y.most = fmax(plot.y.most, point[1]);
        }
    }
    gs_plot_begin(&plot, title);
    for (Rate rate = first; rate <= last; rate++)
        gs_plot_line(&plot, points[rate], 2 * steps, gs_colours[rate - first], false);
    gs_plot_end(&plot, legend, first == last ? 0 : 2);
}

void gs_draw_rates(Report *report) {
    if (!report->results->samples.count) return;
    fputs("<div>", report->out);
    draw_rate_plot(report, "Instructions a cycle on each SM, over time", "IPC", RATE_IPC, RATE_IPC);
    draw_rate_plot(report, "Bandwidth over time", "GB/s", RATE_L2, RATE_DRAM);
    fputs("</div>\n<div>", report->out);
    draw_rate_plot(report, "The board's power over time", "W", RATE_WATTS, RATE_WATTS);
    fputs("</div>\n<div>", report->out);
    draw_rate_plot(report, "The SMs' clock over time", "MHz", RATE_CLOCK, RATE_CLOCK);
    fputs("</div>\n", report->out);
}

static void draw_box(int x, int y, const char *name, const char *what, double share, FILE *out) {
    fprintf(out,
            "<rect x=%d y=%d width=76 height=64 rx=5 fill='#eef5fa' stroke='#0072b2'/><text x=%d "
            "y=%d text-anchor=middle font-weight=600>%s</text>\n",
            x, y, x + 38, y + 20, name);
    if (*what)
        fprintf(out,
                "<text x=%d y=%d text-anchor=middle>%.0f%%</text><text x=%d y=%d "
                "text-anchor=middle>%s</text>\n",
                x + 38, y + 38, 100 * share, x + 38, y + 55, what);
}

// A pair of arrows in the gap that starts at `x`.
static void draw_flows(int x, int y, uint64_t read, uint64_t written, FILE *out) {
    for (int way = 0; way < 2; way++) {
        const uint64_t bytes = way ? written : read;
        const ShortNumber amount = gs_short_number((double)bytes);
        fprintf(out,
                "<path fill=none stroke-width=2 stroke='%s' d='M%d %dh%dm%d -5l%d 5l%d 5'/><text "
                "x=%d y=%d text-anchor=middle>%s%sB</text>\n",
                bytes ? gs_colours[way] : "#ccc", way ? x + 3 : x + 73, y + 23 + 18 * way,
                way ? 70 : -70, way ? -7 : 7, way ? 7 : -7, way ? -7 : 7, x + 38,
                y + (way ? 59 : 14), amount.text, strchr(amount.text, ' ') ? "" : " ");
    }
}

void gs_draw_traffic(Report *report, const KernelGroup *group) {
    enum { STEP = 152, BOX = 76, SECTOR = 32, SECOND_ROW = 96 };
    const Counters *c = &group->sum.counters;
    const Metrics metrics = gs_metrics(&report->results->config, &group->sum);
    FILE *out = report->out;
    fprintf(out,
            "<figure><figcaption>Traffic: reads above, writes below</figcaption><svg role=img "
            "viewBox='-4 -6 %d 172'>\n",
            WIDTH);
    draw_box(0, 0, "Warps", "occupancy", metrics.achieved_occupancy, out);
    draw_flows(BOX, 0, SECTOR * c->l1_read_sectors, SECTOR * c->l1_write_sectors, out);
    draw_box(STEP, 0, "L1", "hits", metrics.l1_hit_rate, out);
    draw_flows(STEP + BOX, 0, c->l2_read_bytes, c->l2_write_bytes + c->l2_atomic_bytes, out);
    draw_box(2 * STEP, 0, "L2", "hits", metrics.l2_hit_rate, out);
    draw_flows(2 * STEP + BOX, 0, c->dram_read_bytes, c->dram_write_bytes, out);
    draw_box(3 * STEP, 0, "DRAM", "row hits", metrics.dram_row_hit_rate, out);
    draw_box(0, SECOND_ROW, "Shared", "conflicts", metrics.bank_conflict_rate, out);
    draw_box(2 * STEP, SECOND_ROW, "Far half", "of traffic", ratio(c->l2_far_bytes, l2_traffic(c)),
             out);
    fprintf(out,
            "<path stroke='#5c6670' stroke-width=2 d='M38 64V%dM%d 64V%d'/><text x=46 y=85>%s "
            "passes</text><text x=%d y=85>%s bytes</text>\n</svg></figure>\n",
            SECOND_ROW, 2 * STEP + 38, SECOND_ROW, gs_short_number((double)c->shared_passes).text,
            2 * STEP + 46, gs_short_number((double)c->l2_far_bytes).text);
}

void gs_draw_resources(Report *report, const KernelGroup *group, const KernelGroup *before) {
    enum { SHOWN = 9 };
    const Resources now = gs_resources(report->results, group),
                    then = before ? gs_resources(report->baseline, before) : now;
    Bar bars[SHOWN];
    for (int i = 0; i < SHOWN; i++) {
        bars[i] = (Bar){now.items[i].name, now.items[i].use, -1};
        for (int j = 0; before && j < RESOURCE_COUNT; j++)
            if (strcmp(then.items[j].name, bars[i].label) == 0)
                bars[i].baseline_share = then.items[j].use;
    }
    gs_draw_bars("The busiest resources, launch cost aside", bars, SHOWN, report->out);
}

// Of the sum of that range of counters. Negative if there is no group, or it has none of them.
static double share_among(const KernelGroup *group, uint32_t first, uint32_t count,
                          uint32_t which) {
    uint64_t sum = 0;
    for (uint32_t i = 0; group && i < count; i++) sum += group->sum.counters.values[first + i];
    return sum ? ratio(group->sum.counters.values[first + which], sum) : -1;
}

void gs_draw_stalls(Report *report, const KernelGroup *group, const KernelGroup *before) {
    Bar bars[STALL_COUNT];
    uint32_t count = 0;
    for (uint32_t stall = 0; stall < STALL_COUNT; stall++) {
        const Bar bar = {stall_name(stall), share_among(group, FIRST_STALL, STALL_COUNT, stall),
                         share_among(before, FIRST_STALL, STALL_COUNT, stall)};
        if (bar.share < 0 || fmax(bar.share, bar.baseline_share) < 0.0005) continue;
        uint32_t place = count++;
        for (; place && bars[place - 1].share < bar.share; place--) bars[place] = bars[place - 1];
        bars[place] = bar;
    }
    if (count) gs_draw_bars("Where the warps' cycles went", bars, count, report->out);
}

void gs_draw_latencies(Report *report, const KernelGroup *group, const KernelGroup *before) {
    static const char *const labels[LATENCY_BINS] = {
        "under 64",       "64 to 127",      "128 to 255",     "256 to 511",   "512 to 1,023",
        "1,024 to 2,047", "2,048 to 4,095", "4,096 to 8,191", "8,192 or more"};
    Bar bars[LATENCY_BINS];
    for (uint32_t bin = 0; bin < LATENCY_BINS; bin++)
        bars[bin] = (Bar){labels[bin], share_among(group, FIRST_LATENCY_BIN, LATENCY_BINS, bin),
                          share_among(before, FIRST_LATENCY_BIN, LATENCY_BINS, bin)};
    if (bars[0].share >= 0)
        gs_draw_bars("Cycles that global loads took", bars, LATENCY_BINS, report->out);
}

void gs_draw_energy(Report *report, const KernelGroup *group, const KernelGroup *before) {
    const EnergyParts now = gs_energy_parts(&group->sum.counters),
                      then = before ? gs_energy_parts(&before->sum.counters) : (EnergyParts){0};
    Bar bars[ENERGY_COUNT];
    for (uint32_t i = 0; i < now.count; i++) {
        bars[i] = (Bar){now.items[i].name, now.items[i].share, then.count ? 0 : -1};
        for (uint32_t j = 0; j < then.count; j++)
            if (strcmp(then.items[j].name, bars[i].label) == 0)
                bars[i].baseline_share = then.items[j].share;
    }
    if (now.count) gs_draw_bars("Where the energy went", bars, now.count, report->out);
}
