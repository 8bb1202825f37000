// An event as this folder knows it. Programs use it through stream.h.
#pragma once

#include "device/graph.h"

typedef struct StreamEvent {
    unsigned flags;
    Edge record; // the latest; to command 0 if there has been none
    Time time;
    uint64_t untimed_launches; // that had ended by then
    Capture capture;
} StreamEvent;

#define FIND_EVENT(event, handle)                                   \
    StreamEvent *event = find_handle(device, HANDLE_EVENT, handle); \
    REQUIRE(event, STATUS_BAD_HANDLE)

// The event then stands for where the stream's capture has got to.
Status gs_event_join_capture(StreamEvent *event, const Stream *stream);
// The graph that it was recorded in, while that is being captured, or NULL.
Graph *gs_event_capture(const Device *device, const StreamEvent *event);
