// Operands: registers, constants, the addresses of variables, and memory addresses.
#include "ptx/parse/constant.h"
#include "ptx/parse/decoder.h"

#include <ctype.h>
#include <stdio.h>

static Operand register_operand(uint64_t id) {
    return (Operand){.id = (uint32_t)id};
}

static bool has_prefix(Slice word, const char *prefix) {
    return word.length >= strlen(prefix) && memcmp(word.text, prefix, strlen(prefix)) == 0;
}

static bool has_number(Slice word, const char *prefix) {
    return has_prefix(word, prefix) && isdigit((unsigned char)word.text[strlen(prefix)]);
}

// Those that are the same in every launch.
static bool find_fixed_special(Decoder *decoder, Slice word, uint64_t *value) {
    static const struct {
        const char *names;
        uint64_t value;
    } fixed[] = {
        {" %tid.w %ctaid.w %ntid.w %nctaid.w %clusterid.w %nclusterid.w %cluster_ctaid.w "
         "%cluster_nctaid.w %current_graph_exec %reserved_smem_offset_begin "
         "%reserved_smem_offset_0 ",
         0},
        {" %reserved_smem_offset_1 ", RESERVED_SHARED_BYTES / 2},
        {" %reserved_smem_offset_end %reserved_smem_offset_cap ", RESERVED_SHARED_BYTES},
    };
    decoder->code->uses_reserved_shared |= has_prefix(word, "%reserved_smem");
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        *value = fixed[i].value;
        if (gs_list_has(fixed[i].names, word)) return true;
    }
    *value = 0;
    return has_number(word, "%envreg") || has_number(word, "%pm");
}

static bool find_special(Decoder *decoder, Slice word, Operand *operand) {
    static const char *const names[FIRST_DECLARED_REGISTER] = {
#define ROW(constant, name) name,
        SPECIAL_REGISTERS(ROW)
#undef ROW
    };
    if (gs_slice_is(word, "%aggr_smem_size")) word = gs_slice(names[REG_TOTAL_SMEM]);
    for (uint32_t id = REG_TID_X; id < FIRST_DECLARED_REGISTER; id++)
        if (gs_slice_is(word, names[id])) return *operand = register_operand(id), true;
    uint64_t value = 0;
    if (gs_list_has(" %clock %clock64 %clock_hi %globaltimer %globaltimer_lo %globaltimer_hi ",
                    word)) {
        const bool is_high = word.text[word.length - 1] == 'i';
        *operand = gs_emit_helper(decoder, PTX_READ_CLOCK, TYPE_U64,
                                  gs_constant_operand(decoder, is_high ? 32 : 0),
                                  gs_constant_operand(decoder, word.text[1] == 'g'));
        return true;
    }
    if (!find_fixed_special(decoder, word, &value)) return false;
    *operand = gs_constant_operand(decoder, value);
    return true;
}

// The same for a vector such as %tid, whole or by an element under either of its names. Returns how
// many sources it added.
static uint32_t decode_special(Decoder *decoder) {
    static const char elements[] = "xyzwrgba";
    const Slice word = decoder->lexer.token;
    const char *dot = memchr(word.text, '.', word.length),
               *element =
                   dot && dot + 2 == word.text + word.length ? strchr(elements, dot[1]) : NULL;
    const Slice stem = {word.text, dot ? (uint32_t)(dot - word.text) : word.length};
    const bool is_vector =
        (element || !dot) &&
        gs_list_has(
            " %tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid %cluster_nctaid ",
            stem);
    const uint32_t count = is_vector && !dot ? 4 : 1;
    for (uint32_t i = 0; i < count; i++) {
        char name[32];
        Operand operand;
        if (is_vector)
            snprintf(name, sizeof name, SLICE_FORMAT ".%c", SLICE_VALUES(stem),
                     elements[element ? (element - elements) % 4 : i]);
        if (!find_special(decoder, is_vector ? gs_slice(name) : word, &operand)) return 0;
        APPEND(decoder->arena, decoder->sources, operand);
    }
    gs_lex_next(&decoder->lexer);
    return count;
}

static bool apply_suffix(Operand *operand, Slice suffix, uint32_t width) {
    static const char elements[] = "xyzwrgba";
    const char *element = suffix.length == 1 ? strchr(elements, suffix.text[0]) : NULL;
    if (element) {
        operand->id += (uint32_t)(element - elements) % 4;
        return (uint32_t)(element - elements) % 4 < width;
    }
    if (suffix.length < 2 || suffix.length > 5 || !strchr("bh", suffix.text[0])) return false;
    operand->part_bits = suffix.text[0] == 'b' ? 8 : 16;
    operand->part_count = (uint8_t)(suffix.length - 1);
    for (uint32_t i = 1; i < suffix.length; i++) {
        if (suffix.text[i] < '0' || suffix.text[i] >= '0' + 64 / operand->part_bits) return false;
        operand->parts = (uint16_t)(operand->parts << 4 | (suffix.text[i] - '0'));
    }
    return true;
}

