// Writes a sweep as a study that needs none of its configs or plug-ins: it has every option's
// value, copies of the plug-ins, and the whole path and a digest of each workload.
#include "base/digest.h"
#include "config/value.h"
#include "sweep/sweep.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void write_json(Report *report, json_t *value) {
    const bool is_written = value && json_dumpf(value, report->out, JSON_ENCODE_ANY) == 0;
    json_decref(value);
    if (!is_written && !ferror(report->out)) gs_raise_no_memory(&report->arena);
}

static void write_text(Report *report, const char *before, const char *text) {
    fputs(before, report->out);
    write_json(report, gs_json_text(text));
}

static void write_path(Report *report, const char *before, const char *path) {
    char whole[PATH_MAX];
    write_text(report, before, realpath(path, whole) ? whole : path);
}

// Those that differ from `common`, or with NULL those that no plug-in can have a part in.
static void write_options(Report *report, const Config *config, const Config *common,
                          const char *separator) {
    const Option *option;
    for (size_t i = 0; (option = option_at(config, i)); i++) {
        const bool is_own =
            option->owner ? gs_policy_is_chosen(config, option->owner) : names_policies(option);
        if (common ? !is_own && (option->owner ||
                                 option_value(config, option) == option_value(common, option))
                   : option->owner || names_policies(option))
            continue;
        write_text(report, separator, option->key);
        write_text(report, ": ", gs_value_text(config, option, option_value(config, option)).text);
    }
}

static void copy_file(Report *report) {
    const char *path = report->subject;
    FILE *file = fopen(path, "rbe");
    char buffer[1 << 16];
    for (size_t size; file && (size = fread(buffer, 1, sizeof buffer, file));)
        fwrite(buffer, 1, size, report->out);
    const bool was_read = file && !ferror(file);
    if (file) fclose(file);
    if (!was_read)
        gs_raise(&report->arena, GSIM_FAILED, "cannot read %s: %s", path, strerror(errno));
}

// A copy is named by its contents, so two builds of one plug-in can both be there.
static const char *keep_plugin(Report *report, const char *origin, NameMap *kept) {
    const Sweep *sweep = report->subject;
    Arena *arena = &report->arena;
    char name[NAME_MAX], path[PATH_MAX];
    uint64_t digest = FIRST_DIGEST;
    if (!gs_digest_path(&digest, origin, arena->error)) gs_reraise(arena);
    const char *stem = gs_stem_of(origin, arena);
    snprintf(name, sizeof name, "%.*s.%08x.so", (int)min_u64(strcspn(stem, "."), 100), stem,
             (uint32_t)(digest ^ digest >> 32));
    snprintf(path, sizeof path, "%s/record/%s", sweep->folder, name);
    const char *own = gs_arena_string(arena, name, strlen(name));
    if (gs_names_find(kept, gs_slice(own)) == NOT_FOUND &&
        !gs_report_to_file(copy_file, (Report){.subject = origin}, path, arena->error))
        gs_reraise(arena);
    gs_names_put(arena, kept, gs_slice(own), 0);
    return own;
}

static void write_variant(Report *report, const Config *config, const Config *common,
                          NameMap *kept) {
    const char *last = NULL;
    write_text(report, ": {\"name\": ", config->name);
    write_text(report, ", \"checked_against\": ", config->checked_against);
    for (uint32_t i = 0; i < config->policy_count; i++) {
        const KnownPolicy *known = &config->policies[i];
        if (!known->origin || !*known->origin || known->origin == last ||
            !gs_policy_is_chosen(config, known->policy))
            continue;
        write_text(report, last ? ", " : ", \"plugin\": [",
                   keep_plugin(report, known->origin, kept));
        last = known->origin;
    }
    if (last) fputc(']', report->out);
    write_options(report, config, common, ", ");
    fputc('}', report->out);
}

