// An output file that appears under its name only once it is whole.
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdio.h>

typedef struct Output {
    FILE *file;
    char path[PATH_MAX];
    char temporary[PATH_MAX + 32]; // empty for a pipe, a device or a file with no name, which is
                                   // written in place
} Output;

bool gs_output_open(Output *output, const char *path, gsim_error *error);
// Both close the file.
bool gs_output_commit(Output *output, gsim_error *error);
void gs_output_discard(Output *output);
