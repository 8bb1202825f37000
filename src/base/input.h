// A text file, read whole.
#pragma once

#include "base/arena.h"

// With a terminator, and without any byte-order mark. Raises if it cannot be read or is too large.
const char *gs_read_text(Arena *arena, const char *path, size_t most_bytes);
