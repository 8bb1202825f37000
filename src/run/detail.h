// Gathers a run's detail into its results: lines, samples over time, and blocks. These raise.
#pragma once

#include "core/kernel.h"
#include "report/results.h"

#include <gsim/observer.h>

// Of a launch that has ended, whose arena is `scratch`.
void gs_gather_lines(Results *results, const Kernel *kernel, uint32_t threads, Arena *scratch);
// The cycle at which the next sample is due.
uint64_t gs_next_sample(const Results *results);
// Of the results' totals as they stand.
void gs_take_sample(Results *results, uint64_t cycle, bool is_last);
// Takes a block's start or end.
void gs_note_block(Results *results, const gsim_event *event);
// After sampling: the lines of a kernel share all its warps' cycles as they do the timed ones.
void gs_scale_lines(Results *results);
