// The words and operands of matrix instructions.
#include "ptx/parse/decoder.h"

#include <stdlib.h>

static bool add_shape(MatrixUse *use, Slice word) {
    uint16_t *const sizes[] = {&use->m, &use->n, &use->k};
    char *at = (char *)word.text;
    for (uint32_t i = 0; i < 3 && at < word.text + word.length && *at == "mnk"[i]; i++)
        *sizes[i] = (uint16_t)min_u64(strtoul(at + 1, &at, 10), UINT16_MAX);
    return at == word.text + word.length;
}

bool gs_is_matrix_shape(Slice word) {
    return word.length >= 4 && add_shape(&(MatrixUse){0}, word);
}

bool gs_matrix_add_word(MatrixUse *use, Slice word) {
    if (gs_type_named(word) && use->type_count < MATRIX_COUNT)
        use->types[use->type_count++] = (uint8_t)gs_type_named(word);
    else if (gs_list_has(" row col ", word))
        use->by_columns |= (uint8_t)((word.text[0] == 'c') << (use->layout_count++ & 1));
    else if (gs_list_has(" a b c d ", word))
        use->fragment = (uint8_t)((word.text[0] - 'a' + 1) % MATRIX_COUNT);
    else if (gs_list_has(" x1 x2 x4 ", word))
        use->tiles = (uint8_t)(word.text[1] - '0');
    else if (gs_list_has(" sp sp::ordered_metadata ", word))
        use->is_sparse = true;
    else if (gs_slice_is(word, "trans"))
        use->is_transposed = true;
    else
        return gs_is_matrix_shape(word) ? add_shape(use, word) : gs_list_has(" sync popc ", word);
    return true;
}

static void require(Decoder *decoder, bool holds, const char *problem) {
    if (!holds) gs_lex_fail(&decoder->lexer, "the matrix instruction %s", problem);
}

static bool is_among(uint32_t size, uint32_t least, uint32_t most) {
    return count_bits(size) == 1 && size >= least && size <= most;
}

static void check_shape(Decoder *decoder, const MatrixUse *use, bool is_async) {
    const bool has_rows =
        is_async ? use->m == WARPGROUP_ROWS
                 : is_among(use->m, 8, 32) && is_among(use->n, 8, 32) && use->m * use->n <= 256;
    require(decoder,
            has_rows && use->n && use->n % 8 == 0 && use->n <= 256 && is_among(use->k, 4, 256),
            "has a shape that sm_90 lacks");
}

static bool can_hold_sums(Type type) {
    return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64 || type == TYPE_S32;
}

static void check_product(Decoder *decoder, MatrixUse *use, Opcode opcode) {
    uint8_t *types = use->types;
    // wmma names only D's and C's types if A and B are f16, and wgmma's C is its D.
    if (opcode == PTX_WMMA_MMA && use->type_count == 2)
        types[MATRIX_C] = types[1], types[MATRIX_A] = types[MATRIX_B] = TYPE_F16;
    if (opcode == PTX_WGMMA) types[MATRIX_C] = types[MATRIX_D];
    check_shape(decoder, use, opcode == PTX_WGMMA);
    const uint32_t bits = type_bits(types[MATRIX_A]), row_bits = stored_depth(use) * bits;
    bool agree = types[MATRIX_C] && types[MATRIX_B] && bits == type_bits(types[MATRIX_B]) &&
                 can_hold_sums(types[MATRIX_D]) && can_hold_sums(types[MATRIX_C]);
    for (Matrix matrix = 0; matrix < MATRIX_COUNT; matrix++)
        agree &= is_float(types[matrix]) == is_float(types[0]) &&
                 (types[matrix] == TYPE_F64) == (types[0] == TYPE_F64);
    const bool fits = opcode == PTX_WGMMA   ? row_bits == 256
                      : is_in_quarters(use) ? opcode == PTX_MMA && use->m == 8 && use->n == 8
                      : bits == 64          ? use->k <= 16 && use->n == 8
                                            : row_bits == 128 || row_bits == 256;
    require(
        decoder,
        agree && fits &&
            (!use->is_sparse || (warp_rows(use) == 16 && bits >= 4 && bits <= 32 && use->k > 4)),
        "has types that do not go with each other, or with its shape");
}

// wmma's f16 fragments of A and B hold the matrix more than once.
static void decode_fragment(Decoder *decoder, MatrixUse *use, Matrix matrix, Type type,
                            bool is_result) {
    const uint32_t needed = fragment_registers(use, matrix, type);
    const uint32_t found = is_result ? gs_decode_result(decoder) : gs_decode_source(decoder, type);
    if (!needed || (found != needed && !(type == TYPE_F16 && found == 8 && needed < 8 &&
                                         matrix != MATRIX_C && matrix != MATRIX_D)))
        gs_lex_fail(&decoder->lexer, "matrix %c needs %u registers, not %u", "DABC"[matrix], needed,
                    found);
    use->registers[matrix] = (uint8_t)found;
}

