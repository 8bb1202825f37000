// One run, live or of a trace: a command processor, watched to make results and a recording.
#pragma once

#include "commands/commands.h"
#include "report/results.h"
#include "trace/writer.h"

typedef struct Simulation Simulation;

// All of it is copied.
typedef struct SimulationSettings {
    const Config *config;
    // With the count of threads settled. Its observer gets events that name the results' kernels,
    // and count cycles from the first launch.
    EngineOptions options;
    bool cold, keeps_blocks;
    const char *name; // for the results' host.trace_path
    // If not NULL, it gets each command once that and all before it have ended, the warnings and
    // the config. It stays the caller's, who adds the kernels and finishes it afterwards.
    TraceWriter *writer;
    CommandHooks hooks;
} SimulationSettings;

Simulation *gs_simulation_create(const SimulationSettings *settings, gsim_error *error);
CommandProcessor *gs_simulation_commands(Simulation *simulation);
// For one that was made with no writer, before its first command or warning.
void gs_simulation_record(Simulation *simulation, TraceWriter *writer);
// Adds it to the results and the recording. Returns false if they have that text already.
bool gs_simulation_warn(Simulation *simulation, const char *text);
// A kernel has written just outside an allocation. The run goes on, and fails its check.
void gs_simulation_note_stray_write(Simulation *simulation, const char *text);
// The program has been told this option's value and may size itself by it, so a replay under
// another value warns. gpu.sms always counts as told.
void gs_simulation_show(Simulation *simulation, const char *key);
// Brought up to the present, or NULL for want of memory. They stay the simulation's.
Results *gs_simulation_results(Simulation *simulation, gsim_error *error);
// Frees the simulation, and gives its results with wall time and profile, or NULL. Drain first:
// commands that have not ended, end as failed.
Results *gs_simulation_finish(Simulation *simulation, gsim_error *error);
// Accepts NULL. It calls the `ended` hook of commands that have not ended.
void gs_simulation_free(Simulation *simulation);
