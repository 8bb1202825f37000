// Building, copying and changing graphs.
#include "device/graph.h"

#include "device/memory.h"

#define CHECK_GRAPH(graph) REQUIRE(find_handle(device, HANDLE_GRAPH, graph), STATUS_BAD_VALUE)

typedef struct NodeCopy {
    const GraphNode *original;
    GraphNode *copy;
} NodeCopy;

static Status append_dependency(Dependencies *dependencies, const GraphNode *node, EdgePort port) {
    REQUIRE(bytes_reserve(&dependencies->ports, 1) && gs_list_add(&dependencies->nodes, node),
            STATUS_NO_MEMORY);
    put_bytes(&dependencies->ports, &(uint8_t){(uint8_t)port}, 1);
    return STATUS_OK;
}

Status gs_dependencies_add(Dependencies *dependencies, const GraphNode *node, EdgePort port) {
    const size_t index = gs_list_find(&dependencies->nodes, node);
    if (index == dependencies->ports.size) return append_dependency(dependencies, node, port);
    if (port == PORT_END) dependencies->ports.data[index] = PORT_END;
    return STATUS_OK;
}

// Only the shorter of its two ends' lists is searched, since either can be as long as the graph.
static bool has_edge(const GraphNode *from, const GraphNode *to) {
    const bool looks_ahead = from->followers.size < to->dependencies.nodes.size;
    const Bytes *list = looks_ahead ? &from->followers : &to->dependencies.nodes;
    return gs_list_find(list, looks_ahead ? to : from) < list_count(list);
}

static Status add_edge(GraphNode *from, GraphNode *to, EdgePort port) {
    if (has_edge(from, to)) return gs_dependencies_add(&to->dependencies, from, port);
    REQUIRE(bytes_reserve(&from->followers, sizeof(void *)), STATUS_NO_MEMORY);
    TRY(append_dependency(&to->dependencies, from, port));
    gs_list_add(&from->followers, to);
    return STATUS_OK;
}

static bool remove_dependency(Dependencies *dependencies, const GraphNode *node) {
    const size_t index = gs_list_find(&dependencies->nodes, node);
    if (index == dependencies->ports.size) return false;
    gs_list_remove_at(&dependencies->nodes, index, sizeof(void *));
    gs_list_remove_at(&dependencies->ports, index, 1);
    return true;
}

void gs_dependencies_free(Dependencies *dependencies) {
    gs_bytes_free(&dependencies->nodes);
    gs_bytes_free(&dependencies->ports);
}

static int by_original(const void *first, const void *second) {
    const uint64_t a = address_of(((const NodeCopy *)first)->original),
                   b = address_of(((const NodeCopy *)second)->original);
    return (a > b) - (a < b);
}

void gs_capture_leave(Device *device, const Graph *graph) {
    device->captures--;
    for (size_t i = 0; i < list_count(&device->streams); i++) {
        Stream *stream = list_at(&device->streams, i);
        if (stream->capture.graph != graph) continue;
        stream->capture.graph = NULL;
        stream->began_capture = false;
        gs_dependencies_free(&stream->capture.last);
    }
}

// NOLINTBEGIN(misc-no-recursion): a graph may hold graphs

Status gs_graph_create(Device *device, Graph **graph) {
    TRY(GIVE(graph, gs_handle_create(&device->handles, HANDLE_GRAPH, sizeof(Graph))));
    return *graph ? STATUS_OK : STATUS_NO_MEMORY;
}

static void free_work(Device *device, Work *work) {
    release_work(device, work);
    if (work->graph) gs_graph_destroy(device, work->graph);
    if (work->memory) work->memory->users--;
    work->graph = NULL;
    work->memory = NULL;
}

static void free_node(Device *device, GraphNode *node) {
    free_work(device, &node->work);
    gs_dependencies_free(&node->dependencies);
    gs_bytes_free(&node->followers);
    gs_bytes_free(&node->order);
    gs_handle_destroy(&device->handles, HANDLE_NODE, node);
}

Status gs_graph_destroy(Device *device, Graph *graph) {
    CHECK_GRAPH(graph);
    if (graph->is_capturing) gs_capture_leave(device, graph);
    for (size_t i = 0; i < list_count(&graph->nodes); i++)
        free_node(device, list_at(&graph->nodes, i));
    gs_bytes_free(&graph->nodes);
    gs_bytes_free(&graph->copies);
    gs_bytes_free(&graph->last_launch);
    gs_handle_destroy(&device->handles, HANDLE_GRAPH, graph);
    return STATUS_OK;
}

