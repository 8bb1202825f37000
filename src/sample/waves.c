#include "sample/waves.h"

// A launch is streaming if it keeps the DRAM this busy. Its rate then changes until the L2 has
// turned over, and is noisy from refreshes and write-backs.
#define STREAMING_SHARE 0.15

typedef struct Pace {
    double settling_cycles, unit_cycles;
    double growth; // a skip is at most this many times the blocks before it
} Pace;
static const Pace calm_pace = {4000, 8000, 32}, streaming_pace = {8000, 24000, 8};

// Waves that take longer hardly notice a skip, or the start of their launch.
enum { LONG_WAVE_CYCLES = 40000, LONG_FIRST_WAVE_CYCLES = 200000 };
#define PRIOR_DEVIATION 0.01
#define MOST_DISTANCE 0.1
// Of a wave: after a skip, the last blocks are staggered otherwise than they would have been.
#define TAIL_MARGIN 0.1
// Blocks that start together take many waves to fall out of step. Until this share of the launch
// has been timed, units that differ by more than MOST_DRIFT are taken for that, and not for noise.
#define EARLY_SHARE 0.05
#define MOST_DRIFT 0.02
// Of the blocks' cycles, for each unit of their distance from the timed ones.
#define DOUBT 0.5

static void add_lap(Lap *sum, Lap lap) {
    *sum = (Lap){sum->blocks + lap.blocks, sum->cycles + lap.cycles, sum->issued + lap.issued,
                 sum->turnover + lap.turnover, sum->traffic + lap.traffic};
}

// A few blocks are sent while the chip is coming to a pause, and miss their rehearsal. They are
// taken to be like their neighbours.
static void count_missed(const Waves *waves, Effort *effort, uint32_t sent, Load neighbours) {
    const double blocks = sent - min_u32(sent, waves->skipped_blocks + waves->rehearsed_blocks);
    effort->instructions += (uint64_t)llround(neighbours.instructions * blocks);
    effort->sectors += (uint64_t)llround(neighbours.sectors * blocks);
    effort->scatter += (uint64_t)llround(neighbours.scatter * blocks);
}

void gs_waves_expect(Waves *waves, const Effort *effort, uint32_t blocks, uint32_t sent) {
    const Load load = gs_load_of(effort, blocks);
    count_missed(waves, &waves->rehearsed, sent, load);
    waves->earlier_load = waves->rehearsed_blocks ? waves->load : load;
    waves->load = load;
    add_effort(&waves->rehearsed, *effort);
    waves->rehearsed_blocks = sent - waves->skipped_blocks + blocks;
}

void gs_waves_discard_unit(Waves *waves) {
    waves->settling = waves->unit = (Lap){0};
}

static void close_unit(Waves *waves) {
    const double rate = waves->unit.cycles / waves->unit.issued,
                 cost = waves->open_instructions * (waves->rate + rate) / 2;
    if (waves->rate > 0)
        add_difference(&waves->variation, waves->rate, rate);
    else
        waves->rate_sum = waves->rate_squares = 0;
    waves->rate_sum += rate;
    waves->rate_squares += rate * rate;
    if (waves->open_instructions > 0)
        waves->unsettled_cycles += rate * waves->settling.issued - waves->settling.cycles;
    waves->closed_cost += cost;
    waves->cost_squares += cost * cost;
    waves->open_instructions = 0;
    waves->rate = rate;
    waves->unit = (Lap){0};
}

static double unit_count(const Waves *waves) {
    return waves->variation.degrees + 1;
}

// Rates that drift vary more about their mean than from one to the next.
static bool drifts(const Waves *waves) {
    const double mean = waves->rate_sum / unit_count(waves);
    return waves->variation.degrees > 1 &&
           waves->rate_squares / (mean * mean) - unit_count(waves) > 1.5 * waves->variation.squares;
}

// Of the margins that more units would not narrow.
static double fixed_squares(const Waves *waves) {
    return waves->doubt_squares +
           pow(TAIL_MARGIN * waves->wave * waves->rate * waves->load.instructions, 2);
}

bool gs_waves_are_enough(const Waves *waves) {
    return waves->blocks > fmax(3, TAIL_MARGIN / waves->width) * waves->wave;
}

