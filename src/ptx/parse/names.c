// What a kernel's code refers to by name: registers, variables, labels and functions.
#include "ptx/parse/decoder.h"

enum { MOST_REGISTERS = 1 << 23, LARGEST_SHARED = 16 << 20 };

const Name *gs_find_name(const Decoder *decoder, Slice text, uint32_t *number) {
    const Name *best = NULL;
    // Trailing digits may be the name's own, or number one of a range. The innermost reading wins.
    for (uint64_t value = 0, scale = 1; text.length && scale <= MOST_REGISTERS * UINT64_C(10);
         scale *= 10) {
        for (uint32_t index = gs_names_find(&decoder->name_index, text); index != NOT_FOUND;
             index = decoder->names.items[index].hidden) {
            const Name *name = &decoder->names.items[index];
            const bool is_range = name->kind == NAME_REGISTER && name->count;
            if (is_range ? scale == 1 || value >= name->count : scale != 1) continue;
            if (!best || name > best) best = name, *number = (uint32_t)value;
        }
        const char last = text.text[--text.length];
        if (last < '0' || last > '9') break;
        value += scale * (uint64_t)(last - '0');
    }
    return best;
}

uint32_t gs_new_registers(Decoder *decoder, uint64_t count) {
    const uint32_t first = decoder->code->register_count;
    if (count > MOST_REGISTERS - first)
        gs_lex_fail(&decoder->lexer, "the kernel has more than %d virtual registers",
                    MOST_REGISTERS);
    decoder->code->register_count += (uint32_t)count;
    return first;
}

uint64_t gs_place_shared(Decoder *decoder, const Declaration *variable) {
    const uint64_t address = round_up(decoder->shared_end, variable->alignment);
    decoder->shared_end = address + variable->size;
    if (decoder->shared_end > LARGEST_SHARED)
        gs_lex_fail(&decoder->lexer, "the kernel has more than 16 MiB of shared variables");
    return address;
}

void gs_add_jump(Decoder *decoder) {
    const uint32_t line = decoder->lexer.line;
    APPEND(decoder->arena, decoder->jumps, (Jump){gs_lex_name(&decoder->lexer), line, NOT_FOUND});
}

uint32_t gs_routine_for(Decoder *decoder, const Function *function) {
    Code *code = decoder->code;
    const Slice key = {(const char *)&function->symbol, sizeof function->symbol};
    const uint32_t known = gs_names_find(&decoder->routines, key);
    if (known != NOT_FOUND) return known;
    gs_names_put(decoder->arena, &decoder->routines, key, code->routines.count);
    APPEND(decoder->arena, code->routines,
           (Routine){.function = function, .frame_alignment = STACK_ALIGNMENT});
    return code->routines.count - 1;
}
