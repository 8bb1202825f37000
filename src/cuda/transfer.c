// Describes, checks and carries out copies and fills.
#include "cuda/array.h"
#include "cuda/work.h"

// For the clock that events read: about what PCIe 5 moves per cycle.
enum { COPIED_BYTES_PER_CYCLE = 25 };

static Uint128 span_of(const Transfer *transfer, Rows rows) {
    return (Uint128)(transfer->depth - 1) * rows.slice_pitch +
           (Uint128)(transfer->height - 1) * rows.pitch + transfer->width;
}
static bool is_empty(const Transfer *transfer) {
    return !transfer->width || !transfer->height || !transfer->depth;
}

static cudaError_t check_side(const Transfer *transfer, Rows rows, bool is_on_device) {
    const AddressSpace *space = &gs_session.device.space;
    const Uint128 span = span_of(transfer, rows);
    REQUIRE(transfer->height == 1 || rows.pitch >= transfer->width, cudaErrorInvalidPitchValue);
    REQUIRE(rows.address && span <= INT64_MAX, cudaErrorInvalidValue);
    const bool must_be_allocated = is_on_device || rows.address - DEVICE_BASE < space->mapped;
    return gs_fail(!must_be_allocated || gs_space_find(space, rows.address, (uint64_t)span)
                       ? cudaSuccess
                       : cudaErrorInvalidValue);
}

cudaError_t gs_check_transfer(const Transfer *transfer, enum cudaMemcpyKind kind) {
    REQUIRE(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (is_empty(transfer)) return cudaSuccess;
    TRY(check_side(transfer, transfer->to,
                   kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice));
    return transfer->fill_bytes
               ? cudaSuccess
               : check_side(transfer, transfer->from,
                            kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
}

static void fill_row(uint8_t *row, const Transfer *transfer) {
    if (transfer->fill_bytes == 1) memset(row, (int)transfer->fill, transfer->width);
    for (uint64_t at = 0; transfer->fill_bytes > 1 && at < transfer->width;
         at += transfer->fill_bytes)
        memcpy(row + at, &transfer->fill, transfer->fill_bytes);
}

void gs_transfer_run(const Transfer *transfer) {
    if (is_empty(transfer)) return;
    const Rows to = transfer->to, from = transfer->from;
    for (uint64_t z = 0; z < transfer->depth; z++)
        for (uint64_t y = 0; y < transfer->height; y++) {
            uint8_t *row = host_pointer(to.address + z * to.slice_pitch + y * to.pitch);
            if (transfer->fill_bytes)
                fill_row(row, transfer);
            else
                memmove(row, host_pointer(from.address + z * from.slice_pitch + y * from.pitch),
                        transfer->width);
        }
    gs_session.device.clock +=
        transfer->width * transfer->height * transfer->depth / COPIED_BYTES_PER_CYCLE;
    const Allocation *written = gs_space_find(&gs_session.device.space, to.address, 1);
    if (gs_session.writer && written && written->kind != ALLOCATION_PINNED &&
        written->kind != ALLOCATION_REGISTERED)
        gs_writer_add_copy(gs_session.writer, to.address, (uint64_t)span_of(transfer, to));
}

cudaError_t gs_describe_copy(Work *work, void *to, const void *from, size_t size,
                             enum cudaMemcpyKind kind) {
    *work = (Work){
        WORK_TRANSFER,
        .transfer = {
            {.address = address_of(to)}, {.address = address_of(from)}, size, 1, .depth = 1}};
    return gs_check_transfer(&work->transfer, kind);
}

cudaError_t gs_describe_symbol_copy(Work *work, const void *symbol, const void *other, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, bool to_symbol) {
    uint64_t address = 0;
    size_t symbol_size = 0;
    TRY(gs_symbol_find(symbol, &address, &symbol_size));
    REQUIRE(offset <= symbol_size && size <= symbol_size - offset, cudaErrorInvalidValue);
    REQUIRE(kind != cudaMemcpyHostToHost &&
                kind != (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            cudaErrorInvalidMemcpyDirection);
    void *inside = host_pointer(address + offset);
    return gs_describe_copy(work, to_symbol ? inside : (void *)other, to_symbol ? other : inside,
                            size, kind);
}

// `position.x` is in bytes here, for arrays too.
cudaError_t gs_place_rows(Rows *rows, const Transfer *transfer, const void *handle,
                          struct cudaPitchedPtr memory, struct cudaPos position) {
    *rows = (Rows){address_of(memory.ptr), memory.pitch, memory.pitch * memory.ysize};
    if (handle) {
        const Array *array = gs_handle_find(HANDLE_ARRAY, handle);
        REQUIRE(array, cudaErrorInvalidResourceHandle);
        const TextureLevel *texels = &array->texels;
        REQUIRE(position.x + transfer->width <= texels->pitch &&
                    position.y + transfer->height <= texels->size[1] &&
                    position.z + transfer->depth <= texels->size[2],
                cudaErrorInvalidValue);
        *rows = (Rows){texels->address, texels->pitch, texels->pitch * texels->size[1]};
    }
    rows->address += position.z * rows->slice_pitch + position.y * rows->pitch + position.x;
    return cudaSuccess;
}

cudaError_t gs_describe_copy_3d(Work *work, const struct cudaMemcpy3DParms *copy) {
    REQUIRE(copy && !copy->srcArray != !copy->srcPtr.ptr && !copy->dstArray != !copy->dstPtr.ptr,
            cudaErrorInvalidValue);
    const Array *array =
        gs_handle_find(HANDLE_ARRAY, copy->srcArray ? copy->srcArray : copy->dstArray);
    const size_t unit = array ? array->texel_bytes : 1;
    struct cudaPos from = copy->srcPos, to = copy->dstPos;
    from.x *= copy->srcArray ? unit : 1;
    to.x *= copy->dstArray ? unit : 1;
    *work = (Work){WORK_TRANSFER, .transfer = {.width = copy->extent.width * unit,
                                               .height = copy->extent.height,
                                               .depth = copy->extent.depth}};
    TRY(gs_place_rows(&work->transfer.from, &work->transfer, copy->srcArray, copy->srcPtr, from));
    TRY(gs_place_rows(&work->transfer.to, &work->transfer, copy->dstArray, copy->dstPtr, to));
    return gs_check_transfer(&work->transfer, copy->kind);
}

cudaError_t gs_describe_fill(Work *work, const struct cudaMemsetParams *fill) {
    REQUIRE(fill && (fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4),
            cudaErrorInvalidValue);
    *work = (Work){WORK_TRANSFER, .transfer = {.to = {address_of(fill->dst), fill->pitch, 0},
                                               .width = fill->width * fill->elementSize,
                                               .height = fill->height,
                                               .depth = 1,
                                               .fill = fill->value,
                                               .fill_bytes = fill->elementSize}};
    return gs_check_transfer(&work->transfer, cudaMemcpyHostToDevice);
}

cudaError_t gs_finish_transfer(cudaError_t described, Work *work, cudaStream_t stream, bool waits) {
    TRY(described);
    TRY(gs_submit(stream, work));
    return waits ? cudaStreamSynchronize(stream) : cudaSuccess;
}
