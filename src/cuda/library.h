// Device code that the program has loaded, and its kernels. Each step, from parsing to lowering,
// waits until something needs it.
#pragma once

#include "cuda/session.h"
#include "lower/lower.h"

typedef struct Library {
    const void *source; // PTX text, a fatbin, or nvcc's wrapper of one
    char origin[256];
    bool is_loaded;
    char *failure; // why it cannot be used
    gsim_status failure_status;
    cudaError_t failure_code;
    Image image;
    Bytes cubin;
    uint32_t cubin_architecture;
    Bytes kernels, variables; // lists
} Library;

typedef struct Kernel {
    Library *library;
    char *name;
    const void *host_function;
    const Function *function; // NULL until it is decoded
    Code code;
    uint32_t registers;
    int dynamic_shared_limit; // or -1 if the program has not set it
    int carve_out;
    uint32_t required_cluster[3];
    bool allows_large_clusters;

    Lowered lowered;
    uint32_t trace_number; // NOT_FOUND until it is first recorded
    bool was_chosen;
} Kernel;

typedef struct Variable {
    Library *library;
    const char *name;
    void *host_address;
    bool is_managed; // if so, the host has a pointer at that address
} Variable;

// NULL when out of memory. The source must last until the library is loaded.
Library *gs_library_create(const void *source, const char *origin);
// Loads it at once, so that the source need not last. On failure says why.
cudaError_t gs_library_open(const void *source, const char *origin, Library **opened);
cudaError_t gs_library_open_file(const char *path, Library **opened);
cudaError_t gs_library_load(Library *library);
void gs_library_destroy(Library *library);
// After a reset of the device, each is loaded again when it is next needed.
void gs_libraries_unload(void);
cudaError_t gs_library_variable(Library *library, const char *name, uint64_t *address,
                                size_t *size);
// Finds the kernel or adds it, without looking at the code. NULL when out of memory.
Kernel *gs_library_name_kernel(Library *library, const char *name);
cudaError_t gs_library_kernel(Library *library, const char *name, Kernel **kernel);

// kernel.c. `handle` is a Kernel, or the host's function for one. `error` may be NULL.
cudaError_t gs_kernel_prepare(const void *handle, Kernel **kernel, gsim_error *error);
uint32_t gs_kernel_dynamic_shared_limit(const Kernel *kernel);

// registration.c
cudaError_t gs_symbol_find(const void *symbol, uint64_t *address, size_t *size);
