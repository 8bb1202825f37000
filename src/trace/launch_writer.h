// Writes one launch to a trace, holding only the blocks in progress in memory. Several can be open
// at once. Failures go to the trace's writer.
//
// A launch is its blocks, numbered cluster by cluster in order of x, then y, then z. A warp is its
// segments, each followed by the payloads of that segment's operations.
#pragma once

#include "trace/handoffs.h"
#include "trace/source.h"
#include "trace/stream.h"
#include "trace/writer.h"

typedef struct LaunchWriter LaunchWriter;

// One warp so far. Start from zeroes; gs_launch_add_block leaves it ready for reuse. Payloads other
// than accesses go straight into the tail's bytes.
typedef struct WarpWriter {
    WarpStream tail; // not yet in the file
    Bytes pieces;    // where the earlier parts are
    uint64_t operations;
} WarpWriter;

void gs_warp_writer_free(WarpWriter *warp);

// NULL when out of memory. The program may still grow.
LaunchWriter *gs_launch_begin(TraceWriter *trace, const Program *program, uint32_t block_warps);
void gs_launch_add_segment(LaunchWriter *launch, WarpWriter *warp, uint32_t segment, uint32_t mask,
                           bool jumped);
void gs_launch_add_access(LaunchWriter *launch, WarpWriter *warp, uint32_t site,
                          const Addresses *addresses);
// Blocks may finish in any order. One that is early is held until those before it have come.
void gs_launch_add_block(LaunchWriter *launch, uint32_t block, WarpWriter *warps);
// Both free it. The first gives the launch's operations and contents, for its command. `handoffs`
// has a byte for each, as in a WarpSource.
LaunchOutcome gs_launch_end(LaunchWriter *launch, const Bytes *handoffs);
void gs_launch_abandon(LaunchWriter *launch);

// A place between two segments of a warp's stream, to which it can be cut back.
WarpWriter gs_launch_mark(LaunchWriter *launch, WarpWriter *warp);
// Returns false, and does nothing, if the place has left memory.
bool gs_warp_rewind(WarpWriter *warp, const WarpWriter *mark);
