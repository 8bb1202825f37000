// Events, which read the GPU's clock.
#include "device/event.h"

#include "device/wait.h"

Status gs_event_create(Device *device, void **handle, unsigned flags) {
    REQUIRE(handle && flags <= EVENT_FLAGS, STATUS_BAD_VALUE);
    StreamEvent *event = *handle = gs_handle_create(&device->handles, HANDLE_EVENT, sizeof *event);
    REQUIRE(event, STATUS_NO_MEMORY);
    event->flags = flags;
    return STATUS_OK;
}

Status gs_event_destroy(Device *device, const void *handle) {
    FIND_EVENT(event, handle);
    gs_dependencies_free(&event->capture.last);
    gs_handle_destroy(&device->handles, HANDLE_EVENT, event);
    return STATUS_OK;
}

void gs_event_expect(Device *device, const void *handle, Edge edge) {
    StreamEvent *event = find_handle(device, HANDLE_EVENT, handle);
    if (!event) return;
    event->record = edge;
    event->capture.graph = NULL;
}

void gs_event_complete(Device *device, const void *handle, CommandId record, Time time) {
    StreamEvent *event = find_handle(device, HANDLE_EVENT, handle);
    if (!event || event->record.command != record) return;
    event->time = time;
    event->untimed_launches = device->queue.untimed_launches;
}

Edge gs_event_edge(const Device *device, const void *handle) {
    const StreamEvent *event = find_handle(device, HANDLE_EVENT, handle);
    return event ? event->record : (Edge){0};
}

Status gs_event_join_capture(StreamEvent *event, const Stream *stream) {
    event->capture.last.nodes.size = event->capture.last.ports.size = 0;
    return gs_capture_follow(&event->capture, &stream->capture);
}

bool gs_event_takes_triggers(const Device *device, const void *handle) {
    const StreamEvent *event = find_handle(device, HANDLE_EVENT, handle);
    return event && (event->flags & EVENT_UNTIMED);
}

Status gs_event_record_trigger(Device *device, const void *handle, const Stream *stream) {
    FIND_EVENT(event, handle);
    if (!stream->capture.graph)
        return gs_event_expect(device, handle, (Edge){stream->last_launch, EDGE_TRIGGER}),
               STATUS_OK;
    TRY(gs_event_join_capture(event, stream));
    event->capture.last.ports.data[0] = PORT_TRIGGER;
    return STATUS_OK;
}

Graph *gs_event_capture(const Device *device, const StreamEvent *event) {
    Graph *graph = find_handle(device, HANDLE_GRAPH, event->capture.graph);
    return graph && graph->is_capturing ? graph : NULL;
}

Status gs_event_wait(Device *device, const void *handle) {
    FIND_EVENT(event, handle);
    REQUIRE(!gs_event_capture(device, event),
            gs_capture_spoil(event->capture.graph, STATUS_CAPTURED_EVENT));
    return gs_wait(device, (Edges){&event->record, 1});
}

Status gs_event_query(Device *device, const void *handle) {
    FIND_EVENT(event, handle);
    REQUIRE(!gs_event_capture(device, event),
            gs_capture_spoil(event->capture.graph, STATUS_CAPTURED_EVENT));
    return gs_query(device, (Edges){&event->record, 1});
}

static const StreamEvent *find_timed(const Device *device, const void *handle) {
    const StreamEvent *event = find_handle(device, HANDLE_EVENT, handle);
    return event && event->record.command && !(event->flags & EVENT_UNTIMED) ? event : NULL;
}

Status gs_event_elapsed(Device *device, float *milliseconds, const void *start_handle,
                        const void *end_handle) {
    REQUIRE(milliseconds, STATUS_BAD_VALUE);
    REQUIRE(find_timed(device, start_handle) && find_timed(device, end_handle), STATUS_BAD_HANDLE);
    const Edge records[] = {gs_event_edge(device, start_handle), gs_event_edge(device, end_handle)};
    TRY(gs_query(device, (Edges){records, COUNT_OF(records)}));
    const StreamEvent *start = find_timed(device, start_handle),
                      *end = find_timed(device, end_handle);
    REQUIRE(start && end, STATUS_BAD_HANDLE);
    if (start->untimed_launches != end->untimed_launches)
        gs_device_warn(device, "the program times launches that were not chosen, which take no "
                               "time: the figures that it gets from events are too low");
    *milliseconds = (float)((double)(int64_t)(end->time - start->time) / NANOSECOND / 1e6);
    return STATUS_OK;
}
