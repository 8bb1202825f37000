// Plays a trace's commands on a GPU, each launch as soon as those that it follows have ended.
#pragma once

#include "api/gpu.h"
#include "report/results.h"

typedef struct PlayedLaunch {
    const Command *command;
    uint32_t command_number;
    uint32_t result; // its place among the results' kernels
    enum { LAUNCH_WAITING, LAUNCH_RUNNING, LAUNCH_ENDED } state;
} PlayedLaunch;

// Start with the first three members, and zeroes.
typedef struct Playback {
    Gpu *gpu;
    const Trace *trace;
    Results *results; // errors are raised on its arena
    VECTOR(PlayedLaunch) launches;
    uint32_t oldest;     // that has not ended
    uint64_t operations; // of those known
    uint32_t known_commands, next_copy;
    // Launches were timed one after another before a later one came that may overlap them.
    bool must_start_again;
    uint32_t in_slot[KERNEL_SLOTS]; // of `launches`
} Playback;

// Whether it fits on the GPU.
bool gs_check_launch(const Config *config, const Trace *trace, const Command *command,
                     gsim_error *error);
// Runs for a moment of the host's time. Returns false once every launch has ended, or it must start
// again and the trace is whole.
bool gs_playback_step(Playback *playback);
uint64_t gs_playback_issued(const Playback *playback);
