#include "live/recorder.h"

#include "live/watch.h"
#include "trace/async.h"
#include "trace/cursor.h"
#include "trace/launch_writer.h"

#include <pthread.h>
#include <stdlib.h>

struct LaunchRecorder {
    LaunchWriter *writer;
    const WarpSource *source;
    const Lowered *lowered;
    Watch watch;
    uint64_t blocks, dropped_thread_operations;
    pthread_mutex_t mutex; // for the list
    RecordedBlock *open_blocks;
};

struct RecordedWarp {
    RecordedBlock *block;
    WarpWriter *writer;
    WarpCursor cursor;
    uint32_t next, segment_end; // operations
    Addresses poll;             // that awaits its answer, of the operation before `next`
    WarpWriter mark;
    RecordedAttempt attempt;
};

struct RecordedBlock {
    LaunchRecorder *recorder;
    RecordedBlock *previous, *next;
    uint32_t number;
    WarpWriter writers[MAX_BLOCK_WARPS];
    RecordedWarp warps[];
};

LaunchRecorder *gs_recorder_begin(TraceWriter *writer, const WarpSource *source,
                                  const Lowered *lowered) {
    LaunchRecorder *recorder = malloc(sizeof *recorder);
    if (!recorder) return NULL;
    *recorder =
        (LaunchRecorder){gs_launch_begin(writer, source->program, shape_warps(&source->shape)),
                         source, lowered, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (recorder->writer) return recorder;
    free(recorder);
    return NULL;
}

RecordedBlock *gs_record_block(LaunchRecorder *recorder, uint32_t number) {
    const uint32_t warps = shape_warps(&recorder->source->shape);
    RecordedBlock *block = calloc(1, sizeof *block + warps * sizeof(RecordedWarp));
    if (!block) return NULL;
    block->recorder = recorder;
    block->number = number;
    for (uint32_t i = 0; i < warps; i++)
        block->warps[i] = (RecordedWarp){block, &block->writers[i], .cursor.mask = UINT32_MAX};
    pthread_mutex_lock(&recorder->mutex);
    if ((block->next = recorder->open_blocks)) block->next->previous = block;
    recorder->open_blocks = block;
    pthread_mutex_unlock(&recorder->mutex);
    return block;
}

RecordedWarp *gs_recorded_warp(RecordedBlock *block, uint32_t warp) {
    return &block->warps[warp];
}

static void free_block(LaunchRecorder *recorder, RecordedBlock *block) {
    *(block->previous ? &block->previous->next : &recorder->open_blocks) = block->next;
    if (block->next) block->next->previous = block->previous;
    for (uint32_t i = 0; i < shape_warps(&recorder->source->shape); i++)
        gs_warp_writer_free(&block->writers[i]);
    free(block);
}

void gs_recorder_end(LaunchRecorder *recorder, LaunchOutcome *outcome) {
    if (recorder->blocks == shape_blocks(&recorder->source->shape)) {
        gs_watch_finish(&recorder->watch);
        const LaunchOutcome written = gs_launch_end(recorder->writer, &recorder->watch.in_use);
        outcome->operations = written.operations;
        outcome->contents = written.contents;
        outcome->dropped_thread_operations = recorder->dropped_thread_operations;
    } else {
        gs_launch_abandon(recorder->writer);
    }
    for (RecordedBlock *block = recorder->open_blocks, *next; block; block = next) {
        next = block->next;
        free_block(recorder, block);
    }
    gs_watch_free(&recorder->watch);
    pthread_mutex_destroy(&recorder->mutex);
    free(recorder);
}

static void expand(Access access, Addresses *addresses) {
    const Lanes *lanes = access.lanes;
    addresses->mask = lanes ? lanes->mask : 0;
    if (!lanes) return;
    addresses->space = lanes->space;
    addresses->width = lanes->width;
    addresses->hints = lanes->hints;
    addresses->at_home = lanes->at_home;
    const uint64_t *offset = lanes->offsets;
    FOR_EACH_BIT (lane, lanes->mask) addresses->of_lane[lane] = access.base + *offset++;
}

static void copy_access(RecordedWarp *warp, uint32_t operation, uint32_t flags) {
    LaunchRecorder *recorder = warp->block->recorder;
    Lanes scratch;
    expand(cursor_access(&warp->cursor, recorder->source->patterns, &scratch), &warp->poll);
    gs_launch_add_access(recorder->writer, warp->writer, operation, &warp->poll);
    if (!(flags & OP_SIGNALS)) return;
    HandoffUses uses;
    gs_watch_write(&recorder->watch, recorder->lowered->instructions[operation], &warp->poll,
                   warp->block->number, &uses);
    gs_handoffs_write(&uses, false, &warp->writer->tail.bytes);
}

static void skip_payload(ByteReader *in, Payload payload) {
    PhaseUses uses;
    if (payload == PAYLOAD_SIGNALS || payload == PAYLOAD_WAITS) {
        gs_phases_read(in, payload == PAYLOAD_WAITS, &uses);
    } else if (payload == PAYLOAD_COPIES) {
        for (uint32_t copies = read_copy_count(in); copies; copies--)
            for (uint32_t runs = gs_copy_read(in).run_count; runs; runs--)
                gs_run_read(in, (RowRun){0});
    } else {
        get_varint(in);
    }
}

typedef struct StreamPart {
    RecordedWarp *warp;
    size_t size;
    uint8_t bytes[];
} StreamPart;

static bool copy_part(void *details, gsim_error *error) {
    (void)error;
    const StreamPart *part = details;
    RecordedWarp *warp = part->warp;
    const LaunchRecorder *recorder = warp->block->recorder;
    const Program *program = recorder->source->program;
    ByteReader *in = &warp->cursor.stream;
    for (*in = reader_of(part->bytes, part->size); bytes_left(in);) {
        if (warp->next == warp->segment_end) {
            const SegmentUse use = cursor_segment(&warp->cursor, program);
            gs_launch_add_segment(recorder->writer, warp->writer, use.number, warp->cursor.mask,
                                  use.jumped);
            warp->next = program->segments.items[use.number].first_operation;
            warp->segment_end = warp->next + program->segments.items[use.number].count;
            continue;
        }
        const Operation *operation = &program->operations.items[warp->next++];
        const Payload payload = gs_operation_info[operation->kind].payload;
        const uint8_t *start = in->at;
        if (payload == PAYLOAD_ACCESS) {
            copy_access(warp, warp->next - 1, operation->flags);
        } else if (payload) {
            skip_payload(in, payload);
            put_bytes(&warp->writer->tail.bytes, start, (size_t)(in->at - start));
        }
    }
    return true;
}

void gs_record_stream(View *view, RecordedWarp *warp, const uint8_t *bytes, size_t size) {
    StreamPart *part = size ? gs_view_post(view, copy_part, sizeof *part + size) : NULL;
    if (!part) return;
    *part = (StreamPart){warp, size};
    memcpy(part->bytes, bytes, size);
}

typedef struct Answer {
    RecordedWarp *warp;
    uint32_t changed;
} Answer;

static bool add_waits(void *details, gsim_error *error) {
    (void)error;
    const Answer *answer = details;
    RecordedWarp *warp = answer->warp;
    LaunchRecorder *recorder = warp->block->recorder;
    const Instruction *instruction = recorder->lowered->instructions[warp->next - 1];
    HandoffUses uses;
    gs_watch_poll(&recorder->watch, instruction, &warp->poll, answer->changed, warp->block->number,
                  &uses);
    // A loop that had work to do only looked in passing.
    if (instruction->poll == POLL_CHECK && !warp->attempt.is_retry) uses.count = 0;
    gs_handoffs_write(&uses, true, &warp->writer->tail.bytes);
    return true;
}

void gs_record_answer(View *view, RecordedWarp *warp, uint32_t changed) {
    Answer *answer = gs_view_post(view, add_waits, sizeof *answer);
    if (answer) *answer = (Answer){warp, changed};
}

typedef struct Turn {
    RecordedWarp *warp;
    RecordedAttempt attempt;
} Turn;

static bool mark_or_drop(void *details, gsim_error *error) {
    (void)error;
    const Turn *turn = details;
    RecordedWarp *warp = turn->warp;
    LaunchRecorder *recorder = warp->block->recorder;
    if (!turn->attempt.has_failed)
        warp->mark = gs_launch_mark(recorder->writer, warp->writer);
    else if (gs_warp_rewind(warp->writer, &warp->mark))
        recorder->dropped_thread_operations +=
            turn->attempt.thread_operations - warp->attempt.thread_operations;
    warp->attempt = turn->attempt;
    return true;
}

void gs_record_attempt(View *view, RecordedWarp *warp, RecordedAttempt attempt) {
    Turn *turn = gs_view_post(view, mark_or_drop, sizeof *turn);
    if (turn) *turn = (Turn){warp, attempt};
}

static bool add_block(void *details, gsim_error *error) {
    (void)error;
    RecordedBlock *block = *(RecordedBlock **)details;
    LaunchRecorder *recorder = block->recorder;
    gs_launch_add_block(recorder->writer, block->number, block->writers);
    recorder->blocks++;
    free_block(recorder, block);
    return true;
}

void gs_record_block_end(View *view, RecordedBlock *block) {
    RecordedBlock **posted = gs_view_post(view, add_block, sizeof(RecordedBlock *));
    if (posted) *posted = block;
}
