// The common forms of lanewise instructions, each compiled with its form known, which gives a
// vector loop. Those of up to 32 bits keep to that width, and leave the upper planes alone.
#include "exec/narrow_meaning.h"
#include "ptx/run/executor.h"

ALWAYS_INLINE uint64_t lane_of(const Executor *executor, const Instruction *instruction,
                               uint32_t index, uint32_t lane, bool is_wide) {
    return is_wide ? source_value(executor, instruction, index, lane)
                   : packed_words(executor, instruction->packed_sources[index])[lane];
}

ALWAYS_INLINE void run_known(Executor *executor, const Instruction *instruction, Meaning meaning,
                             Form form) {
    const bool converts = form.second_type != TYPE_NONE,
               reads_wide = type_bits(converts ? form.second_type : form.type) == 64,
               adds_wide = type_bits(form.type) == 64 || form.mode == MOD_WIDE,
               // In PTX a conversion to an integer fills a register that is wider than its type.
        writes_wide = adds_wide || (converts && !is_float(form.type));
    const int rounding = host_rounding(converts ? MOD_NONE : form.rounding);
    uint32_t words[WARP_LANES], upper_words[WARP_LANES];
    if (rounding != FE_TONEAREST) fesetround(rounding);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        const In in = {.a = lane_of(executor, instruction, 0, lane, reads_wide),
                       .b = lane_of(executor, instruction, 1, lane, reads_wide),
                       .c = lane_of(executor, instruction, 2, lane, adds_wide)};
        const uint64_t value =
            half_of(form.type) && !converts ? by_halves(meaning, form, in) : meaning(form, in);
        words[lane] = (uint32_t)value;
        if (writes_wide) upper_words[lane] = (uint32_t)(value >> 32);
    }
    if (writes_wide) write_plane(executor, instruction->results[0].upper, upper_words);
    write_plane(executor, instruction->packed_results[0], words);
    if (rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
}

ALWAYS_INLINE bool is_below(Form form, uint64_t a, uint64_t b) {
    if (form.type == TYPE_F32) return single(form, a) < single(form, b);
    if (form.type == TYPE_S32) return (int32_t)a < (int32_t)b;
    if (form.type == TYPE_U32) return (uint32_t)a < (uint32_t)b;
    return compared((Form){.mode = MOD_LT}, form.type, a, b);
}

