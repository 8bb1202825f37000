#include "trace/replay.h"

#include "trace/stream_survey.h"

#include <stdlib.h>

typedef struct Replay {
    WarpSource source;
    Launch launch;
    LaunchOutcome outcome;
    bool depends_on_timing;
} Replay;

typedef struct StoredWarp {
    ByteReader pieces, tail; // what is still to come, both within the block's bytes
    Bytes piece;
} StoredWarp;

typedef struct StoredBlock {
    Launch *launch;
    Bytes bytes;
    StoredWarp warps[];
} StoredBlock;

static void end_block(void *handle, const Moment *moment) {
    (void)moment;
    StoredBlock *block = handle;
    for (uint32_t i = 0; i < shape_warps(&block->launch->shape); i++)
        gs_launch_release(block->launch, &block->warps[i].piece);
    gs_launch_release(block->launch, &block->bytes);
    free(block);
}

static bool find_warps(StoredBlock *block, gsim_error *error) {
    ByteReader bytes = reader_of(block->bytes.data, block->bytes.size);
    for (uint32_t i = 0; i < shape_warps(&block->launch->shape); i++) {
        block->warps[i].pieces = get_sized(&bytes);
        block->warps[i].tail = get_sized(&bytes);
    }
    return !bytes.failed ||
           gs_trace_damaged(block->launch->trace, "a warp's stream is malformed", error);
}

static void *start_block(WarpSource *source, uint32_t number, const Moment *moment) {
    StoredBlock *block =
        calloc(1, sizeof *block + shape_warps(&source->shape) * sizeof(StoredWarp));
    if (!block) return (void)FAIL_NO_MEMORY(moment->error), NULL;
    block->launch = &((Replay *)source)->launch;
    if (gs_launch_take_block(block->launch, number, &block->bytes, moment->error) &&
        find_warps(block, moment->error))
        return block;
    end_block(block, moment);
    return NULL;
}

static Supply supply(void *handle, uint32_t number, Demand demand, const Moment *moment,
                     ByteReader *stream) {
    (void)demand;
    StoredBlock *block = handle;
    StoredWarp *warp = &block->warps[number];
    const Launch *launch = block->launch;
    while (!bytes_left(stream)) {
        const bool has_piece = bytes_left(&warp->pieces) > 0;
        const Piece piece = has_piece ? gs_piece_read(&warp->pieces) : (Piece){0};
        if (stream->failed || warp->pieces.failed) {
            gs_trace_damaged(launch->trace, "a warp's stream is malformed", moment->error);
            return SUPPLY_FAILED;
        }
        if (has_piece) {
            if (!gs_launch_reserve(launch, &warp->piece, piece.size, moment->error) ||
                !gs_trace_inflate(launch->trace, piece, &warp->piece, moment->error))
                return SUPPLY_FAILED;
            *stream = reader_of(warp->piece.data, warp->piece.size);
        } else {
            if (!bytes_left(&warp->tail)) return SUPPLY_END;
            *stream = get_span(&warp->tail, bytes_left(&warp->tail));
        }
    }
    return SUPPLY_READY;
}

static ByteReader listing(const WarpSource *source, Arena *arena) {
    const Launch *launch = &((const Replay *)source)->launch;
    return launch->listing.size ? gs_trace_inflate_into(launch->trace, launch->listing, arena)
                                : (ByteReader){0};
}

static LaunchOutcome close_replay(WarpSource *source) {
    Replay *replay = (Replay *)source;
    gs_launch_close(&replay->launch);
    return replay->outcome;
}

static bool may_skip(const WarpSource *source) {
    bool may = !((const Replay *)source)->depends_on_timing;
    for (uint32_t i = 0; i < source->program->operations.count; i++)
        may &= !(source->program->operations.items[i].flags & OP_WAITS);
    return may;
}

static bool rehearse(WarpSource *source, Rehearsal plan, Effort *effort) {
    const uint32_t size = shape_cluster_blocks(&source->shape);
    Survey survey = {0};
    bool is_known = may_skip(source);
    for (uint32_t i = 0; is_known && i < plan.clusters; i++) {
        const uint32_t first = plan.first_block + i * plan.stride * size;
        is_known =
            gs_survey_streams(source, (BlockSpan){first, first + size}, &survey, &(gsim_error){0});
    }
    *effort = survey.effort;
    return is_known;
}

WarpSource *gs_source_of_trace(const Trace *trace, const Command *command, Allowance *allowance,
                               Arena *arena) {
    static const WarpSourceType type = {
        start_block,  supply,   end_block, listing,
        close_replay, may_skip, rehearse,  .skip = gs_survey_streams};
    Replay *replay = NEW(arena, Replay, 1);
    Launch *launch = &replay->launch;
    gs_launch_open(launch, trace, command, arena);
    launch->allowance = allowance;
    replay->depends_on_timing = command->launch.depends_on_timing;
    replay->outcome = (LaunchOutcome){.operations = command->launch.operations,
                                      .thread_operations = command->launch.thread_operations};
    replay->source = (WarpSource){&type,
                                  launch->name,
                                  launch->shape,
                                  &launch->program,
                                  launch->patterns,
                                  .handoffs = launch->handoffs,
                                  .hints = command->launch.hints};
    return &replay->source;
}
