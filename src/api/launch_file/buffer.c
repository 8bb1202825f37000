// The contents of a launch file's buffers, before and after its launches.
#include "api/launch_file/launch_file.h"

#include "base/output.h"
#include "exec/address_space.h"
#include "exec/number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

static uint8_t *element_at(const Buffer *buffer, uint64_t index) {
    return host_pointer(buffer->address + index * type_bytes(buffer->type));
}

static void fill_from_file(Arena *arena, const Buffer *buffer) {
    FILE *file = fopen(buffer->source, "rbe");
    if (!file) gs_raise(arena, GSIM_BAD_INPUT, "%s: %s", buffer->source, strerror(errno));
    const bool fits = fread(element_at(buffer, 0), type_bytes(buffer->type), buffer->count, file) ==
                          buffer->count &&
                      fgetc(file) == EOF;
    fclose(file);
    if (!fits)
        gs_raise(arena, GSIM_BAD_INPUT,
                 "%s: the buffer '%.100s' needs exactly %" PRIu64 " bytes from it", buffer->source,
                 buffer->name, buffer->count * type_bytes(buffer->type));
}

static uint64_t bits_of(double value, Type type) {
    return is_float(type) ? gs_narrow(value, type, MOD_RN) : (uint64_t)(int64_t)value;
}

void gs_buffer_fill(Arena *arena, const Buffer *buffer) {
    uint64_t fractions[256];
    if (buffer->fill == FILL_FILE) fill_from_file(arena, buffer);
    for (uint32_t i = 0; i < COUNT_OF(fractions); i++)
        fractions[i] = bits_of(i / 256.0 - 0.5, buffer->type);
    for (uint64_t i = 0;
         i < buffer->count && (buffer->fill == FILL_HASH || buffer->fill == FILL_LABEL); i++) {
        const uint32_t hash = ((uint32_t)i + buffer->seed) * 2654435761U;
        const uint64_t bits = buffer->fill == FILL_HASH
                                  ? fractions[hash >> 24]
                                  : bits_of(hash % buffer->bound, buffer->type);
        memcpy(element_at(buffer, i), &bits, type_bytes(buffer->type));
    }
}

void gs_buffer_save(Arena *arena, const Buffer *buffer) {
    Output output;
    if (!buffer->destination) return;
    if (!gs_output_open(&output, buffer->destination, arena->error)) gs_reraise(arena);
    fwrite(element_at(buffer, 0), type_bytes(buffer->type), buffer->count, output.file);
    if (!gs_output_commit(&output, arena->error)) gs_reraise(arena);
}

static double value_at(const Buffer *buffer, uint64_t index) {
    uint64_t bits = 0;
    memcpy(&bits, element_at(buffer, index), type_bytes(buffer->type));
    return is_float(buffer->type) ? gs_widen(bits, buffer->type)
                                  : (double)exact(bits, buffer->type);
}

void gs_buffer_check(Arena *arena, const Buffer *buffer) {
    const KnownValue *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = buffer->samples.count; i--;) {
        const KnownValue *sample = &buffer->samples.items[i];
        if (fabs(value_at(buffer, sample->index) - sample->value) <=
            buffer->absolute_tolerance + buffer->relative_tolerance * fabs(sample->value))
            continue;
        first = sample;
        count++;
    }
    if (first)
        gs_raise(arena, GSIM_FAILED,
                 "%u of the %u samples of '%.100s' differ: element %" PRIu64 " is %.9g, not %.9g",
                 count, buffer->samples.count, buffer->name, first->index,
                 value_at(buffer, first->index), first->value);
}
