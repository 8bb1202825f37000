// Gives one name to all the writes of a register that can reach the same read. Only names change:
// values stay in the hardware's registers, so nothing here can change what a kernel computes.
#include "sass/decode/translator.h"

enum { SET_WORDS = (MACHINE_REGISTERS + 63) / 64 };

typedef struct RegisterSet {
    uint64_t words[SET_WORDS];
} RegisterSet;

typedef VECTOR(uint32_t) Numbers;

// A basic block; or after those, for each routine, the place that its returns go through.
typedef struct Node {
    RegisterSet live, written; // as it starts, and surely before it ends
    Numbers successors;
    uint32_t first_name; // of those for the registers that are live
} Node;

typedef struct Webs {
    Code *code;
    Arena *arena;
    Node *nodes;
    uint32_t node_count;
    Numbers parents; // of each name, in a union-find forest
} Webs;

static bool is_ordinary(Operand operand) {
    return !operand.is_constant && operand.id >= FIRST_DECLARED_REGISTER;
}
static bool has(const RegisterSet *set, uint32_t id) {
    return set->words[id / 64] >> id % 64 & 1;
}
static bool overwrites(const Instruction *instruction) {
    return !instruction->is_guarded && instruction->opcode != PTX_CALL;
}

static void note_read(Node *node, Operand operand) {
    if (is_ordinary(operand) && !has(&node->written, operand.id))
        node->live.words[operand.id / 64] |= bit_at(operand.id);
}

static void summarise(Node *node, const BasicBlock *block) {
    for (const Instruction *instruction = block->first; instruction < block->end; instruction++) {
        if (instruction->is_guarded) note_read(node, instruction->guard);
        for (uint32_t i = 0; i < instruction->source_count; i++)
            note_read(node, instruction->sources[i]);
        for (uint32_t i = 0; overwrites(instruction) && i < instruction->result_count; i++)
            node->written.words[instruction->results[i].id / 64] |=
                bit_at(instruction->results[i].id);
    }
}

static void connect(Webs *webs, uint32_t number) {
    const Code *code = webs->code;
    const BasicBlock *block = &code->blocks.items[number];
    Numbers *successors = &webs->nodes[number].successors;
    const Opcode opcode = block->control ? block->control->opcode : PTX_MOV;
    if (block->next != NOT_FOUND) APPEND(webs->arena, *successors, block->next);
    for (uint32_t i = 0; i < block->target_count; i++)
        APPEND(webs->arena, *successors, block->targets[i]);
    if (opcode == PTX_RET) APPEND(webs->arena, *successors, code->blocks.count + block->routine);
    const Call *call = opcode == PTX_CALL ? &code->calls.items[block->control->call] : NULL;
    for (uint32_t routine = 1; call && !call->builtin && routine < code->routines.count;
         routine++) {
        if (call->callee != NOT_FOUND && call->callee != routine) continue;
        APPEND(webs->arena, *successors, code->routines.items[routine].first_block);
        APPEND(webs->arena, webs->nodes[code->blocks.count + routine].successors, block->next);
    }
}

static void find_live(const Webs *webs) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (Node *node = webs->nodes + webs->node_count; node-- != webs->nodes;)
            for (uint32_t i = 0; i < node->successors.count * SET_WORDS; i++) {
                const uint32_t word = i % SET_WORDS;
                const uint64_t added =
                    webs->nodes[node->successors.items[i / SET_WORDS]].live.words[word] &
                    ~node->written.words[word] & ~node->live.words[word];
                node->live.words[word] |= added;
                has_grown |= added != 0;
            }
    }
}

static uint32_t new_name(Webs *webs) {
    APPEND(webs->arena, webs->parents, webs->parents.count);
    return webs->parents.count - 1;
}

static uint32_t root_of(const Webs *webs, uint32_t name) {
    uint32_t *parents = webs->parents.items;
    while (parents[name] != name) name = parents[name] = parents[parents[name]];
    return name;
}

#define FOR_EACH_LIVE(node, id)                               \
    for (uint32_t word = 0, id = 0; word < SET_WORDS; word++) \
        FOR_EACH_BIT (bit, (node)->live.words[word])          \
            if ((id) = 64 * word + (uint32_t)bit, true)

