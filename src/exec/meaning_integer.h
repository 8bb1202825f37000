// What one lane of an integer or bit instruction computes. These are inline so that lanewise.c can
// make vector loops of them for the common forms.
#pragma once

#include "exec/number.h"

// One lane's sources, in order.
typedef struct In {
    uint64_t a, b, c, d, e;
} In;

typedef uint64_t (*Meaning)(Form form, In in);

#define MEANING(name) \
    ALWAYS_INLINE uint64_t meaning_##name(__attribute__((unused)) Form form, In in)

ALWAYS_INLINE bool is_less(uint64_t a, uint64_t b, Type type) {
    return is_signed(type) ? (int64_t)extended(a, type) < (int64_t)extended(b, type)
                           : truncated(a, type) < truncated(b, type);
}

ALWAYS_INLINE uint64_t integer_product(Form form, uint64_t a, uint64_t b) {
    if (form.mode == MOD_HI && type_bits(form.type) == 64)
        return (uint64_t)((Uint128)exact(a, form.type) * (Uint128)exact(b, form.type) >> 64);
    const uint64_t product = extended(a, form.type) * extended(b, form.type);
    return form.mode == MOD_HI ? product >> (type_bits(form.type) & 63) : product;
}

ALWAYS_INLINE uint64_t integer_sum(Form form, uint64_t a, uint64_t b) {
    return form.flags & FLAG_SAT ? saturated(exact(a, form.type) + exact(b, form.type), form.type)
                                 : a + b;
}

ALWAYS_INLINE uint64_t integer_choice(Form form, uint64_t a, uint64_t b, bool wants_least) {
    const uint64_t chosen = is_less(a, b, form.type) == wants_least ? a : b;
    return (form.flags & FLAG_RELU) && (chosen & sign_bit(form.type)) ? 0 : chosen;
}

