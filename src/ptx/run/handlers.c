// Chooses the function that executes an instruction.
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

void gs_review_handler(Instruction *instruction) {
    // The machine code's loads of constants have a handler of their own.
    if (accesses_memory(instruction) &&
        !(instruction->origin && instruction->form.space == MOD_CONST))
        instruction->run = gs_choose_handler(instruction);
}
