// The command processor's state, for the files that make it up and for whoever watches it.
//
// All of the chip can know of something one lookahead after it happened, and nothing that starts
// takes effect sooner. So while the chip is busy, what happens at time t is dealt with when the
// engine has paused at t + lookahead.
#pragma once

#include "commands/card.h"
#include "commands/commands.h"

// All are required.
typedef struct CommandWatcher {
    void *user;
    // Must point the command's texts at copies that last. It is called again for a launch that has
    // become a failed one.
    void (*submitted)(void *user, Task *task);
    // A launch or a copy.
    void (*started)(void *user, Task *task);
    // A launch's blocks are done, and its slot is about to be freed.
    void (*drained)(void *user, const Task *task);
    // What a launch or a copy has counted.
    void (*counted)(void *user, const Task *task, const Counters *counters);
    void (*ended)(void *user, const Task *task);
    // In order of submission, once it and all before it have ended.
    void (*retired)(void *user, const Task *task);
    // The chip has failed, and is about to be destroyed.
    void (*lost_chip)(void *user);
    // After each step. It may set the processor's `look_at`. Returns false to fail the run.
    bool (*stepped)(void *user, gsim_error *error);
} CommandWatcher;

typedef struct HostClock {
    Time time;
    uint32_t calls[HOST_CALL_COUNT]; // since the last command
    // The last failed queries, as far as they asked the same with no other call between them.
    uint64_t asked;
    uint32_t repeats;
} HostClock;

struct CommandProcessor {
    // Set these, leave the rest as zeroes, and call gs_commands_open.
    const Config *config;
    EngineOptions options;
    bool is_cold;
    CommandHooks hooks;
    CommandWatcher watcher;
    Sampler sampler;

    Gpu gpu;
    Card card;
    Time lookahead, core_period;
    TaskGraph graph;
    HostClock host;
    TaskQueue launches, copies[COPY_PATHS]; // that wait for a slot or an engine
    Task *in_slot[KERNEL_SLOTS], *copying[COPY_PATHS];
    Fifo preloads;
    Time next_node_at; // the soonest that a graph's next launch can place a block
    uint32_t parked;
    uint64_t submitted_warps, ended_warps; // of launches
    CommandId last_ended;                  // since the host last waited, or 0
    bool is_unsettled;                     // a held task has interrupted gs_settle_tasks
    Time look_at;                          // no step goes past it
    Time written_at; // the host may have written memory up to this time of the chip's
    bool is_repeatable;
    gsim_error failure; // unless its status is GSIM_OK, there is no chip
};

// Close it even if this fails.
bool gs_commands_open(CommandProcessor *processor, gsim_error *error);
void gs_commands_close(CommandProcessor *processor);

static inline bool has_failed(const CommandProcessor *processor) {
    return processor->failure.status != GSIM_OK;
}

static inline bool is_sampling(const CommandProcessor *processor) {
    return processor->sampler.classes.width > 0;
}

// commands.c, for host.c.
typedef struct Goal {
    Edges edges; // it stops once they are met
    Time before; // and does nothing from this time on
} Goal;

Step gs_commands_step(CommandProcessor *processor, const Goal *goal, gsim_error *error);
// Launches are running, none of which can get anywhere, and nothing else is about to happen.
bool gs_commands_are_stuck(const CommandProcessor *processor);
// Adds it at the host's present time, with the calls since the last one. NULL for want of memory.
Task *gs_commands_add(CommandProcessor *processor, const Command *command, void *work);
// Once the failure has been cleared.
bool gs_commands_build_chip(CommandProcessor *processor, gsim_error *error);

// chip_tasks.c, for commands.c.
void gs_end_task(CommandProcessor *processor, Task *task, Time time, const gsim_error *failure);
// As gs_commands_fail. `blamed`, if not NULL, gets the failure as its reason.
void gs_fail_tasks(CommandProcessor *processor, Task *blamed, const gsim_error *failure);
// The failure of the commands that were not to blame.
extern const gsim_error gs_after_fault;
void gs_retire_tasks(CommandProcessor *processor);
void gs_empty_queues(CommandProcessor *processor);
// When the engine must next pause, as far as is known, or NEVER.
Time gs_next_pause(const CommandProcessor *processor);
// Deals with all that is due at the engine's present time. Gives STEP_MORE, STEP_HELD or
// STEP_FAILED.
Step gs_settle_tasks(CommandProcessor *processor);
bool gs_chip_is_busy(const CommandProcessor *processor);

// host.c.
// For playback: charges the calls that a recorded command lists.
void gs_commands_charge_all(CommandProcessor *processor, const uint32_t calls[HOST_CALL_COUNT]);
