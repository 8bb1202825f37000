// Plays the part of a trace's program: submits its commands, and makes its calls and waits.
#pragma once

#include "run/tally.h"
#include "trace/replay.h"

// One program. Start with the trace and any share, and zeroes.
typedef struct Player {
    const Trace *trace;
    Share share;
    Allowance allowance;
    uint32_t next;       // of the commands
    bool has_begun_next; // its calls have been charged, and it may be waiting in it

    // Only on a GPU that is shared, where each program has a host of its own.
    HostClock host;
    struct Submitted *submitted; // for each of its commands
    bool has_launched;
} Player;

// Start with the players, and zeroes.
typedef struct Playback {
    Player players[MOST_PROGRAMS];
    uint32_t count;
    Simulation *simulation;
    uint64_t operations; // of all launches
    const Command *failed;
} Playback;

static inline bool is_shared(const Playback *playback) {
    return playback->players[0].share.programs;
}

// Whether it fits on the GPU.
bool gs_check_launch(const Config *config, const Command *command, gsim_error *error);
// Makes the simulation, with every launch and warning in its results. The trace must be whole, and
// the settings' hooks are filled in here.
bool gs_playback_begin(Playback *playback, SimulationSettings settings, gsim_error *error);
// Gives STEP_MORE, STEP_DONE or STEP_FAILED.
Step gs_playback_step(Playback *playback, gsim_error *error);
bool gs_playback_is_done(const Playback *playback);
// The number of the command that is that one of the results' kernels.
CommandId gs_playback_command_of(const Playback *playback, size_t kernel);

// shared_playback.c. The first raises, and the second gives STEP_STILL too.
void gs_prepare_sharing(Playback *playback);
Step gs_play_together(Playback *playback, gsim_error *error);

// warnings.c: the recording's, and those of timing it under these settings.
void gs_warn_of_replay(Simulation *simulation, const Trace *trace, const char *settings);
