#include <gsim/import.h>

#include "base/output.h"
#include "import/gpgpusim_config.h"
#include "import/importer.h"
#include "trace/builder.h"

#include <stdlib.h>

#ifdef GSIM_HAS_LIBARCHIVE
bool gsim_import_trace(const char *list_path, const char *trace_path,
                       const gsim_import_listener *listener, gsim_error *error) {
    Importer *importer = calloc(1, sizeof *importer);
    if (!importer) return FAIL_NO_MEMORY(error);
    if (listener) importer->listener = *listener;
    importer->list_path = list_path;
    importer->builder = gsim_builder_create(trace_path, error);
    const bool was_read =
        importer->builder && gs_arena_try(&importer->arena, error, gs_import_list, importer);
    if (!was_read) gsim_builder_discard(importer->builder);
    const bool imported = was_read && gs_builder_save(importer->builder, error);
    gs_text_close(&importer->list);
    gs_text_close(&importer->file);
    gs_bytes_free(&importer->name);
    gs_arena_free(&importer->arena);
    free(importer);
    return imported;
}
#else
bool gsim_import_trace(const char *list_path, const char *trace_path,
                       const gsim_import_listener *listener, gsim_error *error) {
    (void)trace_path, (void)listener;
    return FAIL(error, GSIM_BAD_INPUT, "cannot import %s: this gsim was built without libarchive",
                list_path);
}
#endif

bool gsim_import_config(const char *const paths[], const char *config_path,
                        const gsim_import_listener *listener, gsim_error *error) {
    Output output;
    if (!gs_output_open(&output, config_path, error)) return false;
    if (gs_convert_config(paths, output.file, listener, error))
        return gs_output_commit(&output, error);
    gs_output_discard(&output);
    return false;
}
