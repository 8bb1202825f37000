// A fuzz target gives any bytes to one parser, and to what comes after it. The answer does not
// matter, as long as it comes, with no crash and no leak.
#pragma once

#include "base/bits.h"

#include <gsim/gsim.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// In a folder of this process's own, which is removed when it ends. The path lasts.
const char *scratch_file(const char *name);
const char *file_with(const char *name, const void *data, size_t size);
FILE *nowhere(void);
// Times the trace for a moment on a small GPU, writes the reports, and closes it. NULL does
// nothing.
void time_briefly(gsim_trace *trace);
