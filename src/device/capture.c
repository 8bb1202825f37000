// Capturing a stream's work into a graph.
#include "device/graph.h"
#include "device/stream.h"

Status gs_capture_follow(Capture *follower, const Capture *leader) {
    follower->graph = leader->graph;
    for (size_t i = 0; i < list_count(&leader->last.nodes); i++)
        TRY(gs_dependencies_add(&follower->last, list_at(&leader->last.nodes, i),
                                leader->last.ports.data[i]));
    return STATUS_OK;
}

// A programmatic launch has an edge of that kind from each kernel before it.
Status gs_capture_add(Device *device, Capture *capture, Work *work) {
    Dependencies *last = &capture->last;
    Attributes *attributes = &work->launch.attributes;
    for (size_t i = 0; i < list_count(&last->nodes); i++) {
        const GraphNode *before = find_handle(device, HANDLE_NODE, list_at(&last->nodes, i));
        if (attributes->is_programmatic && before && before->work.kind == WORK_KERNEL)
            last->ports.data[i] = PORT_TRIGGER;
        if (work->kind != WORK_KERNEL) last->ports.data[i] = PORT_END;
    }
    attributes->is_programmatic = false;
    memset((void *)attributes->trigger_events, 0, sizeof attributes->trigger_events);
    GraphNode *node = NULL;
    const NodeList after = {(GraphNode **)last->nodes.data, last->ports.data,
                            list_count(&last->nodes)};
    TRY(gs_graph_add(device, &node, capture->graph, after, work));
    last->nodes.size = last->ports.size = 0;
    return gs_dependencies_add(last, node, PORT_END);
}

Status gs_capture_begin(Device *device, Stream *stream, CaptureMode mode) {
    REQUIRE(stream && mode <= CAPTURE_RELAXED, STATUS_BAD_VALUE);
    REQUIRE(stream != device->legacy_stream, STATUS_IN_CAPTURE);
    REQUIRE(!stream->capture.graph, STATUS_BAD_STATE);
    TRY(gs_graph_create(device, &stream->capture.graph));
    stream->began_capture = stream->capture.graph->is_capturing = true;
    stream->capture.graph->capture_mode = mode;
    stream->capture.graph->capturer = pthread_self();
    device->captures++;

    return STATUS_OK;
}

static void mark_followed(const Device *device, const Dependencies *dependencies) {
    for (size_t i = 0; i < list_count(&dependencies->nodes); i++) {
        GraphNode *node = find_handle(device, HANDLE_NODE, list_at(&dependencies->nodes, i));
        if (node) node->is_followed = true;
    }
}

// Whether the stream that began the capture follows all that the others have put in it.
static bool is_joined(const Device *device, const Stream *origin) {
    const Bytes *nodes = &origin->capture.graph->nodes;
    for (size_t i = 0; i < list_count(nodes); i++)
        ((GraphNode *)list_at(nodes, i))->is_followed = false;
    mark_followed(device, &origin->capture.last);
    for (size_t i = list_count(nodes); i--;) {
        const GraphNode *node = list_at(nodes, i);
        if (node->is_followed) mark_followed(device, &node->dependencies);
    }
    for (size_t i = 0; i < list_count(&device->streams); i++) {
        const Capture *other = &((const Stream *)list_at(&device->streams, i))->capture;
        for (size_t n = 0;
             other->graph == origin->capture.graph && n < list_count(&other->last.nodes); n++) {
            const GraphNode *node =
                find_handle(device, HANDLE_NODE, list_at(&other->last.nodes, n));
            if (node && !node->is_followed) return false;
        }
    }
    return true;
}

static bool is_this_threads(const Graph *graph) {
    return pthread_equal(graph->capturer, pthread_self());
}

Status gs_capture_end(Device *device, Stream *stream, Graph **ended) {
    REQUIRE(stream && ended, STATUS_BAD_VALUE);
    Graph *graph = stream->capture.graph;
    REQUIRE(graph, STATUS_BAD_STATE);
    *ended = NULL;
    REQUIRE(stream->began_capture, gs_capture_spoil(graph, STATUS_CAPTURE_UNMATCHED));
    REQUIRE(graph->capture_mode == CAPTURE_RELAXED || is_this_threads(graph),
            gs_capture_spoil(graph, STATUS_CAPTURE_OF_OTHER_THREAD));
    if (graph->is_spoilt || !is_joined(device, stream)) {
        const Status status = graph->is_spoilt ? STATUS_CAPTURE_SPOILT : STATUS_CAPTURE_UNJOINED;
        return gs_graph_destroy(device, graph), status;
    }
    graph->is_capturing = false;
    gs_capture_leave(device, graph);
    return GIVE(ended, graph);
}

Status gs_capture_spoil(Graph *graph, Status status) {
    graph->is_spoilt = true;
    return status;
}

typedef bool (*Objection)(const Stream *capturing, CaptureMode mode);

static Status spoil_all(Device *device, Objection objects, CaptureMode mode, Status refusal) {
    Status status = STATUS_OK;
    for (size_t i = 0; device->captures && i < list_count(&device->streams); i++) {
        const Stream *stream = list_at(&device->streams, i);
        if (stream->capture.graph && objects(stream, mode))
            status = gs_capture_spoil(stream->capture.graph, refusal);
    }
    return status;
}

static bool objects_to_legacy(const Stream *capturing, CaptureMode mode) {
    (void)mode;
    return !(capturing->flags & STREAM_NON_BLOCKING);
}

static bool objects_to_unsafe(const Stream *capturing, CaptureMode mode) {
    const Graph *graph = capturing->capture.graph;
    return is_this_threads(graph)
               ? mode != CAPTURE_RELAXED && graph->capture_mode != CAPTURE_RELAXED
               : mode == CAPTURE_GLOBAL && graph->capture_mode == CAPTURE_GLOBAL;
}

static bool objects_always(const Stream *capturing, CaptureMode mode) {
    (void)capturing, (void)mode;
    return true;
}

Status gs_capture_allow_stream(Device *device, const Stream *stream, bool is_captured) {
    Graph *graph = stream->capture.graph;
    if (stream == device->legacy_stream)
        return spoil_all(device, objects_to_legacy, CAPTURE_GLOBAL, STATUS_CAPTURE_OF_LEGACY);
    if (graph && !is_captured) return gs_capture_spoil(graph, STATUS_IN_CAPTURE);
    return graph && graph->is_spoilt ? STATUS_CAPTURE_SPOILT : STATUS_OK;
}

Status gs_capture_allow_unsafe(Device *device, CaptureMode mode) {
    return spoil_all(device, objects_to_unsafe, mode, STATUS_IN_CAPTURE);
}

Status gs_capture_allow_device_wait(Device *device) {
    return spoil_all(device, objects_always, CAPTURE_GLOBAL, STATUS_IN_CAPTURE);
}
