// Plays a trace's commands on a GPU, each launch as soon as those that it follows have ended.
#pragma once

#include "api/gpu.h"
#include "report/results.h"

typedef struct PlayedLaunch {
    const Command *command;
    uint32_t result; // its place among the results' kernels
    enum { LAUNCH_WAITING, LAUNCH_RUNNING, LAUNCH_ENDED } state;
} PlayedLaunch;

typedef struct Playback {
    Gpu *gpu;
    const Trace *trace;
    Results *results; // errors are raised on its arena
    VECTOR(PlayedLaunch) launches;
    uint32_t oldest; // that has not ended
    const Command *next_copy;
    PlayedLaunch *in_slot[KERNEL_SLOTS];
} Playback;

Playback gs_playback_start(Gpu *gpu, const Trace *trace, Results *results);
// Runs for a moment of the host's time. Returns false once every launch has ended.
bool gs_playback_step(Playback *playback);
uint64_t gs_playback_issued(const Playback *playback);
