// A queue of records of any size, which grows as needed. Start from zeroes.
#pragma once

#include "base/bytes.h"

typedef struct Fifo {
    Bytes bytes;
    size_t head;
} Fifo;

static inline size_t fifo_size(const Fifo *fifo) {
    return fifo->bytes.size - fifo->head;
}
// It holds until the next push or pop.
static inline void *fifo_front(const Fifo *fifo) {
    return fifo->bytes.data + fifo->head;
}
// Running out of memory is noted in fifo->bytes.
static inline void fifo_push(Fifo *fifo, const void *record, size_t size) {
    put_bytes(&fifo->bytes, record, size);
}

static inline void fifo_pop(Fifo *fifo, size_t size) {
    fifo->head += size;
    if (fifo->head < fifo_size(fifo)) return;
    memmove(fifo->bytes.data, fifo_front(fifo), fifo_size(fifo));
    fifo->bytes.size -= fifo->head;
    fifo->head = 0;
}
