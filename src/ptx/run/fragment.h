// Which lane and register hold which element of a matrix, and the elements as numbers.
//
// One rule serves every shape and type. A matrix is cut into tiles of eight rows (for B, columns).
// The four lanes of a group hold one row of a tile, side by side. Successive registers hold the
// tiles down the matrix, and then across it.
#pragma once

#include "exec/number.h"
#include "ptx/run/executor.h"

typedef struct Cell {
    uint32_t row, column;
} Cell;

// Of the first element that a lane has in a register. The others follow along the row, or in B down
// the column.
ALWAYS_INLINE Cell fragment_cell(Dimensions size, Matrix matrix, uint32_t per_register,
                                 uint32_t index, uint32_t lane) {
    // C and D have two elements of each tile in a lane, whatever their width.
    const bool is_sum = matrix == MATRIX_C || matrix == MATRIX_D;
    const uint32_t run = is_sum ? 2 : per_register, element = index * per_register,
                   tile = element / run;
    const uint32_t along = lane % 4 * run + element % run, across = lane / 4;
    if (matrix == MATRIX_B)
        return (Cell){tile % (size.rows / (4 * run)) * 4 * run + along,
                      tile / (size.rows / (4 * run)) * 8 + across};
    return (Cell){tile % (size.rows / 8) * 8 + across, tile / (size.rows / 8) * 4 * run + along};
}

// Every type that A and B can have, f64 aside, fits in a float exactly.
ALWAYS_INLINE float element_value(uint32_t bits, Type type) {
    switch (type) {
    case TYPE_F32: return f32_of(bits);
    case TYPE_TF32: return f32_of(bits & 0xFFFFE000);
    case TYPE_BF16: return f32_of(bits << 16);
    case TYPE_E5M2: return half_value(bits << 8);
    case TYPE_F16: return half_value(bits);
    case TYPE_E4M3: return (float)gs_widen(bits & 255, TYPE_E4M3);
    default: return (float)(int32_t)extended(bits, type);
    }
}

// Runs `statement` with `known` as a constant for the common types, so that its loops have no
// switch.
#define WITH_KNOWN_TYPE(type, statement)  \
    do {                                  \
        if ((type) == TYPE_F16) {         \
            const Type known = TYPE_F16;  \
            statement;                    \
        } else if ((type) == TYPE_BF16) { \
            const Type known = TYPE_BF16; \
            statement;                    \
        } else if ((type) == TYPE_F32) {  \
            const Type known = TYPE_F32;  \
            statement;                    \
        } else {                          \
            const Type known = (type);    \
            statement;                    \
        }                                 \
    } while (0)

// A tile is what one register holds: eight rows of 16 bytes.
enum { TILE_ROWS = 8, TILE_ROW_BYTES = 16 };
static const uint32_t rows_of_plane[TILE_ROWS] = {0, 16, 32, 48, 64, 80, 96, 112};

typedef uint16_t RowOfHalves __attribute__((vector_size(TILE_ROW_BYTES), aligned(2)));

// The elements of two rows in turn, which makes two rows again.
ALWAYS_INLINE void interleave_rows(const RowOfHalves *rows, size_t apart, RowOfHalves *mixed) {
    const RowOfHalves a = rows[0], b = rows[apart];
    mixed[0] = (RowOfHalves){a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
    mixed[1] = (RowOfHalves){a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
}

// Three times over, this transposes a tile.
ALWAYS_INLINE void interleave_tile(const RowOfHalves *rows, RowOfHalves *mixed) {
#pragma GCC unroll 4
    for (size_t i = 0; i < TILE_ROWS / 2; i++)
        interleave_rows(rows + i, TILE_ROWS / 2, mixed + 2 * i);
}

// From the rows at these offsets. Only elements of 16 bits can be transposed.
ALWAYS_INLINE void read_tile(const uint8_t *bytes, const uint32_t *offsets, bool is_transposed,
                             uint32_t *plane) {
    RowOfHalves rows[TILE_ROWS], once[TILE_ROWS], twice[TILE_ROWS];
#pragma GCC unroll 8
    for (uint32_t i = 0; i < TILE_ROWS; i++) rows[i] = *(const RowOfHalves *)(bytes + offsets[i]);
    if (is_transposed) {
        interleave_tile(rows, once);
        interleave_tile(once, twice);
        interleave_tile(twice, rows);
    }
#pragma GCC unroll 8
    for (uint32_t i = 0; i < TILE_ROWS; i++) ((RowOfHalves *)plane)[i] = rows[i];
}

// A matrix that wgmma reads from shared memory, or with no `rows` one that is in registers.
typedef struct SharedMatrix {
    const uint32_t *rows; // the offsets of each tile's, with the tiles in the order of registers
    bool is_transposed;
} SharedMatrix;

// product.c: D = sign A B + C, for one warp's rows.
void gs_multiply_tiles(Executor *executor, const Instruction *instruction, SharedMatrix a,
                       SharedMatrix b, float sign);
