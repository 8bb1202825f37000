// The charts of a run's page.
#pragma once

#include "report/labels.h"
#include "report/report.h"

void gs_draw_roofline(Report *report, const KernelGroups *groups);
void gs_draw_rates(Report *report);
void gs_draw_traffic(Report *report, const KernelGroup *group);
// `before` is the same kernel in the baseline, or NULL.
void gs_draw_resources(Report *report, const KernelGroup *group, const KernelGroup *before);
void gs_draw_stalls(Report *report, const KernelGroup *group, const KernelGroup *before);
void gs_draw_latencies(Report *report, const KernelGroup *group, const KernelGroup *before);
void gs_draw_energy(Report *report, const KernelGroup *group, const KernelGroup *before);
