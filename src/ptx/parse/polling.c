// Finds the loops in which threads wait for each other. PTX has no instruction for that: a wait is
// a loop that reads one place again and again, and branches on what it finds. A live run just runs
// such loops, but a trace keeps what each waited for in place of its turns, and one that can never
// end is reported.
#include "ptx/analysis.h"

enum { LONGEST_POLLING_LOOP = 2000 }; // instructions

// A field holds the number of the last search in which it was true of the register.
typedef struct Marks {
    uint32_t written, varies, tainted, steers, seen;
} Marks;

typedef struct Search {
    Code *code;
    Marks *marks;
    uint32_t loop, taint;
    VECTOR(Instruction *) body;
    VECTOR(const Instruction *) polls;
} Search;

static bool varies(const Search *search, Operand operand) {
    return !operand.is_constant && search->marks[operand.id].varies == search->loop;
}
static bool is_tainted(const Search *search, Operand operand) {
    return !operand.is_constant && search->marks[operand.id].tainted == search->taint;
}

static bool any_source(const Search *search, const Instruction *instruction,
                       bool (*test)(const Search *, Operand)) {
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (test(search, instruction->sources[i])) return true;
    return instruction->is_guarded && test(search, instruction->guard);
}

// A value that the loop only works out afresh from fixed ones does not vary.
static void find_varying(Search *search) {
    for (uint32_t i = 0; i < search->body.count; i++)
        for (uint32_t r = 0; r < search->body.items[i]->result_count; r++) {
            Marks *marks = &search->marks[search->body.items[i]->results[r].id];
            marks->written = marks->varies = search->loop;
        }
    for (uint32_t i = 0; i < search->body.count; i++) {
        const Instruction *instruction = search->body.items[i];
        const uint32_t id = instruction->results[0].id;
        const bool reads_memory =
            accesses_texels(instruction) ||
            (accesses_memory(instruction) && instruction->form.space != MOD_PARAM);
        if (search->code->registers[id].writes == 1 && !reads_memory &&
            !any_source(search, instruction, varies))
            search->marks[id].varies = 0;
    }
}

static bool decides_a_branch(Search *search, const Instruction *read) {
    search->taint++;
    // Twice, since the branch may come before the read.
    for (uint32_t i = 0; i < 2 * search->body.count; i++) {
        const Instruction *instruction = search->body.items[i % search->body.count];
        if (instruction != read && !any_source(search, instruction, is_tainted)) continue;
        if (instruction->opcode == PTX_BRA || instruction->opcode == PTX_EXIT) return true;
        for (uint32_t r = 0; r < instruction->result_count; r++)
            search->marks[instruction->results[r].id].tainted = search->taint;
    }
    return false;
}

static bool is_same(Operand a, Operand b) {
    return a.is_constant == b.is_constant && a.id == b.id;
}

static bool leaves_memory_alone(const Code *code, const Instruction *instruction) {
    if (!is_atomic(instruction))
        return instruction->opcode != PTX_ST || instruction->form.space == MOD_LOCAL ||
               instruction->form.space == MOD_FRAME;
    const Operand operand = instruction->sources[1];
    if (instruction->form.operation == MOD_CAS) return is_same(operand, instruction->sources[2]);
    return (instruction->form.operation == MOD_ADD || instruction->form.operation == MOD_OR) &&
           operand.is_constant && code->constants.items[operand.id] == 0;
}

// What a loop's body has.
typedef struct Traits {
    bool writes, sleeps, reads_clock, has_read;
    bool hides_state; // in a thread's local memory, or behind a call
    bool has_state;   // in the registers that steer it
    uint32_t effects; // its instructions that have one, sleeps aside
} Traits;

// A plain load that is all there is to a loop's fate can only be waiting.
static bool may_poll(const Instruction *instruction, Traits loop) {
    const Modifier space = instruction->form.space;
    const bool is_coherent_load = is_load(instruction) &&
                                  !(instruction->form.flags & FLAG_READ_ONLY) &&
                                  (space == MOD_NONE || space == MOD_GLOBAL || space == MOD_SHARED);
    return instruction->result_is_read &&
           (is_strong(instruction) ||
            (is_coherent_load && !loop.writes && !loop.hides_state && !loop.has_state));
}

