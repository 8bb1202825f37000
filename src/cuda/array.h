// CUDA arrays. Their layout is hidden from programs, so here it is plain rows.
#pragma once

#include "cuda/session.h"

typedef struct Array {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // as the program gave it
    unsigned flags;
    uint32_t texel_bytes;
    TextureLevel texels;
} Array;

typedef struct Mipmap {
    uint32_t level_count;
    Array *levels[MAX_MIP_LEVELS];
} Mipmap;

// Fills in the texture's channels, or returns false if CUDA has no such format.
bool gs_read_format(const struct cudaChannelFormatDesc *format, Texture *texture);
