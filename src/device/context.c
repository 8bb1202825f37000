// Contexts, and resetting the device.
#include "device/graph.h"
#include "device/library.h"
#include "device/memory.h"
#include "device/wait.h"

Status gs_context_create(Device *device, void **context) {
    TRY(GIVE(context, gs_handle_create(&device->handles, HANDLE_CONTEXT, 1)));
    return *context ? STATUS_OK : STATUS_NO_MEMORY;
}

Status gs_context_primary(Device *device, void **context) {
    if (!device->primary_context) TRY(gs_context_create(device, &device->primary_context));
    return GIVE(context, device->primary_context);
}

// Of one context, or with NULL of all. Variables go with their modules.
static void free_memory(Device *device, const void *context) {
    AddressSpace *space = &device->machine.space;
    for (uint64_t address = UINT64_MAX; gs_space_before(space, address);) {
        const Allocation *allocation = gs_space_before(space, address);
        address = allocation->address - 1;
        if (allocation->kind == ALLOCATION_VARIABLE || allocation->kind == ALLOCATION_CONSTANT ||
            allocation->kind == ALLOCATION_ALIAS ||
            (context && (allocation->owner != context || allocation->kind == ALLOCATION_HEAP ||
                         allocation->kind == ALLOCATION_RESERVED)))
            continue;
        gs_graph_memory_forget(device, allocation->address);
        gs_space_free(space, allocation);
    }
}

// A fault ends with its context, which is how programs recover from one.
Status gs_context_destroy(Device *device, void *context) {
    REQUIRE(find_handle(device, HANDLE_CONTEXT, context) && context != device->primary_context,
            STATUS_BAD_CONTEXT);
    TRY(gs_wait_until_idle(device));
    free_memory(device, context);
    gs_handle_destroy(&device->handles, HANDLE_CONTEXT, context);
    return device->fault ? gs_device_recover(device) : STATUS_OK;
}

Status gs_device_reset(Device *device) {
    TRY(gs_wait_until_idle(device));
    gs_libraries_unload(device);
    for (size_t i = list_count(&device->streams); i--;) {
        Stream *stream = list_at(&device->streams, i);
        if (stream->capture.graph) gs_graph_destroy(device, stream->capture.graph);
        if (stream != device->legacy_stream) gs_stream_free(device, stream);
    }
    free_memory(device, NULL);
    gs_settings_reset(device);
    device->machine.heap_used = device->pending_frees.size = 0;
    device->planted = REACH_NONE;
    return gs_device_recover(device);
}