Status gs_node_destroy(Device *device, GraphNode *node) {
    REQUIRE(find_handle(device, HANDLE_NODE, node), STATUS_BAD_VALUE);
    gs_list_remove(&node->graph->nodes, node);
    for (size_t i = 0; i < list_count(&node->followers); i++)
        remove_dependency(&((GraphNode *)list_at(&node->followers, i))->dependencies, node);
    for (size_t i = 0; i < list_count(&node->dependencies.nodes); i++)
        gs_list_remove(&((GraphNode *)list_at(&node->dependencies.nodes, i))->followers, node);
    free_node(device, node);
    return STATUS_OK;
}

static NodeType type_of(const Work *work) {
    static const NodeType types[] = {
        [WORK_NOTHING] = NODE_EMPTY, [WORK_KERNEL] = NODE_KERNEL, [WORK_TRANSFER] = NODE_COPY,
        [WORK_HOST] = NODE_HOST,     [WORK_GRAPH] = NODE_GRAPH,   [WORK_RECORD] = NODE_RECORD,
        [WORK_WAIT] = NODE_WAIT,     [WORK_FREE] = NODE_FREE};
    if (work->memory) return work->frees_memory ? NODE_FREE : NODE_ALLOCATE;
    return work->transfer.fill_bytes ? NODE_FILL : types[work->kind];
}

static bool belongs_to(const Device *device, const Graph *graph, const GraphNode *node) {
    return find_handle(device, HANDLE_NODE, node) && node->graph == graph;
}

// Only a kernel lets go early, and only another can wait for it from within.
static bool can_depend(const Device *device, const Graph *graph, const GraphNode *from,
                       EdgePort port, const Work *work) {
    return belongs_to(device, graph, from) && (port == PORT_END || from->type == NODE_KERNEL) &&
           (port == PORT_END || port == PORT_START || work->kind == WORK_KERNEL);
}

static EdgePort port_at(NodeList list, size_t index) {
    return list.ports ? list.ports[index] : PORT_END;
}

Status gs_graph_add(Device *device, GraphNode **added, Graph *graph, NodeList after, Work *work) {
    bool is_valid =
        find_handle(device, HANDLE_GRAPH, graph) && added && (after.nodes || !after.count);
    for (size_t i = 0; is_valid && i < after.count; i++)
        is_valid = can_depend(device, graph, after.nodes[i], port_at(after, i), work);
    GraphNode *node =
        is_valid ? gs_handle_create(&device->handles, HANDLE_NODE, sizeof *node) : NULL;
    if (!node) free_work(device, work);
    REQUIRE(node, is_valid ? STATUS_NO_MEMORY : STATUS_BAD_VALUE);
    *node = (GraphNode){.graph = graph, .type = type_of(work), .work = *work};
    put_bytes(&graph->nodes, (const void *)&node, sizeof(void *));
    for (size_t i = 0; i < after.count; i++) TRY(add_edge(after.nodes[i], node, port_at(after, i)));
    *added = node;
    return graph->nodes.failed ? STATUS_NO_MEMORY : STATUS_OK;
}

Status gs_node_replace(Device *device, GraphNode *node, Work *work) {
    if (!find_handle(device, HANDLE_NODE, node) || node->work.kind != work->kind)
        return free_work(device, work), STATUS_BAD_VALUE;
    free_work(device, &node->work);
    node->work = *work;
    return STATUS_OK;
}

Status gs_work_copy(Device *device, Work *copy, const Work *work) {
    const Bytes *parameters = &work->launch.parameters;
    *copy = *work;
    copy->graph = NULL;
    if (work->memory) work->memory->users++;

    if (work->graph) return gs_graph_clone(device, &copy->graph, work->graph);
    if (work->kind != WORK_KERNEL) return STATUS_OK;
    copy->launch.parameters.data = malloc(parameters->capacity);
    REQUIRE(copy->launch.parameters.data, STATUS_NO_MEMORY);
    memcpy(copy->launch.parameters.data, parameters->data, parameters->size);
    return STATUS_OK;
}

