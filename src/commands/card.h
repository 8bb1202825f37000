// The card around the chip: meters its energy, and sets the SMs' clock.
//
// The clock changes only in a step, for which every unit stands at one simulated time. Those times
// follow from the run alone, so the results stay exact.
#pragma once

#include "commands/sampler.h"
#include "power/limit.h"

// Start from zeroes, but for the first three members.
typedef struct Card {
    Gpu *gpu;
    Sampler *sampler;
    bool ignores_limit;
    Meter meter;
    Average average;
    Time limit_from;    // a window after the first launch, before which there is no average to hold
    Time step, step_at; // the second is NEVER before the first launch
    Time active_at;     // when it last saw a launch start, or a warp issue
    uint64_t copied_bytes[COPY_KIND_COUNT];
} Card;

// Once a chip has been built, and before one that has failed is destroyed.
void gs_card_fit_chip(Card *card, Time now);
void gs_card_lose_chip(Card *card, Time now);

void gs_card_start_launch(Card *card, uint32_t slot, Time time);
// Before the copier finishes it.
void gs_card_end_copy(Card *card, CopyPath path);
// With the engine at `step_at`.
void gs_card_step(Card *card);

// These change nothing, so no result depends on whether they are asked.
// What a launch under way has counted, with its energy.
Counters gs_card_launch_so_far(const Card *card, uint32_t slot);
BoardReading gs_card_read(const Card *card, Time time);

// For a time that the chip has not passed, and before which it has nothing left to do.
PowerState gs_card_state(const Card *card, Time time);
