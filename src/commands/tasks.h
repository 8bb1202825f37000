// The graph of the commands that are under way: who waits for whom, and whose time has come.
#pragma once

#include "base/fifo.h"
#include "sched/unit.h"
#include "trace/command.h"

typedef enum TaskState {
    TASK_WAITING, // for its edges, and then for `due_at`
    TASK_QUEUED,  // for a slot or a copy engine
    TASK_RUNNING, // on the chip
    TASK_HELD,    // by its submitter, and due to end at `due_at`
    TASK_PARKED,  // held beyond that
    TASK_OUTRUN,  // a launch that is done, and waits for its primaries to end
    TASK_ENDING,  // at `due_at`
    TASK_ENDED
} TaskState;

typedef struct Follower {
    struct Task *task;
    struct Follower *next;
} Follower;

// A command that has been submitted. Its edges lie behind `links`.
typedef struct Task {
    Command command;
    CommandId id;
    void *work;
    TaskState state;
    bool has_started, has_triggered, may_be_overtaken;
    uint32_t unmet_edges;
    uint32_t primaries;      // that it may start ahead of, and that have not ended
    uint32_t slot;           // of a running launch
    uint32_t row;            // the watcher's
    uint32_t skipped_blocks; // of a launch that has been counted; with any, its end is an estimate
    Cycle margin;            // of that: half of a 95% interval
    Time due_at, started_at, ended_at;
    // The last end of a launch among itself and all that it follows, and among all tasks up to it.
    // 0 if there is none.
    Time launch_end, any_launch_end;
    Follower *followers[EDGE_KIND_COUNT];
    Follower links[];
} Task;

// A heap that gives the lowest rank first, and among equals the oldest task.
typedef struct TaskQueue {
    Bytes entries;
} TaskQueue;

// Running out of memory is noted in the queue's entries.
void gs_queue_push(TaskQueue *queue, uint64_t rank, Task *task);
// NULL if it is empty.
Task *gs_queue_first(const TaskQueue *queue);
Task *gs_queue_pop(TaskQueue *queue);

// Start from zeroes, but for the first two members.
typedef struct TaskGraph {
    Time gap; // from a launch's end to the start of a stream's launch that follows it
    bool ignores_triggers;
    Time now;          // nothing starts or ends before this any more
    Fifo kept;         // a pointer to each task after the first `dropped`
    uint64_t dropped;  // so long ago that they hold nothing up
    CommandId all_end; // every task up to this one has ended
    CommandId last;
    Time any_launch_end; // up to `all_end`
    TaskQueue due;       // by `due_at`: those that wait for nothing else, and those that are to end
} TaskGraph;

// NULL for want of memory.
Task *gs_task_add(TaskGraph *graph, const Command *command, Time not_before);
// After adding it: it becomes due once its edges are met.
void gs_task_await(TaskGraph *graph, Task *task);
// NULL if it has been dropped, or never was.
Task *gs_task_find(const TaskGraph *graph, CommandId id);
bool gs_edge_is_met(const TaskGraph *graph, Edge edge);
// Gives it a state in which it waits for a time, which is at least the present.
void gs_task_schedule(TaskGraph *graph, Task *task, TaskState state, Time time);
void gs_task_trigger(TaskGraph *graph, Task *task);
// Meets the edges to it. Its dependents' `primaries` are left to the caller.
void gs_task_end(TaskGraph *graph, Task *task, Time time);
// The next task that has ended with all before it, or NULL. It lasts until the next call.
Task *gs_task_retire(TaskGraph *graph);
void gs_tasks_free(TaskGraph *graph);
