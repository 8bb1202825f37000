#include "device/launch.h"

#include "core/occupancy.h"
#include "device/queue.h"

#define REFUSE(status, ...) return gs_error_set(error, GSIM_FAILED, __VA_ARGS__), status

Status gs_launch_refuse(Device *device, const void *kernel, Status status,
                        const gsim_error *error) {
    const char *name = "an unknown kernel";
    gs_kernel_name(device, &name, kernel);
    if (!device->fault) gs_report_failure(device, name, error);
    gs_queue_failure(device, name, error);
    return status;
}

Status gs_launch_check(Device *device, const KernelLaunch *launch, gsim_error *error) {
    LoadedKernel *kernel = NULL;
    TRY(gs_kernel_prepare(device, &kernel, launch->kernel, error));
    const Config *config = &device->config;
    const LaunchShape shape = gs_launch_shape(launch, kernel);
    const LaunchHints hints = gs_launch_hints(device, &launch->attributes, kernel);
    const bool has_clusters = shape_cluster_blocks(&shape) != 1;
    if (gs_shape_problem(&shape))
        REFUSE(has_clusters ? STATUS_BAD_CLUSTER : STATUS_BAD_SHAPE, "%s",
               gs_shape_problem(&shape));
    const char *objection = gs_function_objection(kernel->function, &shape);
    if (objection)
        REFUSE(has_clusters || kernel->function->needs_cluster ? STATUS_BAD_CLUSTER
                                                               : STATUS_BAD_VALUE,
               "%s", objection);
    if (shape_cluster_blocks(&shape) > PORTABLE_CLUSTER_BLOCKS &&
        !kernel->settings.allows_large_clusters)
        REFUSE(
            STATUS_BAD_CLUSTER,
            "a cluster of more than 8 blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed");
    if (!gs_check_fit(config, &shape, error))
        return shape.shared_bytes > gs_shared_limit(config) ? STATUS_BAD_VALUE
                                                            : STATUS_DOES_NOT_FIT;
    if (launch->dynamic_shared > gs_dynamic_shared_limit(kernel))
        REFUSE(STATUS_BAD_VALUE,
               "it asks for %zu bytes of dynamic shared memory, and its "
               "cudaFuncAttributeMaxDynamicSharedMemorySize is %u",
               (size_t)launch->dynamic_shared, gs_dynamic_shared_limit(kernel));
    return !launch->attributes.is_cooperative ||
                   gs_check_cooperative_fit(config, &shape, &hints, error)
               ? STATUS_OK
               : STATUS_NOT_ALL_RESIDENT;
}

static Status pack_parameters(KernelLaunch *launch, const LoadedKernel *kernel, Arguments arguments,
                              gsim_error *error) {
    const Declarations *list = &kernel->function->parameters;
    const size_t size = kernel->code.parameter_bytes;
    // No larger than it must be, since thousands of launches may be pending.
    uint8_t *packed = calloc(size + 1, 1);
    if (!packed) REFUSE(STATUS_NO_MEMORY, NO_MEMORY_TEXT);
    if (!arguments.each && arguments.buffer)
        memcpy(packed, arguments.buffer, min_u64(size, arguments.size));
    bool is_whole = arguments.each || arguments.buffer || !size;
    for (uint32_t i = 0; arguments.each && is_whole && i < list->count; i++) {
        is_whole = arguments.each[i] != NULL;
        if (is_whole)
            memcpy(packed + list->items[i].address, arguments.each[i], list->items[i].size);
    }
    if (is_whole) return launch->parameters = (Bytes){packed, size, size + 1, false}, STATUS_OK;
    free(packed);
    REFUSE(STATUS_BAD_VALUE, "its arguments are missing");
}

static Status describe(Device *device, KernelLaunch *launch, Arguments arguments,
                       gsim_error *error) {
    if (device->fault) REFUSE(device->fault, "an earlier kernel's fault has disabled the device");
    TRY(gs_launch_check(device, launch, error));
    return pack_parameters(launch, find_handle(device, HANDLE_KERNEL, launch->kernel), arguments,
                           error);
}

Status gs_launch_describe(Device *device, KernelLaunch *launch, Arguments arguments) {
    gsim_error error;
    const Status failure = describe(device, launch, arguments, &error);
    return failure ? gs_launch_refuse(device, launch->kernel, failure, &error) : STATUS_OK;
}
