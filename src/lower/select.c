// Chooses the machine operations for each instruction of a region.
#include "lower/graph.h"

enum { LONGEST_MERGE_SEARCH = 256 };

static const Region *region_of(const Graph *graph) {
    return &graph->lowered->regions.items[graph->region];
}

static void select_arithmetic(Graph *graph, Recipe recipe) {
    const Instruction *instruction = graph->instruction;
    Value sources[MAX_OPERATION_CELLS] = {0};
    for (uint32_t i = 0; i < instruction->source_count; i++)
        sources[i] = gs_read(graph, instruction->sources[i]);
    // Work that no other lane can see may run before its predicate is known.
    sources[instruction->source_count] =
        graph->code->registers[instruction->results[0].id].writes > 1 ? gs_read_guard(graph)
                                                                      : NO_VALUE;
    Value result = gs_fuse(graph, sources);
    if (!result) {
        result = gs_follow_recipe(graph, recipe, sources, instruction->source_count + 1U);
        gs_note_role(graph, result, sources);
    }
    Node *node = node_of(graph, result);
    node->has_effect = instruction->result_count == 0;
    node->is_uniform &= !has_any_trait(instruction, IS_PER_LANE | IS_ASYNC | IS_CONTROL);
    gs_write_results(graph, result);
}

// Signs and absolute values are modifiers of the operand that reads them.
static bool is_copy(const Instruction *instruction, Recipe recipe) {
    if (instruction->opcode == PTX_NEG || instruction->opcode == PTX_ABS)
        return is_float(instruction->form.type);
    if (instruction->opcode == PTX_MOV) return instruction->source_count == 1;
    return recipe == RECIPE_NOTHING ||
           (instruction->opcode == PTX_NOT && instruction->form.type == TYPE_PRED);
}

static void select_value(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Recipe recipe = gs_recipe_for(graph->code, instruction);
    bool is_renamed = is_copy(instruction, recipe);
    for (uint32_t i = 0; is_renamed && i < instruction->result_count; i++)
        is_renamed = gs_rename(graph, instruction->results[i], instruction->sources[0]);
    if (!is_renamed) select_arithmetic(graph, recipe ? recipe : RECIPE_EITHER);
}

static uint32_t access_bytes(const Instruction *instruction) {
    return type_bytes(instruction->form.type) * vector_length(instruction->form);
}

// The load of `width` bytes at `offset` from the same register, after `from` and before any write.
static const Instruction *find_neighbour(const Graph *graph, const Instruction *from,
                                         int64_t offset) {
    const Instruction *end = graph->code->blocks.items[graph->block].end;
    const Operand base = from->sources[0];
    for (const Instruction *other = from + 1; other < end && other - from < LONGEST_MERGE_SEARCH;
         other++) {
        const bool may_write_shared =
            accesses_memory(other) && !is_load(other) &&
            (other->form.space == MOD_SHARED || other->form.space == MOD_NONE);
        if (may_write_shared ||
            (!base.is_constant && other->result_count && other->results[0].id == base.id))
            return NULL;
        if (is_load(other) && !other->is_guarded && other->offset == offset &&
            other->sources[0].id == base.id && other->sources[0].is_constant == base.is_constant &&
            memcmp(&other->form, &from->form, sizeof from->form) == 0)
            return other;
    }
    return NULL;
}

// Adjacent shared loads become one of up to 16 bytes, if the address is known to be aligned for it.
static void merge_neighbours(Graph *graph, Value load) {
    const Instruction *first = graph->instruction, *found[WIDEST_ACCESS / 4];
    const uint32_t bytes = access_bytes(first),
                   alignment = 1U << lowest_bit(bit_at(gs_aligned_bits(graph, first->sources[0])) |
                                                (uint64_t)first->offset);
    if (first->form.space != MOD_SHARED || first->is_guarded || acts_in_time(first) || bytes < 4 ||
        graph->code->image->is_relocatable)
        return;
    uint32_t count = 1;
    while (count * bytes < alignment &&
           (found[count] = find_neighbour(graph, first, first->offset + (int64_t)count * bytes)))
        count++;
    count = 1U << highest_bit(count);
    if (count > 1) node_of(graph, load)->merged_width = (uint8_t)(count * bytes);
    for (uint32_t i = 1; i < count; i++) graph->merged_into[found[i]->effects_at] = load;
}

static uint32_t atomic_flags(const Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Operand operand = instruction->sources[1];
    const bool is_swap =
        instruction->form.operation == MOD_CAS || instruction->form.operation == MOD_EXCH;
    if (!is_swap && (is_float(instruction->form.type) || (instruction->form.space == MOD_SHARED &&
                                                          type_bits(instruction->form.type) == 64)))
        return OP_FLOAT;
    const bool adds_one = instruction->form.operation == MOD_ADD && operand.is_constant &&
                          graph->code->constants.items[operand.id] == 1;
    return adds_one && !instruction->result_is_read && instruction->form.space == MOD_SHARED
               ? OP_INCREMENT
               : 0;
}

