// Textures and surfaces.
#include "sass/decode/translator.h"

// A lookup's arguments, in order, lie in two runs of registers.
typedef struct Arguments {
    const Term *runs[2];
    uint32_t in_first, taken;
} Arguments;

static Operand next_argument(Translator *t, Arguments *arguments) {
    const uint32_t index = arguments->taken++;
    const bool is_second = index >= arguments->in_first;
    require(t, arguments->runs[is_second]);
    return gs_word_of(t, arguments->runs[is_second],
                      is_second ? index - arguments->in_first : index);
}

static Operand field_of_word(Translator *t, Type type, Operand word, uint32_t start,
                             uint32_t bits) {
    return gs_derive(t, LIKE(BFE, .type = (uint8_t)type),
                     LIST(word, gs_constant(t, start), gs_constant(t, bits)));
}

static void clear(Translator *t, Operand *sources) {
    for (uint32_t i = 0; i < TEXTURE_SOURCES; i++) sources[i] = gs_constant(t, 0);
}

// On sm_90 the handle is in a uniform register. Before, two numbers name its bank and its word.
static Operand take_handle(Translator *t) {
    if (is_next(t, TERM_REGISTER)) {
        const Operand handle = gs_source(t);
        require(t, !is_next(t, TERM_INTEGER) || !gs_next_integer(t));
        return handle;
    }
    const uint32_t bank = gs_next_integer(t);
    require(t, bank < CONSTANT_BANKS);
    return gs_bank_word(t, bank, 4 * (int64_t)gs_next_integer(t));
}

static const Term *take_run(Translator *t) {
    const Term *term = &t->parsed.terms[t->next_term];
    return term->kind == TERM_REGISTER && term->name < FIRST_UR ? gs_next(t, TERM_REGISTER) : NULL;
}

static TextureUse take_geometry(Translator *t) {
    const Slice word = gs_next(t, TERM_WORD)->word;
    require(t, gs_list_has(" 1D 2D 3D CUBE ARRAY_1D ARRAY_2D ARRAY_CUBE ", word));
    const bool is_cube = word.text[word.length - 1] == 'E';
    return (TextureUse){is_cube ? 3 : (uint8_t)(word.text[word.length - 2] - '0'),
                        word.text[0] == 'A', .is_cube = is_cube};
}

// The channels that a mask names go to the second register operand, and from the third to the
// first.
static void place_channels(Translator *t, const Term *upper, const Term *lower, Operand *channels) {
    const uint32_t mask = is_next(t, TERM_INTEGER) ? gs_next_integer(t) : 15;
    for (uint32_t channel = 0, count = 0; channel < 4; channel++) {
        const bool is_wanted = mask >> channel & 1;
        channels[channel] = is_wanted ? gs_result_at(t, count < 2 ? lower : upper, count % 2)
                                      : gs_register(t, REG_SINK);
        count += is_wanted;
    }
}

static void unpack_offsets(Translator *t, const Instruction *lookup, Operand packed, uint32_t start,
                           Operand *sources) {
    const bool gathers = lookup->opcode == PTX_TLD4;
    for (uint32_t axis = 0; axis < lookup->texture.axes; axis++)
        sources[TEXTURE_OFFSETS + axis] =
            field_of_word(t, TYPE_S32, packed, start + axis * (gathers ? 8 : 4), gathers ? 6 : 4);
}

typedef struct TextureOptions {
    bool has_handle, has_offsets, is_spread;
} TextureOptions;

// Layer and coordinates; then handle, level and offsets. .SCR spreads them over the two runs.
static void take_arguments(Translator *t, const Instruction *lookup, TextureOptions options,
                           Arguments arguments, Operand *sources) {
    const TextureUse use = lookup->texture;
    const uint32_t places = (uint32_t)use.axes + use.is_layered,
                   count = places + options.has_handle + use.level + options.has_offsets;
    arguments.in_first = options.is_spread ? (count + 1) / 2 : places;
    if (use.is_layered) sources[TEXTURE_LAYER] = next_argument(t, &arguments);
    for (uint32_t axis = 0; axis < use.axes; axis++)
        sources[TEXTURE_COORDINATES + axis] = next_argument(t, &arguments);
    if (options.has_handle) sources[TEXTURE_HANDLE] = next_argument(t, &arguments);
    if (use.level) sources[TEXTURE_DETAIL] = next_argument(t, &arguments);
    if (options.has_offsets) unpack_offsets(t, lookup, next_argument(t, &arguments), 0, sources);
}

