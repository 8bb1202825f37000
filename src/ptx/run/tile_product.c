#include "ptx/run/tile_product.h"

#include "exec/number.h"

#include <math.h>

enum { SIDE = 8, CANONICAL_NAN = 0x7FFFFFFF };

#ifdef __x86_64__
#include <immintrin.h>

FOR_AVX2 static void widen_halves_avx2(Type type, const uint16_t *halves, float *values,
                                       size_t count) {
    const __m128i *rows = (const __m128i *)halves;
    for (size_t i = 0; type == TYPE_F16 && i < count / SIDE; i++)
        _mm256_storeu_ps(values + i * SIDE, _mm256_cvtph_ps(_mm_loadu_si128(rows + i)));
    for (size_t i = 0; type != TYPE_F16 && i < count / SIDE; i++)
        _mm256_storeu_si256(
            (__m256i *)values + i,
            _mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(rows + i)), 16));
}

// A vector of sums has two rows in turn. Its factors are then a pair from A repeated, and every
// other column of B doubled, and loads give both at no cost.
FOR_AVX2 static void multiply_tile_avx2(const float *a, const float *b, size_t depth,
                                        const uint32_t *const *from, uint32_t *const *to) {
    const __m256i in_turn = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7),
                  apart = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
    const __m256 nan = _mm256_castsi256_ps(_mm256_set1_epi32(CANONICAL_NAN));
    __m256 sums[SIDE];
#pragma GCC unroll 8
    for (size_t i = 0; i < SIDE; i++)
        sums[i] = _mm256_permutevar8x32_ps(
            _mm256_loadu_ps((const float *)from[i % 2] + i / 2 * SIDE), in_turn);
    for (size_t k = 0; k < depth; k++) {
        const __m256 columns = _mm256_loadu_ps(b + k * SIDE), even = _mm256_moveldup_ps(columns),
                     odd = _mm256_movehdup_ps(columns);
#pragma GCC unroll 4
        for (size_t i = 0; i < SIDE; i += 2) {
            const __m256 rows =
                _mm256_castpd_ps(_mm256_broadcast_sd((const double *)(a + i * depth + 2 * k)));
            sums[i] = _mm256_fmadd_ps(rows, even, sums[i]);
            sums[i + 1] = _mm256_fmadd_ps(rows, odd, sums[i + 1]);
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < SIDE; i++) {
        const __m256 sum = _mm256_permutevar8x32_ps(sums[i], apart);
        _mm256_storeu_ps((float *)to[i % 2] + i / 2 * SIDE,
                         _mm256_blendv_ps(sum, nan, _mm256_cmp_ps(sum, sum, _CMP_UNORD_Q)));
    }
}
#define IF_AVX2(vectors, call)        \
    if ((vectors) != VECTORS_PLAIN) { \
        call;                         \
        return;                       \
    }
#else
#define IF_AVX2(vectors, call) (void)(vectors)
#endif

void gs_widen_halves(HostVectors vectors, Type type, const uint16_t *halves, float *values,
                     size_t count) {
    IF_AVX2(vectors, widen_halves_avx2(type, halves, values, count));
    for (size_t i = 0; i < count; i++)
        values[i] = type == TYPE_F16 ? half_value(halves[i]) : f32_of((uint32_t)halves[i] << 16);
}

void gs_multiply_tile(HostVectors vectors, const float *a, const float *b, size_t depth,
                      const uint32_t *const *from, uint32_t *const *to) {
    IF_AVX2(vectors, multiply_tile_avx2(a, b, depth, from, to));
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = 0; column < SIDE; column++) {
            const size_t lane = row * 4 + column / 2;
            float sum = f32_of(from[column % 2][lane]);
            for (size_t k = 0; k < depth; k++)
                sum = fmaf(a[row / 2 * 2 * depth + 2 * k + row % 2], b[k * SIDE + column], sum);
            to[column % 2][lane] = isnan(sum) ? CANONICAL_NAN : (uint32_t)f32_bits(sum);
        }
}
