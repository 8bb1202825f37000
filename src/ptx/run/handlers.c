// Chooses the function that executes an instruction, and lays out what that reads.
#include "ptx/run/executor.h"

Handler gs_choose_handler(const Instruction *instruction) {
    if (has_cache_policy(instruction) &&
        (accesses_memory(instruction) || instruction->opcode == PTX_CP_ASYNC))
        return gs_run_with_policy;
    if (is_load(instruction) || instruction->opcode == PTX_ST)
        return gs_access_handler(instruction);
    const Handler general = gs_opcodes[instruction->opcode].handler;
#define ROW(name) \
    if (general == gs_run_##name) return gs_fast_##name();
    FAST_HANDLERS(ROW)
#undef ROW
    const Handler loop = gs_lanewise_loop(instruction);
    return loop ? loop : general;
}

static uint32_t packed(Operand operand) {
    return operand.offset | (operand.is_constant ? PACKED_CONSTANT : 0) |
           (operand.negated ? PACKED_NEGATED : 0);
}

static void pack_operands(Instruction *instruction) {
    instruction->packed_guard = packed(instruction->guard);
    for (uint32_t i = 0;
         instruction->sources &&
         i < min_u32(max_u32(instruction->source_count, MAX_SOURCES), PACKED_SOURCES);
         i++) {
        instruction->packed_sources[i] = packed(instruction->sources[i]);
        instruction->has_negated_source |= instruction->sources[i].negated;
    }
    for (uint32_t i = 0; i < min_u32(instruction->result_count, PACKED_RESULTS); i++)
        instruction->packed_results[i] = instruction->results[i].offset;
}

void gs_make_runnable(Code *code) {
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        pack_operands(instruction);
        // The machine code's loads of constants have a handler of their own.
        if (accesses_memory(instruction) &&
            !(instruction->origin && instruction->form.space == MOD_CONST))
            instruction->run = gs_choose_handler(instruction);
    }
}
