// A line on the terminal that shows how far a long run has got.
#pragma once

#include <stdbool.h>

typedef struct Progress {
    const char *activity;
    bool is_terminal, is_showing;
    bool suggests_sampling; // once, if the run turns out long
    double started, shown;
} Progress;

Progress progress_start(const char *activity);
// A gsim_progress. It cancels the run after an interrupt.
bool progress_update(void *user, double fraction_done);
void progress_end(const Progress *progress);
