// What a SASS opcode, with its modifiers, is to the timing model.
#pragma once

#include "base/names.h"

#include <gsim/builder.h>

typedef enum SassTrait {
    SASS_SHARED = 1,
    SASS_LOCAL = 2,
    SASS_GENERIC = 4,
    SASS_SETS_PREDICATE = 8,
    SASS_HIDES_RESULT = 16, // its first operand is a predicate, so its result is listed as a source
    SASS_UNKNOWN = 32,
    SASS_UNTIMED = 64, // the trace lacks what timing it in full would need
    SASS_BULK_FIELDS = 128,
} SassTrait;

typedef struct SassOpcode {
    gsim_op op;
    uint32_t traits, flags;
    uint32_t amount, detail; // as in a gsim_instruction
    uint32_t width;          // bytes per lane
    uint32_t lanes;          // those whose addresses count
    uint32_t result_registers;
    uint32_t matrix_a_bytes; // that a wgmma reads if A is in shared memory too
} SassOpcode;

SassOpcode gs_sass_opcode(Slice opcode);
