#include "trace/deflater.h"

bool gs_deflater_init(Deflater *deflater) {
    return deflateInit(&deflater->stream, Z_BEST_SPEED) == Z_OK;
}

void gs_deflater_free(Deflater *deflater) {
    gs_deflater_wait(deflater);
    deflateEnd(&deflater->stream);
    gs_bytes_free(&deflater->in);
    gs_bytes_free(&deflater->out);
}

static void *compress_input(void *context) {
    Deflater *deflater = context;
    z_stream *stream = &deflater->stream;
    deflater->out.size = 0;
    if (!bytes_reserve(&deflater->out, compressBound(deflater->in.size))) return NULL;
    deflateReset(stream);
    stream->next_in = deflater->in.data;
    stream->avail_in = (uInt)deflater->in.size;
    stream->next_out = deflater->out.data;
    stream->avail_out = (uInt)deflater->out.capacity;
    deflate(stream, Z_FINISH);
    deflater->out.size = stream->total_out;
    return NULL;
}

void gs_deflater_start(Deflater *deflater, Bytes *bytes, bool in_background) {
    const Bytes spare = deflater->in;
    deflater->in = *bytes;
    *bytes = spare;
    bytes->size = 0;
    deflater->has_thread =
        in_background && pthread_create(&deflater->thread, NULL, compress_input, deflater) == 0;
    if (!deflater->has_thread) compress_input(deflater);
}

void gs_deflater_wait(Deflater *deflater) {
    if (deflater->has_thread) pthread_join(deflater->thread, NULL);
    deflater->has_thread = false;
}
