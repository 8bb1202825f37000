// A cubin: the ELF file of machine code that ptxas or nvlink writes. Its kernels and variables are
// given as an Image, as those of PTX are.
#pragma once

#include "ptx/code.h"

enum {
    NEWEST_ARCHITECTURE = 90,
    USER_CONSTANT_BANK = 3,
    CONSTANT_BANKS = 18,
};

// Code has addresses of 32 bits within WINDOW_FUNCTIONS. Those of the builtins come last.
#define FIRST_BUILTIN_ADDRESS UINT32_C(0xFFFFFF00)

typedef struct Relocation {
    uint64_t offset;
    int64_t addend;
    uint32_t type, symbol;
    bool has_addend; // otherwise it is in the place that is changed
} Relocation;

// Where an instruction came from. Each is 0 or empty if the cubin does not say.
typedef struct CodeLine {
    uint32_t ptx_line, source_file, source_line;
    Slice ptx;
} CodeLine;

typedef struct Section {
    Slice name;
    uint8_t *bytes; // NULL if it is all zeroes
    uint64_t size, alignment;
    uint32_t type, info;
    bool is_code, is_loaded;
    VECTOR(Relocation) relocations; // by offset
    VECTOR(uint32_t) symbols;       // that are defined in it

    // Of code.
    uint32_t address;
    uint32_t attributes, shared, banks[CONSTANT_BANKS]; // the sections that go with it, or 0
    // Once it has been disassembled, with others. Branches in the text count from `listed_at`.
    Slice *texts;
    CodeLine *lines; // or NULL
    bool has_sought_lines;
    uint32_t listed_at;
} Section;

typedef struct CubinSymbol {
    Slice name;
    uint32_t section; // 0 if it is not defined
    uint64_t value, size;
    uint8_t type, marks;
    uint64_t address;                                            // 0 if it has none
    uint32_t registers, frame_bytes, stack_bytes, parameters_at; // of a kernel
} CubinSymbol;

typedef struct Cubin {
    Image image; // its symbols are numbered as `symbols`, and its arena has all else
    Module module;
    ByteReader file;
    uint32_t architecture; // 90 for sm_90
    VECTOR(Section) sections;
    VECTOR(CubinSymbol) symbols;
    NameMap section_numbers;
    uint32_t banks[CONSTANT_BANKS]; // the sections that all kernels share, or 0
    uint64_t constants_at;          // the device address of USER_CONSTANT_BANK
    VECTOR(ByteReader) ptx;         // that it was built from, if known. It must last
    bool is_linked_from_parts;
    bool counts_reserved_shared; // in the sizes of its kernels' shared memory
} Cubin;

// Whether gsim runs this one's machine code.
static inline bool is_known_architecture(uint32_t architecture) {
    return architecture >= 80 && architecture <= NEWEST_ARCHITECTURE;
}

// A card runs the machine code of its own generation, up to its own compute capability.
static inline bool runs_on(uint32_t architecture, uint32_t card) {
    return architecture / 10 == card / 10 && architecture <= card;
}

// cubin.c. The first two look only at the header of something that starts as an ELF file does.
size_t gs_cubin_size(const void *file);
uint32_t gs_cubin_architecture(const void *file);
// `cubin` starts as zeroes, and copies the file. Free it even if this fails. `origin` must last.
bool gs_cubin_read(Cubin *cubin, const char *origin, ByteReader file, gsim_error *error);
// Raises on the cubin's arena.

static inline _Noreturn void refuse_damaged(Cubin *cubin, const char *how) {
    gs_raise(&cubin->image.arena, GSIM_BAD_INPUT, "the machine code of %s is damaged: %s",
             cubin->module.origin, how);
}

// attributes.c
typedef struct Attribute {
    uint32_t kind;
    ByteReader value;
} Attribute;
enum { ATTRIBUTE_EXTERNS = 0x0F, ATTRIBUTE_BRANCH_TARGETS = 0x34, ATTRIBUTE_BARRIERS = 0x4C };
ByteReader gs_attributes_of(const Cubin *cubin, uint32_t section);
// False after the last.
bool gs_next_attribute(ByteReader *records, Attribute *attribute);
// Makes the image's functions. Raises on the cubin's arena.
void gs_describe_functions(Cubin *cubin);

// link.c: gives the variables memory and their initial values.
bool gs_cubin_link(Cubin *cubin, AddressSpace *space, gsim_error *error);
void gs_cubin_free(Cubin *cubin, AddressSpace *space);
// The 32 bits that a relocation puts in an instruction, which has `there` for now. False if gsim
// does not know its kind or its symbol.
bool gs_relocated(const Cubin *cubin, const Relocation *relocation, uint32_t there,
                  uint32_t *value);

// disassembly.c: sets the section's texts and lines, unless it has them.
bool gs_disassemble(Cubin *cubin, Section *section, gsim_error *error);

// lines.c: a cubin built without -lineinfo does not say which line of PTX an instruction came from.
// This builds the kernel again with it, and takes the lines if the code comes out the same.
void gs_borrow_lines(Cubin *cubin, const CubinSymbol *kernel);
