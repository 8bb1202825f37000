// The statistics that both levels of sampling share. A margin is half of a 95% interval.
#pragma once

#include <math.h>
#include <stdint.h>

// What estimates may all be off by in the same direction, as a share of them: caches that were
// warmed by rule are not quite as timing would have left them. Fitted, to the runs of
// docs/sampling.md.
#define BIAS_MARGIN 0.0075

typedef struct Estimate {
    double cycles, margin; // which is without the bias
} Estimate;

// The share of the cycles that may be estimated, if the bias is to take half of the width at most.
static inline double most_estimated(double width) {
    return fmin(1, width / 2 / BIAS_MARGIN);
}

// How much samples vary, relative to their size. It goes by the differences between successive
// ones, so that a slow drift, which the estimates follow, does not count as noise.
typedef struct Variation {
    double squares;
    uint32_t degrees;
} Variation;

static inline void add_difference(Variation *variation, double before, double after) {
    const double difference = 2 * (after - before) / (after + before);
    variation->squares += difference * difference / 2;
    variation->degrees++;
}

// Of one sample. Two that agree prove little, so `prior`, a standard deviation, counts as two more.
static inline double sample_margin(Variation variation, double prior) {
    const double degrees = variation.degrees + 2,
                 student = 1.96 + 2.4 / degrees + 4.6 / (degrees * degrees);
    return student * sqrt((2 * prior * prior + variation.squares) / degrees);
}
