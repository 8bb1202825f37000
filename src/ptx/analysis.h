// What a decoder of either instruction set has worked out about its instructions, in this order.
#pragma once

#include "ptx/code.h"

typedef struct Statement {
    Instruction instruction;
    uint32_t first_jump, jump_count;
} Statement;

// A function's instructions as they are written. The last does not fall through.
typedef struct Body {
    const Statement *statements;
    const uint32_t *jumps; // the statement that each leads to
    uint32_t count, jump_count;
} Body;

// flow.c: appends the routine's blocks.
void gs_build_blocks(Code *code, uint32_t routine, const Body *body);

// registers.c
void gs_count_register_uses(Code *code);
// Each constant once for each lane.
uint32_t *gs_spread_constants(const Code *code, Arena *arena);

// polling.c, steering.c, racing.c and stops.c
void gs_find_polls(Code *code);
void gs_find_steering(Code *code);
void gs_find_racing_loads(Code *code);
void gs_find_stops(Code *code);
