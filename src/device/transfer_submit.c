// Submits a copy or a fill, and has the host wait for it where CUDA does.
#include "device/memory.h"
#include "device/transfer.h"

enum { LARGEST_STAGED_COPY = 64 * 1024 };

static Status stage(Device *device, Transfer *transfer) {
    Transfer staging = *transfer;
    void *bytes = malloc(transfer_bytes(transfer));
    REQUIRE(bytes, STATUS_NO_MEMORY);
    staging.to = (Rows){address_of(bytes), transfer->width, transfer->width * transfer->height};
    gs_transfer_move(&staging);
    transfer->from = staging.to;
    transfer->is_staged = true;
    device->queue.staged_bytes += transfer_bytes(transfer);
    return STATUS_OK; // NOLINT(clang-analyzer-unix.Malloc): the transfer keeps its address
}

// The host may use pageable memory again as soon as the call returns, so a small copy from it goes
// by way of a buffer. The blocking form waits for its stream first, and its bytes can then land at
// once.
static Status submit_small_upload(Device *device, Work *work, Stream *stream, bool is_async) {
    if (is_async) {
        TRY(stage(device, &work->transfer));
        return gs_submit(device, stream, work);
    }
    TRY(gs_stream_wait(device, stream));
    gs_transfer_move(&work->transfer);
    work->transfer.has_moved = true;
    return gs_submit(device, stream, work);
}

Status gs_submit_transfer(Device *device, Work *work, Stream *stream, bool is_async) {
    const Transfer *transfer = &work->transfer;
    REQUIRE(stream, STATUS_BAD_HANDLE);
    TRY(gs_capture_allow_stream(device, stream, is_async));
    if (stream->capture.graph) return gs_submit(device, stream, work);
    if (moves_nothing(transfer)) return STATUS_OK;
    const MemoryKind to = gs_memory_kind(device, transfer->to.address),
                     from = transfer->fill_bytes ? MEMORY_DEVICE
                                                 : gs_memory_kind(device, transfer->from.address);
    if (from == MEMORY_PAGEABLE && transfer_bytes(transfer) <= LARGEST_STAGED_COPY &&
        (is_async ? is_on_gpu(to) : to == MEMORY_DEVICE))
        return submit_small_upload(device, work, stream, is_async);
    const bool waits = is_async ? to == MEMORY_PAGEABLE || from == MEMORY_PAGEABLE ||
                                      (!is_on_gpu(to) && !is_on_gpu(from))
                                : to != MEMORY_DEVICE || from != MEMORY_DEVICE;
    TRY(gs_submit(device, stream, work));
    return waits ? gs_stream_wait(device, stream) : STATUS_OK;
}