static void decode_next(Decoder *decoder, uint32_t place) {
    gs_lex_expect(&decoder->lexer, ",");
    gs_decode_into(decoder, place, 1, TYPE_U64);
}

static void decode_sparsity(Decoder *decoder, const MatrixUse *use) {
    if (!use->is_sparse) return;
    decode_next(decoder, PRODUCT_METADATA);
    decode_next(decoder, PRODUCT_SELECTOR);
}

static void decode_async_product(Decoder *decoder, MatrixUse *use) {
    gs_lex_expect(&decoder->lexer, ",");
    if (gs_lex_at(&decoder->lexer, "{"))
        decode_fragment(decoder, use, MATRIX_A, use->types[MATRIX_A], false);
    else
        gs_decode_into(decoder, PRODUCT_A_DESCRIPTOR, 1, TYPE_U64);
    decode_next(decoder, PRODUCT_B_DESCRIPTOR);
    decode_sparsity(decoder, use);
    decode_next(decoder, PRODUCT_KEEPS_D);
    for (uint32_t i = 0; i < 2 && is_float(use->types[MATRIX_A]); i++)
        decode_next(decoder, PRODUCT_SIGNS + i);
    for (uint32_t i = use->registers[MATRIX_A] != 0; i < 2 && type_bits(use->types[MATRIX_A]) == 16;
         i++)
        decode_next(decoder, PRODUCT_TRANSPOSES + i);
    for (uint32_t i = 0; i < decoder->results.count; i++)
        APPEND(decoder->arena, decoder->sources, decoder->results.items[i]);
    use->registers[MATRIX_C] = use->registers[MATRIX_D];
}

static void decode_product(Decoder *decoder, MatrixUse *use, Opcode opcode) {
    check_product(decoder, use, opcode);
    gs_reserve_sources(decoder, PRODUCT_REGISTERS);
    decode_fragment(decoder, use, MATRIX_D, use->types[MATRIX_D], true);
    if (opcode == PTX_WGMMA) {
        decode_async_product(decoder, use);
        return;
    }
    for (Matrix matrix = MATRIX_A; matrix < MATRIX_COUNT; matrix++) {
        gs_lex_expect(&decoder->lexer, ",");
        decode_fragment(decoder, use, matrix, use->types[matrix], false);
    }
    decode_sparsity(decoder, use);
}

// The sources are the address, the stride, and any registers to store.
static void decode_fragment_move(Decoder *decoder, Instruction *instruction) {
    MatrixUse *use = &instruction->matrix;
    const bool loads = instruction->opcode == PTX_WMMA_LOAD;
    check_shape(decoder, use, false);
    const Dimensions size = dimensions_of(use, use->fragment);
    const uint32_t row_length = use->by_columns ? size.rows : size.columns;
    require(decoder, use->type_count == 1 && fragment_accesses(use) <= MOST_FRAGMENT_ACCESSES,
            "needs one type, which goes with its shape");
    if (loads)
        decode_fragment(decoder, use, use->fragment, use->types[0], true),
            gs_lex_expect(&decoder->lexer, ",");
    gs_decode_address(decoder, instruction);
    const Operand dense = gs_constant_operand(decoder, row_length);
    APPEND(decoder->arena, decoder->sources, dense);
    if (!loads)
        gs_lex_expect(&decoder->lexer, ","),
            decode_fragment(decoder, use, use->fragment, use->types[0], false);
    if (gs_lex_at(&decoder->lexer, ",")) decode_next(decoder, 1);
}

static void decode_tile_move(Decoder *decoder, Instruction *instruction) {
    const bool loads = instruction->opcode == PTX_LDMATRIX;
    uint32_t count = 0;
    if (loads) count = gs_decode_result(decoder), gs_lex_expect(&decoder->lexer, ",");
    gs_decode_address(decoder, instruction);
    if (!loads) gs_lex_expect(&decoder->lexer, ","), count = gs_decode_source(decoder, TYPE_B32);
    require(decoder, count == instruction->matrix.tiles,
            "needs a register for each of its .x1, .x2 or .x4 tiles");
}

void gs_decode_matrix_operands(Decoder *decoder, Instruction *instruction) {
    if (multiplies_matrices(instruction))
        decode_product(decoder, &instruction->matrix, instruction->opcode);
    else if (instruction->opcode == PTX_LDMATRIX || instruction->opcode == PTX_STMATRIX)
        decode_tile_move(decoder, instruction);
    else
        decode_fragment_move(decoder, instruction);
}
