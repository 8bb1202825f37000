// Writes a .gtrace as a program runs: the file and its index.
//
// A failure is sticky: later calls do nothing, and gs_writer_check and gs_writer_finish report it.
#pragma once

#include "trace/access.h"
#include "trace/async.h"
#include "trace/handoffs.h"
#include "trace/reader.h"

typedef struct TraceWriter TraceWriter;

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

// A preload.
void gs_writer_add_copy(TraceWriter *writer, uint64_t address, uint64_t size);

// Returns the number that launches refer to it by.
uint32_t gs_writer_add_kernel(TraceWriter *writer, const char *name, const Program *program);

// Commands are numbered in the order of these calls. A launch's contents must have been written.
void gs_writer_add_command(TraceWriter *writer, const Command *command);
// The same, with its edges made from `overlaps` as in gsim_launch.
void gs_writer_add_launch(TraceWriter *writer, const Command *launch, uint64_t overlaps);
// An entry that is only a text, or ENTRY_UNREPEATABLE with NULL.
void gs_writer_add_note(TraceWriter *writer, EntryKind kind, const char *text);

// For launch_writer.c. The first empties `bytes` into the file.
Piece gs_writer_add_piece(TraceWriter *writer, Bytes *bytes);
void gs_writer_note_memory(TraceWriter *writer, const Bytes *bytes);
