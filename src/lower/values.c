// Follows values through a region's registers, so that moves cost nothing and unused work is
// dropped.
#include "lower/graph.h"

bool gs_is_uniform(const Graph *graph, Value value) {
    const Node *node = node_of(graph, value);
    return node ? node->is_uniform : value == NO_VALUE || graph->registers[value].is_uniform;
}

void gs_add_source(Graph *graph, Value node, Value source) {
    Node *user = node_of(graph, node);
    for (uint32_t i = 0; i < user->sources.count; i++)
        if (user->sources.items[i] == source) return;
    if (source != NO_VALUE) APPEND(graph->arena, user->sources, source);
    user->is_uniform &= gs_is_uniform(graph, source);
}

Value gs_add_node(Graph *graph, OperationKind kind, Value a, Value b) {
    const bool has_uniform_form =
        kind == OP_ALU || kind == OP_IMAD || kind == OP_UNIFORM || kind == OP_PARAMETER;
    const Value value = value_of_node(graph, graph->nodes.count);
    APPEND(graph->arena, graph->nodes,
           (Node){.kind = kind,
                  .is_uniform = has_uniform_form,
                  .instruction = graph->instruction,
                  .block = graph->block,
                  .turn = graph->turn});
    gs_add_source(graph, value, a);
    gs_add_source(graph, value, b);
    return value;
}

// Parameters and special registers are fetched in each region that uses them, but not in loops.
static Value fetch(Graph *graph, uint32_t id) {
    if (id >= REG_TID_X && id < REG_NTID_X) {
        const Value value = gs_add_node(graph, OP_SPECIAL, NO_VALUE, NO_VALUE);
        node_of(graph, value)->is_uniform = id >= REG_CTAID_X && id <= REG_CTAID_Z;
        return value;
    }
    if (id == REG_STACK || graph->code->blocks.items[graph->block].loop != NOT_FOUND)
        return NO_VALUE;
    return gs_add_node(graph, graph->registers[id].parameter_bytes == 4 ? OP_UNIFORM : OP_PARAMETER,
                       NO_VALUE, NO_VALUE);
}

Value gs_read(Graph *graph, Operand operand) {
    if (operand.is_constant) return NO_VALUE;
    RegisterState *state = &graph->registers[operand.id];
    if (state->is_alias) {
        // An alias of a register is never made to another alias, so one step is enough.
        if (state->value == NO_VALUE) return NO_VALUE;
        operand.id = state->value;
        state = &graph->registers[operand.id];
    }
    if (state->pass == graph->pass) return state->value;
    if (!state->parameter_bytes && operand.id >= FIRST_DECLARED_REGISTER) return operand.id;
    state->pass = graph->pass;
    return state->value = fetch(graph, operand.id);
}

static bool is_conditional(const Graph *graph) {
    return graph->instruction->is_guarded || graph->is_predicated[graph->block];
}

static void set_value(Graph *graph, uint32_t id, Value value) {
    RegisterState *state = &graph->registers[id];
    if (state->pass != graph->pass) APPEND(graph->arena, graph->written, id);
    state->pass = graph->pass;
    state->value = value;
}

void gs_write(Graph *graph, Operand result, Value value) {
    if (result.id < FIRST_DECLARED_REGISTER) return;
    const RegisterState *state = &graph->registers[result.id];
    // The lanes that skip this write keep the earlier one, so readers need both.
    if (is_conditional(graph) && state->pass == graph->pass && node_of(graph, value)) {
        if (state->value < value)
            gs_add_source(graph, value, state->value);
        else if (state->value > value)
            value = gs_add_node(graph, OP_ALU, value, state->value);
    }
    set_value(graph, result.id, value);
}

bool gs_rename(Graph *graph, Operand result, Operand source) {
    if (result.id < FIRST_DECLARED_REGISTER) return true;
    const Register *registers = graph->code->registers;
    RegisterState *state = &graph->registers[result.id];
    const RegisterState *from = source.is_constant ? NULL : &graph->registers[source.id];
    const bool is_only_write = registers[result.id].writes == 1;
    if (is_only_write &&
        (!from || is_in_constant_memory(source.id) || from->parameter_bytes || from->is_alias)) {
        state->is_alias = true;
        state->value = !from ? NO_VALUE : from->is_alias ? from->value : source.id;
        return true;
    }
    const Value value = gs_read(graph, source);
    if (is_only_write && !node_of(graph, value) && registers[source.id].writes == 1) {
        state->is_alias = true;
        state->value = value;
        return true;
    }
    const bool shares_register = is_only_write
                                     ? node_of(graph, value) || !state->is_lasting
                                     : node_of(graph, value) && registers[source.id].reads <= 3;
    if (shares_register) gs_write(graph, result, value);
    return shares_register;
}

void gs_finish_values(Graph *graph) {
    for (uint32_t i = 0; i < graph->written.count; i++) {
        const uint32_t id = graph->written.items[i];
        RegisterState *state = &graph->registers[id];
        Node *node = node_of(graph, state->value);
        if (!state->is_lasting || !node) continue;
        APPEND(graph->arena, node->registers, id);
        state->is_uniform = node->is_uniform && graph->code->registers[id].writes == 1;
    }
    for (uint32_t number = graph->nodes.count; number--;) {
        Node *node = &graph->nodes.items[number];
        node->is_live |= node->has_effect || node->registers.count;
        if (node->is_live && node->twin) node_of(graph, node->twin)->is_live = true;
        for (uint32_t i = 0; node->is_live && i < node->sources.count; i++)
            if (node_of(graph, node->sources.items[i]))
                node_of(graph, node->sources.items[i])->is_live = true;
    }
}

Value gs_read_guard(Graph *graph) {
    const Value guard = graph->instruction->is_guarded ? gs_read(graph, graph->instruction->guard)
                        : graph->is_predicated[graph->block] ? graph->predicate
                                                             : NO_VALUE;
    Node *node = node_of(graph, guard);
    if (node && kind_has(node->kind, KIND_ARITHMETIC)) node->flags |= OP_GUARD;
    return guard;
}

Value gs_add_effect(Graph *graph, OperationKind kind, uint32_t flags, Value address,
                    uint32_t first_source) {
    const Instruction *instruction = graph->instruction;
    Value sources[MAX_OPERATION_CELLS] = {0};
    for (uint32_t i = first_source; i < instruction->source_count; i++)
        sources[i] = gs_read(graph, instruction->sources[i]);
    const Value value = gs_add_node(graph, kind, address, gs_read_guard(graph));
    for (uint32_t i = first_source; i < instruction->source_count; i++)
        gs_add_source(graph, value, sources[i]);
    node_of(graph, value)->flags = (uint8_t)flags;
    node_of(graph, value)->has_effect = true;
    return value;
}

Value gs_read_address(Graph *graph, Operand address) {
    const Value value = gs_read(graph, address);
    return node_of(graph, value) && node_of(graph, value)->role == ROLE_OFFSET
               ? node_of(graph, value)->inputs[0]
               : value;
}

void gs_write_results(Graph *graph, Value value) {
    for (uint32_t i = 0; i < graph->instruction->result_count; i++)
        gs_write(graph, graph->instruction->results[i], value);
}
