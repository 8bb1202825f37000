// The driver's devices and contexts.
#include "cuda/driver/driver.h"

#include "device/launch.h"
#include "device/wait.h"

#include <dlfcn.h>
#include <fnmatch.h>

enum { CONTEXT_VERSION = 3020 };

// How a CUctxCreateParams starts.
typedef struct ContextOptions {
    const void *affinity;
    int count;
} ContextOptions;

static Status push(const Device *device, void *context) {
    REQUIRE(find_handle(device, HANDLE_CONTEXT, context) && gs_contexts.depth < DEEPEST_CONTEXT,
            STATUS_BAD_CONTEXT);
    gs_contexts.stack[gs_contexts.depth++] = context;
    gs_contexts.was_set = true;
    return STATUS_OK;
}

static Status pop(void **context) {
    REQUIRE(gs_contexts.depth, STATUS_BAD_CONTEXT);
    if (context) *context = gs_contexts.stack[gs_contexts.depth - 1];
    gs_contexts.depth--;
    return STATUS_OK;
}

static Status set_current(const Device *device, void *context) {
    gs_contexts.depth -= gs_contexts.depth > 0;
    gs_contexts.was_set = true;
    return context ? push(device, context) : STATUS_OK;
}

// A thread that has only used the runtime is in the primary context.
static Status get_current(Device *device, void **context) {
    if (!gs_contexts.was_set) return gs_context_primary(device, context);
    return GIVE(context, thread_context());
}

static Status create(Device *device, void **context, CUdevice ordinal) {
    TRY(OF_DEVICE(ordinal, gs_context_create(device, context)));
    return push(device, *context);
}

static Status destroy(Device *device, void *context) {
    TRY(gs_context_destroy(device, context));
    gs_contexts.depth -= gs_contexts.depth && gs_contexts.stack[gs_contexts.depth - 1] == context;
    return STATUS_OK;
}

static Status get_uuid(CUuuid *uuid) {
    REQUIRE(uuid, STATUS_BAD_VALUE);
    memcpy(uuid->bytes, gs_device_uuid, sizeof uuid->bytes);
    return STATUS_OK;
}

static Status get_capability(const Config *config, int *major, int *minor) {
    TRY(GIVE(major, (int)config->gpu_compute_capability / 10));
    return GIVE(minor, (int)config->gpu_compute_capability % 10);
}

static Status get_state(const Device *device, unsigned *flags, int *is_active) {
    TRY(GIVE(flags, device->flags));
    return GIVE(is_active, device->primary_context != NULL);
}

