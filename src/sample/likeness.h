// How much work blocks are, and how alike two lots of them are.
#pragma once

#include "base/survey.h"

// An Effort's counts, for each block.
typedef struct Load {
    double instructions, sectors, scatter;
} Load;

Load gs_load_of(const Effort *effort, uint64_t blocks);
// One number, to which the time of like blocks is taken to be proportional.
double gs_work_of(Load load);
// The largest relative difference, from 0 to 1.
double gs_load_distance(Load a, Load b);
// The same for what decides the time of each instruction: the share of memory in their work, how
// scattered it is, and far less the length of a block.
double gs_mix_distance(Load a, Load b);
// Whether they touch about as many lines, as far as their sketches tell.
bool gs_footprints_agree(const Effort *a, const Effort *b);
