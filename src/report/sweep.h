// A sweep's points, as a table and as a page of plots. The report's subject is a SweepTable.
#pragma once

#include "report/metrics.h"
#include "report/report.h"

typedef struct Variation {
    const char *key; // both as typed
    VECTOR(const char *) values;
    uint32_t stride; // between points that differ by one step of it
} Variation;

typedef struct SweepRow {
    const char *failure; // or NULL
    const char *bottleneck, *file;
    uint64_t cycles, margin;
    Metrics metrics;
    Counters counters;
    VECTOR(const char *) warnings;
} SweepRow;

// Points go trace by trace, and the last variation changes fastest.
typedef struct SweepTable {
    const char *const *traces;
    VECTOR(Variation) variations;
    uint32_t points_per_trace, point_count;
    bool has_detail;
    double sample_width; // or 0
    SweepRow *rows;
} SweepTable;

static inline uint32_t step_of(const Variation *variation, size_t point) {
    return (uint32_t)(point / variation->stride % variation->values.count);
}

// "KEY=VALUE KEY=VALUE", without one variation unless that is NULL. Raises.
const char *gs_describe_point(const SweepTable *table, size_t point, const Variation *left_out,
                              Arena *arena);
void gs_write_sweep_csv(Report *report);
void gs_write_sweep_page(Report *report);
