// Chooses the function that executes an instruction, and lays out what that reads.
#include "ptx/run/executor.h"

Handler gs_general_handler(Opcode opcode) {
    static const Handler handlers[PTX_OPCODE_COUNT] = {
#define OPCODE(constant, name, shape, words, handler, meaning, traits) gs_run_##handler,
#include "ptx/opcodes.def"
#undef OPCODE
    };
    return handlers[opcode];
}

// The fastest that does all but apply a cache policy.
static Handler plain_handler(const Instruction *instruction) {
    if (is_load(instruction) || instruction->opcode == PTX_ST)
        return gs_access_handler(instruction);
    const Handler general = gs_general_handler(instruction->opcode);
#define ROW(name) \
    if (general == gs_run_##name) return gs_fast_##name();
    FAST_HANDLERS(ROW)
#undef ROW
    const Handler loop = gs_lanewise_loop(instruction);
    return loop ? loop : general;
}

// A warp has one policy, as on the hardware, and its first lane's address says which range it is
// in.
static void run_with_policy(Executor *executor, const Instruction *instruction) {
    const uint32_t lane = lowest_bit(executor->mask);
    const uint64_t address =
        source_value(executor, instruction, is_copy_instruction(instruction) ? COPY_FROM : 0, lane);
    executor->effects[instruction->effects_at].addresses.hints =
        gs_policy_of_lane(executor, instruction, lane, address + (uint64_t)instruction->offset);
    plain_handler(instruction)(executor, instruction);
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
        // An instruction of machine code that PTX lacks comes with its handler.
        if (instruction->run) continue;
        instruction->run = has_cache_policy(instruction) && (accesses_memory(instruction) ||
                                                             instruction->opcode == PTX_CP_ASYNC)
                               ? run_with_policy
                               : plain_handler(instruction);
    }
}