static void rename_block(Webs *webs, const BasicBlock *block, uint32_t *current) {
    for (Instruction *instruction = block->first; instruction < block->end; instruction++) {
        if (instruction->is_guarded && is_ordinary(instruction->guard))
            instruction->guard.id = current[instruction->guard.id];
        for (Operand *source = instruction->sources;
             source < instruction->sources + instruction->source_count; source++)
            if (is_ordinary(*source)) source->id = current[source->id];
        for (Operand *result = instruction->results;
             result < instruction->results + instruction->result_count; result++) {
            if (!is_ordinary(*result)) continue;
            if (overwrites(instruction) || !current[result->id])
                current[result->id] = new_name(webs);
            result->id = current[result->id];
        }
    }
}

static void rename_node(Webs *webs, uint32_t number) {
    const Node *node = &webs->nodes[number];
    uint32_t current[MACHINE_REGISTERS] = {0}, name = node->first_name;
    FOR_EACH_LIVE(node, id) current[id] = name++;
    if (number < webs->code->blocks.count)
        rename_block(webs, &webs->code->blocks.items[number], current);
    for (uint32_t i = 0; i < node->successors.count; i++) {
        const Node *successor = &webs->nodes[node->successors.items[i]];
        name = successor->first_name;
        FOR_EACH_LIVE(successor, id) {
            const uint32_t root = root_of(webs, current[id]);
            webs->parents.items[root_of(webs, name++)] = root;
        }
    }
}

static void settle(Webs *webs, uint32_t *numbers, Operand *operand) {
    if (!is_ordinary(*operand)) return;
    uint32_t *number = &numbers[root_of(webs, operand->id)];
    if (!*number) *number = webs->code->register_count++;
    operand->id = *number;
}

void gs_name_values(Code *code, Arena *scratch) {
    Webs *webs = &(Webs){code, .arena = scratch};
    webs->nodes =
        NEW(webs->arena, Node, webs->node_count = code->blocks.count + code->routines.count);
    for (uint32_t i = 0; i < code->blocks.count; i++)
        summarise(&webs->nodes[i], &code->blocks.items[i]), connect(webs, i);
    find_live(webs);
    while (webs->parents.count < FIRST_DECLARED_REGISTER) new_name(webs);
    for (Node *node = webs->nodes; node < webs->nodes + webs->node_count; node++) {
        node->first_name = webs->parents.count;
        for (uint32_t word = 0; word < SET_WORDS; word++)
            for (uint32_t left = count_bits(node->live.words[word]); left; left--) new_name(webs);
    }
    for (uint32_t i = 0; i < webs->node_count; i++) rename_node(webs, i);
    uint32_t *numbers = NEW(webs->arena, uint32_t, webs->parents.count);
    code->register_count = FIRST_DECLARED_REGISTER;
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        if (instruction->is_guarded) settle(webs, numbers, &instruction->guard);
        for (uint32_t i = 0; i < instruction->source_count; i++)
            settle(webs, numbers, &instruction->sources[i]);
        for (uint32_t i = 0; i < instruction->result_count; i++)
            settle(webs, numbers, &instruction->results[i]);
    }
}

void gs_name_registers(Code *code, const uint32_t *offsets) {
    uint32_t names[2 * MACHINE_REGISTERS] = {0};
    for (uint32_t id = 0; id < MACHINE_REGISTERS; id++)
        if (offsets[id]) names[offsets[id] / WARP_LANES] = id;
    FOR_EACH_INSTRUCTION (code, block, instruction) {
        if (!instruction->guard.is_constant)
            instruction->guard.id = names[instruction->guard.offset / WARP_LANES];
        for (Operand *source = instruction->sources;
             source < instruction->sources + instruction->source_count; source++)
            if (!source->is_constant) source->id = names[source->offset / WARP_LANES];
        for (Operand *result = instruction->results;
             result < instruction->results + instruction->result_count; result++)
            result->id = names[result->offset / WARP_LANES];
    }
    code->register_count = MACHINE_REGISTERS;
    code->registers = NULL;
}
