// One instruction: its row in the table, its form and its operands.
#include "ptx/parse/constant.h"
#include "ptx/parse/decoder.h"
#include "ptx/run/executor.h"

enum { MOST_OPERANDS = 250 };

static _Noreturn void refuse(const Decoder *decoder, Slice word, const char *why) {
    gs_lex_fail(&decoder->lexer, "'" SLICE_FORMAT "' %s", SLICE_VALUES(word), why);
}

// The longest name that the word starts with.
static Opcode find_opcode(const Decoder *decoder, Slice word) {
    Opcode best = 0;
    size_t best_length = 0;
    for (Opcode opcode = 0; opcode < PTX_OPCODE_COUNT; opcode++) {
        const char *name = gs_opcodes[opcode].name;
        const size_t length = name[0] == word.text[0] ? strlen(name) : 0;
        if (length > best_length && length <= word.length && memcmp(name, word.text, length) == 0 &&
            (length == word.length || word.text[length] == '.'))
            best = opcode, best_length = length;
    }
    if (!best_length) refuse(decoder, word, "is not an instruction that gsim supports");
    return best;
}

static bool add_word(Instruction *instruction, Slice word) {
    const char *known = gs_opcodes[instruction->opcode].words;
    if (!gs_list_has(known, word) &&
        !(gs_is_matrix_shape(word) && gs_list_has(known, gs_slice("mNnNkN"))))
        return false;
    gs_note_hint_word(instruction, word);
    if (instruction->opcode != PTX_VOTE && gs_slice_is(word, "uni")) return true;
    if (uses_texture(instruction) && gs_texture_add_word(&instruction->texture, word)) return true;
    if (uses_matrix(instruction) && gs_matrix_add_word(&instruction->matrix, word)) return true;
    const bool names_field =
        instruction->opcode == PTX_TENSORMAP_REPLACE && !gs_list_has(" global shared::cta ", word);
    if ((is_copy_instruction(instruction) || names_field) &&
        gs_copy_add_word(&instruction->copy, word))
        return true;
    return gs_form_add(&instruction->form, word);
}

static void add_words(Decoder *decoder, Instruction *instruction, Slice whole, Slice words) {
    for (const char *at = words.text, *end = words.text + words.length; at < end;) {
        const char *dot = memchr(at + 1, '.', (size_t)(end - at - 1));
        const Slice word = {at + 1, (uint32_t)((dot ? dot : end) - at - 1)};
        if (!add_word(instruction, word))
            gs_lex_fail(&decoder->lexer,
                        "'" SLICE_FORMAT "' is not supported, because of its '." SLICE_FORMAT "'",
                        SLICE_VALUES(whole), SLICE_VALUES(word));
        at += word.length + 1;
    }
}

static void decode_form(Decoder *decoder, Instruction *instruction, Slice word) {
    const OpcodeInfo *info = &gs_opcodes[instruction->opcode];
    const uint32_t skipped = (uint32_t)strlen(info->name);
    add_words(decoder, instruction, word, (Slice){word.text + skipped, word.length - skipped});
    gs_lex_next(&decoder->lexer);
    while (decoder->lexer.kind == TOKEN_WORD && decoder->lexer.token.text[0] == '.')
        add_words(decoder, instruction, word, gs_lex_next(&decoder->lexer));
    Form *form = &instruction->form;
    if (!!form->type + !!form->second_type + !!form->third_type < info->shape[0] - '0')
        refuse(decoder, word, "lacks a type");

    // These name no lanes to wait for.
    if (has_any_trait(instruction, IS_ASYNC) || instruction->opcode == PTX_SETMAXNREG)
        form->flags &= ~(uint32_t)FLAG_SYNC;
}

static Type literal_type(const Instruction *instruction, uint32_t source) {
    const Form form = instruction->form;
    const Opcode opcode = instruction->opcode;
    if ((form.flags & FLAG_HINTED) && source == policy_source(instruction)) return TYPE_U64;
    // Masks, counts and predicates do not have the instruction's type.
    if (is_barrier(instruction) || (opcode == PTX_VOTE && source == 1)) return TYPE_U32;
    if ((opcode == PTX_SELP || opcode == PTX_SET || opcode == PTX_SETP) && source == 2)
        return TYPE_PRED;
    if (opcode == PTX_SLCT) return source == 2 ? form.second_type : form.type;
    return form.second_type ? form.second_type : form.type;
}