// Handle, coordinates, and a word of layer and offsets; then the two gradients, axis by axis.
static void take_gradients(Translator *t, const Instruction *lookup, TextureOptions options,
                           Arguments arguments, Operand *sources) {
    const TextureUse use = lookup->texture;
    const bool has_word = use.is_layered || options.has_offsets;
    arguments.in_first = (uint32_t)options.has_handle + use.axes + has_word;
    if (options.has_handle) sources[TEXTURE_HANDLE] = next_argument(t, &arguments);
    for (uint32_t axis = 0; axis < use.axes; axis++)
        sources[TEXTURE_COORDINATES + axis] = next_argument(t, &arguments);
    const Operand word = has_word ? next_argument(t, &arguments) : gs_constant(t, 0);
    if (use.is_layered) sources[TEXTURE_LAYER] = field_of_word(t, TYPE_U32, word, 0, 16);
    if (options.has_offsets) unpack_offsets(t, lookup, word, 16, sources);
    for (uint32_t i = 0; i < 2U * use.axes; i++)
        sources[TEXTURE_DETAIL + i % 2 * 3 + i / 2] = next_argument(t, &arguments);
}

// The predicate says that a texel is not resident.
TRANSLATOR(texture) {
    const bool gathers = gs_is_named(t, "TLD4"), has_gradients = gs_is_named(t, "TXD");
    Instruction lookup = {
        .opcode = gathers ? PTX_TLD4 : PTX_TEX,
        .form = {TYPE_B32, gs_is_named(t, "TLD") ? TYPE_S32 : TYPE_F32, .vector = MOD_V4}};
    const uint32_t letter = gathers ? gs_take_one_of(t, " R G B A ") : 1;
    const TextureOptions options = {gs_take(t, "B"), gs_take(t, "AOFFI"), gs_take(t, "SCR")};
    const Operand is_absent = gs_optional_predicate_result(t);
    const Term *upper = gs_next(t, TERM_REGISTER), *lower = gs_next(t, TERM_REGISTER),
               *first = take_run(t);
    const Arguments arguments = {.runs = {first, take_run(t)}};
    Operand sources[TEXTURE_SOURCES], channels[4];
    clear(t, sources);
    if (!options.has_handle) sources[TEXTURE_HANDLE] = take_handle(t);
    lookup.texture = take_geometry(t);
    lookup.texture.letter = (uint8_t)(letter - 1);
    lookup.texture.level = has_gradients                       ? LEVEL_BY_GRADIENTS
                           : gs_take_one_of(t, " LL LZ ") == 1 ? LEVEL_GIVEN
                                                               : LEVEL_BASE;
    require(t, letter);
    (has_gradients ? take_gradients : take_arguments)(t, &lookup, options, arguments, sources);
    place_channels(t, upper, lower, channels);
    gs_emit(t, lookup, (OperandList){channels, 4}, (OperandList){sources, TEXTURE_SOURCES});
    if (is_absent.id)
        gs_emit(t, LIKE(MOV, .type = TYPE_B32), LIST(is_absent), LIST(gs_constant(t, 0)));
}

