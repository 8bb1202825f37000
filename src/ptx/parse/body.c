// A function's body: its declarations, labels and scopes.
#include "ptx/parse/constant.h"
#include "ptx/parse/decoder.h"

enum { DEEPEST_SCOPE = 1000, LARGEST_FRAME = 512 * 1024 };

static void declare(Decoder *decoder, Name name) {
    name.hidden = gs_names_find(&decoder->name_index, name.text);
    name.depth = decoder->depth;
    const Name *hidden = name.hidden == NOT_FOUND ? NULL : &decoder->names.items[name.hidden];
    if (hidden && hidden->depth == name.depth && !hidden->count == !name.count)
        gs_lex_fail(&decoder->lexer, "'" SLICE_FORMAT "' is declared twice",
                    SLICE_VALUES(name.text));
    gs_names_put(decoder->arena, &decoder->name_index, name.text, decoder->names.count);
    APPEND(decoder->arena, decoder->names, name);
}

static uint64_t place_in_frame(Decoder *decoder, const Declaration *variable) {
    Routine *routine = current_routine(decoder);
    const uint64_t offset = round_up(routine->frame_bytes, variable->alignment);
    if (offset + variable->size > LARGEST_FRAME)
        gs_lex_fail(&decoder->lexer, "the function has more than 512 KiB of local variables");
    routine->frame_bytes = (uint32_t)(offset + variable->size);
    routine->frame_alignment = max_u32(routine->frame_alignment, variable->alignment);
    return offset;
}

static uint64_t address_of_own(const void *decoder, Slice text) {
    const Name *name = gs_find_name(decoder, text, &(uint32_t){0});
    return name && name->kind == NAME_VARIABLE &&
                   (name->space == MOD_GLOBAL || name->space == MOD_CONST)
               ? name->value
               : 0;
}

static Name declare_variable(Decoder *decoder, Declaration variable) {
    Name name = {.text = variable.name,
                 .kind = NAME_VARIABLE,
                 .space = variable.space,
                 .size = variable.size,
                 .width = type_bytes(variable.type) * variable.vector};
    if (variable.space == MOD_NONE) {
        name.kind = NAME_REGISTER;
        name.is_predicate = variable.type == TYPE_PRED;
        name.width = variable.vector * (variable.type == TYPE_B128 ? 2 : 1);
        name.count = variable.name_count;
        name.value = gs_new_registers(decoder, (uint64_t)name.width * max_u32(name.count, 1));
    } else if (variable.space == MOD_SHARED) {
        name.value = gs_place_shared(decoder, &variable);
    } else if (variable.space == MOD_PARAM && !variable.size) {
        name.space = MOD_FRAME;
        name.is_unsized = decoder->allocates_on_stack = true;
        name.value = gs_new_registers(decoder, 1);
    } else if (variable.space == MOD_LOCAL || variable.space == MOD_PARAM) {
        name.space = variable.space == MOD_PARAM ? MOD_FRAME : MOD_LOCAL;
        name.value = place_in_frame(decoder, &variable);
    } else {
        gs_place_variable(decoder->code->image, current_routine(decoder)->function->module,
                          (OwnVariables){address_of_own, decoder}, &variable, decoder->space,
                          decoder->arena);
        name.value = variable.address;
        if (variable.space == MOD_CONST) decoder->own_constant = variable.address;
    }
    declare(decoder, name);
    return name;
}

static Bindings declare_all(Decoder *decoder, const Declarations *list) {
    Bindings bindings = {0};
    for (const Declaration *item = list->items; item < list->items + list->count; item++) {
        if (item->space != MOD_PARAM && item->space != MOD_NONE)
            gs_lex_fail(&decoder->lexer, "a function's parameter must be .param or .reg");
        const Name name = declare_variable(decoder, *item);
        const uint32_t value = (uint32_t)name.value, size = (uint32_t)name.size;
        if (name.kind == NAME_VARIABLE)
            APPEND(decoder->arena, bindings,
                   name.is_unsized ? (Binding){true, .is_unsized = true, .operand.id = value}
                                   : (Binding){true, .offset = value, .size = size});
        for (uint32_t i = 0; name.kind == NAME_REGISTER && i < name.width; i++)
            APPEND(
                decoder->arena, bindings,
                (Binding){.continues = i > 0, .operand.id = value + i, .size = size / name.width});
    }
    return bindings;
}

static void declare_parameters(Decoder *decoder) {
    const Function *function = current_routine(decoder)->function;
    if (!function->is_kernel) {
        current_routine(decoder)->parameters = declare_all(decoder, &function->parameters);
        current_routine(decoder)->results = declare_all(decoder, &function->results);
        return;
    }
    for (uint32_t i = 0; i < function->parameters.count; i++)
        declare(decoder, (Name){.text = function->parameters.items[i].name,
                                .kind = NAME_VARIABLE,
                                .space = MOD_PARAM,
                                .value = function->parameters.items[i].address});
}

static void decode_call_targets(Decoder *decoder) {
    do {
        const Symbol *symbol =
            gs_image_find(decoder->code->image, current_routine(decoder)->function->module,
                          gs_lex_name(&decoder->lexer));
        if (symbol && symbol->function && symbol->is_defined)
            gs_routine_for(decoder, symbol->function);
    } while (gs_lex_accept(&decoder->lexer, ","));
}

static void decode_branch_targets(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    do {
        gs_add_jump(decoder);
        if (!gs_lex_accept(lexer, "<")) continue;
        const Jump stem = decoder->jumps.items[--decoder->jumps.count];
        const uint64_t count = gs_parse_literal(lexer).bits;
        if (count - 1 >= MOST_NUMBERED_SYMBOLS)
            gs_lex_fail(lexer, "a range of labels must have 1 to %d", MOST_NUMBERED_SYMBOLS);
        for (uint32_t i = 0; i < count; i++)
            APPEND(decoder->arena, decoder->jumps,
                   (Jump){gs_lex_numbered(lexer, stem.label, i), stem.line, NOT_FOUND});
        gs_lex_expect(lexer, ">");
    } while (gs_lex_accept(lexer, ","));
}

