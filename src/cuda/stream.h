// Streams and events, shared by stream.c, event.c and capture.c.
#pragma once

#include "cuda/work.h"

typedef struct Stream {
    Order order;
    unsigned flags;
    int priority;
    unsigned long long id;
    Capture capture;
    bool began_capture;
} Stream;

// NULL if there is no such stream.
Stream *gs_stream_find(cudaStream_t handle);
// What new work on the stream must follow.
Order gs_stream_order(const Stream *stream);
// Ends every stream's part in the capture of this graph.
void gs_streams_leave_capture(const struct Graph *graph);

// event.c
void gs_event_record(cudaEvent_t handle, Order order);
Order gs_event_order(cudaEvent_t handle);
