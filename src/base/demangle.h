#pragma once

// A C++ name as its source has it. Any other name
// comes back as it is. The caller frees it. NULL when out of memory.
char *gs_demangle(const char *name);
// Cuts a demangled name down to the function's own, with its scopes and template arguments.
char *gs_without_signature(char *demangled);
