// A mutator for text. Changing bytes rarely gets past a parser, so it mostly swaps words and lines.
#include "fuzz/fuzz.h"

#include <ctype.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

typedef struct Span {
    size_t start, length;
} Span;

static bool belongs(uint8_t letter, bool is_line) {
    return is_line ? letter != '\n'
                   : isalnum(letter) || letter == '_' || letter == '%' || letter == '$';
}

static Span pick(const uint8_t *data, size_t size, bool is_line, uint64_t *random) {
    size_t start = random_below(random, (uint32_t)size), end = start;
    while (start && belongs(data[start - 1], is_line)) start--;
    while (end < size && belongs(data[end], is_line)) end++;
    return (Span){start, end - start};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const char *const edges[] = {
        "0",     "1",          "-1",         "31",         "32",
        "33",    "64",         "255",        "256",        "1024",
        "65536", "2147483647", "4294967295", "4294967296", "18446744073709551615"};
    uint64_t random = seed;
    const uint32_t choice = random_below(&random, 8);
    if (!size || choice == 0) return LLVMFuzzerMutate(data, size, capacity);
    const bool is_line = choice <= 2;
    const Span target = pick(data, size, is_line, &random);
    Span source = pick(data, size, is_line, &random);
    // A modifier for a modifier, and a register for a register.
    for (int tries = 0; tries < 50 && choice > 3 && target.start &&
                        (!source.start || data[source.start - 1] != data[target.start - 1]);
         tries++)
        source = pick(data, size, is_line, &random);
    char text[256];
    if (!is_line && target.length && isdigit(data[target.start]) && choice % 2)
        snprintf(text, sizeof text, "%s", edges[random_below(&random, COUNT_OF(edges))]);
    else
        snprintf(text, sizeof text, "%.*s", (int)source.length, data + source.start);
    const size_t length = strlen(text), after = target.start + target.length;
    if (size - target.length + length > capacity) return size;
    memmove(data + target.start + length, data + after, size - after);
    memcpy(data + target.start, text,
           length); // NOLINT(bugprone-not-null-terminated-result): it is not a string
    return size - target.length + length;
}
