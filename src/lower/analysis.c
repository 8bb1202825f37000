// What can be known of each register before any region is lowered.
#include "lower/graph.h"

#include <stdlib.h>

enum { MOST_ALIGNED_BITS = 4 };

uint32_t gs_aligned_bits(const Graph *graph, Operand operand) {
    return operand.is_constant
               ? lowest_bit(graph->code->constants.items[operand.id] | bit_at(MOST_ALIGNED_BITS))
               : graph->registers[operand.id].aligned_bits;
}

static uint32_t aligned_bits_of_result(const Graph *graph, const Instruction *instruction) {
    const Operand *sources = instruction->sources;
    const uint32_t a = gs_aligned_bits(graph, sources[0]), b = gs_aligned_bits(graph, sources[1]);
    if (is_float(instruction->form.type) || is_float(instruction->form.second_type) ||
        instruction->form.mode == MOD_HI || instruction->result_count != 1)
        return 0;
    switch (instruction->opcode) {
    case PTX_MOV:
    case PTX_CVT:
    case PTX_CVTA: return a;
    case PTX_ADD:
    case PTX_SUB:
    case PTX_OR:
    case PTX_XOR:
    case PTX_SELP: return min_u32(a, b);
    case PTX_AND: return max_u32(a, b);
    case PTX_MUL: return a + b;
    case PTX_MAD: return min_u32(a + b, gs_aligned_bits(graph, sources[2]));
    case PTX_SHL:
        return a + (sources[1].is_constant
                        ? (uint32_t)graph->code->constants.items[sources[1].id] & 63
                        : 0);
    default: return 0;
    }
}

// Starts from the best case and lowers it, so that a loop's pointer keeps what its step allows.
static void find_alignments(Graph *graph) {
    const Code *code = graph->code;
    for (uint32_t id = FIRST_DECLARED_REGISTER; id < code->register_count; id++)
        graph->registers[id].aligned_bits = code->registers[id].writer ? MOST_ALIGNED_BITS : 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (const BasicBlock *block = code->blocks.items; block <= &LAST(code->blocks); block++)
            for (const Instruction *instruction = block->first; instruction < block->end;
                 instruction++)
                for (uint32_t i = 0; i < instruction->result_count; i++) {
                    uint8_t *bits = &graph->registers[instruction->results[i].id].aligned_bits;
                    const uint32_t found =
                        min_u32(*bits, aligned_bits_of_result(graph, instruction));
                    changed |= found != *bits;
                    *bits = (uint8_t)found;
                }
    }
}

static void note_appearance(Graph *graph, Operand operand, uint32_t region, bool writes) {
    if (operand.is_constant || operand.id < FIRST_DECLARED_REGISTER) return;
    RegisterState *state = &graph->registers[operand.id];
    state->is_lasting |= state->pass ? state->pass != region + 1 : !writes;
    state->pass = region + 1;
}

void gs_analyse_registers(Graph *graph) {
    const Code *code = graph->code;
    graph->registers = NEW(graph->arena, RegisterState, code->register_count);
    for (uint32_t number = 0; number < code->blocks.count; number++) {
        const uint32_t region = graph->lowered->region_of_block[number];
        for (const Instruction *instruction = code->blocks.items[number].first;
             instruction < code->blocks.items[number].end; instruction++) {
            if (instruction->is_guarded) note_appearance(graph, instruction->guard, region, false);
            for (uint32_t i = 0; i < instruction->source_count; i++)
                note_appearance(graph, instruction->sources[i], region, false);
            for (uint32_t i = 0; i < instruction->result_count; i++)
                note_appearance(graph, instruction->results[i], region, true);
        }
    }
    for (uint32_t id = 0; id < code->register_count; id++) graph->registers[id].pass = 0;
    find_alignments(graph);
}

static uint32_t words_written(const Instruction *instruction) {
    const Form form = instruction->form;
    if (form.type == TYPE_PRED || instruction->opcode == PTX_SETP ||
        instruction->opcode == PTX_CVTA || form.space == MOD_PARAM)
        return 0;
    return (type_bits(form.type) >= 64 && !uses_matrix(instruction)) || form.mode == MOD_WIDE ? 2
                                                                                              : 1;
}

// The most words that are live at once, taking each register to live from its first mention to its
// last.
uint32_t gs_estimate_registers(const Code *code) {
    enum { OVERHEAD = 8, FEWEST = 16, MOST = 255 };
    uint32_t *reads_left = malloc(code->register_count * sizeof *reads_left);
    if (!reads_left) return 0;
    for (uint32_t id = 0; id < code->register_count; id++)
        reads_left[id] = code->registers[id].reads;
    int64_t live = 0, most = 0;
    for (const BasicBlock *block = code->blocks.items; block <= &LAST(code->blocks); block++)
        for (const Instruction *instruction = block->first; instruction < block->end;
             instruction++) {
            for (const Operand *source = instruction->sources;
                 source < instruction->sources + instruction->source_count; source++)
                if (!source->is_constant && code->registers[source->id].writer &&
                    --reads_left[source->id] == 0)
                    live -= words_written(code->registers[source->id].writer);
            for (const Operand *result = instruction->results;
                 result < instruction->results + instruction->result_count; result++)
                if (code->registers[result->id].writer == instruction &&
                    code->registers[result->id].reads)
                    live += words_written(instruction);
            most = live > most ? live : most;
        }
    free(reads_left);
    const uint32_t limit = code->routines.items[0].function->max_registers;
    return min_u32(max_u32((uint32_t)round_up((uint64_t)most + OVERHEAD, 8), FEWEST),
                   limit ? limit : MOST);
}
