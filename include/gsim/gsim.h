/* libgsim: cycle-level simulation of CUDA programs. examples/minimal.c shows the usual order,
 * and docs/library.md the headers beside this one.
 *
 * A function that takes a gsim_error returns false or NULL on failure, and fills it in. Handles are
 * independent of each other, and any thread may use one that no other thread is changing. The
 * functions that free a handle accept NULL. */
#ifndef GSIM_GSIM_H
#define GSIM_GSIM_H

#include <gsim/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define GSIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* In place of a number that there is none of. */
#define GSIM_NONE UINT32_MAX

GSIM_API const char *gsim_version(void);
/* The CPUs that this process may use. */
GSIM_API uint32_t gsim_host_cpus(void);

/* ---- The hardware ---- */

typedef struct gsim_config gsim_config;

/* From a .cfg file, or a built-in one, such as h100, h100-base, h200 or a100. */
GSIM_API gsim_config *gsim_config_load(const char *file_or_name, gsim_error *error);
/* Applies another file or built-in config on top. A file that names a policy of your own is read
 * this way, once the config knows that policy. A failure leaves the config as it was. */
GSIM_API bool gsim_config_read(gsim_config *config, const char *file_or_name, gsim_error *error);
/* Adds the policies of a shared library (policy.h), which then stays loaded. */
GSIM_API bool gsim_config_load_plugin(gsim_config *config, const char *path, gsim_error *error);
/* The path of a plug-in that has no effect, since no option names any of its policies; or NULL. */
GSIM_API const char *gsim_config_idle_plugin(const gsim_config *config);
GSIM_API gsim_config *gsim_config_copy(const gsim_config *config, gsim_error *error);
/* For example ("l2.size", "25 MiB"). Rules that span options are checked when the config is used.
 */
GSIM_API bool gsim_config_set(gsim_config *config, const char *key, const char *value,
                              gsim_error *error);
/* Checks them now. */
GSIM_API bool gsim_config_check(const gsim_config *config, gsim_error *error);
/* In bytes, MHz, ns or cycles. Fails for an option that names a policy. */
GSIM_API bool gsim_config_get(const gsim_config *config, const char *key, uint64_t *value,
                              gsim_error *error);

typedef struct gsim_option {
    const char *key, *meaning;   /* these last as long as the config */
    char value[400], range[400]; /* as text; gsim_config_set reads the value */
} gsim_option;

/* Lists every option, those of policies too. False once `index` is past the last. */
GSIM_API bool gsim_config_option(const gsim_config *config, size_t index, gsim_option *option);
/* The silicon that the config, or its base, has been compared with. Empty if none. */
GSIM_API const char *gsim_config_checked_against(const gsim_config *config);
/* A Markdown table of every option, with its value, range and meaning. */
GSIM_API void gsim_config_print(const gsim_config *config, FILE *stream);
/* A table of the peak rate of each level, and which of them starve others. */
GSIM_API void gsim_config_print_peaks(const gsim_config *config, FILE *stream);
GSIM_API void gsim_config_free(gsim_config *config);

/* ---- Traces ---- */

typedef struct gsim_trace gsim_trace;

/* Checks the whole file. Several runs may share one open trace. */
GSIM_API gsim_trace *gsim_trace_open(const char *path, gsim_error *error);
/* The SM count of the device that the recorded program was shown, or 0 if that is unknown. */
GSIM_API uint32_t gsim_trace_sms(const gsim_trace *trace);
/* Those that failed too. */
GSIM_API size_t gsim_trace_launch_count(const gsim_trace *trace);
/* Fails if a launch was refused, faulted or wrote out of bounds when it was recorded. */
GSIM_API bool gsim_trace_check_launches(const gsim_trace *trace, gsim_error *error);
GSIM_API void gsim_trace_print_info(const gsim_trace *trace, FILE *stream);
/* As text: each launch's operations, and the paths of its first `most_blocks` blocks. */
GSIM_API bool gsim_trace_dump(const gsim_trace *trace, uint64_t most_blocks, FILE *stream,
                              gsim_error *error);
