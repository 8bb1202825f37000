// What results say of their config, and their kernels taken together by name.
#include "report/results.h"

#include "config/value.h"

#include "base/bits.h"
#include "base/demangle.h"
#include "report/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *gs_results_keep(Results *results, const char *text) {
    return gs_arena_string(&results->arena, text, strlen(text));
}

// Takes over `text`, which may be NULL for want of memory.
static const char *move_into(Arena *arena, char *text) {
    const char *kept = text ? gs_arena_string(arena, text, strlen(text)) : NULL;
    free(text);
    if (!kept) gs_raise_no_memory(arena);
    return kept;
}

const char *gs_label_of(const char *name, Arena *arena) {
    char *demangled = gs_demangle(name);
    return move_into(arena, demangled && strcmp(demangled, name) != 0
                                ? gs_without_signature(demangled)
                                : demangled);
}

const char *gs_printable_in(Arena *arena, const char *text) {
    return move_into(arena, gs_printable(text));
}

static void add_policy_counters(Results *results, uint32_t choice) {
    const gsim_policy *policy = chosen_policy(&results->config, choice);
    const uint32_t first = COUNTER_COUNT + gs_first_policy_counter(&results->config, choice);
    for (uint32_t i = 0;
         gs_policy_is_chosen(&results->config, policy) && i < gs_policy_counter_count(policy);
         i++) {
        char name[LONGEST_KEY + 1];
        snprintf(name, sizeof name, "%s.%s", policy->name, policy->counters[i]);
        APPEND(&results->arena, results->counters,
               (NamedCounter){gs_results_keep(results, name), first + i});
    }
}

void gs_results_describe_config(Results *results) {
    const Config *config = &results->config;
    const Option *option;
    for (size_t i = 0; (option = option_at(config, i)); i++) {
        const uint64_t value = option_value(config, option);
        if (option->owner && !gs_policy_is_chosen(config, option->owner)) continue;
        APPEND(&results->arena, results->settings,
               (Setting){option->key,
                         names_policies(option)
                             ? gs_results_keep(results, gs_value_text(config, option, value).text)
                             : NULL,
                         value});
    }
    for (uint32_t i = 0; i < (results->has_detail ? COUNTER_COUNT : PLAIN_COUNTERS); i++)
        APPEND(&results->arena, results->counters, (NamedCounter){gs_counters[i].name, i});
    for (uint32_t i = 0; i < config->policy_count; i++) add_policy_counters(results, i);
}

void gs_add_to_group(KernelGroup *group, const KernelResult *kernel, uint32_t launches) {
    group->launches += launches;
    group->sum.cycles += kernel->cycles;
    group->sum.skipped_blocks += kernel->skipped_blocks;
    gs_counters_add(&group->sum.counters, &kernel->counters);
    if (group->sum.stand_in && kernel->stand_in &&
        strcmp(group->sum.stand_in, kernel->stand_in) != 0)
        group->sum.stand_in = "cuBLAS";
    if (kernel->failure) group->sum.failure = kernel->failure;
}

KernelGroups gs_group_kernels(const Results *results, Arena *arena) {
    KernelGroups groups = {0};
    for (const KernelResult *kernel = results->kernels.items;
         kernel < results->kernels.items + results->kernels.count; kernel++) {
        const uint32_t number = gs_names_find(&groups.by_name, gs_slice(kernel->name));
        if (number == NOT_FOUND) {
            gs_names_put(arena, &groups.by_name, gs_slice(kernel->name), groups.all.count);
            APPEND(arena, groups.all,
                   (KernelGroup){gs_label_of(kernel->name, arena), .sum = *kernel,
                                 .longest = kernel, .launches = 1});
            continue;
        }
        KernelGroup *group = &groups.all.items[number];
        gs_add_to_group(group, kernel, 1);
        if (kernel->cycles > group->longest->cycles) group->longest = kernel;
    }
    return groups;
}

static int by_cycles(const void *first, const void *second) {
    const KernelGroup *a = first, *b = second;
    return a->sum.cycles != b->sum.cycles ? (a->sum.cycles > b->sum.cycles ? -1 : 1)
           : a->longest != b->longest     ? (a->longest < b->longest ? -1 : 1)
                                          : strcmp(a->label, b->label);
}

static KernelGroups longest_first(KernelGroups groups) {
    if (groups.all.count) qsort(groups.all.items, groups.all.count, sizeof(KernelGroup), by_cycles);
    groups.by_name = (NameMap){0};
    return groups;
}

KernelGroups gs_groups_by_cycles(const Results *results, Arena *arena) {
    return longest_first(gs_group_kernels(results, arena));
}

const char *gs_range_label(Slice ranges, Arena *arena) {
    char *label = NEW(arena, char, 3 * (size_t)ranges.length + 1), *end = label;
    for (uint32_t i = 0; i + 1 < ranges.length; i++)
        end = ranges.text[i] == *RANGE_END ? stpcpy(end, " > ") : mempcpy(end, &ranges.text[i], 1);
    return label;
}

KernelGroups gs_ranges_by_cycles(const Results *results, Arena *arena) {
    KernelGroups groups = {0};
    for (const KernelResult *kernel = results->kernels.items;
         kernel < results->kernels.items + results->kernels.count; kernel++)
        for (const char *end = kernel->ranges; end && (end = strstr(end, RANGE_END)); end++) {
            const Slice path = {kernel->ranges, (uint32_t)(end - kernel->ranges) + 1};
            if (gs_names_find(&groups.by_name, path) == NOT_FOUND) {
                gs_names_put(arena, &groups.by_name, path, groups.all.count);
                APPEND(
                    arena, groups.all,
                    (KernelGroup){gs_range_label(path, arena), .sum.name = "", .longest = kernel});
            }
            gs_add_to_group(&groups.all.items[gs_names_find(&groups.by_name, path)], kernel, 1);
        }
    return longest_first(groups);
}

const char *gs_sampling_text(const Results *results, Arena *arena) {
    enum { LONGEST = 256 };
    const KernelResult *total = &results->total;
    uint32_t estimated = 0;
    for (uint32_t i = 0; i < results->kernels.count; i++)
        estimated += results->kernels.items[i].skipped_blocks != 0;
    if (!estimated) return "no launch could be estimated, so all were timed";
    char *text = NEW(arena, char, LONGEST);
    snprintf(text, LONGEST,
             "%u of %u launches are estimates (~), and %.1f%% of the blocks were timed; 95%% "
             "interval %" PRIu64 " to %" PRIu64 " cycles (+-%.2f%%)",
             estimated, results->kernels.count,
             100 - 100 * ratio(total->skipped_blocks, total->counters.blocks), lowest_cycles(total),
             highest_cycles(total), 100 * ratio(total->margin, total->cycles));
    return text;
}

double gs_rate(const Results *results, Rate rate, uint32_t first, uint32_t last) {
    const Sample before = first ? results->samples.items[first - 1] : (Sample){0},
                 after = results->samples.items[last];
    const double per_cycle = ratio(after.sums[rate] - min_u64(before.sums[rate], after.sums[rate]),
                                   after.cycle - before.cycle),
                 megahertz = (double)results->config.clock_core;
    switch (rate) {
    case RATE_IPC: return per_cycle / (double)results->config.gpu_sms;
    case RATE_WATTS: return per_cycle * megahertz / 1e6;
    case RATE_CLOCK: return (1 - per_cycle) * megahertz;
    default: return per_cycle * megahertz / 1000;
    }
}
