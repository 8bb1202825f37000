// Reading and writing the .cfg format.
#include "config/config.h"
#include "config/value.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FILE = 1 << 20 };

// The build generates this from configs/h100.cfg.
extern const unsigned char gs_builtin_h100[];

typedef struct Parse {
    Config *config;
    const char *rest;
    int line, failed_line;
    int line_of[OPTION_COUNT];
    gsim_error *error;
} Parse;

// Hands inih a line without indentation, which it would take for a continuation, or comment.
static char *next_line(char *line, int capacity, void *stream) {
    Parse *parse = stream;
    if (!*parse->rest || parse->failed_line) return NULL;
    parse->line++;
    const char *start = parse->rest + strspn(parse->rest, " \t");
    const size_t length = strcspn(start, "#;\r\n");
    parse->rest = start + strcspn(start, "\r\n");
    parse->rest += *parse->rest == '\r';
    parse->rest += *parse->rest == '\n';
    if (length + 2 < (size_t)capacity) {
        snprintf(line, (size_t)capacity, "%.*s", (int)length, start);
        return line;
    }
    parse->failed_line = parse->line;
    gs_error_set(parse->error, GSIM_BAD_INPUT, "the line is longer than %d characters",
                 capacity - 3);
    return NULL;
}

static bool apply_setting(Parse *parse, const char *section, const char *name, const char *value) {
    char key[512];
    section += strspn(section, " \t");
    int length = (int)strlen(section);
    while (length && strchr(" \t", section[length - 1])) length--;
    if (strchr(name, '.')) length = 0;
    snprintf(key, sizeof key, "%.*s%s%s", length, section, length ? "." : "", name);
    const Option *option = gs_option_find(key, parse->error);
    if (!option) return false;
    int *line = &parse->line_of[option - gs_options];
    if (*line)
        return FAIL(parse->error, GSIM_BAD_INPUT, "%s is already set on line %d", option->key,
                    *line);
    *line = parse->line;
    return gs_config_set(parse->config, key, value, parse->error);
}

static int on_setting(void *user, const char *section, const char *name, const char *value) {
    Parse *parse = user;
    if (!apply_setting(parse, section, name, value)) parse->failed_line = parse->line;
    return !parse->failed_line;
}

static bool apply_text(Config *config, const char *text, const char *origin, gsim_error *error) {
    Parse parse = {.config = config, .rest = text, .error = error};
    const int bad_line = ini_parse_stream(next_line, &parse, on_setting, &parse);
    if (!bad_line && !parse.failed_line) return true;
    if (bad_line && bad_line != parse.failed_line)
        gs_error_set(error, GSIM_BAD_INPUT, "expected '[section]' or 'key = value'");
    gs_error_prefix(error, "%s:%d: ", origin, bad_line ? bad_line : parse.failed_line);
    return false;
}

bool gs_config_from_text(Config *config, const char *text, const char *origin, gsim_error *error) {
    return apply_text(config, (const char *)gs_builtin_h100, "h100", error) &&
           apply_text(config, text, origin, error);
}

static bool load_file(Config *config, FILE *file, const char *path, gsim_error *error) {
    char *text = calloc(LONGEST_FILE + 2, 1);
    if (!text) return FAIL_NO_MEMORY(error);
    const size_t size = fread(text, 1, LONGEST_FILE + 1, file);
    const char *problem = ferror(file)           ? strerror(errno)
                          : strlen(text) != size ? "it is not UTF-8 text"
                          : size > LONGEST_FILE  ? "it is larger than 1 MiB"
                                                 : NULL;
    const bool loaded =
        problem ? FAIL(error, GSIM_BAD_INPUT, "cannot read config %s: %s", path, problem)
                : gs_config_from_text(config, text, path, error);
    free(text);
    return loaded;
}

bool gs_config_load(Config *config, const char *file_or_name, gsim_error *error) {
    if (strcasecmp(file_or_name, "h100") == 0)
        return gs_config_from_text(config, "", "h100", error);
    FILE *file = fopen(file_or_name, "rbe");
    if (!file)
        return FAIL(error, GSIM_BAD_INPUT, "cannot read config %s: %s (the built-in one is h100)",
                    file_or_name, strerror(errno));
    const bool loaded = load_file(config, file, file_or_name, error);
    fclose(file);
    return loaded;
}

char *gs_config_to_text(const Config *config) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return NULL;
    for (const Option *option = gs_options; option < gs_options + OPTION_COUNT; option++)
        fprintf(stream, "%s = %s\n", option->key,
                gs_value_text(option, option_value(config, option)).text);
    if (fclose(stream) == 0) return text;
    free(text);
    return NULL;
}
