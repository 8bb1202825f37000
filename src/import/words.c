#include "import/text.h"

#include <ctype.h>
#include <inttypes.h>

void gs_text_fail(const TextFile *file, const char *format, ...) {
    va_list values;
    va_start(values, format);
    gs_error_set_list(file->arena->error, GSIM_BAD_INPUT, format, values);
    va_end(values);
    gs_error_prefix(file->arena->error, "%s:%" PRIu64 ": ", file->path, file->line);
    gs_reraise(file->arena);
}

static bool is_gap(char letter) {
    return letter == ' ' || letter == '\t' || letter == ',' || letter == '(' || letter == ')';
}

static const char *skip_gaps(const char *text) {
    while (is_gap(*text)) text++;
    return text;
}

Slice gs_text_word(TextFile *file) {
    const char *start = skip_gaps(file->rest), *end = start;
    while (*end && !is_gap(*end)) end++;
    file->rest = end;
    return (Slice){start, (uint32_t)(end - start)};
}

uint32_t gs_text_words_left(const TextFile *file) {
    TextFile copy = *file;
    uint32_t count = 0;
    while (gs_text_word(&copy).length) count++;
    return count;
}

static _Noreturn void fail_at(const TextFile *file, Slice word, const char *what) {
    if (!word.length) gs_text_fail(file, "expected %s, but the line ends", what);
    gs_text_fail(file, "expected %s, not '" SLICE_FORMAT "'", what, SLICE_VALUES(word));
}

// The C library's conversions take several times as long, and accept signs and spaces.
static inline uint64_t number_in(const TextFile *file, Slice word, uint32_t first, uint32_t base,
                                 uint64_t most, const char *what) {
    uint64_t value = 0;
    bool is_bad = first == word.length;
    for (uint32_t i = first; i < word.length; i++) {
        const uint32_t letter = (uint8_t)word.text[i];
        const uint32_t digit = letter <= '9'  ? letter - '0'
                               : letter < 'A' ? base
                                              : (letter | 32) - 'a' + 10;
        is_bad |= digit >= base || __builtin_mul_overflow(value, base, &value) ||
                  __builtin_add_overflow(value, digit, &value);
        is_bad |= letter > '9' && digit < 10;
    }
    if (is_bad || value > most) fail_at(file, word, what);
    return value;
}

uint64_t gs_text_hex(TextFile *file, uint64_t most, const char *what) {
    const Slice word = gs_text_word(file);
    return number_in(file, word,
                     word.length > 2 && word.text[0] == '0' && (word.text[1] | 32) == 'x' ? 2 : 0,
                     16, most, what);
}

uint64_t gs_text_decimal(TextFile *file, uint64_t most, const char *what) {
    return number_in(file, gs_text_word(file), 0, 10, most, what);
}

uint64_t gs_text_signed(TextFile *file, const char *what) {
    const Slice word = gs_text_word(file);
    const bool is_negative = word.text[0] == '-';
    const uint64_t size = number_in(file, word, is_negative, 10, UINT64_MAX, what);
    return is_negative ? 0 - size : size;
}

bool gs_text_accept_key(TextFile *file, const char *key) {
    const char *at = file->rest;
    for (; *key; key++) {
        at = skip_gaps(at);
        if (*key != ' ' && tolower((uint8_t)*at++) != *key) return false;
    }
    at = skip_gaps(at);
    if (*at++ != '=') return false;
    while (*at == ' ' || *at == '\t') at++;
    file->rest = at;
    return true;
}

void gs_text_expect_end(TextFile *file) {
    const Slice word = gs_text_word(file);
    if (word.length) fail_at(file, word, "the end of the line");
}
