// Reads Accel-Sim's text traces into a builder. Every function raises on the importer's arena.
#pragma once

#include "base/bytes.h"
#include "import/listener.h"
#include "import/sass.h"
#include "import/text.h"
#include "trace/builder.h"

typedef struct KnownOpcode {
    SassOpcode meaning;
    Slice name;
    uint64_t uses;
} KnownOpcode;

typedef struct KernelHeader {
    gsim_launch launch;
    uint64_t shared_base, local_base, version;
    bool has_lines;

} KernelHeader;

typedef struct Importer {
    Arena arena;
    gsim_import_listener listener;
    const char *list_path;
    gsim_builder *builder;
    TextFile list, file;
    double done; // the share of the kernels
    uint64_t left_out_blocks;
    NameMap opcode_numbers;
    VECTOR(KnownOpcode) opcodes;

    KernelHeader header;
    Bytes name;
    uint64_t next_pc; // the least, if the warp does not jump
    uint64_t addresses[MOST_BULK_ADDRESSES];
    bool has_null_address; // only the first is warned of
} Importer;

// kernel_list.c. `context` is the importer.
void gs_import_list(void *context);
// kernel_file.c
void gs_import_kernel(Importer *importer, const char *path);
// Raises the builder's failure, if it has one, as that of the file's present line.
static inline void check_builder(Importer *importer, const TextFile *file) {
    const gsim_error *failure = gs_builder_failure(importer->builder);
    if (failure && failure->status == GSIM_BAD_INPUT) gs_text_fail(file, "%s", failure->message);
    if (failure) gs_raise(&importer->arena, failure->status, "%s", failure->message);
}

// instruction_line.c
void gs_import_instruction(Importer *importer);
