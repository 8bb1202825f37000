// Gives a cubin's symbols their addresses, and its variables their initial values.
#include "sass/cubin.h"

#include "exec/number.h"

#include <elf.h>

enum { MARK_OF_MANAGED = 4, VARIABLE_ALIGNMENT = 256, LARGEST_BANK = 64 << 10 };

// Which part of an address a relocation wants.
typedef enum Part { PART_UNKNOWN, PART_WHOLE, PART_LOW, PART_HIGH, PART_CALLED } Part;

static Part part_for(uint32_t type) {
    switch (type) {
    case 0x02:
    case 0x04:
    case 0x23:
    case 0x66: return PART_WHOLE;
    case 0x38:
    case 0x3E:
    case 0x70: return PART_LOW;
    case 0x39:
    case 0x3F:
    case 0x71: return PART_HIGH;
    case 0x3A:
    case 0x4B: return PART_CALLED;
    default: return PART_UNKNOWN;
    }
}

bool gs_relocated(const Cubin *cubin, const Relocation *relocation, uint32_t there,
                  uint32_t *value) {
    const uint64_t base = cubin->symbols.items[relocation->symbol].address;
    const Part part = part_for(relocation->type);
    const uint64_t address = base + (relocation->has_addend ? (uint64_t)relocation->addend
                                     : part == PART_LOW     ? there
                                                            : 0);
    *value = (uint32_t)(part == PART_HIGH ? address >> 32 : address);
    return base && part != PART_UNKNOWN && part != PART_WHOLE;
}

typedef struct Link {
    Cubin *cubin;
    AddressSpace *space;
} Link;

static uint64_t allocate(const Link *link, Slice name, uint64_t size, uint64_t alignment,
                         AllocationKind kind) {
    const uint64_t address = gs_space_allocate(
        link->space, max_u64(size, 1),
        count_bits(alignment) == 1 ? min_u64(max_u64(alignment, VARIABLE_ALIGNMENT), LARGEST_BANK)
                                   : VARIABLE_ALIGNMENT,
        kind);
    if (!address)
        gs_raise(&link->cubin->image.arena, GSIM_FAILED,
                 "no device memory is left for '" SLICE_FORMAT "'", SLICE_VALUES(name));
    return address;
}

// Each global variable is an allocation, so that running off its end is caught.
static void place_variable(const Link *link, uint32_t number, bool is_constant) {
    Cubin *cubin = link->cubin;
    CubinSymbol *symbol = &cubin->symbols.items[number];
    const Section *section = &cubin->sections.items[symbol->section];
    if (symbol->size > section->size || symbol->value > section->size - symbol->size)
        refuse_damaged(cubin, "a variable lies outside its section");
    Declaration *variable = NEW(&cubin->image.arena, Declaration, 1);
    symbol->address = is_constant ? cubin->constants_at + symbol->value
                                  : allocate(link, symbol->name, symbol->size, section->alignment,
                                             ALLOCATION_VARIABLE);
    *variable = (Declaration){symbol->name,
                              is_constant ? MOD_CONST : MOD_GLOBAL,
                              .alignment = 1,
                              .size = symbol->size,
                              .is_managed = symbol->marks & MARK_OF_MANAGED,
                              .is_borrowed = is_constant,
                              .address = symbol->address};
    cubin->image.symbols.items[number].variable = variable;
    cubin->image.symbols.items[number].is_defined = true;
    gs_names_put(&cubin->image.arena, &cubin->image.all_names, symbol->name, number);
}

static void place_symbol(const Link *link, uint32_t number) {
    Cubin *cubin = link->cubin;
    CubinSymbol *symbol = &cubin->symbols.items[number];
    const Section *section = &cubin->sections.items[symbol->section];
    const Builtin builtin = symbol->section ? BUILTIN_NONE : gs_builtin_named(symbol->name);
    const bool is_constant = symbol->section && symbol->section == cubin->banks[USER_CONSTANT_BANK];
    if (builtin)
        symbol->address = window_base(WINDOW_FUNCTIONS) + FIRST_BUILTIN_ADDRESS + builtin;
    else if (section->is_code)
        symbol->address = window_base(WINDOW_FUNCTIONS) + section->address + symbol->value;
    else if (symbol->type != STT_SECTION &&
             (is_constant || gs_slice_is(section->name, ".nv.global") ||
              gs_slice_is(section->name, ".nv.global.init")))
        place_variable(link, number, is_constant);
}

// A symbol that nothing defines is refused in the kernels that name it.
static void relocate_data(Cubin *cubin, const Section *section, const Relocation *relocation) {
    if (part_for(relocation->type) != PART_WHOLE)
        gs_raise(&cubin->image.arena, GSIM_BAD_INPUT,
                 "the machine code of %s has a relocation of type %u, which gsim does not know",
                 cubin->module.origin, relocation->type);
    if (!section->bytes || section->size - relocation->offset < sizeof(uint64_t))
        refuse_damaged(cubin, "a relocation is out of range");
    uint8_t *place = section->bytes + relocation->offset;
    write_bytes(place,
                cubin->symbols.items[relocation->symbol].address +
                    (relocation->has_addend ? (uint64_t)relocation->addend : read_bytes(place, 8)),
                sizeof(uint64_t));
}

static void relocate(Cubin *cubin, const Section *section) {
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const Relocation *relocation = &section->relocations.items[i];
        Function *function = cubin->image.symbols.items[relocation->symbol].function;
        if (function && !relocation->addend && part_for(relocation->type) != PART_CALLED)
            function->is_address_taken = true;
        if (!section->is_code) relocate_data(cubin, section, relocation);
    }
}

static void link_cubin(void *context) {
    const Link *link = context;
    Cubin *cubin = link->cubin;
    const Section *bank = &cubin->sections.items[cubin->banks[USER_CONSTANT_BANK]];
    if (bank->size > LARGEST_BANK) refuse_damaged(cubin, "it has over 64 KiB of constants");
    if (cubin->banks[USER_CONSTANT_BANK])
        cubin->constants_at = allocate(link, bank->name, round_up(bank->size, WIDEST_ACCESS),
                                       bank->alignment, ALLOCATION_CONSTANT);
    for (uint32_t i = 0; i < cubin->symbols.count; i++) place_symbol(link, i);
    for (uint32_t i = 0; i < cubin->sections.count; i++) relocate(cubin, &cubin->sections.items[i]);
    if (cubin->constants_at && bank->bytes)
        memcpy(host_pointer(cubin->constants_at), bank->bytes, bank->size);
    for (uint32_t i = 0; i < cubin->symbols.count; i++) {
        const CubinSymbol *symbol = &cubin->symbols.items[i];
        const uint8_t *bytes = cubin->sections.items[symbol->section].bytes;
        if (cubin->image.symbols.items[i].variable && bytes)
            memcpy(host_pointer(symbol->address), bytes + symbol->value, symbol->size);
    }
}

bool gs_cubin_link(Cubin *cubin, AddressSpace *space, gsim_error *error) {
    return gs_arena_try(&cubin->image.arena, error, link_cubin, &(Link){cubin, space});
}

void gs_cubin_free(Cubin *cubin, AddressSpace *space) {
    if (cubin->constants_at) gs_space_free(space, gs_space_find(space, cubin->constants_at, 1));
    gs_image_free(&cubin->image, space);
    *cubin = (Cubin){0};
}
