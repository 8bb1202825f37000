// A launch.json: bare PTX, with its launches and their buffers. docs/bare-ptx.md gives the format.
#pragma once

#include "api/program/protocol.h"
#include "base/arena.h"
#include "base/warp.h"
#include "exec/form.h"

#include <stdatomic.h>

typedef enum Fill { FILL_ZERO, FILL_HASH, FILL_LABEL, FILL_FILE } Fill;

typedef struct KnownValue {
    uint64_t index;
    double value;
} KnownValue;

typedef struct Buffer {
    const char *name;
    Type type;
    uint64_t count;
    Fill fill;
    uint32_t seed, bound;
    const char *source, *destination; // files, or NULL
    double absolute_tolerance, relative_tolerance;
    VECTOR(KnownValue) samples;
    uint64_t address; // once it is on the device
} Buffer;

typedef struct Argument {
    const Buffer *buffer; // or NULL for a scalar
    uint64_t bits;
    uint32_t size;
} Argument;

typedef struct PlannedLaunch {
    const char *ptx, *entry;
    LaunchShape
        shape; // with only the dynamic shared memory, and with 0 registers if it does not say
    VECTOR(Argument) arguments;
} PlannedLaunch;

typedef struct LaunchFile {
    VECTOR(Buffer *) buffers;
    VECTOR(PlannedLaunch) launches;
    VECTOR(const char *) warnings;

} LaunchFile;

typedef struct LaunchFileRun {
    const LiveSettings *settings;
    const char *launch_path, *trace_path; // the second may be NULL
    int output;                           // for what its kernels print, and warnings
    const atomic_bool *is_cancelled;
    gsim_progress progress; // or NULL
    void *progress_user;
    bool skips_saves;
    uint64_t *checked_samples;
} LaunchFileRun;

// run.c. A launch that fails, or a sample that differs, fails the run.
gsim_results *gs_run_launch_file(const LaunchFileRun *run, gsim_error *error);

// All of these raise on failure.
LaunchFile gs_launch_file_read(Arena *arena, const char *path);

// buffer.c
void gs_buffer_fill(Arena *arena, const Buffer *buffer);
void gs_buffer_save(Arena *arena, const Buffer *buffer);
void gs_buffer_check(Arena *arena, const Buffer *buffer);
