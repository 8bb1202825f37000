// Adds instructions and constants to the function that is being decoded.
#include "ptx/parse/decoder.h"

Operand gs_new_constant(Decoder *decoder, uint64_t value) {
    const uint32_t id = decoder->code->constants.count;
    APPEND(decoder->arena, decoder->code->constants, value);
    return constant_numbered(id);
}

Operand gs_constant_operand(Decoder *decoder, uint64_t value) {
    const uint32_t id =
        gs_names_find(&decoder->constants, (Slice){(const char *)&value, sizeof value});
    if (id != NOT_FOUND) return constant_numbered(id);
    const Operand operand = gs_new_constant(decoder, value);
    gs_names_put(
        decoder->arena, &decoder->constants,
        (Slice){gs_arena_string(decoder->arena, (const char *)&value, sizeof value), sizeof value},
        operand.id);
    return operand;
}

static Operand *keep_operands(Decoder *decoder, const Operand *operands, uint32_t count,
                              uint32_t least, Operand filler) {
    Operand *kept = NEW(decoder->arena, Operand, max_u32(count, least));
    for (uint32_t i = 0; i < max_u32(count, least); i++) kept[i] = i < count ? operands[i] : filler;
    return kept;
}

void gs_emit_statement(Decoder *decoder, Statement statement, const Operand *results,
                       const Operand *sources) {
    Instruction *instruction = &statement.instruction;
    instruction->results =
        keep_operands(decoder, results, instruction->result_count, 2, (Operand){.id = REG_SINK});
    instruction->sources = keep_operands(decoder, sources, instruction->source_count, MAX_SOURCES,
                                         gs_constant_operand(decoder, 0));
    if (!instruction->line) instruction->line = decoder->lexer.line;
    instruction->source_file = decoder->source_file;
    instruction->source_line = decoder->source_line;
    instruction->effects_at = decoder->code->effects_count;
    if (moves_fragment(instruction))
        decoder->code->effects_count += MOST_FRAGMENT_ACCESSES;
    else
        decoder->code->effects_count += has_effects(instruction);
    APPEND(decoder->arena, decoder->statements, statement);
}

Operand gs_emit_helper(Decoder *decoder, Opcode opcode, Type type, Operand a, Operand b) {
    const Operand result = {.id = gs_new_registers(decoder, 1)};
    const Instruction helper = {.opcode = (uint8_t)opcode,
                                .result_count = 1,
                                .source_count = 2,
                                .form.type = (uint8_t)type,
                                .is_free = opcode != PTX_READ_CLOCK};
    gs_emit_statement(decoder, (Statement){.instruction = helper}, &result,
                      (const Operand[]){a, b});
    return result;
}

void gs_emit_return(Decoder *decoder) {
    gs_emit_statement(decoder,
                      (Statement){.instruction.opcode = decoder->routine == 0 ? PTX_EXIT : PTX_RET},
                      NULL, NULL);
}
