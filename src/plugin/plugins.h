// All that a chip has of policies and mechanisms.
#pragma once

#include "sched/engine.h"

#include <stdatomic.h>

typedef struct Plugins {
    Engine *engine;
    const Config *config;
    Arena *arena; // while the chip is built
    VECTOR(struct PolicyUnit *) units;
    VECTOR(struct Site *) sites;
    struct Site **sites_in[PLACE_COUNT]; // by their numbers; NULL where no mechanism has a unit
    struct Router *router;               // NULL unless one takes messages
    bool reads_stalls;
    atomic_bool has_wrong_answer;

    // These change only while the engine is paused.
    gsim_kernel kernels[LEDGER_SLOTS];
    uint64_t running;     // slots
    uint32_t newest_slot; // of those, or KERNEL_SLOTS: it pays for what belongs to no launch
    bool are_resting;     // ticks, since nothing issues
} Plugins;

// Raises.
Plugins *gs_plugins_create(Engine *engine, const Config *config, Arena *arena);
void gs_plugins_release(Plugins *plugins);

// The rest only while the engine is paused.
void gs_plugins_start_kernel(Plugins *plugins, uint32_t slot, const gsim_kernel *kernel);
void gs_plugins_end_kernel(Plugins *plugins, uint32_t slot);
// With ticks at rest, a GPU that is stuck comes to a standstill, which the engine can report.
void gs_plugins_set_resting(Plugins *plugins, bool are_resting);
// Before the engine runs on: has the units take up what their hooks have asked for in the pause.
void gs_plugins_wake(Plugins *plugins);
// Fails with the earliest answer that was out of range.
bool gs_plugins_check(const Plugins *plugins, gsim_error *error);
