// Sampling among launches: which do the same work, when to time another, and what the rest took.
//
// Launches of one kernel and shape that follow the same kernel make a family. Those of a family
// whose rehearsals show the same effort make a class. Both are known by their numbers.
#pragma once

#include "base/names.h"
#include "sample/likeness.h"
#include "sample/margins.h"
#include "stats/counters.h"

typedef struct Family {
    uint32_t newest_class;
    bool rehearses_all;   // a few blocks have proved too little to tell its classes apart
    bool is_always_timed; // one has run beside another launch, or depended on timing
} Family;

typedef struct LaunchClass {
    uint32_t family, older; // the second is the family's class before it, or NOT_FOUND
    Effort rehearsed;
    uint32_t launches, estimates, timed_at; // the last is how many launches it had then

    uint32_t samples;
    bool has_dropped_first;
    double sample_sum, last_sample, wave_margin; // the last is relative
    Variation variation;
    Effort effort; // these three of the last sample
    Counters counters;
    double clock_share; // of clock.core, that the SMs had

    double cycles, estimated_cycles;
    double weight_squares; // what the variance of one sample is multiplied by in their sum
    double wave_margins, doubt_squares;
} LaunchClass;

// Start from zeroes, but for the width.
typedef struct Classes {
    double width;
    NameMap family_numbers;
    VECTOR(Family) families;
    VECTOR(LaunchClass) all;
    double cycles, estimated_cycles; // of all launches, at both levels
    double clock_margin;             // of those that were estimated under a lowered clock
} Classes;

// Both raise on the arena.
uint32_t gs_family_of(Classes *classes, Slice key, Arena *arena);
uint32_t gs_class_of(Classes *classes, uint32_t family, const Effort *rehearsed, Arena *arena);

bool gs_class_needs_sample(const Classes *classes, uint32_t number);
// The margin to aim for among the waves of one of its launches.
double gs_class_wave_width(const Classes *classes, uint32_t number);

// Cycles count from a launch's first block. The first is for one that was timed, or some of whose
// waves were: then `added` of its cycles are for the rest.
void gs_class_add_sample(Classes *classes, uint32_t number, Estimate sample, double added,
                         const Effort *effort, const Counters *counters);
// For one that has only executed.
Estimate gs_class_estimate(Classes *classes, uint32_t number, const Effort *effort);
// Of the sum over all launches, with the bias.
double gs_classes_margin(const Classes *classes);
