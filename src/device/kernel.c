#include "device/kernel.h"

#include "core/occupancy.h"
#include "device/code.h"

Status gs_kernel_find(const Device *device, LoadedKernel **kernel, const void *handle) {
    TRY(GIVE(kernel, find_handle(device, HANDLE_KERNEL, handle)));
    return *kernel ? STATUS_OK : STATUS_BAD_KERNEL;
}

Status gs_kernel_prepare(Device *device, LoadedKernel **kernel, const void *handle,
                         gsim_error *error) {
    if (gs_kernel_find(device, kernel, handle)) {
        if (error) gs_error_set(error, GSIM_FAILED, "the pointer is not a kernel's");
        return STATUS_BAD_KERNEL;
    }
    if ((*kernel)->function) return STATUS_OK;
    gsim_error own;
    gsim_error *reason = error ? error : &own;
    const Status failure = gs_kernel_decode(device, *kernel, reason);
    if (failure && gs_is_out_of_memory(reason)) return break_device(device, reason);
    if (failure && !error) gs_device_warn(device, "%.1000s: %s", (*kernel)->name, own.message);
    return failure;
}

Status gs_kernel_name(const Device *device, const char **name, const void *handle) {
    LoadedKernel *kernel = NULL;
    TRY(gs_kernel_find(device, &kernel, handle));
    return GIVE(name, kernel->name);
}

uint32_t gs_dynamic_shared_limit(const LoadedKernel *kernel) {
    return kernel->settings.has_shared_limit
               ? kernel->settings.dynamic_shared_limit
               : DEFAULT_SHARED_LIMIT -
                     min_u32(kernel->code.static_shared_bytes, DEFAULT_SHARED_LIMIT);
}

static const uint32_t *required_cluster(const LoadedKernel *kernel) {
    return kernel->function->required_cluster[0] ? kernel->function->required_cluster
                                                 : kernel->settings.required_cluster;
}

static uint32_t constant_bytes(const LoadedKernel *kernel) {
    const Image *image = image_of(kernel->library);
    uint64_t bytes = 0;
    for (const Symbol *symbol = image->symbols.items; symbol <= &LAST(image->symbols); symbol++)
        if (symbol->is_defined && symbol->variable && symbol->variable->space == MOD_CONST)
            bytes = round_up(bytes, symbol->variable->alignment) + symbol->variable->size;
    return (uint32_t)bytes;
}

static uint32_t most_threads(const Device *device, const LoadedKernel *kernel) {
    const uint32_t *required = kernel->function->required_block;
    uint32_t threads = required[0]                     ? required[0] * required[1] * required[2]
                       : kernel->function->max_threads ? kernel->function->max_threads
                                                       : MAX_BLOCK_THREADS;
    while (threads > WARP_LANES && !gs_fitting_blocks(device, kernel, threads, 0))
        threads = (threads - 1) / WARP_LANES * WARP_LANES;
    return threads;
}

Status gs_kernel_get(Device *device, int *value, KernelAttribute attribute, const void *handle) {
    LoadedKernel *kernel = NULL;
    REQUIRE(attribute < KERNEL_ATTRIBUTE_COUNT, STATUS_BAD_VALUE);
    TRY(gs_kernel_prepare(device, &kernel, handle, NULL));
    const KernelSettings *settings = &kernel->settings;
    const uint32_t values[KERNEL_ATTRIBUTE_COUNT] = {
        [KERNEL_MOST_THREADS] = most_threads(device, kernel),
        [KERNEL_SHARED_BYTES] = kernel->code.static_shared_bytes,
        [KERNEL_CONSTANT_BYTES] = attribute == KERNEL_CONSTANT_BYTES ? constant_bytes(kernel) : 0,
        [KERNEL_LOCAL_BYTES] = kernel->code.routines.items[0].frame_bytes,
        [KERNEL_REGISTERS] = kernel->registers,
        [KERNEL_PTX_TARGET] = kernel->function->module->target,
        [KERNEL_ARCHITECTURE] = kernel->code.machine
                                    ? kernel->library->cubin.architecture
                                    : (uint32_t)device->config.gpu_compute_capability,
        [KERNEL_DYNAMIC_SHARED_LIMIT] = gs_dynamic_shared_limit(kernel),
        [KERNEL_CARVE_OUT] = settings->has_carve_out ? settings->carve_out : UINT32_MAX,
        [KERNEL_NEEDS_CLUSTER] = kernel->function->needs_cluster,
        [KERNEL_CLUSTER_X] = required_cluster(kernel)[0],
        [KERNEL_CLUSTER_Y] = required_cluster(kernel)[1],
        [KERNEL_CLUSTER_Z] = required_cluster(kernel)[2],
        [KERNEL_ALLOWS_LARGE_CLUSTERS] = settings->allows_large_clusters};
    return GIVE(value, (int)values[attribute]);
}

Status gs_take_cluster_policy(Device *device, int policy) {
    REQUIRE(policy >= 0 && policy <= 2, STATUS_BAD_VALUE);
    if (policy) gs_device_warn(device, "a cluster scheduling policy has no effect");
    return STATUS_OK;
}

