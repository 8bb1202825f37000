// Finds the functions that a kernel can call, and queues them to be decoded.
#include "sass/decode/translator.h"

uint32_t gs_routine_of_symbol(Translator *t, uint32_t symbol) {
    const Function *function = t->cubin->image.symbols.items[symbol].function;
    const Slice key = {(const char *)&function->symbol, sizeof function->symbol};
    const uint32_t known = gs_names_find(&t->routines, key);
    if (known != NOT_FOUND) return known;
    gs_names_put(t->scratch, &t->routines, key, t->code->routines.count);
    APPEND(t->arena, t->code->routines,
           (Routine){.function = function, .frame = gs_constant(t, 0)});
    return t->code->routines.count - 1;
}

uint32_t gs_routine_at(Translator *t, uint32_t code_address) {
    const Cubin *cubin = t->cubin;
    const Section *section = t->section;
    for (uint32_t i = 0; code_address - section->address >= section->size; i++) {
        require(t, i < cubin->sections.count);
        if (cubin->sections.items[i].is_code) section = &cubin->sections.items[i];
    }
    for (uint32_t i = 0; i < section->symbols.count; i++) {
        const uint32_t symbol = section->symbols.items[i];
        const Function *function = cubin->image.symbols.items[symbol].function;
        if (function && !function->is_kernel &&
            section->address + cubin->symbols.items[symbol].value == code_address)
            return gs_routine_of_symbol(t, symbol);
    }
    return NOT_FOUND;
}

// Unless it was linked from parts, a kernel's section has its own copy of each function.
void gs_add_possible_callees(Translator *t, bool are_in_section) {
    const Cubin *cubin = t->cubin;
    for (uint32_t i = 0; i < (are_in_section ? t->section->symbols.count : cubin->symbols.count);
         i++) {
        const uint32_t symbol = are_in_section ? t->section->symbols.items[i] : i;
        const Function *function = cubin->image.symbols.items[symbol].function;
        if (function && !function->is_kernel && (are_in_section || function->is_address_taken))
            gs_routine_of_symbol(t, symbol);
    }
}
