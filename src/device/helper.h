#pragma once

#include "device/state.h"

#include <fenv.h>
#include <signal.h>

// What new threads inherit. They must not take the program's signals, nor its rounding mode.
typedef struct ThreadState {
    sigset_t signals;
    fenv_t arithmetic;
} ThreadState;

// Threads that are started between these two begin with a clean state.
void gs_set_aside_thread_state(ThreadState *state);
void gs_restore_thread_state(const ThreadState *state);

// Starts a thread with every signal blocked.
Status gs_helper_start(Device *device, Helper *helper, void *(*body)(void *device));
void gs_helper_stop(Device *device, Helper *helper);