Status gs_kernel_set(Device *device, const void *handle, KernelAttribute attribute, int value) {
    LoadedKernel *kernel = NULL;
    TRY(gs_kernel_prepare(device, &kernel, handle, NULL));
    KernelSettings *settings = &kernel->settings;
    switch (attribute) {
    case KERNEL_DYNAMIC_SHARED_LIMIT:
        REQUIRE(value >= 0 && (uint64_t)value + kernel->code.static_shared_bytes <=
                                  gs_shared_limit(&device->config),
                STATUS_BAD_VALUE);
        settings->has_shared_limit = true;
        settings->dynamic_shared_limit = (uint32_t)value;
        return STATUS_OK;
    case KERNEL_CARVE_OUT:
        REQUIRE(value >= -1 && value <= 100, STATUS_BAD_VALUE);
        settings->has_carve_out = value >= 0;
        settings->carve_out = (uint32_t)value;
        return STATUS_OK;
    case KERNEL_CLUSTER_X:
    case KERNEL_CLUSTER_Y:
    case KERNEL_CLUSTER_Z:
        REQUIRE(value >= 0 && value <= MAX_CLUSTER_BLOCKS, STATUS_BAD_VALUE);
        settings->required_cluster[attribute - KERNEL_CLUSTER_X] = (uint32_t)value;
        return STATUS_OK;
    case KERNEL_ALLOWS_LARGE_CLUSTERS: settings->allows_large_clusters = value; return STATUS_OK;
    case KERNEL_CLUSTER_POLICY: return gs_take_cluster_policy(device, value);
    default: return STATUS_BAD_VALUE;
    }
}

Status gs_kernel_prefer(Device *device, const void *handle, CachePreference preference) {
    LoadedKernel *kernel = NULL;
    TRY(gs_kernel_find(device, &kernel, handle));
    REQUIRE(preference <= PREFER_EQUAL, STATUS_BAD_VALUE);
    kernel->settings.cache_preference = preference;
    return STATUS_OK;
}

LaunchShape gs_launch_shape(const KernelLaunch *launch, const LoadedKernel *kernel) {
    LaunchShape shape = {.registers = kernel->registers,
                         .barriers = kernel->code.barriers,
                         .shared_bytes = kernel->code.static_shared_bytes +
                                         (uint32_t)min_u64(launch->dynamic_shared, INT32_MAX)};
    const uint32_t *cluster = launch->attributes.cluster;
    memcpy(shape.grid, launch->grid, sizeof shape.grid);
    memcpy(shape.block, launch->block, sizeof shape.block);
    memcpy(shape.cluster, cluster[0] ? cluster : required_cluster(kernel), sizeof shape.cluster);
    if (!kernel->function->grid_counts_clusters) return shape;
    if (shape_threads(&shape) == 1)
        memcpy(shape.block, kernel->function->required_block, sizeof shape.block);
    for (uint32_t axis = 0; axis < 3; axis++)
        shape.grid[axis] =
            (uint32_t)min_u64((uint64_t)shape.grid[axis] * cluster_side(&shape, axis), UINT32_MAX);
    return shape;
}

LaunchHints gs_launch_hints(const Device *device, const Attributes *attributes,
                            const LoadedKernel *kernel) {
    static const uint32_t carve_outs[] = {[PREFER_SHARED] = 100, [PREFER_EQUAL] = 50};
    const KernelSettings *settings = &kernel->settings;
    const CachePreference preference =
        settings->cache_preference ? settings->cache_preference : device->cache_preference;
    LaunchHints hints = {.has_carve_out =
                             attributes->has_carve_out || settings->has_carve_out || preference,
                         .carve_out = (uint8_t)(attributes->has_carve_out ? attributes->carve_out
                                                : settings->has_carve_out ? settings->carve_out
                                                                          : carve_outs[preference]),
                         .persisting_bytes = device->limits[LIMIT_PERSISTING],
                         .persisting_resets = device->persisting_resets};
    const L2Window *window = &attributes->window;
    if (!window->bytes) return hints;
    hints.window_base = window->base;
    hints.window_bytes = window->bytes;
    hints.hit_ratio = (uint32_t)(window->hit_ratio * (float)WHOLE_HIT_RATIO);
    hints.hit_property = (uint8_t)window->on_hit;
    hints.miss_property = (uint8_t)window->on_miss;
    return hints;
}

uint32_t gs_fitting_blocks(const Device *device, const LoadedKernel *kernel, uint32_t threads,
                           uint64_t dynamic_shared) {
    const KernelLaunch launch = {
        kernel, {1, 1, 1}, {threads, 1, 1}, .dynamic_shared = dynamic_shared};
    const LaunchShape shape = gs_launch_shape(&launch, kernel);
    const LaunchHints hints = gs_launch_hints(device, &launch.attributes, kernel);
    return gs_occupancy(&device->config, &shape, &hints).blocks;
}
