// The unit that hands a kernel's blocks to SMs, and sees when the kernel has ended.
#pragma once

#include "sched/arbiter.h"
#include "sched/engine.h"

typedef struct Dispatcher {
    Unit unit;
    const Config *config;
    Engine *engine;
    Arbiter reports;
    LinkEnd *to_sms;
    uint32_t *resident; // blocks per SM, as far as the dispatcher has heard
    uint32_t sm_count, next_sm;

    uint32_t block_count, blocks_per_sm;
    uint32_t sent, retired, drained;
    Cycle send_at;
    Cycle ended_at;
} Dispatcher;

Dispatcher *gs_dispatcher_create(Engine *engine, const Config *config, Arena *arena);
// SMs get their first blocks in the order of these calls.
void gs_dispatcher_connect(Dispatcher *dispatcher, const Unit *cluster, LinkEnd *commands, LinkEnd *reports);
// Launches a kernel at the moment that the previous one ended. The engine pauses after its end.
void gs_dispatcher_launch(Dispatcher *dispatcher, uint32_t block_count, uint32_t blocks_per_sm);
