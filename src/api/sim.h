// A simulation's settings, which each run copies.
#pragma once

#include "report/results.h"
#include "sched/engine.h"
#include "trace/reader.h"

enum { MAX_OBSERVERS = 16 };

typedef struct Observer {
    uint32_t kinds;
    gsim_observer call;
    void *user;
} Observer;

typedef struct gsim_sim {
    Config config;
    const Trace *trace;
    EngineOptions options;
    bool cold, keeps_blocks;
    gsim_progress progress;
    void *progress_user;
    double progress_from, progress_to;
    uint32_t observer_count;
    Observer observers[MAX_OBSERVERS + 1]; // the last is for the blocks
} Sim;

// Its options name the count of threads. Only a run that `may_restart` times a trace as it grows.
gsim_run *gs_run_start(const Sim *sim, bool may_restart, gsim_error *error);
