// How gsim and the stand-in CUDA library, in the program that it starts, talk to each other:
// through files in a private folder, which the program's environment names.
#pragma once

#include "sched/engine.h"

#include <gsim/gsim.h>

#define ENV_FOLDER "GSIM_RUN_FOLDER"

#define SETTINGS_FILE "settings" // locked for as long as someone waits for the run
#define CLAIM_FILE "claim"       // made by the first process to give the GPU work
#define JOURNAL_FILE "journal"   // a recording's index so far; the recorder makes it
#define GROWING_FILE "growing"   // the trace so far
#define TRACE_FILE "trace"       // there once it is whole
#define RESULTS_FILE "results"   // the same
// The first reason that the run is lost, as a gsim_error. It starts as zeroes, so that it has its
// room even once the disk is full.
#define ERROR_FILE "error"

// All that a live run depends on, besides the program.
typedef struct LiveSettings {
    EngineOptions options; // with the count of threads settled, and no observer
    bool cold, keeps_blocks, records, has_host_clock, suggests_sampling;
    gsim_launch_choice choice;
    gsim_code code;
    uint64_t instruction_limit;
    const char *terminal; // on which to show progress, or NULL
    const char *warning;  // for the run to give, or NULL
    Config config;        // last, since it does not travel as bytes
} LiveSettings;

// sim.c: turns a count of 0 threads into the default.
bool gs_settle_threads(EngineOptions *options, gsim_error *error);

// settings_file.c. A policy that is neither built in nor a plug-in's cannot cross to the program,
// and the default takes its place. This names the first such that is chosen, or gives NULL.
const char *gs_policy_left_behind(const Config *config);
bool gs_settings_send(const LiveSettings *settings, const char *path, gsim_error *error);
// Loads the plug-ins. The texts go in the arena.
bool gs_settings_receive(LiveSettings *settings, const char *path, Arena *arena, gsim_error *error);

// results_file.c
bool gs_results_send(const gsim_results *results, const char *path, gsim_error *error);
// Into results that have only their config.
bool gs_results_receive(gsim_results *results, const char *path, gsim_error *error);

// process.c: with all that is in it.
void gs_remove_folder(const char *folder);
