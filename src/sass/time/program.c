// Lays a kernel's operations out by address, a segment for each basic block.
#include "lower/source_text.h"
#include "sass/time/timing.h"

#include <stdlib.h>

enum { FURTHEST_GUARD = 16, SERVICE_CELL = 0 };

typedef struct Layout {
    Lowered *lowered;
    const Code *code;
    Arena *arena, scratch;
    SourceTexts sources;
    VECTOR(const Instruction *) mains, of_operations;
    uint32_t next_main;

    // Of the block in hand.
    Version *version;
    Scoreboards scoreboards;
    uint16_t
        cells[FIRST_TEMPORARY]; // that each register's last result is in, or 0 if it is counted
} Layout;

static bool has(const RegisterList *list, uint32_t name) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == name) return true;
    return false;
}

// A predicate takes longer to guard an instruction than to be its operand.
static bool gives_guard(const Layout *layout, const Decoded *decoded) {
    for (uint32_t i = layout->next_main;
         i < min_u32(layout->mains.count, layout->next_main + FURTHEST_GUARD); i++) {
        const Decoded *reader = decoded_of(layout->mains.items[i]);
        if (reader->guard && has(&decoded->writes, reader->guard)) return true;
        for (uint32_t r = 0; r < decoded->writes.count; r++)
            if (has(&reader->reads, decoded->writes.items[r]) ||
                has(&reader->writes, decoded->writes.items[r]))
                return false;
    }
    return false;
}

static void add_source(Layout *layout, Operation *operation, uint32_t cell) {
    Program *program = &layout->lowered->program;
    const uint16_t *sources =
        program->cells.items + operation->first_cell + operation->result_count;
    for (uint32_t i = 0; i < operation->source_count; i++)
        if (sources[i] == cell) return;
    if (operation->source_count == MAX_OPERATION_CELLS) return;
    APPEND(layout->arena, program->cells, (uint16_t)cell);
    operation->source_count++;
}

static void add_sources(Layout *layout, Operation *operation, const Decoded *decoded) {
    const CellSet awaited = gs_pass_instruction(&layout->scoreboards, decoded);
    for (uint32_t word = 0; word < COUNT_OF(awaited.words); word++)
        FOR_EACH_BIT (bit, awaited.words[word])
            add_source(layout, operation, FIRST_COUNTED_CELL + 64 * word + (uint32_t)bit);
    for (uint32_t i = 0; i <= decoded->reads.count; i++) {
        const uint32_t cell =
            layout->cells[i < decoded->reads.count ? decoded->reads.items[i] : decoded->guard];
        if (cell) add_source(layout, operation, cell);
    }
}

// All of an instruction's results share a cell. Those of wgmma are waited for as a group.
static uint32_t result_cell(const Instruction *main) {
    const Decoded *decoded = decoded_of(main);
    if (is_counted(decoded)) return FIRST_COUNTED_CELL + decoded->counted_before % COUNTED_CELLS;
    return decoded->writes.count && main->opcode != PTX_WGMMA && !is_control(main)
               ? decoded->writes.items[0]
               : 0;
}

// A pair of registers is cached by its first.
static bool is_reused(const Decoded *before, uint32_t name, bool is_pair) {
    for (size_t i = 0; before && i < COUNT_OF(before->reused); i++)
        if (before->reused[i] == name || (is_pair && before->reused[i] + 1U == name)) return true;
    return false;
}

static uint8_t reads_of(const Layout *layout, const Decoded *decoded, bool has_pairs) {
    const Decoded *before =
        layout->next_main > 1 ? decoded_of(layout->mains.items[layout->next_main - 2]) : NULL;
    uint32_t all[2] = {0}, uncached[2] = {0};
    for (uint32_t i = 0; i < decoded->reads.count; i++) {
        const uint32_t name = decoded->reads.items[i], bank = (name - FIRST_R) % 2;
        if (name < FIRST_R || name >= FIRST_UR ||
            has(&(RegisterList){decoded->reads.items, .count = i}, name))
            continue;
        all[bank]++;
        uncached[bank] += !is_reused(before, name, has_pairs);
    }
    return bank_reads(all, uncached);
}

static void list_line(Layout *layout, const Instruction *main) {
    const Decoded *decoded = decoded_of(main);
    const Module *module = layout->code->routines.items[0].function->module;
    ListedLine line = {main->line, .ptx = gs_listed_text(decoded->ptx),
                       .machine = decoded->shown.text, .address = decoded->shown.address};
    if (main->source_line)
        gs_list_source(&layout->sources, &line, module->files.items[main->source_file].path,
                       main->source_line);
    APPEND(layout->arena, layout->lowered->program.listing, line);
}

static void add_operation(Layout *layout, const Instruction *main, Operation operation) {
    operation.flags |= OP_MACHINE_CODE;
    operation.ptx_line = main->line;
    APPEND(layout->arena, layout->lowered->program.operations, operation);
    APPEND(layout->arena, layout->of_operations, main);
    list_line(layout, main);
}

