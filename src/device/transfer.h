// Describes, checks and carries out copies and fills, and says when the host waits for one.
#pragma once

#include "device/stream.h"

// Where the program says that the two sides are. Numbered as in CUDA.
typedef enum Direction {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE,
    ANY_DIRECTION
} Direction;

// One side of a transfer: in an array if there is a handle, and otherwise in memory.
typedef struct Side {
    const void *array, *memory;
    uint64_t pitch, rows; // of the memory, and of each of its slices
    uint64_t x, y, z;     // in bytes, rows and slices
} Side;

typedef struct Extent {
    uint64_t width, height, depth;
} Extent;

// Each checks the request.
Status gs_describe_box(const Device *device, Work *work, Side to, Side from, Extent extent,
                       Direction direction);
Status gs_describe_copy(const Device *device, Work *work, const void *to, const void *from,
                        uint64_t size, Direction direction);
Status gs_describe_symbol_copy(Device *device, Work *work, const void *symbol, const void *other,
                               uint64_t size, uint64_t offset, Direction direction, bool to_symbol);
// The width is in elements.
Status gs_describe_fill(const Device *device, Work *work, Side to, uint32_t value,
                        uint32_t element_bytes, Extent extent);

// transfer_submit.c. Whether the host waits depends on the kinds of memory too.
Status gs_submit_transfer(Device *device, Work *work, Stream *stream, bool is_async);

// Makes the command a copy, unless it stays in the host's memory.
void gs_transfer_plan(const Device *device, const Transfer *transfer, Command *command);
void gs_transfer_move(const Transfer *transfer);
