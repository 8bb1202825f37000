// A trace's table of contents: the device, and what the program asked of it, in order.
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/warp.h"

#define TRACE_MAGIC "\x89GTRACE\n"

enum {
    TRACE_VERSION = 1,
    MAGIC_BYTES = 8,
    HEADER_BYTES = MAGIC_BYTES + 4,
    LARGEST_PIECE = 64 << 20,
    MAX_COMMANDS = 1 << 21, // and kernels
    MAX_FAILED_LAUNCHES = 1 << 14,
    MAX_GROUP_BLOCKS = 1 << 16
};

// One deflated stretch of the file.
typedef struct Piece {
    uint64_t offset;
    uint32_t stored_size, size;
} Piece;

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

typedef enum CommandKind {
    COMMAND_LAUNCH,
    COMMAND_FAILED_LAUNCH,
    COMMAND_COPY,
    COMMAND_KIND_COUNT
} CommandKind;

typedef struct Command {
    CommandKind kind;
    union {
        struct {
            uint32_t kernel;
            LaunchShape shape;
            bool is_cooperative;        // all its blocks must be resident at once
            uint64_t operations;        // that its warps issue
            uint64_t thread_operations; // the same, by the lanes that are active and predicated on
            uint64_t overlaps; // bit i: it need not wait for the launch that is i + 1 before it
            uint32_t stream;   // a label
            Piece contents;
        } launch;
        struct {
            const char *name, *reason;
            bool is_bad_input; // gsim or the device could not take it, as against a bug of the
                               // program
        } failure;
        struct {
            uint64_t address, size; // of the device memory written
        } copy;
    };
} Command;

typedef struct TraceIndex {
    uint32_t sms; // of the device that the program was shown
    VECTOR(KernelEntry) kernels;
    VECTOR(Command) commands;
} TraceIndex;

void gs_piece_write(Bytes *out, Piece piece);
Piece gs_piece_read(ByteReader *in);
void gs_index_write(const TraceIndex *index, Bytes *out);
// Adds to what `index` has.
void gs_index_read(Arena *arena, ByteReader *in, TraceIndex *index);
