// A text file, plain or compressed, read a line at a time; and the words of a line.
#pragma once

#include "base/names.h"

typedef struct TextFile {
    Arena *arena; // errors are raised on it
    const char *path;
    struct archive *archive;
    int descriptor;
    char *buffer, *next, *end;
    bool is_drained;
    uint64_t line;
    const char *rest; // of the present line
} TextFile;

// `file` starts as zeroes, or closed. Close it even if this raises.
void gs_text_open(TextFile *file, const char *path, Arena *arena);
void gs_text_close(TextFile *file);
// Moves to the next line that is not blank, without the space around it. False at the end.
bool gs_text_next_line(TextFile *file);
_Noreturn void gs_text_fail(const TextFile *file, const char *format, ...) PRINTF_LIKE(2);

// Words end at a space or a comma. The numbers raise, saying that `what` was expected.
Slice gs_text_word(TextFile *file);
uint32_t gs_text_words_left(const TextFile *file);
uint64_t gs_text_hex(TextFile *file, uint64_t most, const char *what);
uint64_t gs_text_decimal(TextFile *file, uint64_t most, const char *what);
// In two's complement.
uint64_t gs_text_signed(TextFile *file, const char *what);
// Moves past "key =", whatever its letter case and spacing.
bool gs_text_accept_key(TextFile *file, const char *key);
void gs_text_expect_end(TextFile *file);
