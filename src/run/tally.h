// A simulation's state, and how its results follow the command processor.
#pragma once

#include "commands/processor.h"
#include "run/simulation.h"

struct Simulation {
    CommandProcessor processor;
    Results *results;
    TraceWriter *writer;
    VECTOR(const char *) shown_keys;
    gsim_error failure; // want of memory for the results, which ends the run at its next step
    double began;       // in the host's real seconds

    EngineOptions asked; // with the caller's own observer
    bool keeps_blocks, has_origin;
    Cycle origin, last_end; // of the first launch and the last, on the chip's clock
    BoardReading at_origin, at_last_end;
    Cycle stop_cycle; // of the results: no step goes past it
    uint32_t submitted_launches, ended_launches, refused_launches;
    uint32_t row_in_slot[KERNEL_SLOTS]; // from 0; write-backs are seen after their launch has gone
    Counters ended;                     // of the launches that have
    VECTOR(PartResult) lost_parts;      // of the chips that have failed
    VECTOR(const char *) texts;         // each of which the results hold once
    NameMap text_numbers, warned, shown;
};

// Runs `work` under the results' arena, unless that has failed before.
bool gs_simulation_try(Simulation *simulation, void (*work)(void *context), void *context);
CommandWatcher gs_tally_watcher(Simulation *simulation);
// An observer for the engine, with the simulation as its user.
void gs_tally_event(void *user, const gsim_event *event);

// These raise on the results' arena.
// Gives a launch its place among the results before it is submitted. Those that come later are
// then counted as under way.
void gs_tally_expect(Simulation *simulation, const Command *launch);
// Brings the totals, the parts' counters and the kernels under way up to the present.
void gs_tally_update(Simulation *simulation);

// The present cycle of the results, or the end of the last launch if none is to come.
Cycle gs_tally_cycle(const Simulation *simulation);

// Keeps the next step from passing `stop_cycle`, or the next sample.
void gs_tally_limit_step(Simulation *simulation);
uint64_t gs_tally_issued(const Simulation *simulation);

// simulation.c: the config and --cold, as a recording keeps them. It raises on the results' arena.
const char *gs_settings_text(Results *results);
