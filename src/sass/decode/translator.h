// What the parts of the decoder share while they turn machine instructions into the executor's.
//
// A translator takes the words and operands of the instruction in hand, in order, and whatever it
// leaves makes the instruction unknown. Sources may be prepared in temporaries, which no guard
// applies to. Only then are results written, since a result may also be a source.
#pragma once

#include "ptx/analysis.h"
#include "sass/decode/text.h"
#include "sass/run/handlers.h"

typedef struct Translator {
    Code *code;
    Arena *arena, *scratch; // the code's, and one that lasts only while it is decoded
    Cubin *cubin;
    MachineCode *machine;
    NameMap constants, routines;
    uint32_t offsets[MACHINE_REGISTERS]; // of their lanes, or 0 until they are used
    uint32_t counted;                    // as in a Decoded

    // Of the function in hand.
    Section *section;
    VECTOR(Statement) statements;
    VECTOR(uint32_t) jumps;            // addresses in the section
    uint8_t groups[NO_SCOREBOARD + 1]; // that each scoreboard counts, plus one
    bool has_members;                  // REG_MEMBERS holds for the instructions that follow

    // Of the instruction in hand.
    Decoded *decoded;
    CodeLine line;
    uint64_t encoding[2];
    Parsed parsed;
    uint32_t taken_words; // a mask
    uint32_t next_term, temporaries;
    Operand guard; // a constant 1 if it has none
} Translator;

#define TRANSLATOR(name) void gs_translate_##name(Translator *t)
#define SASS(names, operation, traits, translator, words) TRANSLATOR(translator);
#include "sass/opcodes.def"
#undef SASS

typedef struct OperandList {
    const Operand *items;
    uint32_t count;
} OperandList;

#define LIST(...) \
    ((OperandList){(const Operand[]){__VA_ARGS__}, COUNT_OF(((const Operand[]){__VA_ARGS__}))})
#define NONE ((OperandList){NULL, 0})
// An instruction that PTX has too, with the fields of its Form; and one that it lacks.
#define LIKE(name, ...) ((Instruction){.opcode = PTX_##name, .form = {__VA_ARGS__}})
#define OWN(handler) ((Instruction){.opcode = PTX_COMPUTE, .run = (handler)})
#define COMPUTED(name) OWN(gs_computation(COMPUTE_##name))

typedef struct Pair {
    Operand low, high;
} Pair;

// control.c: what the last instruction before a place that wrote the register put there, if that is
// plain. It looks at no branches, so it is only a guess.
bool gs_find_constant(const Translator *t, uint32_t *before, Operand *operand);

// instruction.c: translates the one at this address of the section.
void gs_translate(Translator *t, uint32_t address);

// emit.c
Operand gs_constant(Translator *t, uint64_t value);
Operand gs_register(Translator *t, uint32_t name);
Operand gs_temporary(Translator *t);
_Noreturn void gs_refuse_symbol(const Translator *t, const CubinSymbol *symbol);
_Noreturn void gs_refuse(const Translator *t);
static inline void require(const Translator *t, bool holds) {
    if (!holds) gs_refuse(t);
}
// Under the instruction's guard. The pointer holds until the next.
Instruction *gs_emit(Translator *t, Instruction instruction, OperandList results,
                     OperandList sources);
Instruction *gs_emit_unguarded(Translator *t, Instruction instruction, OperandList results,
                               OperandList sources);
// Gives its result in a temporary.
Operand gs_derive(Translator *t, Instruction instruction, OperandList sources);

// words.c
bool gs_is_named(const Translator *t, const char *name);
bool gs_take(Translator *t, const char *word);
// The first that is in a list such as " L R ": its place there from 1, or 0.
uint32_t gs_take_one_of(Translator *t, const char *words);
// The first that names a type, as "U32" does.
Type gs_take_type(Translator *t, Type otherwise);
// The first that is in the list and is also a modifier of PTX, or MOD_NONE.
Modifier gs_take_modifier(Translator *t, const char *words);
// Those of FTZ, SAT, RELU, SATFINITE, NAN and XORSIGN that it has, among those allowed.
uint32_t gs_take_flags(Translator *t, uint32_t allowed);
Modifier gs_take_rounding(Translator *t);

// operands.c
static inline bool is_next(const Translator *t, TermKind kind) {
    return t->parsed.terms[t->next_term].kind == kind;
}
Term *gs_next(Translator *t, TermKind kind);
// A register, a constant or a number.
Term *gs_next_value(Translator *t);
uint32_t gs_next_integer(Translator *t);
bool gs_take_suffix(Term *term, const char *suffix);
Operand gs_bank_word(Translator *t, uint32_t bank, int64_t offset);
// One of the 32-bit words that start at the term, with no sign or suffix applied.
Operand gs_word_of(Translator *t, const Term *term, uint32_t index);
Operand gs_result_at(Translator *t, const Term *term, uint32_t index); // to write
// The next operand as it stands.
Operand gs_source(Translator *t);
Operand gs_result(Translator *t);
Pair gs_result_pair(Translator *t);
// A `negated` operand can go only to a COMPUTED instruction, or through gs_applied.
Operand gs_predicate(Translator *t);
Operand gs_applied(Translator *t, Operand operand);
// REG_SINK if the next operand is not a predicate.
Operand gs_optional_predicate_result(Translator *t);
// With "-" and "~" applied, and moved down if a suffix names a byte or a half.
Operand gs_integer(Translator *t);
Operand gs_selected_part(Translator *t, Term *term, Operand whole);
// Of two words, in one 64-bit temporary; and back, under the guard.
Operand gs_joined(Translator *t, const Term *term, uint32_t index);
void gs_split(Translator *t, Pair halves, Operand whole);

// integer.c. Both take the predicate that is the next operand: it chooses the least, or is combined
// with the outcome.
void gs_emit_extreme(Translator *t, Form form, Operand d, OperandList values);
void gs_emit_comparison(Translator *t, Pair results, Instruction comparison, OperandList sources);

// real.c: the next operand in one register, with its sign and its suffix applied.
Operand gs_real(Translator *t, Type type);
// A result of 64 bits goes to a pair of registers.
void gs_emit_real(Translator *t, Instruction instruction, const Term *result, OperandList sources);

// copies.c: once a function has been translated.
void gs_settle_waits(Translator *t);

// addresses.c. The offset is left in the term.
Operand gs_short_address(Translator *t, Term *address);
Operand gs_long_address(Translator *t, Term *address);
Operand gs_offset_added(Translator *t, Operand base, const Term *address);
// Whether the address has a descriptor that may hold a cache policy, and if so that policy.
bool gs_find_policy(Translator *t, const Term *address, Operand *policy);

// memory.c
CacheUse gs_take_cache_use(Translator *t);
// The operation and the type of an atomic or a reduction.
Form gs_take_update(Translator *t);

// callees.c
uint32_t gs_routine_of_symbol(Translator *t, uint32_t symbol);
uint32_t gs_routine_at(Translator *t,
                       uint32_t code_address); // NOT_FOUND if no function starts there
void gs_add_possible_callees(Translator *t, bool are_in_section);

// webs.c: the analyses want a name for each value, where the hardware's registers hold many in
// turn.
void gs_name_values(Code *code, Arena *scratch);
void gs_name_registers(Code *code, const uint32_t *offsets);

// waits.c: gs_find_polls, for code that does not mark its volatile accesses.
void gs_find_machine_polls(Code *code);
