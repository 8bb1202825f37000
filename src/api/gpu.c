#include "api/gpu.h"

typedef struct Build {
    Gpu *gpu;
    const Config *config;
    const EngineOptions *options;
} Build;

static void build(void *context) {
    const Build *plan = context;
    Gpu *gpu = plan->gpu;
    Arena *arena = &gpu->arena;
    gpu->engine = gs_engine_create(plan->config, plan->options, arena);
    gpu->dispatcher = gs_dispatcher_create(gpu->engine, plan->config, arena);
    gpu->memory = gs_memory_create(gpu->engine, plan->config, arena);
    const Topology *topology = &gpu->memory->topology;
    for (uint32_t i = 0; i < topology->clusters; i++) APPEND(arena, gpu->clusters, gs_cluster_create(gpu->memory, i, arena));
    // A small grid spreads over the clusters before any cluster gets a second block.
    for (uint32_t index = 0; index < topology->sms_per_cluster; index++)
        for (uint32_t i = 0; i < topology->clusters; i++) gs_cluster_connect(gpu->clusters.items[i], index, gpu->dispatcher);
    gs_engine_start(gpu->engine);
}

bool gs_gpu_build(Gpu *gpu, const Config *config, const EngineOptions *options, gsim_error *error) {
    return gs_arena_try(&gpu->arena, error, build, &(Build){gpu, config, options});
}

typedef struct Load {
    Gpu *gpu;
    const Trace *trace;
    const Command *command;
} Load;

static void load_kernel(void *context) {
    const Load *load = context;
    gs_kernel_load(&load->gpu->kernel, load->trace, load->command, load->gpu->memory->config, &load->gpu->kernel_arena);
}

static void unload_kernel(Gpu *gpu) {
    gs_launch_close(&gpu->kernel.launch);
    gs_arena_free(&gpu->kernel_arena);
}

bool gs_gpu_launch(Gpu *gpu, const Trace *trace, const Command *command, gsim_error *error) {
    unload_kernel(gpu);
    if (!gs_arena_try(&gpu->kernel_arena, error, load_kernel, &(Load){gpu, trace, command})) return false;
    for (uint32_t i = 0; i < gpu->clusters.count; i++)
        if (!gs_cluster_set_kernel(gpu->clusters.items[i], &gpu->kernel)) return FAIL_NO_MEMORY(error);
    gs_dispatcher_launch(gpu->dispatcher, (uint32_t)shape_blocks(&command->launch.shape), gpu->kernel.occupancy.blocks);
    return true;
}

void gs_gpu_destroy(Gpu *gpu) {
    gs_engine_stop(gpu->engine);
    unload_kernel(gpu);
    for (uint32_t i = 0; i < gpu->clusters.count; i++) gs_cluster_release(gpu->clusters.items[i]);
    gs_arena_free(&gpu->arena);
}