static Poll poll_kind(const Code *code, const Instruction *instruction, Traits loop) {
    if (!may_poll(instruction, loop)) return POLL_NONE;
    if (leaves_memory_alone(code, instruction)) return loop.writes ? POLL_CHECK : POLL_WAIT;
    const Modifier operation = instruction->form.operation;
    return operation == MOD_CAS || operation == MOD_EXCH || operation == MOD_OR ? POLL_LOCK
                                                                                : POLL_NONE;
}

// Returns whether it was not known to.
static bool note_steering(Search *search, Operand operand) {
    if (operand.is_constant || search->marks[operand.id].steers == search->loop) return false;
    search->marks[operand.id].steers = search->loop;
    return true;
}

// A count of turns, or a back-off, that decides nothing is no part of a loop's state.
static void find_steering(Search *search) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t i = search->body.count; i--;) {
            const Instruction *instruction = search->body.items[i];
            bool matters = (has_effects(instruction) && instruction->opcode != PTX_NANOSLEEP) ||
                           is_control(instruction);
            for (uint32_t r = 0; r < instruction->result_count; r++)
                matters |= search->marks[instruction->results[r].id].steers == search->loop;
            if (matters && instruction->is_guarded)
                has_grown |= note_steering(search, instruction->guard);
            for (uint32_t s = 0; matters && s < instruction->source_count; s++)
                has_grown |= note_steering(search, instruction->sources[s]);
        }
    }
}

static void note_read(Search *search, BasicBlock *header, Operand operand) {
    if (operand.is_constant) return;
    Marks *marks = &search->marks[operand.id];
    if (marks->written == search->loop && marks->steers == search->loop &&
        marks->seen != search->loop)
        APPEND(&search->code->arena, header->carried, operand);
    marks->seen = search->loop;
}

static void find_carried(Search *search, BasicBlock *header) {
    for (uint32_t i = 0; i < search->body.count; i++) {
        const Instruction *instruction = search->body.items[i];
        if (instruction->is_guarded) note_read(search, header, instruction->guard);
        for (uint32_t s = 0; s < instruction->source_count; s++)
            note_read(search, header, instruction->sources[s]);
        for (uint32_t r = 0; r < instruction->result_count; r++)
            search->marks[instruction->results[r].id].seen = search->loop;
    }
}

// Returns false if it is too long.
static bool gather_body(Search *search, const BasicBlock *header, const BasicBlock *last,
                        Traits *loop) {
    search->body.count = 0;
    for (const BasicBlock *block = header; block <= last; block++)
        for (Instruction *instruction = block->first; instruction < block->end; instruction++) {
            if (search->body.count == LONGEST_POLLING_LOOP) return false;
            APPEND(&search->code->arena, search->body, instruction);
            const Opcode opcode = instruction->opcode;
            loop->writes |= !leaves_memory_alone(search->code, instruction);
            loop->sleeps |= opcode == PTX_NANOSLEEP;
            loop->reads_clock |= opcode == PTX_READ_CLOCK;
            loop->has_read |= accesses_memory(instruction) || tests_phase(instruction);
            loop->hides_state |= opcode == PTX_ST || opcode == PTX_CALL ||
                                 is_barrier(instruction) || is_asynchronous_family(instruction);
            loop->effects += has_effects(instruction) && opcode != PTX_NANOSLEEP;
        }
    return true;
}

// Returns whether it has any.
static bool mark_polls(Search *search, Traits loop, bool *only_waits) {
    bool has_polls = false;
    for (uint32_t i = 0; i < search->body.count; i++) {
        Instruction *instruction = search->body.items[i];
        if (tests_phase(instruction) && loop.effects == 1 && !loop.has_state)
            instruction->poll = POLL_WAIT;
        const Poll poll =
            instruction->poll ? POLL_NONE : poll_kind(search->code, instruction, loop);
        if (!poll || any_source(search, instruction, varies) ||
            !decides_a_branch(search, instruction))
            continue;
        instruction->poll = (uint8_t)poll;
        has_polls = true;
        *only_waits &= poll != POLL_CHECK;
        APPEND(&search->code->arena, search->polls, instruction);
    }
    return has_polls;
}

