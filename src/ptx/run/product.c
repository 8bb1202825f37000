// The arithmetic of the tensor cores. Sums are kept in floats, in the order of k. A and B are
// widened as tile_product.h wants them, and the sums stay in their registers.
#include "ptx/run/fragment.h"
#include "ptx/run/tile_product.h"

enum {
    MOST_A = 16 * 256,
    MOST_B = 16 * 256,
    MOST_SUMS = 16 * 256,
    MOST_SUM_PLANES = MOST_SUMS / WARP_LANES,
    ROW_WORDS = TILE_ROW_BYTES / 4
};

static size_t place_in_a(size_t depth, size_t row, size_t k) {
    return row / 2 * 2 * depth + 2 * k + row % 2;
}

ALWAYS_INLINE const uint32_t *tile_of(const Executor *executor, const Instruction *instruction,
                                      SharedMatrix shared, Matrix matrix, uint32_t tile, bool turns,
                                      uint32_t *room) {
    const uint32_t *own =
        shared.rows ? NULL
                    : source_words(executor, instruction,
                                   first_register_of(&instruction->matrix, matrix) + tile);
    if (own && !turns) return own;
    read_tile(own ? (const uint8_t *)own : executor->block->shared,
              own ? rows_of_plane : shared.rows + (size_t)tile * TILE_ROWS,
              turns != shared.is_transposed, room);
    return room;
}

ALWAYS_INLINE void widen_a(const Executor *executor, const Instruction *instruction,
                           SharedMatrix shared, Type type, float *restrict a) {
    const uint32_t per_word = elements_per_register(type), rows = warp_rows(&instruction->matrix),
                   depth = stored_depth(&instruction->matrix);
    _Alignas(HOST_LINE_BYTES) uint16_t halves[16 * 32];
    for (uint32_t k = 0, tile = 0; k < depth; k += ROW_WORDS * per_word)
        for (uint32_t first = 0; first < rows; first += TILE_ROWS, tile++) {
            uint32_t room[WARP_LANES];
            const uint32_t *words =
                tile_of(executor, instruction, shared, MATRIX_A, tile, false, room);
            for (uint32_t row = 0; per_word == 2 && row < TILE_ROWS; row += 2)
                interleave_rows((const RowOfHalves *)words + row, 1,
                                (RowOfHalves *)&halves[place_in_a(depth, first + row, k)]);
            for (uint32_t row = 0; per_word != 2 && row < TILE_ROWS; row++)
                for (uint32_t i = 0; i < ROW_WORDS * per_word; i++)
                    a[place_in_a(depth, first + row, k + i)] = element_value(
                        words[row * ROW_WORDS + i / per_word] >> i % per_word * type_bits(type),
                        type);
        }
    if (per_word == 2) gs_widen_halves(executor->vectors, type, halves, a, (size_t)rows * depth);
}

// A row is in chunks of four units, bytes or 16-bit halves, of which two are stored. A nibble of
// the metadata says which two.
static void spread_sparse(const Executor *executor, const Instruction *instruction,
                          const float *stored, float *whole) {
    const MatrixUse *use = &instruction->matrix;
    const uint32_t bits = type_bits(use->types[MATRIX_A]), unit = bits <= 8 ? 8 : 16;
    const uint32_t lanes_per_row = use->k * bits / unit / 16,
                   *metadata = source_words(executor, instruction, PRODUCT_METADATA),
                   first_lane =
                       source_words(executor, instruction, PRODUCT_SELECTOR)[0] * lanes_per_row;
    memset(whole, 0, sizeof(float) * 16 * use->k);
    for (uint32_t row = 0; row < 16; row++)
        for (uint32_t column = 0; column < stored_depth(use); column++) {
            const uint32_t index = column * bits / unit, chunk = index / 2;
            const uint32_t lane =
                row % 8 * 4 + (first_lane + (unit == 8 ? row / 8 + chunk / 8 * 2 : chunk / 4)) % 4;
            const uint32_t nibble = unit == 8 ? chunk % 8 : chunk % 4 + row / 8 * 4;
            const uint32_t place = chunk * 4 + (metadata[lane] >> (4 * nibble + index % 2 * 2) & 3);
            whole[place_in_a(use->k, row, (place * unit + column * bits % unit) / bits)] =
                stored[place_in_a(stored_depth(use), row, column)];
        }
}

