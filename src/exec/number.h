// PTX values, each held in 64 bits. Bits above a value's type are undefined, so readers drop them.
#pragma once

#include "exec/form.h"

#include <string.h>

ALWAYS_INLINE uint64_t sign_bit(Type type) {
    return bit_at(type_bits(type) - 1);
}
ALWAYS_INLINE uint64_t truncated(uint64_t bits, Type type) {
    return bits & low_bits(type_bits(type));
}

// Sign- or zero-extended to 64 bits, as the type asks.
ALWAYS_INLINE uint64_t extended(uint64_t bits, Type type) {
    if (type == TYPE_S32) return (uint64_t)(int64_t)(int32_t)bits;
    const uint64_t sign = is_signed(type) ? sign_bit(type) : 0;
    return (truncated(bits, type) ^ sign) - sign;
}

ALWAYS_INLINE Int128 exact(uint64_t bits, Type type) {
    return is_signed(type) ? (Int128)(int64_t)extended(bits, type) : (Int128)truncated(bits, type);
}

ALWAYS_INLINE uint64_t saturated(Int128 value, Type type) {
    const Int128 most = low_bits(type_bits(type) - is_signed(type)),
                 least = is_signed(type) ? -most - 1 : 0;
    return (uint64_t)(value > most ? most : value < least ? least : value);
}

ALWAYS_INLINE uint64_t read_bytes(const uint8_t *bytes, uint32_t size) {
    uint64_t value = 0;
    uint32_t word = 0; // a copy of its own size needs no call, and lets loops over words vectorise
    if (size == sizeof word) return memcpy(&word, bytes, sizeof word), word;
    memcpy(&value, bytes, size);
    return value;
}

ALWAYS_INLINE void write_bytes(uint8_t *bytes, uint64_t value, uint32_t size) {
    if (size == sizeof(uint32_t))
        memcpy(bytes, &value, sizeof(uint32_t));
    else
        memcpy(bytes, &value, size);
}

ALWAYS_INLINE float f32_of(uint64_t bits) {
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}
ALWAYS_INLINE double f64_of(uint64_t bits) {
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}
ALWAYS_INLINE uint64_t f32_bits(float value) {
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}
ALWAYS_INLINE uint64_t f64_bits(double value) {
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

ALWAYS_INLINE float half_value(uint32_t bits) {
    const uint32_t magnitude = (bits & 0x7FFF) << 13, sign = (bits & 0x8000) << 16,
                   rebias = 112 << 23;
    // A subnormal number is made by subtraction, since the host is slow to multiply one.
    const uint32_t small = (uint32_t)f32_bits(f32_of(magnitude + rebias + (1 << 23)) - 0x1p-14F);
    return f32_of(
        sign |
        (magnitude < 1 << 23 ? small : magnitude + (magnitude < 31 << 23 ? rebias : 2 * rebias)));
}

ALWAYS_INLINE double power_of_two(int64_t exponent) {
    return f64_of((uint64_t)(1023 + exponent) << 52);
}

// As gs_narrow to nearest for a format of 16 bits, in a form that vectorises.
ALWAYS_INLINE uint64_t short_float_bits(double value, uint32_t fraction_bits, int64_t bias) {
    const uint32_t dropped = 52 - fraction_bits;
    const uint64_t sign = f64_bits(value) >> 48 & 0x8000, magnitude = f64_bits(value) & INT64_MAX;
    // Adding this leaves a subnormal result, rounded, in the lowest bits.
    const double shifter = power_of_two(dropped + 1 - bias);
    const uint64_t subnormal = f64_bits(f64_of(magnitude) + shifter) - f64_bits(shifter),
                   normal = (magnitude - f64_bits(power_of_two(-bias)) + low_bits(dropped - 1) +
                             (magnitude >> dropped & 1)) >>
                            dropped,
                   infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    return value != value ? 0x7FFF
                          : sign | (f64_of(magnitude) < power_of_two(1 - bias)   ? subnormal
                                    : f64_of(magnitude) < power_of_two(bias + 1) ? normal
                                                                                 : infinity);
}
ALWAYS_INLINE uint64_t half_bits(double value) {
    return short_float_bits(value, 10, 15);
}
ALWAYS_INLINE uint64_t bfloat_bits(double value) {
    return short_float_bits(value, 7, 127);
}

// The same two for the bits of a single, with no step of 64 bits.
ALWAYS_INLINE uint32_t single_as_half(uint32_t bits) {
    const int32_t magnitude = (int32_t)(bits & INT32_MAX);
    const uint32_t small = (uint32_t)f32_bits(f32_of(bits & INT32_MAX) + 0.5F) - (126U << 23),
                   normal = ((uint32_t)magnitude - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13,
                   finite = magnitude < 113 << 23 ? small : normal;
    return magnitude > 255 << 23
               ? 0x7FFF
               : (bits >> 16 & 0x8000) | (magnitude < 143 << 23 ? finite : 0x7C00);
}
ALWAYS_INLINE uint32_t single_as_bfloat(uint32_t bits) {
    return (int32_t)(bits & INT32_MAX) > 255 << 23 ? 0x7FFF
                                                   : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Every floating-point type fits in a double exactly.
double gs_widen(uint64_t bits, Type type);
// Rounds once, by MOD_RN, RNA, RZ, RM or RP, whatever the host's mode. NaN becomes the canonical
// one.
uint64_t gs_narrow(double value, Type type, Modifier rounding);
uint64_t gs_integer_to_float(Int128 value, Type type, Modifier rounding);
uint64_t gs_largest_finite(Type type);
uint64_t gs_smallest_normal(Type type);
