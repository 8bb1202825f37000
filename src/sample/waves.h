// Sampling among the waves of one launch: which to time, and what the others would have taken.
//
// A wave is as many blocks as the GPU holds. Timed waves make up units, each of which gives a rate
// in cycles for its work. Skipped waves are charged the mean of the rates on both sides of them.
#pragma once

#include "sample/likeness.h"
#include "sample/margins.h"

typedef struct Waves {
    uint32_t blocks, wave;
    double width; // the margin to aim for, as a share of the launch

    Effort rehearsed, skipped;
    uint32_t rehearsed_blocks, skipped_blocks;
    Load load, earlier_load; // of the last two stretches that were rehearsed

    double settling_cycles; // timed since the start or the last skip, and in no unit
    double unit_cycles, unit_work;
    uint32_t cycle_blocks; // timed since then, in all
    double rate;           // of the last unit, or 0
    Variation variation;

    double open_work;     // skipped since the last unit
    double closed_cycles; // for what was skipped before it
    double skip_squares;  // of the cycles of each skip before it
    double doubt_squares; // of margins for skipped blocks that were unlike the timed ones
} Waves;

// Before blocks are timed: what they are going to do.
void gs_waves_expect(Waves *waves, const Effort *effort, uint32_t blocks);
// So many more blocks have been sent in these cycles, and now `sent` in all. Returns how many to
// skip at most, in whole waves.
uint32_t gs_waves_pass(Waves *waves, uint32_t blocks, uint64_t cycles, uint32_t sent);
// The same when another launch had a part in them.
void gs_waves_discard_unit(Waves *waves);
// Returns whether they were like the last that were timed, so that the skip may go on.
bool gs_waves_note_skipped(Waves *waves, const Effort *effort, uint32_t blocks);

// For all that has been skipped. The margin is without the bias.
double gs_waves_added_cycles(const Waves *waves);
double gs_waves_margin(const Waves *waves);
// Of the blocks that were timed, and of all. Both hold once the last has been sent.
Effort gs_waves_timed_effort(const Waves *waves);
Effort gs_waves_effort(const Waves *waves);
