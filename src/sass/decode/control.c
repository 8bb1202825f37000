// Branches, calls, convergence barriers and a block's barriers.
#include "sass/decode/translator.h"

#include <stdio.h>

// The text counts from the start of all that was disassembled together, which means nothing to a
// reader. Returns the address within the section.
static uint32_t take_target(Translator *t) {
    const Term *term = gs_next(t, TERM_INTEGER);
    const uint32_t address = (uint32_t)term->value - t->section->listed_at;
    Slice *text = &t->decoded->shown.text;
    const size_t room = text->length + 16;
    char *shown = NEW(t->arena, char, room);
    *text = (Slice){shown,
                    (uint32_t)snprintf(shown, room, "%.*s0x%x", (int)(term->word.text - text->text),
                                       text->text, address)};
    return address;
}

static void add_jump(Translator *t, uint32_t address) {
    Statement *statement = &LAST(t->statements);
    if (!statement->jump_count++) statement->first_jump = t->jumps.count;
    APPEND(t->scratch, t->jumps, address);
}

// Some instructions have a second guard as their first operand.
static void take_second_guard(Translator *t) {
    if (!is_next(t, TERM_PREDICATE)) return;
    t->decoded->guard = (uint16_t)max_u32(t->decoded->guard, t->parsed.terms[t->next_term].name);
    Instruction both = COMPUTED(predicate_logic);
    both.offset = 0xC0;
    const Operand second = gs_predicate(t);
    t->guard = gs_derive(t, both, LIST(t->guard, second));
}

// .DIV and .CONV ask whether all the lanes of a mask are there with their guards true.
TRANSLATOR(branch) {
    const uint32_t test = gs_take_one_of(t, " DIV CONV ");
    gs_take(t, "U");
    take_second_guard(t);
    if (test) {
        const Operand lanes = gs_integer(t), guard = gs_applied(t, t->guard);
        t->guard = gs_derive(t, OWN(gs_run_is_converged), LIST(lanes, guard));
        t->guard.negated = test == 1;
    } else if (gs_take(t, "ANY")) {
        t->guard = gs_derive(t, LIKE(VOTE, .mode = MOD_ANY), LIST(gs_applied(t, t->guard)));
    }
    const uint32_t target = take_target(t);
    gs_emit(t, LIKE(BRA, .type = 0), NONE, NONE);
    add_jump(t, target);
}

// Of each branch: its address, 16 bits that are not used, a count, and that many targets.
static void add_listed_targets(Translator *t) {
    ByteReader records = gs_attributes_of(t->cubin, t->section->attributes);
    for (Attribute attribute; gs_next_attribute(&records, &attribute);)
        while (attribute.kind == ATTRIBUTE_BRANCH_TARGETS && bytes_left(&attribute.value)) {
            const bool is_own = get_u32(&attribute.value) == t->decoded->shown.address;
            get_u32(&attribute.value);
            const uint64_t count = get_u32(&attribute.value);
            for (ByteReader targets = get_span(&attribute.value, 4 * count);
                 is_own && bytes_left(&targets);)
                add_jump(t, get_u32(&targets));
        }
    require(t, LAST(t->statements).jump_count);
}

// Here and below, a lane goes to the address that is its first source plus the offset.
TRANSLATOR(branch_indirectly) {
    Instruction branch = LIKE(BRX, .type = 0);
    const Operand distance = gs_source(t);
    branch.offset = t->decoded->code_address + INSTRUCTION_BYTES +
                    (is_next(t, TERM_END) ? 0 : gs_next_integer(t));
    gs_emit(t, branch, NONE, LIST(distance));
    add_listed_targets(t);
}

static int64_t take_base(Translator *t) {
    if (gs_take(t, "REL")) return t->section->address + take_target(t);
    require(t, gs_take(t, "ABS"));
    return is_next(t, TERM_END) ? 0 : gs_next_integer(t);
}

