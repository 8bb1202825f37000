#include "device/library.h"

#include "device/code.h"
#include "device/wait.h"

#include <search.h>

Library *gs_library_create(Device *device, const void *source, Unpack unpack, const char *origin) {
    Library *library = gs_handle_create(&device->handles, HANDLE_LIBRARY, sizeof *library);
    if (!library || !gs_list_add(&device->libraries, library)) return NULL;
    library->source = source;
    library->unpack = unpack;
    snprintf(library->origin, sizeof library->origin, "%s", origin);
    return library;
}

static void point_managed_variables(Library *library) {
    for (size_t i = 0; i < list_count(&library->variables); i++) {
        const Variable *variable = list_at(&library->variables, i);
        const Symbol *symbol =
            variable->is_managed ? gs_image_find(image_of(library), NULL, gs_slice(variable->name))
                                 : NULL;
        if (symbol && symbol->variable)
            *(void **)variable->host_address = host_pointer(symbol->variable->address);
    }
}

static Status read_code(Device *device, Library *library, gsim_error *error) {
    REQUIRE(library->unpack
                ? library->unpack(library, (uint32_t)device->config.gpu_compute_capability, error)
                : gs_library_add_part(library, library->source, strlen(library->source), error),
            STATUS_BAD_PTX);
    return gs_library_choose_code(device, library, error);
}

Status gs_library_load(Device *device, Library *library) {
    if (!library->is_loaded) {
        gsim_error error;
        library->is_loaded = true;
        errno = 0;
        library->failure_code = read_code(device, library, &error);
        if (!library->failure_code) return point_managed_variables(library), STATUS_OK;
        library->failure = strdup(error.message);
        library->failure_status = error.status;
        if (lacked_memory(&error) || !library->failure)
            library->failure_code = break_device(device, &OUT_OF_MEMORY);
    }
    return library->failure_code;
}

static Status open_library(Device *device, Library **opened, Library *library) {
    REQUIRE(library, STATUS_NO_MEMORY);
    const Status failure = gs_library_load(device, library);
    library->source = NULL;
    if (!failure) return *opened = library, STATUS_OK;
    gs_device_warn(device, "%s", library->failure);
    gs_library_free(device, library);
    return failure;
}

Status gs_library_open(Device *device, Library **opened, const void *source, Unpack unpack,
                       const char *origin) {
    REQUIRE(source && opened, STATUS_BAD_VALUE);
    return open_library(device, opened, gs_library_create(device, source, unpack, origin));
}

Status gs_read_code_file(Bytes *contents, const char *path) {
    FILE *file = path ? fopen(path, "rbe") : NULL;
    REQUIRE(file, STATUS_NO_FILE);
    char buffer[BUFSIZ];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, file));)
        put_bytes(contents, buffer, size);
    fclose(file);
    put_bytes(contents, "", 1);
    return contents->failed ? STATUS_NO_MEMORY : STATUS_OK;
}

Status gs_library_open_file(Device *device, Library **opened, const char *path, Unpack unpack) {
    Bytes contents = {0};
    Status status = opened ? gs_read_code_file(&contents, path) : STATUS_BAD_VALUE;
    Library *library = status ? NULL : gs_library_create(device, contents.data, unpack, path);
    if (library) library->source_size = contents.size;
    if (!status) status = open_library(device, opened, library);
    gs_bytes_free(&contents);
    return status;
}

static void unload(Device *device, Library *library) {
    for (size_t i = 0; i < list_count(&library->kernels); i++) {
        LoadedKernel *kernel = list_at(&library->kernels, i);
        gs_arena_free(&kernel->code.arena);
        gs_arena_free(&kernel->as_ptx.arena);
        gs_arena_free(&kernel->lowered.arena);
        *kernel = (LoadedKernel){library, kernel->name, kernel->host_function,
                                 .was_chosen = kernel->was_chosen};
    }
    gs_image_free(&library->image, &device->machine.space);
    gs_cubin_free(&library->cubin, &device->machine.space);
    gs_bytes_free(&library->machine_code);
    gs_bytes_free(&library->parts);
    free(library->failure);
    free(library->why_not_machine_code);
    library->failure = library->why_not_machine_code = NULL;
    library->is_loaded = library->runs_machine_code = library->has_parsed_ptx = false;
}

static void keep(void *kernel) {
    (void)kernel;
}

void gs_library_free(Device *device, Library *library) {
    Handles *handles = &device->handles;
    unload(device, library);
    tdestroy(library->kernels_by_name, keep);
    for (size_t i = 0; i < list_count(&library->kernels); i++) {
        LoadedKernel *kernel = list_at(&library->kernels, i);
        if (gs_handle_find(handles, HANDLE_KERNEL, kernel->host_function) == kernel)
            gs_handle_unbind(handles, HANDLE_KERNEL, kernel->host_function);
        free(kernel->name);
        gs_handle_destroy(handles, HANDLE_KERNEL, kernel);
    }
    for (size_t i = 0; i < list_count(&library->variables); i++) {
        Variable *variable = list_at(&library->variables, i);
        gs_handle_unbind(handles, HANDLE_VARIABLE, variable->host_address);
        free(variable);
    }
    gs_bytes_free(&library->kernels);
    gs_bytes_free(&library->variables);
    gs_list_remove(&device->libraries, library);
    gs_handle_destroy(handles, HANDLE_LIBRARY, library);
}