// Returns how many operands it added: 0 if the word is not a declared register.
static uint32_t decode_register(Decoder *decoder, Operands *list) {
    Slice word = decoder->lexer.token;
    const char *dot = memchr(word.text, '.', word.length);
    const Slice suffix = {dot ? dot + 1 : NULL,
                          dot ? (uint32_t)(word.text + word.length - dot - 1) : 0};
    word.length -= dot ? suffix.length + 1 : 0;
    uint32_t number = 0;
    const Name *name =
        decoder->lexer.kind == TOKEN_WORD ? gs_find_name(decoder, word, &number) : NULL;
    if (!name || name->kind != NAME_REGISTER) return 0;
    Operand operand = register_operand(name->value + (uint64_t)number * name->width);
    if (dot && !apply_suffix(&operand, suffix, name->width))
        gs_lex_unexpected(&decoder->lexer, "a register with a valid element or selector");
    gs_lex_next(&decoder->lexer);
    const uint32_t count = dot ? 1 : name->width;
    for (uint32_t i = 0; i < count; i++, operand.id++) APPEND(decoder->arena, *list, operand);
    return count;
}

// A variable's address is `base + offset` within its space.
typedef struct Location {
    Modifier space;
    Operand base;
    uint64_t offset;
} Location;

static Location locate_symbol(Decoder *decoder, const Symbol *symbol) {
    const Declaration *variable = symbol->variable;
    Location location = {.base = gs_constant_operand(decoder, 0)};
    if (symbol->function) {
        symbol->function->is_address_taken = true;
        if (symbol->is_defined && !symbol->function->is_kernel)
            gs_routine_for(decoder, symbol->function);
        location.offset = window_base(WINDOW_FUNCTIONS) + symbol->function->symbol;
        return location;
    }
    location.space = variable->space;
    if (variable->space != MOD_SHARED) {
        if (!symbol->is_defined)
            gs_lex_fail(&decoder->lexer, "no module defines '" SLICE_FORMAT "'",
                        SLICE_VALUES(variable->name));
        location.offset = variable->address;
    } else if (symbol->is_defined) {
        const Slice key = {(const char *)&symbol->variable, sizeof(void *)};
        if (gs_names_find(&decoder->shared_addresses, key) == NOT_FOUND)
            gs_names_put(decoder->arena, &decoder->shared_addresses, key,
                         (uint32_t)gs_place_shared(decoder, variable));
        location.offset = gs_names_find(&decoder->shared_addresses, key);
    } else {
        decoder->dynamic_alignment = max_u32(decoder->dynamic_alignment, variable->alignment);
        location.base = gs_new_constant(decoder, 0);
        APPEND(decoder->arena, decoder->dynamic_constants, location.base.id);
    }
    return location;
}

static uint64_t decode_displacement(Lexer *lexer) {
    return gs_lex_at(lexer, "+") || gs_lex_at(lexer, "-") ? gs_parse_constant(lexer).bits : 0;
}

// An index counts elements. One in a register wraps around at the register's width.
static void decode_index(Decoder *decoder, Location *location, uint64_t element_bytes) {
    Lexer *lexer = &decoder->lexer;
    uint32_t number = 0;
    const Name *name = gs_find_name(decoder, lexer->token, &number);
    if (name && name->kind == NAME_REGISTER && name->width == 1) {
        gs_lex_next(lexer);
        const Operand added = gs_constant_operand(decoder, decode_displacement(lexer)),
                      kept = gs_constant_operand(decoder, low_bits(8 * (uint32_t)name->size)),
                      shift = gs_constant_operand(decoder, highest_bit(element_bytes | 1));
        Operand index = register_operand(name->value + number);
        index = gs_emit_helper(decoder, PTX_ADD, TYPE_U64, index, added);
        index = gs_emit_helper(decoder, PTX_AND, TYPE_B64, index, kept);
        index = gs_emit_helper(decoder, PTX_SHL, TYPE_B64, index, shift);
        location->base = gs_emit_helper(decoder, PTX_ADD, TYPE_U64, location->base, index);
    } else {
        location->offset += element_bytes * gs_parse_constant(lexer).bits;
    }
    gs_lex_expect(lexer, "]");
}

