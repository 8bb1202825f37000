// The command processor: runs a graph of commands on a chip, and keeps the host's simulated clock.
//
// Submitting only queues. The chip advances in the calls that return a Step, each for a moment of
// real time, and where those stop changes no result. One thread may use it at a time.
#pragma once

#include "gpu/gpu.h"
#include "power/meter.h"
#include "trace/source.h"

typedef struct CommandProcessor CommandProcessor;

typedef enum Performed {
    PERFORM_DONE,
    PERFORM_HELD,  // it stays running until gs_commands_release
    PERFORM_FAILED // with the error filled in; as after a kernel's fault
} Performed;

// The submitter's part. They are called from within this file's functions, with the engine paused,
// and must not call those. `work` is what was submitted with the command. Only `open` is required.
typedef struct CommandHooks {
    void *user;
    // A launch starts. Raises on the arena, which lasts until the launch has ended.
    WarpSource *(*open)(void *user, void *work, Command *launch, Arena *arena);
    // A mark's or a host function's turn has come, or a copy's last byte has moved. It is not
    // called if `work` is NULL.
    Performed (*perform)(void *user, void *work, CommandId id, gsim_error *error);
    // The engine has failed: whether this launch is the cause. It is asked of each that is running,
    // oldest first, until one is, and may reword the error. If none is, the oldest is blamed.
    bool (*is_to_blame)(void *user, void *work, WarpSource *source, gsim_error *error);
    // The last call for a command whose `work` is not NULL. `failure` is NULL if it completed.
    void (*ended)(void *user, void *work, Time time, const gsim_error *failure);
} CommandHooks;

typedef enum Step {
    STEP_DONE,
    STEP_MORE, // call again
    // Going on would pass the moment at which a held command should end. Release it, or if it does
    // not end by itself, call gs_commands_overtake.
    STEP_HELD,
    // Nothing can get anywhere until the host acts: releases a command, submits one, or writes what
    // a kernel waits for. If it never will, call gs_commands_give_up.
    STEP_STILL,
    // A fault, or want of memory. Every command has then ended as failed, and so does
    // each new one, until gs_commands_reset. A launch that fails becomes a failed launch.
    STEP_FAILED
} Step;

// ---- The host ----

// Moves the host's clock by the cost of one API call. Charge before submitting.
void gs_commands_charge(CommandProcessor *processor, HostCall call);
Time gs_commands_host_time(const CommandProcessor *processor);
// The command, with its edges and texts, is copied. It cannot start before the host's present time.
// Returns 0 for want of memory, and then no hook is called for it.
CommandId gs_commands_submit(CommandProcessor *processor, const Command *command, void *work,
                             gsim_error *error);
// For an EDGE_ALL_END to everything so far.
CommandId gs_commands_last(const CommandProcessor *processor);
// As far as the chip has been run. It costs nothing and advances nothing, so no result may hang on
// it, and neither may an edge: in a replay under another config, that might not be met.
bool gs_commands_are_met(const CommandProcessor *processor, Edges edges);

// ---- Advancing: call each until it gives STEP_DONE ----

// Until the edges are met. If the host had to wait, its clock moves there, plus host.wake_latency.
Step gs_commands_wait(CommandProcessor *processor, Edges edges, gsim_error *error);
// Up to the host's clock, and then says whether the edges are met. Do not charge for the call: a
// "no" moves the clock, by more with each one in a row. STEP_STILL is such a "no" too.
Step gs_commands_query(CommandProcessor *processor, Edges edges, bool *are_met, gsim_error *error);
// Up to the host's clock. That changes no result, and frees what has ended.
Step gs_commands_catch_up(CommandProcessor *processor, gsim_error *error);
// Until every command has ended, at the end of a run.
Step gs_commands_drain(CommandProcessor *processor, gsim_error *error);
// The same unasked, while the host may go on. Once the chip has passed the host's clock, that
// follows it, and the run is not repeatable.
Step gs_commands_advance(CommandProcessor *processor, gsim_error *error);

// ---- Commands that the submitter holds ----

// It ends at its proper time (a mark at once, a host function after host.function_latency), or at
// the chip's present time if it has been overtaken. Does nothing if it has already failed.
void gs_commands_release(CommandProcessor *processor, CommandId id);
// After STEP_HELD: lets the chip go on past that command. The run is then not repeatable.
void gs_commands_overtake(CommandProcessor *processor);

// ---- The rest ----

// Ends every command as failed, as STEP_FAILED does.
void gs_commands_fail(CommandProcessor *processor, const gsim_error *failure);
// The same after STEP_STILL, with a report of who waits for what.
void gs_commands_give_up(CommandProcessor *processor, gsim_error *error);
// Once every command has ended: empties the caches, and after a failure builds a new chip. Time and
// the results go on.
bool gs_commands_reset(CommandProcessor *processor, gsim_error *error);
// Kernels are not stuck until they have looked at memory again.
void gs_commands_note_host_writes(CommandProcessor *processor);
// Host threads have raced.
void gs_commands_note_race(CommandProcessor *processor);
// How far the chip has been run.
Time gs_commands_gpu_time(const CommandProcessor *processor);
// At that time, or the chip's if that is later. The chip must have caught up with it.
PowerState gs_commands_power(const CommandProcessor *processor, Time time);
// How far it has got with the launches that it has been given, in their warps.
typedef struct Backlog {
    uint64_t done, given;
} Backlog;
Backlog gs_commands_backlog(const CommandProcessor *processor);
// It stays at one address, and is all zeroes between a failure and a reset.
Gpu *gs_commands_gpu(CommandProcessor *processor);
