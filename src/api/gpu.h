// A whole GPU, built from a config, that runs one kernel after another.
#pragma once

#include "core/cluster.h"

typedef struct Gpu {
    Arena arena;
    Engine *engine;
    Memory *memory;
    Dispatcher *dispatcher;
    VECTOR(Cluster *) clusters;
    Arena kernel_arena;
    Kernel kernel;
} Gpu;

// `gpu` starts as zeroes. Destroy it even if this fails. The config must outlive it.
bool gs_gpu_build(Gpu *gpu, const Config *config, const EngineOptions *options, gsim_error *error);
// Run the engine until it pauses to see the kernel to its end.
bool gs_gpu_launch(Gpu *gpu, const Trace *trace, const Command *command, gsim_error *error);
void gs_gpu_destroy(Gpu *gpu);
