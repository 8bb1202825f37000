// Packs values into few scoreboard cells, so that a warp's scoreboard is small and quick to clear.
#include "lower/graph.h"

// A value's life, which ends at a place in Program.cells.
typedef struct Span {
    uint32_t last;
    uint32_t cell; // plus one
} Span;

static uint32_t first_place_of_region(const Graph *graph, uint32_t region) {
    const Lowered *lowered = graph->lowered;
    const Program *program = &lowered->program;
    while (region < lowered->regions.count &&
           lowered->regions.items[region].versions[0].segment == NOT_FOUND)
        region++;
    if (region == lowered->regions.count) return program->cells.count;
    return program->operations
        .items[program->segments.items[lowered->regions.items[region].versions[0].segment]
                   .first_operation]
        .first_cell;
}

// A register that is live in a loop keeps its cell until the loop ends.
static void hold_through_loop(const Graph *graph, Span *spans, const Value *values, uint32_t header,
                              uint32_t latch) {
    const uint32_t *region_of = graph->lowered->region_of_block;
    const uint32_t start = first_place_of_region(graph, region_of[header]),
                   end = first_place_of_region(graph, region_of[latch] + 1);
    for (uint32_t place = start; place < end; place++)
        if (values[place] < graph->code->register_count)
            spans[values[place]].last = max_u32(spans[values[place]].last, end - 1);
}

static Span *find_spans(const Graph *graph, const Value *values, uint32_t value_count) {
    Span *spans = NEW(graph->arena, Span, value_count);
    for (uint32_t place = 0; place < graph->lowered->program.cells.count; place++)
        spans[values[place]].last = place;
    for (uint32_t number = 0; number < graph->code->blocks.count; number++) {
        const BasicBlock *block = &graph->code->blocks.items[number];
        if (block->next <= number) hold_through_loop(graph, spans, values, block->next, number);
        for (uint32_t i = 0; i < block->target_count; i++)
            if (block->targets[i] <= number)
                hold_through_loop(graph, spans, values, block->targets[i], number);
    }
    return spans;
}

void gs_assign_cells(const Graph *graph, const Value *values, uint32_t value_count) {
    Program *program = &graph->lowered->program;
    Span *spans = find_spans(graph, values, value_count);
    Values *ending_at = NEW(graph->arena, Values, program->cells.count), spare = {0};
    uint32_t made = 0;
    for (uint32_t place = 0; place < program->cells.count; place++) {
        Span *span = &spans[values[place]];
        if (!span->cell) {
            // Past the limit, values share cells, which at worst adds a wait.
            span->cell = 1 + (spare.count ? spare.items[--spare.count] : made++ % MAX_VALUE_CELLS);
            APPEND(graph->arena, ending_at[span->last], span->cell - 1);
        }
        program->cells.items[place] = (uint16_t)(span->cell - 1);
        for (uint32_t i = 0; i < ending_at[place].count; i++)
            APPEND(graph->arena, spare, ending_at[place].items[i]);
    }
    program->cell_count = min_u32(made, MAX_VALUE_CELLS);
}