uint8_t gs_handoff_flags(const Code *code, const Instruction *instruction) {
    if (instruction->poll) return OP_WAITS;
    return code->has_polls && !is_load(instruction) && instruction->form.space != MOD_LOCAL
               ? OP_SIGNALS
               : 0;
}

// If all lanes name one address, ptxas has them combine their operands, and one does the atomic.
// Returns the recipe for that, or RECIPE_NOTHING.
static Recipe aggregation_recipe(Graph *graph, Value address, bool returns) {
    const Instruction *instruction = graph->instruction;
    const Form form = instruction->form;
    if (!gs_is_uniform(graph, address) || is_float(form.type) || instruction->poll ||
        form.operation == MOD_CAS || form.operation == MOD_EXCH || form.operation == MOD_INC ||
        form.operation == MOD_DEC || (returns && form.operation != MOD_ADD) ||
        (atomic_flags(graph) & OP_INCREMENT))
        return RECIPE_NOTHING;
    if (gs_is_uniform(graph, gs_read(graph, instruction->sources[1])))
        return RECIPE_COMBINE_EQUAL_OPERANDS;
    return type_bits(form.type) != 32 ? RECIPE_NOTHING
           : returns                  ? RECIPE_SCAN_OPERANDS
                                      : RECIPE_COMBINE_OPERANDS;
}

static Value select_atomic(Graph *graph, Value address) {
    const Instruction *instruction = graph->instruction;
    const bool returns = instruction->result_is_read || instruction->form.operation == MOD_CAS ||
                         instruction->form.operation == MOD_EXCH;
    const Recipe aggregation = aggregation_recipe(graph, address, returns);
    const bool loops = instruction->form.space == MOD_SHARED && (atomic_flags(graph) & OP_FLOAT);
    const Recipe recipe = aggregation ? aggregation : loops ? RECIPE_SWAP_LOOP : RECIPE_NOTHING;
    const Value operand = gs_read(graph, instruction->sources[1]);
    const Value combined = recipe ? gs_follow_recipe(graph, recipe, &operand, 1) : NO_VALUE;
    const Value value =
        gs_add_effect(graph, returns ? OP_ATOMIC : OP_REDUCE,
                      atomic_flags(graph) | gs_handoff_flags(graph->code, instruction), address, 1);
    gs_add_source(graph, value, combined);
    node_of(graph, value)->has_one_lane = aggregation != RECIPE_NOTHING;
    return aggregation && returns ? gs_follow_recipe(graph, RECIPE_SPREAD_ATOMIC_RESULT, &value, 1)
                                  : value;
}

static void select_access(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Form form = instruction->form;
    if (graph->merged_into[instruction->effects_at]) {
        gs_write_results(graph, graph->merged_into[instruction->effects_at]);
        graph->merged_into[instruction->effects_at] = NO_VALUE;
        return;
    }
    const Value address = gs_read_address(graph, instruction->sources[0]);
    if (form.flags & FLAG_RELEASE)
        gs_add_effect(graph, OP_FENCE, form.flags & FLAG_BLOCK_SCOPE ? 0 : OP_GPU_SCOPE, NO_VALUE,
                      instruction->source_count);
    if (is_atomic(instruction)) {
        gs_write_results(graph, select_atomic(graph, address));
        return;
    }
    Value value;
    if (!is_load(instruction)) {
        value = gs_add_effect(graph, OP_STORE, 0, address, 1);
    } else {
        const bool bypasses = acts_in_time(instruction) || (form.flags & FLAG_UNCACHED);
        value = gs_add_effect(
            graph, form.space == MOD_CONST || form.space == MOD_PARAM ? OP_CONSTANT : OP_LOAD,
            bypasses ? OP_BYPASS_L1 : 0, address, 1);
        merge_neighbours(graph, value);
    }
    if (node_of(graph, value)->kind != OP_CONSTANT)
        node_of(graph, value)->flags |= gs_handoff_flags(graph->code, instruction);
    gs_write_results(graph, value);
}

// Constant memory at a fixed address is read as parameters are, where the value is used.
static bool select_parameter(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    if (!is_load(instruction) ||
        (instruction->form.space != MOD_PARAM && instruction->form.space != MOD_CONST) ||
        !instruction->sources[0].is_constant)
        return false;
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        const Operand result = instruction->results[i];
        if (graph->code->registers[result.id].writes == 1)
            graph->registers[result.id].parameter_bytes =
                (uint8_t)max_u32(type_bytes(instruction->form.type), 4);
        else
            gs_write(graph, result, gs_add_node(graph, OP_PARAMETER, NO_VALUE, NO_VALUE));
    }
    return true;
}

// A function's arguments travel in registers.
static void select_argument(Graph *graph) {
    const Value move = gs_add_effect(graph, OP_ALU, 0, NO_VALUE, 1);
    node_of(graph, move)->fits_either_pipe = true;
    node_of(graph, move)->is_uniform = false;
    gs_write_results(graph, move);
}

