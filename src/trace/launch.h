// One launch of a trace, opened for reading: its program, and its blocks on demand.
#pragma once

#include "trace/access.h"
#include "trace/handoffs.h"
#include "trace/reader.h"

#include <pthread.h>
#include <stdatomic.h>

// The bytes that a run may yet spend on the parts of a trace that it holds, so that a small file
// cannot demand huge memory.
typedef _Atomic(int64_t) Allowance;

static inline int64_t allowance_of(const Trace *trace) {
    return trace->follow ? INT64_MAX / 2 : (int64_t)(256 << 20) + 256 * (int64_t)trace->file_size;
}

typedef struct Launch {
    const Trace *trace;
    const char *name;
    LaunchShape shape;
    Program program;
    Piece listing; // of size 0 if there is none
    Patterns patterns;
    ByteReader handoffs; // a byte each: 0 if its waits and signals are to be ignored

    Allowance *allowance; // or NULL
    VECTOR(struct BlockGroup) groups;
    pthread_mutex_t mutex;
    pthread_cond_t group_inflated;
} Launch;

// Raises on failure. Close the launch in either case, before its arena is freed.
void gs_launch_open(Launch *launch, const Trace *trace, const Command *command, Arena *arena);
void gs_launch_close(Launch *launch);

// Makes room for `size` bytes in a buffer, which counts against the allowance until it is released.
bool gs_launch_reserve(const Launch *launch, Bytes *buffer, size_t size, gsim_error *error);
void gs_launch_release(const Launch *launch, Bytes *buffer);
// Replaces `out` with the block's bytes. Any thread may take it. Taking it twice costs time.
bool gs_launch_take_block(Launch *launch, uint32_t block, Bytes *out, gsim_error *error);
