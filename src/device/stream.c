#include "device/stream.h"

#include "device/graph.h"
#include "device/transfer.h"
#include "device/wait.h"

int32_t gs_clamp_priority(int32_t priority) {
    return priority > LEAST_PRIORITY      ? LEAST_PRIORITY
           : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                          : priority;
}

Status gs_stream_create(Device *device, Stream **stream, unsigned flags, int priority) {
    REQUIRE(stream && flags <= STREAM_NON_BLOCKING, STATUS_BAD_VALUE);
    *stream = gs_handle_create(&device->handles, HANDLE_STREAM, sizeof **stream);
    REQUIRE(*stream && gs_list_add(&device->streams, *stream), STATUS_NO_MEMORY);
    **stream = (Stream){++device->last_stream_id, flags,
                        .attributes.priority = gs_clamp_priority(priority)};
    return STATUS_OK;
}

void gs_stream_free(Device *device, Stream *stream) {
    gs_list_remove(&device->streams, stream);
    gs_bytes_free(&stream->order);
    gs_dependencies_free(&stream->capture.last);
    gs_handle_destroy(&device->handles, HANDLE_STREAM, stream);
}

Status gs_stream_destroy(Device *device, Stream *stream) {
    REQUIRE(stream && stream != device->legacy_stream, STATUS_BAD_HANDLE);
    if (stream->is_ahead) TRY(gs_order_join(device, &device->orphans, &stream->order));
    gs_stream_free(device, stream);
    return STATUS_OK;
}

// The legacy stream follows all that is in the blocking streams, and they follow it.
static Status add_implicit_order(Device *device, Stream *stream) {
    Stream *legacy = device->legacy_stream;
    if (stream->flags & STREAM_NON_BLOCKING) return STATUS_OK;
    if (stream != legacy) {
        if (stream->legacy_additions == legacy->additions) return STATUS_OK;
        stream->legacy_additions = legacy->additions;
        return gs_order_join(device, &stream->order, &legacy->order);
    }
    for (size_t i = 0; i < list_count(&device->streams); i++) {
        Stream *other = list_at(&device->streams, i);
        if (other->is_ahead) TRY(gs_order_join(device, &legacy->order, &other->order));
        other->is_ahead = false;
    }
    TRY(gs_order_join(device, &legacy->order, &device->orphans));
    device->orphans.size = 0;
    return STATUS_OK;
}

static void follow_trigger(Stream *stream) {
    Edge *edges = (Edge *)stream->order.data;
    for (uint32_t i = 0; i < edges_of(&stream->order).count; i++)
        if (edges[i].command == stream->last_launch) edges[i].kind = EDGE_TRIGGER;
}

static Status queue_in(Device *device, Stream *stream, Work *work) {
    const Attributes *attributes = &work->launch.attributes;
    const Origin origin = {
        (uint32_t)stream->id - 1, device->settings.has_no_host ? ROUTE_DIRECT : ROUTE_STREAM,
        work->kind == WORK_GRAPH ? stream->attributes.priority : attributes->priority};
    const Status refusal = add_implicit_order(device, stream);
    if (refusal) return release_work(device, work), refusal;
    if (attributes->is_programmatic) follow_trigger(stream);
    TRY(work->kind == WORK_GRAPH ? gs_queue_graph(device, work->graph, origin, &stream->order)
                                 : gs_queue_work(device, work, origin, &stream->order));
    if (work->kind == WORK_KERNEL) stream->last_launch = edges_of(&stream->order).items[0].command;
    stream->additions++;
    stream->is_ahead = stream != device->legacy_stream && !(stream->flags & STREAM_NON_BLOCKING);
    return STATUS_OK;
}

Status gs_submit(Device *device, Stream *stream, Work *work) {
    const Status refusal =
        stream ? gs_capture_allow_stream(device, stream, true) : STATUS_BAD_HANDLE;
    if (refusal) return release_work(device, work), refusal;

    const Attributes asked = work->launch.attributes;
    const bool is_captured = stream->capture.graph != NULL;
    TRY(is_captured ? gs_capture_add(device, &stream->capture, work)
                    : queue_in(device, stream, work));
    for (size_t i = 0; i < COUNT_OF(asked.trigger_events); i++)
        if (asked.trigger_events[i])
            TRY(gs_event_record_trigger(device, asked.trigger_events[i], stream));
    return is_captured ? STATUS_OK : gs_after_submitting(device, edges_of(&stream->order));
}

// Asking after the legacy stream puts nothing in it, so its own order stays as it is.
static Status ask_after(Device *device, Stream *stream, Status (*ask)(Device *, Edges)) {
    REQUIRE(stream, STATUS_BAD_HANDLE);
    TRY(gs_capture_allow_stream(device, stream, false));

    if (stream != device->legacy_stream) {
        TRY(add_implicit_order(device, stream));
        return ask(device, edges_of(&stream->order));
    }
    Order all = {0};
    put_bytes(&all, device->orphans.data, device->orphans.size);
    for (size_t i = 0; i < list_count(&device->streams); i++) {
        const Stream *other = list_at(&device->streams, i);
        if (other->is_ahead || other == stream)
            put_bytes(&all, other->order.data, other->order.size);
    }
    const Status status = all.failed ? STATUS_NO_MEMORY : ask(device, edges_of(&all));
    gs_bytes_free(&all);
    return status;
}

Status gs_stream_wait(Device *device, Stream *stream) {
    return ask_after(device, stream, gs_wait);
}

Status gs_stream_query(Device *device, Stream *stream) {
    return ask_after(device, stream, gs_query);
}

Status gs_stream_describe(const Stream *stream, unsigned *flags, int *priority, uint64_t *id) {
    REQUIRE(stream, STATUS_BAD_HANDLE);
    if (flags) *flags = stream->flags;
    if (priority) *priority = stream->attributes.priority;
    if (id) *id = stream->id;
    return flags || priority || id ? STATUS_OK : STATUS_BAD_VALUE;
}
