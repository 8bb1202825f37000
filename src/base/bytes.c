#include "base/bytes.h"

#include "base/bits.h"

#include <stdlib.h>

bool gs_bytes_grow(Bytes *bytes, size_t extra) {
    const size_t capacity = max_u64(bytes->size + extra + 64, bytes->capacity * 3 / 2);
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void gs_bytes_free(Bytes *bytes) {
    free(bytes->data);
    *bytes = (Bytes){0};
}
