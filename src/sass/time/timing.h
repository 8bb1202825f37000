// What the parts share that turn decoded machine code into the timing model's program.
#pragma once

#include "sass/machine.h"

// The cells of the hardware's registers, for results of a fixed latency, come before these. An
// instruction that a scoreboard counts has the next of them, round and round.
enum { COUNTED_CELLS = 448, FIRST_COUNTED_CELL = FIRST_TEMPORARY };

typedef struct CellSet {
    uint64_t words[COUNTED_CELLS / 64];
} CellSet;

// The counted instructions that may still be under way.
typedef struct Scoreboards {
    CellSet of[SCOREBOARDS];
} Scoreboards;

// scoreboards.c
// As each block starts. Raises on the arena.
Scoreboards *gs_find_scoreboards(const Code *code, Arena *arena);
// Takes the scoreboards past an instruction, and gives what that waits for.
CellSet gs_pass_instruction(Scoreboards *scoreboards, const Decoded *decoded);

// operations.c: an instruction is one operation, or for a few kinds up to three.
enum { MOST_OPERATIONS_EACH = 3 };
uint32_t gs_operations_of(const Code *code, const Instruction *main, Operation *operations);
