#include "device/memory.h"

#include "device/wait.h"

static const Allocation *allocation_at(const Device *device, uint64_t address) {
    return gs_space_find(&device->machine.space, address, 1);
}

MemoryKind gs_memory_kind(const Device *device, uint64_t address) {
    const Allocation *allocation = allocation_at(device, address);
    if (!allocation) return MEMORY_PAGEABLE;
    if (allocation->kind == ALLOCATION_PINNED || allocation->kind == ALLOCATION_REGISTERED)
        return MEMORY_PINNED;
    return allocation->kind == ALLOCATION_MANAGED ? MEMORY_MANAGED : MEMORY_DEVICE;
}

static Status allocate(Device *device, uint64_t *address, uint64_t size, uint64_t alignment,
                       AllocationKind kind) {
    *address = gs_space_allocate(&device->machine.space, size, alignment, kind);
    if (*address) return STATUS_OK;
    if (device->pending_frees.size) TRY(gs_wait_for_device(device));
    TRY(gs_graph_memory_trim(device));
    *address = gs_space_allocate(&device->machine.space, size, alignment, kind);
    return *address ? STATUS_OK : STATUS_DEVICE_FULL;
}

Status gs_allocate(Device *device, void **pointer, uint64_t size, AllocationKind kind) {
    uint64_t address = 0;
    const bool has_own_pages = kind == ALLOCATION_MANAGED && size >= MANAGED_PAGE_BYTES;
    TRY(GIVE(pointer, NULL));
    if (size)
        TRY(allocate(device, &address, size,
                     has_own_pages ? MANAGED_PAGE_BYTES : ALLOCATION_ALIGNMENT, kind));
    return GIVE(pointer, host_pointer(address));
}

Status gs_allocate_rows(Device *device, void **pointer, size_t *pitch, uint64_t width,
                        uint64_t height, uint64_t depth) {
    uint64_t size = 0;
    TRY(GIVE(pitch, round_up(width, ALLOCATION_ALIGNMENT)));
    REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size) &&
                !__builtin_mul_overflow(size, depth, &size),
            STATUS_DEVICE_FULL);
    return gs_allocate(device, pointer, size, ALLOCATION_DEVICE);
}

Status gs_register_memory(Device *device, void *pointer, uint64_t size) {
    REQUIRE(pointer && size && size <= ~address_of(pointer), STATUS_BAD_VALUE);
    return gs_space_register(&device->machine.space, address_of(pointer), size)
               ? STATUS_OK
               : STATUS_ALREADY_REGISTERED;
}

const Allocation *gs_find_to_free(const Device *device, const void *pointer, AllocationKind kind) {
    const Allocation *found = allocation_at(device, address_of(pointer));
    return found && found->address == address_of(pointer) &&
                   (found->kind == kind ||
                    (kind == ALLOCATION_DEVICE && found->kind == ALLOCATION_MANAGED))
               ? found
               : NULL;
}

Status gs_free(Device *device, const void *pointer, AllocationKind kind) {
    const Status refusal_of_kind =
        kind == ALLOCATION_REGISTERED ? STATUS_NOT_REGISTERED : STATUS_BAD_VALUE;
    if (!pointer) return STATUS_OK;
    REQUIRE(gs_find_to_free(device, pointer, kind), refusal_of_kind);
    TRY(gs_wait_for_device(device));
    REQUIRE(gs_find_to_free(device, pointer, kind), refusal_of_kind);
    if (!gs_graph_memory_let_go(device, pointer))
        gs_space_free(&device->machine.space, gs_find_to_free(device, pointer, kind));
    return STATUS_OK;
}

Status gs_find_range(const Device *device, uint64_t *base, size_t *size, uint64_t address,
                     uint64_t bytes) {
    const Allocation *allocation = gs_space_find(&device->machine.space, address, bytes);
    REQUIRE(allocation, STATUS_BAD_VALUE);
    if (base) *base = allocation->address;
    if (size) *size = allocation->size;
    return STATUS_OK;
}

Status gs_memory_left(const Device *device, size_t *free_bytes, size_t *total) {
    const AddressSpace *space = &device->machine.space;
    if (free_bytes) *free_bytes = space->capacity - space->used;
    if (total) *total = space->capacity;
    return STATUS_OK;
}

void gs_free_now(Device *device, uint64_t free_id) {
    for (size_t i = 0; i < pending_count(device); i++) {
        const PendingFree pending = pending_at(device, i);
        if (pending.id != free_id) continue;
        const Allocation *allocation = allocation_at(device, pending.address);
        if (allocation) gs_space_free(&device->machine.space, allocation);
        gs_list_remove_at(&device->pending_frees, i, sizeof pending);
        return;
    }
}

Status gs_reserve_range(Device *device, uint64_t *address, uint64_t size, uint64_t alignment) {
    REQUIRE(address && size && size % MAPPING_GRANULE == 0, STATUS_BAD_VALUE);
    return allocate(device, address, size, max_u64(alignment, MAPPING_GRANULE),
                    ALLOCATION_RESERVED);
}

typedef struct Mapping {
    uint64_t size;
    bool was_mapped;
} Mapping;

Status gs_mapping_create(Device *device, void **handle, uint64_t size) {
    AddressSpace *space = &device->machine.space;
    REQUIRE(handle && size && size % MAPPING_GRANULE == 0, STATUS_BAD_VALUE);
    REQUIRE(size <= space->capacity - space->used, STATUS_DEVICE_FULL);
    Mapping *mapping = *handle =
        gs_handle_create(&device->handles, HANDLE_MAPPING, sizeof *mapping);
    REQUIRE(mapping, STATUS_NO_MEMORY);
    space->used += mapping->size = size;
    return STATUS_OK;
}

Status gs_mapping_use(Device *device, const void *handle, uint64_t address, uint64_t size) {
    Mapping *mapping = find_handle(device, HANDLE_MAPPING, handle);
    REQUIRE(mapping && size <= mapping->size, STATUS_BAD_VALUE);
    TRY(gs_find_range(device, NULL, NULL, address, size));
    if (mapping->was_mapped) return gs_device_lacks(device, "mapping one allocation twice");
    mapping->was_mapped = true;
    return STATUS_OK;
}

Status gs_mapping_destroy(Device *device, void *handle) {
    const Mapping *mapping = find_handle(device, HANDLE_MAPPING, handle);
    REQUIRE(mapping, STATUS_BAD_VALUE);
    device->machine.space.used -= mapping->size;
    gs_handle_destroy(&device->handles, HANDLE_MAPPING, handle);
    return STATUS_OK;
}
