// Has nvdisasm turn a cubin's code into text. A call takes a third of a second before it has read
// anything, so neighbouring sections go together, in batches that are the same in every run.
#include "sass/cubin.h"
#include "sass/load/lines.h"
#include "sass/load/tools.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCH_BYTES = 64 << 10 };

typedef struct Batch {
    Cubin *cubin;
    Section *first, *end;
    uint64_t size;
} Batch;

static Batch batch_of(Cubin *cubin, const Section *wanted) {
    Batch batch = {cubin, cubin->sections.items, cubin->sections.items, 0};
    for (; batch.end <= &LAST(cubin->sections); batch.end++) {
        const uint64_t size = batch.end->is_code ? batch.end->size : 0;
        if (batch.size && batch.size + size > BATCH_BYTES) {
            if (batch.end > wanted) break;
            batch = (Batch){cubin, batch.end, batch.end, 0};
        }
        batch.size += size;
    }
    return batch;
}

// A line is "/*01a0*/ @P0 BRA 0x5b0 ;".
static void split_lines(const Batch *batch, const char *text, Slice *texts) {
    uint64_t count = 0;
    for (const char *at = text; (at = strstr(at, "/*"));) {
        char *start = NULL;
        const uint64_t address = strtoull(at + 2, &start, 16);
        start += strspn(start, "*/ \t");
        const char *end = at = start + strcspn(start, ";\n");
        if (address != count * INSTRUCTION_BYTES || address >= batch->size || *end != ';') break;
        while (end[-1] == ' ') end--;
        texts[count++] = (Slice){start, end > start ? (uint32_t)(end - start) : 0};
    }
    if (count * INSTRUCTION_BYTES != batch->size)
        refuse_damaged(batch->cubin, "nvdisasm cannot read all of it");
}

static void disassemble(void *context) {
    const Batch *batch = context;
    Cubin *cubin = batch->cubin;
    Arena *arena = &cubin->image.arena;
    uint8_t *code = NEW(arena, uint8_t, batch->size);
    uint32_t size = 0;
    for (Section *section = batch->first; section < batch->end; section++) {
        if (!section->is_code || !section->size) continue;
        memcpy(code + (section->listed_at = size), section->bytes, section->size);
        size += (uint32_t)section->size;
    }
    char architecture[16];
    snprintf(architecture, sizeof architecture, "SM%u%s", cubin->architecture,
             cubin->architecture == 90 ? "a" : "");
    const ByteReader input = reader_of(code, size),
                     text = gs_run_tool(arena, &(ToolCall){"nvdisasm",
                                                           {"-b", architecture, "-raw"},
                                                           &input,
                                                           .input_count = 1});
    Slice *texts = NEW(arena, Slice, size / INSTRUCTION_BYTES);
    split_lines(batch, (const char *)text.at, texts);
    gs_read_lines(cubin, batch->first, batch->end);
    for (Section *section = batch->first; section < batch->end; section++)
        section->texts = texts + section->listed_at / INSTRUCTION_BYTES;
}

bool gs_disassemble(Cubin *cubin, Section *section, gsim_error *error) {
    if (section->texts) return true;
    Batch batch = batch_of(cubin, section);
    return gs_arena_try(&cubin->image.arena, error, disassemble, &batch);
}
