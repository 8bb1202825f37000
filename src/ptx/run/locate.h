// The quick way to the places of a warp's lanes, for the handlers that inline it.
#pragma once

#include "exec/meaning.h"
#include "ptx/run/executor.h"

// A stretch of one space that may be accessed.
typedef struct Extent {
    uint64_t start, size;
    uint8_t *bytes;
    uint64_t lane_stride; // between the lanes' own copies of it
    uint64_t traced;
    Space space;
} Extent;

static inline bool covers(uint64_t start, uint64_t size, uint64_t first, uint64_t last,
                          uint64_t width) {
    return first >= start && width <= size && last - start <= size - width;
}

static inline uint64_t address_bits(Modifier space) {
    return window_of_space(space) == WINDOW_GLOBAL ? UINT64_MAX : UINT32_MAX;
}

// The one that the instruction's lanes are probably all in, given one's address.
Extent gs_likely_extent(Executor *executor, const Instruction *instruction, Modifier space,
                        uint64_t address);

ALWAYS_INLINE Extent likely_extent(Executor *executor, const Instruction *instruction,
                                   Modifier space, uint64_t address) {
    const uint32_t start = executor->shared_start;
    if (space == MOD_SHARED && !(cluster_rank(address) | executor->block->rank))
        return (Extent){
            start,       executor->shared_end - start, executor->block->shared + start, 0, start,
            SPACE_SHARED};
    const Allocation *last = &executor->last_allocations[instruction->effects_at];
    if (window_of_space(space) == WINDOW_GLOBAL && address - last->address < last->size)
        return (Extent){last->address, last->size,  host_pointer(last->address), 0,
                        last->traced,  SPACE_GLOBAL};
    return gs_likely_extent(executor, instruction, space, address);
}

// The operand that has an access's addresses, and what is added to them.
typedef struct Pointer {
    Operand base;
    uint64_t offset;
    Modifier space;
} Pointer;

static inline Pointer pointer_of(const Instruction *instruction) {
    return (Pointer){instruction->sources[0], (uint64_t)instruction->offset,
                     instruction->form.space};
}

// An access that lies in one extent: each lane is at its offset from `bytes`, and from `traced`.
// One that takes no part has the offset of the first that does.
typedef struct Spread {
    _Alignas(64) uint32_t offsets[WARP_LANES];
    uint8_t *bytes;
    uint64_t traced, allocation; // the second as in a Located
    uint32_t lane_stride;
    Space space;
    bool is_dense; // all 32 lanes lie side by side
} Spread;

// False unless every lane is aligned and near the others, in memory that may be accessed. That
// nearness lets the lanes be checked in 32 bits.
ALWAYS_INLINE bool find_spread(Executor *executor, const Instruction *instruction, Pointer pointer,
                               uint32_t mask, uint32_t width, Spread *spread) {
    enum { FURTHEST = (1 << 30) - 1 };
    const bool is_long = window_of_space(pointer.space) == WINDOW_GLOBAL;
    const uint32_t *words = words_of(executor, pointer.base),
                   *uppers = upper_words_of(executor, pointer.base),
                   first_word = words[lowest_bit(mask)],
                   first_upper = is_long ? uppers[lowest_bit(mask)] : 0;
    const uint64_t first =
        (((uint64_t)first_upper << 32 | first_word) + pointer.offset) & address_bits(pointer.space);
    const Extent extent = likely_extent(executor, instruction, pointer.space, first);
    if (!covers(extent.start, extent.size, first, first, width) || (first & (width - 1)))
        return false;
    const uint32_t below = (uint32_t)min_u64(first - extent.start,
                                             is_long ? min_u32(first_word, FURTHEST) : FURTHEST),
                   above = (uint32_t)min_u64(extent.start + extent.size - width - first,
                                             is_long ? min_u32(~first_word, FURTHEST) : FURTHEST);
    uint32_t steps[WARP_LANES], strays = 0, gaps = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) steps[lane] = words[lane] - first_word;
    if (mask != ALL_LANES)
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) steps[lane] &= lane_flag(mask, lane);
    if (is_long)
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            strays |= (uppers[lane] ^ first_upper) & lane_flag(mask, lane);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        spread->offsets[lane] = below + steps[lane];
        strays |= (((below + steps[lane]) | (above - steps[lane])) & 1U << 31) |
                  (steps[lane] & (width - 1));
        gaps |= steps[lane] - lane * width;
    }
    spread->bytes = extent.bytes + (first - extent.start - below);
    spread->traced = extent.traced + (first - extent.start - below);
    spread->allocation = extent.space == SPACE_GLOBAL ? allocation_bit(extent.start) : 0;
    spread->lane_stride = (uint32_t)extent.lane_stride;
    spread->space = extent.space;
    spread->is_dense = !gaps;
    return !strays;
}

ALWAYS_INLINE void list_addresses(const Spread *spread, uint64_t *restrict addresses) {
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        addresses[lane] = spread->traced + spread->offsets[lane];
}

ALWAYS_INLINE Effects *fill_effects(Executor *executor, const Instruction *instruction,
                                    const Spread *spread, uint32_t mask, uint32_t width) {
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->addresses.mask = mask;
    effects->addresses.width = (uint8_t)width;
    effects->addresses.space = (uint8_t)spread->space;
    list_addresses(spread, effects->addresses.of_lane);
    return effects;
}

// Tells the timing model of the access, or else a survey.
ALWAYS_INLINE void show_spread(Executor *executor, const Instruction *instruction,
                               const Spread *spread, uint32_t mask, uint32_t width, bool writes) {
    if (executor->observer) fill_effects(executor, instruction, spread, mask, width);
    if (!executor->survey || spread->space != SPACE_GLOBAL) return;
    if (spread->is_dense) {
        survey_dense(executor->survey, spread->traced + spread->offsets[0], width, writes);
        return;
    }
    uint64_t addresses[WARP_LANES];
    list_addresses(spread, addresses);
    gs_survey_lanes(executor->survey, addresses, mask, width, writes);
}

// In local memory each lane has its own copy. After this, the offsets are no longer the traced
// ones.
ALWAYS_INLINE void part_lanes(Spread *spread) {
    if (!spread->lane_stride) return;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        spread->offsets[lane] += lane * spread->lane_stride;
    spread->is_dense = false;
}
