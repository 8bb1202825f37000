// Finds the blocks whose branches or addresses can depend on when things happen. It follows values
// from where time enters them, through registers and memory, and errs towards finding too many.
#include "ptx/analysis.h"

typedef enum Store { STORE_GLOBAL, STORE_SHARED, STORE_LOCAL, STORE_COUNT } Store;

typedef struct Flow {
    Code *code;
    bool *is_timed;                   // per register
    uint64_t timed_from[STORE_COUNT]; // the first position at which a load may get such a value
    bool has_grown;
} Flow;

static bool is_timed(const Flow *flow, Operand operand) {
    return !operand.is_constant && flow->is_timed[operand.id];
}

static void taint(Flow *flow, Operand operand) {
    if (operand.is_constant || operand.id == REG_SINK || flow->is_timed[operand.id]) return;
    flow->is_timed[operand.id] = flow->has_grown = true;
}

static bool may_be_in(const Instruction *instruction, Store store) {
    const Modifier space = instruction->form.space;
    return space == MOD_NONE ||
           (store == STORE_GLOBAL   ? space == MOD_GLOBAL
            : store == STORE_SHARED ? space == MOD_SHARED
                                    : space == MOD_LOCAL || space == MOD_FRAME);
}

// Positions order instructions: by block, and then within it.
static uint64_t position_of(const Code *code, const BasicBlock *block,
                            const Instruction *instruction) {
    return (uint64_t)(block - code->blocks.items) << 32 | (uint64_t)(instruction - block->first);
}

// The lowest that can run after this one.
static uint64_t first_reachable(const Code *code, uint64_t position) {
    for (uint64_t from = code->blocks.count; from-- > position >> 32;) {
        const BasicBlock *block = &code->blocks.items[from];
        position = min_u64(position, (uint64_t)block->next << 32);
        for (uint32_t i = 0; i < block->target_count; i++)
            position = min_u64(position, (uint64_t)block->targets[i] << 32);
    }
    return code->routines.count > 1 ? 0 : position;
}

static void taint_store(Flow *flow, Store store, uint64_t position) {
    if (flow->timed_from[store] <= position) return;
    flow->timed_from[store] = first_reachable(flow->code, position);
    flow->has_grown = true;
}

// What is passed in registers counts as passed in a frame.
static void follow_bindings(Flow *flow, const Bindings *given, const Bindings *taken) {
    for (uint32_t i = 0; i < given->count; i++)
        if (!given->items[i].in_frame && is_timed(flow, given->items[i].operand))
            taint_store(flow, STORE_LOCAL, 0);
    for (uint32_t i = 0; i < taken->count; i++)
        if (!taken->items[i].in_frame && flow->timed_from[STORE_LOCAL] != UINT64_MAX)
            taint(flow, taken->items[i].operand);
}

static void follow(Flow *flow, uint64_t position, const Instruction *instruction) {
    bool carries = instruction->is_guarded && is_timed(flow, instruction->guard);
    for (uint32_t i = 0; i < instruction->source_count; i++)
        carries |= is_timed(flow, instruction->sources[i]);
    for (Store store = 0; accesses_memory(instruction) && store < STORE_COUNT; store++) {
        if (!may_be_in(instruction, store) || (instruction->form.flags & FLAG_READ_ONLY)) continue;
        if (carries && !is_load(instruction)) taint_store(flow, store, position);
        carries |= is_load(instruction) && flow->timed_from[store] <= position;
    }
    carries |= acts_in_time(instruction) || instruction->opcode == PTX_READ_CLOCK ||
               (instruction->opcode == PTX_MBARRIER_TEST && !instruction->poll);
    for (uint32_t i = 0; carries && i < instruction->result_count; i++)
        taint(flow, instruction->results[i]);
}

static bool is_steered(const Flow *flow, const BasicBlock *block, const Instruction *instruction) {
    const bool is_control = instruction == block->control;
    if (is_control ? block->only_waits : !has_effects(instruction)) return false;
    bool is_steered = instruction->is_guarded && is_timed(flow, instruction->guard);
    const uint32_t telling = accesses_memory(instruction) ? 1
                             : instruction->opcode == PTX_NANOSLEEP && block->only_waits
                                 ? 0
                                 : instruction->source_count;
    for (uint32_t i = 0; i < telling; i++) is_steered |= is_timed(flow, instruction->sources[i]);
    return is_steered;
}

void gs_find_steering(Code *code) {
    Flow flow = {code,
                 NEW(&code->arena, bool, code->register_count),
                 {UINT64_MAX, UINT64_MAX, UINT64_MAX},
                 true};
    flow.is_timed[REG_SMID] = flow.is_timed[REG_WARPID] = true;
    while (flow.has_grown) {
        flow.has_grown = false;
        FOR_EACH_INSTRUCTION (code, block, instruction)
            follow(&flow, position_of(code, block, instruction), instruction);
        for (uint32_t i = 0; i < code->calls.count; i++)
            follow_bindings(&flow, &code->calls.items[i].arguments, &code->calls.items[i].results);
        for (uint32_t i = 0; i < code->routines.count; i++)
            follow_bindings(&flow, &code->routines.items[i].results,
                            &code->routines.items[i].parameters);
    }
    FOR_EACH_INSTRUCTION (code, block, instruction)
        block->is_steered |= is_steered(&flow, block, instruction);
}
