// What the entry points of both APIs have in common: the process's one device, and a call's way in
// and out of it.
#pragma once

#include "device/stream.h"

#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>

enum { REPORTED_VERSION = 13000 };

typedef enum CallFlags {
    DESPITE_FAULT = 1,  // it does not just return a kernel's fault
    PER_THREAD = 2,     // stream 0 is the thread's own, as with nvcc --default-stream per-thread
    WITHOUT_CHIP = 4,   // it is made before main, and so must start no thread
    UNSAFE = 8,         // during a capture, as the capture's mode decides
    WAITS_FOR_ALL = 16, // which no capture allows

} CallFlags;

// Sets the device, which is NULL if this process can have none. End the call in any case.
Status gs_call_begin(Device **device, CallFlags flags);
Status gs_call_end(Device *device, Status status);

// Defines `function` under exactly that symbol, whatever the toolkit's headers declare or make of
// the name. `call` may use `device`, and gives a Status, which `report` turns into the API's
// result.
#define ENTRY(function, symbol, report, flags, call, ...)             \
    int function(__VA_ARGS__) __asm__(symbol);                        \
    int function(__VA_ARGS__) {                                       \
        Device *device = NULL;                                        \
        const Status barred = gs_call_begin(&device, flags);          \
        return report(gs_call_end(device, barred ? barred : (call))); \
    }

// These two are for outside a call. The first lists a library's function as a launch that failed.
void gs_refuse_call(const char *name, const char *reason);
void gs_warn_if_in_use(const char *text);

// nvtx.c: as DeviceHooks.list_ranges.
void gs_list_ranges(Bytes *names);

CaptureMode *gs_thread_capture_mode(void);

// The contexts that the calling thread has pushed.
enum { DEEPEST_CONTEXT = 64 };
typedef struct ContextStack {
    void *stack[DEEPEST_CONTEXT];
    uint32_t depth;
    bool was_set;
} ContextStack;
extern _Thread_local ContextStack gs_contexts;

// NULL for the primary one, unless the thread has named it.
static inline void *thread_context(void) {
    return gs_contexts.depth ? gs_contexts.stack[gs_contexts.depth - 1] : NULL;
}

// Within a call. NULL if there is no such stream.
Stream *gs_stream_named(Device *device, cudaStream_t handle);
#define STREAM(handle) gs_stream_named(device, handle)
// A stream that the program has made, as against the default ones.
#define OWN_STREAM(handle) ((Stream *)find_handle(device, HANDLE_STREAM, handle))
// For a question about a device, of which there is one.
#define OF_DEVICE(ordinal, call) ((ordinal) ? STATUS_BAD_ORDINAL : (call))

// errors.c. The runtime keeps a thread's last error, and the driver lacks some of its codes.
int gs_runtime_result(Status status);
int gs_driver_result(Status status);
Status *gs_last_error(void);

// entry_points.c: the newest version of a function that a program of that CUDA version knows.
Status gs_find_entry(const char *name, void **entry, int version, bool is_per_thread, int *outcome);

// containers.c: for fatbins, cubins and nvcc's wrappers, as well as PTX.
struct Library;
bool gs_unpack_container(struct Library *library, uint32_t architecture, gsim_error *error);
// What cuLinkComplete gives is this, then each piece of PTX with its closing 0, and then another 0.
#define LINKED_MAGIC "\x7Fgsim linked code\n"

// properties.c
extern const char gs_device_uuid[];
Status gs_device_name(const Device *device, char *text, int size);
Status gs_device_attribute(Device *device, int *value, int attribute);
// A cudaDeviceProp, whose layout changed in CUDA 13.
Status gs_device_properties(Device *device, char *out, bool is_version_12);
Status gs_give_text(char *out, int size, const char *text);
#define PCI_BUS_ID "0000:01:00.0"
Status gs_priority_range(int *least, int *greatest);