bool gs_find_constant(const Translator *t, uint32_t *before, Operand *operand) {
    while (!operand->is_constant && *before) {
        const Instruction *writer = &t->statements.items[--*before].instruction;
        if (writer->results[0].id != operand->id) continue;
        if (writer->run == gs_run_load_constant) return false;
        if (writer->opcode != PTX_MOV) return *before = 0, false;
        *operand = writer->sources[0];
    }
    return operand->is_constant;
}

// A builtin's address comes from a bank. This guess only sets its cost: lanes go where it points.
static uint32_t guess_address(const Translator *t, Operand pointer) {
    uint32_t place = t->statements.count;
    if (gs_find_constant(t, &place, &pointer))
        return (uint32_t)t->code->constants.items[pointer.id];
    const Instruction *load = place ? &t->statements.items[place].instruction : NULL;
    Operand index = load ? load->sources[0] : pointer;
    if (!load || !gs_find_constant(t, &place, &index)) return 0;
    return (uint32_t)read_bank(
        t->machine->banks[load->call],
        (uint16_t)(t->code->constants.items[index.id] + (uint64_t)load->offset), 4);
}

// Arguments start at R4, where a result comes back.
static void emit_call(Translator *t, Call call, Operand pointer, int64_t base,
                      bool may_be_builtin) {
    Operand sources[1 + BUILTIN_ARGUMENT_WORDS] = {pointer};
    for (uint32_t i = 0; may_be_builtin && i < BUILTIN_ARGUMENT_WORDS; i++)
        sources[1 + i] = gs_register(t, FIRST_R + 4 + i);
    gs_emit(t, (Instruction){.opcode = PTX_CALL, .call = t->code->calls.count, .offset = base},
            (OperandList){sources + 1, may_be_builtin ? 2 : 0},
            (OperandList){sources, may_be_builtin ? COUNT_OF(sources) : 1});
    APPEND(t->arena, t->code->calls, call);
}

TRANSLATOR(call) {
    take_second_guard(t);
    const bool is_indirect = is_next(t, TERM_REGISTER),
               is_relative = gs_slice_is(t->parsed.words[0], "REL");
    const Operand pointer = is_indirect ? gs_source(t) : gs_constant(t, 0);
    const int64_t base = take_base(t);
    const uint32_t address = (uint32_t)base + guess_address(t, pointer),
                   builtin = address - FIRST_BUILTIN_ADDRESS;
    const Call call = {is_indirect || builtin < BUILTIN_COUNT ? NOT_FOUND
                                                              : gs_routine_at(t, address),
                       .builtin = builtin < BUILTIN_COUNT ? builtin : BUILTIN_NONE};
    if (!is_indirect && !call.builtin && call.callee == NOT_FOUND) {
        // ptxas also leaves loops by a call to what is no function.
        gs_emit(t, LIKE(BRA, .type = 0), NONE, NONE);
        add_jump(t, address - t->section->address);
        return;
    }
    if (is_indirect) gs_add_possible_callees(t, is_relative);
    emit_call(t, call, pointer, base, call.builtin || (is_indirect && !is_relative));
}

TRANSLATOR(return ) {
    take_second_guard(t);
    const Operand pointer = gs_source(t);
    gs_emit(t, (Instruction){.opcode = PTX_RET, .offset = take_base(t)}, NONE, LIST(pointer));
}

TRANSLATOR(take_address) {
    const Pair d = gs_result_pair(t);
    const uint32_t address =
        is_next(t, TERM_END) ? t->decoded->code_address : t->section->address + take_target(t);
    gs_split(t, d, gs_constant(t, window_base(WINDOW_FUNCTIONS) + address));
}

TRANSLATOR(exit) {
    take_second_guard(t);
    gs_emit(t, LIKE(EXIT, .type = 0), NONE, NONE);
}

TRANSLATOR(trap) {
    if (!is_next(t, TERM_END)) gs_next_integer(t);
    gs_emit(t, LIKE(TRAP, .type = 0), NONE, NONE);
}

