// Carries GPGPU-Sim's options over to a .cfg.
#pragma once

#include "import/listener.h"

bool gs_convert_config(const char *const paths[], FILE *out, const gsim_import_listener *listener,
                       gsim_error *error);