// A tile of B has a row for each column, and gets one for each k.
ALWAYS_INLINE void widen_b(const Executor *executor, const Instruction *instruction,
                           SharedMatrix shared, uint32_t first, uint32_t count, Type type,
                           float *restrict b) {
    const uint32_t per_word = elements_per_register(type);
    for (uint32_t tile = first; tile < first + count; tile++, b += (size_t)WARP_LANES * per_word) {
        _Alignas(HOST_LINE_BYTES) uint32_t room[WARP_LANES];
        const uint32_t *words =
            tile_of(executor, instruction, shared, MATRIX_B, tile, per_word == 2, room);
        if (per_word == 2)
            gs_widen_halves(executor->vectors, type, (const uint16_t *)words, b,
                            (size_t)2 * WARP_LANES);
        for (uint32_t k = 0; per_word != 2 && k < ROW_WORDS * per_word; k++)
            for (uint32_t column = 0; column < TILE_ROWS; column++)
                b[k * TILE_ROWS + column] = element_value(
                    words[column * ROW_WORDS + k / per_word] >> k % per_word * type_bits(type),
                    type);
    }
}

// With bits as 1 and -1, a sum of products counts the bits that agree less those that differ.
static void make_signs(float *bits, size_t count) {
    for (size_t i = 0; i < count; i++) bits[i] = 1 - 2 * bits[i];
}

static uint32_t integer_result(const Instruction *instruction, float sum, uint32_t c) {
    const int64_t total = (int32_t)c + (instruction->form.operation == MOD_XOR
                                            ? (instruction->matrix.k - (int64_t)sum) / 2
                                            : (int64_t)sum);
    return (uint32_t)(instruction->form.flags & FLAG_SATFINITE ? saturated(total, TYPE_S32)
                                                               : (uint64_t)total);
}

// Where each plane of sums starts from, and where it goes.
typedef struct Sums {
    const uint32_t *from[MOST_SUM_PLANES];
    uint32_t *to[MOST_SUM_PLANES];
    bool keeps_c, is_in_place;
} Sums;

// An integer C is added at the end, since it may not fit in a float.
ALWAYS_INLINE void find_sums(const Executor *executor, const Instruction *instruction,
                             uint32_t planes, uint32_t *room, Sums *sums) {
    const MatrixUse *use = &instruction->matrix;
    const Operand *c = instruction->sources + first_register_of(use, MATRIX_C);
    const Type type = use->types[MATRIX_C];
    sums->keeps_c = instruction->opcode != PTX_WGMMA ||
                    (source_words(executor, instruction, PRODUCT_KEEPS_D)[0] & 1);
    sums->is_in_place = sums->keeps_c && type == TYPE_F32 && use->types[MATRIX_D] == TYPE_F32;
    for (uint32_t i = 0; sums->is_in_place && i < planes; i++) {
        sums->from[i] = sums->to[i] = executor->registers + instruction->results[i].offset;
        sums->is_in_place = sums->from[i] == words_of(executor, c[i]);
    }
    for (uint32_t i = 0; !sums->is_in_place && i < planes; i++) {
        uint32_t *own = sums->to[i] = room + (size_t)i * WARP_LANES;
        const uint32_t *halves = words_of(executor, c[i / 2]);
        for (uint32_t lane = 0; type == TYPE_F16 && lane < WARP_LANES; lane++)
            own[lane] = (uint32_t)f32_bits(half_value(halves[lane] >> i % 2 * 16));
        sums->from[i] = !sums->keeps_c || !is_float(type) ? executor->registers + ZERO_PLANE
                        : type == TYPE_F16                ? own
                                                          : words_of(executor, c[i]);
    }
}

ALWAYS_INLINE void store_sums(Executor *executor, const Instruction *instruction, uint32_t planes,
                              const Sums *sums) {
    const MatrixUse *use = &instruction->matrix;
    const Type type = use->types[MATRIX_D];
    const size_t step = type == TYPE_F16 ? 2 : 1;
    for (size_t plane = 0, i = 0; plane + step <= planes; plane += step, i++) {
        uint32_t *words = executor->registers + instruction->results[i].offset;
        const uint32_t *c = sums->keeps_c && type == TYPE_S32
                                ? source_words(executor, instruction,
                                               first_register_of(use, MATRIX_C) + (uint32_t)i)
                                : executor->registers + ZERO_PLANE;
        if (type == TYPE_F32)
            memcpy(words, sums->to[plane], WARP_LANES * sizeof *words);
        else if (type == TYPE_F16)
            for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                words[lane] = single_as_half(sums->to[plane][lane]) |
                              single_as_half(sums->to[plane + 1][lane]) << 16;
        else
            for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                words[lane] = integer_result(instruction, f32_of(sums->to[plane][lane]), c[lane]);
    }
}

