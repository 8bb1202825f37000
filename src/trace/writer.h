// Writes a .gtrace as a program runs, holding only the blocks in progress in memory.
//
// A failure is sticky: later calls do nothing, and gs_writer_check and gs_writer_finish report it.
#pragma once

#include "trace/access.h"
#include "trace/async.h"
#include "trace/events.h"
#include "trace/reader.h"

typedef struct TraceWriter TraceWriter;

// One warp's stream so far. Start from zeroes; gs_writer_add_block leaves it ready for reuse.
typedef struct WarpWriter {
    Bytes tail;   // not yet in the file
    Bytes pieces; // where the earlier parts are
    BaseHistory history;
    uint32_t mask;
} WarpWriter;

void gs_warp_writer_free(WarpWriter *warp);

TraceWriter *gs_writer_create(const char *path, uint32_t sms, gsim_error *error);
// Lets another process follow the recording: links the data under a name, and keeps a journal.
bool gs_writer_publish(TraceWriter *writer, const char *data_path, const char *journal_path,
                       gsim_error *error);
bool gs_writer_check(const TraceWriter *writer, gsim_error *error);
// Both free the writer. Only a finished trace appears under its name.
bool gs_writer_finish(TraceWriter *writer, gsim_error *error);
void gs_writer_discard(TraceWriter *writer);
// Writes a whole trace of what one that was still growing has so far.
bool gs_writer_seal(const Trace *growing, const char *path, gsim_error *error);

void gs_writer_add_copy(TraceWriter *writer, uint64_t address, uint64_t size);
// Also abandons a launch that was begun.
void gs_writer_add_failure(TraceWriter *writer, const char *name, const char *reason,
                           bool is_bad_input);
// Returns the number that launches refer to it by.
uint32_t gs_writer_add_kernel(TraceWriter *writer, const char *name, const Program *program);

// A launch is its blocks, numbered cluster by cluster in order of x, then y, then z. A warp is its
// segments, each followed by the payloads of that segment's operations. The writer fills in the
// command's operations and contents.
void gs_writer_begin_launch(TraceWriter *writer, const Command *launch, const Program *program);
// For a program that is only whole once its launch is.
void gs_writer_set_kernel(TraceWriter *writer, uint32_t kernel);
void gs_writer_add_segment(TraceWriter *writer, WarpWriter *warp, uint32_t segment, uint32_t mask,
                           bool jumped);
void gs_writer_add_access(TraceWriter *writer, WarpWriter *warp, uint32_t site,
                          const Addresses *addresses);
void gs_writer_add_events(WarpWriter *warp, const EventUses *uses, bool are_waits);
// `threads` is 0 for all of the block's.
void gs_writer_add_barrier(WarpWriter *warp, uint32_t barrier, uint32_t threads);
void gs_writer_skip_barrier(WarpWriter *warp);
void gs_writer_add_duration(WarpWriter *warp, uint32_t nanoseconds);
// Blocks may finish in any order. One that is early is held until those before it have come.
void gs_writer_add_block(TraceWriter *writer, uint32_t block, WarpWriter *warps);
// `events` has a byte for each, as in a Launch.
void gs_writer_end_launch(TraceWriter *writer, const Bytes *events, uint64_t thread_operations);

// A place between two segments of a warp's stream, to which it can be cut back.
typedef struct WarpMark {
    WarpWriter warp;
    uint64_t operations;
} WarpMark;

WarpMark gs_writer_mark(TraceWriter *writer, WarpWriter *warp);
// No other warp may have been written to since. Does nothing if the place has left memory.
void gs_writer_rewind(TraceWriter *writer, WarpWriter *warp, const WarpMark *mark);
