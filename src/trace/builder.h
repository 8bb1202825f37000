// Turns warps' instructions, as they were executed, into a program and paths through it.
#pragma once

#include <gsim/builder.h>

enum { MOST_BULK_ADDRESSES = 1 << 16 };

// The rest of its functions are public. Its failure so far, or NULL.
const gsim_error *gs_builder_failure(const gsim_builder *builder);
bool gs_builder_end_launch(gsim_builder *builder);
// Frees the builder, without opening the trace.
bool gs_builder_save(gsim_builder *builder, gsim_error *error);
