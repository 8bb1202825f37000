// Calls and returns, one lane at a time. Each function has registers of its own, so only one that
// can be entered again while it runs has them saved.
#include "ptx/run/executor.h"

#include <stdlib.h>

enum { DEEPEST_CALL = 16384, MOST_BUILTIN_ARGUMENTS = 5 };

// On top of a lane's call stack, above any saved registers.
typedef struct Return {
    const BasicBlock *from;
    uint32_t stack_pointer;
    uint32_t depth;
} Return;

typedef struct Lane {
    Executor *executor;
    const Instruction *instruction;
    uint32_t number;
} Lane;

static uint32_t *own_word(Lane lane, uint32_t offset) {
    return lane.executor->registers + offset + lane.number;
}
static uint32_t *stack_pointer(Lane lane) {
    return own_word(lane, lane.executor->code->special_offsets[REG_STACK]);
}

// Of one in a frame.
static uint8_t *bytes_of(Lane lane, const Routine *routine, const Binding *binding) {
    const uint64_t address =
        window_base(WINDOW_LOCAL) +
        value_of(lane.executor, binding->is_unsized ? binding->operand : routine->frame,
                 lane.number) +
        binding->offset;
    return gs_locate(lane.executor, lane.instruction, lane.number, MOD_NONE, address, binding->size,
                     1)
        .bytes;
}

// `copy` is room for one that is in a register.
static const void *read_binding(Lane lane, const Routine *routine, const Binding *binding,
                                uint64_t *copy) {
    if (binding->in_frame) return bytes_of(lane, routine, binding);
    *copy = value_of(lane.executor, binding->operand, lane.number);
    return copy;
}

static void write_binding(Lane lane, const Routine *routine, const Binding *binding,
                          ByteReader value) {
    uint64_t own = 0;
    memcpy(binding->in_frame ? bytes_of(lane, routine, binding) : (uint8_t *)&own, value.at,
           bytes_left(&value));
    if (!binding->in_frame) set_result(lane.executor, binding->operand, lane.number, own);
}

static void check_memory(Lane lane, const Bytes *bytes) {
    if (bytes->failed)
        gs_fault(lane.executor, FAULT_HOST, lane.instruction, lane.number, NO_MEMORY_TEXT);
}

// Only warps that go deep get large stacks, since the whole GPU's threads can be under way at once.
// Those of machine code grow downwards.
void gs_enlarge_stacks(Executor *executor, uint64_t needed) {
    RunningWarp *warp = executor->warp;
    const size_t size = min_u64(round_up(2 * needed, 64), executor->code->most_stack_bytes);
    uint8_t *stacks = require_memory(executor, calloc(WARP_LANES, size));
    const size_t below = executor->code->machine ? size - warp->stack_bytes : 0;
    warp->stack_start -= (uint32_t)below;
    for (size_t lane = 0; lane < WARP_LANES; lane++)
        memcpy(stacks + lane * size + below, warp->stacks + lane * warp->stack_bytes,
               warp->stack_bytes);
    if (warp->stack_bytes > executor->code->stack_bytes) free(warp->stacks);
    warp->stacks = stacks;
    warp->stack_bytes = (uint32_t)size;
}

static uint64_t grow_stack(Lane lane, uint64_t bytes, uint64_t alignment) {
    const uint32_t limit = lane.executor->code->most_stack_bytes;
    const uint64_t start = bytes ? round_up(*stack_pointer(lane), alignment) : *stack_pointer(lane);
    if (bytes > limit || start + bytes > limit)
        gs_fault(lane.executor, FAULT_STACK, lane.instruction, lane.number,
                 "stack overflow: a thread has %u bytes", limit);
    if (start + bytes > lane.executor->warp->stack_bytes)
        gs_enlarge_stacks(lane.executor, start + bytes);
    *stack_pointer(lane) = (uint32_t)(start + bytes);
    return start;
}

// Values pass through the scratch bytes, since in a recursion both sides have the same registers.
static void take_values(Lane lane, const Routine *routine, const Bindings *bindings) {
    Bytes *values = &lane.executor->scratch;
    values->size = 0;
    for (uint32_t i = 0; i < bindings->count; i++) {
        const Binding *binding = &bindings->items[i];
        uint32_t size = binding->size;
        for (uint32_t next = i + 1; next < bindings->count && bindings->items[next].continues;
             next++)
            size += bindings->items[next].size;
        if (!binding->continues) put_bytes(values, &size, sizeof size);
        put_bytes(values, read_binding(lane, routine, binding, &(uint64_t){0}), binding->size);
    }
    check_memory(lane, values);
}

