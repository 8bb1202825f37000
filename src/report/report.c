#include "report/report.h"

#include "base/output.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

typedef struct Writing {
    Writer writer;
    Report *report;
} Writing;

static void write_report(void *context) {
    const Writing *writing = context;
    writing->writer(writing->report);
}

bool gs_report(Writer writer, Report report, gsim_error *error) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    const bool written =
        gs_arena_try(&report.arena, error, write_report, &(Writing){writer, &report});
    uselocale(own);
    if (plain) freelocale(plain);
    gs_arena_free(&report.arena);
    return written && (!report.out || !ferror(report.out) ||
                       FAIL(error, GSIM_FAILED, "cannot write the results: %s", strerror(errno)));
}

bool gs_report_to_file(Writer writer, Report report, const char *path, gsim_error *error) {
    Output output;
    if (!gs_output_open(&output, path, error)) return false;
    report.out = output.file;
    if (gs_report(writer, report, error) || ferror(output.file))
        return gs_output_commit(&output, error);
    gs_output_discard(&output);
    return false;
}
