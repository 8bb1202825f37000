// Finds the text of the PTX and source lines that a kernel's operations come from.
#include "base/input.h"
#include "lower/graph.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { LONGEST_TEXT = 160, LONGEST_SOURCE = 16 << 20, MOST_LISTED = 100000 };

typedef struct SourceText {
    Arena *arena;
    const char *path;
    VECTOR(const char *) lines;
} SourceText;

typedef struct Lister {
    Arena *arena;
    NameMap by_path;
    VECTOR(SourceText) sources;
} Lister;

static Slice text_of_line(const char *start, bool keeps_indent) {
    while (!keeps_indent && (*start == ' ' || *start == '\t')) start++;
    uint32_t length = 0;
    while (length < LONGEST_TEXT && start[length] && start[length] != '\n') length++;
    while (length && isspace((uint8_t)start[length - 1])) length--;
    return (Slice){start, length};
}

static void split_source(void *context) {
    SourceText *source = context;
    for (const char *at = gs_read_text(source->arena, source->path, LONGEST_SOURCE); at;
         at = (at = strchr(at, '\n')) ? at + 1 : NULL)
        APPEND(source->arena, source->lines, at);
}

// A file that is gone leaves its lines without text. PTX must not be able to put just any file in a
// trace, so only source files are read.
static Slice source_line(Lister *lister, Slice path, uint32_t line) {
    uint32_t number = gs_names_find(&lister->by_path, path);
    if (number == NOT_FOUND) {
        SourceText source = {lister->arena,
                             .path = gs_arena_string(lister->arena, path.text, path.length)};
        gsim_error error;
        if (fnmatch("*.@(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|inl|py)", source.path, FNM_EXTMATCH) ==
                0 &&
            !gs_arena_try(lister->arena, &error, split_source, &source) &&
            error.status != GSIM_BAD_INPUT)
            gs_raise(lister->arena, error.status, "%s", error.message);
        gs_names_put(lister->arena, &lister->by_path, path, number = lister->sources.count);
        APPEND(lister->arena, lister->sources, source);
    }
    const SourceText *source = &lister->sources.items[number];
    return line <= source->lines.count ? text_of_line(source->lines.items[line - 1], true)
                                       : (Slice){"", 0};
}

static int by_place(const void *first, const void *second) {
    const Origin *a = first, *b = second;
    if (a->routine != b->routine) return a->routine < b->routine ? -1 : 1;
    if (a->instruction->line != b->instruction->line)
        return a->instruction->line < b->instruction->line ? -1 : 1;
    return (a->instruction->source_line > b->instruction->source_line) -
           (a->instruction->source_line < b->instruction->source_line);
}

void gs_list_lines(Graph *graph, Origin *origins, uint32_t count) {
    Lister lister = {.arena = graph->arena};
    Program *program = &graph->lowered->program;
    const char *text = "";
    uint32_t text_line = 0;
    if (count) qsort(origins, count, sizeof *origins, by_place);
    for (const Origin *origin = origins;
         origin < origins + count && program->listing.count < MOST_LISTED; origin++) {
        const Function *function = graph->code->routines.items[origin->routine].function;
        const Instruction *instruction = origin->instruction;
        if (origin == origins || origin[-1].routine != origin->routine) {
            text = function->body.rest;
            text_line = function->body.line;
        } else if (origin[-1].instruction->line == instruction->line) {
            continue;
        }
        for (; text_line < instruction->line && strchr(text, '\n'); text_line++)
            text = strchr(text, '\n') + 1;
        ListedLine line = {instruction->line, .ptx = text_of_line(text, false)};
        for (uint32_t i = 0; i < function->module->files.count && instruction->source_line; i++) {
            if (function->module->files.items[i].number != instruction->source_file) continue;
            line.source_line = instruction->source_line;
            line.file = function->module->files.items[i].path;
            line.source = source_line(&lister, line.file, line.source_line);
            line.file.length = min_u32(line.file.length, 400);
        }
        APPEND(graph->arena, program->listing, line);
    }
}
