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

static uint32_t block_at(Executor *executor, const Instruction *jump, uint32_t address,
                         uint32_t lane) {
    const uint32_t count = executor->code->blocks.count;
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

void gs_find_machine_destinations(Executor *executor, const BasicBlock *from, uint32_t mask,
                                  uint32_t *blocks) {
    const Instruction *jump = from->control;
    const uint32_t *addresses = source_words(executor, jump, 0);
    uint64_t known_address = UINT64_MAX;
    uint32_t known_block = 0;
    FOR_EACH_BIT (lane, mask) {
        const uint32_t address = addresses[lane] + (uint32_t)jump->offset,
                       builtin = address - FIRST_BUILTIN_ADDRESS;
        if (builtin && builtin < BUILTIN_COUNT && jump->result_count) {
            call_builtin(executor, jump, (uint32_t)lane, builtin);
            blocks[lane] = from->next;
            continue;
        }
        if (address != known_address)
            known_block = block_at(executor, jump, address, (uint32_t)lane);
        known_address = address;
        blocks[lane] = known_block;
    }
}
