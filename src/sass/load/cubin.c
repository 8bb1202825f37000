// Reads a cubin's sections, symbols and relocations.
#include "sass/cubin.h"

#include <gelf.h>
#include <stdlib.h>

enum { LARGEST_CUBIN = 1 << 30, FIRST_CODE_ADDRESS = 256, NEWER_ABI = 8 };

size_t gs_cubin_size(const void *file) {
    Elf64_Ehdr header;
    memcpy(&header, file, sizeof header);
    return min_u64(max_u64(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize,
                           header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize),
                   LARGEST_CUBIN);
}

uint32_t gs_cubin_architecture(const void *file) {
    Elf64_Ehdr header;
    memcpy(&header, file, sizeof header);
    return header.e_flags >> (header.e_ident[EI_ABIVERSION] >= NEWER_ABI ? 8 : 0) & 255;
}

typedef struct Reader {
    Cubin *cubin;
    Arena *arena;
    ByteReader given;
    Elf *elf;
} Reader;

static void require(const Reader *reader, bool holds, const char *otherwise) {
    if (!holds) refuse_damaged(reader->cubin, otherwise);
}

static Slice name_in(const Reader *reader, size_t table, size_t offset) {
    const char *name = elf_strptr(reader->elf, table, offset);
    require(reader, name, "a name is not in its table");
    return gs_slice(gs_arena_string(reader->arena, name, strlen(name)));
}

static GElf_Shdr header_of(const Reader *reader, uint32_t number) {
    GElf_Shdr header;
    require(reader, gelf_getshdr(elf_getscn(reader->elf, number), &header),
            "a section's header is missing");
    return header;
}

static Elf_Data *data_of(const Reader *reader, uint32_t number) {
    Elf_Data *data = elf_getdata(elf_getscn(reader->elf, number), NULL);
    require(reader, data, "a section lies beyond the end");
    return data;
}

static bool starts_with(Slice name, const char *prefix) {
    return strncmp(name.text, prefix, strlen(prefix)) == 0;
}

static void read_section(const Reader *reader, uint32_t number, size_t names) {
    const GElf_Shdr header = header_of(reader, number);
    Section section = {name_in(reader, names, header.sh_name),
                       .size = header.sh_size,
                       .alignment = header.sh_addralign,
                       .type = header.sh_type,
                       .info = header.sh_info,
                       .is_code = header.sh_flags & SHF_EXECINSTR,
                       .is_loaded = header.sh_flags & SHF_ALLOC};
    // A relocatable cubin has types of its own for these, which also take no room in the file.
    if (header.sh_type != SHT_NOBITS && !starts_with(section.name, ".nv.shared.") &&
        !gs_slice_is(section.name, ".nv.global") && header.sh_size) {
        const Elf_Data *data = data_of(reader, number);
        require(reader, data->d_size == header.sh_size, "a section's size is wrong");
        section.bytes = data->d_buf;
        // Relocations change a copy, since the file goes to nvdisasm as it is.
        if (section.is_loaded && !section.is_code)
            section.bytes =
                memcpy(NEW(reader->arena, uint8_t, section.size), data->d_buf, section.size);
        else
            section.bytes = (uint8_t *)reader->cubin->file.at + header.sh_offset;
    }
    APPEND(reader->arena, reader->cubin->sections, section);
    gs_names_put(reader->arena, &reader->cubin->section_numbers, section.name, number);
}

static void read_symbols(const Reader *reader, uint32_t number) {
    Cubin *cubin = reader->cubin;
    Elf_Data *data = data_of(reader, number);
    const size_t names = header_of(reader, number).sh_link;
    require(reader, !cubin->symbols.count, "it has two tables of symbols");
    for (GElf_Sym symbol; gelf_getsym(data, (int)cubin->symbols.count, &symbol);) {
        const uint32_t section = symbol.st_shndx < cubin->sections.count ? symbol.st_shndx : 0;
        APPEND(reader->arena, cubin->sections.items[section].symbols, cubin->symbols.count);
        APPEND(reader->arena, cubin->symbols,
               (CubinSymbol){name_in(reader, names, symbol.st_name), section, symbol.st_value,
                             symbol.st_size, .type = GELF_ST_TYPE(symbol.st_info),
                             .marks = symbol.st_other});
        cubin->counts_reserved_shared |= starts_with(LAST(cubin->symbols).name, ".nv.reservedSmem");
    }
}

