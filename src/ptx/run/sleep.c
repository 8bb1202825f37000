#include "ptx/run/sleep.h"

#include "ptx/run/executor.h"

#include <stdlib.h>

// Lanes at a barrier or at a warp-wide instruction wait for those that poll.
static bool has_other_work(const RunningWarp *warp) {
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state != PATH_AT_BARRIER && path->state != PATH_GATHERING &&
            path->state != PATH_BLOCKED)
            return true;
    return false;
}

// Looking at a turn takes long, so only some are looked at. NULL for the others.
static const Looping *idle_loop(const RunningWarp *warp, uint64_t idle_turns) {
    if (!idle_turns || !warp || !warp->loops || !warp->at || warp->halt != HALT_FOR_ANSWER)
        return NULL;
    const Looping *loop = &warp->loops[lowest_bit(warp->in_hand.mask)];
    return loop->idle_turns && loop->endless_since >= loop->idle_since &&
                   loop->idle_turns % divide_up(idle_turns, 2) == 0
               ? loop
               : NULL;
}

static void note_reads(PollState *poll_state, HomeAccess *access) {
    const uint32_t size = element_bytes(access->form), count = element_count(access->form);
    const uint8_t *last = NULL;
    // The tries at a lock are kept, since they slow its holder and decide who is next.
    poll_state->has_all_reads &=
        !access->form.operation || ((const Instruction *)access->instruction)->poll == POLL_WAIT;
    FOR_EACH_BIT (lane, access->mask) {
        if (access->memory[lane] == last) continue;
        Polled watch = {.memory = last = access->memory[lane], .size = size * count};
        for (uint32_t i = 0; i < count; i++)
            write_bytes(watch.seen + (size_t)i * size, lane_results(access, lane)[i], size);
        put_bytes(&poll_state->sleeper.watches, &watch, sizeof watch);
    }
}

// A loop that counts its turns must really take them.
static bool has_same_registers(RunningWarp *warp, const Code *code) {
    uint64_t hash = 1;
    for (size_t i = 0; i < code->words_per_warp; i++)
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U + warp->registers[i];
    const bool is_same = hash == warp->poll_state->registers;
    warp->poll_state->registers = hash;
    return is_same;
}

typedef struct SleepRequest {
    Watches *watches;
    Sleeper *sleeper;
} SleepRequest;

static bool start_watching(void *details, gsim_error *error) {
    (void)error;
    const SleepRequest *sleep_request = details;
    gs_watches_add(sleep_request->watches, sleep_request->sleeper);
    return true;
}

static void fall_asleep(PollState *poll_state, View *view) {
    SleepRequest *sleep_request = gs_view_post(view, start_watching, sizeof *sleep_request);
    if (!sleep_request) return;
    *sleep_request = (SleepRequest){&view->all->watches, &poll_state->sleeper};
    poll_state->sleeper.sm = view->number - view->all->homes;
    poll_state->sleeper.is_asleep = poll_state->has_slept = true;
}

uint32_t gs_finish_and_watch(HomeAccess *access, const Code *code, View *view) {
    RunningWarp *warp = access->warp;
    const uint64_t idle_turns = view->all->watches.idle_turns;
    const Looping *loop = idle_loop(warp, idle_turns);
    if (warp && warp->poll_state) warp->poll_state->has_slept = false;
    if (!loop) return gs_access_finish(access);
    if (!warp->poll_state) warp->poll_state = calloc(1, sizeof *warp->poll_state);
    PollState *poll_state = warp->poll_state;
    if (!poll_state) return view_fail(view), gs_access_finish(access);
    if (poll_state->turn != loop->turn_began_at) {
        poll_state->turn = loop->turn_began_at;
        poll_state->sleeper.watches.size = poll_state->signature = 0;
        poll_state->has_all_reads = true;
    }
    // Reads of shared memory are in the signature too, and nothing watches those.
    poll_state->has_all_reads &= warp->signature == poll_state->signature;
    note_reads(poll_state, access);
    const uint32_t changed = gs_access_finish(access);
    poll_state->signature = warp->signature;
    if (poll_state->sleeper.watches.failed)
        view_fail(view);
    else if (poll_state->has_all_reads && warp->signature == loop->signature &&
             warp->writes == loop->writes && !warp->awaited && !has_other_work(warp) &&
             has_same_registers(warp, code) && loop->idle_turns >= idle_turns)
        fall_asleep(poll_state, view);
    return changed;
}
