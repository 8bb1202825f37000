// A trace's table of contents: the device, and what the program asked of it, in order.
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "trace/command.h"

#define TRACE_MAGIC "\x89GTRACE\n"

enum {
    TRACE_VERSION = 2,
    MAGIC_BYTES = 8,
    HEADER_BYTES = MAGIC_BYTES + 4,
    LARGEST_PIECE = 64 << 20,
    MAX_COMMANDS = 1 << 22, // and kernels
    MAX_NOTES = 1 << 12,    // warnings, and options that were shown
    MAX_FAILED_LAUNCHES = 1 << 14,
    MAX_GROUP_BLOCKS = 1 << 16
};

// The file's last bytes. The checksum covers everything before it.
typedef struct Trailer {
    Piece index;
    uint32_t version, checksum;
    char magic[MAGIC_BYTES];
} Trailer;

_Static_assert(sizeof(Trailer) == 32, "the trailer is written as it lies in memory");

// NULL if CUDA allows the grid and block, or else the limit that they break.
const char *gs_shape_problem(const LaunchShape *shape);

typedef struct KernelEntry {
    const char *name; // mangled
    Piece program;
} KernelEntry;

typedef struct TraceIndex {
    uint32_t sms;               // of the device that the program was shown, or 0
    const char *config;         // of the recording, as lines of "key = value"; or NULL
    VECTOR(const char *) shown; // the keys of the other options whose values the program was told
    VECTOR(const char *) warnings;
    bool is_unrepeatable;
    const char *stray_write; // or NULL
    VECTOR(KernelEntry) kernels;
    VECTOR(Command) commands; // number n is at n - 1
} TraceIndex;

// An index is a run of entries, each opening with one of these.
typedef enum EntryKind {
    ENTRY_COMMAND,
    ENTRY_KERNEL,
    ENTRY_SMS,
    ENTRY_CONFIG,
    ENTRY_SHOWN,
    ENTRY_WARNING,
    ENTRY_UNREPEATABLE,
    ENTRY_STRAY_WRITE,
    ENTRY_KIND_COUNT
} EntryKind;

void gs_piece_write(Bytes *out, Piece piece);
Piece gs_piece_read(ByteReader *in);
void gs_command_write(const Command *command, CommandId id, Bytes *out);
// Adds entries to what `index` has.
void gs_index_read(Arena *arena, ByteReader *in, TraceIndex *index);

void gs_kernel_entry_read(Arena *arena, ByteReader *in, TraceIndex *index);
// The fields from a launch's kernel to its thread_operations.
void gs_launch_head_read(ByteReader *in, const TraceIndex *index, Command *command);
// The fields of a failed launch or a preload, as the command's kind says.
void gs_instant_read(Arena *arena, ByteReader *in, Command *command);

// format1.c: reads a whole index of that format as if it were of this one.
void gs_format1_read(Arena *arena, ByteReader *in, TraceIndex *index);
