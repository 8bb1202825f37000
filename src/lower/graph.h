// What the passes of lowering share: one region's operations, as a graph of values.
#pragma once

#include "lower/lower.h"

// A constant, which costs no wait; what a register held when the region began; or a node's result.
typedef uint32_t Value;
enum { NO_VALUE };

// What a node computes, where a later one could absorb it.
typedef enum Role {
    ROLE_NONE,
    ROLE_PRODUCT,
    ROLE_SHIFT,
    ROLE_SUM,
    ROLE_OFFSET,
    ROLE_REAL_PRODUCT,
    ROLE_COMPARISON,
    ROLE_LOGIC,
    ROLE_WIDENING
} Role;

typedef VECTOR(Value) Values;

typedef struct Node {
    OperationKind kind;
    uint8_t flags;
    uint8_t merged_width;
    uint8_t effects_offset;  // among its instruction's
    uint32_t amount, detail; // as in an Operation
    bool fits_either_pipe;   // the ALU or the IMAD
    bool is_uniform, has_effect, is_live, has_one_lane;
    Role role;
    Value inputs[2]; // of its role
    Value twin;      // an earlier node that is needed whenever this one is
    Values sources;
    VECTOR(uint32_t) registers; // in which it leaves its result for other regions
    const Instruction *instruction;
    uint32_t block, turn;
} Node;

typedef struct RegisterState {
    bool is_lasting; // read in another region than it is written in
    bool is_uniform;
    bool is_alias;           // it always holds `value`
    uint8_t parameter_bytes; // not 0: it always holds a kernel parameter
    uint8_t aligned_bits;    // low bits that are known to be 0
    uint32_t pass;           // in which `value` holds
    Value value;
} RegisterState;

typedef struct Graph {
    Arena *arena;
    const Code *code;
    Lowered *lowered;
    RegisterState *registers;
    bool *is_predicated; // per block
    Value *merged_into;  // by effects_at: the load that stands for this one
    uint32_t register_budget;

    // Of the region in hand.
    uint32_t region, block;
    uint32_t pass;        // counts the versions of all regions from 1
    uint32_t turn, turns; // of an unrolled loop
    const Instruction *instruction;
    Value predicate;
    VECTOR(Node) nodes;
    VECTOR(uint32_t) written;
    VECTOR(uint32_t) order; // of the live nodes
} Graph;

static inline Value value_of_node(const Graph *graph, uint32_t node) {
    return graph->code->register_count + node;
}

// NULL unless the value is computed in this region.
static inline Node *node_of(const Graph *graph, Value value) {
    return value >= graph->code->register_count
               ? &graph->nodes.items[value - graph->code->register_count]
               : NULL;
}

// regions.c
void gs_form_regions(Graph *graph);

// analysis.c
void gs_analyse_registers(Graph *graph);
uint32_t gs_aligned_bits(const Graph *graph, Operand operand);

// values.c
bool gs_is_uniform(const Graph *graph, Value value);
Value gs_add_node(Graph *graph, OperationKind kind, Value a, Value b);
void gs_add_source(Graph *graph, Value node, Value source);
Value gs_read(Graph *graph, Operand operand);
void gs_write(Graph *graph, Operand result, Value value);
// Returns false if the move has to be an operation after all.
bool gs_rename(Graph *graph, Operand result, Operand source);
// Binds the lasting registers, and marks the nodes that matter.
void gs_finish_values(Graph *graph);

// recipes.c
typedef enum Recipe {
#define RECIPE(name, ...) RECIPE_##name,
#include "lower/recipes.def"
#undef RECIPE
} Recipe;

// Its operations.
uint32_t gs_recipe_length(Recipe recipe);
Recipe gs_recipe_for(const Code *code, const Instruction *instruction);
Value gs_follow_recipe(Graph *graph, Recipe recipe, const Value *sources, uint32_t count);

// fusion.c: NO_VALUE if the instruction absorbs no other.
Value gs_fuse(Graph *graph, const Value *sources);
void gs_note_role(Graph *graph, Value result, const Value *sources);
Value gs_read_guard(Graph *graph);
// An operation that stays even if nothing reads its result. It reads the sources from
// `first_source` on.
Value gs_add_effect(Graph *graph, OperationKind kind, uint32_t flags, Value address,
                    uint32_t first_source);
void gs_write_results(Graph *graph, Value value);
// An access adds a constant to its address by itself.
Value gs_read_address(Graph *graph, Operand address);

// select.c
void gs_select_operations(Graph *graph);

// select_async.c
void gs_select_asynchronous(Graph *graph);

// services.c
void gs_select_call(Graph *graph);

// unroll.c: asked once the region has been scheduled for one turn.
bool gs_is_unrolled(const Graph *graph, const Region *region);

// schedule.c
void gs_schedule(Graph *graph);

// cells.c: `values` parallels Program.cells, and has ids below `value_count`.
void gs_assign_cells(const Graph *graph, const Value *values, uint32_t value_count);

// listing.c
typedef struct Origin {
    const Instruction *instruction;
    uint32_t routine;
} Origin;

void gs_list_lines(Graph *graph, Origin *origins, uint32_t count);
