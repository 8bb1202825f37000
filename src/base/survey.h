// What blocks show of themselves when they run without being timed: how much work they are, and
// which memory they touch. Sampling decides by the first, and warms the L2 with the second.
#pragma once

#include "base/bits.h"
#include "base/bytes.h"
#include "base/warp.h"

enum { SKETCH_BINS = 64 };

typedef struct Effort {
    uint64_t instructions; // warp-wide
    uint64_t sectors;      // that its accesses to global memory name
    uint64_t scatter;      // summed over those: the bits of the distance from first lane to last
    uint8_t sketch[SKETCH_BINS]; // of the lines at which they start, as in HyperLogLog
} Effort;

static inline void add_effort(Effort *sum, Effort added) {
    sum->instructions += added.instructions;
    sum->sectors += added.sectors;
    sum->scatter += added.scatter;
    for (int bin = 0; bin < SKETCH_BINS; bin++)
        sum->sketch[bin] = (uint8_t)max_u32(sum->sketch[bin], added.sketch[bin]);
}

typedef struct BlockSpan {
    uint32_t first, end;
} BlockSpan;

// Some clusters of a launch, each `stride` clusters after the one before.
typedef struct Rehearsal {
    uint32_t first_block, clusters, stride;
} Rehearsal;

// A run of bytes that was accessed.
typedef struct Touch {
    __extension__ uint64_t address : 38, bytes : 24, writes : 1, side : 1;
} Touch;

enum { TRAIL_TOUCHES = 1 << 21, LONGEST_TOUCH = (1 << 24) - 1, SURVEYED_SECTOR_BYTES = 32 };

// Start from zeroes.
typedef struct Survey {
    Effort effort;
    bool keeps_trail;
    bool side;   // stands for the half of the GPU on which the block in hand would have run
    Bytes trail; // Touches, oldest first; only the last TRAIL_TOUCHES count
} Survey;

// Drops the touches that no longer count, once there are enough of them.
void gs_survey_trim(Survey *survey);
// As if `added` had been made in `survey`. It is left empty.
void gs_survey_merge(Survey *survey, Survey *added);

static inline void survey_start_block(Survey *survey, uint32_t block) {
    survey->side = hash_u32(block) >> 31;
}

static inline void survey_touch(Survey *survey, uint64_t address, uint64_t bytes, bool writes) {
    survey->effort.sectors +=
        divide_up(address % SURVEYED_SECTOR_BYTES + bytes, SURVEYED_SECTOR_BYTES);
    const uint32_t hash = hash_u32((uint32_t)(address >> 7));
    uint8_t *bin = &survey->effort.sketch[hash >> 26];
    *bin = (uint8_t)max_u32(*bin, 32 - highest_bit(hash << 6 | 1));
    Bytes *trail = &survey->trail;
    if (!survey->keeps_trail || (address & HOST_ADDRESS)) return;
    if (trail->capacity - trail->size <= sizeof(Touch)) gs_survey_trim(survey);
    const Touch touch = {address & ((UINT64_C(1) << 38) - 1),
                         min_u64(bytes, LONGEST_TOUCH) & LONGEST_TOUCH, writes, survey->side};
    put_bytes(trail, &touch, sizeof touch);
}

// One warp-wide access. Lanes that follow each other closely make one touch.
void gs_survey_lanes(Survey *survey, const uint64_t *addresses, uint32_t mask, uint32_t width,
                     bool writes);

// The same for one whose lanes all lie side by side.
static inline void survey_dense(Survey *survey, uint64_t address, uint32_t width, bool writes) {
    survey->effort.scatter += highest_bit((uint64_t)WARP_LANES * width);
    survey_touch(survey, address, (uint64_t)WARP_LANES * width, writes);
}
