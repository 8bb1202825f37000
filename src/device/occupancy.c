// What programs ask so as to size their launches.
#include "device/kernel.h"

#include "core/occupancy.h"

// The answers tell the program of these options.
static Status prepare(Device *device, LoadedKernel **kernel, const void *handle) {
    static const char *const keys[] = {"sm.max_threads", "sm.max_blocks", "sm.registers",
                                       "shared.size"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) gs_device_show(device, keys[i]);
    return gs_kernel_prepare(device, kernel, handle, NULL);
}

Status gs_blocks_per_sm(Device *device, int *blocks, const void *handle, int threads,
                        size_t dynamic_shared) {
    LoadedKernel *kernel = NULL;
    REQUIRE(blocks && threads > 0, STATUS_BAD_VALUE);
    TRY(prepare(device, &kernel, handle));
    const bool can_launch =
        threads <= MAX_BLOCK_THREADS && dynamic_shared <= gs_dynamic_shared_limit(kernel);
    *blocks =
        can_launch ? (int)gs_fitting_blocks(device, kernel, (uint32_t)threads, dynamic_shared) : 0;
    return STATUS_OK;
}

Status gs_spare_shared(Device *device, size_t *bytes, const void *handle, int blocks, int threads) {
    LoadedKernel *kernel = NULL;
    TRY(prepare(device, &kernel, handle));
    REQUIRE(bytes && blocks > 0 && threads > 0 && threads <= MAX_BLOCK_THREADS &&
                gs_fitting_blocks(device, kernel, (uint32_t)threads, 0) >= (uint32_t)blocks,
            STATUS_BAD_VALUE);
    *bytes = 0;
    for (size_t step = 16 * MIB; step; step /= 2)
        if (*bytes + step <= gs_dynamic_shared_limit(kernel) &&
            gs_fitting_blocks(device, kernel, (uint32_t)threads, *bytes + step) >= (uint32_t)blocks)
            *bytes += step;
    return STATUS_OK;
}

Status gs_suggest_block(Device *device, int *grid, int *block, const void *handle,
                        size_t (*shared_for)(int threads), size_t shared, int limit) {
    int most = 0, best = -1;
    REQUIRE(grid && block, STATUS_BAD_VALUE);
    TRY(gs_kernel_get(device, &most, KERNEL_MOST_THREADS, handle));
    for (int threads = limit > 0 && limit < most ? limit : most; threads > 0;
         threads = (threads - 1) / WARP_LANES * WARP_LANES) {
        int blocks = 0;
        TRY(gs_blocks_per_sm(device, &blocks, handle, threads,
                             shared_for ? shared_for(threads) : shared));
        if (blocks * threads <= best) continue;
        best = blocks * threads;
        *block = threads;
        *grid = blocks * (int)device->config.gpu_sms;
    }
    return STATUS_OK;
}

typedef struct Question {
    LoadedKernel *kernel;
    LaunchShape shape;
    LaunchHints hints;
} Question;

static Status ask(Device *device, Question *question, const KernelLaunch *launch) {
    TRY(prepare(device, &question->kernel, launch->kernel));
    question->shape = gs_launch_shape(launch, question->kernel);
    question->hints = gs_launch_hints(device, &launch->attributes, question->kernel);
    REQUIRE(shape_threads(&question->shape) - 1 < MAX_BLOCK_THREADS &&
                shape_cluster_blocks(&question->shape),
            STATUS_BAD_VALUE);
    return STATUS_OK;
}

static uint32_t resident_blocks(const Device *device, const Question *question) {
    return gs_resident_blocks(&device->config, &question->shape, &question->hints);
}

Status gs_resident_clusters(Device *device, int *clusters, const KernelLaunch *launch) {
    Question question = {0};
    TRY(ask(device, &question, launch));
    return GIVE(clusters,
                (int)(resident_blocks(device, &question) / shape_cluster_blocks(&question.shape)));
}

Status gs_largest_cluster(Device *device, int *blocks, const KernelLaunch *launch) {
    Question question = {0};
    TRY(ask(device, &question, launch));
    uint32_t *cluster = question.shape.cluster;
    cluster[0] = question.kernel->settings.allows_large_clusters ? MAX_CLUSTER_BLOCKS
                                                                 : PORTABLE_CLUSTER_BLOCKS;
    cluster[1] = cluster[2] = 1;
    while (cluster[0] && !resident_blocks(device, &question)) cluster[0]--;
    return GIVE(blocks, (int)cluster[0]);
}
