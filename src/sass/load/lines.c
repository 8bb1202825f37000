#include "sass/load/lines.h"

#include "exec/number.h"
#include "sass/load/tools.h"

#include <stdio.h>
#include <stdlib.h>

typedef VECTOR(Slice) Slices;

typedef struct LineReader {
    Cubin *cubin;
    Arena *arena;
    Section *section;
    CodeLine line;
    const Section *ptx; // whose lines are in `ptx_lines`
    Slices ptx_lines;
} LineReader;

static Section *section_named(const Cubin *cubin, Slice name) {
    const uint32_t number = gs_names_find(&cubin->section_numbers, name);
    return number == NOT_FOUND ? NULL : &cubin->sections.items[number];
}

// The cubin has the PTX with a 0 after each line.
static Slice ptx_line(LineReader *reader, const Section *ptx, uint32_t number) {
    if (ptx != reader->ptx) reader->ptx_lines = (Slices){0};
    for (uint64_t at = 0; ptx != reader->ptx && ptx->bytes && at < ptx->size;
         at += LAST(reader->ptx_lines).length + 1) {
        const char *text = (const char *)ptx->bytes + at;
        APPEND(reader->arena, reader->ptx_lines,
               (Slice){text, (uint32_t)strnlen(text, ptx->size - at)});
    }
    reader->ptx = ptx;
    return number - 1 < reader->ptx_lines.count ? reader->ptx_lines.items[number - 1]
                                                : (Slice){"", 0};
}

static uint32_t file_number(LineReader *reader, Slice path) {
    Module *module = &reader->cubin->module;
    uint32_t number = gs_names_find(&module->names, path);
    if (number != NOT_FOUND) return number;
    gs_names_put(reader->arena, &module->names, path, number = module->files.count);
    APPEND(reader->arena, module->files, (struct SourceFile){number, path});
    return number;
}

// `text` is: PATH", line 13
static void read_place(LineReader *reader, const char *text) {
    const Slice path = {text, (uint32_t)strcspn(text, "\"\n")};
    if (strncmp(text + path.length, "\", line ", strlen("\", line ")) != 0) return;
    const uint32_t number = (uint32_t)strtoul(text + path.length + strlen("\", line "), NULL, 10);
    const Section *ptx = section_named(reader->cubin, path);
    if (ptx) {
        reader->line.ptx_line = number;
        reader->line.ptx = ptx_line(reader, ptx, number);
    } else {
        reader->line.source_file = file_number(reader, path);
        reader->line.source_line = number;
    }
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void read_line(LineReader *reader, const char *text) {
    const char *rest;
    if ((rest = after(text, ".section\t"))) {
        reader->section =
            section_named(reader->cubin, (Slice){rest, (uint32_t)strcspn(rest, ",\n")});
        reader->line = (CodeLine){0};
    } else if ((rest = after(text, "//## File \""))) {
        read_place(reader, rest);
    } else if ((rest = after(text, "/*")) && reader->section && reader->section->lines) {
        const uint64_t address = strtoull(rest, NULL, 16);
        if (address < reader->section->size)
            reader->section->lines[address / INSTRUCTION_BYTES] = reader->line;
    }
}

void gs_read_lines(Cubin *cubin, Section *first, const Section *end) {
    enum { LONGEST_NUMBER = 10, SYMBOL_BITS = 0xFFFFFF };
    if (!section_named(cubin, gs_slice(".nv_debug_line_sass"))) return;
    LineReader reader = {cubin, .arena = &cubin->image.arena};
    char *functions = NEW(reader.arena, char, (size_t)(end - first) * LONGEST_NUMBER + 1),
         *next = functions;
    for (Section *section = first; section < end; section++) {
        if (!section->is_code) continue;
        section->lines = NEW(reader.arena, CodeLine, section->size / INSTRUCTION_BYTES);
        next += snprintf(next, LONGEST_NUMBER, ",%u", section->info & SYMBOL_BITS);
    }
    const ToolCall call = {
        "nvdisasm", {"-c", "-g", "-gp", "-fun", functions + 1}, &cubin->file, .input_count = 1};
    for (const char *at = (const char *)gs_run_tool(reader.arena, &call).at; *at;
         at += strcspn(at, "\n"))
        read_line(&reader, at += strspn(at, " \t\n"));
}

typedef struct LineSource {
    Cubin *cubin, twin;
    Section *section;
    const ToolCall *call;
} LineSource;

// Linking changes some operands, so only the opcodes are compared.
static bool is_same_code(const Section *a, const Section *b) {
    enum { OPCODE_BITS = 0xFFF };
    if (a->size != b->size) return false;
    for (uint64_t at = 0; at < a->size; at += INSTRUCTION_BYTES)
        if ((read_bytes(a->bytes + at, 2) ^ read_bytes(b->bytes + at, 2)) & OPCODE_BITS)
            return false;
    return true;
}

static void read_twin(void *context) {
    LineSource *source = context;
    Section *section = section_named(&source->twin, source->section->name);
    if (section && section->is_code && is_same_code(section, source->section))
        gs_read_lines(&source->twin, section, section + 1);
}

static void borrow(void *context) {
    LineSource *source = context;
    Arena *arena = &source->cubin->image.arena;
    if (!gs_cubin_read(&source->twin, source->cubin->module.origin,
                       gs_run_tool(arena, source->call), arena->error) ||
        !gs_arena_try(&source->twin.image.arena, arena->error, read_twin, source))
        return;
    const Section *twin = section_named(&source->twin, source->section->name);
    if (!twin || !twin->lines) return;
    CodeLine *lines = NEW(arena, CodeLine, twin->size / INSTRUCTION_BYTES);
    for (uint64_t i = 0; i < twin->size / INSTRUCTION_BYTES; i++) {
        const Slice ptx = twin->lines[i].ptx;
        if (ptx.length)
            lines[i] =
                (CodeLine){twin->lines[i].ptx_line,
                           .ptx = {gs_arena_string(arena, ptx.text, ptx.length), ptx.length}};
    }
    source->section->lines = lines;
}

void gs_borrow_lines(Cubin *cubin, const CubinSymbol *kernel) {
    Section *section = &cubin->sections.items[kernel->section];
    if (section->has_sought_lines || section_named(cubin, gs_slice(".nv_debug_line_sass"))) return;
    section->has_sought_lines = true;
    char target[32];
    gs_name_target(target, cubin->architecture);
    for (uint32_t i = 0; i < cubin->ptx.count && !section->lines; i++) {
        if (!strstr((const char *)cubin->ptx.items[i].at, kernel->name.text)) continue;
        const ToolCall call = {"ptxas",
                               {target, "-lineinfo", cubin->is_linked_from_parts ? "-c" : "-e",
                                cubin->is_linked_from_parts ? NULL : kernel->name.text},
                               &cubin->ptx.items[i],
                               1,
                               .writes_file = true};
        LineSource source = {cubin, .section = section, .call = &call};
        gs_arena_try(&cubin->image.arena, &(gsim_error){0}, borrow, &source);
        gs_arena_free(&source.twin.image.arena);
    }
}