static Location decode_variable(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    uint32_t number = 0;
    const Name *name = gs_find_name(decoder, lexer->token, &number);
    const Symbol *symbol = gs_image_find(decoder->code->image,
                                         current_routine(decoder)->function->module, lexer->token);
    Location location;
    uint64_t element_bytes = 0;
    if (name && name->kind == NAME_VARIABLE) {
        const bool in_frame = name->space == MOD_LOCAL || name->space == MOD_FRAME;
        location =
            (Location){name->space,
                       in_frame ? current_routine(decoder)->frame : gs_constant_operand(decoder, 0),
                       name->value};
        if (name->is_unsized) location = (Location){MOD_FRAME, register_operand(name->value), 0};
        element_bytes = name->width;
    } else if (symbol) {
        location = locate_symbol(decoder, symbol);
        element_bytes = symbol->variable ? (uint64_t)type_bytes(symbol->variable->type) *
                                               symbol->variable->vector
                                         : 0;
    } else {
        gs_lex_fail(lexer, "'" SLICE_FORMAT "' is not a declared register or variable",
                    SLICE_VALUES(lexer->token));
    }
    gs_lex_next(lexer);
    if (gs_lex_accept(lexer, "[")) decode_index(decoder, &location, element_bytes);
    location.offset += decode_displacement(lexer);
    return location;
}

static Operand address_value(Decoder *decoder, Location location) {
    if (location.offset == 0) return location.base;
    const Operand offset = gs_constant_operand(decoder, location.offset);
    const bool base_is_zero =
        location.base.is_constant && location.base.id == gs_constant_operand(decoder, 0).id;
    return base_is_zero ? offset
                        : gs_emit_helper(decoder, PTX_ADD, TYPE_U64, location.base, offset);
}

// ptxas does not widen a literal such as 0f3F800000 for an instruction on doubles.
static Operand decode_literal(Decoder *decoder, Type type) {
    const Constant constant = gs_parse_constant(&decoder->lexer);
    return gs_constant_operand(decoder, type == TYPE_F64 && constant.type == TYPE_F32
                                            ? constant.bits
                                            : gs_constant_as(constant, type));
}

static uint32_t decode_scalar_source(Decoder *decoder, Type literal_type) {
    Lexer *lexer = &decoder->lexer;
    Operand operand;
    if (lexer->kind == TOKEN_PUNCTUATION && strchr("!-", lexer->token.text[0])) {
        const Lexer before = *lexer;
        const bool is_minus = gs_lex_next(lexer).text[0] == '-';
        if (decode_register(decoder, &decoder->sources) == 1) {
            operand = LAST(decoder->sources);
            operand.negated = is_minus;
            LAST(decoder->sources) = is_minus ? operand
                                              : gs_emit_helper(decoder, PTX_NOT, TYPE_PRED, operand,
                                                               gs_constant_operand(decoder, 0));
            return 1;
        }
        *lexer = before;
    }
    uint32_t count = decode_register(decoder, &decoder->sources);
    if (count == 1 && gs_lex_at(lexer, "+"))
        LAST(decoder->sources) = address_value(
            decoder, (Location){MOD_NONE, LAST(decoder->sources), decode_displacement(lexer)});
    if (!count && lexer->token.text[0] == '%') count = decode_special(decoder);
    if (count) return count;
    if (lexer->kind != TOKEN_WORD || gs_lex_at(lexer, "WARP_SZ"))
        operand = decode_literal(decoder, literal_type);
    else
        operand = address_value(decoder, decode_variable(decoder));
    APPEND(decoder->arena, decoder->sources, operand);
    return 1;
}

uint32_t gs_decode_source(Decoder *decoder, Type literal_type) {
    if (!gs_lex_accept(&decoder->lexer, "{")) return decode_scalar_source(decoder, literal_type);
    uint32_t count = 0;
    do count += decode_scalar_source(decoder, literal_type);
    while (gs_lex_accept(&decoder->lexer, ","));
    gs_lex_expect(&decoder->lexer, "}");
    return count;
}

uint32_t gs_decode_result(Decoder *decoder) {
    const bool is_vector = gs_lex_accept(&decoder->lexer, "{");
    const uint32_t before = decoder->results.count;
    do {
        if (gs_lex_accept(&decoder->lexer, "_"))
            APPEND(decoder->arena, decoder->results, register_operand(REG_SINK));
        else if (!decode_register(decoder, &decoder->results))
            gs_lex_unexpected(&decoder->lexer, "a declared register");
    } while (is_vector && gs_lex_accept(&decoder->lexer, ","));
    if (is_vector) gs_lex_expect(&decoder->lexer, "}");
    return decoder->results.count - before;
}

static Location decode_location(Decoder *decoder) {
    Lexer *lexer = &decoder->lexer;
    const bool in_brackets = gs_lex_accept(lexer, "[");
    Location location = {.base = gs_constant_operand(decoder, 0)};
    const uint32_t registers = decode_register(decoder, &decoder->sources);
    if (registers) {
        decoder->sources.count -= registers;
        location = (Location){MOD_NONE, decoder->sources.items[decoder->sources.count],
                              decode_displacement(lexer)};
    } else if (lexer->kind == TOKEN_WORD) {
        location = decode_variable(decoder);
    } else {
        location.offset = gs_parse_constant(lexer).bits;
    }
    if (in_brackets) gs_lex_expect(lexer, "]");
    return location;
}

