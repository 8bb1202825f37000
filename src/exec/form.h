// The form of an instruction: its types and modifiers, under the names that PTX gives them.
#pragma once

#include "base/bits.h"
#include "base/warp.h"

#include <stdbool.h>

typedef enum TypeClass { CLASS_BITS, CLASS_UNSIGNED, CLASS_SIGNED, CLASS_FLOAT } TypeClass;

// ROW(constant, name, bits, class, the type of each half if it is a pair)
// clang-format off
#define PTX_TYPES(ROW) \
    ROW(NONE, "", 64, BITS, NONE) ROW(PRED, "pred", 1, BITS, NONE) \
    ROW(B1, "b1", 1, BITS, NONE) ROW(B8, "b8", 8, BITS, NONE) ROW(B16, "b16", 16, BITS, NONE) ROW(B32, "b32", 32, BITS, NONE) \
    ROW(B64, "b64", 64, BITS, NONE) ROW(B128, "b128", 128, BITS, NONE) \
    ROW(U2, "u2", 2, UNSIGNED, NONE) ROW(U4, "u4", 4, UNSIGNED, NONE) ROW(U8, "u8", 8, UNSIGNED, NONE) \
    ROW(U16, "u16", 16, UNSIGNED, NONE) ROW(U32, "u32", 32, UNSIGNED, NONE) ROW(U64, "u64", 64, UNSIGNED, NONE) \
    ROW(S2, "s2", 2, SIGNED, NONE) ROW(S4, "s4", 4, SIGNED, NONE) ROW(S8, "s8", 8, SIGNED, NONE) \
    ROW(S16, "s16", 16, SIGNED, NONE) ROW(S32, "s32", 32, SIGNED, NONE) ROW(S64, "s64", 64, SIGNED, NONE) \
    ROW(U16X2, "u16x2", 32, UNSIGNED, U16) ROW(S16X2, "s16x2", 32, SIGNED, S16) \
    ROW(E4M3, "e4m3", 8, FLOAT, NONE) ROW(E5M2, "e5m2", 8, FLOAT, NONE) \
    ROW(F16, "f16", 16, FLOAT, NONE) ROW(BF16, "bf16", 16, FLOAT, NONE) ROW(TF32, "tf32", 32, FLOAT, NONE) \
    ROW(F32, "f32", 32, FLOAT, NONE) ROW(F64, "f64", 64, FLOAT, NONE) \
    ROW(E4M3X2, "e4m3x2", 16, FLOAT, E4M3) ROW(E5M2X2, "e5m2x2", 16, FLOAT, E5M2) \
    ROW(F16X2, "f16x2", 32, FLOAT, F16) ROW(BF16X2, "bf16x2", 32, FLOAT, BF16)

// ROW(constant, name, the field of a Form that it sets)
#define PTX_MODIFIERS(ROW) \
    ROW(NONE, "", mode) \
    ROW(RN, "rn", rounding) ROW(RZ, "rz", rounding) ROW(RM, "rm", rounding) ROW(RP, "rp", rounding) \
    ROW(RNI, "rni", rounding) ROW(RZI, "rzi", rounding) ROW(RMI, "rmi", rounding) ROW(RPI, "rpi", rounding) \
    ROW(RNA, "rna", rounding) ROW(APPROX, "approx", rounding) ROW(FULL, "full", rounding) \
    ROW(GLOBAL, "global", space) ROW(SHARED, "shared", space) ROW(LOCAL, "local", space) \
    ROW(CONST, "const", space) ROW(PARAM, "param", space) ROW(FRAME, "", space) \
    ROW(V2, "v2", vector) ROW(V4, "v4", vector) ROW(V8, "v8", vector) \
    ROW(ADD, "add", operation) ROW(MIN, "min", operation) ROW(MAX, "max", operation) \
    ROW(AND, "and", operation) ROW(OR, "or", operation) ROW(XOR, "xor", operation) \
    ROW(INC, "inc", operation) ROW(DEC, "dec", operation) ROW(CAS, "cas", operation) \
    ROW(EXCH, "exch", operation) ROW(POPC, "popc", operation) \
    ROW(L, "l", operation) ROW(R, "r", operation) \
    ROW(EQ, "eq", mode) ROW(NE, "ne", mode) ROW(LT, "lt", mode) ROW(LE, "le", mode) ROW(GT, "gt", mode) \
    ROW(GE, "ge", mode) ROW(LO, "lo", mode) ROW(LS, "ls", mode) ROW(HI, "hi", mode) ROW(HS, "hs", mode) \
    ROW(EQU, "equ", mode) ROW(NEU, "neu", mode) ROW(LTU, "ltu", mode) ROW(LEU, "leu", mode) \
    ROW(GTU, "gtu", mode) ROW(GEU, "geu", mode) ROW(NUM, "num", mode) ROW(NAN, "nan", mode) \
    ROW(WIDE, "wide", mode) ROW(WRAP, "wrap", mode) ROW(CLAMP, "clamp", mode) \
    ROW(UP, "up", mode) ROW(DOWN, "down", mode) ROW(BFLY, "bfly", mode) ROW(IDX, "idx", mode) \
    ROW(ALL, "all", mode) ROW(ANY, "any", mode) ROW(UNI, "uni", mode) ROW(BALLOT, "ballot", mode) \
    ROW(F4E, "f4e", mode) ROW(B4E, "b4e", mode) ROW(RC8, "rc8", mode) ROW(ECL, "ecl", mode) \
    ROW(ECR, "ecr", mode) ROW(RC16, "rc16", mode) \
    ROW(FINITE, "finite", mode) ROW(INFINITE, "infinite", mode) ROW(NUMBER, "number", mode) \
    ROW(NOTANUMBER, "notanumber", mode) ROW(NORMAL, "normal", mode) ROW(SUBNORMAL, "subnormal", mode) \
    ROW(ARRIVE, "arrive", mode) ROW(RED, "red", mode) ROW(SHR7, "shr7", mode) ROW(SHR15, "shr15", mode)

