// Calls, returns and indirect branches, which go to an address in a register; and the stack.
#include "sass/run/handlers.h"

HANDLER(check_stack) {
    const uint32_t top = executor->code->most_stack_bytes;
    const uint32_t *pointers = source_words(executor, instruction, 0);
    const uint32_t start = executor->warp->stack_start;
    uint32_t outside = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        outside |= pointers[lane] - start > top - start;
    FOR_EACH_BIT (lane, outside ? executor->mask : 0) {
        const uint32_t pointer = pointers[lane];
        if (pointer > top)
            gs_fault(executor, FAULT_STACK, instruction, (uint32_t)lane,
                     "stack overflow: a thread has %u bytes", top);
        if (pointer < executor->warp->stack_start) gs_enlarge_stacks(executor, top - pointer);
    }
}

// An argument of 64 bits starts at an even register, so that of __assertfail's line leaves a gap.
static void call_builtin(Executor *executor, const Instruction *call, uint32_t lane,
                         Builtin builtin) {
    uint64_t arguments[BUILTIN_ARGUMENT_WORDS / 2];
    for (uint32_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = source_value(executor, call, 2 * i + 2, lane) << 32 |
                       (uint32_t)source_value(executor, call, 2 * i + 1, lane);
    uint32_t *own = executor->registers + lane;
    gs_call_builtin(executor, builtin,
                    &(BuiltinCall){call,
                                   lane,
                                   arguments,
                                   {(uint8_t *)(own + call->results[0].offset),
                                    (uint8_t *)(own + call->results[1].offset)},
                                   sizeof(uint64_t)});
}

uint32_t gs_machine_destination(Executor *executor, const BasicBlock *from, uint32_t lane) {
    const Instruction *jump = from->control;
    const uint32_t address =
                       (uint32_t)(source_value(executor, jump, 0, lane) + (uint64_t)jump->offset),
                   builtin = address - FIRST_BUILTIN_ADDRESS, count = executor->code->blocks.count;
    if (builtin && builtin < BUILTIN_COUNT && jump->result_count) {
        call_builtin(executor, jump, lane, builtin);
        return from->next;
    }
    const Entry *entries = machine_code_of(executor->code)->entries;
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (entries[middle].code_address < address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || entries[low].code_address != address)
        gs_fault(executor, FAULT_ADDRESS, jump, lane,
                 jump->opcode == PTX_CALL ? "call through a pointer that is not a device function's"
                                          : "jump to an address at which no code starts");
    return entries[low].block;
}
