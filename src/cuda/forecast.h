// How long a live run is going to take, as far as the launches that it has been given tell.
#pragma once

#include "device/device.h"

typedef struct Milestone {
    double seconds;
    uint64_t warps;
} Milestone;

// Start from zeroes.
typedef struct Forecast {
    double began;
    Milestone earlier, later; // the pace is taken from the first, over at least half of the run
} Forecast;

// The seconds left, or a negative number if no block has ended lately. Times are the host's.
static inline double forecast_left(Forecast *forecast, const RunProgress *so_far, double now) {
    const Milestone present = {now, so_far->done_warps};
    if (forecast->began == 0) *forecast = (Forecast){now, present, present};
    if (now - forecast->began >= 2 * (forecast->later.seconds - forecast->began) &&
        present.warps > forecast->later.warps) {
        forecast->earlier = forecast->later;
        forecast->later = present;
    }
    if (present.warps <= forecast->earlier.warps) return -1;
    return (now - forecast->earlier.seconds) * (double)(so_far->given_warps - present.warps) /
           (double)(present.warps - forecast->earlier.warps);
}
