#include "common/progress.h"
#include "gsim-sweep/work.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Job {
    pid_t process; // 0 if it is free
    size_t point;
} Job;

static bool keep_going(void *user, double fraction_done) {
    (void)user, (void)fraction_done;
    return !was_interrupted();
}

static _Noreturn void be_job(const Work *work, size_t point, uint32_t threads, pid_t parent) {
    gsim_error error;
    // It must not run on beside the sweep that resumes after a kill.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILED);
    if (gsim_sweep_run_point(work->sweep, point, threads, keep_going, NULL, &error))
        _exit(EXIT_DONE);
    if (error.status != GSIM_CANCELLED) say("point %zu: %s", point, error.message);
    _exit(EXIT_FAILED);
}

static void start_job(const Work *work, Job *job, size_t point, uint32_t threads) {
    const pid_t parent = getpid(), child = fork();
    if (child == 0) be_job(work, point, threads, parent);
    if (child < 0)
        gsim_sweep_note_failure(work->sweep, point, "its process could not start");
    else
        *job = (Job){child, point};
}

// Returns whether it had ended.
static bool reap(const Work *work, Job *job, size_t *successes) {
    int status = 0;
    char reason[100];
    if (waitpid(job->process, &status, WNOHANG) == 0) return false;
    job->process = 0;
    *successes += status == 0;
    if (!WIFSIGNALED(status)) return true;
    snprintf(reason, sizeof reason, "its process was ended by a signal (%s)",
             strsignal(WTERMSIG(status)));
    gsim_sweep_note_failure(work->sweep, job->point, reason);
    return true;
}

// Whole points use CPUs best. Threads take up only those that there are too few points for.
bool run_locally(const Work *work) {
    enum { MOST_JOBS = 1024, PAUSE_MICROSECONDS = 2000 };
    static Job jobs[MOST_JOBS];
    const uint32_t cpus = gsim_host_cpus();
    size_t count = work->jobs      ? work->jobs
                   : work->threads ? (cpus + work->threads - 1) / work->threads
                                   : cpus;
    count = count < work->count ? count : work->count;
    const uint32_t threads = work->threads           ? work->threads
                             : count && count < cpus ? cpus / (uint32_t)count
                                                     : 1;
    size_t successes = 0;
    Progress progress = progress_start("sweeping");
    for (size_t started = 0, running = 1; running; usleep(PAUSE_MICROSECONDS)) {
        running = 0;
        for (Job *job = jobs; job < jobs + count && job < jobs + MOST_JOBS; job++) {
            if (job->process && !reap(work, job, &successes) && was_interrupted())
                kill(job->process, SIGTERM);
            while (!job->process && started < work->count && !was_interrupted())
                start_job(work, job, work->points[started++], threads);
            running += job->process != 0;
        }
        if (started) progress_update(&progress, (double)(started - running) / (double)work->count);
    }
    progress_end(&progress);
    return successes == work->count;
}
