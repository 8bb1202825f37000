// Accel-Sim's files: the same bytes as a kernel's trace, as a list and as a config.
#include "fuzz/fuzz.h"

#include <gsim/import.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gsim_error error;
    const char *kernel = file_with("kernel-1.traceg", data, size), *trace = scratch_file("trace");
    if (gsim_import_trace(kernel, trace, NULL, &error)) {
        gsim_trace *imported = gsim_trace_open(trace, &error);
        if (!imported) abort(); // what it writes, it must be able to read
        time_briefly(imported);
    }
    // Without a slash, no other file can be named.
    if (memchr(data, '/', size)) return 0;
    gsim_import_trace(file_with("kernelslist.g", data, size), trace, NULL, &error);
    gsim_import_config((const char *[]){kernel, NULL}, "/dev/null", NULL, &error);
    return 0;
}
