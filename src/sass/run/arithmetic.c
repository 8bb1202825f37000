// Lanewise instructions that PTX has no like of, or that take signs and pairs of registers
// directly. Each is compiled with its meaning known, which gives a vector loop.
#include "exec/meaning.h"
#include "sass/run/handlers.h"

// One lane's sources, and what the decoder gave for all lanes. Only a split reads an upper word.
typedef struct Lane {
    uint32_t in[PACKED_SOURCES], upper;
    uint32_t offset, shift;
} Lane;

typedef struct Out {
    uint32_t first, second, third;
} Out;

#define COMPUTATION(name) ALWAYS_INLINE Out compute_##name(Lane lane)

ALWAYS_INLINE uint64_t pair(Lane lane, uint32_t index) {
    return (uint64_t)lane.in[index + 1] << 32 | lane.in[index];
}
ALWAYS_INLINE uint32_t truth(Lane lane, uint32_t index) {
    return lane.in[index] & 1;
}
ALWAYS_INLINE Out one(uint64_t value) {
    return (Out){.first = (uint32_t)value};
}
ALWAYS_INLINE Out halves(uint64_t value) {
    return (Out){(uint32_t)value, (uint32_t)(value >> 32), 0};
}

// Its second word goes to its result's upper plane.
COMPUTATION(join_halves) {
    return (Out){lane.in[0], lane.in[1], 0};
}
COMPUTATION(split_halves) {
    return (Out){lane.in[0], lane.upper, 0};
}

// Adds a word, and counts what is carried.
ALWAYS_INLINE Out plus(Out sum, uint32_t word) {
    return (Out){sum.first + word, sum.second + (sum.first + word < word), 0};
}

// In a sum, the offset is the ones that its negated terms add.
COMPUTATION(add3) {
    return one(lane.in[0] + lane.in[1] + lane.in[2] + lane.offset);
}
// The two predicates add up to what is carried.
COMPUTATION(add3_with_carries) {
    const Out sum = plus(plus(plus(one(lane.in[0]), lane.in[1]), lane.in[2]),
                         truth(lane, 3) + truth(lane, 4) + lane.offset);
    return (Out){sum.first, sum.second | sum.second >> 1, sum.second >> 1};
}
COMPUTATION(shifted_sum) {
    const uint32_t shifted = lane.in[1] << lane.shift | lane.in[0] >> 1 >> (31 - lane.shift);
    return plus(plus(one(shifted), lane.in[2]), truth(lane, 3) + lane.offset);
}
COMPUTATION(product) {
    return one(lane.in[0] * lane.in[1] + lane.in[2] + truth(lane, 3) + lane.offset);
}

ALWAYS_INLINE Out wide_sum(Lane lane, uint32_t upper_product) {
    const Out low = plus(plus(one(lane.in[0] * lane.in[1]), lane.in[2]),
                         truth(lane, 4) + lane.offset),
              high = plus(plus(one(upper_product), lane.in[3]), low.second);
    return (Out){low.first, high.first, high.second};
}
COMPUTATION(wide_unsigned_product) {
    return wide_sum(lane, (uint32_t)((uint64_t)lane.in[0] * lane.in[1] >> 32));
}
COMPUTATION(wide_signed_product) {
    return wide_sum(lane, (uint32_t)((int64_t)(int32_t)lane.in[0] * (int32_t)lane.in[1] >> 32));
}

COMPUTATION(lower_if_equal) {
    const uint32_t lower = lane.in[2], upper = lane.in[3],
                   outcome = lane.in[0] == lane.in[1] ? lower : upper;
    return one(outcome);
}

ALWAYS_INLINE uint32_t byte_distance(Lane lane, uint32_t shift) {
    const uint32_t a = lane.in[0] >> shift & 255, b = lane.in[1] >> shift & 255;
    return max_u32(a, b) - min_u32(a, b);
}
COMPUTATION(byte_distances) {
    return one(byte_distance(lane, 0) | byte_distance(lane, 8) << 8 |
               byte_distance(lane, 16) << 16 | byte_distance(lane, 24) << 24);
}
COMPUTATION(summed_byte_distances) {
    return one(byte_distance(lane, 0) + byte_distance(lane, 8) + byte_distance(lane, 16) +
               byte_distance(lane, 24) + lane.in[2]);
}

