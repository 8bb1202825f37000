// Decodes a kernel and whatever it calls, and works out what it needs to run.
#include "sass/decode/translator.h"

#include <pthread.h>
#include <stdlib.h>

enum { STACK_ALIGNMENT = 16, LARGEST_SHARED = 1 << 24, LARGEST_PARAMETERS = 1 << 16 };

static void read_attributes(Translator *t) {
    ByteReader records = gs_attributes_of(t->cubin, t->section->attributes);
    for (Attribute attribute; gs_next_attribute(&records, &attribute);) {
        if (attribute.kind == ATTRIBUTE_BARRIERS && bytes_left(&attribute.value))
            t->code->barriers =
                max_u32(t->code->barriers, min_u32(*attribute.value.at, BLOCK_BARRIERS));
        while (attribute.kind == ATTRIBUTE_EXTERNS && bytes_left(&attribute.value)) {
            const uint32_t number = get_u32(&attribute.value);
            if (number < t->cubin->symbols.count && !t->cubin->symbols.items[number].address)
                gs_refuse_symbol(t, &t->cubin->symbols.items[number]);
        }
    }
}

static uint32_t end_of(const Translator *t, const CubinSymbol *function) {
    const uint64_t room = t->section->size - function->value;
    return (
        uint32_t)(function->value +
                  (function->size
                       ? min_u64(round_up(min_u64(function->size, room), INSTRUCTION_BYTES), room)
                       : room));
}

// A kernel's extent takes in the functions of its section, and its own code may go on after them.
static uint32_t *mark_other_functions(const Translator *t, uint32_t start, uint32_t end) {
    uint32_t *marks = NEW(t->scratch, uint32_t, (end - start) / INSTRUCTION_BYTES);
    for (uint32_t i = 0; i < t->section->symbols.count; i++) {
        const uint32_t number = t->section->symbols.items[i];
        const CubinSymbol *other = &t->cubin->symbols.items[number];
        if (!t->cubin->image.symbols.items[number].function || other->value <= start) continue;
        for (uint64_t at = other->value; at < min_u32(end_of(t, other), end);
             at += INSTRUCTION_BYTES)
            marks[(at - start) / INSTRUCTION_BYTES] = NOT_FOUND;
    }
    return marks;
}

static void decode_routine(Translator *t, uint32_t routine) {
    const CubinSymbol *function =
        &t->cubin->symbols.items[t->code->routines.items[routine].function->symbol];
    t->section = &t->cubin->sections.items[function->section];
    t->statements.count = t->jumps.count = 0;
    read_attributes(t);
    if (!gs_disassemble(t->cubin, t->section, t->arena->error)) gs_reraise(t->arena);
    const uint32_t start = (uint32_t)function->value;
    uint32_t end = end_of(t, function);
    while (end > start + INSTRUCTION_BYTES &&
           gs_slice_is(t->section->texts[end / INSTRUCTION_BYTES - 1], "NOP"))
        end -= INSTRUCTION_BYTES;
    uint32_t *statement_at = mark_other_functions(t, start, end);
    for (uint32_t address = start; address < end; address += INSTRUCTION_BYTES) {
        if (statement_at[(address - start) / INSTRUCTION_BYTES] == NOT_FOUND) continue;
        statement_at[(address - start) / INSTRUCTION_BYTES] = t->statements.count;
        gs_translate(t, address);
        const Instruction *last = &LAST(t->statements).instruction;
        if (last->opcode == PTX_JOIN || (is_control(last) && !is_barrier(last)))
            t->has_members = false;
    }
    gs_settle_waits(t);
    // Lanes that run off the end fault.
    gs_emit_unguarded(t, LIKE(TRAP, .type = 0), NONE, NONE);
    gs_emit_unguarded(t, LIKE(EXIT, .type = 0), NONE, NONE);
    for (uint32_t *jump = t->jumps.items; jump < t->jumps.items + t->jumps.count; jump++) {
        if (*jump < start || *jump >= end || *jump % INSTRUCTION_BYTES ||
            statement_at[(*jump - start) / INSTRUCTION_BYTES] == NOT_FOUND)
            gs_raise(t->arena, GSIM_BAD_INPUT,
                     "the machine code of %s has a branch out of '" SLICE_FORMAT "'",
                     t->cubin->module.origin, SLICE_VALUES(function->name));
        *jump = statement_at[(*jump - start) / INSTRUCTION_BYTES];
    }
    gs_build_blocks(
        t->code, routine,
        &(Body){t->statements.items, t->jumps.items, t->statements.count, t->jumps.count});
}

