// Lets a warp sleep in a polling loop whose turns have become all alike. Otherwise a chain of n
// blocks that each wait for the one before would take n * n polls.
#pragma once

#include "ptx/run/warps.h"

typedef struct PollState {
    Sleeper sleeper;
    uint64_t turn;      // the cycle at which the one began whose reads are in `sleeper`
    uint64_t signature; // the warp's after the last of them
    bool has_all_reads; // of that turn, so far
    bool has_slept;     // since its last access was answered
    uint64_t registers; // a hash of them in an earlier turn
} PollState;

// As gs_access_finish. The warp may then be asleep.
uint32_t gs_finish_and_watch(HomeAccess *access, const Code *code, View *view);

static inline bool is_asleep(const RunningWarp *warp) {
    return warp->poll_state && warp->poll_state->sleeper.is_asleep;
}
