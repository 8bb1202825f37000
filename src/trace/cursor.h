// Walks one warp's stream: a segment, the payloads of its operations, the next segment.
#pragma once

#include "trace/source.h"

typedef struct WarpCursor {
    ByteReader stream;
    uint32_t mask;
    BaseHistory history;
} WarpCursor;

static inline bool cursor_needs_refill(const WarpCursor *cursor) {
    return cursor->stream.at == cursor->stream.end;
}

typedef struct SegmentUse {
    uint32_t number;
    bool jumped, changed_lanes;
} SegmentUse;

// A malformed stream gives harmless values and is used up, so that the refill reports it.
static inline SegmentUse cursor_segment(WarpCursor *cursor, const Program *program) {
    const uint32_t code = get_below(&cursor->stream, 4 * (uint64_t)program->segments.count);
    if (code & 1) cursor->mask = get_u32(&cursor->stream);
    return (SegmentUse){code / 4, code & 2, code & 1};
}

static inline Access cursor_access(WarpCursor *cursor, Patterns patterns, Lanes *scratch) {
    return read_access(&cursor->stream, patterns, &cursor->history, scratch);
}

typedef struct BarrierUse {
    bool executed;
    uint8_t barrier;
    uint8_t warps; // 0 for all that the block has left
} BarrierUse;

static inline BarrierUse cursor_barrier(WarpCursor *cursor) {
    const uint32_t code = get_below(&cursor->stream, 1 + BARRIER_CODES * (MAX_BLOCK_WARPS + 1));
    return (BarrierUse){code != 0, (uint8_t)((code - 1) % BARRIER_CODES),
                        (uint8_t)((code - 1) / BARRIER_CODES)};
}

static inline uint32_t cursor_duration(WarpCursor *cursor) {
    return get_below(&cursor->stream, UINT64_MAX);
}

static inline bool cursor_executed(WarpCursor *cursor) {
    return get_below(&cursor->stream, 2);
}
