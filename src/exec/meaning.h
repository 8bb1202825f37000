// What one lane computes for floating point, and for the instructions that take either kind.
// The caller has set the host's rounding mode, and has split a pair such as f16x2 into its halves.
#pragma once

#include "exec/address_space.h"
#include "exec/meaning_integer.h"

#include <math.h>

// Singles are worked on in 32 bits, so that twice as many fit in the host's vectors.
ALWAYS_INLINE uint32_t flushed_single(uint32_t bits) {
    return bits & (bits & 0x7F800000 ? UINT32_MAX : 0x80000000);
}

ALWAYS_INLINE uint64_t flushed(uint64_t bits, Type type) {
    if (type == TYPE_F32) return flushed_single((uint32_t)bits);
    return (bits & (sign_bit(type) - 1)) < gs_smallest_normal(type) ? bits & sign_bit(type) : bits;
}

ALWAYS_INLINE double real_as(uint64_t bits, Type type, uint32_t flags) {
    if (flags & FLAG_FTZ) bits = flushed(bits, type);
    return type == TYPE_F32    ? f32_of(bits)
           : type == TYPE_F64  ? f64_of(bits)
           : type == TYPE_F16  ? half_value((uint32_t)bits)
           : type == TYPE_BF16 ? f32_of(bits << 16)
                               : gs_widen(bits, type);
}

ALWAYS_INLINE double real(Form form, uint64_t bits) {
    return real_as(bits, form.type, form.flags);
}
ALWAYS_INLINE float single(Form form, uint64_t bits) {
    return f32_of(form.flags & FLAG_FTZ ? flushed(bits, TYPE_F32) : bits);
}

// Applies .ftz, .sat and .relu to a result that is already rounded.
ALWAYS_INLINE uint64_t finished(Form form, uint64_t bits) {
    if (form.flags & FLAG_FTZ) bits = flushed(bits, form.type);
    if (!(form.flags & (FLAG_SAT | FLAG_RELU))) return bits;
    const double value = gs_widen(bits, form.type);
    if (form.flags & FLAG_SAT)
        return value > 1 ? gs_narrow(1, form.type, MOD_RN) : value > 0 ? bits : 0;
    return value > 0 || isnan(value) ? bits : 0;
}

// The hardware has one NaN for every type but f64.
ALWAYS_INLINE uint64_t from_single(Form form, float value) {
    const uint32_t bits = isnan(value) ? 0x7FFFFFFF : (uint32_t)f32_bits(value);
    if (form.flags != FLAG_SAT) return finished(form, bits);
    const uint32_t clamped = value > 1 ? 0x3F800000 : value > 0 ? bits : 0;
    return clamped;
}

// A double holds more than twice the bits of the narrower types, so rounding twice changes nothing.
ALWAYS_INLINE uint64_t from_real(Form form, double value) {
    if (form.type == TYPE_F32) return from_single(form, (float)value);
    return finished(form, form.type == TYPE_F64    ? f64_bits(value)
                          : form.type == TYPE_F16  ? half_bits(value)
                          : form.type == TYPE_BF16 ? bfloat_bits(value)
                                                   : gs_narrow(value, form.type, MOD_RN));
}

#define FLOAT_OPERATION(operator)                                                              \
    (form.type == TYPE_F32 ? from_single(form, single(form, in.a) operator single(form, in.b)) \
                           : from_real(form, real(form, in.a) operator real(form, in.b)))

MEANING(add) {
    return is_float(form.type) ? FLOAT_OPERATION(+) : integer_sum(form, in.a, in.b);
}
MEANING(mul) {
    return is_float(form.type) ? FLOAT_OPERATION(*) : integer_product(form, in.a, in.b);
}

MEANING(sub) {
    if (is_float(form.type)) return FLOAT_OPERATION(-);
    return form.flags & FLAG_SAT
               ? saturated(exact(in.a, form.type) - exact(in.b, form.type), form.type)
               : in.a - in.b;
}

MEANING(div) {
    if (!is_float(form.type)) return integer_division(form, in, false);
    // The fast form multiplies by a reciprocal, which it flushes to zero.
    if (form.rounding == MOD_APPROX && fabs(real(form, in.b)) > 0x1p126)
        return from_real(form, real(form, in.a) * copysign(0, real(form, in.b)));
    // Its routine flushes a quotient before rounding could make it a normal number.
    if ((form.flags & FLAG_FTZ) && fabs(real(form, in.a) / real(form, in.b)) < 0x1p-126)
        return (in.a ^ in.b) & sign_bit(form.type);
    return FLOAT_OPERATION(/);
}