Status gs_library_close(Device *device, Library *library) {
    TRY(gs_wait_until_idle(device));
    REQUIRE(find_handle(device, HANDLE_LIBRARY, library), STATUS_BAD_HANDLE);
    gs_library_free(device, library);
    return STATUS_OK;
}

// The host keeps pointers to managed variables, so their libraries stay, as do those with no source
// left.
void gs_libraries_unload(Device *device) {
    for (size_t i = 0; i < list_count(&device->libraries); i++) {
        Library *library = list_at(&device->libraries, i);
        if (library->source && !library->has_managed_variables) unload(device, library);
    }
}

static int by_name(const void *first, const void *second) {
    return strcmp(((const LoadedKernel *)first)->name, ((const LoadedKernel *)second)->name);
}

LoadedKernel *gs_library_add_kernel(Device *device, Library *library, const char *name) {
    LoadedKernel *kernel = gs_handle_create(&device->handles, HANDLE_KERNEL, sizeof *kernel);
    if (kernel) *kernel = (LoadedKernel){.library = library, .name = strdup(name)};
    return kernel && kernel->name && gs_list_add(&library->kernels, kernel) &&
                   tsearch(kernel, &library->kernels_by_name, by_name)
               ? kernel
               : NULL;
}

static LoadedKernel *name_kernel(Device *device, Library *library, const char *name) {
    LoadedKernel **known =
        tfind(&(LoadedKernel){.name = (char *)name}, &library->kernels_by_name, by_name);
    return known ? *known : gs_library_add_kernel(device, library, name);
}

Status gs_library_kernel(Device *device, LoadedKernel **kernel, Library *library,
                         const char *name) {
    REQUIRE(find_handle(device, HANDLE_LIBRARY, library), STATUS_BAD_HANDLE);
    REQUIRE(name && kernel, STATUS_BAD_VALUE);
    const Symbol *symbol = gs_image_find(image_of(library), NULL, gs_slice(name));
    REQUIRE(symbol && symbol->function && symbol->function->is_kernel, STATUS_NO_SUCH_NAME);
    *kernel = name_kernel(device, library, name);
    return *kernel ? STATUS_OK : STATUS_NO_MEMORY;
}

Status gs_library_bind_kernel(Device *device, Library *library, const char *name,
                              const void *host_function) {
    LoadedKernel *kernel = library ? name_kernel(device, library, name) : NULL;
    REQUIRE(kernel, STATUS_NO_MEMORY);
    kernel->host_function = host_function;
    return gs_handle_bind(&device->handles, HANDLE_KERNEL, host_function, kernel)
               ? STATUS_OK
               : STATUS_NO_MEMORY;
}

Status gs_library_bind_variable(Device *device, Variable variable) {
    Variable *kept = variable.library ? malloc(sizeof *kept) : NULL;
    REQUIRE(kept, STATUS_NO_MEMORY);
    *kept = variable;
    variable.library->has_managed_variables |= variable.is_managed;
    if (!gs_list_add(&variable.library->variables, kept)) return free(kept), STATUS_NO_MEMORY;
    return gs_handle_bind(&device->handles, HANDLE_VARIABLE, variable.host_address, kept)
               ? STATUS_OK
               : STATUS_NO_MEMORY;
}

Status gs_library_variable(Device *device, uint64_t *address, size_t *size, Library *library,
                           const char *name) {
    REQUIRE(find_handle(device, HANDLE_LIBRARY, library) && name, STATUS_BAD_HANDLE);
    if (gs_library_load(device, library))
        return gs_device_warn(device, "%s", library->failure), library->failure_code;
    const Symbol *symbol = gs_image_find(image_of(library), NULL, gs_slice(name));
    REQUIRE(symbol && symbol->variable && symbol->variable->address, STATUS_NO_SUCH_NAME);
    library->has_managed_variables |= symbol->variable->is_managed;
    if (address) *address = symbol->variable->address;
    if (size) *size = symbol->variable->size;
    return STATUS_OK;
}

Status gs_symbol_find(Device *device, uint64_t *address, size_t *size, const void *symbol) {
    const Variable *variable = find_handle(device, HANDLE_VARIABLE, symbol);
    if (variable)
        return gs_library_variable(device, address, size, variable->library, variable->name);
    // The host knows a managed variable by its device address.
    const Allocation *allocation = gs_space_find(&device->machine.space, address_of(symbol), 1);
    REQUIRE(allocation && allocation->kind == ALLOCATION_VARIABLE &&
                allocation->address == address_of(symbol),
            STATUS_BAD_SYMBOL);
    if (address) *address = allocation->address;
    if (size) *size = allocation->size;
    return STATUS_OK;
}
