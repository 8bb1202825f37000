// Fragments to and from memory: ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.
#include "ptx/run/fragment.h"
#include "ptx/run/locate.h"

static void locate_rows_slowly(Executor *executor, const Instruction *instruction, Spread *rows) {
    Places places;
    gs_locate_lanes(executor, instruction, TILE_ROW_BYTES, instruction->opcode == PTX_STMATRIX,
                    &places);
    *rows = (Spread){.bytes = executor->block->shared};
    FOR_EACH_BIT (lane, executor->mask) {
        const uintptr_t offset = (uintptr_t)places.bytes[lane] - (uintptr_t)executor->block->shared;
        if (offset >= executor->shared_end)
            gs_fault(executor, FAULT_ADDRESS, instruction, (uint32_t)lane,
                     "a row of '%s' is not in the block's shared memory",
                     gs_opcodes[instruction->opcode].name);
        rows->offsets[lane] = (uint32_t)offset;
    }
}

ALWAYS_INLINE void move_tiles(Executor *executor, const Instruction *instruction) {
    const MatrixUse *use = &instruction->matrix;
    Spread rows;
    gs_require_whole_warp(executor, instruction);
    executor->mask = (uint32_t)low_bits((uint64_t)use->tiles * TILE_ROWS);
    if (find_spread(executor, instruction, pointer_of(instruction), executor->mask, TILE_ROW_BYTES,
                    &rows) &&
        rows.space == SPACE_SHARED)
        show_spread(executor, instruction, &rows, executor->mask, TILE_ROW_BYTES, false);
    else
        locate_rows_slowly(executor, instruction, &rows);
    for (uint32_t tile = 0; tile < use->tiles; tile++) {
        const uint32_t *offsets = rows.offsets + (size_t)tile * TILE_ROWS;
        if (instruction->opcode == PTX_LDMATRIX) {
            read_tile(rows.bytes, offsets, use->is_transposed,
                      executor->registers + instruction->results[tile].offset);
            continue;
        }
        uint32_t turned[WARP_LANES];
        const uint32_t *words = source_words(executor, instruction, 1 + tile);
        if (use->is_transposed)
            read_tile((const uint8_t *)words, rows_of_plane, true, turned), words = turned;
        for (uint32_t row = 0; row < TILE_ROWS; row++)
            memcpy(rows.bytes + offsets[row], words + (size_t)4 * row, TILE_ROW_BYTES);
    }
    executor->writes += instruction->opcode == PTX_STMATRIX;
}
FAST_HANDLER(move_tiles, move_tiles(executor, instruction))

HANDLER(transpose_tile) {
    uint32_t turned[WARP_LANES];
    gs_require_whole_warp(executor, instruction);
    read_tile((const uint8_t *)source_words(executor, instruction, 0), rows_of_plane, true, turned);
    write_plane(executor, instruction->results[0].offset, turned);
}

// A matrix in memory: `count` rows, or columns if it is stored by columns.
typedef struct Lines {
    uint32_t count, bytes;
    uint64_t pitch;
    Located first;
} Lines;

static void note_accesses(Executor *executor, const Instruction *instruction, const Lines *lines) {
    const uint32_t width = min_u32(lines->bytes, WIDEST_ACCESS), per_line = lines->bytes / width;
    for (uint32_t piece = 0; piece < min_u32(lines->count * per_line,
                                             fragment_accesses(&instruction->matrix) * WARP_LANES);
         piece++) {
        Addresses *seen =
            &executor->effects[instruction->effects_at + piece / WARP_LANES].addresses;
        seen->mask = (uint32_t)low_bits(piece % WARP_LANES + 1);
        seen->space = (uint8_t)lines->first.space;
        seen->width = (uint8_t)width;
        seen->of_lane[piece % WARP_LANES] =
            lines->first.traced + piece / per_line * lines->pitch + piece % per_line * width;
    }
}

