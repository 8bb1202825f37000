#include "import/listener.h"

void gs_import_warn(const gsim_import_listener *listener, const char *format, ...) {
    gsim_error warning;
    va_list values;
    va_start(values, format);
    gs_error_set_list(&warning, GSIM_OK, format, values);
    va_end(values);
    if (listener && listener->warn) listener->warn(listener->user, warning.message);
}
