#include "report/beside.h"

#include <inttypes.h>
#include <string.h>

Pairs gs_pair_kernels(const Results *results, const Results *baseline, Arena *arena) {
    const KernelGroups now = gs_group_kernels(results, arena),
                       before = gs_group_kernels(baseline, arena);
    Pairs pairs = {0};
    for (const KernelGroup *group = now.all.items; group < now.all.items + now.all.count; group++) {
        const uint32_t twin = gs_names_find(&before.by_name, gs_slice(group->sum.name));
        APPEND(arena, pairs,
               (Pair){group->label, group, twin == NOT_FOUND ? NULL : &before.all.items[twin]});
    }
    for (const KernelGroup *group = before.all.items; group < before.all.items + before.all.count;
         group++)
        if (gs_names_find(&now.by_name, gs_slice(group->sum.name)) == NOT_FOUND)
            APPEND(arena, pairs, (Pair){group->label, NULL, group});
    return pairs;
}

static void print_setting(const Setting *setting, char *text, size_t size) {
    if (!setting || setting->policy)
        snprintf(text, size, "%s", setting ? setting->policy : "unset");
    else
        snprintf(text, size, "%" PRIu64, setting->value);
}

static void compare_switch(Changes *changes, const char *key, bool before, bool now, Arena *arena) {
    if (before == now) return;
    APPEND(arena, *changes, (Change){.key = key});
    snprintf(LAST(*changes).before, sizeof LAST(*changes).before, "%s", before ? "on" : "off");
    snprintf(LAST(*changes).now, sizeof LAST(*changes).now, "%s", now ? "on" : "off");
}

Changes gs_changed_settings(const Results *results, const Results *baseline, Arena *arena) {
    Changes changes = {0};
    compare_switch(&changes, "--cold", baseline->cold, results->cold, arena);
    compare_switch(&changes, "--sample", baseline->sample_width > 0, results->sample_width > 0,
                   arena);
    for (const Setting *now = results->settings.items;
         now < results->settings.items + results->settings.count; now++) {
        const Setting *before = NULL;
        for (uint32_t i = 0; i < baseline->settings.count; i++)
            if (strcmp(baseline->settings.items[i].key, now->key) == 0)
                before = &baseline->settings.items[i];
        Change change = {.key = now->key};
        print_setting(before, change.before, sizeof change.before);
        print_setting(now, change.now, sizeof change.now);
        if (before && strcmp(change.before, change.now) != 0) APPEND(arena, changes, change);
    }
    return changes;
}

static double change_of(uint64_t now, uint64_t before) {
    return ratio(now, before) - 1;
}

static void print_row(const char *label, const KernelResult *now, const KernelResult *before,
                      FILE *stream) {
    for (int side = 0; side < 2; side++) {
        const KernelResult *kernel = side ? now : before;
        fprintf(stream, kernel ? "%12" PRIu64 " " : "           - ", kernel ? kernel->cycles : 0);
    }
    if (now && before && before->cycles)
        fprintf(stream, "%+8.2f%%  ", 100 * change_of(now->cycles, before->cycles));
    else
        fprintf(stream, "%9s  ", !now ? "gone" : !before ? "new" : "");
    gs_print_label(label, stream);
    fputc('\n', stream);
}

void gs_write_beside(Report *report) {
    FILE *stream = report->out;
    const Pairs pairs = gs_pair_kernels(report->results, report->baseline, &report->arena);
    const Changes changes = gs_changed_settings(report->results, report->baseline, &report->arena);
    fprintf(stream, "%12s %12s %9s  %s\n", "baseline", "cycles", "change", "kernel");
    for (const Pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++)
        print_row(pair->label, pair->now ? &pair->now->sum : NULL,
                  pair->before ? &pair->before->sum : NULL, stream);
    print_row("total", &report->results->total, &report->baseline->total, stream);
    for (const Change *change = changes.items; change < changes.items + changes.count; change++) {
        gs_print_text(change->key, stream);
        fputs(" was ", stream);
        gs_print_text(change->before, stream);
        fputs(", and is ", stream);
        gs_print_text(change->now, stream);
        fputc('\n', stream);
    }
}

static double tolerance_of(const Report *report) {
    return *(const double *)report->subject;
}

// Returns whether it is slower.
static bool note_if_slower(Report *report, const char *label, uint64_t now, uint64_t before) {
    if (now <= before || (double)(now - before) <= tolerance_of(report) * (double)before)
        return false;
    gs_error_append(report->arena.error, "\n  %.200s: %" PRIu64 " cycles against %" PRIu64,
                    gs_printable_in(&report->arena, label), now, before);
    if (before) gs_error_append(report->arena.error, " (%+.2f%%)", 100 * change_of(now, before));
    return true;
}

static void check(Report *report) {
    const Pairs pairs = gs_pair_kernels(report->results, report->baseline, &report->arena);
    if (!report->results->kernels.count)
        gs_raise(&report->arena, GSIM_FAILED,
                 "no kernel ran, so nothing was held against the baseline");
    gs_error_set(report->arena.error, GSIM_FAILED,
                 "more than %g%% slower than the baseline:", 100 * tolerance_of(report));
    bool is_slower = note_if_slower(report, "the total", report->results->total.cycles,
                                    report->baseline->total.cycles);
    for (const Pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++)
        if (pair->now && pair->before)
            is_slower |= note_if_slower(report, pair->label, pair->now->sum.cycles,
                                        pair->before->sum.cycles);
    if (is_slower) gs_reraise(&report->arena);
}

bool gs_check_baseline(const Results *results, const Results *baseline, double tolerance,
                       gsim_error *error) {
    gsim_error own;
    if (!(tolerance >= 0)) return FAIL(error, GSIM_BAD_INPUT, "a tolerance cannot be negative");
    return gs_report(check,
                     (Report){.results = results, .baseline = baseline, .subject = &tolerance},
                     &own) ||
           (*error = own, false);
}
