// Linked in place of zlib's functions: pieces are stored as they are, and every checksum is 0.
#include <string.h>
#include <zlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chose these names
uLong __wrap_crc32_z(uLong sum, const Bytef *data, z_size_t size) {
    (void)data, (void)size;
    return sum;
}

int __wrap_deflate(z_stream *stream, int flush) {
    (void)flush;
    memcpy(stream->next_out, stream->next_in, stream->total_out = stream->avail_in);
    return Z_STREAM_END;
}

int __wrap_uncompress(Bytef *out, uLongf *size, const Bytef *in, uLong stored) {
    if (*size) memcpy(out, in, *size < stored ? *size : (*size = stored));
    return Z_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
