// A texture or surface object, as kernels see it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_MIP_LEVELS = 18, CUBE_FACES = 6 };

// The first two and the edge modes are numbered as in CUDA.
typedef enum ChannelKind { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT } ChannelKind;
typedef enum EdgeMode { EDGE_WRAP, EDGE_CLAMP, EDGE_MIRROR, EDGE_BORDER } EdgeMode;

// Texels in global memory, row after row. Layers and faces count as slices.
typedef struct TextureLevel {
    uint64_t address, pitch;
    uint32_t size[3]; // each at least 1
} TextureLevel;

typedef struct Texture {
    bool exists;
    bool is_buffer; // plain memory, which reads as 0 beyond its end
    uint8_t channels, channel_bytes;
    ChannelKind kind;
    uint32_t level_count;
    TextureLevel levels[MAX_MIP_LEVELS];

    EdgeMode edges[3];
    bool blends_texels, blends_levels;
    bool normalizes_coordinates, normalizes_values, is_srgb;
    float border[4];
    float level_bias, least_level, most_level;
} Texture;
