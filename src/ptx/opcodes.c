#include "ptx/code.h"

const OpcodeInfo gs_opcodes[PTX_OPCODE_COUNT] = {
#define OPCODE(constant, name, shape, words, handler, meaning, traits) {name, shape, words},
#include "ptx/opcodes.def"
#undef OPCODE
};
