// Graphs of work. An instantiated graph is a copy, whose nodes remember those they were made from.
// Graphs and nodes come as the program gave them, and are checked here.
#pragma once

#include "device/queue.h"
#include "device/stream.h"

// Numbered as in CUDA.
typedef enum NodeType {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_GRAPH,
    NODE_EMPTY,
    NODE_WAIT,
    NODE_RECORD,
    NODE_ALLOCATE = 10,
    NODE_FREE
} NodeType;

typedef struct GraphNode {
    struct Graph *graph;
    const struct GraphNode *original;
    NodeType type;
    Work work;
    Dependencies dependencies;
    Bytes followers; // a list of those that depend on it
    bool is_disabled;
    // For a walk of the graph.
    struct GraphNode *copy;
    size_t visits; // to its dependencies
    bool is_done, is_followed;
    Order order;
} GraphNode;

typedef struct Graph {
    Bytes nodes;  // a list
    Bytes copies; // of a clone: which node it made of each original, by the original's address
    bool is_capturing;
    bool is_spoilt; // by a call that its capture does not allow
    CaptureMode capture_mode;
    pthread_t capturer;

    bool uses_node_priority; // and not that of the stream which it is launched in
    Order last_launch;
} Graph;

typedef struct NodeList {
    GraphNode *const *nodes;
    const uint8_t *ports; // or NULL if all are PORT_END
    size_t count;
} NodeList;

// Of two edges from one node, the stricter stays.
Status gs_dependencies_add(Dependencies *dependencies, const GraphNode *node, EdgePort port);
void gs_dependencies_free(Dependencies *dependencies);

Status gs_graph_create(Device *device, Graph **graph);
Status gs_graph_clone(Device *device, Graph **clone, const Graph *graph);
// Launches that have been submitted go on.
Status gs_graph_destroy(Device *device, Graph *graph);
// Ends every stream's part in the capture of this graph.
void gs_capture_leave(Device *device, const Graph *graph);
// These two take over what the work owns, even on failure.
Status gs_graph_add(Device *device, GraphNode **added, Graph *graph, NodeList after, Work *work);
Status gs_node_replace(Device *device, GraphNode *node, Work *work);
Status gs_node_destroy(Device *device, GraphNode *node);
Status gs_graph_connect(Device *device, Graph *graph, GraphNode *from, GraphNode *to,
                        EdgePort port);
Status gs_graph_disconnect(Device *device, Graph *graph, GraphNode *from, GraphNode *to);
// NULL if the graph has no copy of that node.
GraphNode *gs_graph_find_copy(const Device *device, const Graph *graph, const GraphNode *original);
// With a copy of the launch's parameters, and a clone of any graph.
Status gs_work_copy(Device *device, Work *copy, const Work *work);

// Numbered as in CUDA.
typedef enum UpdateResult { UPDATE_DONE, UPDATE_OTHER_SHAPE = 2, UPDATE_OTHER_TYPE } UpdateResult;
// Launches that have been submitted stay as they were.
Status gs_graph_update(Device *device, Graph *executable, const Graph *graph, UpdateResult *result);

// graph_launch.c. The flags are CUDA's.
Status gs_graph_instantiate(Device *device, Graph **executable, const Graph *graph, uint64_t flags);
void gs_warn_of_start_port(Device *device);
// As gs_queue_work.
Status gs_queue_graph(Device *device, Graph *graph, Origin origin, Order *order);

// submit.c
Status gs_graph_launch(Device *device, Graph *executable, Stream *stream);