ALWAYS_INLINE uint32_t either(uint32_t choice, uint32_t if_set, uint32_t otherwise) {
    return otherwise ^ (choice & (if_set ^ otherwise));
}
ALWAYS_INLINE uint32_t by_last(Lane lane, uint32_t table) {
    return either(lane.in[2], 0 - (table >> 1 & 1), 0 - (table & 1));
}
ALWAYS_INLINE uint32_t by_table(Lane lane, uint32_t table) {
    return either(lane.in[0],
                  either(lane.in[1], by_last(lane, table >> 6), by_last(lane, table >> 4)),
                  either(lane.in[1], by_last(lane, table >> 2), by_last(lane, table)));
}

// In logic, the offset is the truth table, with that of a second result above it.
COMPUTATION(logic) {
    return one(by_table(lane, lane.offset));
}
COMPUTATION(logic_or_predicate) {
    const uint32_t bits = by_table(lane, lane.offset);
    return (Out){bits, (bits != 0) | lane.in[3], 0};
}
COMPUTATION(logic_and_predicate) {
    const uint32_t bits = by_table(lane, lane.offset);
    return (Out){bits, (bits != 0) & lane.in[3], 0};
}
// Only the lowest bits count, so they can index the table.
COMPUTATION(predicate_logic) {
    const uint32_t row = truth(lane, 0) << 2 | truth(lane, 1) << 1 | truth(lane, 2);
    return (Out){lane.offset >> row & 1, lane.offset >> row >> 8 & 1, 0};
}

// The offset is the bits of the count that matter, and the last source its limit.
ALWAYS_INLINE int32_t shift_count(Lane lane) {
    return (int32_t)min_u32(lane.in[2] & lane.offset, lane.in[3]);
}
// The word of the pair that starts at that bit, from -64 on. Zeroes are below it, and `fill` above.
ALWAYS_INLINE Out word_from(Lane lane, int32_t start, uint32_t fill) {
    const uint32_t low = lane.in[0], high = lane.in[1], within = (uint32_t)start & 31,
                   first = (start >> 5 == 0 ? low : 0) | (start >> 5 == 1 ? high : 0) |
                           (start >= 64 ? fill : 0),
                   second = (start >> 5 == -1 ? low : 0) | (start >> 5 == 0 ? high : 0) |
                            (start >= 32 ? fill : 0);
    return one(first >> within | second << 1 << (31 - within));
}
COMPUTATION(left_shift) {
    return word_from(lane, (int32_t)lane.shift - shift_count(lane), 0);
}
COMPUTATION(right_shift) {
    return word_from(lane, (int32_t)lane.shift + shift_count(lane), 0);
}
COMPUTATION(signed_right_shift) {
    return word_from(lane, (int32_t)lane.shift + shift_count(lane), 0 - (lane.in[1] >> 31));
}

#define REAL_COMPUTATIONS(meaning)                                                                 \
    COMPUTATION(single_##meaning) {                                                                \
        return one(meaning_##meaning((Form){.type = TYPE_F32},                                     \
                                     (In){lane.in[0], lane.in[1], lane.in[2], 0, 0}));             \
    }                                                                                              \
    COMPUTATION(flushed_##meaning) {                                                               \
        return one(meaning_##meaning((Form){.type = TYPE_F32, .flags = FLAG_FTZ},                  \
                                     (In){lane.in[0], lane.in[1], lane.in[2], 0, 0}));             \
    }                                                                                              \
    COMPUTATION(double_##meaning) {                                                                \
        return halves(meaning_##meaning((Form){.type = TYPE_F64},                                  \
                                        (In){pair(lane, 0), pair(lane, 2), pair(lane, 4), 0, 0})); \
    }
REAL_COMPUTATIONS(add)
REAL_COMPUTATIONS(mul)
REAL_COMPUTATIONS(mad)