static void add_instruction(Layout *layout, const Instruction *main) {
    Program *program = &layout->lowered->program;
    const Decoded *decoded = decoded_of(main);
    Operation operations[MOST_OPERATIONS_EACH];
    const uint32_t count = gs_operations_of(layout->code, main, operations),
                   result = result_cell(main);
    // A builtin's call waits for its turn, which is an atomic.
    const bool takes_turn = main->opcode == PTX_CALL && count > 1;
    layout->next_main++;
    for (Operation *operation = operations; operation < operations + count; operation++) {
        const bool is_first = operation == operations;
        operation->first_cell = program->cells.count;
        operation->result_count = is_first && (result || takes_turn);
        if (operation->result_count)
            APPEND(layout->arena, program->cells, (uint16_t)(takes_turn ? SERVICE_CELL : result));
        if (is_first) add_sources(layout, operation, decoded);
        if (takes_turn && !is_first) add_source(layout, operation, SERVICE_CELL);
        if (result && !is_counted(decoded) && kind_has(operation->kind, KIND_ARITHMETIC) &&
            gives_guard(layout, decoded))
            operation->flags |= OP_GUARD;
        // The others read their operands when the banks are free.
        if (kind_has(operation->kind, KIND_USES_BANKS))
            operation->reads = reads_of(layout, decoded, operation->kind == OP_FP64);
        operation->stall = (uint8_t)max_u32(decoded->bits.stall, decoded->bits.yields ? 2 : 1);
        add_operation(layout, main, *operation);
        const Payload payload = gs_operation_info[operation->kind].payload;
        if (payload)
            APPEND(layout->arena, layout->version->payloads,
                   (PayloadSource){main->effects_at, main->stretch, .payload = (uint8_t)payload,
                                   .flags = (uint8_t)operation->flags});
    }
    for (uint32_t i = 0; i < decoded->writes.count; i++)
        layout->cells[decoded->writes.items[i]] =
            (uint16_t)(result < FIRST_COUNTED_CELL ? result : 0);
}

static void add_block(Layout *layout, uint32_t number) {
    Lowered *lowered = layout->lowered;
    Program *program = &lowered->program;
    const BasicBlock *block = &layout->code->blocks.items[number];
    const uint32_t first = program->operations.count;
    lowered->region_of_block[number] = lowered->regions.count;
    APPEND(layout->arena, lowered->regions, (Region){.first_block = number, .last_block = number});
    Version *version = layout->version = LAST(lowered->regions).versions;
    for (uint32_t name = FIRST_R; name < FIRST_TEMPORARY; name++)
        layout->cells[name] = (uint16_t)name;
    for (const Instruction *instruction = block->first; instruction < block->end; instruction++) {
        if (instruction->is_free) continue;
        add_instruction(layout, instruction);
        lowered->costs[number].operations++;
    }
    lowered->costs[number].ends_in_jump =
        block->control && !block->control->is_free && !is_barrier(block->control);
    version->operations = program->operations.count - first;
    version->segment = version->operations ? program->segments.count : NOT_FOUND;
    if (version->operations)
        APPEND(layout->arena, program->segments, (Segment){first, version->operations});
}

static void add_late_arrivals(Layout *layout) {
    Program *program = &layout->lowered->program;
    layout->lowered->late_arrivals = program->segments.count;
    for (uint32_t i = 0; i < layout->mains.count; i++) {
        const Instruction *main = layout->mains.items[i];
        if (!is_barrier(main) && main->opcode != PTX_CLUSTER_ARRIVE) continue;
        for (uint32_t goes_on = 0; goes_on < 2; goes_on++) {
            APPEND(layout->arena, program->segments, (Segment){program->operations.count, 1});
            add_operation(layout, main,
                          (Operation){OP_BARRIER, goes_on ? OP_ARRIVE_ONLY : 0,
                                      .first_cell = program->cells.count});
        }
        return;
    }
}

static void lay_out(void *context) {
    Layout *layout = context;
    Lowered *lowered = layout->lowered;
    const Code *code = layout->code;
    const Entry *entries = machine_code_of(code)->entries;
    const Scoreboards *starts =
        gs_find_scoreboards(code, gs_arena_beside(&layout->scratch, layout->arena));
    lowered->region_of_block = NEW(layout->arena, uint32_t, code->blocks.count);
    lowered->costs = NEW(layout->arena, BlockCost, code->blocks.count);
    lowered->program.cell_count = FIRST_COUNTED_CELL + COUNTED_CELLS;
    for (uint32_t i = 0; i < code->blocks.count; i++) {
        const BasicBlock *block = &code->blocks.items[entries[i].block];
        for (const Instruction *instruction = block->first; instruction < block->end; instruction++)
            if (!instruction->is_free) APPEND(&layout->scratch, layout->mains, instruction);
    }
    for (uint32_t i = 0; i < code->blocks.count; i++) {
        layout->scoreboards = starts[entries[i].block];
        add_block(layout, entries[i].block);
    }
    add_late_arrivals(layout);
    lowered->instructions = layout->of_operations.items;
}

bool gs_time_machine_code(Lowered *lowered, const Code *code, gsim_error *error) {
    Layout layout = {lowered, code, &lowered->arena, .sources.arena = &lowered->arena};
    const bool is_laid_out = gs_arena_try(&lowered->arena, error, lay_out, &layout);
    gs_arena_free(&layout.scratch);
    return is_laid_out;
}
