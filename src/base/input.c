#include "base/input.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *gs_read_text(Arena *arena, const char *path, size_t most_bytes) {
    struct stat status;
    if (stat(path, &status) != 0) gs_raise(arena, GSIM_BAD_INPUT, "%s: %s", path, strerror(errno));
    const size_t size = (size_t)status.st_size;
    if (!S_ISREG(status.st_mode) || size > most_bytes)
        gs_raise(arena, GSIM_BAD_INPUT, "%s: it is not a plain file of at most %zu MiB", path,
                 most_bytes >> 20);
    char *text = NEW(arena, char, size + 1);
    FILE *file = fopen(path, "rbe");
    const bool is_whole = file && fread(text, 1, size, file) == size;
    const int cause = errno;
    if (file) fclose(file);
    if (!is_whole) gs_raise(arena, GSIM_BAD_INPUT, "%s: %s", path, strerror(cause));
    if (strlen(text) != size) gs_raise(arena, GSIM_BAD_INPUT, "%s: it is not text in UTF-8", path);
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

// Jansson silently drops a character if it cannot allocate for it, so a second reading must agree.
json_t *gs_parse_json(Arena *arena, const char *text, const char *path) {
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root) gs_raise(arena, GSIM_BAD_INPUT, "%s:%d: %s", path, problem.line, problem.text);
    json_t *again = json_loads(text, 0, NULL);
    const bool agrees = json_equal(root, again);
    json_decref(again);
    if (agrees) return root;
    json_decref(root);
    gs_raise_no_memory(arena);
}

int gs_folder_length(const char *named_in, const char *name) {
    const char *slash = name[0] == '/' ? NULL : strrchr(named_in, '/');
    return slash ? (int)(slash + 1 - named_in) : 0;
}

const char *gs_path_beside(Arena *arena, const char *named_in, const char *name) {
    const int folder = gs_folder_length(named_in, name);
    const size_t size = (size_t)folder + strlen(name) + 1;
    char *path = NEW(arena, char, size);
    snprintf(path, size, "%.*s%s", folder, named_in, name);
    return path;
}
