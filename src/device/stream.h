// Streams and events: the order of work. A Stream may be NULL, which is refused as a bad handle.
#pragma once

#include "device/state.h"

enum { STREAM_NON_BLOCKING = 1 };

typedef struct Stream {
    uint64_t id; // 1 for the legacy stream
    unsigned flags;
    Attributes attributes;
    Order order;
    CommandId last_launch;
    bool is_ahead;             // it has work that the legacy stream does not follow yet
    uint64_t additions;        // to its order
    uint64_t legacy_additions; // that it follows
    Capture capture;
    bool began_capture;
} Stream;

// The priority is brought into range.
int32_t gs_clamp_priority(int32_t priority);
Status gs_stream_create(Device *device, Stream **stream, unsigned flags, int priority);
// Its work goes on.
Status gs_stream_destroy(Device *device, Stream *stream);
void gs_stream_free(Device *device, Stream *stream);
// Queues the work, or adds it to the graph that the stream is capturing. Takes over what it owns,
// but for the graph of a launch that is not captured.
Status gs_submit(Device *device, Stream *stream, Work *work);
Status gs_stream_wait(Device *device, Stream *stream);
Status gs_stream_query(Device *device, Stream *stream);
// Any may be NULL, but not all.
Status gs_stream_describe(const Stream *stream, unsigned *flags, int *priority, uint64_t *id);

// event.c. An event is given by its handle.
enum { EVENT_UNTIMED = 2, EVENT_FLAGS = 7 };
Status gs_event_create(Device *device, void **event, unsigned flags);
Status gs_event_destroy(Device *device, const void *event);
Status gs_event_wait(Device *device, const void *event);
Status gs_event_query(Device *device, const void *event);
Status gs_event_elapsed(Device *device, float *milliseconds, const void *start, const void *end);
// Records it for the trigger of the launch that has just been put in the stream.
Status gs_event_record_trigger(Device *device, const void *event, const Stream *stream);
bool gs_event_takes_triggers(const Device *device, const void *event);
// These three pass over an event that has been destroyed.
void gs_event_expect(Device *device, const void *event, Edge edge);
void gs_event_complete(Device *device, const void *event, CommandId record, Time time);
Edge gs_event_edge(const Device *device, const void *event);

// submit.c
Status gs_submit_host(Device *device, Stream *stream, HostFunction work);
// In a capture, an external record or wait becomes a node, and any other only joins streams.
Status gs_event_record(Device *device, const void *event, Stream *stream, bool is_external);
Status gs_stream_follow_event(Device *device, Stream *stream, const void *event, bool is_external);

// capture.c
// Numbered as in CUDA.
typedef enum CaptureMode { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED } CaptureMode;
Status gs_capture_begin(Device *device, Stream *stream, CaptureMode mode);
// Each of these four spoils the captures that stand in the way, and then fails.
Status gs_capture_spoil(struct Graph *graph, Status status);
// For a use of the stream that cannot be captured, unless `is_captured`.
Status gs_capture_allow_stream(Device *device, const Stream *stream, bool is_captured);
// For a call such as cudaMalloc, whose effect a graph would not repeat, by a thread in this mode.
Status gs_capture_allow_unsafe(Device *device, CaptureMode mode);
Status gs_capture_allow_device_wait(Device *device);
Status gs_capture_end(Device *device, Stream *stream, struct Graph **graph);
Status gs_capture_add(Device *device, Capture *capture, Work *work);
Status gs_capture_follow(Capture *follower, const Capture *leader);
