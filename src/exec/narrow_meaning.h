// Meanings for single forms, which give the same bits as the general ones in steps that vectorise.
#pragma once

#include "exec/meaning.h"

MEANING(word_selp) {
    const uint32_t a = (uint32_t)in.a, b = (uint32_t)in.b;
    return b ^ ((a ^ b) & (0 - ((uint32_t)in.c & 1)));
}
MEANING(word_shl) {
    const uint32_t count = (uint32_t)in.b;
    return (uint32_t)in.a << (count & 31) & (count < 32 ? UINT32_MAX : 0);
}
MEANING(word_shr) {
    const uint32_t count = (uint32_t)in.b;
    return is_signed(form.type) ? (uint32_t)((int32_t)in.a >> min_u32(count, 31))
                                : (uint32_t)in.a >> (count & 31) & (count < 32 ? UINT32_MAX : 0);
}
MEANING(word_min) {
    const int32_t a = (int32_t)in.a, b = (int32_t)in.b;
    return is_signed(form.type) ? (uint32_t)(a < b ? a : b) : min_u32((uint32_t)a, (uint32_t)b);
}
MEANING(word_max) {
    const int32_t a = (int32_t)in.a, b = (int32_t)in.b;
    return is_signed(form.type) ? (uint32_t)(a > b ? a : b) : max_u32((uint32_t)a, (uint32_t)b);
}
MEANING(word_abs) {
    const uint32_t sign = (uint32_t)((int32_t)in.a >> 31);
    return ((uint32_t)in.a ^ sign) - sign;
}

// Equal numbers differ at most in the sign of a zero.
ALWAYS_INLINE uint32_t single_choice(Form form, In in, bool wants_least) {
    const float a = single(form, in.a), b = single(form, in.b);
    const uint32_t a_bits = (uint32_t)f32_bits(a), b_bits = (uint32_t)f32_bits(b),
                   if_a_is_nan = isnan(b) ? 0x7FFFFFFF : b_bits,
                   if_equal = wants_least ? a_bits | b_bits : a_bits & b_bits,
                   if_unequal = (wants_least ? b < a : b > a) ? b_bits : a_bits,
                   if_a_is_number = a == b ? if_equal : if_unequal;
    return isnan(a) ? if_a_is_nan : if_a_is_number;
}
MEANING(single_min) {
    return single_choice(form, in, true);
}
MEANING(single_max) {
    return single_choice(form, in, false);
}
MEANING(single_rcp) {
    return from_single(form, 1 / single(form, in.a));
}

// Taylor's series around the nearest integer, as close as a double gets.
MEANING(single_ex2) {
    const float given = single(form, in.a), capped = given > 200 ? 200 : given;
    const double x = capped < -200 ? -200 : capped, shifted = x + 0x1.8p52,
                 y = (x - (shifted - 0x1.8p52)) * M_LN2;
    static const double factorials[] = {
        1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800};
    double sum = 0;
#pragma GCC unroll 14
    for (size_t power = COUNT_OF(factorials); power--;) sum = fma(sum, y, 1 / factorials[power]);
    return from_real(form, sum * f64_of((f64_bits(shifted) + 1023) << 52));
}

MEANING(word_to_single) {
    return f32_bits(is_signed(form.second_type) ? (float)(int32_t)in.a : (float)(uint32_t)in.a);
}
MEANING(word_to_double) {
    return f64_bits(is_signed(form.second_type) ? (double)(int32_t)in.a : (double)(uint32_t)in.a);
}
MEANING(word_to_single_up) {
    const uint32_t nearest = (uint32_t)meaning_word_to_single(form, in),
                   next = (int32_t)nearest < 0 ? nearest - 1 : nearest + 1,
                   bits =
                       f32_of(nearest) < f64_of(meaning_word_to_double(form, in)) ? next : nearest;
    return bits;
}
MEANING(half_to_single) {
    return from_single(form, half_value((uint32_t)in.a));
}
MEANING(single_to_integer) {
    const float value = form.rounding == MOD_RNI ? rintf(f32_of(in.a)) : f32_of(in.a),
                within = fabsf(value) < 0x1p31F ? value : 0;
    const int32_t beyond = value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : 0;
    return (uint64_t)(int64_t)((int32_t)within | beyond);
}
MEANING(single_to_unsigned) {
    const float value = f32_of(in.a), positive = value > 0 ? value : 0,
                within = value < 0x1p32F ? positive : 0, top = within >= 0x1p31F ? 0x1p31F : 0;
    return (uint32_t)(int32_t)(within - top) | (within >= 0x1p31F ? 1U << 31 : 0) |
           (value >= 0x1p32F ? UINT32_MAX : 0);
}
MEANING(single_to_single) {
    const float value = f32_of(in.a);
    return from_single(form, form.rounding == MOD_RNI   ? rintf(value)
                             : form.rounding == MOD_RMI ? floorf(value)
                             : form.rounding == MOD_RZI ? truncf(value)
                                                        : value);
}
// To one of 16 bits, or from two sources to a pair.
MEANING(singles_to_halves) {
    const bool is_half = form.type == TYPE_F16 || form.type == TYPE_F16X2;
    const uint32_t a = is_half ? single_as_half((uint32_t)in.a) : single_as_bfloat((uint32_t)in.a),
                   b = is_half ? single_as_half((uint32_t)in.b) : single_as_bfloat((uint32_t)in.b);
    return half_of(form.type) ? a << 16 | b : a;
}
MEANING(single_to_double) {
    return f64_bits(f32_of(in.a));
}
MEANING(double_to_single) {
    return from_single(form, (float)f64_of(in.a));
}
