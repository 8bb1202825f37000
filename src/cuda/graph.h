// Graphs of work. An instantiated graph is a copy, whose nodes remember those they were made from.
#pragma once

#include "cuda/work.h"

typedef struct GraphNode {
    struct Graph *graph;
    const struct GraphNode *original;
    enum cudaGraphNodeType type;
    Work work;
    Bytes dependencies; // a list
    bool is_disabled;
    // For a walk of the graph.
    struct GraphNode *copy;
    bool is_done;
    Order order;
} GraphNode;

typedef struct Graph {
    Bytes nodes; // a list
    bool is_capturing;
} Graph;

// Takes over what the work owns, even on failure.
cudaError_t gs_graph_add(cudaGraphNode_t *added, cudaGraph_t graph,
                         const cudaGraphNode_t *dependencies, size_t count, Work *work);
void gs_work_free(Work *work);
// NULL if the graph has no copy of that node.
GraphNode *gs_graph_find_copy(const void *graph, const void *original);
