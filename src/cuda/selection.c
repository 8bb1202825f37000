// Chooses the launches to record. The others still execute.
#include "base/demangle.h"
#include "cuda/work.h"

#include <regex.h>
#include <unistd.h>

static uint64_t matched_launches;
static bool has_stopped, has_started;

static bool name_matches(const char *name) {
    static regex_t pattern;
    static bool is_compiled;
    if (!gs_session.choice.kernel) return true;
    // The recorder has checked that it compiles.
    if (!is_compiled && regcomp(&pattern, gs_session.choice.kernel, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    is_compiled = true;
    char *demangled = gs_demangle(name);
    // So that "^name$" works, the name is also tried without its parameters.
    const bool matches =
        regexec(&pattern, name, 0, NULL, 0) == 0 ||
        (demangled && (regexec(&pattern, demangled, 0, NULL, 0) == 0 ||
                       regexec(&pattern, gs_without_signature(demangled), 0, NULL, 0) == 0));
    free(demangled);
    return matches;
}

static bool has_enough(void) {
    return gs_session.choice.count && gs_session.recorded_launches >= gs_session.choice.count;
}

bool gs_choose_launch(Kernel *kernel) {
    const gsim_launch_choice *choice = &gs_session.choice;
    if (!gs_session.writer || has_enough() ||
        (choice->wait_for_profiler_start && (!has_started || has_stopped)))
        return false;
    if ((choice->first_only && kernel->was_chosen) || !name_matches(kernel->name)) return false;
    kernel->was_chosen = true;
    return matched_launches++ >= choice->skip;
}

void gs_after_recorded_launch(void) {
    gs_session.recorded_launches++;
    if (!gs_session.choice.kill || !has_enough()) return;
    gs_end_session();
    fflush(NULL);
    _exit(0);
}

cudaError_t cudaProfilerStart(void) {
    LOCK_SESSION();
    has_started = true;
    has_stopped = false;
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void) {
    LOCK_SESSION();
    has_stopped = true;
    return cudaSuccess;
}

ALSO_EXPORT(cudaProfilerStart, cuProfilerStart);
ALSO_EXPORT(cudaProfilerStop, cuProfilerStop);
