// Judges whether the host might watch memory for what a piece of work writes. Pointers are found by
// their look: any aligned word that lies in an allocation is taken for one.
#include "device/queue.h"

#include "device/library.h"
#include "device/memory.h"

enum { LARGEST_SEARCHED_COPY = 4096 };

static Reach most(Reach a, Reach b) {
    return a > b ? a : b;
}

static Reach reach_of_pointers(const Device *device, const uint8_t *bytes, uint64_t size) {
    Reach reach = REACH_NONE;
    for (uint64_t at = 0, word = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        const MemoryKind place = gs_memory_kind(device, word);
        reach = most(reach, place == MEMORY_PINNED    ? REACH_HOST
                            : place == MEMORY_MANAGED ? REACH_MANAGED
                                                      : REACH_NONE);
    }
    return reach;
}

Reach gs_launch_reach(const Device *device, const LoadedKernel *kernel, const Bytes *parameters) {
    const Reach reach = most(
        most(device->planted, kernel->library->has_managed_variables ? REACH_MANAGED : REACH_NONE),
        reach_of_pointers(device, parameters->data, parameters->size));
    return reach == REACH_MANAGED && !kernel->code.signals ? REACH_WRITES : reach;
}

Reach gs_transfer_reach(Device *device, const Transfer *transfer) {
    const MemoryKind to = gs_memory_kind(device, transfer->to.address);
    if (!transfer->fill_bytes && is_on_gpu(to) && transfer->height == 1 && transfer->depth == 1 &&
        transfer->width <= LARGEST_SEARCHED_COPY &&
        !is_on_gpu(gs_memory_kind(device, transfer->from.address)))
        device->planted =
            most(device->planted,
                 reach_of_pointers(device, host_pointer(transfer->from.address), transfer->width));
    return to == MEMORY_DEVICE ? REACH_NONE : REACH_WRITES;
}
