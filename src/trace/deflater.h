// Compresses one piece, on a thread of its own if asked, while the recording goes on.
#pragma once

#include "base/bytes.h"

#include <pthread.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct Deflater {
    z_stream stream;
    Bytes in, out; // `out` is marked as failed when out of memory
    pthread_t thread;
    bool has_thread;
} Deflater;

bool gs_deflater_init(Deflater *deflater);
void gs_deflater_free(Deflater *deflater);
// Swaps `bytes` with the last input, emptied. `out` is ready after gs_deflater_wait.
void gs_deflater_start(Deflater *deflater, Bytes *bytes, bool in_background);
void gs_deflater_wait(Deflater *deflater);