static void decode_label(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    Name name = {
        .text = gs_lex_next(lexer), .kind = NAME_LABEL, .value = decoder->statements.count};
    gs_lex_expect(lexer, ":");
    if (gs_lex_accept(lexer, ".branchtargets")) {
        name.kind = NAME_TARGET_LIST;
        name.value = decoder->jumps.count;
        decode_branch_targets(decoder);
        name.count = decoder->jumps.count - (uint32_t)name.value;
        gs_lex_expect(lexer, ";");
    } else if (gs_lex_at(lexer, ".callprototype") || gs_lex_at(lexer, ".calltargets")) {
        if (gs_lex_accept(lexer, ".calltargets")) decode_call_targets(decoder);
        gs_lex_skip_past(lexer, ";");
        return;
    }
    declare(decoder, name);
}

// "1 2 3", perhaps with ", function_name label+4, inlined_at 1 2 3".
static void decode_source_place(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    decoder->source_file = (uint32_t)gs_parse_literal(lexer).bits;
    decoder->source_line = (uint32_t)gs_parse_literal(lexer).bits;
    for (;;) {
        while (lexer->kind == TOKEN_NUMBER || gs_lex_at(lexer, "+")) gs_lex_next(lexer);
        if (!gs_lex_accept(lexer, ",")) return;
        if (gs_slice_is(gs_lex_name(lexer), "function_name")) gs_lex_next(lexer);
    }
}

static void declare_each(Decoder *decoder, Declaration variable) {
    const Slice stem = variable.name;
    const uint32_t count = variable.space == MOD_NONE ? 0 : variable.name_count;
    if (!count) declare_variable(decoder, variable);
    for (uint32_t i = 0; i < count; i++) {
        variable.name = gs_lex_numbered(&decoder->lexer, stem, i);
        declare_variable(decoder, variable);
    }
}

static void decode_directive(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    Declaration variable;
    if (gs_lex_accept(lexer, ".loc")) {
        decode_source_place(decoder);
    } else if (gs_lex_accept(lexer, ".target")) {
        do gs_lex_name(lexer);
        while (gs_lex_accept(lexer, ","));
    } else if (gs_lex_at(lexer, ".extern") && gs_lex_then(lexer, ".func")) {
        gs_lex_skip_past(lexer, ";"); // a call looks for it among the exported ones
    } else if (gs_lex_accept(lexer, ".pragma")) {
        decoder->keeps_rolled |= gs_lex_at(lexer, "\"nounroll\"");
        gs_lex_skip_past(lexer, ";");
    } else if (gs_parse_declaration_kind(lexer, &variable)) {
        do {
            gs_parse_declarator(lexer, &variable);
            declare_each(decoder, variable);
        } while (gs_lex_accept(lexer, ","));
        gs_lex_expect(lexer, ";");
    } else {
        gs_lex_fail(lexer, "the directive '" SLICE_FORMAT "' is not supported in a function",
                    SLICE_VALUES(lexer->token));
    }
}

// Jumps to labels of outer scopes stay open until those close.
static void close_scope(Decoder *decoder, uint32_t first_jump) {
    for (Jump *jump = decoder->jumps.items + first_jump; first_jump++ < decoder->jumps.count;
         jump++) {
        uint32_t number = 0;
        const Name *name =
            jump->instruction == NOT_FOUND ? gs_find_name(decoder, jump->label, &number) : NULL;
        if (name && name->kind == NAME_LABEL && name->depth == decoder->depth)
            jump->instruction = (uint32_t)name->value;
        if (jump->instruction != NOT_FOUND || decoder->depth > 1) continue;
        decoder->lexer.line = jump->line;
        gs_lex_fail(&decoder->lexer, "there is no label '" SLICE_FORMAT "'",
                    SLICE_VALUES(jump->label));
    }
    for (; decoder->names.count && LAST(decoder->names).depth == decoder->depth;
         decoder->names.count--)
        gs_names_put(decoder->arena, &decoder->name_index, LAST(decoder->names).text,
                     LAST(decoder->names).hidden);
    decoder->depth--;
}

static bool at_label(const Lexer *lexer) {
    return lexer->kind == TOKEN_WORD && gs_lex_then(lexer, ":");
}

void gs_decode_body(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    uint32_t first_jumps[DEEPEST_SCOPE];
    declare_parameters(decoder);
    do {
        if (gs_lex_accept(lexer, "{")) {
            if (decoder->depth == DEEPEST_SCOPE)
                gs_lex_fail(lexer, "braces are nested more than %d deep", DEEPEST_SCOPE);
            first_jumps[decoder->depth++] = decoder->jumps.count;
        } else if (gs_lex_at(lexer, "}") && decoder->depth) {
            if (decoder->depth == 1) gs_emit_return(decoder);
            close_scope(decoder, first_jumps[decoder->depth - 1]);
            gs_lex_next(lexer);
        } else if (lexer->token.text[0] == '.') {
            decode_directive(decoder);
        } else if (at_label(lexer)) {
            decode_label(decoder);
        } else if (!gs_lex_accept(lexer, ";")) {
            const uint32_t first = decoder->statements.count;
            gs_decode_instruction(decoder);
            if (first < decoder->statements.count)
                decoder->statements.items[first].instruction.stays_rolled = decoder->keeps_rolled;
            decoder->keeps_rolled = false;
        }
    } while (decoder->depth);
}
