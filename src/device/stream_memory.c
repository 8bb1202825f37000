// Memory that is allocated and freed in the order of a stream, or by the nodes of a graph.
#include "device/memory.h"

Status gs_graph_memory_allocate(Device *device, Work *work, void **pointer, uint64_t size) {
    REQUIRE(size, STATUS_BAD_VALUE);
    TRY(gs_allocate(device, pointer, size, ALLOCATION_DEVICE));
    GraphMemory *memory = malloc(sizeof *memory);
    REQUIRE(memory, STATUS_NO_MEMORY);
    *memory = (GraphMemory){address_of(*pointer), .users = 1};
    if (!gs_list_add(&device->graph_memory, memory)) return free(memory), STATUS_NO_MEMORY;
    REQUIRE(gs_handle_bind(&device->handles, HANDLE_GRAPH_MEMORY, *pointer, memory),
            STATUS_NO_MEMORY);
    *work = (Work){.memory = memory};
    return STATUS_OK;
}

Status gs_graph_memory_free(Device *device, Work *work, const void *pointer) {
    GraphMemory *memory = find_handle(device, HANDLE_GRAPH_MEMORY, pointer);
    REQUIRE(memory, STATUS_BAD_VALUE);
    memory->users++;
    *work = (Work){.memory = memory, .frees_memory = true};
    return STATUS_OK;
}

// As a pool does, it hands out again what the same stream is about to free.
Status gs_allocate_in_stream(Device *device, void **pointer, uint64_t size, Stream *stream) {
    REQUIRE(pointer, STATUS_BAD_VALUE);
    REQUIRE(stream, STATUS_BAD_HANDLE);
    if (stream->capture.graph) {
        Work work = {0};
        *pointer = NULL;
        if (size) TRY(gs_graph_memory_allocate(device, &work, pointer, size));
        return gs_submit(device, stream, &work);
    }
    for (size_t i = pending_count(device); i--;) {
        const PendingFree pending = pending_at(device, i);
        if (pending.stream != stream->id || pending.size != size) continue;
        gs_list_remove_at(&device->pending_frees, i, sizeof pending);
        return GIVE(pointer, host_pointer(pending.address));
    }
    return gs_allocate(device, pointer, size, ALLOCATION_DEVICE);
}

Status gs_free_in_stream(Device *device, const void *pointer, Stream *stream) {
    REQUIRE(stream, STATUS_BAD_HANDLE);
    if (!pointer) return STATUS_OK;
    if (stream->capture.graph) {
        Work work;
        TRY(gs_graph_memory_free(device, &work, pointer));
        return gs_submit(device, stream, &work);
    }
    if (gs_graph_memory_let_go(device, pointer)) return STATUS_OK;
    const Allocation *allocation = gs_find_to_free(device, pointer, ALLOCATION_DEVICE);
    REQUIRE(allocation && allocation->kind == ALLOCATION_DEVICE, STATUS_BAD_VALUE);
    for (size_t i = 0; i < pending_count(device); i++)
        REQUIRE(pending_at(device, i).address != allocation->address, STATUS_BAD_VALUE);
    const PendingFree pending = {++device->last_free_id, stream->id, allocation->address,
                                 allocation->size};
    put_bytes(&device->pending_frees, &pending, sizeof pending);
    REQUIRE(!device->pending_frees.failed, STATUS_NO_MEMORY);
    return gs_submit(device, stream, &(Work){WORK_FREE, .free_id = pending.id});
}