static Lines locate_lines(Executor *executor, const Instruction *instruction) {
    const MatrixUse *use = &instruction->matrix;
    const Dimensions size = dimensions_of(use, use->fragment);
    const uint32_t bits = type_bits(use->types[0]);
    Lines lines = {use->by_columns ? size.columns : size.rows,
                   (uint32_t)divide_up((use->by_columns ? size.rows : size.columns) * bits, 8),
                   (uint64_t)(uint32_t)source_value(executor, instruction, 1, 0) * bits / 8,
                   {0}};
    lines.first =
        gs_locate_own(executor, instruction, 0, instruction->form.space,
                      source_value(executor, instruction, 0, 0) + (uint64_t)instruction->offset,
                      (lines.count - 1) * lines.pitch + lines.bytes, type_bytes(use->types[0]));
    note_accesses(executor, instruction, &lines);
    return lines;
}

ALWAYS_INLINE void move_known(Executor *executor, const Instruction *instruction,
                              const Lines *lines, Type type) {
    const MatrixUse *use = &instruction->matrix;
    const uint32_t bits = type_bits(type), count = elements_per_register(type),
                   distinct = fragment_registers(use, use->fragment, type);
    const uint64_t row_step = use->by_columns ? bits : 8 * lines->pitch,
                   column_step = use->by_columns ? 8 * lines->pitch : bits;
    const Dimensions size = dimensions_of(use, use->fragment);
    const Cell next_lane = fragment_cell(size, use->fragment, count, 0, 1),
               next_group = fragment_cell(size, use->fragment, count, 0, 4);
    for (uint32_t index = 0; index < use->registers[use->fragment]; index++) {
        const Cell corner = fragment_cell(size, use->fragment, count, index % distinct, 0);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            uint64_t bit =
                (corner.row + lane % 4 * next_lane.row + lane / 4 * next_group.row) * row_step +
                (corner.column + lane % 4 * next_lane.column + lane / 4 * next_group.column) *
                    column_step;
            uint64_t value = instruction->result_count
                                 ? 0
                                 : source_value(executor, instruction, 2 + index, lane);
            for (uint32_t i = 0; i < count;
                 i++, bit += use->fragment == MATRIX_B ? row_step : column_step) {
                uint64_t element = value >> i * bits;
                if (instruction->result_count)
                    memcpy(&element, lines->first.bytes + bit / 8, type_bytes(type)),
                        value |= truncated(element >> bit % 8, type) << i * bits;
                else
                    memcpy(lines->first.bytes + bit / 8, &element, type_bytes(type));
            }
            if (instruction->result_count)
                set_result(executor, instruction->results[index], lane, value);
        }
    }
}

static Located line_at(const Lines *lines, uint32_t line) {
    Located place = lines->first;
    place.bytes += line * lines->pitch;
    place.traced += line * lines->pitch;
    return place;
}

// Global memory is reached line by line, so there the elements move through a packed copy.
HANDLER(move_fragment) {
    gs_require_whole_warp(executor, instruction);
    const Lines lines = locate_lines(executor, instruction);
    const bool is_global = lines.first.space == SPACE_GLOBAL,
               stores = instruction->opcode == PTX_WMMA_STORE;
    uint8_t copy[MOST_FRAGMENT_ACCESSES * WARP_LANES * WIDEST_ACCESS];
    const Lines packed =
        is_global ? (Lines){lines.count, lines.bytes, lines.bytes, {.bytes = copy}} : lines;
    for (uint32_t i = 0; is_global && !stores && i < lines.count; i++)
        memcpy(copy + i * lines.bytes, gs_read_span(executor, line_at(&lines, i), lines.bytes),
               lines.bytes);
    WITH_KNOWN_TYPE(instruction->matrix.types[0],
                    move_known(executor, instruction, &packed, known));
    for (uint32_t i = 0; is_global && stores && i < lines.count; i++)
        gs_write_span(executor, line_at(&lines, i), copy + i * lines.bytes, lines.bytes, (Form){0});
    executor->writes += stores;
}
