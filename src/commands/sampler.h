// Times a part of the launches and estimates the rest, as src/sample/ decides. It acts only while
// the engine is paused, on what simulated time has shown, so threads cannot change its choices.
#pragma once

#include "commands/tasks.h"
#include "gpu/gpu.h"
#include "sample/classes.h"
#include "sample/waves.h"

typedef struct SampledLaunch {
    uint32_t class;     // or NOT_FOUND, for one that is simply timed
    bool is_followed;   // no rehearsal of its blocks has failed
    bool is_estimated;  // as a whole
    bool has_company;   // another launch has been under way with it
    double too_fast_at; // the last cycle at which its clock was yet to fall, or 0
    Waves waves;
    Lap reading;             // from its start to its last mark
    Estimate estimate;       // for the blocks that were skipped
    Cycle added_sm_cycles;   // the same, by the SMs' clock as it was
    uint64_t skip_megahertz; // when blocks were last skipped; the clock rises as a launch drains
} SampledLaunch;

// Start from zeroes, but for the width of its classes. With none it does nothing.
typedef struct Sampler {
    Classes classes;
    Arena arena;
    uint64_t last_kind;            // a hash of the launch before
    Survey survey;                 // its trail is what the L2 has yet to be warmed with
    uint32_t skip_slot, skip_left; // the blocks that must execute before the engine runs on
    bool clock_will_fall;
    SampledLaunch launches[KERNEL_SLOTS];
} Sampler;

void gs_sampler_free(Sampler *sampler);

// Those that return bool fail the run with false. `is_alone`: no other launch is about to start.
bool gs_sampler_start(Sampler *sampler, Gpu *gpu, const Task *task, bool is_alone,
                      gsim_error *error);
// When the engine must pause for the next mark that has been passed, or NEVER.
Time gs_sampler_next_mark(const Gpu *gpu);
// What is timed while the power limit is yet to act stands for nothing else.
void gs_sampler_expect_clock(Sampler *sampler, const Gpu *gpu, bool will_fall);
// In cycles that stand for skipped blocks: the SMs' clock, in MHz, that those were estimated at.
// Otherwise 0.
uint64_t gs_sampler_clock(const Sampler *sampler, const Gpu *gpu);
void gs_sampler_take_marks(Sampler *sampler, Gpu *gpu);
// While it has blocks to skip: executes some of them.
bool gs_sampler_skip(Sampler *sampler, Gpu *gpu, gsim_error *error);
// What the launch in that slot would have counted, given what its timed blocks have.
Counters gs_sampler_counters(const Sampler *sampler, const Gpu *gpu, uint32_t slot,
                             const Counters *timed);
// For one that is under way. What was skipped comes in evenly, over the cycles that were added for
// it.
Counters gs_sampler_counters_so_far(const Sampler *sampler, const Gpu *gpu, uint32_t slot);
// It has ended, and `counters` are from that. It sets the task's skipped blocks and margin.
void gs_sampler_finish(Sampler *sampler, const Gpu *gpu, Task *task, const Counters *counters);
