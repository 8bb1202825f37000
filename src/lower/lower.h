// Turns a kernel's PTX into the machine operations that ptxas would make of it. This only decides
// what is charged: the executor runs the PTX as written.
#pragma once

#include "ptx/code.h"
#include "trace/operation.h"

// Where an operation's payload comes from.
typedef struct PayloadSource {
    uint32_t effects_at, stretch; // its instruction's
    uint8_t payload, flags;
    uint8_t width;     // of a load that stands for its neighbours too; otherwise 0
    uint8_t turn;      // of an unrolled loop
    bool has_one_lane; // that acts for the others
} PayloadSource;

typedef struct Version {
    uint32_t segment; // NOT_FOUND if it costs nothing
    uint32_t operations;
    VECTOR(PayloadSource) payloads;
} Version;

enum { UNROLLED_VERSIONS = 3, UNROLLED_TURNS = 1 << (UNROLLED_VERSIONS - 1) };

// Consecutive basic blocks that become one segment, their branches replaced by predicates.
typedef struct Region {
    uint32_t first_block, last_block;
    bool is_unrolled; // it is a whole loop, and has versions for 2 and 4 turns too
    Version versions[UNROLLED_VERSIONS];
} Region;

typedef struct BlockCost {
    uint32_t operations;
    bool ends_in_jump; // which counts only for the lanes that take it
} BlockCost;

typedef struct Lowered {
    Arena arena;
    Program program;
    VECTOR(Region) regions;
    uint32_t *region_of_block;
    const Instruction **instructions; // per operation
    BlockCost *costs;                 // per basic block
                      // Two segments of one barrier each, for a warp whose arrival is completed by
                      // lanes that exit: one
    // that waits, and one that does not.
    uint32_t late_arrivals;
    uint32_t held_effects; // one more than the highest effects_at of an unrolled loop
} Lowered;

// `lowered` starts as zeroes. Free its arena even if this fails. `registers` is per thread.
bool gs_lower(Lowered *lowered, const Code *code, uint32_t registers, gsim_error *error);
// For machine code too: OP_WAITS or OP_SIGNALS for an access, and what a call asks of the driver.
uint8_t gs_handoff_flags(const Code *code, const Instruction *instruction);
Service gs_service_of(const Code *code, const Instruction *call);
// For a kernel that ptxas has not seen. 0 when out of memory.
uint32_t gs_estimate_registers(const Code *code);