// How many operands a vector of this instruction has, or 0 for any number.
static uint32_t vector_operands(const Instruction *instruction) {
    return instruction->opcode == PTX_MOV
               ? 0
               : vector_length(instruction->form) * (instruction->form.type == TYPE_B128 ? 2 : 1);
}

static void skip_operands(Lexer *lexer) {
    while (!gs_lex_at(lexer, ";") && lexer->kind != TOKEN_END) gs_lex_next(lexer);
}

static void decode_shaped(Decoder *decoder, Instruction *instruction, Slice word,
                          const char *shape) {
    Lexer *lexer = &decoder->lexer;
    bool optional = false;
    for (const char *letter = shape; *letter; letter++) {
        optional |= *letter == '?';
        if (*letter == '?') continue;
        if (optional && !gs_lex_at(lexer, ",")) return;
        if (letter != shape) gs_lex_expect(lexer, ",");
        const bool is_sink = *letter == 'D' && gs_lex_at(lexer, "_");
        uint32_t count = 1;
        if (*letter == 'm')
            gs_decode_address(decoder, instruction);
        else if (*letter == 'p')
            gs_decode_pointer_into(decoder, decoder->sources.count);
        else if (*letter == '-')
            skip_operands(lexer);
        else if ((*letter | 32) == 'd')
            count = gs_decode_result(decoder);
        else
            count = gs_decode_source(decoder, literal_type(instruction, decoder->sources.count));
        const uint32_t wanted = *letter == 'D' || *letter == 'V' ? vector_operands(instruction) : 1;
        // One "_" stands for a whole vector.
        for (; is_sink && count < wanted; count++)
            APPEND(decoder->arena, decoder->results, (Operand){.id = REG_SINK});
        if (wanted && count != wanted && !(optional && count == 1))
            refuse(decoder, word, "has an operand with the wrong number of elements");
        if (*letter == 'd' && gs_lex_accept(lexer, "|") && gs_decode_result(decoder) != 1)
            refuse(decoder, word, "needs one predicate after '|'");
    }
}

static bool at_real_literal(Lexer lexer) {
    if (lexer.kind == TOKEN_WORD || gs_lex_at(&lexer, "{")) return false;
    return is_float(gs_parse_constant(&lexer).type);
}

// A literal argument takes its parameter's type. `callee` is NULL if that is not known.
static Bindings decode_bindings(Decoder *decoder, bool are_results, const Function *callee) {
    Bindings bindings = {0};
    uint32_t place = 0;
    if (gs_lex_accept(&decoder->lexer, ")")) return bindings;
    do {
        const bool has_type = callee && place < callee->parameters.count;
        if (!are_results && !has_type && at_real_literal(decoder->lexer))
            refuse(decoder, decoder->lexer.token,
                   "must be put in a register for a call through a pointer");
        gs_decode_binding(decoder, &bindings, are_results,
                          has_type ? callee->parameters.items[place].type : TYPE_NONE);
        place++;
    } while (gs_lex_accept(&decoder->lexer, ","));
    gs_lex_expect(&decoder->lexer, ")");
    return bindings;
}

static void decode_pointer_to_callee(Decoder *decoder) {
    const bool is_short = gs_is_narrow_register(decoder, decoder->lexer.token);
    gs_decode_source(decoder, TYPE_U64);
    decoder->calls_pointers = true;
    if (is_short)
        LAST(decoder->sources) =
            gs_emit_helper(decoder, PTX_OR, TYPE_B64, LAST(decoder->sources),
                           gs_constant_operand(decoder, window_base(WINDOW_FUNCTIONS)));
}

