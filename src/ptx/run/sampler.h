// What a texture gives at some coordinates, by the rules of the CUDA programming guide.
#pragma once

#include "ptx/run/executor.h"

// Four channels: the bits of floats if the texture gives floats, and otherwise integers.
typedef struct Texel {
    uint32_t channels[4];
} Texel;

// One lane's lookup.
typedef struct Lookup {
    Executor *executor;
    const Instruction *instruction;
    uint32_t lane;
    const Texture *texture;
    uint32_t axes, slice;
    bool is_exact; // the coordinates count whole texels, and nothing is blended
    double coordinates[3];
    int32_t offsets[3];
} Lookup;

static inline uint32_t lookup_source(const Lookup *lookup, uint32_t index) {
    return (uint32_t)source_value(lookup->executor, lookup->instruction, index, lookup->lane);
}
static inline uint32_t texel_bytes(const Texture *texture) {
    return (uint32_t)texture->channels * texture->channel_bytes;
}

// Faults unless the lane's handle names a texture or surface.
Lookup gs_lookup_start(Executor *executor, const Instruction *instruction, uint32_t lane);
// The first bytes that a lane asks for are the ones that the timing model sees.
Located gs_lookup_place(const Lookup *lookup, uint64_t address, uint32_t size);
Texel gs_sample(const Lookup *lookup, double level);
// One channel of each of the four texels that would be blended.
Texel gs_gather(const Lookup *lookup, uint32_t channel);
