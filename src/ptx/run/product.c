// The arithmetic of the tensor cores. Sums are kept in floats, in the order of k.
//
// It works on the registers as they lie. Two planes hold a tile of sums: the even columns and the
// odd, four to a row. So a vector of them needs a value of A for each row, and four of B.
#include "ptx/run/fragment.h"

#include <math.h>

enum {
    MOST_A = 16 * 256,
    MOST_B = 16 * 256,
    MOST_SUMS = 16 * 256,
    MOST_SUM_PLANES = MOST_SUMS / WARP_LANES
};

// Two rows of a plane, or the even and then the odd columns of B at one k.
typedef float Floats __attribute__((vector_size(32), aligned(4)));
typedef uint32_t Words __attribute__((vector_size(32), aligned(4)));
enum { VECTOR_WORDS = 8, PLANE_VECTORS = WARP_LANES / VECTOR_WORDS };

// A is in planes too: one for each element of a word, in tiles along k, for each eight rows.
typedef struct Shape {
    uint32_t row_tiles, column_tiles, depth_tiles; // of the whole of A, if it is sparse
    uint32_t per_word;
} Shape;

static uint32_t place_in_a(Shape shape, uint32_t row, uint32_t k) {
    const uint32_t tile = row / TILE_ROWS * shape.depth_tiles + k / (4 * shape.per_word);
    return (tile * shape.per_word + k % shape.per_word) * WARP_LANES + row % TILE_ROWS * 4 +
           k / shape.per_word % 4;
}

ALWAYS_INLINE void widen_a(const Executor *executor, const Instruction *instruction,
                           SharedMatrix shared, Shape shape, Type type, float *restrict a) {
    const uint32_t per_word = elements_per_register(type);
    for (uint32_t along = 0, tile = 0; along < shape.depth_tiles; along++)
        for (uint32_t across = 0; across < shape.row_tiles; across++, tile++) {
            uint32_t copy[WARP_LANES];
            if (shared.rows)
                read_tile(executor->block->shared, shared.rows + (size_t)tile * TILE_ROWS,
                          shared.is_transposed, copy);
            const uint32_t *words =
                shared.rows ? copy : source_words(executor, instruction, PRODUCT_REGISTERS + tile);
            float *planes =
                a + (size_t)(across * shape.depth_tiles + along) * per_word * WARP_LANES;
            for (uint32_t i = 0; i < per_word; i++)
                for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                    planes[i * WARP_LANES + lane] =
                        element_value(words[lane] >> i * type_bits(type), type);
        }
}

// A row is in chunks of four units, bytes or 16-bit halves, of which two are stored. A nibble of
// the metadata says which two.
static void spread_sparse(const Executor *executor, const Instruction *instruction, Shape shape,
                          Shape stored_shape, const float *stored, float *whole) {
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
            whole[place_in_a(shape, row, (place * unit + column * bits % unit) / bits)] =
                stored[place_in_a(stored_shape, row, column)];
        }
}

typedef uint32_t RowOfWords __attribute__((vector_size(TILE_ROW_BYTES), aligned(4)));

// Twice over, this transposes each half of four vectors.
ALWAYS_INLINE void interleave(const Words *from, Words *to) {
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        const Words x = from[i], y = from[i + 2];
        to[2 * i] = (Words){x[0], y[0], x[1], y[1], x[4], y[4], x[5], y[5]};
        to[2 * i + 1] = (Words){x[2], y[2], x[3], y[3], x[6], y[6], x[7], y[7]};
    }
}