static void select_texel_access(Graph *graph) {
    const Opcode opcode = graph->instruction->opcode;
    const OperationKind kind = opcode == PTX_SUST    ? OP_STORE
                               : opcode == PTX_SURED ? OP_REDUCE
                                                     : OP_LOAD;
    const Value access = gs_add_effect(graph, kind, 0, NO_VALUE, 0);
    node_of(graph, access)->detail = kind == OP_LOAD ? READS_TEXTURE : 0;
    gs_write_results(graph, access);
}

static void select_branch(Graph *graph) {
    const BasicBlock *block = &graph->code->blocks.items[graph->block];
    if (graph->block < region_of(graph)->last_block || graph->is_predicated[graph->block]) {
        if (graph->instruction->is_guarded) graph->predicate = gs_read_guard(graph);
        return;
    }
    if (graph->turn + 1 < graph->turns ||
        (!graph->instruction->is_guarded && block->targets[0] == graph->block + 1))
        return;
    const Value guard = gs_read_guard(graph);
    // Lanes that may part need the point at which they meet again to be set, and later waited at.
    const bool may_diverge = guard &&
                             !(node_of(graph, guard) && node_of(graph, guard)->is_uniform) &&
                             block->targets[0] > graph->block && block->next > graph->block;
    if (may_diverge)
        node_of(graph, gs_follow_recipe(graph, RECIPE_SET_MEETING_POINT, NULL, 0))->has_effect =
            true;
    gs_add_effect(graph, OP_BRANCH, 0, NO_VALUE, 0);
}

static void select_instruction(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Opcode opcode = instruction->opcode;
    if (select_parameter(graph)) return;
    if (accesses_memory(instruction))
        (instruction->form.space == MOD_FRAME ? select_argument : select_access)(graph);
    else if (accesses_texels(instruction))
        select_texel_access(graph);
    else if (is_asynchronous_family(instruction))
        gs_select_asynchronous(graph);
    else if (is_cache_request(instruction))
        gs_add_effect(graph, OP_PREFETCH, 0, gs_read_address(graph, instruction->sources[0]), 1);
    else if (opcode == PTX_BRA)
        select_branch(graph);
    else if (opcode == PTX_CALL)
        gs_select_call(graph);
    else if (opcode == PTX_BRX || opcode == PTX_RET)
        gs_add_effect(graph, OP_BRANCH, 0, NO_VALUE, 0);
    else if (opcode == PTX_EXIT)
        gs_add_effect(graph, OP_EXIT, 0, NO_VALUE, 0);
    else if (opcode == PTX_NANOSLEEP)
        gs_add_effect(graph, OP_SLEEP, 0, NO_VALUE, 0);
    else if (opcode == PTX_READ_CLOCK)
        gs_write_results(graph, gs_add_effect(graph, OP_CLOCK, 0, NO_VALUE, 0));
    else if (opcode == PTX_GRID_TRIGGER || opcode == PTX_GRID_WAIT)
        gs_add_effect(graph, opcode == PTX_GRID_WAIT ? OP_GRID_WAIT : OP_GRID_TRIGGER, 0, NO_VALUE,
                      0);
    else if (opcode == PTX_MEMBAR || opcode == PTX_FENCE)
        gs_add_effect(
            graph, OP_FENCE,
            instruction->form.flags & (FLAG_BLOCK_SCOPE | FLAG_NARROW_FENCE) ? 0 : OP_GPU_SCOPE,
            NO_VALUE, 0);
    else if (is_barrier(instruction))
        gs_write_results(graph,
                         gs_add_effect(graph, OP_BARRIER,
                                       instruction->form.mode == MOD_ARRIVE ? OP_ARRIVE_ONLY : 0,
                                       NO_VALUE, 0));
    else
        select_value(graph);
}

// Every kernel loads its stack pointer and its descriptor of global memory, and finds its shared
// memory.
static void add_prologue(Graph *graph) {
    node_of(graph, gs_add_node(graph, OP_PARAMETER, NO_VALUE, NO_VALUE))->has_effect = true;
    node_of(graph, gs_follow_recipe(graph, RECIPE_UNIFORM, NULL, 0))->has_effect = true;
    if (graph->code->static_shared_bytes)
        node_of(graph, gs_follow_recipe(graph, RECIPE_FIND_SHARED_MEMORY, NULL, 0))->has_effect =
            true;
}

static void select_turn(Graph *graph) {
    graph->predicate = NO_VALUE;
    for (graph->block = region_of(graph)->first_block; graph->block <= region_of(graph)->last_block;
         graph->block++) {
        const BasicBlock *block = &graph->code->blocks.items[graph->block];
        graph->instruction = block->first;
        if (graph->block == 0 && block->predecessor_count == 1) add_prologue(graph);
        for (; graph->instruction < block->end; graph->instruction++) select_instruction(graph);
    }
}

void gs_select_operations(Graph *graph) {
    graph->nodes.count = graph->written.count = 0;
    for (graph->turn = 0; graph->turn < graph->turns; graph->turn++) select_turn(graph);
    gs_finish_values(graph);
}
