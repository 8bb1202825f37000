#include "trace/cursor.h"

void gs_cursor_start(WarpCursor *cursor, ByteReader *block) {
    *cursor = (WarpCursor){.mask = UINT32_MAX, .piece = cursor->piece};
    cursor->pieces = get_sized(block);
    cursor->tail = get_sized(block);
    cursor->stream.failed = block->failed;
}

CursorState gs_cursor_refill(WarpCursor *cursor, const Launch *launch, gsim_error *error) {
    const Trace *trace = launch->trace;
    while (cursor_needs_refill(cursor)) {
        const bool has_piece = bytes_left(&cursor->pieces) > 0;
        const Piece piece = has_piece ? gs_piece_read(&cursor->pieces) : (Piece){0};
        if (cursor->stream.failed || cursor->pieces.failed) {
            gs_trace_damaged(trace, "a warp's stream is malformed", error);
            return CURSOR_FAILED;
        }
        if (has_piece) {
            if (!gs_launch_reserve(launch, &cursor->piece, piece.size, error) ||
                !gs_trace_inflate(trace, piece, &cursor->piece, error))
                return CURSOR_FAILED;
            cursor->stream = reader_of(cursor->piece.data, cursor->piece.size);
        } else {
            if (!bytes_left(&cursor->tail)) return CURSOR_END;
            cursor->stream = get_span(&cursor->tail, bytes_left(&cursor->tail));
        }
    }
    return CURSOR_READY;
}