TRANSLATOR(set_join) {
    const Operand barrier = gs_result(t);
    take_target(t);
    gs_emit(t, LIKE(ACTIVEMASK, .type = TYPE_B32), LIST(barrier), NONE);
}

// BREAK leaves the barrier without waiting.
TRANSLATOR(join) {
    take_second_guard(t);
    const Operand barrier = gs_source(t);
    require(t, barrier.id >= FIRST_B && !barrier.is_constant);
    gs_emit(t, gs_is_named(t, "BSYNC") ? LIKE(JOIN, .type = 0) : OWN(gs_fast_join()), NONE,
            LIST(barrier));
}

TRANSLATOR(gather) {
    const uint32_t kind = gs_take_one_of(t, " COLLECTIVE EXCLUSIVE ");
    const Operand lanes = gs_take(t, "ALL") ? gs_constant(t, UINT32_MAX) : gs_integer(t);
    if (kind == 1) take_target(t);
    t->has_members = kind;
    if (kind)
        gs_emit_unguarded(t, LIKE(MOV, .type = TYPE_B32), LIST(gs_register(t, REG_MEMBERS)),
                          LIST(lanes));
    gs_emit(t, LIKE(BAR_WARP, .flags = FLAG_SYNC), NONE, LIST(lanes));
}

TRANSLATOR(yield) {
    gs_emit(t, LIKE(YIELD, .type = 0), NONE, NONE);
}

// A register has the barrier in its low bits. If it also has the count, that is in its upper half.
TRANSLATOR(barrier) {
    const Modifier mode = gs_take(t, "ARV") ? MOD_ARRIVE : gs_take_modifier(t, " RED ");
    const Instruction barrier = LIKE(BAR, .mode = (uint8_t)mode,
                                     .operation = (uint8_t)gs_take_modifier(t, " AND OR POPC "));
    Operand number = gs_source(t), threads = is_next(t, TERM_END) || is_next(t, TERM_PREDICATE)
                                                 ? gs_constant(t, 0)
                                                 : gs_source(t);
    if (!number.is_constant && !threads.is_constant)
        threads = gs_derive(t, LIKE(SHR, .type = TYPE_U32), LIST(threads, gs_constant(t, 16)));
    if (!number.is_constant)
        number = gs_derive(t, LIKE(AND, .type = TYPE_B32), LIST(number, gs_constant(t, 15)));
    if (mode != MOD_RED) {
        gs_emit(t, barrier, NONE, LIST(number, threads));
        return;
    }
    const Operand vote = gs_applied(t, gs_predicate(t));
    gs_emit(t, barrier, LIST(gs_register(t, REG_BARRIER_RESULT)), LIST(number, threads, vote));
}

TRANSLATOR(barrier_result) {
    const Operand outcome = gs_register(t, REG_BARRIER_RESULT), d = gs_result(t),
                  p = gs_optional_predicate_result(t);
    gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(d), LIST(outcome));
    if (p.id) gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(p), LIST(outcome));
}

// With .SYNCS it sleeps until an mbarrier's phase ends, which the try before it has waited for.
TRANSLATOR(sleep) {
    const Operand nanoseconds = gs_source(t);
    if (!gs_take(t, "SYNCS"))
        gs_emit(t, LIKE(NANOSLEEP, .type = TYPE_U32), NONE, LIST(nanoseconds));
}

TRANSLATOR(grid_dependency) {
    gs_emit(t,
            (Instruction){.opcode = gs_is_named(t, "ACQBULK") ? PTX_GRID_WAIT : PTX_GRID_TRIGGER},
            NONE, NONE);
}

// A block has its registers for as long as it is resident, so there are always enough.
TRANSLATOR(set_register_count) {
    const Operand was_granted = gs_optional_predicate_result(t);
    gs_next_integer(t);
    gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(was_granted), LIST(gs_constant(t, 1)));
}