// The sum, with its last bit set if it is inexact, so that a later rounding is still correct.
ALWAYS_INLINE double sum_rounded_to_odd(double a, double b) {
    const double sum = a + b, b_part = sum - a, lost = (a - (sum - b_part)) + (b - b_part);
    const uint64_t moves = (fabs(lost) > 0 ? 1 : 0) & ~f64_bits(sum),
                   is_down = (f64_bits(lost) ^ f64_bits(sum)) >> 63;
    return f64_of(f64_bits(sum) + moves - 2 * (moves & is_down));
}

MEANING(mad) {
    enum { OUT_OF_BOUNDS_NAN = 0x7FF7 };
    if (!is_float(form.type)) return integer_sum(form, integer_product(form, in.a, in.b), in.c);
    if (form.type == TYPE_F32)
        return from_single(form, fmaf(single(form, in.a), single(form, in.b), single(form, in.c)));
    if (form.type == TYPE_F64)
        return from_real(form, fma(real(form, in.a), real(form, in.b), real(form, in.c)));
    if ((form.flags & FLAG_OOB) &&
        ((uint16_t)in.a == OUT_OF_BOUNDS_NAN || (uint16_t)in.b == OUT_OF_BOUNDS_NAN))
        return 0;
    return from_real(form,
                     sum_rounded_to_odd(real(form, in.a) * real(form, in.b), real(form, in.c)));
}

MEANING(abs) {
    if (is_float(form.type)) return finished(form, in.a & (sign_bit(form.type) - 1));
    return in.a & sign_bit(form.type) ? 0 - in.a : in.a;
}

MEANING(neg) {
    return is_float(form.type) ? finished(form, in.a ^ sign_bit(form.type)) : 0 - in.a;
}
MEANING(copysign) {
    return (in.a & sign_bit(form.type)) | (in.b & (sign_bit(form.type) - 1));
}

ALWAYS_INLINE uint64_t float_choice(Form form, In in, bool wants_least) {
    const uint64_t sign = sign_bit(form.type), dropped = form.flags & FLAG_XORSIGN ? sign : 0;
    const double a = real(form, in.a & ~dropped), b = real(form, in.b & ~dropped);
    if (form.flags & FLAG_PROPAGATE_NAN ? isnan(a) || isnan(b) : isnan(a) && isnan(b))
        return from_real(form, a + b);
    const bool a_is_less = a < b || (a == b && (in.a & ~dropped & sign));
    const uint64_t chosen = isnan(b) || (!isnan(a) && a_is_less == wants_least) ? in.a : in.b;
    return finished(form, (chosen & ~dropped) | ((in.a ^ in.b) & dropped));
}

MEANING(min) {
    return is_float(form.type) ? float_choice(form, in, true)
                               : integer_choice(form, in.a, in.b, true);
}
MEANING(max) {
    return is_float(form.type) ? float_choice(form, in, false)
                               : integer_choice(form, in.a, in.b, false);
}

// The approximate instructions give the correctly rounded result, which is within all their bounds.
// With .ftz on f64 they see and produce the upper 32 bits only.
ALWAYS_INLINE uint64_t kept_bits(Form form, uint64_t bits) {
    return form.type == TYPE_F64 && (form.flags & FLAG_FTZ) ? bits >> 32 << 32 : bits;
}

MEANING(rcp) {
    return kept_bits(form, from_real(form, 1 / real(form, kept_bits(form, in.a))));
}
MEANING(rsqrt) {
    return kept_bits(form, from_real(form, 1 / sqrt(real(form, kept_bits(form, in.a)))));
}
MEANING(sqrt) {
    return from_real(form, sqrt(real(form, in.a)));
}
MEANING(sin) {
    return from_real(form, sin(real(form, in.a)));
}
MEANING(cos) {
    return from_real(form, cos(real(form, in.a)));
}
MEANING(lg2) {
    return from_real(form, log2(real(form, in.a)));
}
MEANING(ex2) {
    return from_real(form, exp2(real(form, in.a)));
}
MEANING(tanh) {
    return from_real(form, tanh(real(form, in.a)));
}

