#include "sample/classes.h"

enum {
    MOST_COMPARED_CLASSES = 64,
    // A class is timed again whenever it has grown this many times over.
    GROWTH = 8,
    MOST_LOOSENING = 3,
};
#define PRIOR_DEVIATION 0.005
#define MOST_DISTANCE 0.02
// Of the width; the bias and the differences between launches have the rest.
#define SHARE_OF_WAVES 0.8

static bool are_alike(const Effort *a, const Effort *b) {
    return gs_load_distance(gs_load_of(a, 1), gs_load_of(b, 1)) <= MOST_DISTANCE &&
           gs_footprints_agree(a, b);
}

static Load counted_load(const Counters *counters) {
    return (Load){(double)counters->warp_instructions,
                  (double)(counters->l1_read_sectors + counters->l1_write_sectors), 0};
}

static bool count_alike(const Counters *a, const Counters *b) {
    return gs_load_distance(counted_load(a), counted_load(b)) <= MOST_DISTANCE;
}

uint32_t gs_family_of(Classes *classes, Slice key, Arena *arena) {
    const uint32_t found = gs_names_find(&classes->family_numbers, key);
    if (found != NOT_FOUND) return found;
    key.text = memcpy(NEW(arena, char, key.length), key.text, key.length);
    APPEND(arena, classes->families, (Family){.newest_class = NOT_FOUND});
    gs_names_put(arena, &classes->family_numbers, key, classes->families.count - 1);
    return classes->families.count - 1;
}

uint32_t gs_class_of(Classes *classes, uint32_t family, const Effort *rehearsed, Arena *arena) {
    uint32_t *newest = &classes->families.items[family].newest_class, number = *newest;
    for (int left = MOST_COMPARED_CLASSES; left && number != NOT_FOUND; left--) {
        if (are_alike(&classes->all.items[number].rehearsed, rehearsed)) return number;
        number = classes->all.items[number].older;
    }
    APPEND(arena, classes->all, (LaunchClass){family, *newest, .rehearsed = *rehearsed});
    return *newest = classes->all.count - 1;
}

// The errors of classes are independent, so one with a small share of the run may be rougher.
static double width_of(const Classes *classes, const LaunchClass *class) {
    return classes->width *
           (class->cycles > 0 ? fmin(sqrt(classes->cycles / class->cycles), MOST_LOOSENING) : 1);
}

double gs_class_wave_width(const Classes *classes, uint32_t number) {
    return SHARE_OF_WAVES * width_of(classes, &classes->all.items[number]);
}

bool gs_class_needs_sample(const Classes *classes, uint32_t number) {
    const LaunchClass *class = &classes->all.items[number];
    const double width = width_of(classes, class),
                 rest = width * width - class->wave_margin * class->wave_margin;
    return class->samples < 2 || classes->families.items[class->family].is_always_timed ||
           class->launches >= (uint64_t)GROWTH * class->timed_at ||
           class->estimates + 1 > most_estimated(classes->width) * (class->launches + 1) ||
           sample_margin(class->variation, PRIOR_DEVIATION) / sqrt(class->samples) >
               fmax(sqrt(fmax(rest, 0)), width / 2);
}

// From here on, the family's classes go by rehearsals of all their blocks.
static void distrust_rehearsals(Classes *classes, const LaunchClass *class) {
    Family *family = &classes->families.items[class->family];
    if (!family->rehearses_all) family->newest_class = NOT_FOUND;
    family->rehearses_all = true;
}

static void add_launch(Classes *classes, LaunchClass *class, double cycles, double estimated) {
    class->launches++;
    class->cycles += cycles;
    classes->cycles += cycles;
    classes->estimated_cycles += estimated;
}

void gs_class_add_sample(Classes *classes, uint32_t number, Estimate sample, double added,
                         const Effort *effort, const Counters *counters) {
    LaunchClass *class = &classes->all.items[number];
    if (class->samples && !count_alike(&class->counters, counters))
        distrust_rehearsals(classes, class);
    // The first may have found the caches as no later one will.
    if (class->samples == 1 && !class->has_dropped_first &&
        fabs(sample.cycles - class->last_sample) > classes->width / 2 * sample.cycles) {
        class->has_dropped_first = true;
        class->sample_sum = class->samples = 0;
    }
    if (class->samples++) add_difference(&class->variation, class->last_sample, sample.cycles);
    class->sample_sum += class->last_sample = sample.cycles;
    class->wave_margin = sample.margin / sample.cycles;
    class->wave_margins += sample.margin;
    class->effort = *effort;
    class->counters = *counters;
    add_launch(classes, class, sample.cycles, added);
    class->timed_at = class->launches;
}

Estimate gs_class_estimate(Classes *classes, uint32_t number, const Effort *effort) {
    LaunchClass *class = &classes->all.items[number];
    const double mean = class->sample_sum / class->samples,
                 cycles = mean * gs_work_of(gs_load_of(effort, 1)) /
                          gs_work_of(gs_load_of(&class->effort, 1)),
                 doubt = fabs(cycles - mean) +
                         (gs_footprints_agree(&class->effort, effort) ? 0 : cycles),
                 noise = cycles * sample_margin(class->variation, PRIOR_DEVIATION) *
                         sqrt(1 + 1.0 / class->samples);
    if (!are_alike(&class->effort, effort)) distrust_rehearsals(classes, class);
    // It has an error of its own, and shares that of the mean with the estimates before it.
    class->weight_squares +=
        cycles * cycles + cycles * (cycles + 2 * class->estimated_cycles) / class->samples;
    class->estimated_cycles += cycles;
    class->estimates++;
    class->wave_margins += cycles * class->wave_margin;
    class->doubt_squares += doubt * doubt;
    add_launch(classes, class, cycles, cycles);
    return (Estimate){cycles, hypot(hypot(noise, doubt), cycles * class->wave_margin)};
}

// A class's launches have the same waves timed, so those margins add up in full.
double gs_classes_margin(const Classes *classes) {
    const double bias = BIAS_MARGIN * classes->estimated_cycles;
    double squares = bias * bias + classes->clock_margin * classes->clock_margin;
    for (uint32_t i = 0; i < classes->all.count; i++) {
        const LaunchClass *class = &classes->all.items[i];
        const double margin = sample_margin(class->variation, PRIOR_DEVIATION);
        squares += margin * margin * class->weight_squares +
                   class->wave_margins * class->wave_margins + class->doubt_squares;
    }
    return sqrt(squares);
}
