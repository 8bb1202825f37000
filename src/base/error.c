#include "base/error.h"

#include <stdio.h>
#include <string.h>

void gs_error_set_list(gsim_error *error, gsim_status status, const char *format, va_list values) {
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, values);
}

void gs_error_set(gsim_error *error, gsim_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    gs_error_set_list(error, status, format, values);
    va_end(values);
}

void gs_error_prefix(gsim_error *error, const char *format, ...) {
    const gsim_error cause = *error;
    va_list values;
    va_start(values, format);
    gs_error_set_list(error, cause.status, format, values);
    va_end(values);
    gs_error_append(error, "%s", cause.message);
}

void gs_error_append(gsim_error *error, const char *format, ...) {
    const size_t used = strlen(error->message);
    va_list values;
    va_start(values, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, values);
    va_end(values);
}

bool gs_is_out_of_memory(const gsim_error *error) {
    return error->status == GSIM_FAILED && strstr(error->message, NO_MEMORY_TEXT);
}
