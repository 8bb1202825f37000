// The table of machine instructions, which both the decoder and the import of traces read.
#pragma once

#include "base/names.h"
#include "trace/operation.h"

typedef enum SassTrait {
    SASS_SHARED = 1,
    SASS_LOCAL = 2,
    SASS_GENERIC = 4,
    SASS_ANY_SPACE = 8,      // generic, although mostly global
    SASS_ALWAYS_JUMPS = 512, // it takes a jump's time even where it goes straight on
    // The rest are for imported traces.
    SASS_SETS_PREDICATE = 16,
    SASS_HIDES_RESULT = 32, // its first operand is a predicate, so its result is listed as a source
    SASS_UNKNOWN = 64,
    SASS_UNTIMED = 128, // the trace lacks what timing it in full would need
    SASS_BULK_FIELDS = 256,
} SassTrait;

typedef struct SassRow {
    const char *names, *idle_words;
    OperationKind kind;
    uint32_t traits;
} SassRow;

extern const SassRow gs_sass_rows[];

// NULL if there is none. The name has no dots.
const SassRow *gs_sass_row(Slice name);
