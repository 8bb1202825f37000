#include "cuda/library.h"

#include "cuda/fatbin.h"

// What nvcc registers. Version 2 is an image that was linked from separately compiled units.
typedef struct Wrapper {
    char magic[4];
    uint32_t version;
    const void *fatbin;
    const void *const *units; // ends in NULL
} Wrapper;

static Bytes libraries;

Library *gs_library_create(const void *source, const char *origin) {
    Library *library = gs_handle_create(HANDLE_LIBRARY, sizeof *library);
    if (!library || !gs_list_add(&libraries, library)) return NULL;
    library->source = source;
    snprintf(library->origin, sizeof library->origin, "the PTX of %s", origin);
    return library;
}

static bool add_fatbin(Library *library, const void *fatbin, bool takes_cubin, gsim_error *error) {
    DeviceCode code;
    const bool added = gs_fatbin_read(fatbin, &code, error) &&
                       (!code.ptx.size || gs_image_add(&library->image, library->origin,
                                                       (const char *)code.ptx.data, error));
    gs_bytes_free(&code.ptx);
    if (!takes_cubin) gs_bytes_free(&code.cubin);
    if (takes_cubin)
        library->cubin = code.cubin, library->cubin_architecture = code.cubin_architecture;
    return added;
}

static bool add_source(Library *library, gsim_error *error) {
    const Wrapper *wrapper = library->source;
    if (gs_is_cubin(library->source)) return true;
    if (gs_is_fatbin(library->source)) return add_fatbin(library, library->source, true, error);
    if (strncmp(library->source, "\xB1\x43\x62\x46", sizeof wrapper->magic) != 0)
        return gs_image_add(&library->image, library->origin, library->source, error);
    library->image.is_relocatable = wrapper->version == 2;
    bool added = add_fatbin(library, wrapper->fatbin, true, error);
    for (size_t i = 0; added && wrapper->version == 2 && wrapper->units && wrapper->units[i]; i++)
        added = add_fatbin(library, wrapper->units[i], false, error);
    return added;
}

static void point_managed_variables(Library *library) {
    for (size_t i = 0; i < list_count(&library->variables); i++) {
        const Variable *variable = list_at(&library->variables, i);
        const Symbol *symbol = variable->is_managed
                                   ? gs_image_find(&library->image, NULL, gs_slice(variable->name))
                                   : NULL;
        if (symbol && symbol->variable)
            *(void **)variable->host_address = host_pointer(symbol->variable->address);
    }
}

static cudaError_t read_code(Library *library, gsim_error *error) {
    if (!add_source(library, error)) return cudaErrorInvalidPtx;
    if (library->image.arena.chunks)
        return gs_image_link(&library->image, &gs_session.device.space, error)
                   ? cudaSuccess
                   : cudaErrorInvalidPtx;
    gs_error_set(
        error, GSIM_BAD_INPUT,
        "%s has machine code but no PTX, which is what gsim runs: build it with nvcc -arch=sm_90",
        library->origin + strlen("the PTX of "));
    return cudaErrorNoKernelImageForDevice;
}

cudaError_t gs_library_load(Library *library) {
    if (!library->is_loaded) {
        gsim_error error;
        library->is_loaded = true;
        library->failure_code = read_code(library, &error);
        if (library->failure_code)
            library->failure = strdup(error.message), library->failure_status = error.status;
        else
            point_managed_variables(library);
    }
    return gs_fail(library->failure_code);
}

cudaError_t gs_library_open(const void *source, const char *origin, Library **opened) {
    REQUIRE(source && opened, cudaErrorInvalidValue);
    Library *library = gs_library_create(source, origin);
    REQUIRE(library, cudaErrorMemoryAllocation);
    const cudaError_t failure = gs_library_load(library);
    library->source = NULL;
    if (!failure) return *opened = library, cudaSuccess;
    gs_warn("%s", library->failure);
    gs_library_destroy(library);
    return failure;
}

cudaError_t gs_library_open_file(const char *path, Library **opened) {
    FILE *file = path ? fopen(path, "rbe") : NULL;
    REQUIRE(file, cudaErrorFileNotFound);
    Bytes contents = {0};
    char buffer[BUFSIZ];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, file));)
        put_bytes(&contents, buffer, size);
    fclose(file);
    put_bytes(&contents, "", 1);
    const cudaError_t result = contents.failed ? gs_fail(cudaErrorMemoryAllocation)
                                               : gs_library_open(contents.data, path, opened);
    gs_bytes_free(&contents);
    return result;
}

