// Every entry point in the toolkit's headers, for those that no other file defines.
// This must not include those headers, whose declarations these do not match.

int gs_unsupported(const char *name);

#define ENTRY_POINT(name)                  \
    __attribute__((weak)) int name(void) { \
        return gs_unsupported(#name);      \
    }
#include "entry_points.def"