bool gs_is_narrow_register(const Decoder *decoder, Slice word) {
    const Name *name = gs_find_name(decoder, word, &(uint32_t){0});
    return name && name->kind == NAME_REGISTER && name->size < sizeof(uint64_t);
}

Operand gs_widen_constant_address(Decoder *decoder, Operand low) {
    const Image *image = decoder->code->image;
    uint64_t near = decoder->own_constant;
    for (uint32_t i = 0; !near && i < image->symbols.count; i++) {
        const Declaration *variable = image->symbols.items[i].variable;
        if (variable && variable->space == MOD_CONST) near = variable->address;
    }
    if (!near) return low;
    const Operand start = gs_constant_operand(decoder, near - bit_at(31));
    Operand past = gs_emit_helper(decoder, PTX_SUB, TYPE_U64, low, start);
    past =
        gs_emit_helper(decoder, PTX_AND, TYPE_B64, past, gs_constant_operand(decoder, UINT32_MAX));
    return gs_emit_helper(decoder, PTX_ADD, TYPE_U64, past, start);
}

void gs_decode_address(Decoder *decoder, Instruction *instruction) {
    Lexer inside = decoder->lexer;
    const bool is_short = instruction->form.space == MOD_CONST && gs_lex_accept(&inside, "[") &&
                          gs_is_narrow_register(decoder, inside.token);
    Location location = decode_location(decoder);
    gs_lex_accept(&decoder->lexer, ".unified");
    if (is_short) location.base = gs_widen_constant_address(decoder, location.base);
    if (instruction->form.space == MOD_NONE || location.space == MOD_FRAME)
        instruction->form.space = (uint8_t)location.space;
    instruction->offset = (int64_t)location.offset;
    APPEND(decoder->arena, decoder->sources, location.base);
}

void gs_reserve_sources(Decoder *decoder, uint32_t count) {
    const Operand zero = gs_constant_operand(decoder, 0);
    while (decoder->sources.count < count) APPEND(decoder->arena, decoder->sources, zero);
}

void gs_decode_into(Decoder *decoder, uint32_t place, uint32_t count, Type literal_type) {
    const uint32_t found = gs_decode_source(decoder, literal_type);
    if (found < count)
        gs_lex_fail(&decoder->lexer, "an operand needs %u elements, but has %u", count, found);
    decoder->sources.count -= found;
    for (uint32_t i = 0; i < count; i++)
        decoder->sources.items[place + i] = decoder->sources.items[decoder->sources.count + i];
}

void gs_decode_pointer_into(Decoder *decoder, uint32_t place) {
    Location location = decode_location(decoder);
    if (location.space == MOD_PARAM) location.offset += window_base(WINDOW_PARAMETERS);
    const Operand pointer = address_value(decoder, location);
    gs_reserve_sources(decoder, place + 1);
    decoder->sources.items[place] = pointer;
}

// Of each element of the vector of registers that comes next. Any other operand has one of 8 bytes.
static uint32_t element_bytes_ahead(const Decoder *decoder) {
    Lexer lexer = decoder->lexer;
    uint32_t number = 0;
    const bool is_list = gs_lex_accept(&lexer, "{");
    const Name *name = gs_find_name(decoder, lexer.token, &number);
    return name && name->kind == NAME_REGISTER && (is_list || name->width > 1)
               ? (uint32_t)name->size / name->width
               : (uint32_t)sizeof(uint64_t);
}

void gs_decode_binding(Decoder *decoder, Bindings *bindings, bool is_result, Type literal_type) {
    uint32_t number = 0;
    const Name *name = gs_find_name(decoder, decoder->lexer.token, &number);
    if (name && name->is_unsized)
        gs_lex_fail(&decoder->lexer, "an unsized array cannot be passed on");
    if (name && name->space == MOD_FRAME) {
        gs_lex_next(&decoder->lexer);
        APPEND(decoder->arena, *bindings,
               (Binding){true, .offset = (uint32_t)name->value, .size = (uint32_t)name->size});
        return;
    }
    const uint32_t size = element_bytes_ahead(decoder),
                   count = is_result ? gs_decode_result(decoder)
                                     : gs_decode_source(decoder, literal_type);
    const Operands *list = is_result ? &decoder->results : &decoder->sources;
    for (uint32_t i = 0; i < count; i++)
        APPEND(decoder->arena, *bindings,
               (Binding){.continues = i > 0,
                         .operand = list->items[list->count - count + i],
                         .size = size});
}
