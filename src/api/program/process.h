// A program that runs on the stand-in CUDA libraries, and the folder in which they leave its
// results and its trace. These raise on its arena.
#pragma once

#include "api/program/recorder.h"
#include "trace/reader.h"

typedef struct Process {
    gsim_recorder *recorder;
    char *const *command;
    int input;      // its standard input
    bool is_silent; // its output is thrown away
    Arena arena;
    char *folder;
    int libraries; // the stand-ins' folder, open
    int lock;      // on the settings
    int exit_status;
    bool records, shows_progress, was_cut_short;
    Trace *trace; // what it has recorded so far; the caller closes it
    int journal;
    uint64_t journal_offset;
} Process;

static inline Process process_of(gsim_recorder *recorder, char *const command[]) {
    return (Process){recorder,        command,    recorder->input,
                     .libraries = -1, .lock = -1, .journal = -1};
}

// Fills in the settings' terminal, warning and host clock.
void gs_process_start(Process *process, LiveSettings *settings);
// Returns whether it has ended, and raises if that leaves no whole run. `options` are waitpid's.
bool gs_process_wait(Process *process, int options);
// Adds the launches that have come to its trace.
void gs_process_read_journal(Process *process);
const char *gs_process_file(Process *process, const char *name);
// Does not raise.
void gs_process_clean_up(Process *process);
