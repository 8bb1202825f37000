#include "trace/stream_survey.h"

#include "trace/async.h"
#include "trace/cursor.h"
#include "trace/handoffs.h"

static void survey_access(const WarpSource *source, const Operation *operation, WarpCursor *cursor,
                          Survey *survey) {
    Lanes scratch;
    const Access access = cursor_access(cursor, source->patterns, &scratch);
    if (operation->flags & (OP_WAITS | OP_SIGNALS))
        gs_handoffs_read(&cursor->stream, operation->flags & OP_WAITS,
                         bytes_left(&source->handoffs), &(HandoffUses){0});
    if (!access.lanes || access.lanes->space != SPACE_GLOBAL) return;
    uint64_t addresses[WARP_LANES];
    for (uint32_t i = 0; i < access.lanes->count; i++)
        addresses[i] = access.base + access.lanes->offsets[i];
    gs_survey_lanes(survey, addresses, (uint32_t)low_bits(access.lanes->count), access.lanes->width,
                    operation->kind == OP_STORE || operation->kind == OP_ATOMIC ||
                        operation->kind == OP_REDUCE);
}

static void survey_copies(ByteReader *stream, Survey *survey) {
    for (uint32_t left = read_copy_count(stream); left; left--) {
        const BulkCopy copy = gs_copy_read(stream);
        RowRun run = {0};
        for (uint32_t i = 0; i < copy.run_count; i++) {
            run = gs_run_read(stream, run);
            for (uint32_t row = 0; copy.kind != BULK_TO_PEER && row < run.count; row++)
                survey_touch(survey, run.address + row * run.stride, run.bytes,
                             copy.kind == BULK_STORE || copy.kind == BULK_REDUCE);
        }
    }
}

static void survey_segment(const WarpSource *source, WarpCursor *cursor, Survey *survey) {
    const Program *program = source->program;
    const Segment segment = program->segments.items[cursor_segment(cursor, program).number];
    const Operation *first = &program->operations.items[segment.first_operation];
    PhaseUses phases;
    survey->effort.instructions += segment.count;
    for (const Operation *operation = first; operation < first + segment.count; operation++) {
        const Payload payload = gs_operation_info[operation->kind].payload;
        if (payload == PAYLOAD_NONE) continue;
        if (payload == PAYLOAD_ACCESS)
            survey_access(source, operation, cursor, survey);
        else if (payload == PAYLOAD_SIGNALS || payload == PAYLOAD_WAITS)
            gs_phases_read(&cursor->stream, payload == PAYLOAD_WAITS, &phases);
        else if (payload == PAYLOAD_COPIES)
            survey_copies(&cursor->stream, survey);
        else
            get_varint(&cursor->stream);
    }
}

bool gs_survey_streams(WarpSource *source, BlockSpan blocks, Survey *survey, gsim_error *error) {
    const Moment moment = {.error = error};
    Supply supply = SUPPLY_END;
    for (uint32_t number = blocks.first; supply == SUPPLY_END && number < blocks.end; number++) {
        void *block = source->type->start_block(source, number, &moment);
        if (!block) return false;
        survey_start_block(survey, number);
        for (uint32_t warp = 0; supply == SUPPLY_END && warp < shape_warps(&source->shape);
             warp++) {
            WarpCursor cursor = {.mask = UINT32_MAX};
            while ((supply = source->type->supply(block, warp, DEMAND_AHEAD, &moment,
                                                  &cursor.stream)) == SUPPLY_READY)
                survey_segment(source, &cursor, survey);
        }
        source->type->end_block(block, &moment);
    }
    return supply == SUPPLY_END;
}
