#include "sample/likeness.h"

#include <math.h>

Load gs_load_of(const Effort *effort, uint64_t blocks) {
    const double count = (double)max_u64(blocks, 1);
    return (Load){(double)effort->instructions / count, (double)effort->sectors / count,
                  (double)effort->scatter / count};
}

// A GPU issues about four instructions in the time that its L2 moves a sector.
double gs_work_of(Load load) {
    return 1 + load.instructions + 4 * load.sectors;
}

static double difference(double a, double b) {
    return a == b ? 0 : fabs(a - b) / fmax(a, b);
}

double gs_load_distance(Load a, Load b) {
    return fmax(difference(a.instructions, b.instructions),
                fmax(difference(a.sectors, b.sectors), difference(a.scatter, b.scatter)));
}

static double memory_share(Load load) {
    return 1 - (1 + load.instructions) / gs_work_of(load);
}

double gs_mix_distance(Load a, Load b) {
    const double scatter = difference(a.scatter * b.sectors, b.scatter * a.sectors);
    return fmax(fmax(fabs(memory_share(a) - memory_share(b)), scatter * memory_share(a)),
                difference(a.instructions, b.instructions) / 4);
}

// Up to a factor, and never below that of a few dozen lines.
static double footprint(const Effort *effort) {
    double sum = 0;
    for (int bin = 0; bin < SKETCH_BINS; bin++) sum += ldexp(1, -effort->sketch[bin]);
    return 1 / sum;
}

// A sketch is good to 13%, so this is nearly four standard errors.
bool gs_footprints_agree(const Effort *a, const Effort *b) {
    return difference(footprint(a), footprint(b)) < 0.5;
}