// Whether the usual steps could overflow, or lose bits among the subnormal numbers.
COMPUTATION(is_hard_division) {
    const int32_t a = (int32_t)(lane.in[0] >> 23 & 255) - 127,
                  b = (int32_t)(lane.in[1] >> 23 & 255) - 127;
    return one((a <= -103) | (a >= 128) | (b <= -126) | (b >= 125) | (a - b <= -125) |
               (a - b >= 127));
}

static const Form flushing_single = {.type = TYPE_F32, .flags = FLAG_FTZ},
                  flushing_double = {.type = TYPE_F64, .flags = FLAG_FTZ};

ALWAYS_INLINE double radians(Lane lane) {
    const double turns = real(flushing_single, lane.in[0]);
    return 2 * M_PI * (fabs(turns) > 0.5 ? turns - rint(turns) : turns);
}
COMPUTATION(sine) {
    return one(from_real(flushing_single, sin(radians(lane))));
}
COMPUTATION(cosine) {
    return one(from_real(flushing_single, cos(radians(lane))));
}
COMPUTATION(upper_reciprocal) {
    return one(meaning_rcp(flushing_double, (In){.a = (uint64_t)lane.in[0] << 32}) >> 32);
}
COMPUTATION(upper_reciprocal_root) {
    return one(meaning_rsqrt(flushing_double, (In){.a = (uint64_t)lane.in[0] << 32}) >> 32);
}

#define NO_BITS 0
#define SIGN_BITS 0x80000000
#define ALL_BITS UINT32_MAX

ALWAYS_INLINE void compute_lanes(Executor *executor, const Instruction *instruction,
                                 Out (*computation)(Lane), uint32_t sources, uint32_t results,
                                 uint32_t flipped) {
    const uint32_t *words[PACKED_SOURCES],
        *upper = upper_words_of(executor, instruction->sources[0]);
    uint32_t flips[PACKED_SOURCES], values[PACKED_RESULTS][WARP_LANES];
    for (uint32_t i = 0; i < sources; i++) {
        words[i] = packed_words(executor, instruction->packed_sources[i]);
        flips[i] = flipped & packed_sign(instruction->packed_sources[i]);
    }
    const bool joins = computation == compute_join_halves;
    const uint32_t offset = (uint32_t)instruction->offset, shift = instruction->call;
    for (uint32_t number = 0; number < WARP_LANES; number++) {
        Lane lane = {.upper = upper[number], .offset = offset, .shift = shift};
        for (uint32_t i = 0; i < sources; i++) lane.in[i] = words[i][number] ^ flips[i];
        const Out out = computation(lane);
        values[0][number] = out.first;
        if (results > 1 || joins) values[1][number] = out.second;
        if (results > 2) values[2][number] = out.third;
    }
    if (joins) write_plane(executor, instruction->results[0].upper, values[1]);
    for (uint32_t i = 0; i < results; i++)
        if (!i || i < instruction->result_count)
            write_plane(executor, instruction->packed_results[i], values[i]);
}

// Most have no negated source, and many do not want their last result, a carry.
ALWAYS_INLINE void compute(Executor *executor, const Instruction *instruction,
                           Out (*computation)(Lane), uint32_t sources, uint32_t results,
                           uint32_t flipped) {
    if (flipped && instruction->has_negated_source)
        compute_lanes(executor, instruction, computation, sources, results, flipped);
    else if (flipped == ALL_BITS && results > 1 && instruction->result_count < results)
        compute_lanes(executor, instruction, computation, sources, results - 1, NO_BITS);
    else
        compute_lanes(executor, instruction, computation, sources, results, NO_BITS);
}

#define ROW(name, sources, results, flipped)                                                    \
    DEFINE_HANDLER(run_##name, compute(executor, instruction, compute_##name, sources, results, \
                                       flipped##_BITS))
COMPUTATIONS(ROW)
#undef ROW

Handler gs_computation(Computation computation) {
    static const Handler handlers[][VECTOR_KINDS] = {
#define ROW(name, sources, results, flipped) HOST_VERSIONS(run_##name),
        COMPUTATIONS(ROW)
#undef ROW
    };
    return handlers[computation][host_vectors()];
}
