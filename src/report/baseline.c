// Holds results against an earlier run's, in time or in energy.
#include "report/beside.h"
#include "report/energy.h"

#include <inttypes.h>

static const BaselineCheck *check_of(const Report *report) {
    return report->subject;
}

static double amount_of(const Report *report, const KernelResult *kernel) {
    return check_of(report)->is_of_energy ? joules_of(&kernel->counters) : (double)kernel->cycles;
}

// Returns whether it is worse.
static bool note_if_worse(Report *report, const char *label, const KernelResult *now,
                          const KernelResult *before) {
    const double is = amount_of(report, now), was = amount_of(report, before);
    gsim_error *error = report->arena.error;
    if (is - was <= check_of(report)->tolerance * was) return false;
    gs_error_append(error, "\n  %.200s: ", gs_printable_in(&report->arena, label));
    if (check_of(report)->is_of_energy)
        gs_error_append(error, "%s against %s", gs_joules_text(is).text, gs_joules_text(was).text);
    else
        gs_error_append(error, "%" PRIu64 " cycles against %" PRIu64, now->cycles, before->cycles);
    if (was > 0) gs_error_append(error, " (%+.2f%%)", 100 * (is / was - 1));
    return true;
}

static void compare(Report *report) {
    const BaselineCheck *check = check_of(report);
    const Pairs pairs = gs_pair_kernels(report->results, report->baseline, &report->arena);
    if (!report->results->kernels.count)
        gs_raise(&report->arena, GSIM_FAILED,
                 "no kernel ran, so nothing was held against the baseline");
    if (check->is_of_energy && !(amount_of(report, &report->baseline->total) > 0))
        gs_raise(&report->arena, GSIM_BAD_INPUT,
                 "the baseline has no energy: write it again with this gsim");
    gs_error_set(report->arena.error, GSIM_FAILED,
                 "more than %g%% %s than the baseline:", 100 * check->tolerance,
                 check->is_of_energy ? "more energy" : "slower");
    bool is_worse =
        note_if_worse(report, "the total", &report->results->total, &report->baseline->total);
    for (const Pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++)
        if (pair->now && pair->before)
            is_worse |= note_if_worse(report, pair->label, &pair->now->sum, &pair->before->sum);
    if (is_worse) gs_reraise(&report->arena);
}

bool gs_check_baseline(const Results *results, const Results *baseline, BaselineCheck check,
                       gsim_error *error) {
    gsim_error own;
    if (!(check.tolerance >= 0))
        return FAIL(error, GSIM_BAD_INPUT, "a tolerance cannot be negative");
    return gs_report(compare, (Report){.results = results, .baseline = baseline, .subject = &check},
                     &own) ||
           (*error = own, false);
}
