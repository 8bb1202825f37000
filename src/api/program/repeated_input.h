// A program's standard input, given to two runs of it in turn. A file is wound back.
// Anything else is passed on through a pipe as it comes, and kept, since it may never end.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <poll.h>
#include <sys/types.h>

typedef struct RepeatedInput {
    int source;
    off_t start; // in a file; negative for a stream
    Bytes kept;
    size_t given; // to this run
    bool has_ended;
    int ends[2]; // of this run's pipe
} RepeatedInput;

RepeatedInput gs_input_create(int source);
// Begins a run, and gives the descriptor for its standard input.
bool gs_input_rewind(RepeatedInput *input, int *descriptor, gsim_error *error);
// What to wait for. Once that is ready, gs_input_pass_on does not block.
struct pollfd gs_input_awaited(RepeatedInput *input);
bool gs_input_pass_on(RepeatedInput *input, gsim_error *error);
void gs_input_free(RepeatedInput *input);
