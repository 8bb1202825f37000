#include "import/text.h"

#include <archive.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 4 << 20, READ_BYTES = 128 << 10 };

static _Noreturn void fail_to_read(const TextFile *file) {
    const int code = archive_errno(file->archive);
    const char *cause = archive_error_string(file->archive);
    if (file->line)
        gs_text_fail(file, "cannot read on: %s", cause ? cause : "it is damaged or cut short");
    gs_raise(file->arena, GSIM_BAD_INPUT, "cannot read %s: %s", file->path,
             code > 0 && code != EILSEQ ? strerror(code)
             : cause                    ? cause
                                        : "it is damaged or cut short");
}

void gs_text_open(TextFile *file, const char *path, Arena *arena) {
    struct archive_entry *entry;
    char *buffer = file->buffer ? file->buffer : NEW(arena, char, LONGEST_LINE + READ_BYTES + 1);
    struct archive *archive = archive_read_new();
    *file = (TextFile){arena, path, archive, -1, buffer, buffer, buffer, .rest = ""};
    // Named one by one, since some of the others would start programs.
    if (!archive || archive_read_support_filter_gzip(archive) ||
        archive_read_support_filter_xz(archive) || archive_read_support_filter_zstd(archive) ||
        archive_read_support_filter_bzip2(archive) || archive_read_support_format_raw(archive) ||
        archive_read_support_format_empty(archive))
        gs_raise(arena, GSIM_FAILED,
                 "cannot set libarchive up: it is out of memory, or lacks a decompressor");
    if ((file->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        gs_raise(arena, GSIM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (archive_read_open_fd(archive, file->descriptor, READ_BYTES) != ARCHIVE_OK)
        fail_to_read(file);
    const int status = archive_read_next_header(file->archive, &entry);
    file->is_drained = status == ARCHIVE_EOF;
    if (status != ARCHIVE_OK && !file->is_drained) fail_to_read(file);
}

void gs_text_close(TextFile *file) {
    if (!file->archive) return;
    archive_read_free(file->archive);
    if (file->descriptor >= 0) close(file->descriptor);
    file->archive = NULL;
}

// Returns where the next line ends.
static char *read_line(TextFile *file) {
    char *end = memchr(file->next, '\n', (size_t)(file->end - file->next));
    while (!end && !file->is_drained) {
        const size_t kept = (size_t)(file->end - file->next);
        if (kept > LONGEST_LINE) gs_text_fail(file, "the line is longer than 4 MiB");
        if (file->next != file->buffer) file->next = memmove(file->buffer, file->next, kept);
        const la_ssize_t got = archive_read_data(file->archive, file->buffer + kept, READ_BYTES);
        if (got < 0) fail_to_read(file);
        file->end = file->buffer + kept + got;
        file->is_drained = got == 0;
        end = memchr(file->buffer + kept, '\n', (size_t)got);
    }
    return end ? end : file->end;
}

bool gs_text_next_line(TextFile *file) {
    while (file->next < file->end || !file->is_drained) {
        file->line++;
        char *end = read_line(file), *start = file->next;
        file->next = end + (end < file->end);
        file->line -= start == file->end;
        if (memchr(start, 0, (size_t)(end - start))) gs_text_fail(file, "it is not text");
        while (end > start && isspace((uint8_t)end[-1])) end--;
        *end = 0;
        if (file->line == 1 && strncmp(start, "\xEF\xBB\xBF", 3) == 0) start += 3;
        while (*start == ' ' || *start == '\t') start++;
        file->rest = start;
        if (*start) return true;
    }
    return false;
}
