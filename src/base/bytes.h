// Writing and reading little-endian numbers. A failure is sticky, so callers check once at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "gsim needs a little-endian host");

enum { MAX_VARINT_BYTES = 10 };

typedef struct Bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed; // out of memory
} Bytes;

bool gs_bytes_grow(Bytes *bytes, size_t extra);
void gs_bytes_free(Bytes *bytes);

static inline bool bytes_reserve(Bytes *bytes, size_t extra) {
    return bytes->capacity - bytes->size > extra || gs_bytes_grow(bytes, extra);
}

static inline void put_bytes(Bytes *bytes, const void *data, size_t size) {
    if (size == 0 || !bytes_reserve(bytes, size)) return;
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): there is room, so there is data
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

static inline void put_u32(Bytes *bytes, uint32_t value) {
    put_bytes(bytes, &value, sizeof value);
}

static inline void put_varint(Bytes *bytes, uint64_t value) {
    if (!bytes_reserve(bytes, MAX_VARINT_BYTES)) return;
    uint8_t *out = bytes->data + bytes->size;
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    bytes->size = (size_t)(out - bytes->data);
}

// A difference of two addresses, short when it is near zero on either side.
static inline void put_delta(Bytes *bytes, uint64_t delta) {
    put_varint(bytes, (delta << 1) ^ (0 - (delta >> 63)));
}

static inline void put_sized(Bytes *bytes, const void *data, size_t size) {
    put_varint(bytes, size);
    put_bytes(bytes, data, size);
}

typedef struct ByteReader {
    const uint8_t *at, *end;
    bool failed; // ran past the end, or met a value out of range
} ByteReader;

static inline ByteReader reader_of(const void *data, size_t size) {
    return (ByteReader){data, size ? (const uint8_t *)data + size : data, false};
}

static inline size_t bytes_left(const ByteReader *reader) {
    return (size_t)(reader->end - reader->at);
}

static inline uint32_t reader_fail(ByteReader *reader) {
    reader->at = reader->end;
    reader->failed = true;
    return 0;
}

// The next `size` bytes as a reader of their own, which is empty if they are not there.
static inline ByteReader get_span(ByteReader *reader, uint64_t size) {
    if (size > bytes_left(reader)) size = reader_fail(reader);
    const ByteReader span = reader_of(reader->at, size);
    reader->at = span.end;
    return span;
}

static inline uint32_t get_u32(ByteReader *reader) {
    uint32_t value = 0;
    if (bytes_left(reader) < sizeof value) return reader_fail(reader);
    memcpy(&value, reader->at, sizeof value);
    reader->at += sizeof value;
    return value;
}

static inline uint64_t get_varint(ByteReader *reader) {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    return reader_fail(reader);
}

static inline uint32_t get_below(ByteReader *reader, uint64_t bound) {
    const uint64_t value = get_varint(reader);
    return value < bound && value <= UINT32_MAX ? (uint32_t)value : reader_fail(reader);
}

// The length of a list whose items take at least a byte each, so that it cannot be absurd.
static inline uint32_t get_count(ByteReader *reader) {
    return get_below(reader, bytes_left(reader));
}

static inline uint64_t get_delta(ByteReader *reader) {
    const uint64_t folded = get_varint(reader);
    return (folded >> 1) ^ (0 - (folded & 1));
}

static inline ByteReader get_sized(ByteReader *reader) {
    return get_span(reader, get_varint(reader));
}
