#include "cuda/fatbin.h"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    COMPRESSED_LZ4 = 0x2000,
    COMPRESSED_ZSTD = 0x8000,
    H100 = 90,
    BEST_RATIO = 4096, // far above what code compresses by
    LARGEST_CODE = 1 << 30
};

typedef struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FatbinHeader;

typedef struct EntryHeader {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, unused_20, unused_24, architecture;
    uint64_t unused_32, flags, unused_48, size;
} EntryHeader;

typedef struct Entry {
    EntryHeader header;
    ByteReader payload;
} Entry;

bool gs_is_fatbin(const void *data) {
    return strncmp(data, "\x50\xED\x55\xBA", 4) == 0;
}
bool gs_is_cubin(const void *data) {
    return strncmp(data, ELFMAG, SELFMAG) == 0;
}

static bool read_struct(ByteReader in, uint64_t offset, void *out, size_t size) {
    get_span(&in, offset);
    const ByteReader span = get_span(&in, size);
    if (!in.failed) memcpy(out, span.at, size);
    return !in.failed;
}

// The newest that an H100 can run is best, and then the oldest of the newer ones.
static uint32_t suitability(const Entry *entry) {
    if (!entry->header.kind) return 0;
    return entry->header.architecture <= H100
               ? UINT32_MAX - H100 + entry->header.architecture
               : UINT32_MAX / 2 - entry->header.architecture % UINT16_MAX;
}

static bool unpack(const Entry *entry, Bytes *out, gsim_error *error) {
    const EntryHeader *header = &entry->header;
    const bool is_compressed = header->flags & (COMPRESSED_LZ4 | COMPRESSED_ZSTD);
    const size_t stored = bytes_left(&entry->payload), size = is_compressed ? header->size : stored;
    if (!header->kind) return true;
    if (size > LARGEST_CODE || size / BEST_RATIO > stored || header->compressed_size > stored)
        return FAIL(error, GSIM_BAD_INPUT, "a fatbin has an entry of an impossible size");
    if (!bytes_reserve(out, size + 1)) return FAIL_NO_MEMORY(error);
    out->size = size;
    if (header->flags & COMPRESSED_ZSTD)
        out->size = ZSTD_decompress(out->data, size, entry->payload.at, header->compressed_size);
    else if (is_compressed)
        out->size = (size_t)LZ4_decompress_safe((const char *)entry->payload.at, (char *)out->data,
                                                (int)header->compressed_size, (int)size);
    else if (size)
        memcpy(out->data, entry->payload.at, size);
    if (out->size > size)
        return out->size = 0, FAIL(error, GSIM_BAD_INPUT, "a fatbin's code does not decompress");
    out->data[out->size] = 0;
    return true;
}

bool gs_fatbin_read(const void *fatbin, DeviceCode *code, gsim_error *error) {
    FatbinHeader header;
    *code = (DeviceCode){0};
    if (!gs_is_fatbin(fatbin))
        return FAIL(error, GSIM_BAD_INPUT,
                    "the program's device code is in a container that gsim does not know");
    memcpy(&header, fatbin, sizeof header);
    Entry ptx = {0}, cubin = {0};
    for (ByteReader in = reader_of((const char *)fatbin + header.header_size, header.size);
         bytes_left(&in);) {
        Entry entry = {0};
        if (!read_struct(in, 0, &entry.header, sizeof entry.header) ||
            entry.header.header_size < sizeof entry.header)
            reader_fail(&in);
        get_span(&in, entry.header.header_size);
        entry.payload = get_span(&in, entry.header.padded_size);
        if (in.failed) return FAIL(error, GSIM_BAD_INPUT, "a fatbin is damaged");
        Entry *best = entry.header.kind == KIND_PTX     ? &ptx
                      : entry.header.kind == KIND_CUBIN ? &cubin
                                                        : NULL;
        if (best && suitability(&entry) > suitability(best)) *best = entry;
    }
    code->cubin_architecture = cubin.header.architecture;
    return unpack(&ptx, &code->ptx, error) && unpack(&cubin, &code->cubin, error);
}

// The section's header is zeroed if there is none of that number.
static ByteReader read_section(ByteReader file, uint32_t number, Elf64_Shdr *section) {
    Elf64_Ehdr header;
    *section = (Elf64_Shdr){0};
    if (read_struct(file, 0, &header, sizeof header) && number < header.e_shnum)
        read_struct(file, header.e_shoff + number * sizeof *section, section, sizeof *section);
    get_span(&file, section->sh_offset);
    return get_span(&file, section->sh_size);
}

static bool symbol_has_name(ByteReader file, uint32_t table, uint32_t index, Slice name) {
    Elf64_Shdr section;
    Elf64_Sym symbol;
    if (!read_struct(read_section(file, table, &section), index * sizeof symbol, &symbol,
                     sizeof symbol))
        return false;
    ByteReader names = read_section(file, section.sh_link, &section);
    get_span(&names, symbol.st_name);
    return bytes_left(&names) > name.length && memcmp(names.at, name.text, name.length) == 0 &&
           !names.at[name.length];
}

// A record is a format byte, an attribute byte, and a 16-bit value or the size of what follows.
static uint32_t find_register_count(ByteReader file, ByteReader records, uint32_t symbol_table,
                                    Slice kernel) {
    enum { FORMAT_SIZED = 4, ATTRIBUTE_REGISTER_COUNT = 0x2F };
    while (bytes_left(&records)) {
        const uint32_t head = get_u32(&records);
        ByteReader value = get_span(&records, (head & 255) == FORMAT_SIZED ? head >> 16 : 0);
        if ((head >> 8 & 255) == ATTRIBUTE_REGISTER_COUNT &&
            symbol_has_name(file, symbol_table, get_u32(&value), kernel))
            return get_u32(&value) & 255;
    }
    return 0;
}

uint32_t gs_cubin_registers(const Bytes *cubin, Slice kernel) {
    const ByteReader file = reader_of(cubin->data, cubin->size);
    Elf64_Ehdr header;
    if (!read_struct(file, 0, &header, sizeof header)) return 0;
    for (uint32_t number = 0; number < header.e_shnum; number++) {
        Elf64_Shdr section;
        const ByteReader records = read_section(file, number, &section);
        const uint32_t count = section.sh_type == SHT_LOPROC && !section.sh_info
                                   ? find_register_count(file, records, section.sh_link, kernel)
                                   : 0;
        if (count) return count;
    }
    return 0;
}
