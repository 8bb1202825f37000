// Turns a kernel's PTX into the machine operations that ptxas would make of it. This only decides
// what is charged: the executor runs the PTX as written.
#pragma once

#include "ptx/code.h"
#include "trace/operation.h"

// Where an operation's payload comes from.
typedef struct PayloadSource {
    const Instruction *instruction;
    uint32_t event;
    uint8_t payload, flags;
    uint8_t width; // of a load that stands for its neighbours too; otherwise 0
} PayloadSource;

// Consecutive basic blocks that become one segment, their branches replaced by predicates.
typedef struct Region {
    uint32_t first_block, last_block;
    uint32_t segment; // NOT_FOUND if it costs nothing
    VECTOR(PayloadSource) payloads;
} Region;

typedef struct Lowered {
    Arena arena;
    Program program;
    VECTOR(Region) regions;
    uint32_t *region_of_block;
} Lowered;

// `lowered` starts as zeroes. Free its arena even if this fails. `registers` is per thread.
bool gs_lower(Lowered *lowered, const Code *code, uint32_t registers, gsim_error *error);
// For a kernel that ptxas has not seen. 0 when out of memory.
uint32_t gs_estimate_registers(const Code *code);
