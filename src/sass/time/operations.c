// The timing model's operations for one machine instruction, apart from what they wait for.
#include "lower/flops.h"
#include "sass/time/timing.h"

static Operation operation_of(OperationKind kind, uint32_t flags) {
    return (Operation){.kind = (uint16_t)kind, .flags = (uint16_t)flags};
}

static Operation of_access(const Code *code, const Instruction *access) {
    const Form form = access->form;
    if (form.space == MOD_CONST) return operation_of(OP_CONSTANT, 0);
    const uint32_t flags = gs_handoff_flags(code, access);
    if (is_load(access))
        return operation_of(
            OP_LOAD,
            flags |
                (acts_in_time(access) || (access->form.flags & FLAG_UNCACHED) ? OP_BYPASS_L1 : 0));
    if (!is_atomic(access)) return operation_of(OP_STORE, flags);
    // Only ATOMS.POPC.INC and ATOMS.ARRIVE have no register for their operand.
    const bool counts_lanes = form.space == MOD_SHARED && access->sources[1].is_constant &&
                              code->constants.items[access->sources[1].id] == 1;
    return operation_of(access->opcode == PTX_ATOM ? OP_ATOMIC : OP_REDUCE,
                        flags | (is_float(form.type) ? OP_FLOAT
                                 : counts_lanes      ? OP_INCREMENT
                                                     : 0));
}

static Operation of_group(OperationKind kind, Group group, uint32_t left) {
    return (Operation){(uint16_t)kind, .amount = min_u32(left, UINT16_MAX), .detail = group};
}

static Operation of_asynchronous(const Instruction *main) {
    const Decoded *decoded = decoded_of(main);
    Operation operation = operation_of(decoded->row->kind, 0);
    switch (main->opcode) {
    case PTX_WGMMA:
        operation.flags = decoded->ends_group ? OP_ENDS_GROUP : 0;
        operation.detail = async_product_bytes(&main->matrix); // fall through
    case PTX_MMA: operation.amount = product_work(&main->matrix); return operation;
    case PTX_CP_ASYNC:
        return operation_of(OP_ASYNC_LOAD, main->form.flags & FLAG_UNCACHED ? OP_BYPASS_L1 : 0);
    case PTX_CP_PREFETCH: return operation_of(OP_BULK, 0);
    case PTX_WGMMA_COMMIT:
    case PTX_CP_COMMIT:
    case PTX_BULK_COMMIT: return of_group(OP_COMMIT, decoded->group, 0);
    case PTX_WGMMA_WAIT:
    case PTX_CP_WAIT:
    case PTX_BULK_WAIT: return of_group(OP_GROUP_WAIT, decoded->group, decoded->groups_left);
    case PTX_MBARRIER_ARRIVE:
    case PTX_MBARRIER_DROP:
    case PTX_MBARRIER_EXPECT:
    case PTX_MBARRIER_COMPLETE: return operation_of(OP_SIGNAL, 0);
    case PTX_CP_ARRIVE: return operation_of(OP_SIGNAL_AFTER_LOADS, 0);
    case PTX_CLUSTER_ARRIVE: return operation_of(OP_BARRIER, OP_ARRIVE_ONLY);
    case PTX_MBARRIER_TEST:
    case PTX_MBARRIER_TRY:
    case PTX_CLUSTER_WAIT: return operation_of(OP_PHASE_WAIT, 0);
    default: return operation;
    }
}

static bool converts_64_bits(const Instruction *conversion) {
    return type_bytes(conversion->form.type) == 8 || type_bytes(conversion->form.second_type) == 8;
}

static Operation of_other(const Instruction *main) {
    const OperationKind listed = decoded_of(main)->row->kind;
    switch (main->opcode) {
    case PTX_TEX:
    case PTX_TLD4:
    case PTX_SULD: return (Operation){OP_LOAD, .detail = READS_TEXTURE};
    case PTX_CVT:
        return (Operation){(uint16_t)listed,
                           .detail = converts_64_bits(main) ? CONVERTS_64_BITS : 0};
    case PTX_SUST: return operation_of(OP_STORE, 0);
    case PTX_SURED: return operation_of(OP_REDUCE, 0);
    case PTX_PREFETCH: return operation_of(OP_PREFETCH, 0);
    case PTX_FENCE: return operation_of(OP_FENCE, main->form.flags ? 0 : OP_GPU_SCOPE);
    case PTX_BAR:
        return operation_of(OP_BARRIER, main->form.mode == MOD_ARRIVE ? OP_ARRIVE_ONLY : 0);
    case PTX_NANOSLEEP: return operation_of(OP_SLEEP, 0);
    case PTX_READ_CLOCK: return operation_of(OP_CLOCK, 0);
    case PTX_GRID_TRIGGER: return operation_of(OP_GRID_TRIGGER, 0);
    case PTX_GRID_WAIT: return operation_of(OP_GRID_WAIT, 0);
    default: return operation_of(listed == OP_GROUP_WAIT ? OP_UNIFORM : listed, 0);
    }
}

uint32_t gs_operations_of(const Code *code, const Instruction *main, Operation *operations) {
    const Service service = main->opcode == PTX_CALL ? gs_service_of(code, main) : SERVICE_NONE;
    Operation *next = operations;
    // Before sm_90, an arrival after a warp's copies is timed as a wait for them and an atomic.
    if (accesses_memory(main) && decoded_of(main)->ends_group) {
        *next++ = of_group(OP_COMMIT, GROUP_LOADS, 0);
        *next++ = of_group(OP_GROUP_WAIT, GROUP_LOADS, 0);
    }
    if (service) *next++ = operation_of(OP_ATOMIC, 0);
    *next = accesses_memory(main)          ? of_access(code, main)
            : is_asynchronous_family(main) ? of_asynchronous(main)
                                           : of_other(main);
    if (decoded_of(main)->row->traits & SASS_ALWAYS_JUMPS) next->amount = 1;
    if (service) next->detail = service;
    note_flops(next, main, decoded_of(main)->flops);
    if (gs_operation_info[next->kind].payload == PAYLOAD_ACCESS)
        next->hints = hints_of_use(main->cache);
    if (main->opcode == PTX_ST_ASYNC || main->opcode == PTX_RED_ASYNC)
        *++next = operation_of(OP_SIGNAL, 0);
    return (uint32_t)(next - operations) + 1;
}
