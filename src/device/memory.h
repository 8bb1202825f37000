// Allocating and freeing memory of every kind.
#pragma once

#include "device/stream.h"

// Where an address is. Pinned memory includes what the program has registered.
typedef enum MemoryKind {
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_MANAGED
} MemoryKind;

MemoryKind gs_memory_kind(const Device *device, uint64_t address);
// A copy takes managed memory to be there.
static inline bool is_on_gpu(MemoryKind place) {
    return place == MEMORY_DEVICE || place == MEMORY_MANAGED;
}

Status gs_allocate(Device *device, void **pointer, uint64_t size, AllocationKind kind);
Status gs_allocate_rows(Device *device, void **pointer, size_t *pitch, uint64_t width,
                        uint64_t height, uint64_t depth);
Status gs_register_memory(Device *device, void *pointer, uint64_t size);
// Waits for the device first. ALLOCATION_DEVICE also stands for managed memory.
Status gs_free(Device *device, const void *pointer, AllocationKind kind);
// The allocation that holds the range. `base` and `size` may be NULL.
Status gs_find_range(const Device *device, uint64_t *base, size_t *size, uint64_t address,
                     uint64_t bytes);
Status gs_memory_left(const Device *device, size_t *free_bytes, size_t *total);

// NULL unless an allocation of that kind starts there.
const Allocation *gs_find_to_free(const Device *device, const void *pointer, AllocationKind kind);

// An allocation that a stream will free when it gets that far.
typedef struct PendingFree {
    uint64_t id, stream, address, size;
} PendingFree;

static inline size_t pending_count(const Device *device) {
    return device->pending_frees.size / sizeof(PendingFree);
}

static inline PendingFree pending_at(const Device *device, size_t index) {
    return ((const PendingFree *)device->pending_frees.data)[index];
}

// The stream has come to it.
void gs_free_now(Device *device, uint64_t free_id);

// stream_memory.c
Status gs_allocate_in_stream(Device *device, void **pointer, uint64_t size, Stream *stream);
Status gs_free_in_stream(Device *device, const void *pointer, Stream *stream);
// These two describe a node.
Status gs_graph_memory_allocate(Device *device, Work *work, void **pointer, uint64_t size);
Status gs_graph_memory_free(Device *device, Work *work, const void *pointer);

// graph_memory.c. It is allocated when its node is added, and serves every launch of the graph.
typedef struct GraphMemory {
    uint64_t address; // 0 if its context has gone
    uint64_t users;   // nodes
    bool is_in_use;   // a launch has allocated it, and nothing has freed it since
} GraphMemory;

// Outside a graph. False if it is not a graph's memory.
bool gs_graph_memory_let_go(Device *device, const void *pointer);
// Gives back what is neither in use nor named by a node.
Status gs_graph_memory_trim(Device *device);
void gs_graph_memory_forget(Device *device, uint64_t address);

// Virtual memory: a reserved range is allocated whole, so mapping has nothing left to do.
enum { MAPPING_GRANULE = 2 << 20 };
Status gs_reserve_range(Device *device, uint64_t *address, uint64_t size, uint64_t alignment);
Status gs_mapping_create(Device *device, void **mapping, uint64_t size);
Status gs_mapping_use(Device *device, const void *mapping, uint64_t address, uint64_t size);
Status gs_mapping_destroy(Device *device, void *mapping);
