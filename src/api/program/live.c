// A live run, seen from outside: starts the program, waits for it, and takes its results.
#include "api/program/process.h"
#include "api/sim.h"
#include "base/host.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct LiveRun {
    const Sim *sim;
    Process process;
    int ending; // becomes readable when the program ends; negative on kernels before 5.3
    Results *results;
} LiveRun;

LiveSettings gs_live_settings(const Sim *sim) {
    return (LiveSettings){.config = sim->config,
                          .options = sim->options,
                          .cold = sim->cold,
                          .keeps_blocks = sim->keeps_blocks,
                          .choice = sim->recorder->choice,
                          .code = sim->recorder->code,
                          .instruction_limit = sim->recorder->instruction_limit};
}

static void wait_for_program(LiveRun *run) {
    enum { PAUSE_MILLISECONDS = 50, BLIND_PAUSE_MILLISECONDS = 2 };
    const Sim *sim = run->sim;
    Arena *arena = &run->process.arena;
    run->ending = (int)syscall(SYS_pidfd_open, atomic_load(&sim->recorder->child), 0);
    while (!gs_process_wait(&run->process, WNOHANG)) {
        struct pollfd awaited[] = {{run->ending, POLLIN, 0}, {.fd = -1}};
        if (sim->input) awaited[1] = gs_input_awaited(sim->input);
        poll(awaited, 2, run->ending >= 0 ? PAUSE_MILLISECONDS : BLIND_PAUSE_MILLISECONDS);
        if (awaited[1].revents && !gs_input_pass_on(sim->input, arena->error)) gs_reraise(arena);
        if (sim->progress && !sim->progress(sim->progress_user, 0))
            gs_raise(arena, GSIM_CANCELLED, "interrupted");
    }
}

static void describe_empty_run(void *results) {
    gs_results_describe_config(results);
}

static void name_program(void *context) {
    const LiveRun *run = context;
    run->results->host.trace_path = gs_results_keep(run->results, run->sim->command[0]);
}

static void take_results(LiveRun *run, double seconds) {
    const Sim *sim = run->sim;
    Arena *arena = &run->process.arena;
    const char *path = gs_process_file(&run->process, RESULTS_FILE);
    Results *results = run->results = malloc(sizeof(Results));
    if (!results) gs_raise_no_memory(arena);
    // These stand for a program that never used CUDA, and so has left none.
    *results = (Results){.config = sim->config,
                         .cold = sim->cold,
                         .has_detail = sim->options.detail,
                         .sample_width = sim->options.sample_width,
                         .is_repeatable = true,
                         .total = {.name = ""},
                         .host = {.threads = sim->options.threads,
                                  .barrier_every_cycle = sim->options.barrier_every_cycle,
                                  .wall_seconds = seconds}};
    const bool is_whole = access(path, F_OK) == 0 ? gs_results_receive(results, path, arena->error)
                                                  : gs_arena_try(&results->arena, arena->error,
                                                                 describe_empty_run, results);
    if (!is_whole || !gs_arena_try(&results->arena, arena->error, name_program, run))
        gs_reraise(arena);
}

static void run_program(void *context) {
    LiveRun *run = context;
    const Sim *sim = run->sim;
    Process *process = &run->process;
    LiveSettings settings = gs_live_settings(sim);
    process->is_silent = sim->round == ROUND_SECOND;
    if (sim->input && !gs_input_rewind(sim->input, &process->input, process->arena.error))
        gs_reraise(&process->arena);
    const double start = gs_host_seconds();
    gs_process_start(process, &settings);
    wait_for_program(run);
    take_results(run, gs_host_seconds() - start);
}

static bool check_that_all_can_cross(const Sim *sim, gsim_error *error) {
    const char *policy = gs_policy_left_behind(&sim->config);
    return !policy || FAIL(error, GSIM_BAD_INPUT,
                           "a live run takes place in the program's process, which lacks the "
                           "policy '%s': load it as a plug-in, or time a trace",
                           policy);
}

Results *gs_run_program(Sim *sim, gsim_error *error) {
    if (!check_that_all_can_cross(sim, error)) return NULL;
    LiveRun run = {sim, process_of(sim->recorder, sim->command), .ending = -1};
    const bool has_run = gs_arena_try(&run.process.arena, error, run_program, &run);
    if (run.ending >= 0) close(run.ending);
    gs_process_clean_up(&run.process);
    sim->exit_status = run.process.exit_status;
    if (has_run) return run.results;
    gsim_results_free(run.results);
    return NULL;
}
