// Writes a live launch to a trace. It reads the same streams as the SMs, at the commits and so in a
// fixed order. It drops the turns of polling loops that achieved nothing, and adds which write each
// wait saw.
#pragma once

#include "exec/views.h"
#include "lower/lower.h"
#include "trace/source.h"
#include "trace/writer.h"

typedef struct LaunchRecorder LaunchRecorder;
typedef struct RecordedBlock RecordedBlock;
typedef struct RecordedWarp RecordedWarp;

// NULL when out of memory.
LaunchRecorder *gs_recorder_begin(TraceWriter *writer, const WarpSource *source,
                                  const Lowered *lowered);
// Frees it. If every block has been recorded, it first completes the outcome.
void gs_recorder_end(LaunchRecorder *recorder, LaunchOutcome *outcome);

// From any SM. NULL when out of memory.
RecordedBlock *gs_record_block(LaunchRecorder *recorder, uint32_t number);
RecordedWarp *gs_recorded_warp(RecordedBlock *block, uint32_t warp);

// These leave errands with the SM's view. A stream's parts end between two payloads, and after each
// poll, whose answer must come next: the lanes that changed memory.
void gs_record_stream(View *view, RecordedWarp *warp, const uint8_t *bytes, size_t size);
void gs_record_answer(View *view, RecordedWarp *warp, uint32_t changed);

// The start of a turn of a polling loop, or the end of one that failed.
typedef struct RecordedAttempt {
    bool has_failed, is_retry;
    uint64_t thread_operations; // of the warp so far
} RecordedAttempt;
void gs_record_attempt(View *view, RecordedWarp *warp, RecordedAttempt attempt);
// Frees the block.
void gs_record_block_end(View *view, RecordedBlock *block);
