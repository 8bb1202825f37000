// Conversions. Their words name the result's type and then the source's, and leave out the usual.
#include "sass/decode/translator.h"

static Modifier take_integer_rounding(Translator *t) {
    static const Modifier roundings[] = {MOD_RNI, MOD_RZI, MOD_RMI, MOD_RPI};
    return roundings[gs_take_one_of(t, " TRUNC FLOOR CEIL ")];
}

static Instruction conversion(Type to, Type from, Modifier rounding, uint32_t flags) {
    return LIKE(CVT, .type = (uint8_t)to, .second_type = (uint8_t)from,
                .rounding = (uint8_t)rounding, .flags = flags);
}

static void convert_real(Translator *t, Type to, Type from, Modifier rounding) {
    require(t, is_float(from) && !half_of(from) && !half_of(to));
    const Term *result = gs_next(t, TERM_REGISTER);
    const Operand a = gs_real(t, from);
    gs_emit_real(t, conversion(to, from, rounding, gs_take_flags(t, FLAG_FTZ)), result, LIST(a));
}

TRANSLATOR(real_to_real) {
    const Type to = gs_take_type(t, TYPE_F32), from = gs_take_type(t, TYPE_F32);
    convert_real(t, to, from, gs_take_rounding(t));
}

TRANSLATOR(round) {
    const Type type = gs_take_type(t, TYPE_F32);
    convert_real(t, type, type, take_integer_rounding(t));
}

typedef struct Mixed {
    Type integer, real;
} Mixed;

static Mixed take_mixed_types(Translator *t) {
    Mixed types = {TYPE_S32, TYPE_F32};
    for (Type type; (type = gs_take_type(t, TYPE_NONE));)
        *(is_float(type) ? &types.real : &types.integer) = type;
    require(t, !half_of(types.integer) && !half_of(types.real));
    return types;
}

TRANSLATOR(real_to_integer) {
    const Mixed types = take_mixed_types(t);
    convert_real(t, types.integer, types.real, take_integer_rounding(t));
}

TRANSLATOR(integer_to_real) {
    const Mixed types = take_mixed_types(t);
    const Term *result = gs_next(t, TERM_REGISTER);
    const Operand a =
        type_bits(types.integer) == 64 ? gs_joined(t, gs_next_value(t), 0) : gs_integer(t);
    gs_emit_real(t, conversion(types.real, types.integer, gs_take_rounding(t), 0), result, LIST(a));
}

TRANSLATOR(narrow) {
    const Type to = gs_take_type(t, TYPE_S32);
    const Operand d = gs_result(t), a = gs_integer(t);
    gs_emit(t, conversion(to, TYPE_S32, MOD_NONE, FLAG_SAT), LIST(d), LIST(a));
}

static Type pair_of(const Translator *t, Type type) {
    for (Type pair = 0; pair < TYPE_COUNT; pair++)
        if (is_float(type) && half_of(pair) == type) return pair;
    gs_refuse(t);
}

// A result of 16 bits is merged below the lower half of the last operand.
TRANSLATOR(pack_reals) {
    enum { TWO = 1, TWO_MERGED, UNPACKED, UNPACKED_MERGED, ONE, ONE_MERGED };
    const uint32_t way =
        gs_take_one_of(t, " PACK_AB PACK_AB_MERGE_C UNPACK_B UNPACK_B_MERGE_C PACK_B MERGE_C ");
    const Type to = gs_take_type(t, TYPE_F16), from = gs_take_type(t, TYPE_F32);
    const bool unpacks = way == UNPACKED || way == UNPACKED_MERGED;
    require(t, way && is_float(to) && !half_of(to) && (unpacks || from == TYPE_F32));
    const Modifier rounding = gs_take_rounding(t);
    const Instruction packing =
        conversion(way >= ONE ? to : pair_of(t, to), unpacks ? pair_of(t, from) : from, rounding,
                   gs_take_flags(t, FLAG_RELU | FLAG_SATFINITE));
    const Operand d = gs_result(t), a = unpacks ? gs_integer(t) : gs_real(t, from),
                  b = way <= TWO_MERGED ? gs_real(t, from) : gs_constant(t, 0);
    if (way % 2) {
        gs_emit(t, packing, LIST(d), LIST(a, b));
        return;
    }
    const Operand upper = gs_integer(t), lower = gs_derive(t, packing, LIST(a, b));
    gs_emit(t, LIKE(PRMT, .type = TYPE_B32), LIST(d), LIST(lower, upper, gs_constant(t, 0x5410)));
}

static Operand whole_number(Translator *t, Type from, Modifier rounding) {
    if (!is_float(from)) return gs_source(t);
    const Operand real = gs_real(t, from);
    return gs_derive(t, conversion(TYPE_S32, from, rounding, 0), LIST(real));
}

TRANSLATOR(pack_integers) {
    const Type to = gs_take_type(t, TYPE_NONE), from = gs_take_type(t, TYPE_NONE);
    require(t, !is_float(to) && type_bits(to) <= 16 && (from == TYPE_S32 || from == TYPE_F32));
    const Modifier rounding = take_integer_rounding(t);
    const Operand d = gs_result(t), a = whole_number(t, from, rounding),
                  b = whole_number(t, from, rounding);
    // The suffix says how many bits of it are kept, which the type says too.
    Term *rest = gs_next_value(t);
    gs_take_suffix(rest, type_bits(to) == 4 ? "24" : "28");
    gs_emit(t, LIKE(CVT_PACK, .type = (uint8_t)to), LIST(d), LIST(a, b, gs_word_of(t, rest, 0)));
}
