// Instantiating a graph, and turning each launch of it into commands.
#include "device/graph.h"
#include "device/memory.h"

enum { INSTANTIATE_DEVICE_LAUNCH = 4, INSTANTIATE_NODE_PRIORITY = 8, INSTANTIATE_FLAGS = 15 };

// Lists the node after those of its ancestors that are not listed yet. `path` is room for the way
// to them.
static Status list_with_ancestors(GraphNode *last, Bytes *path, Bytes *sorted) {
    REQUIRE(gs_list_add(path, last), STATUS_NO_MEMORY);
    while (path->size) {
        GraphNode *node = list_at(path, list_count(path) - 1);
        if (node->visits == list_count(&node->dependencies.nodes)) {
            node->is_done = true;
            path->size -= sizeof(void *);
            REQUIRE(gs_list_add(sorted, node), STATUS_NO_MEMORY);
            continue;
        }
        GraphNode *before = list_at(&node->dependencies.nodes, node->visits++);
        if (before->is_done) continue;
        REQUIRE(!before->visits, STATUS_BAD_VALUE);
        REQUIRE(gs_list_add(path, before), STATUS_NO_MEMORY);
    }
    return STATUS_OK;
}

// Lists the nodes in the order in which they were added, as far as their dependencies allow. Fails
// on a cycle.
static Status sort_nodes(const Graph *graph, Bytes *sorted) {
    const Bytes *nodes = &graph->nodes;
    for (size_t i = 0; i < list_count(nodes); i++) {
        GraphNode *node = list_at(nodes, i);
        node->is_done = node->is_followed = false;
        node->visits = 0;
    }
    Bytes path = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; !status && i < list_count(nodes); i++)
        if (!((GraphNode *)list_at(nodes, i))->is_done)
            status = list_with_ancestors(list_at(nodes, i), &path, sorted);
    gs_bytes_free(&path);
    return status;
}

// A root follows the graph's start, and any other node follows that through its dependencies.
static Status gather_order(Device *device, GraphNode *node, const Order *start) {
    const Dependencies *after = &node->dependencies;
    if (!after->nodes.size) return gs_order_copy(&node->order, start);
    node->order.size = 0;
    for (size_t i = 0; i < list_count(&after->nodes); i++) {
        GraphNode *before = list_at(&after->nodes, i);
        const EdgePort port = before->is_disabled ? PORT_END : after->ports.data[i];
        before->is_followed |= port == PORT_END;
        if (port == PORT_START || port == PORT_PROGRAMMATIC_START) gs_warn_of_start_port(device);
        TRY(port == PORT_END
                ? gs_order_join(device, &node->order, &before->order)
                : gs_order_add(device, &node->order,
                               (Edge){edges_of(&before->order).items[0].command, EDGE_TRIGGER}));
    }
    return STATUS_OK;
}

void gs_warn_of_start_port(Device *device) {
    gs_device_warn(device, "work that waits for a kernel's blocks to start is held until they have "
                           "triggered or ended");
}

// NOLINTBEGIN(misc-no-recursion): a graph may hold graphs

static Status queue_nodes(Device *device, const Graph *graph, Origin origin,
                          bool uses_node_priority, Order *order);

static Status queue_node(Device *device, GraphNode *node, Origin origin, bool uses_node_priority) {
    if (node->is_disabled) return STATUS_OK;
    if (node->work.graph)
        return queue_nodes(device, node->work.graph, origin, uses_node_priority, &node->order);
    Work work = {0};
    if (uses_node_priority) origin.priority = node->work.launch.attributes.priority;
    if (node->work.memory)
        node->work.memory->is_in_use = !node->work.frees_memory;
    else
        TRY(gs_work_copy(device, &work, &node->work));
    return gs_queue_work(device, &work, origin, &node->order);
}

static Status queue_nodes(Device *device, const Graph *graph, Origin origin,
                          bool uses_node_priority, Order *order) {
    Bytes sorted = {0};
    Status status = sort_nodes(graph, &sorted);
    for (size_t i = 0; !status && i < list_count(&sorted); i++) {
        status = gather_order(device, list_at(&sorted, i), order);
        if (!status) status = queue_node(device, list_at(&sorted, i), origin, uses_node_priority);
    }
    if (!status && sorted.size) order->size = 0;
    for (size_t i = 0; !status && i < list_count(&sorted); i++) {
        const GraphNode *node = list_at(&sorted, i);
        if (!node->is_followed) status = gs_order_join(device, order, &node->order);
    }
    gs_bytes_free(&sorted);
    return status;
}

// NOLINTEND(misc-no-recursion)

Status gs_queue_graph(Device *device, Graph *graph, Origin origin, Order *order) {
    REQUIRE(gs_device_start(device), device->fault);
    gs_device_charge(device, CALL_GRAPH_LAUNCH);
    origin.route = ROUTE_GRAPH;
    TRY(gs_order_join(device, order, &graph->last_launch));
    TRY(queue_nodes(device, graph, origin, graph->uses_node_priority, order));
    return gs_order_copy(&graph->last_launch, order);
}

Status gs_graph_instantiate(Device *device, Graph **executable, const Graph *graph,
                            uint64_t flags) {
    REQUIRE(find_handle(device, HANDLE_GRAPH, graph) && flags <= INSTANTIATE_FLAGS,
            STATUS_BAD_VALUE);
    if (flags & INSTANTIATE_DEVICE_LAUNCH)
        return gs_device_lacks(device, "launching a graph from the device");
    Bytes sorted = {0};
    const Status status = sort_nodes(graph, &sorted);
    gs_bytes_free(&sorted);
    if (status) return status;
    TRY(gs_graph_clone(device, executable, graph));
    (*executable)->uses_node_priority = flags & INSTANTIATE_NODE_PRIORITY;
    return STATUS_OK;
}
