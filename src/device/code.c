// Chooses the code of a library that runs, as the driver does: the cubin for the card, or else the
// PTX through ptxas. gsim's own executor of PTX comes last.
#include "device/code.h"

#include "sass/compile.h"

#include <stdlib.h>

uint32_t gs_ptx_target(const char *text) {
    for (const char *at = text; (at = strstr(at, ".target")); at++) {
        const char *name = at + strlen(".target") + strspn(at + strlen(".target"), " \t");
        if ((at == text || at[-1] == '\n') && strncmp(name, "sm_", 3) == 0)
            return (uint32_t)strtoul(name + 3, NULL, 10);
    }
    return 0;
}

bool gs_library_add_part(Library *library, const void *part, size_t size, gsim_error *error) {
    const uint32_t target = gs_is_cubin(part) ? 0 : gs_ptx_target(part);
    // libcudadevrt has PTX only for the newest GPU, which must not cost the program its other
    // units.
    if (target > NEWEST_ARCHITECTURE && library->parts.size) return true;
    library->ptx_target = max_u32(library->ptx_target, target);
    put_sized(&library->parts, part, size);
    put_bytes(&library->parts, "", 1);
    return !library->parts.failed || FAIL_NO_MEMORY(error);
}

// Empty after the last.
static ByteReader next_part(ByteReader *parts) {
    const ByteReader part = bytes_left(parts) ? get_sized(parts) : (ByteReader){0};
    if (part.at) get_span(parts, 1);
    return part;
}

static bool parse_ptx(Device *device, Library *library, gsim_error *error) {
    const char *origin = library->unpack ? library->ptx_origin : library->origin;
    snprintf(library->ptx_origin, sizeof library->ptx_origin, "the PTX of %s", library->origin);
    if (!library->parts.size)
        return FAIL(
            error, GSIM_BAD_INPUT,
            "%s has machine code but no PTX: build it with nvcc -arch=sm_90, or set CMake's "
            "CMAKE_CUDA_ARCHITECTURES to 90 (not 90-real), or give clang --cuda-include-ptx=all",
            library->origin);
    ByteReader parts = reader_of(library->parts.data, library->parts.size);
    for (ByteReader part; (part = next_part(&parts)).at;) {
        if (gs_is_cubin(part.at))
            return FAIL(error, GSIM_BAD_INPUT, "a part of %s has no PTX", library->origin);
        if (!gs_image_add(&library->image, origin, (const char *)part.at, error)) return false;
    }
    return gs_image_link(&library->image, library->runs_machine_code ? &library->cubin.image : NULL,
                         &device->machine.space, error);
}

bool gs_library_need_ptx(Device *device, Library *library, gsim_error *error) {
    if (library->has_parsed_ptx) return true;
    library->has_parsed_ptx = parse_ptx(device, library, error);
    if (!library->has_parsed_ptx) {
        const bool is_relocatable = library->image.is_relocatable;
        gs_image_free(&library->image, &device->machine.space);
        library->image.is_relocatable = is_relocatable;
    }
    return library->has_parsed_ptx;
}

typedef struct Choice {
    Device *device;
    Library *library;
    Arena arena;
} Choice;

static ByteReader compile(Choice *choice, uint32_t architecture) {
    VECTOR(ByteReader) list = {0};
    ByteReader parts = reader_of(choice->library->parts.data, choice->library->parts.size);
    for (ByteReader part; (part = next_part(&parts)).at;) APPEND(&choice->arena, list, part);
    return gs_compile(&choice->arena, list.items, list.count, architecture);
}

// Code that the card would refuse still runs, so that one build can be tried on several configs.
static ByteReader choose_machine_code(Choice *choice) {
    const Library *library = choice->library;
    const uint32_t card = (uint32_t)choice->device->config.gpu_compute_capability,
                   built_for = library->architecture;
    const ByteReader given = reader_of(library->machine_code.data, library->machine_code.size);
    const bool has_ptx = library->parts.size && library->ptx_target <= NEWEST_ARCHITECTURE;
    if (given.at && runs_on(built_for, card)) return given;
    if (has_ptx && library->ptx_target <= card) return compile(choice, card);
    if (given.at && is_known_architecture(built_for)) return given;
    if (has_ptx) return compile(choice, library->ptx_target);
    gs_raise(&choice->arena, GSIM_BAD_INPUT,
             "%s is built for sm_%u, and has neither machine code nor PTX that sm_%u can run: "
             "build it with nvcc -arch=sm_%u",
             library->origin, given.at ? built_for : library->ptx_target, card, card);
}

static void note_sources(void *context) {
    Library *library = context;
    ByteReader parts = reader_of(library->parts.data, library->parts.size);
    library->cubin.is_linked_from_parts = library->image.is_relocatable;
    for (ByteReader part; (part = next_part(&parts)).at;)
        if (!gs_is_cubin(part.at) && library->ptx_target <= library->cubin.architecture)
            APPEND(&library->cubin.image.arena, library->cubin.ptx, part);
}

static void load_machine_code(void *context) {
    Choice *choice = context;
    Library *library = choice->library;
    const ByteReader file = choose_machine_code(choice);
    gs_require_disassembler(&choice->arena);
    if (!gs_cubin_read(&library->cubin, library->origin, file, choice->arena.error))
        gs_reraise(&choice->arena);
    if (!is_known_architecture(library->cubin.architecture))
        gs_raise(&choice->arena, GSIM_BAD_INPUT,
                 "the machine code of %s is for sm_%u, which gsim cannot run", library->origin,
                 library->cubin.architecture);
    if (!gs_cubin_link(&library->cubin, &choice->device->machine.space, choice->arena.error))
        gs_reraise(&choice->arena);
    if (!gs_arena_try(&library->cubin.image.arena, choice->arena.error, note_sources, library))
        gs_reraise(&choice->arena);
}

// Where the PTX runs, any cubin beside it still says how many registers its kernels have.
static Status read_for_registers(Device *device, Library *library, gsim_error *error) {
    const ByteReader file = reader_of(library->machine_code.data, library->machine_code.size);
    gs_cubin_free(&library->cubin, &device->machine.space);
    if (!bytes_left(&file) || gs_cubin_read(&library->cubin, library->origin, file, error))
        return STATUS_OK;
    gs_cubin_free(&library->cubin, &device->machine.space);
    return lacked_memory(error) ? STATUS_NO_MEMORY : STATUS_OK;
}

Status gs_library_choose_code(Device *device, Library *library, gsim_error *error) {
    const gsim_code wanted = device->settings.code;
    Choice choice = {device, library, .arena = {0}};
    gsim_error why = {0};
    library->runs_machine_code =
        wanted != GSIM_CODE_PTX && gs_arena_try(&choice.arena, &why, load_machine_code, &choice);
    gs_arena_free(&choice.arena);
    if (lacked_memory(&why)) return *error = why, STATUS_NO_MEMORY;
    if (!library->runs_machine_code) TRY(read_for_registers(device, library, error));
    gs_bytes_free(&library->machine_code);
    if (library->runs_machine_code) return STATUS_OK;
    if (why.status && (wanted != GSIM_CODE_ANY || !library->parts.size))
        return *error = why, library->parts.size ? STATUS_BAD_PTX : STATUS_NO_PTX;
    if (why.status && !(library->why_not_machine_code = strdup(why.message)))
        return (void)FAIL_NO_MEMORY(error), STATUS_NO_MEMORY;
    return gs_library_need_ptx(device, library, error) ? STATUS_OK
           : library->parts.size                       ? STATUS_BAD_PTX
                                                       : STATUS_NO_PTX;
}