static void search_loop(Search *search, BasicBlock *header, BasicBlock *last) {
    Traits loop = {0};
    if (!gather_body(search, header, last, &loop) || !loop.has_read) return;
    search->loop++;
    find_varying(search);
    find_steering(search);
    find_carried(search, header);
    loop.has_state = header->carried.count || loop.reads_clock;
    // What a sleeping loop carries is its back-off, which is no progress.
    const bool backs_off = loop.sleeps && !loop.writes;
    bool only_waits = backs_off || !loop.has_state;
    const bool has_polls = mark_polls(search, loop, &only_waits);
    search->code->has_polls |= has_polls;
    header->heads_polling_loop = has_polls && (backs_off || !loop.reads_clock);
    header->repeats_exactly = !loop.hides_state && !(backs_off && loop.has_state);
    if (backs_off || !header->heads_polling_loop) header->carried.count = 0;
    for (BasicBlock *block = header; has_polls && block <= last; block++)
        block->only_waits |= only_waits;
}

// Machine code puts an address together from two registers at each access.
static bool is_same_address(const Code *code, Operand a, Operand b) {
    if (is_same(a, b) || a.is_constant || b.is_constant || !code->machine) return is_same(a, b);
    const Instruction *first = code->registers[a.id].writer, *second = code->registers[b.id].writer;
    return first && second && first->opcode == second->opcode && first->run == second->run &&
           is_same(first->sources[0], second->sources[0]) &&
           is_same(first->sources[1], second->sources[1]);
}

// Compilers often move a loop's first turn in front of it.
static void mark_first_try(const Search *search, BasicBlock *block, Instruction *instruction) {
    for (uint32_t i = 0; i < search->polls.count && !instruction->poll && is_strong(instruction) &&
                         instruction->result_is_read;
         i++) {
        const Instruction *poll = search->polls.items[i];
        if (poll->opcode == instruction->opcode &&
            poll->form.operation == instruction->form.operation &&
            poll->offset == instruction->offset &&
            is_same_address(search->code, poll->sources[0], instruction->sources[0]) &&
            poll_kind(search->code, instruction, (Traits){.writes = poll->poll == POLL_CHECK}) ==
                poll->poll) {
            instruction->poll = poll->poll;
            block->only_waits |= poll->poll != POLL_CHECK;
        }
    }
}

// ptxas does so with a try at an mbarrier, and puts the loop out of the way.
static void mark_first_phase_try(const Code *code, const BasicBlock *block) {
    Instruction *test = block->first;
    const Instruction *branch = block->control;
    if (!tests_phase(test) || !branch || branch->opcode != PTX_BRA || !branch->is_guarded ||
        !branch->guard.negated || !is_same(branch->guard, test->results[0]))
        return;
    const BasicBlock *loop = &code->blocks.items[block->targets[0]];
    if (!loop->may_block && !loop->control) loop = &code->blocks.items[loop->next];
    if (tests_phase(loop->first) && loop->first->offset == test->offset)
        test->poll = loop->first->poll;
}

void gs_find_polls(Code *code) {
    Search search = {.code = code, .marks = NEW(&code->arena, Marks, code->register_count)};
    BasicBlock *blocks = code->blocks.items;
    uint32_t *loop_end = NEW(&code->arena, uint32_t, code->blocks.count);
    for (uint32_t b = 0; b < code->blocks.count; b++) {
        if (blocks[b].next <= b) loop_end[blocks[b].next] = b + 1;
        for (uint32_t t = 0; t < blocks[b].target_count; t++)
            if (blocks[b].targets[t] <= b) loop_end[blocks[b].targets[t]] = b + 1;
    }
    // Inner loops first.
    for (uint32_t b = code->blocks.count; b--;)
        if (loop_end[b]) search_loop(&search, &blocks[b], &blocks[loop_end[b] - 1]);
    FOR_EACH_INSTRUCTION (code, block, instruction) mark_first_try(&search, block, instruction);
    for (uint32_t b = 0; code->machine && b < code->blocks.count; b++)
        mark_first_phase_try(code, &blocks[b]);
}
