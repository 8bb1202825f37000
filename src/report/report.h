// The forms in which results are written.
#pragma once

#include "report/escape.h"
#include "report/results.h"

typedef struct Report {
    Arena arena; // for what is worked out on the way; errors are raised on it
    const Results *results, *baseline;
    FILE *out;
    const void *subject; // of a report that is not about one run
} Report;

typedef void (*Writer)(Report *report);

void gs_write_summary(Report *report);
void gs_write_beside(Report *report);
void gs_write_json(Report *report);
void gs_write_csv(Report *report);
void gs_write_page(Report *report);
void gs_write_timeline(Report *report);

// Numbers have a point, whatever the program's locale.
bool gs_report(Writer writer, Report report, gsim_error *error);
// The file appears under its name only once it is whole.
bool gs_report_to_file(Writer writer, Report report, const char *path, gsim_error *error);

typedef struct BaselineCheck {
    double tolerance;
    bool is_of_energy; // or of cycles
} BaselineCheck;

bool gs_check_baseline(const Results *results, const Results *baseline, BaselineCheck check,
                       gsim_error *error);

// Markdown tables.
void gs_print_options(const Config *config, FILE *stream);
void gs_print_counters(FILE *stream);
