// Finds where a warp that runs ahead of the timing model has to stop for it.
#include "ptx/analysis.h"

typedef struct Facts {
    bool maps_addresses; // so a generic address may be in another block

    bool reduces_in_bulk; // and such a copy takes effect only at a commit
    bool *comes_late;     // per register
} Facts;

static bool may_be_shared(const Instruction *instruction) {
    return instruction->form.space == MOD_SHARED || instruction->form.space == MOD_NONE;
}

static void gather_facts(Code *code, Facts *facts, const Instruction *instruction) {
    // Machine code maps an address by plain arithmetic, but must then wait for its cluster.
    facts->maps_addresses |= instruction->opcode == (code->machine ? PTX_CLUSTER_ARRIVE : PTX_MAPA);
    code->has_cluster_barrier |= instruction->opcode == PTX_CLUSTER_ARRIVE;
    facts->reduces_in_bulk |= instruction->opcode == PTX_CP_REDUCE;
    code->watches_shared |=
        acts_in_time(instruction) && instruction->result_is_read && may_be_shared(instruction);
    code->signals |=
        acts_in_time(instruction) && !is_load(instruction) && instruction->form.space != MOD_SHARED;
}

static void mark_late_results(Facts *facts, Instruction *instruction) {
    instruction->may_be_remote = (instruction->form.flags & FLAG_IN_CLUSTER) ||
                                 (facts->maps_addresses && instruction->form.space == MOD_NONE);
    instruction->has_late_results =
        accesses_memory(instruction) && instruction->result_count &&
        (instruction->may_be_remote ||
         (acts_in_time(instruction) && instruction->form.space != MOD_SHARED));
    for (uint32_t i = 0; instruction->has_late_results && i < instruction->result_count; i++)
        facts->comes_late[instruction->results[i].id] = instruction->results[i].id != REG_SINK;
}

static bool names_late_register(const Facts *facts, const Instruction *instruction) {
    bool names = instruction->is_guarded && !instruction->guard.is_constant &&
                 facts->comes_late[instruction->guard.id];
    for (uint32_t i = 0; i < instruction->source_count; i++)
        names |=
            !instruction->sources[i].is_constant && facts->comes_late[instruction->sources[i].id];
    for (uint32_t i = 0; i < instruction->result_count; i++)
        names |= facts->comes_late[instruction->results[i].id];
    return names;
}

// A write to shared memory that nothing watches for can be done early, since only the block could
// tell. A trace pairs polls with writes by the order in which they issue.
static uint32_t access_stops(const Code *code, const Instruction *instruction) {
    if (!acts_in_time(instruction)) return 0;
    const bool is_seen_at_issue = instruction->poll || (code->has_polls && !is_load(instruction)) ||
                                  (may_be_shared(instruction) && code->watches_shared);
    const bool holds_rest = instruction->poll || (instruction->form.flags & FLAG_ACQUIRE);
    return (is_seen_at_issue ? STOP_UNTIL_ISSUE : 0) | (holds_rest ? STOP_FOR_ALL_RESULTS : 0) |
           (instruction->form.flags & FLAG_RELEASE ? STOP_FOR_OPERANDS | STOP_UNTIL_ISSUE : 0);
}

static uint32_t own_stops(const Code *code, const Facts *facts, const Instruction *instruction) {
    if (accesses_memory(instruction)) return access_stops(code, instruction);
    switch (instruction->opcode) {
    case PTX_READ_CLOCK:
    case PTX_CLUSTER_ARRIVE: return STOP_UNTIL_ISSUE;
    case PTX_MEMBAR:
    case PTX_FENCE:
        return instruction->form.flags & FLAG_NARROW_FENCE
                   ? 0
                   : STOP_FOR_ALL_RESULTS | STOP_UNTIL_PASSED;
    case PTX_COMPUTE: return instruction->form.flags & FLAG_ACQUIRE ? STOP_FOR_ALL_RESULTS : 0;
    case PTX_GRID_WAIT: return STOP_UNTIL_PASSED;
    case PTX_BULK_WAIT: return facts->reduces_in_bulk ? STOP_UNTIL_PASSED : 0;
    case PTX_MBARRIER_TEST: return instruction->poll ? STOP_FOR_OTHERS : STOP_UNTIL_ISSUE;
    default: return may_block(instruction) ? STOP_FOR_OTHERS : 0;
    }
}

void gs_find_stops(Code *code) {
    Facts facts = {.comes_late = NEW(&code->arena, bool, code->register_count)};
    bool has_late_results = false;
    FOR_EACH_INSTRUCTION (code, block, instruction) gather_facts(code, &facts, instruction);
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        mark_late_results(&facts, instruction);
        has_late_results |= instruction->has_late_results;
    }
    uint32_t stretch = 0;
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        const bool passes_registers =
            instruction->opcode == PTX_CALL || instruction->opcode == PTX_RET;
        instruction->stops = (uint8_t)own_stops(code, &facts, instruction);
        if (has_late_results && (passes_registers || names_late_register(&facts, instruction)))
            instruction->stops |= STOP_FOR_OPERANDS;
        stretch += (instruction->stops & STOPS_BEFORE) != 0;
        instruction->stretch = stretch;
        stretch += (instruction->stops & STOPS_AFTER) != 0;
        block->has_stops |= instruction->stops != 0;
    }
}
