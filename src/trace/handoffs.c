#include "trace/handoffs.h"

void gs_handoffs_write(const HandoffUses *uses, bool are_waits, Bytes *out) {
    uint64_t previous = 0;
    put_varint(out, uses->count);
    for (const HandoffUse *use = uses->items; use < uses->items + uses->count; use++) {
        put_delta(out, use->handoff - previous);
        if (are_waits) put_varint(out, use->writes);
        previous = use->handoff;
    }
}

void gs_handoffs_read(ByteReader *in, bool are_waits, uint64_t handoff_count, HandoffUses *uses) {
    uint64_t handoff = 0;
    uses->count = get_below(in, WARP_LANES + 1);
    for (uint32_t i = 0; i < uses->count; i++) {
        handoff += get_delta(in);
        if (handoff >= handoff_count) reader_fail(in);
        uses->items[i] = (HandoffUse){(uint32_t)handoff, are_waits ? get_below(in, UINT64_MAX) : 0};
    }
    if (in->failed) uses->count = 0;
}
