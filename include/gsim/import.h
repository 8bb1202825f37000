/* Accel-Sim's traces and GPGPU-Sim's configs. docs/accel-sim.md says what carries over. */
#ifndef GSIM_IMPORT_H
#define GSIM_IMPORT_H

#include <gsim/gsim.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Either function may be NULL. */
typedef struct gsim_import_listener {
    void (*warn)(void *user, const char *message);
    gsim_progress progress;
    void *user;
} gsim_import_listener;

/* Reads a kernelslist.g and its kernels' files, plain or compressed, and writes a .gtrace. */
GSIM_API bool gsim_import_trace(const char *list_path, const char *trace_path,
                                const gsim_import_listener *listener, gsim_error *error);
/* Reads the NULL-terminated `paths` in order, such as gpgpusim.config and trace.config, and writes
 * a .cfg. Each option that it cannot carry over gets a warning, and a comment in the file. */
GSIM_API bool gsim_import_config(const char *const paths[], const char *config_path,
                                 const gsim_import_listener *listener, gsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
