// A binary heap of items of one size, whose first item goes before all the others.
#pragma once

#include "base/bits.h"
#include "base/bytes.h"

typedef bool (*GoesBefore)(const void *item, const void *other);

// For want of memory it sets the heap's `failed`, and adds nothing.
ALWAYS_INLINE void heap_push(Bytes *heap, const void *added, size_t size, GoesBefore goes_before) {
    size_t at = heap->size / size;
    put_bytes(heap, added, size);
    if (heap->failed) return;
    for (; at && goes_before(added, heap->data + (at - 1) / 2 * size); at = (at - 1) / 2)
        memcpy(heap->data + at * size, heap->data + (at - 1) / 2 * size, size);
    memcpy(heap->data + at * size, added, size);
}

// Drops the first item.
ALWAYS_INLINE void heap_pop(Bytes *heap, size_t size, GoesBefore goes_before) {
    const size_t count = (heap->size -= size) / size;
    uint8_t *items = heap->data;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(items + (child + 1) * size, items + child * size);
        if (!goes_before(items + child * size, items + count * size)) break;
        memcpy(items + at * size, items + child * size, size);
    }
    memmove(items + at * size, items + count * size, size);
}