GSIM_API void gsim_trace_close(gsim_trace *trace);

/* ---- Running and recording programs ---- */

typedef struct gsim_recorder gsim_recorder;

/* `config` is the device that programs run on. It is copied. They run in processes of their own,
 * which load its plug-ins, but lack policies from gsim_config_add_policy: a recording then runs
 * under the default policy, and says so in its warnings. */
GSIM_API gsim_recorder *gsim_recorder_create(const gsim_config *config, gsim_error *error);
/* Where the program's standard output goes. By default, to this process's. */
GSIM_API void gsim_recorder_set_output(gsim_recorder *recorder, int descriptor);
/* The same for its standard input, and for its standard error with gsim's warnings. */
GSIM_API void gsim_recorder_set_input(gsim_recorder *recorder, int descriptor);
GSIM_API void gsim_recorder_set_error_output(gsim_recorder *recorder, int descriptor);
/* The folder that the program runs in, which must outlive the recorder. By default, this one. */
GSIM_API void gsim_recorder_set_folder(gsim_recorder *recorder, const char *folder);
/* A run that takes longer than this is worth sampling. */
#define GSIM_LONG_RUN_SECONDS 600
/* Lets a program that waits for the GPU show progress, if this process's standard error is a
 * terminal, and suggest sampling there, terminal or not, if the run is going to be long. */
GSIM_API void gsim_recorder_set_shows_progress(gsim_recorder *recorder, bool shows_progress);
/* The program's own clocks then show simulated time for its calls to CUDA, and none of gsim's. */
GSIM_API void gsim_recorder_set_host_clock(gsim_recorder *recorder, bool host_clock);
/* For recording. It changes no byte of a trace. 0, the default, is up to the CPUs available. */
GSIM_API void gsim_recorder_set_threads(gsim_recorder *recorder, uint32_t threads);

/* Which launches to time and record. The others still execute. All zeroes is every launch. */
typedef struct gsim_launch_choice {
    const char *kernel; /* a POSIX extended expression for the mangled or demangled name */
    bool first_only;    /* only each kernel's first launch */
    bool wait_for_profiler_start; /* only between cudaProfilerStart and cudaProfilerStop */
    uint64_t skip, count;         /* of the launches that pass those tests; a count of 0 is all */
    bool kill;                    /* end the program once `count` is reached */
    bool drop_others;             /* do not execute the others, whose outputs are then missing */
} gsim_launch_choice;

GSIM_API bool gsim_recorder_choose(gsim_recorder *recorder, const gsim_launch_choice *choice,
                                   gsim_error *error);
/* By default a kernel's machine code runs, and its PTX only where that cannot be done. With
 * GSIM_CODE_BOTH nothing is timed: a launch executes both ways, and fails if memory then differs.
 */
typedef enum gsim_code { GSIM_CODE_ANY, GSIM_CODE_SASS, GSIM_CODE_PTX, GSIM_CODE_BOTH } gsim_code;
GSIM_API void gsim_recorder_set_code(gsim_recorder *recorder, gsim_code code);
/* A launch faults once its warps have run this many instructions. 0, the default, is no limit. */
GSIM_API void gsim_recorder_set_instruction_limit(gsim_recorder *recorder, uint64_t limit);
/* Runs the NULL-terminated `command` on the stand-in CUDA runtime, and writes its trace to `path`.
 * Succeeds if there is a trace, even if the program failed. `exit_status` gets the program's, or
 * 128 plus the signal that ended it, or 0 if it never ran. If it crashes, the launches that
 * had finished go to NAME.partial.gtrace beside NAME.gtrace, and this fails. */
GSIM_API bool gsim_recorder_run(gsim_recorder *recorder, char *const command[], const char *path,
                                int *exit_status, gsim_error *error);
/* The same without waiting: the trace grows as the program runs, and gsim_sim_run waits for the
 * rest of it. Only one thread may use it, and the recorder and `command` must last, until
 * gsim_recorder_finish. That waits for the program, and must come before the trace is closed. */
GSIM_API gsim_trace *gsim_recorder_start(gsim_recorder *recorder, char *const command[],
                                         gsim_error *error);
