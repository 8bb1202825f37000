// Gives registers their places in a warp's storage. Compilers declare thousands, but few hold a
// value at once. The others share places, so that a warp is small and stays in the host's cache.
#include "ptx/parse/decoder.h"
#include "ptx/parse/lives.h"

typedef VECTOR(uint32_t) Numbers;

typedef struct Placer {
    Code *code;
    Arena *arena;
    Life *lives;
    uint32_t *offsets;          // per register, 0 until it has a place
    Numbers *starting, *ending; // per block: the registers that span blocks
    Numbers spare;              // offsets
} Placer;

static uint32_t new_offset(Code *code) {
    return (code->words_per_warp += WIDE_WORDS) - WIDE_WORDS;
}

static uint32_t offset_of(Placer *placer, uint32_t id) {
    if (!placer->offsets[id])
        placer->offsets[id] = placer->lives[id].span != SPAN_ALWAYS && placer->spare.count
                                  ? placer->spare.items[--placer->spare.count]
                                  : new_offset(placer->code);
    return placer->offsets[id];
}

static void place(Placer *placer, Operand *operand) {
    if (operand->is_constant || operand->id == REG_SINK) return;
    operand->offset = offset_of(placer, operand->id);
    operand->upper = operand->offset + WARP_LANES;
}

static void release(Placer *placer, const Instruction *instruction, Operand operand) {
    if (operand.is_constant) return;
    Life *life = &placer->lives[operand.id];
    if (life->span != SPAN_INSTRUCTIONS || life->last_use != instruction) return;
    life->last_use = NULL;
    APPEND(placer->arena, placer->spare, placer->offsets[operand.id]);
}

static void place_bindings(Placer *placer, const Bindings *bindings) {
    for (uint32_t i = 0; i < bindings->count; i++) place(placer, &bindings->items[i].operand);
}

static void place_instruction(Placer *placer, Instruction *instruction) {
    if (instruction->is_guarded) place(placer, &instruction->guard);
    for (uint32_t i = 0; i < instruction->source_count; i++)
        place(placer, &instruction->sources[i]);
    for (uint32_t i = 0; i < instruction->result_count; i++)
        place(placer, &instruction->results[i]);
    if (instruction->opcode == PTX_CALL) {
        place_bindings(placer, &placer->code->calls.items[instruction->call].arguments);
        place_bindings(placer, &placer->code->calls.items[instruction->call].results);
    }
    if (instruction->is_guarded) release(placer, instruction, instruction->guard);
    for (uint32_t i = 0; i < instruction->source_count; i++)
        release(placer, instruction, instruction->sources[i]);
    for (uint32_t i = 0; i < instruction->result_count; i++)
        release(placer, instruction, instruction->results[i]);
}

static void place_block(Placer *placer, uint32_t number) {
    const BasicBlock *block = &placer->code->blocks.items[number];
    const Numbers *starting = &placer->starting[number], *ending = &placer->ending[number];
    for (uint32_t i = 0; i < starting->count; i++) offset_of(placer, starting->items[i]);
    for (Instruction *instruction = block->first; instruction < block->end; instruction++)
        place_instruction(placer, instruction);
    for (uint32_t i = 0; i < ending->count; i++)
        APPEND(placer->arena, placer->spare, placer->offsets[ending->items[i]]);
}

static void place_routine(Placer *placer, Routine *routine) {
    Code *code = placer->code;
    routine->first_offset = code->words_per_warp;
    placer->spare.count = 0;
    place(placer, &routine->frame);
    place_bindings(placer, &routine->parameters);
    place_bindings(placer, &routine->results);
    for (const BasicBlock *block = &code->blocks.items[routine->first_block];
         block <= &LAST(code->blocks) && &code->routines.items[block->routine] == routine; block++)
        place_block(placer, (uint32_t)(block - code->blocks.items));
    routine->offset_end = code->words_per_warp;
}

static void count_read(Code *code, Operand operand) {
    if (!operand.is_constant) code->registers[operand.id].reads++;
}

// A call reads and writes them unseen.
static void count_bindings(Code *code, const Bindings *bindings) {
    for (uint32_t i = 0; i < bindings->count; i++) {
        const Operand operand = bindings->items[i].operand;
        if (operand.is_constant) continue;
        code->registers[operand.id].reads += 2;
        code->registers[operand.id].writes += 2;
    }
}

void gs_count_register_uses(Code *code) {
    code->registers = NEW(&code->arena, Register, code->register_count);
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        if (instruction->is_guarded) count_read(code, instruction->guard);
        for (uint32_t i = 0; i < instruction->source_count; i++)
            count_read(code, instruction->sources[i]);
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            code->registers[instruction->results[i].id].writes++;
            code->registers[instruction->results[i].id].writer = instruction;
        }
    }
    for (const Routine *routine = code->routines.items; routine <= &LAST(code->routines);
         routine++) {
        count_bindings(code, &routine->parameters);
        count_bindings(code, &routine->results);
    }
    FOR_EACH_INSTRUCTION (code, block, instruction)
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            const uint32_t id = instruction->results[i].id;
            instruction->result_is_read |= id != REG_SINK && code->registers[id].reads;
        }
}

uint32_t *gs_spread_constants(const Code *code, Arena *arena) {
    uint32_t *planes = NEW_PADDED(arena, uint32_t, (size_t)code->constants.count * WIDE_WORDS);
    for (uint32_t id = 0; id < code->constants.count; id++)
        fill_planes(planes, constant_numbered(id), code->constants.items[id]);
    return planes;
}

static void place_all(void *context) {
    Placer *placer = context;
    Code *code = placer->code;
    placer->lives = gs_find_lives(code, placer->arena);
    placer->offsets = NEW(placer->arena, uint32_t, code->register_count);
    placer->starting = NEW(placer->arena, Numbers, code->blocks.count);
    placer->ending = NEW(placer->arena, Numbers, code->blocks.count);
    for (uint32_t id = 0; id < code->register_count; id++) {
        const Life *life = &placer->lives[id];
        if (life->span != SPAN_BLOCKS) continue;
        APPEND(placer->arena, placer->starting[life->first_block], id);
        APPEND(placer->arena, placer->ending[life->last_block], id);
    }
    code->words_per_warp = FIRST_REGISTER_PLANE;
    for (uint32_t id = REG_STACK; id < FIRST_DECLARED_REGISTER; id++)
        if (id == REG_STACK || code->registers[id].reads)
            code->special_offsets[id] = offset_of(placer, id);
    for (Routine *routine = code->routines.items; routine <= &LAST(code->routines); routine++)
        place_routine(placer, routine);
    for (BasicBlock *block = code->blocks.items; block <= &LAST(code->blocks); block++)
        for (uint32_t i = 0; i < block->carried.count; i++) place(placer, &block->carried.items[i]);
}

void gs_place_registers(Code *code) {
    Arena scratch = {0};
    const bool is_placed =
        gs_arena_try(&scratch, code->arena.error, place_all, &(Placer){code, .arena = &scratch});
    gs_arena_free(&scratch);
    if (!is_placed) gs_reraise(&code->arena);
}