static void find_banks(Translator *t, const Section *kernel) {
    for (uint32_t bank = 1; bank < CONSTANT_BANKS; bank++) {
        const Section *section =
            &t->cubin->sections
                 .items[kernel->banks[bank] ? kernel->banks[bank] : t->cubin->banks[bank]];
        t->machine->banks[bank] =
            (Bank){section->bytes, section->bytes ? (uint32_t)section->size : 0};
    }
    Bank *user = &t->machine->banks[USER_CONSTANT_BANK];
    *user = (Bank){host_pointer(t->cubin->constants_at), t->cubin->constants_at ? user->size : 0};
}

// From sm_90 on, the reserved shared memory comes first.
static void size_memory(Translator *t, const Section *section, const Function *kernel) {
    Code *code = t->code;
    const CubinSymbol *symbol = t->machine->kernel;
    const uint64_t shared = min_u64(t->cubin->sections.items[section->shared].size, LARGEST_SHARED);
    if (kernel->parameter_bytes > LARGEST_PARAMETERS ||
        (kernel->parameter_bytes && !symbol->parameters_at))
        gs_raise(t->arena, GSIM_BAD_INPUT,
                 "the machine code of %s is damaged: a kernel's parameters are out of place",
                 t->cubin->module.origin);
    code->uses_reserved_shared = t->cubin->architecture < 90;
    code->static_shared_bytes =
        (uint32_t)(shared -
                   (t->cubin->counts_reserved_shared ? min_u64(shared, RESERVED_SHARED_BYTES) : 0));
    code->parameter_bytes = (uint32_t)kernel->parameter_bytes;
    code->stack_bytes =
        (uint32_t)round_up(max_u32(symbol->stack_bytes, symbol->frame_bytes), STACK_ALIGNMENT);
    code->most_stack_bytes = code->stack_bytes + OPEN_ENDED_STACK_BYTES;
}

static int by_address(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    if (a->code_address != b->code_address) return a->code_address < b->code_address ? -1 : 1;
    return a->block < b->block ? -1 : 1;
}

static void list_entries(Translator *t) {
    const Code *code = t->code;
    Entry *entries = t->machine->entries = NEW(t->arena, Entry, code->blocks.count);
    for (uint32_t i = 0; i < code->blocks.count; i++)
        entries[i] = (Entry){decoded_of(code->blocks.items[i].first)->code_address, i};
    qsort(entries, code->blocks.count, sizeof *entries, by_address);
}

static void analyse(Translator *t) {
    Code *code = t->code;
    gs_name_values(code, t->scratch);
    gs_count_register_uses(code);
    FOR_EACH_INSTRUCTION (code, block, instruction)
        instruction->result_is_read = instruction->results[0].id != REG_SINK;
    gs_find_machine_polls(code);
    gs_find_steering(code);
    gs_find_racing_loads(code);
    gs_name_registers(code, t->offsets);
    gs_find_stops(code);
    gs_make_runnable(code);
}

// Several workers may fault at once.
static uint32_t find_ptx_line(const Code *code, const Instruction *instruction) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const MachineCode *machine = machine_code_of(code);
    const Section *section = &machine->cubin->sections.items[machine->kernel->section];
    const uint32_t offset = decoded_of(instruction)->code_address - section->address;
    pthread_mutex_lock(&lock);
    gs_borrow_lines(machine->cubin, machine->kernel);
    pthread_mutex_unlock(&lock);
    return section->lines && offset < section->size
               ? section->lines[offset / INSTRUCTION_BYTES].ptx_line
               : 0;
}

typedef struct Build {
    Code *code;
    Cubin *cubin;
    const Function *kernel;
    Arena scratch;
} Build;

static void build(void *context) {
    Build *plan = context;
    Code *code = plan->code;
    Translator translator = {code, &code->arena, gs_arena_beside(&plan->scratch, &code->arena),
                             plan->cubin, .machine = NEW(&code->arena, MachineCode, 1)},
               *t = &translator;
    *t->machine =
        (MachineCode){{gs_start_machine_launch, gs_find_machine_destinations, find_ptx_line},
                      t->cubin,
                      .kernel = &t->cubin->symbols.items[plan->kernel->symbol]};
    const Section *section = &t->cubin->sections.items[t->machine->kernel->section];
    code->image = &t->cubin->image;
    code->machine = &t->machine->hooks;
    code->words_per_warp = FIRST_REGISTER_PLANE;
    find_banks(t, section);
    size_memory(t, section, plan->kernel);
    gs_routine_of_symbol(t, plan->kernel->symbol);
    code->routines.items[0].frame_bytes = code->stack_bytes;
    for (uint32_t routine = 0; routine < code->routines.count; routine++)
        decode_routine(t, routine);
    memcpy(code->special_offsets, t->offsets, sizeof code->special_offsets);
    list_entries(t);
    analyse(t);
}

bool gs_decode_machine_code(Code *code, Cubin *cubin, const Function *kernel, gsim_error *error) {
    Build plan = {code, cubin, kernel, .scratch = {0}};
    const bool is_built = gs_arena_try(&code->arena, error, build, &plan);
    gs_arena_free(&plan.scratch);
    return is_built;
}
