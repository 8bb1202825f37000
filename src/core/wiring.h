// Decides which of a program's dependences the scoreboard has to track. As in machine code, most
// are met by the fixed distances between operations, and leaving those out keeps scoreboards small.
#pragma once

#include "core/kernel.h"

// Fills in the operations' waits and results, and lengthens their stalls. Returns the cells needed.
uint32_t gs_wire(const Program *program, TimedOperation *timed, Arena *arena);
