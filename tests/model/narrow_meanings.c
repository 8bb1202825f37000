// The meanings that are written to vectorise give the bits of the general ones.
#include "exec/narrow_meaning.h"
#include "support/harness.h"

typedef struct Twins {
    const char *name;
    Meaning narrow, general;
    Form form;
} Twins;

#define TWINS(narrow, general, ...)                     \
    {                                                   \
#narrow, meaning_##narrow, meaning_##general, { \
            __VA_ARGS__                                 \
        }                                               \
    }
#define CONVERSION(narrow, to, from, how) \
    TWINS(narrow, cvt, .type = TYPE_##to, .second_type = TYPE_##from, .rounding = MOD_##how)

static const Twins twins[] = {
    TWINS(word_shl, shl, .type = TYPE_B32),
    TWINS(word_shr, shr, .type = TYPE_S32),
    TWINS(word_shr, shr, .type = TYPE_U32),
    TWINS(word_min, min, .type = TYPE_S32),
    TWINS(word_max, max, .type = TYPE_U32),
    TWINS(word_abs, abs, .type = TYPE_S32),
    TWINS(single_min, min, .type = TYPE_F32),
    TWINS(single_max, max, .type = TYPE_F32, .flags = FLAG_FTZ),
    TWINS(single_rcp, rcp, .type = TYPE_F32, .rounding = MOD_APPROX),
    TWINS(single_ex2, ex2, .type = TYPE_F32, .rounding = MOD_APPROX),
    TWINS(single_ex2, ex2, .type = TYPE_F32, .flags = FLAG_FTZ, .rounding = MOD_APPROX),
    CONVERSION(word_to_single, F32, S32, RN),
    CONVERSION(word_to_single_up, F32, U32, RP),
    CONVERSION(word_to_single_up, F32, S32, RP),
    CONVERSION(half_to_single, F32, F16, NONE),
    CONVERSION(single_to_integer, S32, F32, RZI),
    CONVERSION(single_to_integer, S32, F32, RNI),
    CONVERSION(single_to_unsigned, U32, F32, RZI),
    CONVERSION(single_to_single, F32, F32, RMI),
    CONVERSION(singles_to_halves, F16, F32, RN),
    CONVERSION(singles_to_halves, BF16, F32, RN),
    CONVERSION(singles_to_halves, F16X2, F32, RN),
    CONVERSION(singles_to_halves, BF16X2, F32, RN),
};

// Every sign, exponent and leading fraction, with the endings at which rounding turns.
static uint32_t word_numbered(uint32_t number) {
    static const uint16_t endings[] = {0, 1, 0x0FFF, 0x1000, 0x3000, 0x7FFF, 0x8000, 0xFFFF};
    return (number / COUNT_OF(endings)) << 16 | endings[number % COUNT_OF(endings)];
}

static void both_agree_on_every_kind_of_number(void) {
    enum { COUNT = 8 << 16 };
    for (const Twins *pair = twins; pair < twins + COUNT_OF(twins); pair++) {
        const uint64_t kept = low_bits(type_bits(pair->form.type));
        uint64_t narrow = 0, general = 0;
        In in = {0};
        for (uint32_t i = 0; i < COUNT && narrow == general; i++) {
            in = (In){.a = word_numbered(i),
                      .b = i % 3 ? word_numbered(hash_u32(i) % COUNT) : i % 40};
            narrow = pair->narrow(pair->form, in) & kept;
            general = pair->general(pair->form, in) & kept;
        }
        set_case("%s of 0x%x and 0x%x", pair->name, (uint32_t)in.a, (uint32_t)in.b);
        EXPECT_EQUAL(narrow, general);
    }
}

TEST_MAIN(TEST(both_agree_on_every_kind_of_number))