GSIM_API bool gsim_recorder_finish(gsim_trace *trace, int *exit_status, gsim_error *error);
/* Runs bare PTX as a launch file says (docs/bare-ptx.md), and records every launch. It fails, after
 * writing the trace, if a launch faults or an output differs from its samples. One such call can
 * run in a process at a time. */
GSIM_API bool gsim_recorder_run_ptx(gsim_recorder *recorder, const char *launch_path,
                                    const char *trace_path, uint64_t *checked_samples,
                                    gsim_error *error);
/* Passes a signal to the program that is running, or cancels bare PTX. Safe in a signal
 * handler. */
GSIM_API void gsim_recorder_signal(gsim_recorder *recorder, int signal_number);
GSIM_API void gsim_recorder_free(gsim_recorder *recorder);

/* ---- Timing ---- */

typedef struct gsim_sim gsim_sim;
typedef struct gsim_results gsim_results;

#define GSIM_MAX_THREADS 1024
/* In place of a kernel's index: the whole run. */
#define GSIM_TOTAL SIZE_MAX

typedef enum gsim_sync {
    GSIM_SYNC_WINDOW, /* workers meet once per shortest link latency */
    GSIM_SYNC_CYCLE   /* workers meet every core cycle */
} gsim_sync;

/* Called on the thread that runs the simulation, many times a second. Return false to cancel. */
typedef bool (*gsim_progress)(void *user, double fraction_done);

/* Copies the config. The trace must stay open. Fails if a kernel cannot fit on an SM. */
GSIM_API gsim_sim *gsim_sim_create(const gsim_config *config, const gsim_trace *trace,
                                   gsim_error *error);
/* A live run: each gsim_sim_run runs the NULL-terminated `command` inside the simulation, as the
 * recorder says, and writes no trace. Both must outlive the simulation. A run succeeds if there are
 * results, even if the program or a launch failed. It cannot be observed or go in steps, and a
 * policy of your own must come from a plug-in. Its fraction done is always 0. */
GSIM_API gsim_sim *gsim_sim_create_live(gsim_recorder *recorder, char *const command[],
                                        gsim_error *error);
/* The same for bare PTX, which runs in this process with any policy, and fails as
 * gsim_recorder_run_ptx does. */
GSIM_API gsim_sim *gsim_sim_create_ptx(gsim_recorder *recorder, const char *launch_path,
                                       gsim_error *error);

/* One of the programs that use a GPU at once. */
#define GSIM_MAX_PROGRAMS 4
typedef struct gsim_program {
    const gsim_trace *trace;
    const char *name; /* for the results */
    uint32_t sms;     /* that are its own; or 0 for all programs, which then share every SM */
} gsim_program;

/* Each run times each of 2 to 4 traces alone on the whole GPU, and then all at once, with their
 * first launches together. The traces and the names must outlive the simulation. It cannot be cold
 * or sampled, or go in steps. */
GSIM_API gsim_sim *gsim_sim_create_shared(const gsim_config *config, const gsim_program *programs,
                                          size_t count, gsim_error *error);
/* Of the last run, as from gsim_recorder_run and gsim_recorder_run_ptx. */
GSIM_API int gsim_sim_exit_status(const gsim_sim *sim);
GSIM_API uint64_t gsim_sim_checked_samples(const gsim_sim *sim);
/* Empty every cache before each kernel. */
GSIM_API void gsim_sim_set_cold(gsim_sim *sim, bool cold);
/* Also counts stalls and latencies, by line too, and takes samples over time. That changes no other
 * result, and takes longer. */
GSIM_API void gsim_sim_set_detail(gsim_sim *sim, bool detail);
/* Keeps when and where each block ran, for a timeline, up to this many. */
#define GSIM_MAX_TIMELINE_BLOCKS 1000000
GSIM_API void gsim_sim_set_keep_blocks(gsim_sim *sim, bool keep);

/* Times a part of the launches and of their blocks, and estimates the rest, so that the 95%
 * interval is within `width` of the cycles on each side, where 0.02 is 2%. 0, the default, times
 * everything. docs/sampling.md says how. */
