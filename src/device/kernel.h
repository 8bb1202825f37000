// Decoding a kernel, and what programs can ask and set about it. A `handle` is a LoadedKernel, or
// the host's function for one.
#pragma once

#include "device/library.h"

// Numbered as in CUDA's driver.
typedef enum KernelAttribute {
    KERNEL_MOST_THREADS,
    KERNEL_SHARED_BYTES,
    KERNEL_CONSTANT_BYTES,
    KERNEL_LOCAL_BYTES,
    KERNEL_REGISTERS,
    KERNEL_PTX_TARGET,
    KERNEL_ARCHITECTURE,
    KERNEL_CACHE_MODE,
    KERNEL_DYNAMIC_SHARED_LIMIT,
    KERNEL_CARVE_OUT,
    KERNEL_NEEDS_CLUSTER,
    KERNEL_CLUSTER_X,
    KERNEL_CLUSTER_Y,
    KERNEL_CLUSTER_Z,
    KERNEL_ALLOWS_LARGE_CLUSTERS,
    KERNEL_CLUSTER_POLICY,
    KERNEL_ATTRIBUTE_COUNT
} KernelAttribute;

// Without an `error`, a kernel that cannot be decoded gives a warning.
Status gs_kernel_prepare(Device *device, LoadedKernel **kernel, const void *handle,
                         gsim_error *error);
Status gs_kernel_find(const Device *device, LoadedKernel **kernel, const void *handle);
Status gs_kernel_name(const Device *device, const char **name, const void *handle);
Status gs_kernel_get(Device *device, int *value, KernelAttribute attribute, const void *handle);
Status gs_kernel_set(Device *device, const void *handle, KernelAttribute attribute, int value);
Status gs_kernel_prefer(Device *device, const void *handle, CachePreference preference);
// Of a launch or a kernel. gsim has one way to place clusters, and warns of a wish for another.
Status gs_take_cluster_policy(Device *device, int policy);

uint32_t gs_dynamic_shared_limit(const LoadedKernel *kernel);
LaunchShape gs_launch_shape(const KernelLaunch *launch, const LoadedKernel *kernel);
// All that the launch, its kernel and the device ask of the caches.
LaunchHints gs_launch_hints(const Device *device, const Attributes *attributes,
                            const LoadedKernel *kernel);
// On one SM.
uint32_t gs_fitting_blocks(const Device *device, const LoadedKernel *kernel, uint32_t threads,
                           uint64_t dynamic_shared);

// occupancy.c
Status gs_blocks_per_sm(Device *device, int *blocks, const void *handle, int threads,
                        size_t dynamic_shared);
Status gs_spare_shared(Device *device, size_t *bytes, const void *handle, int blocks, int threads);
// The largest block of those that keep the most threads resident. `shared_for` may be NULL.
Status gs_suggest_block(Device *device, int *grid, int *block, const void *handle,
                        size_t (*shared_for)(int threads), size_t shared, int limit);
Status gs_resident_clusters(Device *device, int *clusters, const KernelLaunch *launch);
Status gs_largest_cluster(Device *device, int *blocks, const KernelLaunch *launch);