TRANSLATOR(query_texture) {
    static const TextureQuery queries[] = {QUERY_WIDTH, QUERY_HEIGHT, QUERY_DEPTH, QUERY_LEVELS};
    const bool has_handle = gs_take(t, "B");
    const Term *upper = gs_next(t, TERM_REGISTER), *lower = gs_next(t, TERM_REGISTER),
               *run = gs_next(t, TERM_REGISTER);
    require(t, gs_slice_is(gs_next(t, TERM_WORD)->word, "TEX_HEADER_DIMENSION"));
    Operand sources[TEXTURE_SOURCES], channels[4];
    clear(t, sources);
    const Instruction copy = LIKE(MOV, .type = TYPE_B32);
    sources[TEXTURE_HANDLE] =
        gs_derive(t, copy, LIST(has_handle ? gs_word_of(t, run, 0) : take_handle(t)));
    sources[TEXTURE_DETAIL] = gs_derive(t, copy, LIST(gs_word_of(t, run, has_handle)));
    place_channels(t, upper, lower, channels);
    for (uint32_t i = 0; i < 4; i++)
        if (channels[i].id)
            gs_emit(t, (Instruction){.opcode = PTX_TXQ, .texture.query = (uint8_t)queries[i]},
                    LIST(channels[i]), (OperandList){sources, TEXTURE_SOURCES});
}

// .D.BA counts bytes along a row. The others count texels, and .P names the channels that it
// writes.
static Instruction take_surface_access(Translator *t, Opcode opcode) {
    const uint32_t geometry = gs_take_one_of(t, " 1D 2D 3D 1D_ARRAY 2D_ARRAY "),
                   kind = gs_take_one_of(t, " D P ");
    const bool is_formatted = kind == 2;
    require(t, geometry && kind);
    Instruction access = {.opcode = (uint8_t)opcode,
                          .texture = {(uint8_t)((geometry - 1) % 3 + 1), geometry > 3,
                                      .bounds = gs_take(t, "TRAP")  ? BOUNDS_TRAP
                                                : gs_take(t, "IGN") ? BOUNDS_ZERO
                                                                    : BOUNDS_CLAMP,
                                      .letter = gs_take(t, "BA") ? LETTER_B : LETTER_P}};
    if (opcode == PTX_SURED) {
        access.form = gs_take_update(t);
        require(t,
                access.form.operation && !access.form.vector && type_bits(access.form.type) <= 64);
        return access;
    }
    const uint32_t width = is_formatted ? (gs_take(t, "R")    ? 0
                                           : gs_take(t, "RG") ? 1
                                                              : 2)
                                        : gs_take_one_of(t, " 64 128 ");
    access.form =
        (Form){(uint8_t)gs_take_type(t, TYPE_B32), .vector = vector_of_length(1U << width)};
    require(t, type_bits(access.form.type) <= 32 && !is_signed(access.form.type) &&
                   (opcode == PTX_SUST || !is_formatted));
    return access;
}

TRANSLATOR(surface) {
    const bool loads = gs_is_named(t, "SULD");
    const Instruction access = take_surface_access(t, loads                    ? PTX_SULD
                                                      : gs_is_named(t, "SUST") ? PTX_SUST
                                                                               : PTX_SURED);
    const Term *data = loads ? gs_next(t, TERM_REGISTER) : NULL,
               place = {TERM_REGISTER, .name = gs_next(t, TERM_ADDRESS)->name};
    if (!loads) data = gs_next(t, TERM_REGISTER);
    Operand sources[TEXTURE_SOURCES], results[4];
    clear(t, sources);
    sources[TEXTURE_HANDLE] = take_handle(t);
    for (uint32_t axis = 0; axis < access.texture.axes; axis++)
        sources[TEXTURE_COORDINATES + axis] = gs_word_of(t, &place, axis);
    if (access.texture.is_layered)
        sources[TEXTURE_LAYER] = gs_word_of(t, &place, access.texture.axes);
    for (uint32_t i = 0; i < vector_length(access.form); i++) {
        if (loads)
            results[i] = gs_result_at(t, data, i);
        else
            sources[TEXTURE_VALUES + i] =
                type_bits(access.form.type) == 64 ? gs_joined(t, data, 0) : gs_word_of(t, data, i);
    }
    gs_emit(t, access, (OperandList){results, loads ? vector_length(access.form) : 0},
            (OperandList){sources, TEXTURE_SOURCES});
}
