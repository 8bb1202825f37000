#include "sample/waves.h"

enum {
    // Queues and rows settle within this, and a unit of twice as long evens out refreshes.
    SETTLING_CYCLES = 4000,
    UNIT_CYCLES = 8000,
    // Waves that take longer hardly notice a skip, or the start of their launch.
    LONG_WAVE_CYCLES = 20000,
    LONG_FIRST_WAVE_CYCLES = 50000,
    // Rates change most early on, while the L2 still holds what came before.
    GROWTH = 8,
};
#define PRIOR_DEVIATION 0.01
#define MOST_DISTANCE 0.15
// Of the blocks' cycles, for each unit of their distance from the timed ones.
#define DOUBT 0.5

void gs_waves_expect(Waves *waves, const Effort *effort, uint32_t blocks) {
    const Load load = gs_load_of(effort, blocks);
    waves->earlier_load = waves->rehearsed_blocks ? waves->load : load;
    waves->load = load;
    add_effort(&waves->rehearsed, *effort);
    waves->rehearsed_blocks += blocks;
}

void gs_waves_discard_unit(Waves *waves) {
    waves->settling_cycles = waves->unit_cycles = waves->unit_work = 0;
    waves->cycle_blocks = 0;
}

static void close_unit(Waves *waves) {
    const double rate = waves->unit_cycles / waves->unit_work,
                 cycles = waves->open_work * (waves->rate + rate) / 2;
    if (waves->rate > 0) add_difference(&waves->variation, waves->rate, rate);
    waves->closed_cycles += cycles;
    waves->skip_squares += cycles * cycles;
    waves->open_work = waves->unit_cycles = waves->unit_work = 0;
    waves->rate = rate;
}

// The most that keeps to the width, if all the rest is skipped in stretches as long.
static double affordable_blocks(const Waves *waves, uint32_t left) {
    const double each = waves->rate * gs_work_of(waves->load),
                 allowed = waves->width * waves->blocks * each,
                 margin = sample_margin(waves->variation, PRIOR_DEVIATION),
                 spare = (allowed * allowed - waves->doubt_squares) / (margin * margin) -
                         waves->skip_squares;
    return fmin(spare / (left * each * each),
                most_estimated(waves->width) * waves->blocks - waves->skipped_blocks);
}

uint32_t gs_waves_pass(Waves *waves, uint32_t blocks, uint64_t cycles, uint32_t sent) {
    const bool is_first = sent < 3 * waves->wave && !waves->skipped_blocks,
               is_long = cycles >= (is_first ? LONG_FIRST_WAVE_CYCLES : LONG_WAVE_CYCLES);
    waves->cycle_blocks += blocks;
    if (!is_long && (is_first || waves->settling_cycles < SETTLING_CYCLES)) {
        waves->settling_cycles += (double)cycles;
        return 0;
    }
    // While these were sent, as many of the stretch before ended.
    waves->unit_work += blocks * (gs_work_of(waves->earlier_load) + gs_work_of(waves->load)) / 2;
    waves->unit_cycles += (double)cycles;
    if (waves->unit_cycles < UNIT_CYCLES) return 0;
    close_unit(waves);
    // Short waves are cheap, so a skip leaves enough of them for a unit after it.
    const uint32_t left = waves->blocks - sent, kept = is_long ? 0 : waves->cycle_blocks;
    waves->cycle_blocks = 0;
    if (left <= kept) return 0;
    const double most =
        fmin(fmin(left - kept, (double)GROWTH * sent), affordable_blocks(waves, left));
    return (uint32_t)fmax(most, 0) / waves->wave * waves->wave;
}

bool gs_waves_note_skipped(Waves *waves, const Effort *effort, uint32_t blocks) {
    const Load load = gs_load_of(effort, blocks);
    const double work = blocks * gs_work_of(load),
                 distance = fmin(gs_load_distance(load, waves->load),
                                 gs_load_distance(load, waves->earlier_load)),
                 doubt = DOUBT * distance * work * waves->rate;
    add_effort(&waves->skipped, *effort);
    waves->skipped_blocks += blocks;
    waves->open_work += work;
    waves->settling_cycles = 0;
    if (distance <= MOST_DISTANCE) return true;
    waves->doubt_squares += doubt * doubt;
    return false;
}

double gs_waves_added_cycles(const Waves *waves) {
    return waves->closed_cycles + waves->open_work * waves->rate;
}

double gs_waves_margin(const Waves *waves) {
    const double open = waves->open_work * waves->rate,
                 margin = sample_margin(waves->variation, PRIOR_DEVIATION);
    return sqrt(margin * margin * (waves->skip_squares + open * open) + waves->doubt_squares);
}

// A few blocks are sent while the chip is coming to a pause, and miss their rehearsal.
Effort gs_waves_timed_effort(const Waves *waves) {
    const Load load = gs_load_of(&waves->rehearsed, waves->rehearsed_blocks);
    const double blocks = waves->blocks - waves->skipped_blocks;
    Effort effort = waves->rehearsed;
    effort.instructions = (uint64_t)llround(load.instructions * blocks);
    effort.sectors = (uint64_t)llround(load.sectors * blocks);
    effort.scatter = (uint64_t)llround(load.scatter * blocks);
    return effort;
}

Effort gs_waves_effort(const Waves *waves) {
    Effort effort = gs_waves_timed_effort(waves);
    add_effort(&effort, waves->skipped);
    return effort;
}
