// One machine instruction: its row, its control bits, and the executor's instructions for it.
#include "sass/decode/translator.h"

TRANSLATOR(unknown) {
    gs_refuse(t);
}

TRANSLATOR(nothing) {
    while (!is_next(t, TERM_END)) t->parsed.terms[t->next_term++] = (Term){TERM_WORD, .name = 0};
    if (gs_is_named(t, "ENDCOLLECTIVE")) t->has_members = false;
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
    return has_effects(instruction) || is_control(instruction) ||
           is_asynchronous_family(instruction);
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

static void (*const translators[])(Translator *t) = {
#define SASS(names, operation, traits, translator, words) gs_translate_##translator,
#include "sass/opcodes.def"
#undef SASS
};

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
    translators[t->decoded->row - gs_sass_rows](t);
    check_all_is_taken(t);
    t->counted += is_counted(t->decoded);
    choose_main(t, first);
    check_stack_if_moved(t);
}