#define GSIM_USUAL_SAMPLE_WIDTH 0.02
GSIM_API void gsim_sim_set_sampling(gsim_sim *sim, double width);

/* None of these changes a result. 0 threads, the default, is up to the CPUs available. */
GSIM_API void gsim_sim_set_threads(gsim_sim *sim, uint32_t threads);
GSIM_API void gsim_sim_set_sync(gsim_sim *sim, gsim_sync sync);
GSIM_API void gsim_sim_set_profile(gsim_sim *sim, bool profile);
GSIM_API void gsim_sim_set_progress(gsim_sim *sim, gsim_progress progress, void *user);
/* To test exactness: random window lengths and unit order (0 is off), and no skipping of idle
 * cycles. */
GSIM_API void gsim_sim_set_shuffle(gsim_sim *sim, uint64_t seed);
GSIM_API void gsim_sim_set_step_every_cycle(gsim_sim *sim, bool every_cycle);

/* Times the whole trace or program on a fresh GPU. May be called again. */
GSIM_API gsim_results *gsim_sim_run(gsim_sim *sim, gsim_error *error);
/* Runs on one thread and then on two or more, and returns the second run with the comparison. A
 * program gets the same standard input both times, and only its first output is passed on. */
GSIM_API gsim_results *gsim_sim_compare(gsim_sim *sim, gsim_error *error);
/* Runs once, and then again with each main resource doubled. Returns the first run, with the gains.
 * A program gets the same standard input each time, and only its first output is passed on. */
GSIM_API gsim_results *gsim_sim_what_if(gsim_sim *sim, gsim_error *error);
GSIM_API void gsim_sim_free(gsim_sim *sim);

/* ---- A run in steps ---- */

/* Where a run stops never changes its results. After GSIM_CANCELLED it can go on; after any other
 * failure, every step fails in the same way. */
typedef struct gsim_run gsim_run;

/* A fresh GPU at cycle 0, with a copy of the simulation's settings. The trace must stay open. */
GSIM_API gsim_run *gsim_run_start(const gsim_sim *sim, gsim_error *error);
/* Until just before that core cycle, or the end. */
GSIM_API bool gsim_run_to_cycle(gsim_run *run, uint64_t cycle, gsim_error *error);
/* Stops one link latency after the kernel has ended, when all of the GPU can know of it. */
GSIM_API bool gsim_run_to_kernel_end(gsim_run *run, size_t kernel, gsim_error *error);
GSIM_API bool gsim_run_is_done(const gsim_run *run);
/* So far; the total's cycles are the present cycle. They belong to the run, and change with it. A
 * warp's instructions are counted as it enters each stretch of code without a branch. */
GSIM_API const gsim_results *gsim_run_results(const gsim_run *run);
/* Runs to the end, and frees the run whether or not that fails. */
GSIM_API gsim_results *gsim_run_finish(gsim_run *run, gsim_error *error);
GSIM_API void gsim_run_free(gsim_run *run);

/* ---- Results ---- */

/* Of the chosen policies together. */
#define GSIM_MAX_POLICY_COUNTERS 16

/* What counts a counter. Those of GSIM_PART_GPU exist only in total. */
typedef enum gsim_part {
    GSIM_PART_GPU,
    GSIM_PART_SM,
    GSIM_PART_SLICE,
    GSIM_PART_CHANNEL
} gsim_part;

/* Kernels are in launch order. An index past the end gives NULL, 0 or false. */
GSIM_API size_t gsim_results_kernel_count(const gsim_results *results);
GSIM_API const char *gsim_results_kernel_name(const gsim_results *results, size_t kernel);
GSIM_API uint64_t gsim_results_cycles(const gsim_results *results, size_t kernel);
/* Of the whole board. The counters whose names start with energy_ are its parts, in picojoules. */
GSIM_API double gsim_results_joules(const gsim_results *results, size_t kernel);
GSIM_API double gsim_results_watts(const gsim_results *results, size_t kernel);
/* Whether sampling has estimated any of those cycles. In any case it gives their 95% interval. */
GSIM_API bool gsim_results_interval(const gsim_results *results, size_t kernel, uint64_t *low,
                                    uint64_t *high);
