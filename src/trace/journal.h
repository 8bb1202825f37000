// A trace's index as it grows, in a file of its own, so that launches can be timed while later ones
// are recorded, and are not lost if the program crashes. It lasts only as long as the recording.
#pragma once

#include "trace/reader.h"

// Appends the entries from `written` on, and counts them in it.
typedef struct JournalCounts {
    uint32_t kernels, commands;
} JournalCounts;

bool gs_journal_append(int descriptor, const TraceIndex *index, JournalCounts *written);
// Adds the whole entries from `*offset` on to the trace's index, and moves past them. Raises on the
// trace's arena.
void gs_journal_read(int descriptor, uint64_t *offset, Trace *trace);
