// Sampling among the waves of one launch: which to time, and what the others would have taken.
//
// A wave is as many blocks as the GPU holds. Timed waves make up units, each of which gives a rate.
// Skipped waves are charged the mean of all the rates, or if those drift, of the two on either
// side. A rate is in cycles for what was issued, and not for each block, since the blocks under way
// may be far on or just begun.
#pragma once

#include "sample/likeness.h"
#include "sample/margins.h"

// Of timed waves.
typedef struct Lap {
    double blocks, cycles;
    double issued;   // warp instructions
    double turnover; // the bytes that came into the L2, as a share of its size
    double traffic;  // the same bytes, as the cycles that the DRAM would need for them
} Lap;

// Start from zeroes, but for the first three members.
typedef struct Waves {
    uint32_t blocks, wave;
    double width; // the margin to aim for, as a share of the launch

    Effort rehearsed, skipped;
    uint32_t rehearsed_blocks, skipped_blocks;
    Load load, earlier_load; // of the last two stretches that were rehearsed

    Lap timed, settling, unit; // in all; and since the start or the last skip
    double rate;               // of the last unit, or 0
    double rate_sum, rate_squares;
    Variation variation;

    // A cost is a rate times instructions.
    double open_instructions; // skipped since the last unit
    double closed_cost;       // of those before it
    double cost_squares;      // of each skip before it
    double doubt_squares;     // of margins for skipped blocks that were unlike the timed ones
    double unsettled_cycles;  // by which the laps after skips were quicker than settled ones
} Waves;

// Whether any could be skipped.
bool gs_waves_are_enough(const Waves *waves);
// Before the blocks that follow the first `sent` are timed: what they are going to do.
void gs_waves_expect(Waves *waves, const Effort *effort, uint32_t blocks, uint32_t sent);
// After some waves, with `sent` blocks in all: returns how many to skip at most, in whole waves.
uint32_t gs_waves_pass(Waves *waves, Lap lap, uint32_t sent);
// The same when another launch had a part in them.
void gs_waves_discard_unit(Waves *waves);
// Returns whether they were like the last that were timed, so that the skip may go on.
bool gs_waves_note_skipped(Waves *waves, const Effort *effort, uint32_t blocks);

// These hold once the last block has been timed. The first is for those that were skipped, given
// what the others have issued.
Estimate gs_waves_estimate(const Waves *waves, double issued);
Effort gs_waves_timed_effort(const Waves *waves);
Effort gs_waves_effort(const Waves *waves);