static void unload(Library *library) {
    for (size_t i = 0; i < list_count(&library->kernels); i++) {
        Kernel *kernel = list_at(&library->kernels, i);
        gs_arena_free(&kernel->code.arena);
        gs_arena_free(&kernel->lowered.arena);
        *kernel = (Kernel){library,
                           kernel->name,
                           kernel->host_function,
                           .dynamic_shared_limit = -1,
                           .carve_out = -1,
                           .trace_number = NOT_FOUND,
                           .was_chosen = kernel->was_chosen};
    }
    gs_image_free(&library->image, &gs_session.device.space);
    gs_bytes_free(&library->cubin);
    free(library->failure);
    library->failure = NULL;
    library->is_loaded = false;
}

void gs_library_destroy(Library *library) {
    unload(library);
    for (size_t i = 0; i < list_count(&library->kernels); i++) {
        Kernel *kernel = list_at(&library->kernels, i);
        if (gs_handle_find(HANDLE_KERNEL, kernel->host_function) == kernel)
            gs_handle_unbind(HANDLE_KERNEL, kernel->host_function);
        free(kernel->name);
        gs_handle_destroy(HANDLE_KERNEL, kernel);
    }
    for (size_t i = 0; i < list_count(&library->variables); i++) {
        Variable *variable = list_at(&library->variables, i);
        gs_handle_unbind(HANDLE_VARIABLE, variable->host_address);
        free(variable);
    }
    gs_bytes_free(&library->kernels);
    gs_bytes_free(&library->variables);
    gs_list_remove(&libraries, library);
    gs_handle_destroy(HANDLE_LIBRARY, library);
}

static bool has_managed_variables(const Library *library) {
    for (size_t i = 0; i < list_count(&library->variables); i++)
        if (((const Variable *)list_at(&library->variables, i))->is_managed) return true;
    return false;
}

// The host keeps pointers to managed variables, so their libraries stay, as do those with no source
// left.
void gs_libraries_unload(void) {
    for (size_t i = 0; i < list_count(&libraries); i++) {
        Library *library = list_at(&libraries, i);
        if (library->source && !has_managed_variables(library)) unload(library);
    }
}

cudaError_t gs_library_variable(Library *library, const char *name, uint64_t *address,
                                size_t *size) {
    REQUIRE(gs_handle_find(HANDLE_LIBRARY, library) && name, cudaErrorInvalidResourceHandle);
    TRY(gs_library_load(library));
    const Symbol *symbol = gs_image_find(&library->image, NULL, gs_slice(name));
    REQUIRE(symbol && symbol->variable && symbol->variable->address, cudaErrorSymbolNotFound);
    if (address) *address = symbol->variable->address;
    if (size) *size = symbol->variable->size;
    return cudaSuccess;
}

Kernel *gs_library_name_kernel(Library *library, const char *name) {
    for (size_t i = 0; i < list_count(&library->kernels); i++)
        if (strcmp(((Kernel *)list_at(&library->kernels, i))->name, name) == 0)
            return list_at(&library->kernels, i);
    Kernel *kernel = gs_handle_create(HANDLE_KERNEL, sizeof *kernel);
    if (kernel)
        *kernel = (Kernel){library, strdup(name), .dynamic_shared_limit = -1, .carve_out = -1,
                           .trace_number = NOT_FOUND};
    return kernel && kernel->name && gs_list_add(&library->kernels, kernel) ? kernel : NULL;
}

cudaError_t gs_library_kernel(Library *library, const char *name, Kernel **kernel) {
    REQUIRE(gs_handle_find(HANDLE_LIBRARY, library), cudaErrorInvalidResourceHandle);
    REQUIRE(name && kernel, cudaErrorInvalidValue);
    const Symbol *symbol = gs_image_find(&library->image, NULL, gs_slice(name));
    REQUIRE(symbol && symbol->function && symbol->function->is_kernel, cudaErrorSymbolNotFound);
    *kernel = gs_library_name_kernel(library, name);
    return gs_fail(*kernel ? cudaSuccess : cudaErrorMemoryAllocation);
}
