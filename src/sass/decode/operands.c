// Takes the operands of the instruction in hand, and gives the executor's for them.
#include "exec/number.h"
#include "sass/decode/translator.h"

Term *gs_next(Translator *t, TermKind kind) {
    require(t, is_next(t, kind));
    return &t->parsed.terms[t->next_term++];
}

Term *gs_next_value(Translator *t) {
    require(t, !is_next(t, TERM_END));
    return &t->parsed.terms[t->next_term++];
}

uint32_t gs_next_integer(Translator *t) {
    return (uint32_t)gs_next(t, TERM_INTEGER)->value;
}

bool gs_take_suffix(Term *term, const char *suffix) {
    const uint32_t length = (uint32_t)strlen(suffix);
    Slice *own = &term->suffix;
    if (own->length < length || memcmp(own->text, suffix, length) != 0 ||
        (own->length > length && own->text[length] != '.'))
        return false;
    const uint32_t taken = min_u32(length + 1, own->length);
    *own = (Slice){own->text + taken, own->length - taken};
    return true;
}

// The first bank is a launch's own, and a program may change the user's between launches.
Operand gs_bank_word(Translator *t, uint32_t bank, int64_t signed_offset) {
    MachineCode *machine = t->machine;
    const uint32_t offset = (uint16_t)signed_offset, count = t->code->constants.count;
    if (bank && bank != USER_CONSTANT_BANK)
        return gs_constant(t, read_bank(machine->banks[bank], offset, 4));
    require(t, bank || offset >= machine->kernel->parameters_at ||
                   gs_is_launch_word(t->cubin->architecture, offset));
    t->code->uses_reserved_shared |=
        !bank && gs_is_reserved_shared_word(t->cubin->architecture, offset);
    const Operand word = gs_constant(t, bank_placeholder(bank, offset));
    if (word.id == count) APPEND(t->arena, machine->words, (BankWord){word.id, bank, offset});
    return word;
}

static Operand register_after(Translator *t, uint32_t name, uint32_t index) {
    require(t, !index || name + index < (name < FIRST_UR ? FIRST_UR : FIRST_P));
    return gs_register(t, name + index);
}

Operand gs_word_of(Translator *t, const Term *term, uint32_t index) {
    switch (term->kind) {
    case TERM_INTEGER:
        return gs_constant(t,
                           index ? (uint32_t)((uint64_t)term->value >> 32) : (uint32_t)term->value);
    case TERM_REAL: return gs_constant(t, t->encoding[0] >> 32);
    case TERM_CONSTANT:
        require(t, !term->name && !term->uniform);
        return gs_bank_word(t, term->bank, term->value + 4 * (int64_t)index);
    case TERM_REGISTER:
    case TERM_DESCRIPTOR:
        return term->name ? register_after(t, term->name, index) : gs_constant(t, 0);
    default: gs_refuse(t);
    }
}

Operand gs_result_at(Translator *t, const Term *term, uint32_t index) {
    return term->name ? register_after(t, term->name, index) : gs_register(t, REG_SINK);
}

Operand gs_source(Translator *t) {
    return gs_word_of(t, gs_next_value(t), 0);
}

Operand gs_result(Translator *t) {
    return gs_result_at(t, gs_next(t, TERM_REGISTER), 0);
}

Pair gs_result_pair(Translator *t) {
    const Term *term = gs_next(t, TERM_REGISTER);
    const Operand low = gs_result_at(t, term, 0);
    return (Pair){low, gs_result_at(t, term, 1)};
}

Operand gs_predicate(Translator *t) {
    Term *term = gs_next(t, TERM_PREDICATE);
    Operand operand = term->name ? gs_register(t, term->name) : gs_constant(t, !term->is_inverted);
    operand.negated = term->name && term->is_inverted;
    term->is_inverted = false;
    return operand;
}

Operand gs_applied(Translator *t, Operand operand) {
    if (!operand.negated) return operand;
    operand.negated = false;
    return gs_derive(t, LIKE(NOT, .type = TYPE_B32), LIST(operand));
}

Operand gs_optional_predicate_result(Translator *t) {
    return gs_register(t, is_next(t, TERM_PREDICATE) ? gs_next(t, TERM_PREDICATE)->name : REG_SINK);
}

Operand gs_selected_part(Translator *t, Term *term, Operand whole) {
    const uint32_t shift = gs_take_suffix(term, "B1")                                 ? 8
                           : gs_take_suffix(term, "B2") || gs_take_suffix(term, "H1") ? 16
                           : gs_take_suffix(term, "B3")                               ? 24
                                                                                      : 0;
    if (!shift) return gs_take_suffix(term, "H0"), gs_take_suffix(term, "B0"), whole;
    return gs_derive(t, LIKE(SHR, .type = TYPE_U32), LIST(whole, gs_constant(t, shift)));
}

Operand gs_integer(Translator *t) {
    Term *term = gs_next_value(t);
    Operand value = gs_selected_part(t, term, gs_word_of(t, term, 0));
    if (term->is_negative) value = gs_derive(t, LIKE(NEG, .type = TYPE_S32), LIST(value));
    value.negated = term->is_inverted;
    term->is_negative = term->is_inverted = false;
    return gs_applied(t, value);
}

Operand gs_joined(Translator *t, const Term *term, uint32_t index) {
    const Operand low = gs_word_of(t, term, index), high = gs_word_of(t, term, index + 1);
    return gs_derive(t, COMPUTED(join_halves), LIST(low, high));
}

void gs_split(Translator *t, Pair halves, Operand whole) {
    gs_emit(t, COMPUTED(split_halves), LIST(halves.low, halves.high), LIST(whole));
}
