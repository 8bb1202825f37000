// The two innermost loops of the tensor cores' arithmetic. Compilers do badly with both, so they
// are also written out for AVX2, to the same bits.
#pragma once

#include "base/vectors.h"
#include "exec/form.h"

#include <stddef.h>
#include <stdint.h>

// Of f16 or bf16. The count is a multiple of 8.
void gs_widen_halves(HostVectors vectors, Type type, const uint16_t *halves, float *values,
                     size_t count);

// Adds products to a tile of 8 by 8 sums, in the order of k. `a` has four pairs of rows, each pair
// side by side all along k. `b` has the eight columns for each k. The sums come from two planes and
// go to two, those of the even columns and those of the odd.
void gs_multiply_tile(HostVectors vectors, const float *a, const float *b, size_t depth,
                      const uint32_t *const *from, uint32_t *const *to);
