// A trace. plain_pieces.c takes its compression and its checksums out of the way.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gsim_error error;
    gsim_trace *trace = gsim_trace_open(file_with("trace", data, size), &error);
    if (trace) {
        gsim_trace_print_info(trace, nowhere());
        gsim_trace_dump(trace, 2, nowhere(), &error);
    }
    time_briefly(trace);
    return 0;
}
