// Allocating and freeing memory of every kind.
#include "cuda/runtime/runtime.h"

#include "device/managed.h"
#include "device/memory.h"

static Status allocate_3d(Device *device, struct cudaPitchedPtr *memory, struct cudaExtent extent) {
    TRY(GIVE(memory, ((struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height})));
    return gs_allocate_rows(device, &memory->ptr, &memory->pitch, extent.width, extent.height,
                            extent.depth);
}

static Status describe(const Device *device, struct cudaPointerAttributes *attributes,
                       void *pointer) {
    static const enum cudaMemoryType types[] = {[MEMORY_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [MEMORY_PINNED] = cudaMemoryTypeHost,
                                                [MEMORY_DEVICE] = cudaMemoryTypeDevice,
                                                [MEMORY_MANAGED] = cudaMemoryTypeManaged};
    const MemoryKind place = gs_memory_kind(device, address_of(pointer));
    REQUIRE(attributes, STATUS_BAD_VALUE);
    attributes->type = types[place];
    attributes->device = place == MEMORY_PAGEABLE ? cudaInvalidDeviceId : 0;
    attributes->devicePointer = place == MEMORY_PAGEABLE ? NULL : pointer;
    attributes->hostPointer = place == MEMORY_DEVICE ? NULL : pointer;
    return STATUS_OK;
}

#define IF_PINNED(call) \
    (gs_memory_kind(device, address_of(pointer)) == MEMORY_PINNED ? (call) : STATUS_BAD_VALUE)

// clang-format off
RUNTIME_WITH(UNSAFE, cudaMalloc, gs_allocate(device, pointer, size, ALLOCATION_DEVICE), void **pointer, size_t size)
RUNTIME_WITH(UNSAFE, cudaMallocHost, gs_allocate(device, pointer, size, ALLOCATION_PINNED), void **pointer, size_t size)
RUNTIME_WITH(UNSAFE, cudaHostAlloc, gs_allocate(device, pointer, size, ALLOCATION_PINNED), void **pointer, size_t size)
RUNTIME_WITH(UNSAFE, cudaMallocManaged, gs_allocate_managed(device, pointer, size, flags), void **pointer, size_t size, unsigned flags)
RUNTIME_WITH(UNSAFE, cudaMalloc3D, allocate_3d(device, memory, extent), struct cudaPitchedPtr *memory, struct cudaExtent extent)
RUNTIME_WITH(UNSAFE, cudaMallocPitch, gs_allocate_rows(device, pointer, pitch, width, height, 1), void **pointer, size_t *pitch, size_t width, size_t height)
RUNTIME_WITH(UNSAFE, cudaFree, gs_free(device, pointer, ALLOCATION_DEVICE), void *pointer)
RUNTIME_WITH(UNSAFE, cudaFreeHost, gs_free(device, pointer, ALLOCATION_PINNED), void *pointer)
RUNTIME_IN_STREAM(0, cudaMallocAsync, gs_allocate_in_stream(device, pointer, size, STREAM(stream)), void **pointer, size_t size, cudaStream_t stream)
RUNTIME_IN_STREAM(0, cudaFreeAsync, gs_free_in_stream(device, pointer, STREAM(stream)), void *pointer, cudaStream_t stream)
RUNTIME(cudaHostRegister, gs_register_memory(device, pointer, size), void *pointer, size_t size)
RUNTIME(cudaHostUnregister, gs_free(device, pointer, ALLOCATION_REGISTERED), void *pointer)
RUNTIME(cudaHostGetDevicePointer, flags ? STATUS_BAD_VALUE : IF_PINNED(GIVE(mapped, pointer)), void **mapped, void *pointer, unsigned flags)
RUNTIME(cudaHostGetFlags, IF_PINNED(GIVE(flags, cudaHostAllocMapped)), unsigned *flags, void *pointer)
RUNTIME(cudaMemGetInfo, gs_memory_left(device, free_bytes, total), size_t *free_bytes, size_t *total)
RUNTIME(cudaPointerGetAttributes, describe(device, attributes, pointer), struct cudaPointerAttributes *attributes, void *pointer)

RUNTIME(cudaMemAdvise, gs_take_advice(device, address, size, advice, location), uint64_t address, size_t size, unsigned advice, Location location)
RUNTIME(cudaMemAdvise_v2, gs_take_advice(device, address, size, advice, location), uint64_t address, size_t size, unsigned advice, Location location)
RUNTIME_IN_STREAM(0, cudaMemPrefetchAsync, gs_prefetch(device, address, size, location, flags, STREAM(stream)), uint64_t address, size_t size, Location location, unsigned flags, cudaStream_t stream)
RUNTIME_IN_STREAM(0, cudaMemPrefetchAsync_v2, gs_prefetch(device, address, size, location, flags, STREAM(stream)), uint64_t address, size_t size, Location location, unsigned flags, cudaStream_t stream)
// The host may use managed memory at any time, whichever stream it is attached to.
RUNTIME_IN_STREAM(0, cudaStreamAttachMemAsync, STREAM(stream) ? STATUS_OK : STATUS_BAD_HANDLE, cudaStream_t stream)
// clang-format on