#define ALWAYS(symbol, call, ...) \
    ENTRY(symbol##_entry, #symbol, gs_driver_result, DESPITE_FAULT, call, __VA_ARGS__)
#define FIND_ENTRY(outcome)                                                                   \
    gs_find_entry(name, entry, version, flags &CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, \
                  outcome)

// clang-format off
ALWAYS(cuInit, flags ? STATUS_BAD_VALUE : STATUS_OK, unsigned flags)
ALWAYS(cuDriverGetVersion, GIVE(version, REPORTED_VERSION), int *version)
ALWAYS(cuGetProcAddress, FIND_ENTRY(NULL), const char *name, void **entry, int version, uint64_t flags)
ALWAYS(cuGetProcAddress_v2, FIND_ENTRY(outcome), const char *name, void **entry, int version, uint64_t flags, int *outcome)
ALWAYS(cuProfilerStart, gs_set_profiler_range(device, true), void)
ALWAYS(cuProfilerStop, gs_set_profiler_range(device, false), void)

ALWAYS(cuDeviceGet, OF_DEVICE(ordinal, GIVE(out, 0)), CUdevice *out, int ordinal)
ALWAYS(cuDeviceGetCount, GIVE(count, 1), int *count)
ALWAYS(cuDeviceGetName, OF_DEVICE(ordinal, gs_device_name(device, text, size)), char *text, int size, CUdevice ordinal)
ALWAYS(cuDeviceGetUuid, OF_DEVICE(ordinal, get_uuid(uuid)), CUuuid *uuid, CUdevice ordinal)
ALWAYS(cuDeviceGetUuid_v2, OF_DEVICE(ordinal, get_uuid(uuid)), CUuuid *uuid, CUdevice ordinal)
ALWAYS(cuDeviceGetPCIBusId, OF_DEVICE(ordinal, gs_give_text(text, size, PCI_BUS_ID)), char *text, int size, CUdevice ordinal)
ALWAYS(cuDeviceGetAttribute, OF_DEVICE(ordinal, gs_device_attribute(device, value, attribute)), int *value, int attribute, CUdevice ordinal)
ALWAYS(cuDeviceComputeCapability, OF_DEVICE(ordinal, get_capability(&device->config, major, minor)), int *major, int *minor, CUdevice ordinal)
ALWAYS(cuDeviceTotalMem_v2, OF_DEVICE(ordinal, GIVE(bytes, device->config.gpu_memory)), size_t *bytes, CUdevice ordinal)
ALWAYS(cuDeviceCanAccessPeer, OF_DEVICE(ordinal | peer, GIVE(can, 0)), int *can, CUdevice ordinal, CUdevice peer)
ALWAYS(cuDevicePrimaryCtxRetain, OF_DEVICE(ordinal, gs_context_primary(device, context)), void **context, CUdevice ordinal)
ALWAYS(cuDevicePrimaryCtxRelease_v2, OF_DEVICE(ordinal, STATUS_OK), CUdevice ordinal)
ALWAYS(cuDevicePrimaryCtxRelease, OF_DEVICE(ordinal, STATUS_OK), CUdevice ordinal)
ALWAYS(cuDevicePrimaryCtxReset_v2, OF_DEVICE(ordinal, gs_device_reset(device)), CUdevice ordinal)
ALWAYS(cuDevicePrimaryCtxReset, OF_DEVICE(ordinal, gs_device_reset(device)), CUdevice ordinal)
ALWAYS(cuDevicePrimaryCtxGetState, OF_DEVICE(ordinal, get_state(device, flags, is_active)), CUdevice ordinal, unsigned *flags, int *is_active)
DRIVER(cuDevicePrimaryCtxSetFlags_v2, OF_DEVICE(ordinal, gs_device_set_flags(device, flags)), CUdevice ordinal, unsigned flags)

ALWAYS(cuCtxCreate_v2, ((void)flags, create(device, context, ordinal)), void **context, unsigned flags, CUdevice ordinal)
ALWAYS(cuCtxCreate_v3, ((void)affinity, (void)flags, count ? gs_device_lacks(device, "a context's affinity") : create(device, context, ordinal)),
       void **context, void *affinity, int count, unsigned flags, CUdevice ordinal)
ALWAYS(cuCtxCreate_v4, ((void)flags, options && options->count ? gs_device_lacks(device, "a context's affinity") : create(device, context, ordinal)),
       void **context, const ContextOptions *options, unsigned flags, CUdevice ordinal)
ALWAYS(cuCtxDestroy_v2, destroy(device, context), void *context)
ALWAYS(cuCtxPushCurrent_v2, push(device, context), void *context)
ALWAYS(cuCtxPopCurrent_v2, pop(context), void **context)
ALWAYS(cuCtxSetCurrent, set_current(device, context), void *context)
ALWAYS(cuCtxGetCurrent, get_current(device, context), void **context)
ALWAYS(cuCtxGetDevice, GIVE(ordinal, 0), CUdevice *ordinal)
ALWAYS(cuCtxGetDevice_v2, GIVE(ordinal, 0), CUdevice *ordinal)
ALWAYS(cuCtxGetFlags, GIVE(flags, device->flags | CU_CTX_MAP_HOST), unsigned *flags)
ALWAYS(cuCtxGetApiVersion, ((void)context, GIVE(version, CONTEXT_VERSION)), void *context, unsigned *version)
ALWAYS(cuCtxGetStreamPriorityRange, gs_priority_range(least, greatest), int *least, int *greatest)
DRIVER_WITH(WAITS_FOR_ALL, cuCtxSynchronize, gs_wait_for_device(device), void)
DRIVER_WITH(WAITS_FOR_ALL, cuCtxSynchronize_v2, gs_wait_for_device(device), void)
DRIVER(cuCtxSetLimit, gs_limit_set(device, limit, value), Limit limit, size_t value)
DRIVER(cuCtxGetLimit, gs_limit_get(device, value, limit), size_t *value, Limit limit)
DRIVER(cuCtxSetCacheConfig, gs_device_prefer(device, preference), CachePreference preference)
DRIVER(cuCtxGetCacheConfig, GIVE(preference, device->cache_preference), CachePreference *preference)
DRIVER(cuCtxResetPersistingL2Cache, gs_reset_persisting(device), void)
// clang-format on

// Only NVIDIA's own code calls this: a closed library, or a runtime that gsim could not replace.
// Its compilers need no device, and go on after the refusal.
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    static _Atomic(const void *) last_refused;
    (void)table, (void)id;
    Dl_info caller = {0};
    dladdr(__builtin_return_address(0), &caller);
    const char *name = caller.dli_fname ? basename(caller.dli_fname) : "the program";
    if (fnmatch("lib@(nvrtc|nvJitLink|nvvm)*", name, FNM_EXTMATCH) == 0 ||
        atomic_exchange(&last_refused, caller.dli_fbase) == caller.dli_fbase)
        return CUDA_ERROR_NOT_SUPPORTED;
    gs_refuse_call(name, fnmatch("lib@(cu|nv|npp|nccl)*", name, FNM_EXTMATCH) == 0
                             ? "it is closed, and makes private calls to the driver"
                             : "it has the CUDA runtime linked statically and its names stripped, "
                               "so gsim cannot replace that: "
                               "do not strip it; or build it with nvcc -cudart shared, or set "
                               "CMake's CMAKE_CUDA_RUNTIME_LIBRARY "
                               "to Shared, or link clang's output with -lcudart");
    return CUDA_ERROR_NOT_SUPPORTED;
}
