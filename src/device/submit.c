// The calls that put work in a stream, or in the graph that it is capturing.
#include "device/event.h"
#include "device/graph.h"
#include "device/launch.h"

Status gs_launch(Device *device, KernelLaunch launch, Arguments arguments, Stream *stream) {
    if (!stream)
        return gs_launch_refuse(device, launch.kernel, STATUS_BAD_HANDLE,
                                &(gsim_error){GSIM_FAILED, "its stream does not exist"});
    Attributes *own = &launch.attributes;
    if (!own->has_priority) own->priority = stream->attributes.priority;
    if (!own->has_window) own->window = stream->attributes.window;
    TRY(gs_launch_describe(device, &launch, arguments));
    return gs_submit(device, stream, &(Work){WORK_KERNEL, .launch = launch});
}

Status gs_graph_launch(Device *device, Graph *executable, Stream *stream) {
    REQUIRE(find_handle(device, HANDLE_GRAPH, executable), STATUS_BAD_VALUE);
    Work work = {WORK_GRAPH, .graph = executable};
    if (stream && stream->capture.graph) TRY(gs_graph_clone(device, &work.graph, executable));
    return gs_submit(device, stream, &work);
}

Status gs_submit_host(Device *device, Stream *stream, HostFunction work) {
    REQUIRE(work.function || work.callback, STATUS_BAD_VALUE);
    if (stream) TRY(gs_capture_allow_stream(device, stream, work.function != NULL));

    return gs_submit(device, stream, &(Work){WORK_HOST, .host = work});
}

Status gs_event_record(Device *device, const void *handle, Stream *stream, bool is_external) {
    FIND_EVENT(event, handle);
    if (stream && stream->capture.graph && !is_external)
        return gs_event_join_capture(event, stream);
    return gs_submit(device, stream, &(Work){WORK_RECORD, .event = handle});
}

// Waiting for an event of a capture draws the stream into that capture.
Status gs_stream_follow_event(Device *device, Stream *stream, const void *handle,
                              bool is_external) {
    FIND_EVENT(event, handle);
    REQUIRE(stream, STATUS_BAD_HANDLE);
    Graph *graph = gs_event_capture(device, event);
    if (!graph || is_external)
        return gs_submit(device, stream, &(Work){WORK_WAIT, .event = handle});
    REQUIRE(
        !stream->capture.graph || stream->capture.graph == graph,
        gs_capture_spoil(graph, gs_capture_spoil(stream->capture.graph, STATUS_CAPTURES_MERGE)));
    REQUIRE(stream != device->legacy_stream, gs_capture_spoil(graph, STATUS_CAPTURE_OF_LEGACY));
    return gs_capture_follow(&stream->capture, &event->capture);
}
