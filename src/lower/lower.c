// Runs the passes over each region, and lays their result out as a Program.
#include "lower/flops.h"
#include "lower/graph.h"

typedef struct Lowering {
    Graph graph;
    Values values;        // for Program.cells
    uint32_t first_value; // the id of the region's first node
    uint32_t *rewritten;  // per register: the pass that has already replaced its value
    VECTOR(Origin) origins;
    uint32_t alu_count, imad_count;
} Lowering;

static void add_cell(Lowering *lowering, Value value) {
    APPEND(lowering->graph.arena, lowering->values, value);
    APPEND(lowering->graph.arena, lowering->graph.lowered->program.cells, 0);
}

static Value id_of(const Lowering *lowering, const Node *node) {
    return node->registers.count
               ? node->registers.items[0]
               : lowering->first_value + (uint32_t)(node - lowering->graph.nodes.items);
}

static OperationKind choose_pipe(Lowering *lowering, const Node *node) {
    if (node->kind != OP_ALU && node->kind != OP_IMAD) return node->kind;
    if (node->is_uniform && node->sources.count) return OP_UNIFORM;
    const bool takes_imad =
        node->fits_either_pipe ? lowering->imad_count < lowering->alu_count : node->kind == OP_IMAD;
    ++*(takes_imad ? &lowering->imad_count : &lowering->alu_count);
    return takes_imad ? OP_IMAD : OP_ALU;
}

static void add_operation(Lowering *lowering, Version *version, const Node *node) {
    Graph *graph = &lowering->graph;
    Operation operation = {.kind = (uint8_t)choose_pipe(lowering, node),
                           .flags = node->flags,
                           .first_cell = lowering->values.count,
                           .ptx_line = node->instruction->line,
                           .amount = node->amount,
                           .detail = node->detail};
    if (gs_operation_info[node->kind].payload == PAYLOAD_ACCESS)
        operation.hints = hints_of_use(node->instruction->cache);
    const uint32_t flops = flops_per_lane(node->instruction->opcode, node->instruction->form.type);
    // An add with three sources has had a multiply fused into it.
    note_flops(&operation, node->instruction, flops == 1 && node->sources.count > 2 ? 2 : flops);
    if (!kind_has(node->kind, KIND_NO_RESULT)) add_cell(lowering, id_of(lowering, node));
    for (uint32_t i = 1; i < min_u32(node->registers.count, MAX_OPERATION_CELLS); i++)
        add_cell(lowering, node->registers.items[i]);
    operation.result_count = (uint8_t)(lowering->values.count - operation.first_cell);
    for (uint32_t i = 0; i < min_u32(node->sources.count, MAX_OPERATION_CELLS); i++) {
        const Value source = node->sources.items[i];
        // The compiler would have kept a register's old value in another, and it is ready by now.
        if (!node_of(graph, source) && lowering->rewritten[source] == graph->pass) continue;
        add_cell(lowering,
                 node_of(graph, source) ? id_of(lowering, node_of(graph, source)) : source);
        operation.source_count++;
    }
    for (uint32_t i = 0; i < node->registers.count; i++)
        lowering->rewritten[node->registers.items[i]] = graph->pass;
    APPEND(graph->arena, graph->lowered->program.operations, operation);
    APPEND(graph->arena, lowering->origins,
           (Origin){node->instruction, graph->code->blocks.items[node->block].routine});
    const Payload payload = gs_operation_info[node->kind].payload;
    if (payload)
        APPEND(graph->arena, version->payloads,
               (PayloadSource){node->instruction->effects_at + node->effects_offset,
                               node->instruction->stretch, (uint8_t)payload, node->flags,
                               node->merged_width, (uint8_t)node->turn, node->has_one_lane});
}

static void add_costs(const Graph *graph) {
    for (uint32_t i = 0; i < graph->order.count; i++) {
        const Node *node = &graph->nodes.items[graph->order.items[i]];
        BlockCost *cost = &graph->lowered->costs[node->block];
        cost->operations++;
        cost->ends_in_jump |= node->instruction == graph->code->blocks.items[node->block].control &&
                              (node->kind == OP_BRANCH || node->kind == OP_EXIT);
    }
}

