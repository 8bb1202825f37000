// One kernel's .traceg file: a header, and then its blocks, warp by warp.
#include "base/bits.h"
#include "base/warp.h"
#include "import/importer.h"
#include "trace/builder.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void read_triple(TextFile *file, uint32_t least, uint32_t values[3]) {
    for (int axis = 0; axis < 3; axis++) {
        values[axis] = (uint32_t)gs_text_decimal(file, UINT32_MAX, "three whole numbers");
        if (values[axis] < least) gs_text_fail(file, "a dimension is 0");
    }
    gs_text_expect_end(file);
}

static uint64_t read_value(TextFile *file, bool is_hex, uint64_t most, const char *what) {
    const uint64_t value = (is_hex ? gs_text_hex : gs_text_decimal)(file, most, what);
    gs_text_expect_end(file);
    return value;
}

static void read_setting(Importer *importer, Bytes *name) {
    TextFile *file = &importer->file;
    KernelHeader *header = &importer->header;
    if (gs_text_accept_key(file, "-kernel name")) {
        name->size = 0;
        put_bytes(name, file->rest, strlen(file->rest) + 1);
        header->launch.name = name->failed ? NULL : (const char *)name->data;
    } else if (gs_text_accept_key(file, "-grid dim")) {
        read_triple(file, 1, header->launch.grid);
    } else if (gs_text_accept_key(file, "-block dim")) {
        read_triple(file, 1, header->launch.block);
    } else if (gs_text_accept_key(file, "-shmem")) {
        header->launch.shared_bytes =
            (uint32_t)read_value(file, false, INT32_MAX, "a count of bytes");
    } else if (gs_text_accept_key(file, "-nregs")) {
        header->launch.registers = (uint32_t)read_value(file, false, 4096, "a count of registers");
    } else if (gs_text_accept_key(file, "-shmem base_addr")) {
        header->shared_base = read_value(file, true, UINT64_MAX, "an address");
    } else if (gs_text_accept_key(file, "-local mem base_addr")) {
        header->local_base = read_value(file, true, UINT64_MAX, "an address");
    } else if (gs_text_accept_key(file, "-enable lineinfo")) {
        header->has_lines = read_value(file, false, 1, "0 or 1");
    } else if (gs_text_accept_key(file, "-accelsim tracer version")) {
        header->version = strtoull(file->rest, NULL, 10);
    } else if (file->rest[0] != '-') {
        gs_text_fail(file, "expected '-key = value': this is not an Accel-Sim kernel trace");
    }
}

static void next_line_of_block(TextFile *file) {
    if (!gs_text_next_line(file))
        gs_text_fail(file, "the file ends inside a block, so it is cut short");
}

static bool is_mark(const TextFile *file, const char *mark) {
    return strcasecmp(file->rest, mark) == 0;
}

static void keep_going(Importer *importer) {
    const gsim_import_listener *listener = &importer->listener;
    if (listener->progress && !listener->progress(listener->user, importer->done))
        gs_raise(&importer->arena, GSIM_CANCELLED, "interrupted");
}

static void read_warp(Importer *importer, uint32_t block, uint64_t *seen) {
    TextFile *file = &importer->file;
    const uint32_t warp = (uint32_t)read_value(file, false, UINT32_MAX, "a warp's number");
    if (!gsim_builder_warp(importer->builder, block, warp)) check_builder(importer, file);
    if (*seen & bit_at(warp)) gs_text_fail(file, "the block already has a warp %u", warp);
    *seen |= bit_at(warp);
    next_line_of_block(file);
    if (!gs_text_accept_key(file, "insts")) gs_text_fail(file, "expected 'insts = N'");
    importer->next_pc = UINT64_C(1) << 32; // a warp starts with a jump
    for (uint64_t left = read_value(file, false, UINT64_MAX, "a count of instructions"); left;
         left--) {
        next_line_of_block(file);
        if (file->rest[0] == '#' || (file->rest[0] | 32) == 'w')
            gs_text_fail(file, "warp %u has %" PRIu64 " instructions fewer than its 'insts' says",
                         warp, left);
        gs_import_instruction(importer);
        if (left % 65536 == 1) keep_going(importer);
    }
}

// Blocks are numbered in the order of the file, which is the order in which Accel-Sim starts them.
static void read_block(Importer *importer, uint32_t number) {
    TextFile *file = &importer->file;
    const uint32_t *grid = importer->header.launch.grid;
    uint64_t seen = 0;
    for (next_line_of_block(file); !is_mark(file, "#END_TB"); next_line_of_block(file)) {
        uint32_t place[3];
        if (gs_text_accept_key(file, "warp")) {
            read_warp(importer, number, &seen);
        } else if (gs_text_accept_key(file, "thread block")) {
            read_triple(file, 0, place);
            if (place[0] >= grid[0] || place[1] >= grid[1] || place[2] >= grid[2])
                gs_text_fail(file, "the block is outside the grid");
        } else if (strncasecmp(file->rest, "cluster", 7) != 0) {
            gs_text_fail(file, "expected 'warp = N' or '#END_TB'; a warp may have more lines than "
                               "its 'insts' says");
        }
    }
}

static void read_body(Importer *importer) {
    TextFile *file = &importer->file;
    const uint32_t *grid = importer->header.launch.grid;
    const uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    uint32_t count = 0;
    do {
        if (is_mark(file, "#BEGIN_TB") && count == blocks)
            gs_text_fail(file, "there are more blocks than the grid has");
        if (is_mark(file, "#BEGIN_TB"))
            read_block(importer, count++);
        else if (file->rest[0] != '#')
            gs_text_fail(file, "expected '#BEGIN_TB'. If this is a raw trace, group it with "
                               "Accel-Sim's post-traces-processing, and use kernelslist.g");
    } while (gs_text_next_line(file));
    importer->left_out_blocks += blocks - count;
}

void gs_import_kernel(Importer *importer, const char *path) {
    TextFile *file = &importer->file;
    const gsim_launch *launch = &importer->header.launch;
    if (fnmatch("*.tracez", path, FNM_CASEFOLD) == 0)
        gs_raise(&importer->arena, GSIM_BAD_INPUT,
                 "%s is in Accel-Sim's binary format. Turn it into text with its "
                 "'post-traces-processing --text' or 'traceDsm', and list the .traceg files",
                 path);
    gs_text_open(file, path, &importer->arena);
    importer->header = (KernelHeader){0};
    bool has_body;
    while ((has_body = gs_text_next_line(file)) && file->rest[0] != '#')
        read_setting(importer, &importer->name);
    if (!has_body) gs_text_fail(file, "the file ends in its header, so it is empty or cut short");
    if (!launch->name || !launch->grid[0] || !launch->block[0])
        gs_text_fail(file, "the header lacks 'kernel name', 'grid dim' or 'block dim'");
    if (!gsim_builder_launch(importer->builder, launch)) check_builder(importer, file);
    read_body(importer);
    if (!gs_builder_end_launch(importer->builder)) check_builder(importer, file);
    gs_text_close(file);
}