// For each comparison, whether it holds if the first is less, equal, greater, or none of them.
static uint32_t truth_table(Modifier mode) {
#define TABLE(mode, less, equal, greater, unordered) \
    [MOD_##mode] = (less) | (equal) << 1 | (greater) << 2 | (unordered) << 3
    static const uint8_t tables[] = {
        TABLE(EQ, 0, 1, 0, 0),  TABLE(NE, 1, 0, 1, 0),  TABLE(LT, 1, 0, 0, 0),
        TABLE(LO, 1, 0, 0, 0),  TABLE(LE, 1, 1, 0, 0),  TABLE(LS, 1, 1, 0, 0),
        TABLE(GT, 0, 0, 1, 0),  TABLE(HI, 0, 0, 1, 0),  TABLE(GE, 0, 1, 1, 0),
        TABLE(HS, 0, 1, 1, 0),  TABLE(EQU, 0, 1, 0, 1), TABLE(NEU, 1, 0, 1, 1),
        TABLE(LTU, 1, 0, 0, 1), TABLE(LEU, 1, 1, 0, 1), TABLE(GTU, 0, 0, 1, 1),
        TABLE(GEU, 0, 1, 1, 1), TABLE(NUM, 1, 1, 1, 0), TABLE(NAN, 0, 0, 0, 1)};
#undef TABLE
    return mode < COUNT_OF(tables) && mode ? tables[mode] : tables[MOD_NAN];
}

// One loop serves all the comparisons of a type.
ALWAYS_INLINE void run_comparison(Executor *executor, const Instruction *instruction, Form form) {
    const uint32_t table = truth_table(instruction->form.mode), if_less = table & 1,
                   if_equal = table >> 1 & 1, if_greater = table >> 2 & 1,
                   if_unordered = table >> 3;
    uint32_t words[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        const uint64_t a = lane_of(executor, instruction, 0, lane, type_bits(form.type) == 64),
                       b = lane_of(executor, instruction, 1, lane, type_bits(form.type) == 64);
        const bool is_equal = form.type == TYPE_F32   ? single(form, a) == single(form, b)
                              : form.type == TYPE_F64 ? f64_of(a) == f64_of(b)
                                                      : true;
        const uint32_t if_neither = is_equal ? if_equal : if_unordered,
                       if_not_less = is_below(form, b, a) ? if_greater : if_neither;
        words[lane] = is_below(form, a, b) ? if_less : if_not_less;
    }
    write_plane(executor, instruction->packed_results[0], words);
}

// A prmt whose selectors are the same in all lanes.
ALWAYS_INLINE void permute_alike(Executor *executor, const Instruction *instruction) {
    const uint32_t selectors = packed_words(executor, instruction->packed_sources[2])[0];
    uint32_t words[WARP_LANES] = {0};
    for (uint32_t byte = 0; byte < 4; byte++) {
        const uint32_t selector = selectors >> 4 * byte, up = 24 - selector % 4 * 8,
                       down = selector & 8 ? 31 : 24,
                       *from =
                           packed_words(executor, instruction->packed_sources[selector >> 2 & 1]);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            words[lane] |= ((uint32_t)((int32_t)(from[lane] << up) >> down) & 255) << 8 * byte;
    }
    write_plane(executor, instruction->packed_results[0], words);
}
DEFINE_HANDLER(run_permutation, permute_alike(executor, instruction))

// ROW(opcode, meaning, type, second type, mode, rounding, flags), as plain_form gives them.
// clang-format off
#define PLAIN(ROW, opcode, meaning, type, second, mode) ROW(opcode, meaning, type, second, mode, NONE, 0)
#define REAL_FORMS(ROW, type, flags) \
    ROW(ADD, add, type, NONE, NONE, NONE, flags) ROW(SUB, sub, type, NONE, NONE, NONE, flags) \
    ROW(MUL, mul, type, NONE, NONE, NONE, flags) ROW(FMA, mad, type, NONE, NONE, NONE, flags) \
    ROW(DIV, div, type, NONE, NONE, NONE, flags) ROW(NEG, neg, type, NONE, NONE, NONE, flags) \
    ROW(ABS, abs, type, NONE, NONE, NONE, flags) ROW(SQRT, sqrt, type, NONE, NONE, NONE, flags) \
    ROW(RCP, rcp, type, NONE, NONE, NONE, flags)
#define SINGLE_FORMS(ROW, flags) \
    REAL_FORMS(ROW, F32, flags) \
    ROW(MIN, single_min, F32, NONE, NONE, NONE, flags) ROW(MAX, single_max, F32, NONE, NONE, NONE, flags) \
    ROW(DIV, div, F32, NONE, NONE, APPROX, flags) ROW(DIV, div, F32, NONE, NONE, FULL, flags) \
    ROW(RCP, single_rcp, F32, NONE, NONE, APPROX, flags) ROW(SQRT, sqrt, F32, NONE, NONE, APPROX, flags) \
    ROW(RSQRT, rsqrt, F32, NONE, NONE, APPROX, flags) ROW(EX2, single_ex2, F32, NONE, NONE, APPROX, flags) \
    ROW(LG2, lg2, F32, NONE, NONE, APPROX, flags) \
    ROW(CVT, single_to_integer, S32, F32, NONE, RZI, flags) ROW(CVT, single_to_unsigned, U32, F32, NONE, RZI, flags)
#define WORD_FORMS(ROW, type) \
    PLAIN(ROW, MUL, mul, type, NONE, WIDE) PLAIN(ROW, MUL, mul, type, NONE, HI) PLAIN(ROW, MAD, mad, type, NONE, WIDE) \
    PLAIN(ROW, MIN, word_min, type, NONE, NONE) PLAIN(ROW, MAX, word_max, type, NONE, NONE) PLAIN(ROW, SHR, word_shr, type, NONE, NONE) \
    PLAIN(ROW, DIV, div, type, NONE, NONE) PLAIN(ROW, REM, rem, type, NONE, NONE) PLAIN(ROW, BFE, bfe, type, NONE, NONE) \
    PLAIN(ROW, CVT, cvt, B64, type, NONE) PLAIN(ROW, CVT, word_to_single, F32, type, NONE) \
    PLAIN(ROW, CVT, word_to_double, F64, type, NONE) ROW(CVT, word_to_single_up, F32, type, NONE, RP, 0) \
    PLAIN(ROW, SZEXT, szext, type, NONE, WRAP) PLAIN(ROW, SZEXT, szext, type, NONE, CLAMP)
#define BIT_FORMS(ROW, type) \
    PLAIN(ROW, MOV, mov, type, NONE, NONE) PLAIN(ROW, AND, and, type, NONE, NONE) PLAIN(ROW, OR, or, type, NONE, NONE) \
    PLAIN(ROW, XOR, xor, type, NONE, NONE) PLAIN(ROW, NOT, not, type, NONE, NONE) PLAIN(ROW, ADD, add, type, NONE, NONE) \
    PLAIN(ROW, SUB, sub, type, NONE, NONE) PLAIN(ROW, NEG, neg, type, NONE, NONE) \
    PLAIN(ROW, MUL, mul, type, NONE, LO) PLAIN(ROW, MAD, mad, type, NONE, LO)
#define HALF_FORMS(ROW, type) \
    PLAIN(ROW, ADD, add, type, NONE, NONE) PLAIN(ROW, SUB, sub, type, NONE, NONE) \
    PLAIN(ROW, MUL, mul, type, NONE, NONE) PLAIN(ROW, FMA, mad, type, NONE, NONE) \
    PLAIN(ROW, CVT, singles_to_halves, type, F32, NONE)
#define KNOWN_FORMS(ROW) \
    BIT_FORMS(ROW, B32) BIT_FORMS(ROW, B64) WORD_FORMS(ROW, U32) WORD_FORMS(ROW, S32) \
    HALF_FORMS(ROW, F16) HALF_FORMS(ROW, F16X2) HALF_FORMS(ROW, BF16) HALF_FORMS(ROW, BF16X2) \
    SINGLE_FORMS(ROW, 0) SINGLE_FORMS(ROW, FLAG_FTZ) REAL_FORMS(ROW, F64, 0) \
    PLAIN(ROW, MIN, min, F64, NONE, NONE) PLAIN(ROW, MAX, max, F64, NONE, NONE) \
    PLAIN(ROW, SELP, word_selp, B32, NONE, NONE) PLAIN(ROW, SHL, word_shl, B32, NONE, NONE) \
    PLAIN(ROW, SELP, selp, B64, NONE, NONE) PLAIN(ROW, SHL, shl, B64, NONE, NONE) \
    PLAIN(ROW, SHR, shr, U64, NONE, NONE) PLAIN(ROW, SHR, shr, S64, NONE, NONE) PLAIN(ROW, CVT, cvt, U32, U64, NONE) \
    PLAIN(ROW, CVT, cvt, U32, U16, NONE) PLAIN(ROW, CVT, cvt, U16, U32, NONE) PLAIN(ROW, CVT, cvt, U32, U8, NONE) \
    PLAIN(ROW, ABS, word_abs, S32, NONE, NONE) PLAIN(ROW, PRMT, prmt, U32, NONE, NONE) \
    PLAIN(ROW, POPC, popc, U32, NONE, NONE) PLAIN(ROW, MUL, mul, U64, NONE, HI) PLAIN(ROW, SHR, shr, U16, NONE, NONE) \
    PLAIN(ROW, BFIND, bfind, U32, NONE, NONE) ROW(BFIND, bfind, U32, NONE, NONE, NONE, FLAG_SHIFTAMT) \
    PLAIN(ROW, BREV, brev, U32, NONE, NONE) PLAIN(ROW, BMSK, bmsk, U32, NONE, CLAMP) \
    PLAIN(ROW, CVT, single_to_double, F64, F32, NONE) PLAIN(ROW, CVT, double_to_single, F32, F64, NONE) \
    PLAIN(ROW, CVT, half_to_single, F32, F16, NONE) \
    ROW(CVT, single_to_integer, S32, F32, NONE, RNI, 0) ROW(CVT, single_to_single, F32, F32, NONE, NONE, FLAG_SAT) \
    ROW(CVT, single_to_single, F32, F32, NONE, RNI, 0) ROW(CVT, single_to_single, F32, F32, NONE, RMI, 0) \
    ROW(CVT, single_to_single, F32, F32, NONE, RZI, 0) ROW(FMA, mad, F32, NONE, NONE, RM, 0) \
    ROW(FMA, mad, F32, NONE, NONE, RZ, 0) ROW(FMA, mad, F32, NONE, NONE, RP, 0) ROW(MUL, mul, F32, NONE, NONE, RZ, 0) \
    ROW(ADD, add, F32, NONE, NONE, RZ, 0) ROW(FMA, mad, F32, NONE, NONE, NONE, FLAG_SAT) ROW(ADD, add, F32, NONE, NONE, NONE, FLAG_SAT)
#define COMPARED_TYPES(ROW) \
    ROW(U16, 0) ROW(S16, 0) ROW(U32, 0) ROW(S32, 0) ROW(U64, 0) ROW(S64, 0) ROW(F32, 0) ROW(F32, FLAG_FTZ) ROW(F64, 0)
// clang-format on

#define FORM_OF(first, second, modifier, round, set)                                \
    {                                                                               \
        .type = TYPE_##first, .second_type = TYPE_##second, .mode = MOD_##modifier, \
        .rounding = MOD_##round, .flags = (set)                                     \
    }
#define DEFINE_FORM(opcode, meaning, type, second, mode, rounding, flags) \
    DEFINE_HANDLER(run_##opcode##type##second##mode##rounding##flags,     \
                   run_known(executor, instruction, meaning_##meaning,    \
                             (Form)FORM_OF(type, second, mode, rounding, flags)))
#define DEFINE_COMPARISON(type, flags) \
    DEFINE_HANDLER(                    \
        compare_##type##flags,         \
        run_comparison(executor, instruction, (Form)FORM_OF(type, NONE, NONE, NONE, flags)))
KNOWN_FORMS(DEFINE_FORM)
COMPARED_TYPES(DEFINE_COMPARISON)

static const struct {
    Opcode opcode;
    Form form;
    Handler versions[VECTOR_KINDS];
} known_forms[] = {
#define LIST_FORM(opcode, meaning, type, second, mode, rounding, flags) \
    {PTX_##opcode, FORM_OF(type, second, mode, rounding, flags),        \
     HOST_VERSIONS(run_##opcode##type##second##mode##rounding##flags)},
#define LIST_COMPARISON(type, flags) \
    {PTX_SETP, FORM_OF(type, NONE, NONE, NONE, flags), HOST_VERSIONS(compare_##type##flags)},
    KNOWN_FORMS(LIST_FORM) COMPARED_TYPES(LIST_COMPARISON)};

// Whether the low bits of the result come from the low bits of the sources alone.
static bool ignores_width(Opcode opcode, Form form) {
    if (opcode == PTX_MOV || opcode == PTX_SELP) return true;
    if (is_float(form.type) || half_of(form.type) || form.flags) return false;
    return opcode == PTX_AND || opcode == PTX_OR || opcode == PTX_XOR || opcode == PTX_NOT ||
           opcode == PTX_ADD || opcode == PTX_SUB || opcode == PTX_NEG || opcode == PTX_SHL ||
           ((opcode == PTX_MUL || opcode == PTX_MAD) && form.mode == MOD_LO) ||
           (opcode == PTX_CVT && type_bits(form.type) == 64);
}

// Forms that mean the same become one.
static Form plain_form(Opcode opcode, Form form) {
    if (form.rounding == MOD_RN) form.rounding = MOD_NONE;
    if (form.type == TYPE_B16 || form.type == TYPE_B32 || form.type == TYPE_B64)
        form.type = (uint8_t)type_with(CLASS_UNSIGNED, type_bits(form.type));
    if (ignores_width(opcode, form)) form.type = type_bits(form.type) > 32 ? TYPE_B64 : TYPE_B32;
    if (opcode == PTX_SETP) form.mode = MOD_NONE;
    return form;
}

Handler gs_lanewise_loop(const Instruction *instruction) {
    static const Handler permutations[VECTOR_KINDS] = HOST_VERSIONS(run_permutation);
    const bool is_copy = instruction->opcode == PTX_CVTA &&
                         window_of_space(instruction->form.space) == WINDOW_GLOBAL;
    const Opcode opcode = is_copy ? PTX_MOV : instruction->opcode;
    const Form form = plain_form(opcode, is_copy ? (Form){0} : instruction->form);
    if (instruction->result_count != 1 || (opcode == PTX_MOV && instruction->source_count != 1))
        return NULL;
    if (opcode == PTX_PRMT && !form.mode && instruction->sources[2].is_constant)
        return permutations[host_vectors()];
    for (size_t i = 0; i < COUNT_OF(known_forms); i++)
        if (known_forms[i].opcode == opcode &&
            memcmp(&known_forms[i].form, &form, sizeof form) == 0)
            return known_forms[i].versions[host_vectors()];
    return NULL;
}
