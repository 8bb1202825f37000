#pragma once

#include "base/error.h"

#include <gsim/import.h>

void gs_import_warn(const gsim_import_listener *listener, const char *format, ...) PRINTF_LIKE(2);
