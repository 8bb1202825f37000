#include "commands/tasks.h"

#include "base/heap.h"

#include <stdlib.h>

typedef struct QueueEntry {
    uint64_t rank;
    CommandId id;
    Task *task;
} QueueEntry;

static bool goes_before(const void *item, const void *other) {
    const QueueEntry *a = item, *b = other;
    return a->rank != b->rank ? a->rank < b->rank : a->id < b->id;
}

void gs_queue_push(TaskQueue *queue, uint64_t rank, Task *task) {
    heap_push(&queue->entries, &(QueueEntry){rank, task->id, task}, sizeof(QueueEntry),
              goes_before);
}

Task *gs_queue_first(const TaskQueue *queue) {
    return queue->entries.size ? ((const QueueEntry *)queue->entries.data)->task : NULL;
}

Task *gs_queue_pop(TaskQueue *queue) {
    Task *first = gs_queue_first(queue);
    if (first) heap_pop(&queue->entries, sizeof(QueueEntry), goes_before);
    return first;
}

Task *gs_task_find(const TaskGraph *graph, CommandId id) {
    if (id <= graph->dropped || id > graph->last) return NULL;
    return ((Task **)fifo_front(&graph->kept))[id - graph->dropped - 1];
}

static bool is_met(const TaskGraph *graph, const Task *target, EdgeKind kind) {
    return kind == EDGE_ALL_END   ? target->id <= graph->all_end
           : kind == EDGE_TRIGGER ? target->has_triggered
                                  : target->state == TASK_ENDED;
}

bool gs_edge_is_met(const TaskGraph *graph, Edge edge) {
    const Task *target = gs_task_find(graph, edge.command);
    return !target || is_met(graph, target, edge.kind == EDGE_ALL_END ? EDGE_ALL_END : EDGE_END);
}

void gs_task_schedule(TaskGraph *graph, Task *task, TaskState state, Time time) {
    task->state = state;
    task->due_at = max_u64(time, graph->now);
    gs_queue_push(&graph->due, task->due_at, task);
}

static void schedule_start(TaskGraph *graph, Task *task) {
    const Command *command = &task->command;
    const bool leaves_gap = command->kind == COMMAND_LAUNCH &&
                            command->launch.route == ROUTE_STREAM && task->launch_end;
    gs_task_schedule(graph, task, TASK_WAITING,
                     max_u64(task->due_at, leaves_gap ? task->launch_end + graph->gap : 0));
}

static void inherit_launch_end(Task *task, const Task *target, EdgeKind kind) {
    if (kind != EDGE_TRIGGER)
        task->launch_end = max_u64(task->launch_end,
                                   kind == EDGE_END ? target->launch_end : target->any_launch_end);
}

static void follow(const TaskGraph *graph, Task *task, Follower *link, Edge edge) {
    Task *target = gs_task_find(graph, edge.command);
    if (!target) return;
    if (edge.kind == EDGE_TRIGGER &&
        (graph->ignores_triggers || task->command.kind != COMMAND_LAUNCH ||
         target->command.kind != COMMAND_LAUNCH))
        edge.kind = EDGE_END;
    const bool was_met = is_met(graph, target, edge.kind),
               is_primary = edge.kind == EDGE_TRIGGER && target->state != TASK_ENDED;
    if (was_met) inherit_launch_end(task, target, edge.kind);
    if (was_met && !is_primary) return;
    task->unmet_edges += !was_met;
    task->primaries += is_primary;
    *link = (Follower){task, target->followers[edge.kind]};
    target->followers[edge.kind] = link;
}

Task *gs_task_add(TaskGraph *graph, const Command *command, Time not_before) {
    const uint32_t count = command->edges.count;
    Task *task = malloc(sizeof *task + count * (sizeof(Follower) + sizeof(Edge)));
    if (!task || !bytes_reserve(&graph->kept.bytes, sizeof(Task *))) return free(task), NULL;
    *task = (Task){*command, graph->last + 1, .due_at = not_before};
    Edge *edges = (Edge *)(task->links + count);
    task->command.edges.items = edges;
    for (uint32_t i = 0; i < count; i++)
        follow(graph, task, &task->links[i], edges[i] = command->edges.items[i]);
    fifo_push(&graph->kept, (const void *)&task, sizeof(Task *));
    graph->last++;
    return task;
}

void gs_task_await(TaskGraph *graph, Task *task) {
    if (!task->unmet_edges) schedule_start(graph, task);
}

static void meet_edges(TaskGraph *graph, const Task *target, EdgeKind kind) {
    for (const Follower *link = target->followers[kind]; link; link = link->next) {
        Task *task = link->task;
        inherit_launch_end(task, target, kind);
        if (!--task->unmet_edges && task->state == TASK_WAITING) schedule_start(graph, task);
    }
}

void gs_task_trigger(TaskGraph *graph, Task *task) {
    if (!task->has_triggered) meet_edges(graph, task, EDGE_TRIGGER);
    task->has_triggered = true;
}

void gs_task_end(TaskGraph *graph, Task *task, Time time) {
    task->state = TASK_ENDED;
    task->ended_at = time;
    if (task->command.kind == COMMAND_LAUNCH) task->launch_end = time;
    gs_task_trigger(graph, task);
    meet_edges(graph, task, EDGE_END);
}

static void drop_first(TaskGraph *graph) {
    free(gs_task_find(graph, graph->dropped + 1));
    fifo_pop(&graph->kept, sizeof(Task *));
    graph->dropped++;
}

Task *gs_task_retire(TaskGraph *graph) {
    while (graph->dropped < graph->all_end) {
        const Time launch_end = gs_task_find(graph, graph->dropped + 1)->any_launch_end;
        if (launch_end && launch_end + graph->gap > graph->now) break;
        drop_first(graph);
    }
    Task *task = gs_task_find(graph, graph->all_end + 1);
    if (!task || task->state != TASK_ENDED) return NULL;
    graph->all_end++;
    task->any_launch_end = graph->any_launch_end = max_u64(graph->any_launch_end, task->launch_end);
    meet_edges(graph, task, EDGE_ALL_END);
    return task;
}

void gs_tasks_free(TaskGraph *graph) {
    while (graph->dropped < graph->last) drop_first(graph);
    gs_bytes_free(&graph->kept.bytes);
    gs_bytes_free(&graph->due.entries);
}