// A tile of B has a row for each column. It becomes a vector for each k.
ALWAYS_INLINE void widen_tile_of_b(const uint8_t *bytes, const uint32_t *rows, Type type,
                                   float *restrict b) {
    const uint32_t per_word = elements_per_register(type);
    Words pairs[4], mixed[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        const RowOfWords even = *(const RowOfWords *)(bytes + rows[2 * i]),
                         odd = *(const RowOfWords *)(bytes + rows[2 * i + 1]);
        pairs[i] = (Words){even[0], even[1], even[2], even[3], odd[0], odd[1], odd[2], odd[3]};
    }
    uint32_t words[4][VECTOR_WORDS];
    interleave(pairs, mixed);
    interleave(mixed, (Words *)words);
    for (uint32_t word = 0; word < 4; word++)
        for (uint32_t i = 0; i < per_word; i++)
#pragma GCC unroll 1
            for (uint32_t column = 0; column < VECTOR_WORDS; column++)
                b[(word * per_word + i) * VECTOR_WORDS + column] =
                    element_value(words[word][column] >> i * type_bits(type), type);
}

// One that is transposed has a row for each k already.
ALWAYS_INLINE void widen_transposed_tile(const uint8_t *bytes, const uint32_t *rows, Type type,
                                         float *restrict b) {
    uint32_t halves[TILE_ROWS * VECTOR_WORDS];
    for (size_t k = 0; k < TILE_ROWS; k++) {
        const RowOfWords even = *(const RowOfWords *)(bytes + rows[k]), odd = even >> 16;
        *(RowOfWords *)&halves[k * VECTOR_WORDS] = even;
        *(RowOfWords *)&halves[k * VECTOR_WORDS + 4] = odd;
    }
    for (uint32_t i = 0; i < COUNT_OF(halves); i++) b[i] = element_value(halves[i], type);
}

ALWAYS_INLINE void widen_b(const Executor *executor, const Instruction *instruction,
                           SharedMatrix shared, uint32_t first, uint32_t count, Type type,
                           float *b) {
    for (uint32_t tile = first; tile < first + count;
         tile++, b += (size_t)WARP_LANES * elements_per_register(type)) {
        const uint8_t *bytes = shared.rows
                                   ? executor->block->shared
                                   : (const uint8_t *)source_words(
                                         executor, instruction,
                                         first_register_of(&instruction->matrix, MATRIX_B) + tile);
        const uint32_t *rows = shared.rows ? shared.rows + (size_t)tile * TILE_ROWS : rows_of_plane;
        if (shared.is_transposed)
            widen_transposed_tile(bytes, rows, type, b);
        else
            widen_tile_of_b(bytes, rows, type, b);
    }
}

ALWAYS_INLINE void add_product(Floats *sum, const Floats *a, const Floats *b) {
    Floats own = *sum;
    for (int i = 0; i < VECTOR_WORDS; i++) own[i] = fmaf((*a)[i], (*b)[i], own[i]);
    *sum = own;
}

