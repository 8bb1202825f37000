// Decodes a kernel and whatever it calls, and works out what it needs to run.
#include "ptx/parse/decoder.h"

enum { LARGEST_PARAMETERS = 32764 };

// The table is as long as the module, so only a kernel that calls through pointers gets one.
static void index_routines(Code *code) {
    bool is_needed = false;
    for (uint32_t i = 0; i < code->calls.count; i++)
        is_needed |= code->calls.items[i].callee == NOT_FOUND && !code->calls.items[i].builtin;
    if (!is_needed) return;
    code->routine_of_symbol = NEW(&code->arena, uint32_t, code->image->symbols.count);
    for (uint32_t i = 0; i < code->routines.count; i++)
        code->routine_of_symbol[code->routines.items[i].function->symbol] = i + 1;
}

// Exiting at once lets the other lanes go on without waiting, and it is what ptxas does.
static void shorten_jump_to_exit(const Body *body, Statement *statement) {
    if (statement->instruction.opcode != PTX_BRA) return;
    const Instruction *target = &body->statements[body->jumps[statement->first_jump]].instruction;
    if (target->opcode != PTX_EXIT || target->is_guarded) return;
    statement->instruction.opcode = PTX_EXIT;
    statement->jump_count = 0;
}

static void build_blocks(Decoder *decoder) {
    uint32_t *jumps = NEW(decoder->arena, uint32_t, decoder->jumps.count);
    const Body body = {decoder->statements.items, jumps, decoder->statements.count,
                       decoder->jumps.count};
    for (uint32_t i = 0; i < body.jump_count; i++) jumps[i] = decoder->jumps.items[i].instruction;
    for (uint32_t i = 0; i < body.count; i++)
        shorten_jump_to_exit(&body, &decoder->statements.items[i]);
    gs_build_blocks(decoder->code, decoder->routine, &body);
}

static void decode_routine(Decoder *decoder, uint32_t routine) {
    decoder->routine = routine;
    decoder->lexer = current_routine(decoder)->function->body;
    decoder->lexer.arena = decoder->arena;
    decoder->name_index = (NameMap){0};
    decoder->names.count = decoder->statements.count = decoder->jumps.count = 0;
    decoder->source_file = decoder->source_line = 0;
    decoder->carry = gs_new_registers(decoder, 1);
    current_routine(decoder)->frame = routine == 0 ? gs_constant_operand(decoder, 0)
                                                   : (Operand){.id = gs_new_registers(decoder, 1)};
    gs_decode_body(decoder);
    build_blocks(decoder);
}

// A pointer may have come from a table, or from another kernel that stored it.
static void add_possible_callees(Decoder *decoder) {
    const Image *image = decoder->code->image;
    for (uint32_t i = 0; i < image->symbols.count; i++) {
        const Function *function = image->symbols.items[i].function;
        if (function && function->has_body && !function->is_kernel && function->is_address_taken)
            gs_routine_for(decoder, function);
    }
}

// A routine is cleared once all that it calls are. What is left can be entered while it is running.
static bool find_recursion(Code *code) {
    bool *calls_open = NEW(&code->arena, bool, code->routines.count);
    for (uint32_t i = 0; i < code->routines.count; i++) code->routines.items[i].is_recursive = true;
    for (bool changed = true; changed;) {
        changed = false;
        memset(calls_open, 0, code->routines.count);
        for (const BasicBlock *block = code->blocks.items; block <= &LAST(code->blocks); block++) {
            const Call *call = block->control && block->control->opcode == PTX_CALL
                                   ? &code->calls.items[block->control->call]
                                   : NULL;
            if (call && !call->builtin)
                calls_open[block->routine] |=
                    call->callee == NOT_FOUND || code->routines.items[call->callee].is_recursive;
        }
        for (uint32_t i = 0; i < code->routines.count; i++) {
            changed |= code->routines.items[i].is_recursive && !calls_open[i];
            code->routines.items[i].is_recursive &= calls_open[i];
        }
    }
    const bool any = code->routines.items[0].is_recursive;
    code->routines.items[0].is_recursive = false;
    return any;
}

static void size_stack(Decoder *decoder) {
    Code *code = decoder->code;
    uint64_t bytes = 0;
    for (const Routine *routine = code->routines.items; routine <= &LAST(code->routines); routine++)
        bytes += routine->frame_bytes ? routine->frame_bytes + routine->frame_alignment : 0;
    code->stack_bytes = (uint32_t)min_u64(round_up(bytes, STACK_ALIGNMENT), 1 << 20);
    const bool is_open_ended = find_recursion(code) || decoder->allocates_on_stack;
    code->most_stack_bytes = code->stack_bytes + (is_open_ended ? OPEN_ENDED_STACK_BYTES : 0);
}

static void finish(Decoder *decoder) {
    Code *code = decoder->code;
    code->dynamic_shared_at = (uint32_t)round_up(decoder->shared_end, decoder->dynamic_alignment);
    code->static_shared_bytes = (decoder->dynamic_constants.count ? code->dynamic_shared_at
                                                                  : (uint32_t)decoder->shared_end) -
                                RESERVED_SHARED_BYTES;
    for (uint32_t i = 0; i < decoder->dynamic_constants.count; i++)
        code->constants.items[decoder->dynamic_constants.items[i]] = code->dynamic_shared_at;
    code->constant_planes = gs_spread_constants(code, &code->arena);
    index_routines(code);
    size_stack(decoder);
    gs_overlap_late_results(code);
    gs_count_register_uses(code);
    gs_count_barriers(code);
    gs_find_polls(code);
    gs_find_stops(code);
    gs_find_steering(code);
    gs_find_racing_loads(code);
    gs_place_registers(code);
    gs_make_runnable(code);
}

typedef struct Build {
    Code *code;
    const Function *kernel;
    AddressSpace *space;
} Build;

static void build(void *context) {
    const Build *plan = context;
    Code *code = plan->code;
    Decoder decoder = {.code = code,
                       .arena = &code->arena,
                       .space = plan->space,
                       .shared_end = RESERVED_SHARED_BYTES,
                       .dynamic_alignment = 16,
                       .lexer = plan->kernel->body};
    decoder.lexer.arena = decoder.arena;
    if (plan->kernel->parameter_bytes > LARGEST_PARAMETERS)
        gs_lex_fail(&decoder.lexer, "the kernel has more than %d bytes of parameters",
                    LARGEST_PARAMETERS);
    code->parameter_bytes = (uint32_t)plan->kernel->parameter_bytes;
    code->register_count = FIRST_DECLARED_REGISTER;
    gs_routine_for(&decoder, plan->kernel);
    for (uint32_t routine = 0; routine < code->routines.count; routine++) {
        decode_routine(&decoder, routine);
        if (decoder.calls_pointers) add_possible_callees(&decoder);
        decoder.calls_pointers = false;
    }
    finish(&decoder);
}

bool gs_code_build(Code *code, const Image *image, const Function *kernel, AddressSpace *space,
                   gsim_error *error) {
    code->image = image;
    return gs_arena_try(&code->arena, error, build, &(Build){code, kernel, space});
}
