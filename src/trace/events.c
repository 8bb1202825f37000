#include "trace/events.h"

void gs_events_write(const EventUses *uses, bool are_waits, Bytes *out) {
    uint64_t previous = 0;
    put_varint(out, uses->count);
    for (const EventUse *use = uses->items; use < uses->items + uses->count; use++) {
        put_delta(out, use->event - previous);
        if (are_waits) put_varint(out, use->writes);
        previous = use->event;
    }
}

void gs_events_read(ByteReader *in, bool are_waits, uint64_t event_count, EventUses *uses) {
    uint64_t event = 0;
    uses->count = get_below(in, WARP_LANES + 1);
    for (uint32_t i = 0; i < uses->count; i++) {
        event += get_delta(in);
        if (event >= event_count) reader_fail(in);
        uses->items[i] = (EventUse){(uint32_t)event, are_waits ? get_below(in, UINT64_MAX) : 0};
    }
    if (in->failed) uses->count = 0;
}
