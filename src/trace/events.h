// The events that one access waits for or signals. A launch numbers its events from 0.
#pragma once

#include "base/bytes.h"
#include "base/warp.h"

enum { MAX_EVENTS = 1 << 22 };

typedef struct EventUse {
    uint32_t event;
    uint32_t writes; // of a wait: the signals that end it, or WAIT_FOR_LOCK
} EventUse;

typedef struct EventUses {
    uint32_t count;
    EventUse items[WARP_LANES];
} EventUses;

void gs_events_write(const EventUses *uses, bool are_waits, Bytes *out);
// A malformed list reads as an empty one.
void gs_events_read(ByteReader *in, bool are_waits, uint64_t event_count, EventUses *uses);
