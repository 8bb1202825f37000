// One machine instruction: its row, its control bits, and the executor's instructions for it.
#include "sass/decode/translator.h"

void gs_refuse(const Translator *t) {
    const MachineInstruction *shown = &t->decoded->shown;
    gs_raise(t->arena, GSIM_BAD_INPUT,
             "the machine code of %s has '" SLICE_FORMAT "' at 0x%04x, which gsim cannot run",
             t->cubin->module.origin, SLICE_VALUES(shown->text), shown->address);
}

TRANSLATOR(unknown) {
    gs_refuse(t);
}

TRANSLATOR(nothing) {
    while (!is_next(t, TERM_END)) t->parsed.terms[t->next_term++] = (Term){TERM_WORD, .name = 0};
    if (gs_is_named(t, "ENDCOLLECTIVE")) t->has_members = false;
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
    instruction.event = t->code->event_count;
    t->code->event_count += has_event(&instruction);
    if (!instruction.run) instruction.run = gs_choose_handler(&instruction);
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

static ControlBits control_bits(uint64_t upper) {
    const uint64_t bits = upper >> 41;
    return (ControlBits){bits & 15, !(bits >> 4 & 1), bits >> 5 & 7, bits >> 8 & 7,
                         bits >> 11 & 63};
}

static void note_reuse(Translator *t) {
    uint32_t count = 0;
    for (const Term *term = t->parsed.terms; term->kind && count < COUNT_OF(t->decoded->reused);
         term++)
        if (term->is_reused) t->decoded->reused[count++] = (uint16_t)term->name;
}

// The text has 0 where the loader puts an address, which is always the last number.
static void relocate(Translator *t, uint32_t address) {
    const Relocation *first = t->section->relocations.items;
    uint32_t low = 0;
    for (uint32_t high = t->section->relocations.count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (first[middle].offset < address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == t->section->relocations.count || first[low].offset >= address + INSTRUCTION_BYTES)
        return;
    const CubinSymbol *symbol = &t->cubin->symbols.items[first[low].symbol];
    if (!symbol->address) gs_refuse_symbol(t, symbol);
    Term *number = NULL;
    for (Term *term = t->parsed.terms; term->kind; term++)
        if (term->kind == TERM_INTEGER && (!number || term[1].kind != TERM_PREDICATE))
            number = term;
    uint32_t value = 0;
    require(t, number && gs_relocated(t->cubin, &first[low], (uint32_t)number->value, &value));
    number->value = value;
}

static void check_all_is_taken(const Translator *t) {
    for (uint32_t i = 0; i < t->parsed.word_count; i++)
        require(t, (t->taken_words >> i & 1) ||
                       gs_list_has(t->decoded->row->idle_words, t->parsed.words[i]));
    require(t, is_next(t, TERM_END));
    for (const Term *term = t->parsed.terms; term->kind; term++)
        require(t, !term->is_negative && !term->is_inverted && !term->is_absolute &&
                       !term->suffix.length);
}

static bool stands_for_all(const Instruction *instruction) {
    return has_event(instruction) || is_control(instruction) || is_asynchronous_family(instruction);
}

// One of the executor's instructions stands for the machine's in the timing model.
static void choose_main(Translator *t, uint32_t first) {
    if (first == t->statements.count) gs_emit(t, LIKE(COMPUTE, .type = 0), NONE, NONE);
    Statement *main = &t->statements.items[first];
    while (main < &LAST(t->statements) && !stands_for_all(&main->instruction)) main++;
    main->instruction.is_free = false;
}

static void check_stack_if_moved(Translator *t) {
    const RegisterList *writes = &t->decoded->writes;
    if (writes->count && writes->items[0] == REG_STACK_POINTER)
        gs_emit(t, OWN(gs_run_check_stack), NONE, LIST(gs_register(t, REG_STACK_POINTER)));
}

void gs_translate(Translator *t, uint32_t address) {
    const Section *section = t->section;
    const uint32_t index = address / INSTRUCTION_BYTES, first = t->statements.count;
    t->line = section->lines ? section->lines[index] : (CodeLine){0};
    memcpy(t->encoding, section->bytes + address, sizeof t->encoding);
    t->decoded = NEW(t->arena, Decoded, 1);
    *t->decoded =
        (Decoded){{address, section->texts[index]},     t->counted,
                  section->address + address,           .ptx = t->line.ptx,
                  .bits = control_bits(t->encoding[1]), .counted_scoreboard = NO_SCOREBOARD};
    t->taken_words = t->next_term = t->temporaries = 0;
    require(t, gs_parse_instruction(section->texts[index], &t->parsed) &&
                   (t->decoded->row = gs_sass_row(t->parsed.name)));
    relocate(t, address);
    note_reuse(t);
    const Term *guard = &t->parsed.guard;
    require(t, !guard->kind || guard->kind == TERM_PREDICATE);
    t->guard = guard->name ? gs_register(t, guard->name) : gs_constant(t, 1);
    t->guard.negated = guard->is_inverted;
    t->decoded->guard = (uint16_t)guard->name;
    t->decoded->row->translate(t);
    check_all_is_taken(t);
    t->counted += is_counted(t->decoded);
    choose_main(t, first);
    check_stack_if_moved(t);
}
