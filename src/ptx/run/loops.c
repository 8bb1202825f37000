// Watches loops for turns that achieve nothing. Such lanes give way to the warp's others, which may
// hold what they wait for, and if all do it for ever that is a deadlock.
#include "ptx/run/executor.h"

enum {
    // Loop turns after which a path gives way in any case, lest it be waiting in a way not
    // recognised.
    MOST_WATCHFUL_TURNS = 4096,
    MOST_TURNS = 1 << 22,
    // Without a timing model, this keeps warps whose loops read what others write roughly in step.
    WATCHFUL_TURNS_IN_A_ROW = 8,
};

static Looping *looping_of(const Executor *executor, const Path *path) {
    return &executor->warp->loops[lowest_bit(path->mask)];
}

void gs_start_spinning(Executor *executor, Path *path) {
    path->state = PATH_SPINNING;
    looping_of(executor, path)->writes = executor->writes;
    executor->warp->attempt.header = NULL;
    executor->warp->turns = 0;
}

bool gs_attempt_failed(Executor *executor, Path *path) {
    const BasicBlock *header = &executor->code->blocks.items[path->block];
    const Attempt last = executor->warp->attempt;
    Attempt attempt = {header, path->mask, executor->writes, 0, executor->cycle};
    for (uint32_t i = 0; i < header->carried.count; i++)
        FOR_EACH_BIT (lane, path->mask)
            attempt.state = attempt.state * 0x9E3779B97F4A7C15U +
                            value_of(executor, header->carried.items[i], lane);
    const bool failed = last.header == header && last.mask == attempt.mask &&
                        last.writes == attempt.writes && last.state == attempt.state;
    executor->warp->attempt = attempt;
    if (failed && header->repeats_exactly)
        looping_of(executor, path)->endless_since = last.began_at;
    if (executor->observer) executor->observer->attempt(executor, failed);
    return failed;
}

void gs_go_round_loop(Executor *executor, Path *path) {
    RunningWarp *warp = executor->warp;
    Looping *loop = looping_of(executor, path);
    const uint64_t signature = warp->signature;
    const bool sees_the_same =
        signature && signature == loop->signature && loop->writes == executor->writes;
    const bool is_attempt = warp->attempt.header == &executor->code->blocks.items[path->block] &&
                            !warp->attempt.header->carried.count;
    if (sees_the_same && !loop->idle_turns) loop->idle_since = loop->turn_began_at;
    loop->idle_turns = sees_the_same ? loop->idle_turns + 1 : 0;
    loop->last_idle_at = loop->turn_began_at;
    loop->turn_began_at = executor->cycle;
    loop->signature = signature;
    loop->writes = executor->writes;
    warp->turns += signature ? MOST_TURNS / MOST_WATCHFUL_TURNS : 1;
    executor->has_listened |= !signature && warp->turns >= MOST_TURNS;
    if ((sees_the_same && !is_attempt) || warp->turns >= MOST_TURNS)
        gs_start_spinning(executor, path);
    executor->gave_way |= signature && ++warp->watchful_turns % WATCHFUL_TURNS_IN_A_ROW == 0;
    executor->progress += !signature && !warp->attempt.header;
    warp->signature = 0;
}
