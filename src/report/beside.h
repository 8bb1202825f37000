// What two results have in common, and what differs.
#pragma once

#include "report/report.h"

// One side is NULL if only the other has the kernel.
typedef struct Pair {
    const char *label;
    const KernelGroup *now, *before;
} Pair;

typedef struct Change {
    const char *key;
    char before[40], now[40];
} Change;

typedef VECTOR(Pair) Pairs;
typedef VECTOR(Change) Changes;

// Both raise.
Pairs gs_pair_kernels(const Results *results, const Results *baseline, Arena *arena);
Changes gs_changed_settings(const Results *results, const Results *baseline, Arena *arena);
