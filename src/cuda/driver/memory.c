// The driver's allocations, copies and fills.
#include "device/memory.h"
#include "cuda/driver/driver.h"
#include "cuda/transfers.h"
#include "device/array.h"
#include "device/managed.h"

static Status get_range(const Device *device, uint64_t *base, size_t *size, uint64_t address) {
    return gs_find_range(device, base, size, address, 1) ? STATUS_NO_SUCH_NAME : STATUS_OK;
}

static Status get_pointer_attribute(Device *device, void *value, CUpointer_attribute attribute,
                                    uint64_t address) {
    const MemoryKind place = gs_memory_kind(device, address);
    REQUIRE(value && place != MEMORY_PAGEABLE, STATUS_BAD_VALUE);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return GIVE((unsigned *)value,
                    is_on_gpu(place) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return GIVE((uint64_t *)value, address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return place == MEMORY_DEVICE ? STATUS_BAD_VALUE : GIVE((uint64_t *)value, address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return GIVE((bool *)value, place == MEMORY_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return GIVE((int *)value, 0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return get_range(device, value, NULL, address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return get_range(device, NULL, value, address);
    default: return gs_device_lacks(device, "this attribute of cuPointerGetAttribute");
    }
}

// clang-format off
#define SIDE(side, rows, z) \
    (Side){copy->side##MemoryType == CU_MEMORYTYPE_ARRAY ? copy->side##Array : NULL, \
           copy->side##MemoryType == CU_MEMORYTYPE_HOST ? copy->side##Host : host_pointer(copy->side##Device), \
           copy->side##Pitch, rows, copy->side##XInBytes, copy->side##Y, z}
// clang-format on

static Status describe_3d(const Device *device, Work *work, const CUDA_MEMCPY3D *copy) {
    REQUIRE(copy, STATUS_BAD_VALUE);
    return gs_describe_box(device, work, SIDE(dst, copy->dstHeight, copy->dstZ),
                           SIDE(src, copy->srcHeight, copy->srcZ),
                           (Extent){copy->WidthInBytes, copy->Height, copy->Depth}, ANY_DIRECTION);
}

static Status describe_2d(const Device *device, Work *work, const CUDA_MEMCPY2D *copy) {
    REQUIRE(copy, STATUS_BAD_VALUE);
    return gs_describe_box(device, work, SIDE(dst, 0, 0), SIDE(src, 0, 0),
                           (Extent){copy->WidthInBytes, copy->Height, 1}, ANY_DIRECTION);
}

// clang-format off
#define BLOCKING(name, describe, ...) BLOCKING_TRANSFER(name##_entry, #name, gs_driver_result, describe, __VA_ARGS__)
#define TRANSFER(name, async_name, describe, ...) \
    BLOCKING_TRANSFER(name##_entry, #name, gs_driver_result, describe, __VA_ARGS__) \
    ASYNC_TRANSFER(async_name##_entry, #async_name, gs_driver_result, describe, __VA_ARGS__)
#define COPY(to, from, direction) gs_describe_copy(device, &work, to, from, size, direction)
#define FILL(bits) \
    TRANSFER(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, gs_describe_fill(device, &work, (Side){.memory = to}, value, (bits) / 8, (Extent){count, 1, 1}), \
             void *to, uint##bits##_t value, size_t count) \
    TRANSFER(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, \
             gs_describe_fill(device, &work, (Side){.memory = to, .pitch = pitch}, value, (bits) / 8, (Extent){width, height, 1}), \
             void *to, size_t pitch, uint##bits##_t value, size_t width, size_t height)

TRANSFER(cuMemcpy, cuMemcpyAsync, COPY(to, from, ANY_DIRECTION), void *to, const void *from, size_t size)
TRANSFER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, COPY(to, from, HOST_TO_DEVICE), void *to, const void *from, size_t size)
TRANSFER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, COPY(to, from, DEVICE_TO_HOST), void *to, const void *from, size_t size)
TRANSFER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, COPY(to, from, DEVICE_TO_DEVICE), void *to, const void *from, size_t size)
TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, describe_2d(device, &work, copy), const CUDA_MEMCPY2D *copy)
TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, describe_3d(device, &work, copy), const CUDA_MEMCPY3D *copy)
BLOCKING(cuMemcpy2DUnaligned_v2, describe_2d(device, &work, copy), const CUDA_MEMCPY2D *copy)
BLOCKING(cuMemcpyHtoA_v2, COPY(gs_array_at(device, to, offset, 0), from, HOST_TO_DEVICE), CUarray to, size_t offset, const void *from, size_t size)
BLOCKING(cuMemcpyAtoH_v2, COPY(to, gs_array_at(device, from, offset, 0), DEVICE_TO_HOST), void *to, CUarray from, size_t offset, size_t size)
FILL(8)
FILL(16)
FILL(32)

DRIVER_WITH(UNSAFE, cuMemAlloc_v2, size ? gs_allocate(device, pointer, size, ALLOCATION_DEVICE) : STATUS_BAD_VALUE, void **pointer, size_t size)
DRIVER_WITH(UNSAFE, cuMemAllocPitch_v2, gs_allocate_rows(device, pointer, pitch, width, height, 1), void **pointer, size_t *pitch, size_t width, size_t height)
DRIVER_WITH(UNSAFE, cuMemAllocManaged, gs_allocate_managed(device, pointer, size, flags), void **pointer, size_t size, unsigned flags)
DRIVER_WITH(UNSAFE, cuMemAllocHost_v2, gs_allocate(device, pointer, size, ALLOCATION_PINNED), void **pointer, size_t size)
DRIVER_WITH(UNSAFE, cuMemHostAlloc, gs_allocate(device, pointer, size, ALLOCATION_PINNED), void **pointer, size_t size)
DRIVER_WITH(UNSAFE, cuMemFree_v2, gs_free(device, pointer, ALLOCATION_DEVICE), void *pointer)
DRIVER_WITH(UNSAFE, cuMemFreeHost, gs_free(device, pointer, ALLOCATION_PINNED), void *pointer)
DRIVER_IN_STREAM(0, cuMemAllocAsync, gs_allocate_in_stream(device, pointer, size, STREAM(stream)), void **pointer, size_t size, CUstream stream)
DRIVER_IN_STREAM(0, cuMemFreeAsync, gs_free_in_stream(device, pointer, STREAM(stream)), void *pointer, CUstream stream)
DRIVER(cuMemHostRegister_v2, gs_register_memory(device, pointer, size), void *pointer, size_t size)
DRIVER(cuMemHostUnregister, gs_free(device, pointer, ALLOCATION_REGISTERED), void *pointer)
DRIVER(cuMemHostGetDevicePointer_v2, flags || gs_memory_kind(device, address) != MEMORY_PINNED ? STATUS_BAD_VALUE : GIVE(mapped, address),
       uint64_t *mapped, uint64_t address, unsigned flags)
DRIVER(cuMemGetInfo_v2, gs_memory_left(device, free_bytes, total), size_t *free_bytes, size_t *total)
DRIVER(cuMemGetAddressRange_v2, get_range(device, base, size, address), uint64_t *base, size_t *size, uint64_t address)
DRIVER_IN_STREAM(0, cuMemPrefetchAsync, gs_prefetch(device, address, size, location_of(ordinal), 0, STREAM(stream)), uint64_t address, size_t size, CUdevice ordinal, CUstream stream)
DRIVER_IN_STREAM(0, cuMemPrefetchAsync_v2, gs_prefetch(device, address, size, location, flags, STREAM(stream)), uint64_t address, size_t size, Location location, unsigned flags, CUstream stream)
DRIVER(cuMemAdvise, gs_take_advice(device, address, size, advice, location_of(ordinal)), uint64_t address, size_t size, unsigned advice, CUdevice ordinal)
DRIVER(cuMemAdvise_v2, gs_take_advice(device, address, size, advice, location), uint64_t address, size_t size, unsigned advice, Location location)
DRIVER(cuPointerGetAttribute, get_pointer_attribute(device, value, attribute, address), void *value, CUpointer_attribute attribute, uint64_t address)

DRIVER(cuMemGetAllocationGranularity, GIVE(granule, MAPPING_GRANULE), size_t *granule)
DRIVER(cuMemAddressReserve, gs_reserve_range(device, address, size, alignment), uint64_t *address, size_t size, size_t alignment)
DRIVER(cuMemAddressFree, gs_free(device, pointer, ALLOCATION_RESERVED), void *pointer)
DRIVER(cuMemCreate, gs_mapping_create(device, mapping, size), void **mapping, size_t size)
DRIVER(cuMemRelease, gs_mapping_destroy(device, mapping), void *mapping)
DRIVER(cuMemMap, offset ? STATUS_BAD_VALUE : gs_mapping_use(device, mapping, address, size), uint64_t address, size_t size, size_t offset, void *mapping)
DRIVER(cuMemUnmap, get_range(device, NULL, NULL, address), uint64_t address)
DRIVER(cuMemSetAccess, get_range(device, NULL, NULL, address), uint64_t address)
// clang-format on
