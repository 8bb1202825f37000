// Chooses the machine operations for tensor cores, asynchronous copies, mbarriers and clusters.
#include "lower/graph.h"

// wmma's larger shapes are made of products of at most this many.
static void select_product(Graph *graph) {
    enum { LARGEST_PRODUCT = 16 * 8 * 16 };
    const MatrixUse *use = &graph->instruction->matrix;
    const uint32_t work = product_work(use), count = (uint32_t)divide_up(work, LARGEST_PRODUCT);
    Value last = NO_VALUE;
    for (uint32_t i = 0; i < count; i++) {
        last = gs_add_effect(graph, use->types[MATRIX_A] == TYPE_F64 ? OP_MMA_FP64 : OP_MMA, 0,
                             NO_VALUE, 0);
        node_of(graph, last)->amount = work / count;
    }
    gs_write_results(graph, last);
}

// Its results are there once its group has been waited for, so nothing else waits for them.
static void select_async_product(Graph *graph) {
    const MatrixUse *use = &graph->instruction->matrix;
    Node *node = node_of(graph, gs_add_effect(graph, OP_WGMMA, 0, NO_VALUE, 0));
    node->amount = product_work(use);
    node->detail = async_product_bytes(use);
    // Sums from another region are an earlier wgmma's, or have long been ready.
    uint32_t kept = 0;
    for (uint32_t i = 0; i < node->sources.count; i++)
        if (i < PRODUCT_REGISTERS || node_of(graph, node->sources.items[i]))
            node->sources.items[kept++] = node->sources.items[i];
    node->sources.count = kept;
}

static void select_matrix_move(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Value address = gs_read_address(graph, instruction->sources[0]);
    Value last = NO_VALUE;
    for (uint32_t i = 0;
         i < (moves_fragment(instruction) ? fragment_accesses(&instruction->matrix) : 1); i++) {
        last = gs_add_effect(graph, instruction->result_count ? OP_LOAD : OP_STORE, 0, address, 1);
        node_of(graph, last)->effects_offset = (uint8_t)i;
    }
    gs_write_results(graph, last);
}

static void add_group_operation(Graph *graph, OperationKind kind, Group group) {
    const Instruction *instruction = graph->instruction;
    Node *node = node_of(graph, gs_add_effect(graph, kind, 0, NO_VALUE, 0));
    node->detail = group;
    if (instruction->source_count)
        node->amount =
            (uint32_t)min_u64(graph->code->constants.items[instruction->sources[0].id], UINT16_MAX);
}

static void add_plain(Graph *graph, OperationKind kind, uint32_t flags) {
    gs_write_results(graph, gs_add_effect(graph, kind, flags, NO_VALUE, 0));
}

static void select_async_copy(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const Value to = gs_read_address(graph, instruction->sources[COPY_TO]),
                from = gs_read_address(graph, instruction->sources[COPY_FROM]);
    gs_add_source(graph,
                  gs_add_effect(graph, OP_ASYNC_LOAD,
                                instruction->form.flags & FLAG_UNCACHED ? OP_BYPASS_L1 : 0, from,
                                COPY_BYTES),
                  to);
}

void gs_select_asynchronous(Graph *graph) {
    const Instruction *instruction = graph->instruction;
    const uint32_t flags = instruction->form.flags;
    switch (instruction->opcode) {
    case PTX_MMA:
    case PTX_WMMA_MMA: select_product(graph); break;
    case PTX_WGMMA: select_async_product(graph); break;
    case PTX_WMMA_LOAD:
    case PTX_WMMA_STORE:
    case PTX_LDMATRIX:
    case PTX_STMATRIX: select_matrix_move(graph); break;
    case PTX_MOVMATRIX: add_plain(graph, OP_SHUFFLE, 0); break;
    case PTX_WGMMA_COMMIT: add_group_operation(graph, OP_COMMIT, GROUP_PRODUCTS); break;
    case PTX_WGMMA_WAIT: add_group_operation(graph, OP_GROUP_WAIT, GROUP_PRODUCTS); break;
    case PTX_CP_ASYNC: select_async_copy(graph); break;
    case PTX_CP_BULK:
    case PTX_CP_PREFETCH:
    case PTX_CP_REDUCE: add_plain(graph, OP_BULK, 0); break;
    case PTX_CP_COMMIT: add_group_operation(graph, OP_COMMIT, GROUP_LOADS); break;
    case PTX_CP_WAIT_ALL: add_group_operation(graph, OP_COMMIT, GROUP_LOADS); // fall through
    case PTX_CP_WAIT: add_group_operation(graph, OP_GROUP_WAIT, GROUP_LOADS); break;
    case PTX_BULK_COMMIT: add_group_operation(graph, OP_COMMIT, GROUP_BULK); break;
    case PTX_BULK_WAIT:
        add_group_operation(graph, OP_GROUP_WAIT,
                            flags & FLAG_UNTIL_READ ? GROUP_BULK_READS : GROUP_BULK);
        break;
    case PTX_ST_ASYNC:
    case PTX_RED_ASYNC:
        add_plain(graph, instruction->form.operation ? OP_REDUCE : OP_STORE, 0); // fall through
    case PTX_MBARRIER_ARRIVE:
    case PTX_MBARRIER_DROP:
    case PTX_MBARRIER_EXPECT:
    case PTX_MBARRIER_COMPLETE: add_plain(graph, OP_SIGNAL, 0); break;
    case PTX_CP_ARRIVE: add_plain(graph, OP_SIGNAL_AFTER_LOADS, 0); break;
    case PTX_CLUSTER_ARRIVE:
        if (!(flags & FLAG_RELAXED)) add_plain(graph, OP_FENCE, OP_GPU_SCOPE);
        add_plain(graph, OP_BARRIER, OP_ARRIVE_ONLY);
        break;
    case PTX_MBARRIER_TEST:
    case PTX_MBARRIER_TRY:
    case PTX_CLUSTER_WAIT: add_plain(graph, OP_PHASE_WAIT, 0); break;
    default: add_plain(graph, OP_UNIFORM, 0);
    }
}
