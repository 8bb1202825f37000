// A kernelslist.g: copies from the host, and the file of each kernel, in the program's order.
#include "base/input.h"
#include "import/importer.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

// The others are comments, and commands that take no time, such as "cudaMalloc,...".
static bool names_kernel(const char *line) {
    return strncasecmp(line, "kernel", 6) == 0 || (line[0] != '#' && !strchr(line, ','));
}

static void read_copy(Importer *importer) {
    TextFile *list = &importer->list;
    gs_text_word(list);
    const uint64_t address = gs_text_hex(list, UINT64_MAX, "an address"),
                   bytes = gs_text_decimal(list, UINT64_MAX, "a count of bytes");
    gs_text_expect_end(list);
    if (!gsim_builder_copy(importer->builder, address, bytes)) check_builder(importer, list);
}

static void import_listed_kernel(void *context) {
    Importer *importer = context;
    const char *name = importer->list.rest;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", gs_folder_length(importer->list_path, name),
             importer->list_path, name);
    gs_import_kernel(importer, path);
}

static void read_list(Importer *importer) {
    Arena *arena = &importer->arena;
    TextFile *list = &importer->list;
    uint64_t kernels = 0, done = 0;
    for (gs_text_open(list, importer->list_path, arena); gs_text_next_line(list);)
        kernels += names_kernel(list->rest);
    gs_text_close(list);
    if (!kernels) gs_raise(arena, GSIM_BAD_INPUT, "%s lists no kernel", importer->list_path);
    for (gs_text_open(list, importer->list_path, arena); gs_text_next_line(list);) {
        if (strncasecmp(list->rest, "MemcpyHtoD", 10) == 0) {
            read_copy(importer);
        } else if (names_kernel(list->rest)) {
            importer->done = (double)done++ / (double)kernels;
            if (gs_arena_try(arena, arena->error, import_listed_kernel, importer)) continue;
            gs_error_append(arena->error, " (listed at %s:%" PRIu64 ")", list->path, list->line);
            gs_reraise(arena);
        }
    }
}

static Slice base_of(const KnownOpcode *opcode) {
    return (Slice){opcode->name.text, (uint32_t)strcspn(opcode->name.text, ".")};
}

// Once for each opcode, whatever its modifiers.
static void warn_of_opcodes(Importer *importer) {
    NameMap first_of = {0};
    KnownOpcode *opcodes = importer->opcodes.items;
    for (uint32_t i = 0; i < importer->opcodes.count; i++) {
        const uint32_t first = gs_names_find(&first_of, base_of(&opcodes[i]));
        if (first == NOT_FOUND) {
            gs_names_put(&importer->arena, &first_of, base_of(&opcodes[i]), i);
        } else {
            opcodes[first].uses += opcodes[i].uses;
            opcodes[i].uses = 0;
        }
    }
    for (const KnownOpcode *opcode = opcodes; opcode < opcodes + importer->opcodes.count;
         opcode++) {
        const uint32_t traits = opcode->meaning.traits;
        if (opcode->uses && (traits & (SASS_UNKNOWN | SASS_UNTIMED)))
            gs_import_warn(
                &importer->listener, "%" PRIu64 " instruction%s with %s " SLICE_FORMAT "%s",
                opcode->uses, opcode->uses == 1 ? "" : "s",
                traits & SASS_UNKNOWN ? "the unknown opcode" : "the opcode",
                SLICE_VALUES(base_of(opcode)),
                traits & SASS_UNKNOWN
                    ? ": timed as integer arithmetic"
                    : ": timed without what it accesses or waits for, which the trace lacks");
    }
}

void gs_import_list(void *context) {
    Importer *importer = context;
    if (fnmatch("*.trace[gz]*", basename(importer->list_path), FNM_CASEFOLD) == 0)
        gs_import_kernel(importer, importer->list_path);
    else
        read_list(importer);
    warn_of_opcodes(importer);
    if (importer->left_out_blocks)
        gs_import_warn(&importer->listener,
                       "%" PRIu64
                       " blocks of the grids are not in the trace, and are timed as empty",
                       importer->left_out_blocks);
}
