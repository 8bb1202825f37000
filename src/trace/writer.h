// Writes a .gtrace as a program runs, holding only the blocks in progress in memory.
//
// A failure is sticky: later calls do nothing, and gs_writer_check and gs_writer_finish report it.
#pragma once

#include "trace/access.h"
#include "trace/index.h"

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
bool gs_writer_check(const TraceWriter *writer, gsim_error *error);
// Both free the writer. Only a finished trace appears under its name.
bool gs_writer_finish(TraceWriter *writer, gsim_error *error);
void gs_writer_discard(TraceWriter *writer);

void gs_writer_add_copy(TraceWriter *writer, uint64_t address, uint64_t size);
// Also abandons a launch that was begun.
void gs_writer_add_failure(TraceWriter *writer, const char *name, const char *reason, bool does_not_fit);
// Returns the number that launches refer to it by.
uint32_t gs_writer_add_kernel(TraceWriter *writer, const char *name, const Program *program);

// A launch is its blocks in order of x, then y, then z. A warp is its segments, each followed by
// the payloads of that segment's operations.
void gs_writer_begin_launch(TraceWriter *writer, uint32_t kernel, const Program *program, const LaunchShape *shape);
void gs_writer_add_segment(TraceWriter *writer, WarpWriter *warp, uint32_t segment, uint32_t mask);
void gs_writer_add_access(TraceWriter *writer, WarpWriter *warp, const Addresses *addresses);
// `threads` is 0 for all of the block's.
void gs_writer_add_barrier(WarpWriter *warp, uint32_t barrier, uint32_t threads);
void gs_writer_skip_barrier(WarpWriter *warp);
void gs_writer_add_duration(WarpWriter *warp, uint32_t nanoseconds);
void gs_writer_add_block(TraceWriter *writer, WarpWriter *warps);
void gs_writer_end_launch(TraceWriter *writer);
