#include "import/gpgpusim_options.h"

#include "base/input.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_FILE = 1 << 20, MOST_FILES = 64 };

typedef struct Words {
    Arena *arena;
    const char *path, *rest;
    uint32_t line;
} Words;

// Returns the first letter of the next word.
static char skip_to_word(Words *words) {
    for (;; words->rest++) {
        if (*words->rest == '#') words->rest += strcspn(words->rest, "\n");
        if (!isspace((uint8_t)*words->rest)) return *words->rest;
        words->line += *words->rest == '\n';
    }
}

// Space within quotes means nothing to any option, and is dropped, unless it is a path's.
static char *next_word(Words *words, bool keeps_spaces) {
    const bool is_quoted = *words->rest == '"';
    const char *start = words->rest + is_quoted;
    const size_t length = strcspn(start, is_quoted ? "\"" : " \t\r\n\v\f#");
    if (is_quoted && !start[length])
        gs_raise(words->arena, GSIM_BAD_INPUT, "%s:%u: a quotation mark is never closed",
                 words->path, words->line);
    char *word = NEW(words->arena, char, length + 1), *end = word;
    for (size_t i = 0; i < length; i++) {
        words->line += start[i] == '\n';
        if (keeps_spaces || !isspace((uint8_t)start[i])) *end++ = start[i];
    }
    words->rest = start + length + is_quoted;
    return word;
}

// NOLINTNEXTLINE(misc-no-recursion): the count of files is limited
void gs_read_foreign_options(ForeignOptions *options, const char *path, Arena *arena) {
    if (++options->files > MOST_FILES)
        gs_raise(arena, GSIM_BAD_INPUT,
                 "%s: there are more than %d files, or they include each other", path, MOST_FILES);
    Words words = {arena, path, gs_read_text(arena, path, LONGEST_FILE), 1};
    while (skip_to_word(&words)) {
        ForeignOption option = {.path = path, .line = words.line, .value = "1"};
        const char *word = next_word(&words, false);
        if (word[0] != '-' || !word[1])
            gs_raise(arena, GSIM_BAD_INPUT, "%s:%u: expected '-option', not '%.100s'", path,
                     option.line, word);
        option.name = word + 1;
        const bool includes = strcmp(option.name, "config") == 0;
        const char next = skip_to_word(&words);
        if (next && (next != '-' || !isalpha((uint8_t)words.rest[1])))
            option.value = next_word(&words, includes);
        const uint32_t earlier = gs_names_find(&options->by_name, gs_slice(option.name));
        if (includes) {
            gs_read_foreign_options(options, gs_path_beside(arena, path, option.value), arena);
        } else if (earlier != NOT_FOUND) {
            options->all.items[earlier] = option;
        } else {
            gs_names_put(arena, &options->by_name, gs_slice(option.name), options->all.count);
            APPEND(arena, options->all, option);
        }
    }
}
