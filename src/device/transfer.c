#include "device/transfer.h"

#include "device/array.h"
#include "device/library.h"
#include "device/memory.h"

static Status place_side(const Device *device, Rows *rows, Side side, Extent extent) {
    *rows = (Rows){address_of(side.memory), side.pitch, side.pitch * side.rows};
    if (side.array) {
        const Array *array = find_handle(device, HANDLE_ARRAY, side.array);
        REQUIRE(array, STATUS_BAD_HANDLE);
        const TextureLevel *texels = &array->texels;
        REQUIRE(side.x + extent.width <= texels->pitch &&
                    side.y + extent.height <= texels->size[1] &&
                    side.z + extent.depth <= texels->size[2],
                STATUS_BAD_VALUE);
        *rows = (Rows){texels->address, texels->pitch, texels->pitch * texels->size[1]};
    }
    rows->address += side.z * rows->slice_pitch + side.y * rows->pitch + side.x;
    return STATUS_OK;
}

static Status check_side(const Device *device, const Transfer *transfer, Rows rows,
                         bool is_on_device) {
    const AddressSpace *space = &device->machine.space;
    if (moves_nothing(transfer)) return STATUS_OK;
    const Uint128 span = (Uint128)(transfer->depth - 1) * rows.slice_pitch +
                         (Uint128)(transfer->height - 1) * rows.pitch + transfer->width;
    REQUIRE(transfer->height == 1 || rows.pitch >= transfer->width, STATUS_BAD_PITCH);
    REQUIRE(rows.address && span <= INT64_MAX, STATUS_BAD_VALUE);
    const bool must_be_allocated = is_on_device || space_maps(space, rows.address, 1);
    return must_be_allocated ? gs_find_range(device, NULL, NULL, rows.address, (uint64_t)span)
                             : STATUS_OK;
}

Status gs_describe_box(const Device *device, Work *work, Side to, Side from, Extent extent,
                       Direction direction) {
    *work = (Work){WORK_TRANSFER, .transfer = {.width = extent.width, extent.height, extent.depth}};
    Transfer *transfer = &work->transfer;
    REQUIRE(direction <= ANY_DIRECTION, STATUS_BAD_ROUTE);
    TRY(place_side(device, &transfer->to, to, extent));
    TRY(place_side(device, &transfer->from, from, extent));
    TRY(check_side(device, transfer, transfer->to,
                   direction == HOST_TO_DEVICE || direction == DEVICE_TO_DEVICE));
    return check_side(device, transfer, transfer->from,
                      direction == DEVICE_TO_HOST || direction == DEVICE_TO_DEVICE);
}

Status gs_describe_copy(const Device *device, Work *work, const void *to, const void *from,
                        uint64_t size, Direction direction) {
    return gs_describe_box(device, work, (Side){.memory = to}, (Side){.memory = from},
                           (Extent){size, 1, 1}, direction);
}

Status gs_describe_symbol_copy(Device *device, Work *work, const void *symbol, const void *other,
                               uint64_t size, uint64_t offset, Direction direction,
                               bool to_symbol) {
    uint64_t address = 0;
    size_t symbol_size = 0;
    TRY(gs_symbol_find(device, &address, &symbol_size, symbol));
    REQUIRE(offset <= symbol_size && size <= symbol_size - offset, STATUS_BAD_VALUE);
    REQUIRE(direction != HOST_TO_HOST && direction != (to_symbol ? DEVICE_TO_HOST : HOST_TO_DEVICE),
            STATUS_BAD_ROUTE);
    const void *inside = host_pointer(address + offset);
    return gs_describe_copy(device, work, to_symbol ? inside : other, to_symbol ? other : inside,
                            size, direction);
}

Status gs_describe_fill(const Device *device, Work *work, Side to, uint32_t value,
                        uint32_t element_bytes, Extent extent) {
    REQUIRE((element_bytes == 1 || element_bytes == 2 || element_bytes == 4) &&
                extent.width <= INT64_MAX / element_bytes,
            STATUS_BAD_VALUE);
    *work = (Work){WORK_TRANSFER, .transfer = {.width = extent.width * element_bytes,
                                               extent.height,
                                               extent.depth,
                                               value,
                                               element_bytes}};
    TRY(place_side(device, &work->transfer.to, to, extent));
    return check_side(device, &work->transfer, work->transfer.to, true);
}

static void fill_row(uint8_t *row, const Transfer *transfer) {
    enum { LARGE_BYTES = 64 << 20 };
    if (!transfer->fill && transfer->width >= LARGE_BYTES && is_in_space(address_of(row))) {
        gs_space_clear(address_of(row), transfer->width);
        return;
    }

    if (transfer->fill_bytes == 1) memset(row, (int)transfer->fill, transfer->width);
    for (uint64_t at = 0; transfer->fill_bytes > 1 && at < transfer->width;
         at += transfer->fill_bytes)
        memcpy(row + at, &transfer->fill, transfer->fill_bytes);
}

void gs_transfer_move(const Transfer *transfer) {
    if (moves_nothing(transfer) || transfer->has_moved) return;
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
}

void gs_transfer_plan(const Device *device, const Transfer *transfer, Command *command) {
    const MemoryKind to = transfer->migration == MIGRATES_TO_HOST
                              ? MEMORY_PINNED
                              : gs_memory_kind(device, transfer->to.address),
                     from = transfer->migration == MIGRATES_TO_DEVICE
                                ? MEMORY_PINNED
                                : gs_memory_kind(device, transfer->from.address);
    if (moves_nothing(transfer) || (!is_on_gpu(to) && !is_on_gpu(from))) return;
    command->kind = COMMAND_COPY;
    command->copy.kind = transfer->fill_bytes ? COPY_FILL
                         : !is_on_gpu(to)     ? COPY_TO_HOST
                         : is_on_gpu(from)    ? COPY_IN_DEVICE
                                              : COPY_TO_DEVICE;
    command->copy.address = is_on_gpu(to) ? transfer->to.address : 0;
    command->copy.source = is_on_gpu(from) ? transfer->from.address : 0;
    command->copy.size = transfer_bytes(transfer);
    command->copy.is_prefetch = transfer->migration != MIGRATES_NOT;
    command->copy.is_pageable =
        !transfer->fill_bytes && (to == MEMORY_PAGEABLE || from == MEMORY_PAGEABLE);
}
