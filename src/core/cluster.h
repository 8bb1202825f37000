// A cluster of SMs: the unit that the engine steps in the SMs' clock.
#pragma once

#include "core/kernel.h"
#include "mem/memory.h"

typedef struct Cluster Cluster;

// `kernels` has KERNEL_SLOTS places, which may change only while the engine is paused.
Cluster *gs_cluster_create(Memory *memory, uint32_t number, Kernel *kernels, Arena *arena);

// An SM's ends of its links with the dispatcher.
typedef struct SmPorts {
    const Unit *unit; // NULL if there is no such SM
    uint32_t number, gpc;
    LinkEnd *commands, *reports;
} SmPorts;
SmPorts gs_cluster_ports(Cluster *cluster, uint32_t index);
// Of a live run: returns false if one of its warps can still get somewhere.
bool gs_cluster_add_waits(const Cluster *cluster, Waiting *all);
uint64_t gs_cluster_unissued(const Cluster *cluster, uint32_t slot);
// An SM counts its active cycles once it has no more of the launch's blocks. These are the rest.
uint64_t gs_cluster_uncounted_cycles(const Cluster *cluster, uint32_t slot, Cycle now);
void gs_cluster_explain_threads(const Cluster *cluster, uint32_t slot, gsim_error *report);
// Between windows: what a warp of that SM polls has changed.
void gs_cluster_wake_sleepers(Cluster *cluster, uint32_t index, Engine *engine, Time now);
// Frees what is not in the arena.
void gs_cluster_release(Cluster *cluster);
