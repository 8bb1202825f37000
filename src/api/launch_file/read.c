#include "api/launch_file/launch_file.h"

#include "base/input.h"
#include "base/spelling.h"
#include "exec/number.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum { LARGEST_FILE = 256 << 20 };

typedef struct Reader {
    Arena *arena;
    const char *path;
    json_t *root;
    char place[80]; // for messages
    LaunchFile file;
} Reader;

static _Noreturn PRINTF_LIKE(2) void refuse(const Reader *reader, const char *format, ...) {
    va_list values;
    va_start(values, format);
    gs_error_set_list(reader->arena->error, GSIM_BAD_INPUT, format, values);
    va_end(values);
    gs_error_prefix(reader->arena->error, "%s: %s", reader->path, reader->place);
    gs_reraise(reader->arena);
}

static bool is_close(const char *typed, const char *key) {
    enum { SHORTEST_PART = 6 };
    return gs_edit_distance(typed, key) <= (strlen(key) < SHORTEST_PART ? 1 : 2) ||
           (strlen(typed) >= SHORTEST_PART && strcasestr(key, typed)) ||
           (strlen(key) >= SHORTEST_PART && strcasestr(typed, key));
}

// Other keys are the user's own, but one that is close to a key that the object lacks is a slip.
static void warn_of_slips(Reader *reader, const json_t *object, const char *const *keys) {
    const char *typed = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, typed, value) {
        const char *meant = NULL, *const *key = keys;
        for (; *key && strcmp(typed, *key) != 0; key++)
            if (!json_object_get(object, *key) && is_close(typed, *key)) meant = *key;
        if (*key || !meant) continue;
        gsim_error text;
        gs_error_set(&text, GSIM_OK, "%s: %s'%.100s' is ignored; was '%s' meant?", reader->path,
                     reader->place, typed, meant);
        APPEND(reader->arena, reader->file.warnings,
               gs_arena_string(reader->arena, text.message, strlen(text.message)));
    }
}

static uint64_t whole_number(const Reader *reader, const json_t *value, const char *key,
                             uint64_t least, uint64_t most) {
    const json_int_t number = json_integer_value(value);
    if (!json_is_integer(value) || number < 0 || (uint64_t)number < least ||
        (uint64_t)number > most)
        refuse(reader, "'%s' needs a whole number from %llu to %llu", key,
               (unsigned long long)least, (unsigned long long)most);
    return (uint64_t)number;
}

// 0 if it is absent and may be.
static uint64_t number_at(const Reader *reader, const json_t *object, const char *key,
                          uint64_t least, uint64_t most) {
    return least || json_object_get(object, key)
               ? whole_number(reader, json_object_get(object, key), key, least, most)
               : 0;
}

static double real_of(const Reader *reader, const json_t *value, const char *key) {
    if (!json_is_number(value)) refuse(reader, "'%s' needs a number", key);
    return json_number_value(value);
}

static const char *text_at(const Reader *reader, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    if (!text) refuse(reader, "'%s' needs a string", key);
    return gs_arena_string(reader->arena, text, strlen(text));
}

// `choices` has a space on both sides of each. Returns the place of the one that is given.
static uint32_t choice_at(const Reader *reader, const json_t *object, const char *key,
                          const char *choices) {
    const char *text = text_at(reader, object, key);
    uint32_t place = 0;
    for (const char *at = choices; at[1]; at = strchr(at + 1, ' '), place++)
        if (strncasecmp(at + 1, text, strlen(text)) == 0 && at[1 + strlen(text)] == ' ' &&
            !strchr(text, ' '))
            return place;
    refuse(reader, "'%s' is '%.100s', which is not one of:%s", key, text, choices);
}

static Type type_at(const Reader *reader, const json_t *object, const char *key) {
    static const Type types[] = {TYPE_F16, TYPE_BF16, TYPE_F32, TYPE_F64, TYPE_S8,  TYPE_S16,
                                 TYPE_S32, TYPE_S64,  TYPE_U8,  TYPE_U16, TYPE_U32, TYPE_U64};
    return types[choice_at(reader, object, key,
                           " fp16 bf16 fp32 fp64 i8 i16 i32 i64 u8 u16 u32 u64 ")];
}

static const json_t *array_at(const Reader *reader, const json_t *object, const char *key) {
    if (!json_is_array(json_object_get(object, key))) refuse(reader, "'%s' needs a list", key);
    return json_object_get(object, key);
}

static void read_expectations(const Reader *reader, const json_t *object, Buffer *buffer) {
    const json_t *samples = array_at(reader, object, "samples"),
                 *tolerance = json_object_get(object, "tolerance");
    buffer->absolute_tolerance =
        real_of(reader, json_object_get(tolerance, "absolute"), "tolerance.absolute");
    buffer->relative_tolerance =
        real_of(reader, json_object_get(tolerance, "relative"), "tolerance.relative");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *pair = json_array_get(samples, i);
        APPEND(reader->arena, buffer->samples,
               (KnownValue){whole_number(reader, json_array_get(pair, 0), "a sample's index", 0,
                                         buffer->count - 1),
                            real_of(reader, json_array_get(pair, 1), "a sample's value")});
    }
}