// ROW(constant, the words that set it)
#define PTX_FLAGS(ROW) \
    ROW(FTZ, " ftz ") ROW(SAT, " sat ") ROW(RELU, " relu ") ROW(SATFINITE, " satfinite ") \
    ROW(PROPAGATE_NAN, " NaN ") ROW(XORSIGN, " xorsign ") ROW(OOB, " oob ") ROW(CARRY_OUT, " cc ") \
    ROW(SHIFTAMT, " shiftamt ") ROW(PLUS_ONE, " po ") ROW(TO, " to ") ROW(SYNC, " sync ") \
    ROW(STRONG, " volatile relaxed acquire release acq_rel mmio cv ") ROW(ACQUIRE, " acquire acq_rel ") ROW(RELEASE, " release acq_rel ") \
    ROW(BLOCK_SCOPE, " cta ") ROW(READ_ONLY, " nc ") ROW(UNCACHED, " cg cv ") \
    ROW(RELAXED, " relaxed ") ROW(NARROW_FENCE, " proxy mbarrier_init sync_restrict ") \
    ROW(IN_CLUSTER, " shared::cluster ") ROW(HINTED, " L2::cache_hint ") ROW(MULTICAST, " multicast ") \
    ROW(SIGNALS, " mbarrier ") ROW(EXPECTS, " expect_tx ") ROW(NO_INCREMENT, " noinc ") ROW(UNTIL_READ, " read ") \
    ROW(PARITY, " parity ") \
    /* Of machine code: each 64-bit result, or an mbarrier's state, is in two registers. */ \
    ROW(IN_HALVES, " ")
// clang-format on

typedef enum Type {
#define ROW(constant, name, bits, class, half) TYPE_##constant,
    PTX_TYPES(ROW)
#undef ROW
        TYPE_COUNT
} Type;

// MOD_FRAME is not PTX: it is the space of a function's parameters, once they are told from a
// kernel's.
typedef enum Modifier {
#define ROW(constant, name, field) MOD_##constant,
    PTX_MODIFIERS(ROW)
#undef ROW
} Modifier;

enum {
#define ROW(constant, words) FLAG_INDEX_##constant,
    PTX_FLAGS(ROW)
#undef ROW
};

typedef enum Flag {
#define ROW(constant, words) FLAG_##constant = 1 << FLAG_INDEX_##constant,
    PTX_FLAGS(ROW)
#undef ROW
} Flag;

typedef struct Form {
    uint8_t type, second_type, third_type;
    uint8_t rounding, space, vector, operation, mode;
    uint32_t flags;
} Form;

// A table that the compiler can see into, so that code for one known type has no lookups left.
ALWAYS_INLINE uint32_t type_facts(Type type) {
    static const uint32_t facts[TYPE_COUNT] = {
#define ROW(constant, name, bits, class, half) (bits) | CLASS_##class << 8 | TYPE_##half << 16,
        PTX_TYPES(ROW)
#undef ROW
    };
    return facts[type];
}

ALWAYS_INLINE uint32_t type_bits(Type type) {
    return type_facts(type) & 255;
}
ALWAYS_INLINE uint32_t type_bytes(Type type) {
    return (type_bits(type) + 7) / 8;
}
ALWAYS_INLINE TypeClass type_class(Type type) {
    return type_facts(type) >> 8 & 255;
}
ALWAYS_INLINE bool is_signed(Type type) {
    return type_class(type) == CLASS_SIGNED;
}
ALWAYS_INLINE bool is_float(Type type) {
    return type_class(type) == CLASS_FLOAT;
}
// TYPE_NONE unless it is a pair.
ALWAYS_INLINE Type half_of(Type type) {
    return type_facts(type) >> 16;
}

// The type of that class and width which is no pair, or TYPE_NONE.
static inline Type type_with(TypeClass class, uint32_t bits) {
    for (Type type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
        if (type_class(type) == class && type_bits(type) == bits && !half_of(type)) return type;
    return TYPE_NONE;
}

static inline uint32_t vector_length(Form form) {
    return form.vector == MOD_V8 ? 8 : form.vector == MOD_V4 ? 4 : form.vector ? 2 : 1;
}
// For a length of 1, 2, 4 or 8.
static inline uint8_t vector_of_length(uint32_t length) {
    return length == 8 ? MOD_V8 : length == 4 ? MOD_V4 : length == 2 ? MOD_V2 : MOD_NONE;
}
