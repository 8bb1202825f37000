#include "cuda/parent.h"

#include "base/host.h"
#include "clock/hooks.h"
#include "cuda/forecast.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define SECONDS_PER_UPDATE 0.25
// The line is drawn from the cursor on, unwrapped, and leaves the cursor there. So erasing it
// leaves the terminal as the program had it, even in the middle of a line.
#define BEGIN_LINE "\0337\033[?7l"
#define END_LINE "\033[K\033[?7h\0338"
#define ERASE_LINE "\033[K"

static LiveSettings settings;
static Arena arena;
static char folder[PATH_MAX]; // empty if there is no parent
static pid_t claimant;
static double next_update;
static atomic_bool is_line_shown;

typedef struct Path {
    char text[PATH_MAX + 16];
} Path;

static Path path_of(const char *file) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, file);
    return path;
}

void gs_parent_fail(const gsim_error *error) {
    if (!folder[0]) {
        fprintf(stderr, "gsim: %s\n", error->message);
        return;
    }
    const int file = open(path_of(ERROR_FILE).text, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    gsim_status earlier = GSIM_OK;
    flock(file, LOCK_EX);
    if (pread(file, &earlier, sizeof earlier, offsetof(gsim_error, status)) > 0 && !earlier)
        (void)!pwrite(file, error, offsetof(gsim_error, message) + strlen(error->message) + 1, 0);
    close(file);
}

static bool claim_run(gsim_error *error) {
    const int claim = open(path_of(CLAIM_FILE).text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    if (claim < 0 && errno != EEXIST)
        return FAIL(error, GSIM_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    if (claim < 0)
        return FAIL(error, GSIM_BAD_INPUT,
                    "more than one process used CUDA, and a run holds one: run each by itself");
    close(claim);
    claimant = getpid();
    return true;
}

static bool start_recording(TraceWriter **writer, gsim_error *error) {
    *writer = gs_writer_create(path_of(TRACE_FILE).text, (uint32_t)settings.config.gpu_sms, error);
    return *writer && gs_writer_publish(*writer, path_of(GROWING_FILE).text,
                                        path_of(JOURNAL_FILE).text, error);
}

const LiveSettings *gs_parent_connect(gsim_error *error) {
    snprintf(folder, sizeof folder, "%s", getenv(ENV_FOLDER) ? getenv(ENV_FOLDER) : "");
    next_update = gs_host_seconds() + QUIET_SECONDS;
    const bool has_settings =
        folder[0] ? gs_settings_receive(&settings, path_of(SETTINGS_FILE).text, &arena, error)
                  : gs_config_init(&settings.config, error) &&
                        gs_settle_threads(&settings.options, error);
    if (!has_settings) gs_parent_fail(error);
    return has_settings ? &settings : NULL;
}

TraceWriter *gs_parent_claim(void) {
    gsim_error error;
    TraceWriter *writer = NULL;
    if (folder[0] &&
        (!claim_run(&error) || (settings.records && !start_recording(&writer, &error))))
        gs_parent_fail(&error);
    return writer;
}

// It is opened each time, since the program may close descriptors that are not its own.
static void write_to_terminal(const char *text) {
    const int terminal = open(settings.terminal, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0) return;
    (void)!write(terminal, text, strlen(text));
    close(terminal);
}

static void erase_line(void) {
    if (atomic_load(&is_line_shown) && atomic_exchange(&is_line_shown, false))
        write_to_terminal(ERASE_LINE);
}

void gs_parent_finish(const gsim_results *results, TraceWriter *writer) {
    gsim_error error;
    if (claimant != getpid()) return;
    erase_line();
    if ((writer && !gs_writer_finish(writer, &error)) ||
        (results && !settings.records &&
         !gs_results_send(results, path_of(RESULTS_FILE).text, &error)))
        gs_parent_fail(&error);
}

// A run that nobody waits for could otherwise take every CPU for hours.
static void end_if_orphaned(void) {
    const int file = open(path_of(SETTINGS_FILE).text, O_RDONLY | O_CLOEXEC);
    const bool is_orphaned = file < 0 ? errno == ENOENT : flock(file, LOCK_SH | LOCK_NB) == 0;
    if (file >= 0) close(file);
    if (!is_orphaned) return;
    erase_line();
    gs_remove_folder(folder);
    _exit(EXIT_FAILURE);
}

// Not in the first seconds, in which the pace says little.
static void suggest_sampling(double elapsed, double left) {
    if (!settings.suggests_sampling || elapsed < GSIM_LONG_RUN_SECONDS / 60.0 ||
        elapsed + left < GSIM_LONG_RUN_SECONDS)
        return;
    settings.suggests_sampling = false;
    erase_line();
    dprintf(STDERR_FILENO,
            "gsim: the launches so far take about %.0f minutes; --sample would time a part and "
            "estimate the rest\n",
            (elapsed + left) / 60);
}

static void show_line(const RunProgress *so_far, double left) {
    char line[256], forecast[64] = "";
    const long seconds = (long)left + 1;
    if (left >= 0)
        snprintf(forecast, sizeof forecast, ", about %ld:%02ld left for those queued", seconds / 60,
                 seconds % 60);
    snprintf(line, sizeof line,
             BEGIN_LINE "timing: %" PRIu64 " us simulated, %" PRIu64 " launch%s done%s" END_LINE,
             so_far->gpu_nanoseconds / 1000, so_far->ended_launches,
             so_far->ended_launches == 1 ? "" : "es", forecast);
    write_to_terminal(line);
    atomic_store(&is_line_shown, true);
}

void gs_parent_progress(const RunProgress *so_far) {
    static bool has_updated;
    static Forecast forecast;
    if (gs_clock_reach) gs_clock_reach(so_far->gpu_nanoseconds);
    if (!claimant) return;
    const double now = gs_host_seconds(),
                 left = so_far->given_warps ? forecast_left(&forecast, so_far, now) : -1;
    const bool is_due = now >= next_update;
    if (is_due) {
        has_updated = true;
        next_update = now + SECONDS_PER_UPDATE;
        end_if_orphaned();
        if (so_far->given_warps) suggest_sampling(now - forecast.began, left > 0 ? left : 0);
    }
    if (settings.terminal && (is_due || (has_updated && !atomic_load(&is_line_shown))))
        show_line(so_far, left);
}

void gs_parent_enter(void) {
    if (gs_clock_enter) gs_clock_enter();
}

void gs_parent_leave(uint64_t host_nanoseconds) {
    erase_line();
    if (!gs_clock_leave) return;
    gs_clock_reach(host_nanoseconds);
    gs_clock_leave();
}

uint32_t gs_parent_suspend(uint64_t nanoseconds) {
    erase_line();
    if (!gs_clock_suspend) return 0;
    gs_clock_reach(nanoseconds);
    return gs_clock_suspend();
}

void gs_parent_resume(uint32_t depth) {
    if (gs_clock_resume) gs_clock_resume(depth);
}

void gs_parent_idle(bool is_idle) {
    if (gs_clock_idle) gs_clock_idle(is_idle);
}
