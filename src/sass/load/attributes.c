// Reads what a cubin's .nv.info sections say of its kernels.
#include "sass/cubin.h"

#include <elf.h>

enum {
    ATTRIBUTE_MOST_THREADS = 0x05,
    ATTRIBUTE_PARAMETER_PLACE = 0x0A,
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
    ATTRIBUTE_FRAME = 0x11,
    ATTRIBUTE_STACK = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTERS = 0x2F,
    ATTRIBUTE_REQUIRED_CLUSTER = 0x3D,
    ATTRIBUTE_NEEDS_CLUSTER = 0x3E,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    ATTRIBUTE_GRID_COUNTS_CLUSTERS = 0x5B,
};
enum { MARK_OF_KERNEL = 0x10, MOST_PARAMETERS = 8192, LARGEST_STACK = 512 << 10 };

ByteReader gs_attributes_of(const Cubin *cubin, uint32_t section) {
    const Section *found = &cubin->sections.items[section < cubin->sections.count ? section : 0];
    return reader_of(found->bytes, found->bytes ? found->size : 0);
}

// A record is a format byte, a kind, and a 16-bit value or the size of what follows.
bool gs_next_attribute(ByteReader *records, Attribute *attribute) {
    enum { FORMAT_SIZED = 4 };
    const uint8_t *start = records->at;
    if (!bytes_left(records)) return false;
    const uint32_t head = get_u32(records);
    if (records->failed) return false;
    *attribute =
        (Attribute){head >> 8 & 255, (head & 255) == FORMAT_SIZED ? get_span(records, head >> 16)
                                                                  : reader_of(start + 2, 2)};
    return !records->failed;
}

static void read_parameter(Cubin *cubin, Function *kernel, Attribute attribute) {
    get_u32(&attribute.value);
    const uint32_t place = get_u32(&attribute.value), word = get_u32(&attribute.value),
                   ordinal = place & 0xFFFF;
    if (attribute.value.failed || ordinal >= MOST_PARAMETERS)
        refuse_damaged(cubin, "a parameter's record is wrong");
    while (kernel->parameters.count <= ordinal)
        APPEND(&cubin->image.arena, kernel->parameters, (Declaration){.space = MOD_PARAM});
    Declaration *parameter = &kernel->parameters.items[ordinal];
    parameter->address = place >> 16;
    parameter->size = attribute.kind == ATTRIBUTE_PARAMETER ? word >> 18 : word & 0xFFFF;
    kernel->parameter_bytes =
        max_u64(kernel->parameter_bytes, parameter->address + parameter->size);
}

static void read_sides(uint32_t sides[3], ByteReader value) {
    for (uint32_t axis = 0; axis < 3; axis++) sides[axis] = min_u32(get_u32(&value), UINT16_MAX);
}

static void read_own_attribute(Cubin *cubin, Function *kernel, Attribute attribute) {
    uint32_t sides[3];
    switch (attribute.kind) {
    case ATTRIBUTE_PARAMETER:
    case ATTRIBUTE_LARGE_PARAMETER: read_parameter(cubin, kernel, attribute); break;
    case ATTRIBUTE_PARAMETER_PLACE:
        get_u32(&attribute.value);
        cubin->symbols.items[kernel->symbol].parameters_at = get_u32(&attribute.value) & 0xFFFF;
        break;
    case ATTRIBUTE_MOST_THREADS:
        read_sides(sides, attribute.value);
        kernel->max_threads =
            (uint32_t)min_u64((uint64_t)sides[0] * sides[1] * sides[2], MAX_BLOCK_THREADS);
        break;
    case ATTRIBUTE_REQUIRED_BLOCK: read_sides(kernel->required_block, attribute.value); break;
    case ATTRIBUTE_REQUIRED_CLUSTER: read_sides(kernel->required_cluster, attribute.value); break;
    case ATTRIBUTE_NEEDS_CLUSTER: kernel->needs_cluster = true; break;
    case ATTRIBUTE_GRID_COUNTS_CLUSTERS: kernel->grid_counts_clusters = true; break;
    default: break;
    }
}

static Function *describe(Cubin *cubin, uint32_t number) {
    CubinSymbol *symbol = &cubin->symbols.items[number];
    const Section *code = &cubin->sections.items[symbol->section];
    if (symbol->value >= code->size || symbol->value % INSTRUCTION_BYTES)
        refuse_damaged(cubin, "a function lies outside its section");
    Function *function = NEW(&cubin->image.arena, Function, 1);
    *function = (Function){symbol->name, &cubin->module, number, .has_body = true,
                           .is_kernel = symbol->marks & MARK_OF_KERNEL};
    // Older versions of ptxas give the count only here.
    symbol->registers = code->info >> 24;
    ByteReader records = gs_attributes_of(cubin, function->is_kernel ? code->attributes : 0);
    for (Attribute attribute; gs_next_attribute(&records, &attribute);)
        read_own_attribute(cubin, function, attribute);
    if (records.failed) refuse_damaged(cubin, "a kernel's attributes are cut short");
    return function;
}

static void read_common_attributes(Cubin *cubin) {
    ByteReader records =
        gs_attributes_of(cubin, gs_names_find(&cubin->section_numbers, gs_slice(".nv.info")));
    for (Attribute attribute; gs_next_attribute(&records, &attribute);) {
        const uint32_t number = get_u32(&attribute.value), value = get_u32(&attribute.value);
        if (attribute.value.failed || number >= cubin->symbols.count) continue;
        CubinSymbol *symbol = &cubin->symbols.items[number];
        if (attribute.kind == ATTRIBUTE_REGISTERS) symbol->registers = value & 255;
        // A stack of no known size has all ones.
        if (attribute.kind == ATTRIBUTE_FRAME && value <= LARGEST_STACK)
            symbol->frame_bytes = value;
        if (attribute.kind == ATTRIBUTE_STACK && value <= LARGEST_STACK)
            symbol->stack_bytes = value;
    }
}

void gs_describe_functions(Cubin *cubin) {
    Image *image = &cubin->image;
    for (uint32_t i = 0; i < cubin->symbols.count; i++) {
        const CubinSymbol *symbol = &cubin->symbols.items[i];
        const bool is_function = symbol->type == STT_FUNC && symbol->section &&
                                 cubin->sections.items[symbol->section].is_code;
        APPEND(
            &image->arena, image->symbols,
            (Symbol){is_function ? describe(cubin, i) : NULL, NULL, &cubin->module, is_function});
        if (is_function) gs_names_put(&image->arena, &image->all_names, symbol->name, i);
    }
    read_common_attributes(cubin);
}