/* False if there is no such counter. docs/counters.md lists them. */
GSIM_API bool gsim_results_counter(const gsim_results *results, size_t kernel, const char *name,
                                   uint64_t *value);
/* Over all kernels, in one SM, L2 slice or DRAM channel. False if that part does not count it. */
GSIM_API bool gsim_results_part_counter(const gsim_results *results, gsim_part part,
                                        uint32_t number, const char *name, uint64_t *value);
/* Lists this run's counters, those of its policies too. NULL once `index` is past the last. */
GSIM_API const char *gsim_results_counter_name(const gsim_results *results, size_t index);
/* Of a shared GPU: the cycles from a program's first launch to the end of its last, with the others
 * and alone. False if there is no such program. */
GSIM_API bool gsim_results_program(const gsim_results *results, size_t program, uint64_t *cycles,
                                   uint64_t *cycles_alone);
/* After gsim_sim_what_if: lists the resources, the best first, with the run's speedup if each is
 * doubled, or 0 if that run failed. NULL once `index` is past the last. */
GSIM_API const char *gsim_results_gain(const gsim_results *results, size_t index, double *speedup);
/* Fails if a launch was refused, faulted or wrote out of bounds. */
GSIM_API bool gsim_results_check_launches(const gsim_results *results, gsim_error *error);
/* Lists the reasons to doubt them. NULL once `index` is past the last. A live program has printed
 * these on its standard error. */
GSIM_API const char *gsim_results_warning(const gsim_results *results, size_t index);
/* False if the host's speed may have changed them, as when a program's threads race. */
GSIM_API bool gsim_results_are_repeatable(const gsim_results *results);
/* Whether every cycle count and counter is the same. */
GSIM_API bool gsim_results_equal(const gsim_results *a, const gsim_results *b);
/* False if gsim_sim_compare found a difference. */
GSIM_API bool gsim_results_match_serial(const gsim_results *results);
GSIM_API void gsim_results_print(const gsim_results *results, FILE *stream);
GSIM_API bool gsim_results_print_json(const gsim_results *results, FILE *stream, gsim_error *error);
/* The file appears under its name only once it is whole. */
GSIM_API bool gsim_results_save_json(const gsim_results *results, const char *path,
                                     gsim_error *error);
/* The same for a row per launch, a page, and Chrome's trace format. A page has more to show with
 * detail, and sets the results beside `baseline` unless that is NULL. */
GSIM_API bool gsim_results_save_csv(const gsim_results *results, const char *path,
                                    gsim_error *error);
GSIM_API bool gsim_results_save_html(const gsim_results *results, const gsim_results *baseline,
                                     const char *path, gsim_error *error);
GSIM_API bool gsim_results_save_timeline(const gsim_results *results, const char *path,
                                         gsim_error *error);
/* Markdown tables of every built-in counter and ratio. */
GSIM_API void gsim_print_counters(FILE *stream);
/* Reads the JSON back: its config, kernels and built-in counters. */
GSIM_API gsim_results *gsim_results_load_json(const char *path, gsim_error *error);
/* Fails, naming each, if the total or any kernel's launches together take more cycles than in
 * `baseline` by more than `tolerance`, where 0.02 is 2%. */
GSIM_API bool gsim_results_check_baseline(const gsim_results *results, const gsim_results *baseline,
                                          double tolerance, gsim_error *error);
/* The same for joules. It also fails if the baseline has none. */
GSIM_API bool gsim_results_check_energy(const gsim_results *results, const gsim_results *baseline,
                                        double tolerance, gsim_error *error);
/* Two results side by side, kernel by kernel, and the options that differ. */
GSIM_API bool gsim_results_print_beside(const gsim_results *results, const gsim_results *baseline,
                                        FILE *stream, gsim_error *error);
GSIM_API void gsim_results_free(gsim_results *results);

#ifdef __cplusplus
}
#endif

#endif