// The most that keeps to the width, if all the rest is skipped in stretches as long.
static double affordable_blocks(const Waves *waves, double left) {
    const double each = waves->rate * waves->load.instructions,
                 whole = waves->rate *
                             (double)(waves->rehearsed.instructions + waves->skipped.instructions) +
                         left * each,
                 margin = sample_margin(waves->variation, PRIOR_DEVIATION),
                 allowed =
                     (pow(waves->width * whole, 2) - fixed_squares(waves)) / (margin * margin);
    if (allowed <= 0) return 0;
    if (drifts(waves)) return (allowed - waves->cost_squares) / (left * each * each);
    const double skipped = waves->rate * (double)waves->skipped.instructions + left * each;
    return left / fmax(1, ceil(skipped * skipped / allowed - unit_count(waves)));
}

uint32_t gs_waves_pass(Waves *waves, Lap lap, uint32_t sent) {
    const bool is_first = waves->timed.cycles == 0,
               is_streaming = lap.traffic > STREAMING_SHARE * lap.cycles,
               is_long = lap.cycles >= (is_first ? LONG_FIRST_WAVE_CYCLES : LONG_WAVE_CYCLES);
    const Pace pace = is_streaming ? streaming_pace : calm_pace;
    const bool is_settling =
        waves->unit.cycles == 0 &&
        ((is_streaming && waves->timed.turnover < 1 && !waves->skipped_blocks) ||
         (!is_long && (is_first || waves->settling.cycles < pace.settling_cycles)));
    add_lap(&waves->timed, lap);
    add_lap(is_settling ? &waves->settling : &waves->unit, lap);
    if (waves->unit.cycles < pace.unit_cycles || waves->unit.issued == 0) return 0;
    // Short waves are cheap, so a skip leaves enough of them to settle and make a unit after it.
    const double left = waves->blocks - sent, unit_blocks = waves->unit.blocks,
                 settling_blocks = is_long ? 0
                                           : waves->wave + unit_blocks * pace.settling_cycles /
                                                               waves->unit.cycles,
                 kept = is_long ? 0 : settling_blocks + unit_blocks + waves->wave;
    const bool is_early =
        !waves->skipped_blocks && !waves->variation.degrees && sent < EARLY_SHARE * waves->blocks;
    if (is_early && fabs(waves->rate * waves->unit.issued / waves->unit.cycles - 1) > MOST_DRIFT)
        waves->rate = 0;
    close_unit(waves);
    if (left <= kept || (!waves->variation.degrees && lap.cycles < LONG_FIRST_WAVE_CYCLES))
        return 0;
    const double most =
        fmin(fmin(left - kept, pace.growth * sent),
             fmin(affordable_blocks(waves, left),
                  most_estimated(waves->width) * waves->blocks - waves->skipped_blocks));
    return most > settling_blocks ? (uint32_t)most / waves->wave * waves->wave : 0;
}

bool gs_waves_note_skipped(Waves *waves, const Effort *effort, uint32_t blocks) {
    const Load load = gs_load_of(effort, blocks);
    const double distance = fmin(gs_mix_distance(load, waves->load),
                                 gs_mix_distance(load, waves->earlier_load)),
                 doubt = DOUBT * distance * (double)effort->instructions * waves->rate;
    add_effort(&waves->skipped, *effort);
    waves->skipped_blocks += blocks;
    waves->open_instructions += (double)effort->instructions;
    waves->settling = (Lap){0};
    if (distance <= MOST_DISTANCE) return true;
    waves->doubt_squares += doubt * doubt;
    return false;
}

Estimate gs_waves_estimate(const Waves *waves, double issued) {
    const double scale = issued / (double)max_u64(1, gs_waves_timed_effort(waves).instructions),
                 open = waves->open_instructions * waves->rate,
                 by_mean =
                     (double)waves->skipped.instructions * waves->rate_sum / unit_count(waves),
                 cost = drifts(waves) ? waves->closed_cost + open : by_mean,
                 squares = drifts(waves) ? waves->cost_squares + open * open
                                         : by_mean * by_mean / unit_count(waves),
                 margin = sample_margin(waves->variation, PRIOR_DEVIATION);
    return (Estimate){fmax(0, scale * cost + waves->unsettled_cycles),
                      scale * sqrt(margin * margin * squares + fixed_squares(waves))};
}

Effort gs_waves_timed_effort(const Waves *waves) {
    Effort effort = waves->rehearsed;
    count_missed(waves, &effort, waves->blocks, waves->load);
    return effort;
}

Effort gs_waves_effort(const Waves *waves) {
    Effort effort = gs_waves_timed_effort(waves);
    add_effort(&effort, waves->skipped);
    return effort;
}