// The manual leaves a division by zero open; the hardware gives all ones.
ALWAYS_INLINE uint64_t integer_division(Form form, In in, bool wants_remainder) {
    const uint64_t a = extended(in.a, form.type), b = extended(in.b, form.type);
    if (b == 0) return UINT64_MAX;
    if (!is_signed(form.type)) return wants_remainder ? a % b : a / b;
    if (b == UINT64_MAX) return wants_remainder ? 0 : 0 - a;
    return (uint64_t)(wants_remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

MEANING(addc) {
    return in.a + in.b + (in.c & 1);
}
MEANING(subc) {
    return in.a + ~in.b + (in.c & 1);
}
MEANING(madc) {
    return integer_product(form, in.a, in.b) + in.c + (in.d & 1);
}
MEANING(rem) {
    return integer_division(form, in, true);
}
MEANING(sad) {
    return in.c + (is_less(in.a, in.b, form.type) ? in.b - in.a : in.a - in.b);
}

// The carry flag of the ".cc" forms. A carry in that the instruction lacks reads as 0.
MEANING(add_carry) {
    return (
        uint64_t)(((Uint128)truncated(in.a, form.type) + truncated(in.b, form.type) + (in.c & 1)) >>
                  (type_bits(form.type) & 127));
}
// As in the hardware, a subtraction adds the complement, so it carries unless it borrows.
MEANING(subc_carry) {
    return meaning_add_carry(form, (In){.a = in.a, .b = ~in.b, .c = in.c});
}
MEANING(sub_carry) {
    return meaning_subc_carry(form, (In){.a = in.a, .b = in.b, .c = 1});
}
MEANING(mad_carry) {
    return meaning_add_carry(form,
                             (In){.a = integer_product(form, in.a, in.b), .b = in.c, .c = in.d});
}

// `count` bits from `position`, extended as the type asks.
ALWAYS_INLINE int64_t field_of(uint64_t bits, uint32_t position, uint32_t count, Type type) {
    const uint64_t sign = is_signed(type) ? bit_at(count - 1) : 0;
    return (int64_t)(((bits >> position & low_bits(count)) ^ sign) - sign);
}

MEANING(mad24) {
    const int64_t product = field_of(in.a, 0, 24, form.type) * field_of(in.b, 0, 24, form.type);
    return integer_sum(form, (uint64_t)product >> (form.mode == MOD_HI ? 16 : 0), in.c);
}

MEANING(dp4a) {
    for (uint32_t i = 0; i < 32; i += 8)
        in.c +=
            (uint64_t)(field_of(in.a, i, 8, form.type) * field_of(in.b, i, 8, form.second_type));
    return in.c;
}

MEANING(dp2a) {
    const uint32_t first = form.mode == MOD_HI ? 16 : 0;
    for (uint32_t i = 0; i < 2; i++)
        in.c += (uint64_t)(field_of(in.a, 16 * i, 16, form.type) *
                           field_of(in.b, first + 8 * i, 8, form.second_type));
    return in.c;
}

// Only bit 0 of a predicate counts, so these serve predicates too.
MEANING(and) {
    return in.a & in.b;
}
MEANING(or) {
    return in.a | in.b;
}
MEANING(xor) {
    return in.a ^ in.b;
}
MEANING(not ) {
    return ~in.a;
}
MEANING(cnot) {
    return truncated(in.a, form.type) == 0;
}
MEANING(mov) {
    return in.a;
}
MEANING(selp) {
    return in.c & 1 ? in.a : in.b;
}

ALWAYS_INLINE uint64_t combined(Modifier operation, uint64_t a, uint64_t b) {
    return operation == MOD_AND   ? a & b
           : operation == MOD_OR  ? a | b
           : operation == MOD_XOR ? a ^ b
                                  : a;
}

MEANING(lop3) {
    uint64_t result = 0;
    for (uint32_t row = 0; row < 8; row++)
        result |= (0 - (in.d >> row & 1)) & (row & 4 ? in.a : ~in.a) & (row & 2 ? in.b : ~in.b) &
                  (row & 1 ? in.c : ~in.c);
    return result;
}

MEANING(lop3_predicate) {
    return combined(form.operation, (uint32_t)meaning_lop3(form, in) != 0, in.e);
}

MEANING(shl) {
    return (uint32_t)in.b > 63 ? 0 : in.a << (in.b & 63);
}

MEANING(shr) {
    const uint64_t value = extended(in.a, form.type),
                   fill = is_signed(form.type) ? 0 - (value >> 63) : 0;
    return ((uint32_t)in.b > 63 ? 0 : (value ^ fill) >> (in.b & 63)) ^ fill;
}

// A bit count or position, by the instruction's ".clamp" or ".wrap".
ALWAYS_INLINE uint32_t limited(Form form, uint64_t count) {
    return form.mode == MOD_CLAMP ? min_u32((uint32_t)count, 32) : count & 31;
}

MEANING(shf) {
    const uint64_t both = in.b << 32 | (uint32_t)in.a;
    return form.operation == MOD_L ? both << limited(form, in.c) >> 32
                                   : both >> limited(form, in.c);
}

MEANING(szext) {
    return limited(form, in.b) ? (uint64_t)field_of(in.a, 0, limited(form, in.b), form.type) : 0;
}
MEANING(bmsk) {
    return low_bits(limited(form, in.b)) << limited(form, in.a);
}
MEANING(popc) {
    return count_bits(truncated(in.a, form.type));
}
MEANING(clz) {
    return type_bits(form.type) -
           (truncated(in.a, form.type) ? highest_bit(truncated(in.a, form.type)) + 1 : 0);
}

MEANING(bfind) {
    const uint64_t bits =
        truncated(is_signed(form.type) && (in.a & sign_bit(form.type)) ? ~in.a : in.a, form.type);
    if (bits == 0) return UINT32_MAX;
    return form.flags & FLAG_SHIFTAMT ? type_bits(form.type) - 1 - highest_bit(bits)
                                      : highest_bit(bits);
}

MEANING(fns) {
    const int64_t wanted = (int32_t)in.c, step = wanted < 0 ? -1 : 1;
    int64_t position = (uint32_t)in.b;
    if (wanted == 0)
        return position < 32 && (in.a >> position & 1) ? (uint64_t)position : UINT32_MAX;
    for (int64_t found = 0; position >= 0 && position < 32; position += step)
        if ((in.a >> position & 1) && (found += step) == wanted) return (uint64_t)position;
    return UINT32_MAX;
}

MEANING(brev) {
    uint64_t bits = __builtin_bswap64(in.a);
    bits = (bits & 0x0F0F0F0F0F0F0F0FU) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0FU);
    bits = (bits & 0x3333333333333333U) << 2 | (bits >> 2 & 0x3333333333333333U);
    bits = (bits & 0x5555555555555555U) << 1 | (bits >> 1 & 0x5555555555555555U);
    return bits >> ((64 - type_bits(form.type)) & 63);
}

MEANING(bfe) {
    const uint32_t count = min_u32(in.c & 255, 64);
    return count ? (uint64_t)field_of(meaning_shr(form, (In){.a = in.a, .b = in.b & 255}), 0, count,
                                      form.type)
                 : 0;
}

MEANING(bfi) {
    const uint64_t position = in.c & 255,
                   field = position < 64 ? low_bits(in.d & 255) << position : 0;
    return (in.b & ~field) | (in.a << (position & 63) & field);
}

MEANING(prmt) {
    // The named modes, as the selectors that they stand for.
    static const uint16_t modes[][4] = {
        [MOD_F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [MOD_B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
        [MOD_RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [MOD_ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
        [MOD_ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [MOD_RC16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    const uint64_t both = in.b << 32 | (uint32_t)in.a,
                   selectors = form.mode ? modes[form.mode][in.c & 3] : in.c;
    uint64_t result = 0;
    for (uint32_t i = 0; i < 4; i++) {
        const uint64_t selector = selectors >> 4 * i, byte = both >> 8 * (selector & 7) & 255;
        result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
    return result;
}

MEANING(cvt_pack) {
    const uint32_t bits = min_u32(type_bits(form.type), 16);
    const uint64_t high = truncated(saturated(exact(in.a, TYPE_S32), form.type), form.type);
    const uint64_t low = truncated(saturated(exact(in.b, TYPE_S32), form.type), form.type);
    return (in.c << bits | high) << bits | low;
}
