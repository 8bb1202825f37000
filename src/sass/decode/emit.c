// Adds the executor's instructions, registers and constants for the machine instruction in hand.
#include "sass/decode/translator.h"

void gs_refuse(const Translator *t) {
    const MachineInstruction *shown = &t->decoded->shown;
    gs_raise(t->arena, GSIM_BAD_INPUT,
             "the machine code of %s has '" SLICE_FORMAT "' at 0x%04x, which gsim cannot run",
             t->cubin->module.origin, SLICE_VALUES(shown->text), shown->address);
}

void gs_refuse_symbol(const Translator *t, const CubinSymbol *symbol) {
    if (gs_is_device_runtime(symbol->name))
        gs_raise(t->arena, GSIM_BAD_INPUT, "%s", DEVICE_RUNTIME_REFUSAL);
    gs_raise(t->arena, GSIM_BAD_INPUT,
             "the machine code of %s uses '" SLICE_FORMAT "', which gsim does not have",
             t->cubin->module.origin, SLICE_VALUES(symbol->name));
}

Operand gs_constant(Translator *t, uint64_t value) {
    Code *code = t->code;
    uint32_t id = gs_names_find(&t->constants, (Slice){(const char *)&value, sizeof value});
    if (id == NOT_FOUND) {
        const Slice key = {gs_arena_string(t->arena, (const char *)&value, sizeof value),
                           sizeof value};
        gs_names_put(t->arena, &t->constants, key, id = code->constants.count);
        APPEND(t->arena, code->constants, value);
    }
    return constant_numbered(id);
}

// Only temporaries have 64 bits.
Operand gs_register(Translator *t, uint32_t name) {
    const bool is_wide = name >= FIRST_TEMPORARY;
    if (name != REG_SINK && !t->offsets[name]) {
        t->offsets[name] = t->code->words_per_warp;
        t->code->words_per_warp += is_wide ? WIDE_WORDS : WARP_LANES;
    }
    return (Operand){name, t->offsets[name],
                     .upper = is_wide ? t->offsets[name] + WARP_LANES : ZERO_PLANE};
}

Operand gs_temporary(Translator *t) {
    require(t, FIRST_TEMPORARY + t->temporaries < MACHINE_REGISTERS);
    return gs_register(t, FIRST_TEMPORARY + t->temporaries++);
}

static void note_register(Translator *t, RegisterList *list, Operand operand) {
    if (operand.is_constant || operand.id < FIRST_R || operand.id >= REG_MEMBERS) return;
    // A product has hundreds, but no two the same.
    for (uint32_t i = 0; i < min_u32(list->count, MAX_SOURCES); i++)
        if (list->items[i] == operand.id) return;
    APPEND(t->arena, *list, (uint16_t)operand.id);
}

static Operand *keep(Translator *t, OperandList operands, uint32_t least, Operand filler,
                     RegisterList *noted) {
    Operand *kept = NEW(t->arena, Operand, max_u32(operands.count, least));
    for (uint32_t i = 0; i < max_u32(operands.count, least); i++)
        note_register(t, noted, kept[i] = i < operands.count ? operands.items[i] : filler);
    return kept;
}

Instruction *gs_emit_unguarded(Translator *t, Instruction instruction, OperandList results,
                               OperandList sources) {
    instruction.results = keep(t, results, 2, (Operand){.id = REG_SINK}, &t->decoded->writes);
    instruction.sources = keep(t, sources, MAX_SOURCES, gs_constant(t, 0), &t->decoded->reads);
    for (Operand *result = instruction.results; result < instruction.results + results.count;
         result++)
        if (result->upper == ZERO_PLANE) result->upper = SINK_PLANE;
    instruction.result_count = (uint8_t)results.count;
    instruction.source_count = (uint8_t)sources.count;
    instruction.origin = &t->decoded->shown;
    instruction.is_free = true;
    instruction.line = t->line.ptx_line;
    instruction.source_file = t->line.source_file;
    instruction.source_line = t->line.source_line;
    instruction.effects_at = t->code->effects_count;
    t->code->effects_count += has_effects(&instruction);
    APPEND(t->scratch, t->statements, (Statement){.instruction = instruction});
    return &LAST(t->statements).instruction;
}

Instruction *gs_emit(Translator *t, Instruction instruction, OperandList results,
                     OperandList sources) {
    instruction.guard = t->guard;
    instruction.is_guarded = !t->guard.is_constant || t->guard.negated;
    return gs_emit_unguarded(t, instruction, results, sources);
}

Operand gs_derive(Translator *t, Instruction instruction, OperandList sources) {
    Operand result = gs_temporary(t);
    // Narrow instructions leave a temporary's upper half as it was.
    const Form form = instruction.form;
    if (form.type != TYPE_NONE && type_bits(form.type) <= 32 && form.mode != MOD_WIDE)
        result.upper = ZERO_PLANE;
    gs_emit_unguarded(t, instruction, LIST(result), sources);
    return result;
}
