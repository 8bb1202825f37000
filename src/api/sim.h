// A simulation's settings, which each run copies.
#pragma once

#include "api/program/protocol.h"
#include "api/program/repeated_input.h"
#include "report/results.h"
#include "sched/engine.h"
#include "trace/reader.h"

enum { MAX_OBSERVERS = 16 };

typedef struct Observer {
    uint32_t kinds;
    gsim_observer call;
    void *user;
} Observer;

// Of the two runs of a comparison, the first shows its output and the second saves its files.
typedef enum Round { ROUND_ONLY, ROUND_FIRST, ROUND_SECOND } Round;

typedef struct gsim_sim {
    Config config;
    const Trace *trace;                   // or the first program's
    gsim_program programs[MOST_PROGRAMS]; // that share the GPU
    uint32_t program_count;
    EngineOptions options;
    bool cold, keeps_blocks;
    gsim_progress progress;
    void *progress_user;
    double progress_from, progress_to;
    uint32_t observer_count;
    Observer observers[MAX_OBSERVERS];

    // Of a live run, which has no trace.
    gsim_recorder *recorder;
    char *const *command;    // of a program
    const char *launch_path; // or of bare PTX
    Round round;
    RepeatedInput *input; // in a comparison
    int exit_status;
    uint64_t checked_samples;
} Sim;

// For a live run, whose options name the count of threads.
LiveSettings gs_live_settings(const Sim *sim);
Results *gs_run_ptx(Sim *sim, gsim_error *error);
Results *gs_run_program(Sim *sim, gsim_error *error);

// In each of these, its options name the count of threads. Of a shared GPU, `programs` is a mask of
// those that are to run.
gsim_run *gs_run_start(const Sim *sim, uint32_t programs, gsim_error *error);
Results *gs_run_shared(const Sim *sim, gsim_error *error);
