// Gives back the memory of graphs' nodes, once nothing can use it.
#include "device/memory.h"
#include "device/wait.h"

bool gs_graph_memory_let_go(Device *device, const void *pointer) {
    GraphMemory *memory = find_handle(device, HANDLE_GRAPH_MEMORY, pointer);
    if (memory) memory->is_in_use = false;
    return memory != NULL;
}

void gs_graph_memory_forget(Device *device, uint64_t address) {
    GraphMemory *memory = find_handle(device, HANDLE_GRAPH_MEMORY, host_pointer(address));
    if (!memory) return;
    memory->address = 0;
    gs_handle_unbind(&device->handles, HANDLE_GRAPH_MEMORY, host_pointer(address));
}

static bool is_spare(const GraphMemory *memory) {
    return !memory->users && (!memory->is_in_use || !memory->address);
}

Status gs_graph_memory_trim(Device *device) {
    AddressSpace *space = &device->machine.space;
    Bytes *list = &device->graph_memory;
    bool has_spare = false;
    for (size_t i = 0; i < list_count(list); i++) has_spare |= is_spare(list_at(list, i));
    // A launch of a graph that has been destroyed may still be using it.
    if (has_spare) TRY(gs_wait_for_device(device));
    for (size_t i = list_count(list); has_spare && i--;) {
        GraphMemory *memory = list_at(list, i);
        if (!is_spare(memory)) continue;
        if (memory->address) gs_space_free(space, gs_space_find(space, memory->address, 1));
        gs_graph_memory_forget(device, memory->address);
        gs_list_remove_at(list, i, sizeof(void *));
        free(memory);
    }
    return STATUS_OK;
}
