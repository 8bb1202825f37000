// The unit of the copy engines: one to the device, one to the host, and one within the device.
//
// Each moves one copy at a time, line by line, at its own pace. While kernels run, the lines are
// real packets to the L2, and contend with theirs. Otherwise nothing can get in a copy's way, so
// its progress is worked out, and the L2 is brought up to date afterwards.
#pragma once

#include "mem/memory.h"
#include "trace/command.h"

typedef enum CopyPath { PATH_TO_DEVICE, PATH_TO_HOST, PATH_IN_DEVICE, COPY_PATHS } CopyPath;

_Static_assert(KERNEL_SLOTS + COPY_PATHS == LEDGER_SLOTS, "each engine counts in its own slot");

static inline CopyPath path_of_copy(CopyKind kind) {
    return kind == COPY_TO_DEVICE ? PATH_TO_DEVICE
           : kind == COPY_TO_HOST ? PATH_TO_HOST
                                  : PATH_IN_DEVICE;
}

typedef struct CopyEngine {
    CopyKind kind;
    bool is_pageable;
    uint64_t first_read, first_written, lines;
    uint64_t begun;   // lines that the pace has let go
    uint64_t written; // of those, the ones that the L2 has been sent or told of
    uint64_t unanswered_reads, unanswered_writes;
    Time next_at, line_time; // of the pace
    Time ended_at;
} CopyEngine;

typedef struct Copier {
    Unit unit;
    Memory *memory;
    Arbiter replies;
    LinkEnd *slices;
    bool sends_packets;
    uint64_t moving, ended; // masks of engines
    CopyEngine engines[COPY_PATHS];
} Copier;

Copier *gs_copier_create(Memory *memory, Arena *arena);

// The rest only while the engine is paused, up to one lookahead after `now`.
// The copy's engine must be free. The engine pauses after the copy's end.
void gs_copier_start(Copier *copier, const Command *copy, Time now);
void gs_copier_set_kernels_running(Copier *copier, bool are_running);
// Of an engine that has a copy, in whole lines.
uint64_t gs_copier_moved_bytes(const Copier *copier, CopyPath path);
// Frees an engine whose copy has ended, and returns the dirty bytes that this pushed out of the L2.
uint64_t gs_copier_finish(Copier *copier, CopyPath path);