// Returns NULL unless it is a function with a body.
static const Function *decode_callee(Decoder *decoder, Call *call) {
    const Image *image = decoder->code->image;
    const Slice name = decoder->lexer.token;
    if (gs_find_name(decoder, name, &(uint32_t){0})) return decode_pointer_to_callee(decoder), NULL;
    const Symbol *symbol = gs_image_find(image, current_routine(decoder)->function->module, name);
    // It may have been declared within the function.
    const uint32_t exported = symbol ? NOT_FOUND : gs_names_find(&image->exported, name);
    if (exported != NOT_FOUND) symbol = &image->symbols.items[exported];
    if (symbol && (!symbol->function || symbol->function->is_kernel))
        refuse(decoder, name, "is not a declared function");
    const Function *callee = symbol && symbol->is_defined ? symbol->function : NULL;
    if (!callee) call->builtin = gs_builtin_named(name);
    if (!callee && gs_is_device_runtime(name)) gs_lex_fail(&decoder->lexer, DEVICE_RUNTIME_REFUSAL);
    if (!callee && !call->builtin) refuse(decoder, name, "is called, but there is no PTX for it");
    if (callee) call->callee = gs_routine_for(decoder, callee);
    gs_lex_next(&decoder->lexer);
    return callee;
}

static void decode_call(Decoder *decoder, Instruction *instruction) {
    Lexer *lexer = &decoder->lexer;
    Call call = {.callee = NOT_FOUND};
    if (gs_lex_accept(lexer, "(")) {
        call.results = decode_bindings(decoder, true, NULL);
        gs_lex_expect(lexer, ",");
    }
    const Function *callee = decode_callee(decoder, &call);
    while (gs_lex_accept(lexer, ",")) {
        if (gs_lex_accept(lexer, "("))
            call.arguments = decode_bindings(decoder, false, callee);
        else
            gs_lex_name(lexer); // the prototype or list of targets
    }
    instruction->call = decoder->code->calls.count;
    APPEND(decoder->arena, decoder->code->calls, call);
}

// Leaves the sources as: barrier, thread count (0 for all), predicate.
static void decode_barrier(Decoder *decoder, Instruction *instruction, Slice word) {
    const bool reduces = instruction->form.mode == MOD_RED;
    decode_shaped(decoder, instruction, word, reduces ? "daa?a" : "a?a");
    if (!reduces || decoder->sources.count == 3) return;
    APPEND(decoder->arena, decoder->sources, LAST(decoder->sources));
    decoder->sources.items[1] = gs_constant_operand(decoder, 0);
}

static void decode_own_syntax(Decoder *decoder, Statement *statement, Slice word) {
    Instruction *instruction = &statement->instruction;
    uint32_t number = 0;
    if (is_barrier(instruction)) {
        decode_barrier(decoder, instruction, word);
    } else if (uses_texture(instruction)) {
        gs_decode_texture_operands(decoder, instruction);
    } else if (uses_matrix(instruction)) {
        gs_decode_matrix_operands(decoder, instruction);
    } else if (is_copy_instruction(instruction)) {
        gs_decode_copy_operands(decoder, instruction);
    } else if (instruction->opcode == PTX_CALL) {
        decode_call(decoder, instruction);
    } else if (instruction->opcode == PTX_BRA) {
        statement->first_jump = decoder->jumps.count;
        statement->jump_count = 1;
        gs_add_jump(decoder);
    } else if (instruction->opcode == PTX_BRX) {
        decode_shaped(decoder, instruction, word, "a");
        gs_lex_expect(&decoder->lexer, ",");
        const Name *list = gs_find_name(decoder, gs_lex_name(&decoder->lexer), &number);
        if (!list || list->kind != NAME_TARGET_LIST)
            refuse(decoder, word, "needs a .branchtargets list");
        statement->first_jump = (uint32_t)list->value;
        statement->jump_count = list->count;
    } else {
        gs_decode_policy_operands(decoder, instruction);
    }
}

// The carry flag and the stack pointer are registers like any other, once they are named.
static void add_implied_operands(Decoder *decoder, const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    const bool reads_carry = opcode == PTX_ADDC || opcode == PTX_SUBC || opcode == PTX_MADC;
    if (reads_carry) APPEND(decoder->arena, decoder->sources, (Operand){.id = decoder->carry});
    if (instruction->form.flags & FLAG_CARRY_OUT)
        APPEND(decoder->arena, decoder->results, (Operand){.id = decoder->carry});
    if (opcode == PTX_STACKSAVE)
        APPEND(decoder->arena, decoder->sources, (Operand){.id = REG_STACK});
    if (opcode == PTX_STACKRESTORE || opcode == PTX_ALLOCA)
        APPEND(decoder->arena, decoder->results, (Operand){.id = REG_STACK});
    decoder->allocates_on_stack |= opcode == PTX_ALLOCA;
}