static int by_offset(const void *first, const void *second) {
    const Relocation *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void read_relocations(const Reader *reader, uint32_t number) {
    Cubin *cubin = reader->cubin;
    const Section *table = &cubin->sections.items[number];
    require(reader, table->info < cubin->sections.count, "relocations are for no section");
    Section *section = &cubin->sections.items[table->info];
    if (!section->is_loaded || !table->size) return;
    Elf_Data *data = data_of(reader, number);
    const bool has_addend = table->type == SHT_RELA;
    GElf_Rela full;
    GElf_Rel brief;
    for (int i = 0; has_addend ? !!gelf_getrela(data, i, &full) : !!gelf_getrel(data, i, &brief);
         i++) {
        if (!has_addend) full = (GElf_Rela){brief.r_offset, brief.r_info, 0};
        require(reader,
                GELF_R_SYM(full.r_info) < cubin->symbols.count && full.r_offset < section->size,
                "a relocation is out of range");
        APPEND(reader->arena, section->relocations,
               (Relocation){full.r_offset, full.r_addend, GELF_R_TYPE(full.r_info),
                            (uint32_t)GELF_R_SYM(full.r_info), has_addend});
    }
    if (section->relocations.count)
        qsort(section->relocations.items, section->relocations.count, sizeof(Relocation),
              by_offset);
}

// A section names the code that it goes with, if it is not for all.
static void attach(Cubin *cubin, uint32_t number) {
    const Section *section = &cubin->sections.items[number];
    Section *owner =
        &cubin->sections.items[section->info < cubin->sections.count ? section->info : 0];
    const size_t bank = starts_with(section->name, ".nv.constant")
                            ? strtoul(section->name.text + strlen(".nv.constant"), NULL, 10)
                            : CONSTANT_BANKS;
    if (bank < CONSTANT_BANKS) (owner->is_code ? owner->banks : cubin->banks)[bank] = number;
    if (starts_with(section->name, ".nv.info.")) owner->attributes = number;
    if (starts_with(section->name, ".nv.shared.")) owner->shared = number;
}

static void place_code(const Reader *reader) {
    uint64_t address = FIRST_CODE_ADDRESS;
    for (uint32_t i = 0; i < reader->cubin->sections.count; i++) {
        Section *section = &reader->cubin->sections.items[i];
        if (!section->is_code) continue;
        require(reader,
                (section->bytes || !section->size) && section->size % INSTRUCTION_BYTES == 0 &&
                    address + section->size < LARGEST_CUBIN,
                "its code is not whole instructions");
        section->address = (uint32_t)address;
        address += section->size;
    }
}

// Of the PTX that it was made from, by which libraries such as CUB choose how to launch its
// kernels.
static uint32_t ptx_target_of(const Cubin *cubin, const Elf64_Ehdr *header) {
    enum { PLACE_IN_NOTE = 26 };
    if (header->e_ident[EI_ABIVERSION] < NEWER_ABI) return header->e_flags >> 16 & 255;
    const uint32_t number = gs_names_find(&cubin->section_numbers, gs_slice(".note.nv.cuinfo"));
    const Section *note = &cubin->sections.items[number == NOT_FOUND ? 0 : number];
    return note->bytes && note->size > PLACE_IN_NOTE ? note->bytes[PLACE_IN_NOTE]
                                                     : cubin->architecture;
}

static void read_cubin(void *context) {
    Reader *reader = context;
    Cubin *cubin = reader->cubin;
    const size_t size = bytes_left(&reader->given);
    require(reader, size >= sizeof(Elf64_Ehdr), "it is too short");
    char *copy = memcpy(NEW_PADDED(reader->arena, char, size), reader->given.at, size);
    cubin->file = reader_of(copy, size);
    cubin->architecture = gs_cubin_architecture(copy);
    elf_version(EV_CURRENT);
    reader->elf = elf_memory(copy, size);
    const Elf64_Ehdr *header = elf64_getehdr(reader->elf);
    size_t count = 0, names = 0;
    require(reader,
            header && header->e_machine == EM_CUDA && header->e_ident[EI_DATA] == ELFDATA2LSB &&
                !elf_getshdrnum(reader->elf, &count) && !elf_getshdrstrndx(reader->elf, &names) &&
                count,
            "it is not a whole cubin");
    for (uint32_t i = 0; i < count; i++) read_section(reader, i, names);
    for (uint32_t i = 0; i < count; i++)
        if (cubin->sections.items[i].type == SHT_SYMTAB) read_symbols(reader, i);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t type = cubin->sections.items[i].type;
        if (type == SHT_REL || type == SHT_RELA) read_relocations(reader, i);
        attach(cubin, i);
    }
    cubin->module.target = ptx_target_of(cubin, header);
    place_code(reader);
    gs_describe_functions(cubin);
}

bool gs_cubin_read(Cubin *cubin, const char *origin, ByteReader file, gsim_error *error) {
    Reader reader = {cubin, &cubin->image.arena, file, NULL};
    cubin->module.origin = origin;
    const bool is_read = gs_arena_try(reader.arena, error, read_cubin, &reader);
    elf_end(reader.elf);
    return is_read;
}
