// What the front end and the timing model both know of warps and launches.
#pragma once

#include <stdint.h>

enum {
    WARP_LANES = 32,
    MAX_BLOCK_THREADS = 1024,
    MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_LANES,
    BLOCK_BARRIERS = 16,
    WIDEST_ACCESS = 16,
    SM_WARPS = 64,
    WAIT_FOR_LOCK = 0, // in place of the count of writes that a warp waits for
};

typedef enum Space { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONSTANT, SPACE_COUNT } Space;

// One warp-wide memory access.
typedef struct Addresses {
    uint32_t mask;
    uint8_t space, width;
    uint64_t of_lane[WARP_LANES];
} Addresses;

typedef struct LaunchShape {
    uint32_t grid[3], block[3];
    uint32_t registers;    // per thread
    uint32_t shared_bytes; // per block, static and dynamic
} LaunchShape;

static inline uint64_t shape_blocks(const LaunchShape *shape) {
    return (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static inline uint32_t shape_threads(const LaunchShape *shape) {
    return shape->block[0] * shape->block[1] * shape->block[2];
}

static inline uint32_t shape_warps(const LaunchShape *shape) {
    return (shape_threads(shape) + WARP_LANES - 1) / WARP_LANES;
}

enum { SM_RESOURCES = 4 };

// What blocks take up of an SM.
typedef union Footprint {
    struct {
        uint64_t threads, blocks, registers, shared_bytes;
    };
    uint64_t amounts[SM_RESOURCES];
} Footprint;
