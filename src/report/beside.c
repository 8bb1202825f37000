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
    const double joules = now ? joules_of(&now->counters) : 0,
                 earlier = before ? joules_of(&before->counters) : 0;
    if (joules > 0 && earlier > 0)
        fprintf(stream, "%+7.2f%%  ", 100 * (joules / earlier - 1));
    else
        fprintf(stream, "%8s  ", "-");
    gs_print_label(label, stream);
    fputc('\n', stream);
}

void gs_write_beside(Report *report) {
    FILE *stream = report->out;
    const Pairs pairs = gs_pair_kernels(report->results, report->baseline, &report->arena);
    const Changes changes = gs_changed_settings(report->results, report->baseline, &report->arena);
    fprintf(stream, "%12s %12s %9s %9s  %s\n", "baseline", "cycles", "change", "energy", "kernel");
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
