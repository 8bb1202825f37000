// Looks at many words at once.
#pragma once

#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// A bit for each of the 16 that is equal.
static inline uint32_t words_equal_to(const uint32_t *words, uint32_t word) {
#ifdef __SSE2__
    const __m128i wanted = _mm_set1_epi32((int32_t)word);
    __m128i equal[4];
    for (int i = 0; i < 4; i++)
        equal[i] = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)words + i), wanted);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm_packs_epi32(equal[0], equal[1]), _mm_packs_epi32(equal[2], equal[3])));
#else
    uint32_t equal = 0;
    for (uint32_t i = 0; i < 16; i++) equal |= (uint32_t)(words[i] == word) << i;
    return equal;
#endif
}

// A bit for each of 32 that is odd.
static inline uint32_t odd_words(const uint32_t *words) {
    uint32_t odd = 0;
#ifdef __SSE2__
    for (int first = 0; first < 32; first += 16) {
        __m128i signs[4];
        for (int i = 0; i < 4; i++)
            signs[i] = _mm_slli_epi32(_mm_loadu_si128((const __m128i *)(words + first) + i), 31);
        odd |= (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(signs[0], signs[1]),
                                                           _mm_packs_epi32(signs[2], signs[3])))
               << first;
    }
#else
    for (uint32_t i = 0; i < 32; i++) odd |= (words[i] & 1) << i;
#endif
    return odd;
}
