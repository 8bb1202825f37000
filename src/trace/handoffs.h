// A handoff is an address by which warps wait for each other: a flag that one writes, or a lock.
// These are the ones that one access waits for or signals. A launch numbers them from 0.
#pragma once

#include "base/bytes.h"
#include "base/warp.h"

enum { MAX_HANDOFFS = 1 << 22 };

typedef struct HandoffUse {
    uint32_t handoff;
    uint32_t writes; // of a wait: the signals that end it, or WAIT_FOR_LOCK
} HandoffUse;

typedef struct HandoffUses {
    uint32_t count;
    HandoffUse items[WARP_LANES];
} HandoffUses;

void gs_handoffs_write(const HandoffUses *uses, bool are_waits, Bytes *out);
// A malformed list reads as an empty one.
void gs_handoffs_read(ByteReader *in, bool are_waits, uint64_t handoff_count, HandoffUses *uses);