static void give_values(Lane lane, const Routine *routine, const Bindings *bindings) {
    ByteReader values = reader_of(lane.executor->scratch.data, lane.executor->scratch.size),
               value = {0};
    for (uint32_t i = 0; i < bindings->count; i++) {
        Binding binding = bindings->items[i];
        if (!binding.continues) value = get_span(&values, get_u32(&values));
        if (binding.is_unsized) {
            binding.size = (uint32_t)bytes_left(&value);
            set_result(lane.executor, binding.operand, lane.number,
                       grow_stack(lane, binding.size, WIDEST_ACCESS));
        }
        const size_t size = min_u64(bytes_left(&value), binding.size);
        if (size) write_binding(lane, routine, &binding, get_span(&value, size));
    }
}

HANDLER(allocate_on_stack) {
    const uint64_t kept = low_bits(type_bits(instruction->form.type));
    FOR_EACH_BIT (number, executor->mask) {
        const Lane lane = {executor, instruction, (uint32_t)number};
        const uint64_t alignment =
            max_u32((uint32_t)source_value(executor, instruction, 1, number), 8);
        set_result(
            executor, instruction->results[0], number,
            grow_stack(lane, source_value(executor, instruction, 0, number) & kept, alignment));
    }
}

static void run_builtin(Lane lane, const Routine *caller, const Call *call) {
    uint64_t arguments[MOST_BUILTIN_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < min_u32(call->arguments.count, MOST_BUILTIN_ARGUMENTS); i++)
        memcpy(&arguments[i], read_binding(lane, caller, &call->arguments.items[i], &(uint64_t){0}),
               min_u64(call->arguments.items[i].size, sizeof(uint64_t)));
    BuiltinCall made = {lane.instruction, lane.number, .arguments = arguments};
    const Binding *result = call->results.items;
    if (call->results.count) {
        made.result_bytes = min_u32(result->size, sizeof(uint64_t));
        made.result[0] = result->in_frame ? bytes_of(lane, caller, result)
                                          : (uint8_t *)own_word(lane, result->operand.offset);
        made.result[1] = result->in_frame ? made.result[0] + sizeof(uint32_t)
                                          : (uint8_t *)own_word(lane, result->operand.upper);
    }
    gs_call_builtin(lane.executor, call->builtin, &made);
}

static const Routine *callee_of(Lane lane, const Call *call) {
    const Code *code = lane.executor->code;
    if (call->callee != NOT_FOUND) return &code->routines.items[call->callee];
    const uint64_t symbol = source_value(lane.executor, lane.instruction, 0, lane.number) -
                            window_base(WINDOW_FUNCTIONS);
    if (symbol >= code->image->symbols.count || code->routine_of_symbol[symbol] < 2)
        gs_fault(lane.executor, FAULT_ADDRESS, lane.instruction, lane.number,
                 "call through a pointer that is not a device function's");
    return &code->routines.items[code->routine_of_symbol[symbol] - 1];
}

static Return top_of(const Bytes *calls) {
    Return top = {0};
    if (calls->size) memcpy(&top, calls->data + calls->size - sizeof top, sizeof top);
    return top;
}

uint32_t gs_call(Executor *executor, const BasicBlock *from, uint32_t number) {
    const Lane lane = {executor, from->control, number};
    const Call *call = &executor->code->calls.items[from->control->call];
    const Routine *caller = &executor->code->routines.items[from->routine];
    if (call->builtin) {
        run_builtin(lane, caller, call);
        return from->next;
    }
    const Routine *callee = callee_of(lane, call);
    Bytes *calls = &executor->warp->calls[number];
    const Return record = {from, *stack_pointer(lane), top_of(calls).depth + 1};
    if (record.depth > DEEPEST_CALL)
        gs_fault(executor, FAULT_STACK, lane.instruction, number,
                 "stack overflow: calls are nested more than %d deep", DEEPEST_CALL);
    take_values(lane, caller, &call->arguments);
    for (uint32_t offset = callee->first_offset;
         callee->is_recursive && offset < callee->offset_end; offset += WARP_LANES)
        put_u32(calls, *own_word(lane, offset));
    put_bytes(calls, &record, sizeof record);
    check_memory(lane, calls);
    set_result(executor, callee->frame, number,
               grow_stack(lane, callee->frame_bytes, callee->frame_alignment));
    give_values(lane, callee, &callee->parameters);
    return callee->first_block;
}

uint32_t gs_return(Executor *executor, const BasicBlock *from, uint32_t number) {
    const Lane lane = {executor, from->control, number};
    const Code *code = executor->code;
    const Routine *callee = &code->routines.items[from->routine];
    Bytes *calls = &executor->warp->calls[number];
    const Return record = top_of(calls);
    take_values(lane, callee, &callee->results);
    calls->size -= sizeof record;
    for (uint32_t offset = callee->offset_end;
         callee->is_recursive && offset > callee->first_offset; offset -= WARP_LANES)
        memcpy(own_word(lane, offset - WARP_LANES), calls->data + (calls->size -= sizeof(uint32_t)),
               sizeof(uint32_t));
    *stack_pointer(lane) = record.stack_pointer;
    give_values(lane, &code->routines.items[record.from->routine],
                &code->calls.items[record.from->control->call].results);
    return record.from->next;
}
