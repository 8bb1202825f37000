// wgmma: each warp computes its 16 rows as it issues, from matrices that descriptors point to.
#include "ptx/run/fragment.h"

#include <inttypes.h>

enum { ROW_BYTES = 32 }; // of A, in any one product

// A matrix in shared memory, as lines of `span` bytes in groups of eight.
typedef struct Descriptor {
    uint32_t start, span;
    uint32_t next_span, next_group; // in bytes
    uint32_t phase;                 // of the swizzle's pattern, in steps of 128 bytes
    bool runs_along_k;
} Descriptor;

static Descriptor read_descriptor(Executor *executor, const Instruction *instruction,
                                  Matrix matrix) {
    static const uint32_t spans[] = {16, 128, 64, 32};
    const uint64_t bits =
        source_value(executor, instruction, PRODUCT_A_DESCRIPTOR + matrix - MATRIX_A, 0);
    const uint32_t leading = (bits >> 16 & 0x3FFF) * 16, stride = (bits >> 32 & 0x3FFF) * 16;
    const bool is_transposed =
        type_bits(instruction->matrix.types[matrix]) == 16 &&
        (source_value(executor, instruction, PRODUCT_TRANSPOSES + matrix - MATRIX_A, 0) & 1);
    const bool swaps = is_transposed && bits >> 62 == 0;
    const Descriptor descriptor = {(bits & 0x3FFF) * 16,     spans[bits >> 62],
                                   swaps ? stride : leading, swaps ? leading : stride,
                                   bits >> 49 & 7,           !is_transposed};
    // A tile need not start a pattern: the swizzle goes by address, here as in a tensor copy.
    if (descriptor.runs_along_k && descriptor.start % min_u32(ROW_BYTES, descriptor.span))
        gs_fault(
            executor, FAULT_MISALIGNED, instruction, 0,
            "the descriptor of matrix %c, 0x%" PRIx64
            ", is misaligned: a swizzled tile must start at a multiple of %d bytes, not at 0x%x",
            "DAB"[matrix], bits, ROW_BYTES, descriptor.start);
    return descriptor;
}

// Of 16 bytes within each of a group's eight lines.
ALWAYS_INLINE void find_rows(const Descriptor *descriptor, uint32_t group, uint32_t byte,
                             uint32_t *restrict rows) {
    const uint32_t span = descriptor->span, within = byte & (span - 1), phase = descriptor->phase,
                   first = descriptor->start + group * descriptor->next_group +
                           ((byte - within) >> lowest_bit(span)) * descriptor->next_span + within;
    for (uint32_t line = 0; line < TILE_ROWS; line++) {
        const uint32_t address = first + line * span;
        rows[line] = address ^ (((address / 128 - phase) & (span / 16 - 1)) * 16);
    }
}

// Of `count` tiles across the rows of A or the columns of B, from `first` on, and all along k.
ALWAYS_INLINE SharedMatrix find_tiles(Executor *executor, const Instruction *instruction,
                                      Matrix matrix, uint32_t first, uint32_t count,
                                      uint32_t *rows) {
    const MatrixUse *use = &instruction->matrix;
    const Descriptor descriptor = read_descriptor(executor, instruction, matrix);
    const uint32_t depth = (matrix == MATRIX_A ? stored_depth(use) : use->k) *
                           type_bits(use->types[matrix]) / 8 / TILE_ROW_BYTES;
    for (uint32_t across = 0; across < count; across++)
        for (uint32_t along = 0; along < depth; along++)
            find_rows(&descriptor, descriptor.runs_along_k ? first + across : along,
                      TILE_ROW_BYTES * (descriptor.runs_along_k ? along : first + across),
                      rows + (size_t)TILE_ROWS * (matrix == MATRIX_A ? along * count + across
                                                                     : across * depth + along));
    const uint32_t start = executor->shared_start, last = executor->shared_end - TILE_ROW_BYTES;
    uint32_t outside = 0;
    for (uint32_t i = 0; i < count * depth * TILE_ROWS; i++)
        outside |= (rows[i] - start) | (last - rows[i]);
    for (uint32_t i = 0; outside >> 31 && i < count * depth * TILE_ROWS; i++)
        gs_locate(executor, instruction, 0, MOD_SHARED, rows[i], TILE_ROW_BYTES, TILE_ROW_BYTES);
    return (SharedMatrix){rows, !descriptor.runs_along_k};
}

static float sign_of(const Executor *executor, const Instruction *instruction, Matrix matrix) {
    return (int32_t)source_value(executor, instruction, PRODUCT_SIGNS + matrix - MATRIX_A, 0) < 0
               ? -1
               : 1;
}

ALWAYS_INLINE void multiply_shared(Executor *executor, const Instruction *instruction) {
    enum { ROW_TILES = 2, MOST_COLUMN_TILES = 256 / TILE_ROWS, MOST_DEPTH = 4 };
    const MatrixUse *use = &instruction->matrix;
    uint32_t rows_of_a[ROW_TILES * MOST_DEPTH * TILE_ROWS],
        rows_of_b[MOST_COLUMN_TILES * MOST_DEPTH * TILE_ROWS];
    gs_require_whole_warp(executor, instruction);
    const SharedMatrix a = use->registers[MATRIX_A]
                               ? (SharedMatrix){0}
                               : find_tiles(executor, instruction, MATRIX_A,
                                            warp_number(executor) % WARPGROUP_WARPS * ROW_TILES,
                                            ROW_TILES, rows_of_a),
                       b = find_tiles(executor, instruction, MATRIX_B, 0, use->n / TILE_ROWS,
                                      rows_of_b);
    gs_multiply_tiles(executor, instruction, a, b,
                      sign_of(executor, instruction, MATRIX_A) *
                          sign_of(executor, instruction, MATRIX_B));
    executor->warp->async_products++;
}
FAST_HANDLER(async_product, multiply_shared(executor, instruction))

// One thread may release a tile for all four warps, so each must have read it by then.
bool gs_warpgroup_has_caught_up(const Executor *executor) {
    const uint32_t first = warp_number(executor) / WARPGROUP_WARPS * WARPGROUP_WARPS;
    FOR_EACH_BIT (index, executor->block->live_warps & low_bits(WARPGROUP_WARPS) << first)
        if (executor->block->warps[index].async_products < executor->warp->async_products)
            return false;
    return true;
}