// `type` is A's, and B's too if it is one of those that are known when this is compiled.
ALWAYS_INLINE void multiply(Executor *executor, const Instruction *instruction,
                            SharedMatrix shared_a, SharedMatrix shared_b, float sign, Type type,
                            Type type_of_b) {
    const MatrixUse *use = &instruction->matrix;
    const uint32_t depth = use->k, row_tiles = warp_rows(use) / TILE_ROWS,
                   column_tiles = use->n / TILE_ROWS,
                   depth_tiles = depth / (ROW_WORDS * elements_per_register(type));
    float *a = executor->matrices, *b = a + (size_t)2 * MOST_A;
    const uint32_t strip = TILE_ROWS * depth; // of A or of B, for one tile of sums
    widen_a(executor, instruction, shared_a, type, use->is_sparse ? a + MOST_A : a);
    if (use->is_sparse) spread_sparse(executor, instruction, a + MOST_A, a);
    const bool compares_bits = instruction->form.operation == MOD_XOR;
    if (compares_bits) make_signs(a, (size_t)row_tiles * strip);
    for (uint32_t i = 0; sign < 0 && i < row_tiles * strip; i++) a[i] = -a[i];
    // Registers are read before any is written. Shared memory is taken eight columns at a time.
    if (!shared_b.rows)
        widen_b(executor, instruction, shared_b, 0, column_tiles * depth_tiles, type_of_b, b);
    Sums sums;
    const uint32_t planes = 2 * row_tiles * column_tiles;
    find_sums(executor, instruction, planes, (uint32_t *)(b + MOST_B), &sums);
    for (uint32_t column = 0, plane = 0; column < column_tiles; column++) {
        float *own_b = shared_b.rows ? b : b + (size_t)column * strip;
        if (shared_b.rows)
            widen_b(executor, instruction, shared_b, column * depth_tiles, depth_tiles, type_of_b,
                    b);
        if (compares_bits) make_signs(own_b, strip);
        for (uint32_t row = 0; row < row_tiles; row++, plane += 2)
            gs_multiply_tile(executor->vectors, a + (size_t)row * strip, own_b, depth,
                             sums.from + plane, sums.to + plane);
    }
    if (!sums.is_in_place) store_sums(executor, instruction, planes, &sums);
}

ALWAYS_INLINE void multiply_any(Executor *executor, const Instruction *instruction, SharedMatrix a,
                                SharedMatrix b, float sign) {
    const uint8_t *types = instruction->matrix.types;
    if (types[MATRIX_A] == TYPE_F16 && types[MATRIX_B] == TYPE_F16)
        multiply(executor, instruction, a, b, sign, TYPE_F16, TYPE_F16);
    else if (types[MATRIX_A] == TYPE_BF16 && types[MATRIX_B] == TYPE_BF16)
        multiply(executor, instruction, a, b, sign, TYPE_BF16, TYPE_BF16);
    else if (types[MATRIX_A] == TYPE_TF32)
        multiply(executor, instruction, a, b, sign, TYPE_TF32, TYPE_TF32);
    else
        multiply(executor, instruction, a, b, sign, types[MATRIX_A], types[MATRIX_B]);
}

DEFINE_FOR_HOSTS(void, multiply_here,
                 (Executor * executor, const Instruction *instruction, SharedMatrix a,
                  SharedMatrix b, float sign),
                 multiply_any(executor, instruction, a, b, sign))

void gs_multiply_tiles(Executor *executor, const Instruction *instruction, SharedMatrix a,
                       SharedMatrix b, float sign) {
    static __typeof__(multiply_here) *const versions[VECTOR_KINDS] = HOST_VERSIONS(multiply_here);
    if (!executor->matrices)
        executor->matrices = NEW_PADDED(&executor->arena, float, 2 * MOST_A + MOST_B + MOST_SUMS);
    versions[executor->vectors](executor, instruction, a, b, sign);
}
