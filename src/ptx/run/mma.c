// mma and wmma.mma, and the two kinds of them that go their own way.
#include "ptx/run/fragment.h"

#include <math.h>

static void multiply_doubles(Executor *executor, const Instruction *instruction) {
    enum { SIDE = 32 };
    const MatrixUse *use = &instruction->matrix;
    double values[MATRIX_COUNT][SIDE][SIDE] = {0};
    for (Matrix matrix = MATRIX_A; matrix < MATRIX_COUNT; matrix++)
        for (uint32_t index = 0; index < use->registers[matrix] * WARP_LANES; index++) {
            const Cell cell = fragment_cell(dimensions_of(use, matrix), matrix, 1,
                                            index / WARP_LANES, index % WARP_LANES);
            values[matrix][cell.row][cell.column] = f64_of(source_value(
                executor, instruction, first_register_of(use, matrix) + index / WARP_LANES,
                index % WARP_LANES));
        }
    fesetround(host_rounding(instruction->form.rounding));
    for (uint32_t index = 0; index < instruction->result_count * WARP_LANES; index++) {
        const Cell cell = fragment_cell(dimensions_of(use, MATRIX_D), MATRIX_D, 1,
                                        index / WARP_LANES, index % WARP_LANES);
        double sum = values[MATRIX_C][cell.row][cell.column];
        for (uint32_t k = 0; k < use->k; k++)
            sum = fma(values[MATRIX_A][cell.row][k], values[MATRIX_B][k][cell.column], sum);
        set_result(executor, instruction->results[index / WARP_LANES], index % WARP_LANES,
                   f64_bits(sum));
    }
    fesetround(FE_TONEAREST);
}

// In mma.m8n8k4 on f16, lanes 0 to 3 and 16 to 19 do one product, 4 to 7 and 20 to 23 the next, and
// so on.
static Cell quarter_cell(const MatrixUse *use, Matrix matrix, uint32_t i, uint32_t lane) {
    const uint32_t own = lane % 4, upper = lane / 16 * 4;
    if (matrix == MATRIX_A)
        return use->by_columns & 1 ? (Cell){i + upper, own} : (Cell){own + upper, i};
    if (matrix == MATRIX_B)
        return use->by_columns & 2 ? (Cell){i, own + upper} : (Cell){own, i + upper};
    return use->types[matrix] == TYPE_F16
               ? (Cell){own + upper, i}
               : (Cell){(own & 1) + (i & 2) + upper, (i & 5) + (own & 2)};
}

static void multiply_quarters(Executor *executor, const Instruction *instruction) {
    const MatrixUse *use = &instruction->matrix;
    float values[4][MATRIX_COUNT][8][8] = {0};
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        for (Matrix matrix = MATRIX_A; matrix < MATRIX_COUNT; matrix++)
            for (uint32_t i = 0, count = elements_per_register(use->types[matrix]);
                 i < (matrix == MATRIX_C ? 8 : 4); i++) {
                const Cell cell = quarter_cell(use, matrix, i, lane);
                const uint64_t bits = source_value(
                    executor, instruction, first_register_of(use, matrix) + i / count, lane);
                values[lane / 4 % 4][matrix][cell.row][cell.column] =
                    element_value((uint32_t)bits >> i % count * 16, use->types[matrix]);
            }
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        float(*own)[8][8] = values[lane / 4 % 4], sums[8];
        for (uint32_t i = 0; i < 8; i++) {
            const Cell cell = quarter_cell(use, MATRIX_D, i, lane);
            sums[i] = own[MATRIX_C][cell.row][cell.column];
            for (uint32_t k = 0; k < 4; k++)
                sums[i] += own[MATRIX_A][cell.row][k] * own[MATRIX_B][k][cell.column];
        }
        for (uint32_t i = 0; i < instruction->result_count; i++)
            set_result(executor, instruction->results[i], lane,
                       use->types[MATRIX_D] == TYPE_F16
                           ? half_bits(sums[2 * i]) | half_bits(sums[2 * i + 1]) << 16
                           : f32_bits(sums[i]));
    }
}

HANDLER(product) {
    gs_require_whole_warp(executor, instruction);
    if (instruction->matrix.types[MATRIX_A] == TYPE_F64)
        multiply_doubles(executor, instruction);
    else if (is_in_quarters(&instruction->matrix))
        multiply_quarters(executor, instruction);
    else
        gs_multiply_tiles(executor, instruction, (SharedMatrix){0}, (SharedMatrix){0}, 1);
}