MEANING(testp) {
    const double value = real(form, in.a);
    const bool is_subnormal =
        value != 0 && flushed(in.a, form.type) == (in.a & sign_bit(form.type));
    switch (form.mode) {
    case MOD_FINITE: return fabs(value) < INFINITY;
    case MOD_INFINITE: return fabs(value) == INFINITY;
    case MOD_NUMBER: return (bool)!isnan(value);
    case MOD_NOTANUMBER: return (bool)isnan(value);
    case MOD_NORMAL: return isfinite(value) && !is_subnormal;
    default: return is_subnormal;
    }
}

ALWAYS_INLINE bool holds(Modifier comparison, bool less, bool equal, bool greater) {
    switch (comparison) {
    case MOD_EQ: return equal;
    case MOD_NE: return less | greater;
    case MOD_LT:
    case MOD_LO: return less;
    case MOD_LE:
    case MOD_LS: return less | equal;
    case MOD_GT:
    case MOD_HI: return greater;
    case MOD_GE:
    case MOD_HS: return greater | equal;
    case MOD_EQU: return !(less | greater);
    case MOD_NEU: return !equal;
    case MOD_LTU: return !(greater | equal);
    case MOD_LEU: return !greater;
    case MOD_GTU: return !(less | equal);
    case MOD_GEU: return !less;
    case MOD_NUM: return less | equal | greater;
    default: return !(less | equal | greater);
    }
}

ALWAYS_INLINE bool compared(Form form, Type type, uint64_t a, uint64_t b) {
    if (half_of(type)) type = half_of(type);
    if (!is_float(type))
        return holds(form.mode, is_less(a, b, type), truncated(a ^ b, type) == 0,
                     is_less(b, a, type));
    const double x = real_as(a, type, form.flags), y = real_as(b, type, form.flags);
    return holds(form.mode, x<y, x == y, x> y);
}

MEANING(setp) {
    return combined(form.operation, compared(form, form.type, in.a, in.b), in.c);
}

// The second predicate is the opposite, or for a pair the comparison of the upper halves.
MEANING(setp_second) {
    return combined(form.operation,
                    half_of(form.type) ? compared(form, form.type, in.a >> 16, in.b >> 16)
                                       : !compared(form, form.type, in.a, in.b),
                    in.c);
}

MEANING(set) {
    const Type element = half_of(form.type) ? half_of(form.type) : form.type;
    const uint64_t truth = is_float(element) ? gs_narrow(1, element, MOD_RN) : UINT64_MAX;
    const uint64_t low =
        combined(form.operation, compared(form, form.second_type, in.a, in.b), in.c) & 1 ? truth
                                                                                         : 0;
    if (!half_of(form.second_type)) return low;
    return (uint16_t)low |
           (combined(form.operation, compared(form, form.second_type, in.a >> 16, in.b >> 16),
                     in.c) &
                    1
                ? truth << 16
                : 0);
}

MEANING(slct) {
    return (is_float(form.second_type) ? real_as(in.c, form.second_type, form.flags) >= 0
                                       : (int32_t)in.c >= 0)
               ? in.a
               : in.b;
}

uint64_t gs_convert_real(Form form, In in);

MEANING(cvt) {
    if (is_float(form.type) || is_float(form.second_type)) return gs_convert_real(form, in);
    return form.flags & FLAG_SAT ? saturated(exact(in.a, form.second_type), form.type)
                                 : extended(extended(in.a, form.second_type), form.type);
}

// Constant variables lie in global memory, at their generic addresses.
ALWAYS_INLINE AddressWindow window_of_space(Modifier space) {
    return space == MOD_SHARED                        ? WINDOW_SHARED
           : space == MOD_LOCAL || space == MOD_FRAME ? WINDOW_LOCAL
           : space == MOD_PARAM                       ? WINDOW_PARAMETERS
                                                      : WINDOW_GLOBAL;
}

MEANING(cvta) {
    const AddressWindow window = window_of_space(form.space);
    return window == WINDOW_GLOBAL
               ? in.a
               : (uint32_t)in.a + (form.flags & FLAG_TO ? 0 : window_base(window));
}

MEANING(none) {
    return in.a;
}

// For a pair such as f16x2.
ALWAYS_INLINE uint64_t by_halves(Meaning meaning, Form form, In in) {
    form.type = (uint8_t)half_of(form.type);
    return (uint16_t)meaning(form, in) |
           meaning(form, (In){.a = in.a >> 16, .b = in.b >> 16, .c = in.c >> 16}) << 16;
}

// The new value in memory for an atomic or a reduction, given the old. Not for a compare-and-swap.
uint64_t gs_atomic_update(Form form, uint64_t old, uint64_t operand);