static void lower_version(Lowering *lowering, Version *version, uint32_t turns) {
    Graph *graph = &lowering->graph;
    Program *program = &graph->lowered->program;
    graph->pass++;
    graph->turns = turns;
    gs_select_operations(graph);
    gs_schedule(graph);
    version->operations = graph->order.count;
    version->segment = graph->order.count ? program->segments.count : NOT_FOUND;
    if (graph->order.count)
        APPEND(graph->arena, program->segments,
               (Segment){program->operations.count, graph->order.count});
    lowering->alu_count = lowering->imad_count = 0;
    for (uint32_t i = 0; i < graph->order.count; i++)
        add_operation(lowering, version, &graph->nodes.items[graph->order.items[i]]);
    lowering->first_value += graph->nodes.count;
}

static void lower_region(Lowering *lowering) {
    Graph *graph = &lowering->graph;
    Lowered *lowered = graph->lowered;
    Region *region = &lowered->regions.items[graph->region];
    lower_version(lowering, &region->versions[0], 1);
    add_costs(graph);
    region->is_unrolled = gs_is_unrolled(graph, region);
    if (!region->is_unrolled) return;
    for (uint32_t i = 1; i < UNROLLED_VERSIONS; i++)
        lower_version(lowering, &region->versions[i], 1U << i);
    for (uint32_t i = 0; i < region->versions[0].payloads.count; i++)
        lowered->held_effects =
            max_u32(lowered->held_effects, region->versions[0].payloads.items[i].effects_at + 1);
}

static void add_late_arrivals(Lowering *lowering) {
    Graph *graph = &lowering->graph;
    Program *program = &graph->lowered->program;
    graph->lowered->late_arrivals = program->segments.count;
    FOR_EACH_INSTRUCTION (graph->code, block, instruction) {
        if (!is_barrier(instruction) && instruction->opcode != PTX_CLUSTER_ARRIVE) continue;
        for (uint32_t goes_on = 0; goes_on < 2; goes_on++) {
            APPEND(graph->arena, program->segments, (Segment){program->operations.count, 1});
            APPEND(graph->arena, program->operations,
                   (Operation){OP_BARRIER, goes_on ? OP_ARRIVE_ONLY : 0,
                               .first_cell = lowering->values.count,
                               .ptx_line = instruction->line});
            APPEND(graph->arena, lowering->origins, (Origin){instruction, block->routine});
        }
        return;
    }
}

static void lower_kernel(void *context) {
    Lowering *lowering = context;
    Graph *graph = &lowering->graph;
    graph->merged_into = NEW(graph->arena, Value, graph->code->effects_count);
    lowering->rewritten = NEW(graph->arena, uint32_t, graph->code->register_count);
    lowering->first_value = graph->code->register_count;
    graph->lowered->costs = NEW(graph->arena, BlockCost, graph->code->blocks.count);
    gs_form_regions(graph);
    gs_analyse_registers(graph);
    for (; graph->region < graph->lowered->regions.count; graph->region++) lower_region(lowering);
    add_late_arrivals(lowering);
    gs_assign_cells(graph, lowering->values.items, lowering->first_value);
    graph->lowered->instructions = NEW(graph->arena, const Instruction *, lowering->origins.count);
    for (uint32_t i = 0; i < lowering->origins.count; i++)
        graph->lowered->instructions[i] = lowering->origins.items[i].instruction;
    gs_list_lines(graph, lowering->origins.items, lowering->origins.count);
}

bool gs_lower(Lowered *lowered, const Code *code, uint32_t registers, gsim_error *error) {
    Lowering lowering = {.graph = {.arena = &lowered->arena,
                                   .code = code,
                                   .lowered = lowered,
                                   .register_budget = max_u32(registers, 16) * 5 / 8}};
    return gs_arena_try(&lowered->arena, error, lower_kernel, &lowering);
}
