// Loads from the constant banks.
#include "sass/decode/translator.h"

TRANSLATOR(load_constant) {
    const uint32_t count = gs_take(t, "64") ? 2 : 1;
    const Type type = gs_take_type(t, TYPE_B32);
    require(t, type_bits(type) <= 32 && !is_float(type));
    const Term *result = gs_next(t, TERM_REGISTER);
    Term *place = gs_next(t, TERM_CONSTANT);
    const Operand results[] = {gs_result_at(t, result, 0), gs_result_at(t, result, count - 1)};
    if (place->name || place->uniform) {
        const Instruction load = {
            gs_run_load_constant, .opcode = PTX_LD,
            .form = {(uint8_t)type, .space = MOD_CONST, .vector = count == 2 ? MOD_V2 : 0},
            .call = place->bank, .offset = place->value};
        gs_emit(t, load, (OperandList){results, count}, LIST(gs_short_address(t, place)));
    } else if (type_bits(type) < 32) {
        gs_emit(t, LIKE(BFE, .type = is_signed(type) ? TYPE_S32 : TYPE_U32), LIST(results[0]),
                LIST(gs_bank_word(t, place->bank, place->value & ~3),
                     gs_constant(t, 8 * ((uint64_t)place->value & 3)),
                     gs_constant(t, type_bits(type))));
    } else {
        for (uint32_t i = 0; i < count; i++)
            gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(results[i]),
                    LIST(gs_word_of(t, place, i)));
    }
}
