#include "base/demangle.h"

#include <stddef.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI chose this name
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

char *gs_demangle(const char *name) {
    enum { NO_MEMORY = -1 };
    int status = 0;
    char *demangled =
        strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    return demangled || status == NO_MEMORY ? demangled : strdup(name);
}

char *gs_without_signature(char *demangled) {
    size_t length = strlen(demangled);
    if (length && demangled[length - 1] == ')')
        for (size_t at = length, depth = 0; at-- > 1;) {
            depth += demangled[at] == ')';
            if (demangled[at] != '(' || --depth) continue;
            length = at;
            break;
        }
    const size_t start = strncmp(demangled, "void ", 5) == 0 && length > 5 ? 5 : 0;
    memmove(demangled, demangled + start, length - start);
    demangled[length - start] = 0;
    return demangled;
}
