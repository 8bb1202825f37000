#include "common/progress.h"

#include "common/cli.h"

#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define SECONDS_PER_UPDATE 0.25
#define CLEAR_LINE "\r\033[K"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

Progress progress_start(const char *activity) {
    return (Progress){activity, .is_terminal = isatty(STDERR_FILENO), .started = now()};
}

// Not in the first seconds, in which the pace says little.
static void suggest_sampling(Progress *progress, double elapsed, double whole) {
    if (!progress->suggests_sampling || elapsed < GSIM_LONG_RUN_SECONDS / 60.0 ||
        whole < GSIM_LONG_RUN_SECONDS)
        return;
    progress->suggests_sampling = false;
    progress_end(progress);
    say("this run takes about %.0f minutes; --sample would time a part and estimate the rest",
        whole / 60);
}

bool progress_update(void *user, double fraction_done) {
    Progress *progress = user;
    const double elapsed = now() - progress->started;
    if (fraction_done > 0) suggest_sampling(progress, elapsed, elapsed / fraction_done);
    if (progress->is_terminal && elapsed > QUIET_SECONDS &&
        elapsed - progress->shown > SECONDS_PER_UPDATE && fraction_done > 0) {
        const long left = (long)(elapsed * (1 - fraction_done) / fraction_done) + 1;
        fprintf(stderr, CLEAR_LINE "%s: %.0f%%, about %ld:%02ld left", progress->activity,
                100 * fraction_done, left / 60, left % 60);
        progress->shown = elapsed;
        progress->is_showing = true;
    }
    return !was_interrupted();
}

void progress_end(const Progress *progress) {
    if (progress->is_showing) fputs(CLEAR_LINE, stderr);
}