// The sums of a tile stay in the host's registers all along k.
ALWAYS_INLINE void multiply_tile(const float *a, const float *b, uint32_t depth_tiles,
                                 uint32_t per_word, const uint32_t *const *from,
                                 uint32_t *const *to) {
    Floats sums[2][PLANE_VECTORS];
    for (uint32_t odd = 0; odd < 2; odd++)
        for (uint32_t v = 0; v < PLANE_VECTORS; v++) sums[odd][v] = ((const Floats *)from[odd])[v];
    for (const float *end = a + (size_t)depth_tiles * per_word * WARP_LANES; a < end;
         a += (size_t)per_word * WARP_LANES)
#pragma GCC unroll 4
        for (uint32_t word = 0; word < 4; word++)
            for (uint32_t i = 0; i < per_word; i++, b += VECTOR_WORDS) {
                const Floats both_kinds = *(const Floats *)b,
                             columns[2] = {
                                 {both_kinds[0], both_kinds[1], both_kinds[2], both_kinds[3],
                                  both_kinds[0], both_kinds[1], both_kinds[2], both_kinds[3]},
                                 {both_kinds[4], both_kinds[5], both_kinds[6], both_kinds[7],
                                  both_kinds[4], both_kinds[5], both_kinds[6], both_kinds[7]}};
                for (uint32_t v = 0; v < PLANE_VECTORS; v++) {
                    const Floats both = ((const Floats *)a)[i * PLANE_VECTORS + v];
                    const float upper = both[word], lower = both[4 + word];
                    const Floats rows = {upper, upper, upper, upper, lower, lower, lower, lower};
                    add_product(&sums[0][v], &rows, &columns[0]);
                    add_product(&sums[1][v], &rows, &columns[1]);
                }
            }
    for (uint32_t odd = 0; odd < 2; odd++)
        for (uint32_t v = 0; v < PLANE_VECTORS; v++) {
            // The hardware has one NaN.
            const Words is_nan = (Words)(sums[odd][v] != sums[odd][v]);
            ((Words *)to[odd])[v] = ((Words)sums[odd][v] & ~is_nan) | is_nan >> 1;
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

ALWAYS_INLINE void store_sums(Executor *executor, const Instruction *instruction,
                              const Sums *sums) {
    const MatrixUse *use = &instruction->matrix;
    const Type type = use->types[MATRIX_D];
    for (size_t i = 0; i < instruction->result_count; i++) {
        uint32_t *words = executor->registers + instruction->results[i].offset;
        const uint32_t *c = sums->keeps_c && type == TYPE_S32
                                ? source_words(executor, instruction,
                                               first_register_of(use, MATRIX_C) + (uint32_t)i)
                                : executor->registers + ZERO_PLANE;
        if (type == TYPE_F32)
            memcpy(words, sums->to[i], WARP_LANES * sizeof *words);
        else if (is_float(type))
            for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                words[lane] = single_as_half(sums->to[2 * i][lane]) |
                              single_as_half(sums->to[2 * i + 1][lane]) << 16;
        else
            for (uint32_t lane = 0; lane < WARP_LANES; lane++)
                words[lane] = integer_result(instruction, f32_of(sums->to[i][lane]), c[lane]);
    }
}

// `type` is A's, and B's too if it is one of those that are known when this is compiled.
ALWAYS_INLINE void multiply(Executor *executor, const Instruction *instruction,
                            SharedMatrix shared_a, SharedMatrix shared_b, float sign, Type type,
                            Type type_of_b) {
    const MatrixUse *use = &instruction->matrix;
    const uint32_t per_word = elements_per_register(type), depth = use->k;
    const Shape shape = {warp_rows(use) / TILE_ROWS, use->n / TILE_ROWS, depth / (4 * per_word),
                         per_word};
    Shape stored = shape;
    stored.depth_tiles >>= use->is_sparse;
    float *a = executor->matrices, *b = a + (size_t)2 * MOST_A;
    const uint32_t size_of_a = shape.row_tiles * TILE_ROWS * depth, size_of_b = TILE_ROWS * depth;
    widen_a(executor, instruction, shared_a, stored, type, use->is_sparse ? a + MOST_A : a);
    if (use->is_sparse) spread_sparse(executor, instruction, shape, stored, a + MOST_A, a);
    const bool compares_bits = instruction->form.operation == MOD_XOR;
    if (compares_bits) make_signs(a, size_of_a);
    for (uint32_t i = 0; sign < 0 && i < size_of_a; i++) a[i] = -a[i];
    // Registers are read before any is written. Shared memory is taken eight columns at a time.
    if (!shared_b.rows)
        widen_b(executor, instruction, shared_b, 0, shape.column_tiles * shape.depth_tiles,
                type_of_b, b);
    Sums sums;
    find_sums(executor, instruction, 2 * shape.row_tiles * shape.column_tiles,
              (uint32_t *)(b + MOST_B), &sums);
    for (uint32_t column = 0, plane = 0; column < shape.column_tiles; column++) {
        float *own_b = shared_b.rows ? b : b + (size_t)column * size_of_b;
        if (shared_b.rows)
            widen_b(executor, instruction, shared_b, column * shape.depth_tiles, shape.depth_tiles,
                    type_of_b, b);
        if (compares_bits) make_signs(own_b, size_of_b);
        for (uint32_t row = 0; row < shape.row_tiles; row++, plane += 2)
            multiply_tile(a + (size_t)row * size_of_b, own_b, shape.depth_tiles, per_word,
                          sums.from + plane, sums.to + plane);
    }
    if (!sums.is_in_place) store_sums(executor, instruction, &sums);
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
