// Turns work into commands, and does its part when the command processor comes to them.
#pragma once

#include "device/state.h"

// How a piece of work comes to the GPU.
typedef struct Origin {
    uint32_t stream; // a label
    Route route;
    int32_t priority; // for a launch
} Origin;

CommandHooks gs_queue_hooks(Device *device);
// Queues the work behind `order`, which then stands for it. It takes over what a launch or a staged
// copy owns, even on failure. Not for a graph.
Status gs_queue_work(Device *device, Work *work, Origin origin, Order *order);

// order.c
static inline Edges edges_of(const Order *order) {
    return (Edges){(const Edge *)order->data, (uint32_t)(order->size / sizeof(Edge))};
}
Status gs_order_add(Device *device, Order *order, Edge edge);
Status gs_order_join(Device *device, Order *order, const Order *other);
Status gs_order_copy(Order *order, const Order *other);

// reach.c
Reach gs_launch_reach(const Device *device, const LoadedKernel *kernel, const Bytes *parameters);
// Also notes the pointers that a small copy takes to the device.
Reach gs_transfer_reach(Device *device, const Transfer *transfer);