static void check_operands(const Decoder *decoder, const Instruction *instruction, Slice word) {
    const Form form = instruction->form;
    const Opcode opcode = instruction->opcode;
    const uint32_t results = decoder->results.count, sources = decoder->sources.count;
    if (max_u32(results, sources) > MOST_OPERANDS) refuse(decoder, word, "has too many operands");
    for (uint32_t i = 0; i < sources; i++)
        if ((decoder->sources.items[i].negated && opcode != PTX_VMAD) ||
            (decoder->sources.items[i].part_bits && !has_any_trait(instruction, IS_VIDEO)))
            refuse(decoder, word, "cannot negate a register or select part of one");
    if ((accesses_memory(instruction) || opcode == PTX_ST_ASYNC) &&
        type_bytes(form.type) * vector_length(form) > WIDEST_ACCESS)
        refuse(decoder, word, "is wider than 16 bytes");
    if (is_atomic(instruction) &&
        (!form.operation || (form.operation == MOD_CAS && sources < 1 + 2 * results)))
        refuse(decoder, word, "lacks its operation or an operand");
    if (opcode == PTX_MOV &&
        (max_u32(results, sources) > 4 || (results != sources && (max_u32(results, sources) == 3 ||
                                                                  min_u32(results, sources) == 3))))
        refuse(decoder, word, "has operands that do not match");
    const bool waits_for_groups =
        opcode == PTX_CP_WAIT || opcode == PTX_BULK_WAIT || opcode == PTX_WGMMA_WAIT;
    if (waits_for_groups && !decoder->sources.items[0].is_constant)
        refuse(decoder, word, "needs a constant");
    const bool needs_mode = opcode == PTX_SET || opcode == PTX_SETP || opcode == PTX_SHFL ||
                            opcode == PTX_VOTE || opcode == PTX_MATCH || opcode == PTX_TESTP;
    if (needs_mode && !form.mode) refuse(decoder, word, "lacks its comparison or mode");
}

void gs_decode_instruction(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    Statement statement = {.instruction.line = lexer->line};
    Instruction *instruction = &statement.instruction;
    decoder->results.count = decoder->sources.count = 0;
    instruction->is_guarded = gs_lex_accept(lexer, "@");
    if (instruction->is_guarded) {
        const bool negated = gs_lex_accept(lexer, "!");
        gs_decode_source(decoder, TYPE_PRED);
        instruction->guard = decoder->sources.items[0];
        instruction->guard.negated = negated;
        decoder->sources.count = 0;
    }
    if (lexer->kind != TOKEN_WORD) gs_lex_unexpected(lexer, "an instruction");
    const Slice word = lexer->token;
    instruction->opcode = (uint8_t)find_opcode(decoder, word);
    decode_form(decoder, instruction, word);
    const char *shape = gs_opcodes[instruction->opcode].shape + 1;
    if (*shape == '*')
        decode_own_syntax(decoder, &statement, word);
    else
        decode_shaped(decoder, instruction, word, shape);
    if (instruction->opcode == PTX_RET && decoder->routine == 0) instruction->opcode = PTX_EXIT;
    if (instruction->opcode == PTX_CVTA && instruction->form.space == MOD_CONST &&
        !(instruction->form.flags & FLAG_TO) && !decoder->sources.items[0].is_constant)
        decoder->sources.items[0] = gs_widen_constant_address(decoder, decoder->sources.items[0]);
    add_implied_operands(decoder, instruction);
    check_operands(decoder, instruction, word);
    instruction->result_count = (uint8_t)decoder->results.count;
    instruction->source_count = (uint8_t)decoder->sources.count;
    gs_emit_statement(decoder, statement, decoder->results.items, decoder->sources.items);
    gs_lex_expect(lexer, ";");
}