// Two that would have the same name are told apart by their numbers.
static const char *name_of_variant(Report *report, uint32_t point, NameMap *names) {
    const SweepTable *table = &((const Sweep *)report->subject)->table;
    const char *name =
        table->variations.count ? gs_short_point_name(table, point, &report->arena) : "base";
    char numbered[1024];
    snprintf(numbered, sizeof numbered, "%.1000s #%u", name, point);
    if (gs_names_find(names, gs_slice(name)) != NOT_FOUND)
        name = gs_arena_string(&report->arena, numbered, strlen(numbered));
    gs_names_put(&report->arena, names, gs_slice(name), point);
    return name;
}

static void write_variants(Report *report) {
    const Sweep *sweep = report->subject;
    Config *first = NEW(&report->arena, Config, 2), *config = first + 1;
    NameMap names = {0}, kept = {0};
    const char *baseline = NULL;
    for (uint32_t point = 0; point < sweep->table.points_per_workload; point++) {
        if (!gs_point_config(sweep, point, config, report->arena.error)) gs_reraise(&report->arena);
        if (!point) *first = *config;
        const char *name = name_of_variant(report, point, &names);
        if (point == sweep->table.baseline) baseline = name;
        write_text(report, point ? ",\n    " : ",\n  \"variants\": {\n    ", name);
        write_variant(report, config, first, &kept);
    }
    fputs("\n  }", report->out);
    if (baseline) write_text(report, ",\n  \"baseline\": ", baseline);
    write_options(report, first, NULL, ",\n  ");
}

static void write_workloads(Report *report) {
    const SweepTable *table = &((const Sweep *)report->subject)->table;
    for (const Workload *workload = table->workloads.items; workload <= &LAST(table->workloads);
         workload++) {
        write_text(report,
                   workload == table->workloads.items ? ",\n  \"workloads\": {\n    " : ",\n    ",
                   workload->name);
        if (workload->trace) write_path(report, ": {\"trace\": ", workload->trace);
        for (char *const *word = workload->command; word && *word; word++)
            write_text(report, word == workload->command ? ": {\"command\": [" : ", ", *word);
        if (workload->command) write_text(report, "], \"folder\": ", workload->folder);
        fprintf(report->out, ", \"digest\": \"%016" PRIx64 "\"}", workload->digest);
    }
    fputs("\n  }", report->out);
}

static void write_study(Report *report) {
    const Sweep *sweep = report->subject;
    FILE *out = report->out;
    write_text(report, "{\n  \"gsim\": ", GSIM_VERSION);
    if (sweep->table.title) write_text(report, ",\n  \"title\": ", sweep->table.title);
    for (const StudyKey *key = gs_study_keys; key->name; key++) {
        const char *place = (const char *)sweep + key->offset;
        if (key->is_flag && *(const bool *)place) fprintf(out, ",\n  \"%s\": true", key->name);
        if (!key->is_flag && *(const uint64_t *)place)
            fprintf(out, ",\n  \"%s\": %" PRIu64, key->name, *(const uint64_t *)place);
    }
    if (sweep->table.sample_width > 0)
        fprintf(out, ",\n  \"sample\": %.17g", sweep->table.sample_width);
    if (sweep->program.choice.kernel && *sweep->program.choice.kernel)
        write_text(report, ",\n  \"kernel\": ", sweep->program.choice.kernel);
    if (sweep->program.code)
        write_text(report,
                   ",\n  \"code\": ", sweep->program.code == GSIM_CODE_SASS ? "sass" : "ptx");
    for (uint32_t i = 0; i < sweep->dependencies.count; i++)
        write_path(report, i ? ", " : ",\n  \"depends_on\": [", sweep->dependencies.items[i]);
    if (sweep->dependencies.count) fputc(']', out);
    write_workloads(report);
    write_variants(report);
    fputs("\n}\n", out);
}

bool gs_write_record(const Sweep *sweep, gsim_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/record", sweep->folder);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "%s/record/study.json", sweep->folder);
    return gs_report_to_file(write_study, (Report){.subject = sweep}, path, error);
}
