#include "trace/journal.h"

#include <sys/stat.h>
#include <unistd.h>

// An entry is an index of its own, with only what is new.
bool gs_journal_append(int descriptor, const TraceIndex *index, JournalCounts *written) {
    const TraceIndex news = {
        index->sms,
        {index->kernels.items + written->kernels, index->kernels.count - written->kernels, 0},
        {index->commands.items + written->commands, index->commands.count - written->commands, 0}};
    Bytes body = {0}, entry = {0};
    gs_index_write(&news, &body);
    put_sized(&entry, body.data, body.size);
    const bool is_whole = !body.failed && !entry.failed &&
                          write(descriptor, entry.data, entry.size) == (ssize_t)entry.size;
    gs_bytes_free(&body);
    gs_bytes_free(&entry);
    *written = (JournalCounts){index->kernels.count, index->commands.count};
    return is_whole;
}

void gs_journal_read(int descriptor, uint64_t *offset, Trace *trace) {
    struct stat journal, file;
    if (fstat(descriptor, &journal) != 0 || (uint64_t)journal.st_size <= *offset ||
        fstat(trace->descriptor, &file) != 0)
        return;
    trace->file_size = (uint64_t)file.st_size;
    const size_t size = (uint64_t)journal.st_size - *offset;
    uint8_t *data = NEW(&trace->arena, uint8_t, size);
    const ssize_t got = pread(descriptor, data, size, (off_t)*offset);
    for (ByteReader in = reader_of(data, got > 0 ? (size_t)got : 0); bytes_left(&in);) {
        const uint8_t *start = in.at;
        ByteReader entry = get_sized(&in);
        if (in.failed) return; // the rest is still being written
        gs_index_read(&trace->arena, &entry, &trace->index);
        if (entry.failed)
            gs_raise(&trace->arena, GSIM_FAILED, "the recording's journal is damaged");
        *offset += (uint64_t)(in.at - start);
    }
}
