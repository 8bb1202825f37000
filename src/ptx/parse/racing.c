// Finds the plain loads that would make a kernel depend on timing if they raced with its own
// writes. It works back from the branches and addresses to what they are made of.
#include "ptx/analysis.h"

static bool may_be_global(const Instruction *instruction) {
    return instruction->form.space == MOD_GLOBAL || instruction->form.space == MOD_NONE;
}

typedef struct Origins {
    bool *steers;       // per register
    bool stored_steers; // what is put in shared or local memory
    bool has_grown;
} Origins;

static void note_origin(Origins *origins, Operand operand) {
    if (operand.is_constant || origins->steers[operand.id]) return;
    origins->steers[operand.id] = origins->has_grown = true;
}

static bool result_steers(const Origins *origins, const Instruction *instruction) {
    bool steers = false;
    for (uint32_t i = 0; i < instruction->result_count; i++)
        steers |= origins->steers[instruction->results[i].id];
    return steers;
}

static void trace_back(Origins *origins, const Instruction *instruction) {
    const bool is_access = accesses_memory(instruction),
               is_seen = has_effects(instruction) || is_control(instruction),
               is_on_chip = is_access && instruction->form.space != MOD_GLOBAL &&
                            instruction->form.space != MOD_PARAM &&
                            instruction->form.space != MOD_CONST,
               steers = result_steers(origins, instruction);
    if (is_on_chip && steers && !origins->stored_steers)
        origins->stored_steers = origins->has_grown = true;
    if (instruction->is_guarded && (steers || is_seen)) note_origin(origins, instruction->guard);
    const uint32_t telling =
        is_access ? (is_on_chip && origins->stored_steers ? instruction->source_count : 1)
        : steers || (is_seen && !uses_matrix(instruction)) ? instruction->source_count
                                                           : 0;
    for (uint32_t i = 0; i < telling; i++) note_origin(origins, instruction->sources[i]);
}

static bool listens(const Instruction *instruction) {
    return acts_in_time(instruction) && instruction->form.space != MOD_SHARED &&
           (is_load(instruction) || (is_atomic(instruction) && instruction->result_is_read));
}

// A kernel that waits for others is taken to be in order with what it reads of theirs.
void gs_find_racing_loads(Code *code) {
    Origins origins = {NEW(&code->arena, bool, code->register_count), .has_grown = true};
    bool writes = false, waits = code->listens_to_other_blocks = code->has_polls;
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        code->listens_to_other_blocks |= listens(instruction);
        writes |=
            accesses_memory(instruction) && !is_load(instruction) && may_be_global(instruction);
        waits |= instruction->opcode == PTX_GRID_WAIT;
    }
    if (!writes || waits) return;
    while (origins.has_grown) {
        origins.has_grown = false;
        for (const BasicBlock *block = &LAST(code->blocks) + 1; block-- != code->blocks.items;)
            for (const Instruction *instruction = block->end; instruction-- != block->first;)
                trace_back(&origins, instruction);
    }
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        instruction->may_race = is_load(instruction) && may_be_global(instruction) &&
                                !(instruction->form.flags & FLAG_READ_ONLY) &&
                                result_steers(&origins, instruction);
        code->may_race |= instruction->may_race;
    }
}
