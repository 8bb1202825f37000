// How programs are started: the device that they are shown, and where their output goes.
#pragma once

#include "api/program/protocol.h"

#include <gsim/gsim.h>
#include <stdatomic.h>
#include <sys/types.h>

struct gsim_recorder {
    Config config;
    int input, output, messages;
    const char *folder; // or NULL
    bool shows_progress, has_host_clock;
    uint32_t threads;
    gsim_launch_choice choice;
    gsim_code code;
    uint64_t instruction_limit;
    _Atomic(pid_t) child;
    atomic_bool was_signalled;
};

// Of a live run that is recorded. They point into the recorder.
bool gs_recording_settings(const gsim_recorder *recorder, LiveSettings *settings,
                           gsim_error *error);
