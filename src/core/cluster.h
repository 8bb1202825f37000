// A cluster of SMs: the unit that the engine steps in the CORE clock.
#pragma once

#include "core/kernel.h"
#include "mem/memory.h"
#include "sched/dispatcher.h"

typedef struct Cluster Cluster;

// `kernels` has KERNEL_SLOTS places, which may change only while the engine is paused.
Cluster *gs_cluster_create(Memory *memory, uint32_t number, Kernel *kernels, Arena *arena);
// Gives its `index`th SM, if it has that many, the dispatcher's next place.
void gs_cluster_connect(Cluster *cluster, uint32_t index, Dispatcher *dispatcher);
// Frees what is not in the arena.
void gs_cluster_release(Cluster *cluster);
