// The calls that nvcc puts in a program's start-up, and those that load device code later.
#include "cuda/runtime/runtime.h"

#include "device/kernel.h"

#include <dlfcn.h>

// These are not the program's own calls: they set no error, and cost no time.
static Device *begin(void) {
    Device *device = NULL;
    if (!gs_call_begin(&device, DESPITE_FAULT | WITHOUT_CHIP)) device->is_charged = true;
    return device;
}

static void register_variable(Variable variable) {
    Device *device = begin();
    gs_call_end(device, device ? gs_library_bind_variable(device, variable) : STATUS_OK);
}

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc chose these names

Library *__cudaRegisterFatBinary(void *wrapper) {
    Dl_info owner = {0};
    dladdr(wrapper, &owner);
    const char *origin = owner.dli_fname ? basename(owner.dli_fname) : "the program";
    Device *device = begin();
    Library *library =
        device ? gs_library_create(device, wrapper, gs_unpack_container, origin) : NULL;
    gs_call_end(device, library ? STATUS_OK : STATUS_NO_MEMORY);
    return library;
}

void __cudaRegisterFatBinaryEnd(Library *library) {
    (void)library;
}

void __cudaUnregisterFatBinary(Library *library) {
    Device *device = begin();
    if (device) gs_library_close(device, library);
    gs_call_end(device, STATUS_OK);
}

void __cudaRegisterFunction(Library *library, const char *host_function, char *device_function,
                            const char *name) {
    (void)device_function;
    Device *device = begin();
    gs_call_end(device,
                device ? gs_library_bind_kernel(device, library, name, host_function) : STATUS_OK);
}

void __cudaRegisterVar(Library *library, char *host_variable, char *device_address,
                       const char *name) {
    (void)device_address;
    register_variable((Variable){library, name, host_variable, false});
}

void __cudaRegisterManagedVar(Library *library, void **host_pointer, char *device_address,
                              const char *name) {
    (void)device_address;
    register_variable((Variable){library, name, (void *)host_pointer, true});
}

// Called before the host first uses a managed variable.
char __cudaInitModule(Library *library) {
    Device *device = begin();
    const bool is_loaded = device && library && !gs_library_load(device, library);
    gs_call_end(device, STATUS_OK);
    if (is_loaded || !device || !library) return (char)is_loaded;
    // A warning belongs to the run, which this call begins.
    if (!gs_call_begin(&device, DESPITE_FAULT)) gs_device_warn(device, "%s", library->failure);
    gs_call_end(device, STATUS_OK);
    return false;
}

int __cudaGetKernel(LoadedKernel **kernel, const void *host_function) {
    Device *device = begin();
    return gs_runtime_result(gs_call_end(
        device, device ? gs_kernel_find(device, kernel, host_function) : STATUS_NO_DEVICE));
}

// NOLINTEND(bugprone-reserved-identifier)

// clang-format off
RUNTIME_WITH(DESPITE_FAULT, cudaGetKernel, gs_kernel_find(device, kernel, host_function), LoadedKernel **kernel, const void *host_function)
RUNTIME_WITH(DESPITE_FAULT, cudaGetFuncBySymbol, gs_kernel_find(device, kernel, host_function), LoadedKernel **kernel, const void *host_function)
RUNTIME(cudaGetSymbolAddress, address ? gs_symbol_find(device, address, NULL, symbol) : STATUS_BAD_VALUE, uint64_t *address, const void *symbol)
RUNTIME(cudaGetSymbolSize, size ? gs_symbol_find(device, NULL, size, symbol) : STATUS_BAD_VALUE, size_t *size, const void *symbol)

// The options that follow these arguments only steer a compiler to machine code.
RUNTIME(cudaLibraryLoadData, gs_library_open(device, library, code, gs_unpack_container, "a module"), Library **library, const void *code)
RUNTIME(cudaLibraryLoadFromFile, gs_library_open_file(device, library, path, gs_unpack_container), Library **library, const char *path)
RUNTIME_WITH(DESPITE_FAULT, cudaLibraryUnload, gs_library_close(device, library), Library *library)
RUNTIME(cudaLibraryGetKernel, gs_library_kernel(device, kernel, library, name), LoadedKernel **kernel, Library *library, const char *name)
RUNTIME(cudaLibraryGetGlobal, gs_library_variable(device, address, size, library, name), uint64_t *address, size_t *size, Library *library, const char *name)
RUNTIME(cudaLibraryGetManaged, gs_library_variable(device, address, size, library, name), uint64_t *address, size_t *size, Library *library, const char *name)
// clang-format on