static const Buffer *read_buffer(Reader *reader, const json_t *object) {
    const char *name = text_at(reader, object, "name");
    warn_of_slips(reader, object,
                  (const char *const[]){"kind", "name", "dtype", "count", "fill", "save", "samples",
                                        "tolerance", NULL});

    for (uint32_t i = reader->file.buffers.count; i-- && !json_object_get(object, "dtype");)
        if (strcmp(reader->file.buffers.items[i]->name, name) == 0)
            return reader->file.buffers.items[i];
    if (!json_object_get(object, "dtype"))
        refuse(reader, "the buffer '%.100s' has no 'dtype', and is not an earlier one", name);
    const json_t *fill = json_object_get(object, "fill");
    Buffer *buffer = NEW(reader->arena, Buffer, 1);
    buffer->name = name;
    buffer->type = type_at(reader, object, "dtype");
    buffer->count = number_at(reader, object, "count", 1, bit_at(38));
    if (!json_is_object(fill)) refuse(reader, "'fill' needs an object");
    warn_of_slips(reader, fill, (const char *const[]){"kind", "seed", "bound", "path", NULL});
    buffer->fill = choice_at(reader, fill, "kind", " zero hash label file ");
    buffer->seed = (uint32_t)number_at(reader, fill, "seed", 0, INT64_MAX);
    if (buffer->fill == FILL_LABEL)
        buffer->bound = (uint32_t)number_at(reader, fill, "bound", 1, UINT32_MAX);
    if (buffer->fill == FILL_FILE)
        buffer->source = gs_path_beside(reader->arena, reader->path, text_at(reader, fill, "path"));
    if (json_object_get(object, "save"))
        buffer->destination =
            gs_path_beside(reader->arena, reader->path, text_at(reader, object, "save"));
    if (json_object_get(object, "samples")) read_expectations(reader, object, buffer);
    APPEND(reader->arena, reader->file.buffers, buffer);
    return buffer;
}

static Argument read_argument(Reader *reader, const json_t *object) {
    enum { SCALAR, BUFFER };
    const uint32_t kind = choice_at(reader, object, "kind", " scalar buffer null ");
    if (kind != SCALAR)
        return (Argument){kind == BUFFER ? read_buffer(reader, object) : NULL, 0, sizeof(uint64_t)};
    const Type type = type_at(reader, object, "type");
    const json_t *value = json_object_get(object, "value");
    if (is_float(type))
        return (Argument){NULL, gs_narrow(real_of(reader, value, "value"), type, MOD_RN),
                          type_bytes(type)};
    const Int128 number = json_integer_value(value);
    if (!json_is_integer(value) || exact((uint64_t)number, type) != number)
        refuse(reader, "'value' needs a whole number that fits its 'type'");
    return (Argument){NULL, (uint64_t)number, type_bytes(type)};
}

static void read_sides(const Reader *reader, const json_t *object, const char *key,
                       uint32_t *sides) {
    const json_t *list = array_at(reader, object, key);
    if (json_array_size(list) != 3) refuse(reader, "'%s' needs three numbers", key);
    for (size_t axis = 0; axis < 3; axis++)
        sides[axis] = (uint32_t)whole_number(reader, json_array_get(list, axis), key, 1, INT32_MAX);
}

static void read_launch(Reader *reader, const json_t *object) {
    const size_t prefix = strlen(reader->place);
    PlannedLaunch launch = {.ptx = gs_path_beside(reader->arena, reader->path,
                                                  json_object_get(object, "ptx")
                                                      ? text_at(reader, object, "ptx")
                                                      : "kernel.ptx")};
    warn_of_slips(reader, object,
                  (const char *const[]){"ptx", "entry", "grid", "block", "cluster",
                                        "dynamic_shared_bytes", "registers_per_thread",
                                        "parameters", NULL});
    launch.entry = text_at(reader, object, "entry");
    read_sides(reader, object, "grid", launch.shape.grid);
    read_sides(reader, object, "block", launch.shape.block);
    if (json_object_get(object, "cluster"))
        read_sides(reader, object, "cluster", launch.shape.cluster);
    launch.shape.shared_bytes =
        (uint32_t)number_at(reader, object, "dynamic_shared_bytes", 0, 16 << 20);
    launch.shape.registers = (uint32_t)number_at(reader, object, "registers_per_thread", 0, 255);
    const json_t *parameters = array_at(reader, object, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        snprintf(reader->place + prefix, sizeof reader->place - prefix, "parameters[%zu]: ", i);
        APPEND(reader->arena, launch.arguments,
               read_argument(reader, json_array_get(parameters, i)));
    }
    APPEND(reader->arena, reader->file.launches, launch);
}

static void read_launches(void *context) {
    Reader *reader = context;
    const json_t *launches = json_object_get(reader->root, "launches")
                                 ? array_at(reader, reader->root, "launches")
                                 : NULL;
    if (!launches) read_launch(reader, reader->root);
    for (size_t i = 0; i < json_array_size(launches); i++) {
        snprintf(reader->place, sizeof reader->place, "launches[%zu]: ", i);
        read_launch(reader, json_array_get(launches, i));
    }
}

LaunchFile gs_launch_file_read(Arena *arena, const char *path) {
    Reader reader = {.arena = arena,
                     .path = path,
                     .root = gs_parse_json(arena, gs_read_text(arena, path, LARGEST_FILE), path)};
    const bool is_read = gs_arena_try(arena, arena->error, read_launches, &reader);
    json_decref(reader.root);
    if (!is_read) gs_reraise(arena);
    return reader.file;
}
