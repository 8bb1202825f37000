// What streams and graphs hold: launches, copies, fills and calls to the host.
#pragma once

#include "cuda/library.h"

typedef struct KernelLaunch {
    const void *kernel; // a handle
    dim3 grid, block;
    size_t dynamic_shared;
    bool is_cooperative;
    dim3 cluster; // zeroes if it names none
    Bytes parameters;
} KernelLaunch;

// Rows of bytes, in slices.
typedef struct Rows {
    uint64_t address, pitch, slice_pitch;
} Rows;

// A copy, or with `fill_bytes` a fill.
typedef struct Transfer {
    Rows to, from;
    uint64_t width, height, depth;
    uint32_t fill, fill_bytes;
} Transfer;

typedef enum WorkKind {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_TRANSFER,
    WORK_HOST,
    WORK_GRAPH,
    WORK_RECORD,
    WORK_WAIT
} WorkKind;

typedef struct Work {
    WorkKind kind;
    KernelLaunch launch;
    Transfer transfer;
    struct cudaHostNodeParams host;
    struct Graph *graph;
    cudaEvent_t event;
} Work;

// Where a capture has got to: new work follows these nodes.
typedef struct Capture {
    struct Graph *graph;
    Bytes nodes;
} Capture;

// stream.c
Order gs_order_join(Order a, Order b);
// Runs it, or adds it to the graph that the stream is capturing. Takes over the launch's
// parameters.
cudaError_t gs_submit(cudaStream_t stream, Work *work);
// Runs it after `order`, which then includes it.
cudaError_t gs_perform(const Work *work, Order *order);
// The host waits for every launch so far.
void gs_synchronize(void);
bool gs_is_capturing(cudaStream_t stream);

// launch.c
// `arguments` points to each; or else `extra` is the driver's list of options. A refusal is
// recorded.
cudaError_t gs_launch_describe(KernelLaunch *launch, void **arguments, void **extra);
void gs_launch_apply_attributes(KernelLaunch *launch, const cudaLaunchAttribute *attributes,
                                unsigned count);
LaunchShape gs_launch_shape(const KernelLaunch *launch, const Kernel *kernel);
cudaError_t gs_launch_run(const KernelLaunch *launch, Order *order);
cudaError_t gs_launch_submit(KernelLaunch launch, void **arguments, void **extra,
                             cudaStream_t stream);

// selection.c: whether this launch is to be recorded, and what follows one that was.
bool gs_choose_launch(Kernel *kernel);
void gs_after_recorded_launch(void);

// transfer.c: each checks the request.
cudaError_t gs_describe_copy(Work *work, void *to, const void *from, size_t size,
                             enum cudaMemcpyKind kind);
cudaError_t gs_describe_copy_3d(Work *work, const struct cudaMemcpy3DParms *copy);
cudaError_t gs_describe_symbol_copy(Work *work, const void *symbol, const void *other, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, bool to_symbol);
cudaError_t gs_describe_fill(Work *work, const struct cudaMemsetParams *fill);
// One side of a transfer: in an array if there is a handle, and otherwise in `memory`.
cudaError_t gs_place_rows(Rows *rows, const Transfer *transfer, const void *handle,
                          struct cudaPitchedPtr memory, struct cudaPos position);
cudaError_t gs_check_transfer(const Transfer *transfer, enum cudaMemcpyKind kind);
void gs_transfer_run(const Transfer *transfer);
// Submits a transfer that has been described, and with `waits` has the host wait for it.
cudaError_t gs_finish_transfer(cudaError_t described, Work *work, cudaStream_t stream, bool waits);

// graph.c
cudaError_t gs_capture_add(Capture *capture, Work *work);
cudaError_t gs_graph_run(const struct Graph *graph, Order *order);