Status gs_graph_clone(Device *device, Graph **clone, const Graph *graph) {
    CHECK_GRAPH(graph);
    TRY(gs_graph_create(device, clone));
    for (size_t i = 0; i < list_count(&graph->nodes); i++) {
        GraphNode *node = list_at(&graph->nodes, i);
        Work work;
        TRY(gs_work_copy(device, &work, &node->work));
        TRY(gs_graph_add(device, &node->copy, *clone, (NodeList){0}, &work));
        node->copy->original = node;
        put_bytes(&(*clone)->copies, &(NodeCopy){node, node->copy}, sizeof(NodeCopy));
    }
    const Bytes *copies = &(*clone)->copies;
    REQUIRE(!copies->failed, STATUS_NO_MEMORY);
    if (copies->size)
        qsort(copies->data, copies->size / sizeof(NodeCopy), sizeof(NodeCopy), by_original);
    for (size_t i = 0; i < list_count(&graph->nodes); i++) {
        const GraphNode *node = list_at(&graph->nodes, i);
        const Dependencies *after = &node->dependencies;
        for (size_t d = 0; d < list_count(&after->nodes); d++)
            TRY(add_edge(((GraphNode *)list_at(&after->nodes, d))->copy, node->copy,
                         after->ports.data[d]));
    }
    return STATUS_OK;
}

// NOLINTEND(misc-no-recursion)

Status gs_graph_connect(Device *device, Graph *graph, GraphNode *from, GraphNode *to,
                        EdgePort port) {
    REQUIRE(from != to && belongs_to(device, graph, to) &&
                can_depend(device, graph, from, port, &to->work),
            STATUS_BAD_VALUE);
    return add_edge(from, to, port);
}

Status gs_graph_disconnect(Device *device, Graph *graph, GraphNode *from, GraphNode *to) {
    REQUIRE(belongs_to(device, graph, to) && remove_dependency(&to->dependencies, from),
            STATUS_BAD_VALUE);
    gs_list_remove(&from->followers, to);
    return STATUS_OK;
}

GraphNode *gs_graph_find_copy(const Device *device, const Graph *graph, const GraphNode *original) {
    if (!find_handle(device, HANDLE_GRAPH, graph) || !graph->copies.size) return NULL;
    const NodeCopy *found = bsearch(&(NodeCopy){.original = original}, graph->copies.data,
                                    graph->copies.size / sizeof *found, sizeof *found, by_original);
    // The copy may have been destroyed since.
    return found && belongs_to(device, graph, found->copy) && found->copy->original == original
               ? found->copy
               : NULL;
}

static bool has_same_edges(const GraphNode *node) {
    const Dependencies *own = &node->dependencies, *old = &node->copy->dependencies;
    if (own->ports.size != old->ports.size) return false;
    for (size_t i = 0; i < own->ports.size; i++)
        if (((GraphNode *)list_at(&own->nodes, i))->copy != list_at(&old->nodes, i) ||
            own->ports.data[i] != old->ports.data[i])
            return false;
    return true;
}

// Nodes are paired in the order in which they were added.
Status gs_graph_update(Device *device, Graph *executable, const Graph *graph,
                       UpdateResult *result) {
    CHECK_GRAPH(graph);
    CHECK_GRAPH(executable);
    REQUIRE(graph != executable, STATUS_BAD_VALUE);
    *result = UPDATE_OTHER_SHAPE;
    REQUIRE(executable->nodes.size == graph->nodes.size, STATUS_CANNOT_UPDATE);
    for (size_t i = 0; i < list_count(&graph->nodes); i++)
        ((GraphNode *)list_at(&graph->nodes, i))->copy = list_at(&executable->nodes, i);
    for (size_t i = 0; i < list_count(&graph->nodes); i++) {
        const GraphNode *node = list_at(&graph->nodes, i);
        if (node->type != node->copy->type) *result = UPDATE_OTHER_TYPE;
        REQUIRE(node->type == node->copy->type && has_same_edges(node), STATUS_CANNOT_UPDATE);
    }
    for (size_t i = 0; i < list_count(&graph->nodes); i++) {
        const GraphNode *node = list_at(&graph->nodes, i);
        free_work(device, &node->copy->work);
        TRY(gs_work_copy(device, &node->copy->work, &node->work));
    }
    *result = UPDATE_DONE;
    return STATUS_OK;
}
