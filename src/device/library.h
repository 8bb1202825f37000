// Device code that the program has loaded, and its kernels. Each step, from parsing to lowering,
// waits until something needs it.
#pragma once

#include "device/state.h"
#include "sass/machine.h"

typedef struct Library Library;

// Finds the code in a source that is not plain PTX: it adds the parts, and sets the machine code
// that suits a card of this architecture best.
typedef bool (*Unpack)(Library *library, uint32_t architecture, gsim_error *error);

struct Library {
    const void *source;
    size_t source_size;                  // of a file, with the 0 after it; otherwise 0
    Unpack unpack;                       // or NULL for PTX text
    char origin[1024], ptx_origin[1040]; // for messages
    bool is_loaded;
    char *failure; // why it cannot be used
    gsim_status failure_status;
    Status failure_code;

    // As it is unpacked.
    Bytes machine_code, parts;
    uint32_t architecture, ptx_target; // of those

    Cubin cubin;
    Image image; // of the PTX, once something needs that
    bool runs_machine_code, has_parsed_ptx;
    char *why_not_machine_code; // or NULL

    Bytes kernels, variables; // lists
    void *kernels_by_name;    // a tree
    bool has_managed_variables;
};

// The one that has its kernels and variables.
static inline const Image *image_of(const Library *library) {
    return library->runs_machine_code ? &library->cubin.image : &library->image;
}

// A copy of PTX, or of a cubin that has yet to be linked. A 0 follows the text of PTX.
bool gs_library_add_part(Library *library, const void *part, size_t size, gsim_error *error);

// What the program has set for a kernel. All zeroes is nothing.
typedef struct KernelSettings {
    bool has_shared_limit, has_carve_out, allows_large_clusters;
    uint32_t dynamic_shared_limit, carve_out, required_cluster[3];
    CachePreference cache_preference;
} KernelSettings;

struct LoadedKernel {
    Library *library;
    char *name;
    const void *host_function;
    bool was_chosen;
    KernelSettings settings;

    const Function *function; // NULL until it is decoded
    Code code, as_ptx;        // the second only to compare with
    uint32_t registers;       // counted on decoding, unless they have been given

    bool is_lowered;
    Lowered lowered;
    uint32_t trace_number;
};

typedef struct Variable {
    Library *library;
    const char *name;
    void *host_address;
    bool is_managed; // if so, the host has a pointer at that address
} Variable;

// NULL when out of memory. The source must last until the library is loaded.
Library *gs_library_create(Device *device, const void *source, Unpack unpack, const char *origin);
Status gs_library_load(Device *device, Library *library);
// Loads it at once, so that the source need not last. On failure warns why.
Status gs_library_open(Device *device, Library **opened, const void *source, Unpack unpack,
                       const char *origin);
// With a 0 after it.
Status gs_read_code_file(Bytes *contents, const char *path);
Status gs_library_open_file(Device *device, Library **opened, const char *path, Unpack unpack);
// Waits for the device first.
Status gs_library_close(Device *device, Library *library);
void gs_library_free(Device *device, Library *library);
// After a reset of the device, each is loaded again when it is next needed.
void gs_libraries_unload(Device *device);

// Without looking at the code. NULL when out of memory.
LoadedKernel *gs_library_add_kernel(Device *device, Library *library, const char *name);
Status gs_library_kernel(Device *device, LoadedKernel **kernel, Library *library, const char *name);
// From then on the host's function, or variable, is a handle for the device's.
Status gs_library_bind_kernel(Device *device, Library *library, const char *name,
                              const void *host_function);
Status gs_library_bind_variable(Device *device, Variable variable);
// `address` and `size` may be NULL.
Status gs_library_variable(Device *device, uint64_t *address, size_t *size, Library *library,
                           const char *name);
Status gs_symbol_find(Device *device, uint64_t *address, size_t *size, const void *symbol);
