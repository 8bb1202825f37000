// Lays a sweep's plan out as points.
#include "sweep/sweep.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *trimmed(Arena *arena, const char *text, size_t length) {
    while (length && isspace((uint8_t)*text)) text++, length--;
    while (length && isspace((uint8_t)text[length - 1])) length--;
    return gs_arena_string(arena, text, length);
}

static void add_variation(Sweep *sweep, const char *text) {
    Arena *arena = &sweep->arena;
    const char *at = strchr(text, '=');
    if (!at) gs_raise(arena, GSIM_BAD_INPUT, "expected KEY=VALUE,VALUE,... and not '%.200s'", text);
    Variation variation = {.key = trimmed(arena, text, (size_t)(at - text))};
    variation.kind = strcasecmp(variation.key, "config") == 0   ? VARIES_CONFIG
                     : strcasecmp(variation.key, "plugin") == 0 ? VARIES_PLUGIN
                                                                : VARIES_OPTION;
    for (uint32_t i = 0; i < sweep->table.variations.count; i++)
        if (strcasecmp(sweep->table.variations.items[i].key, variation.key) == 0)
            gs_raise(arena, GSIM_BAD_INPUT, "%s is varied twice",
                     sweep->table.variations.items[i].key);
    for (; at; at = strchr(at, ',')) {
        at++;
        APPEND(arena, variation.values, trimmed(arena, at, strcspn(at, ",")));
        if (variation.kind == VARIES_PLUGIN) gs_learn_of_plugin(sweep, LAST(variation.values));
    }
    APPEND(arena, sweep->table.variations, variation);
}

static uint32_t times(Sweep *sweep, uint32_t points, uint32_t factor) {
    if ((uint64_t)points * factor > GSIM_MAX_SWEEP_POINTS)
        gs_raise(&sweep->arena, GSIM_BAD_INPUT, "a sweep can have up to %d points",
                 GSIM_MAX_SWEEP_POINTS);
    return points * factor;
}

// By their files. Of several with one name, the later ones are numbered.
static void name_workloads(Sweep *sweep) {
    NameMap uses = {0};
    for (Workload *workload = sweep->table.workloads.items;
         workload <= &LAST(sweep->table.workloads); workload++) {
        if (workload->name) continue;
        const char *stem =
            gs_stem_of(workload->trace ? workload->trace : workload->command[0], &sweep->arena);
        const uint32_t earlier = gs_names_find(&uses, gs_slice(stem));
        char name[300];
        snprintf(name, sizeof name, earlier == NOT_FOUND ? "%.250s" : "%.250s #%u", stem,
                 earlier + 1);
        gs_names_put(&sweep->arena, &uses, gs_slice(stem), earlier == NOT_FOUND ? 1 : earlier + 1);
        workload->name = gs_arena_string(&sweep->arena, name, strlen(name));
    }
}

// Letter case and spaces do not matter.
static bool is_same_text(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t"), b += strspn(b, " \t");
        if (tolower((uint8_t)*a) != tolower((uint8_t)*b)) return false;
        if (!*a) return true;
    }
}

// Returns how far that moves from a workload's first point, or NOT_FOUND.
static uint32_t find_step(Sweep *sweep, const char *text, uint64_t *taken) {
    const char *equals = strchr(text, '=');
    const char *key = equals ? trimmed(&sweep->arena, text, (size_t)(equals - text)) : "";
    for (uint32_t i = 0; i < min_u32(sweep->table.variations.count, 64); i++) {
        const Variation *variation = &sweep->table.variations.items[i];
        const char *wanted = strcasecmp(key, variation->key) == 0 ? equals + 1 : text;
        const bool is_file = variation->kind == VARIES_CONFIG || variation->kind == VARIES_PLUGIN;
        for (uint32_t step = 0; step < variation->values.count && !(*taken & bit_at(i)); step++) {
            const char *value = variation->values.items[step];
            if (is_same_text(wanted, value) ||
                (is_file && is_same_text(wanted, gs_stem_of(value, &sweep->arena))))
                return *taken |= bit_at(i), step * variation->stride;
        }
    }
    return NOT_FOUND;
}

static void choose_baseline(Sweep *sweep, const char *text) {
    SweepTable *table = &sweep->table;
    uint64_t taken = 0;
    uint32_t baseline = find_step(sweep, text, &taken);
    for (const char *at = baseline == NOT_FOUND ? (baseline = 0, text) : NULL; at;
         at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        const char *piece = trimmed(&sweep->arena, at, strcspn(at, ","));
        const uint32_t step = find_step(sweep, piece, &taken);
        if (step == NOT_FOUND)
            gs_raise(&sweep->arena, GSIM_BAD_INPUT,
                     "the baseline '%.200s' is neither a variant nor a value that is varied",
                     piece);
        baseline += step;
    }
    if (table->points_per_workload > MOST_BARS)
        gs_raise(&sweep->arena, GSIM_BAD_INPUT,
                 "a figure has up to %d bars for each workload, and this sweep would have %u",
                 MOST_BARS, table->points_per_workload);
    table->baseline = baseline;
}

typedef struct PlanRequest {
    Sweep *sweep;
    const gsim_sweep_plan *plan;
    const char *study;
} PlanRequest;

static void lay_out(void *context) {
    const PlanRequest *request = context;
    const gsim_sweep_plan *plan = request->plan;
    Sweep *sweep = request->sweep;
    SweepTable *table = &sweep->table;
    char *const *command = sweep->program.command;
    if ((command || request->study) &&
        ((plan->traces && plan->traces[0]) || (command && !command[0])))
        gs_raise(&sweep->arena, GSIM_BAD_INPUT,
                 "a sweep takes either traces, a program or a study");
    const char *baseline = request->study ? gs_read_study(sweep, request->study) : NULL;
    if (command) gs_add_workload(sweep, (Workload){.command = command});
    for (const char *const *path = plan->traces; path && *path; path++)
        gs_add_workload(sweep, (Workload){.trace = *path});
    if (!table->workloads.count || !plan->folder)
        gs_raise(&sweep->arena, GSIM_BAD_INPUT, "a sweep needs a trace or a program, and a folder");
    name_workloads(sweep);
    for (const char *const *path = plan->dependencies; path && *path; path++)
        APPEND(&sweep->arena, sweep->dependencies, *path);
    for (const char *const *text = plan->variations; text && *text; text++)
        add_variation(sweep, *text);
    for (uint32_t i = table->variations.count; i--;) {
        Variation *variation = &table->variations.items[i];
        if (variation->kind == VARIES_OPTION &&
            !gs_option_find(&sweep->known, variation->key, sweep->arena.error))
            gs_reraise(&sweep->arena);
        variation->stride = table->points_per_workload;
        table->points_per_workload = times(sweep, variation->stride, variation->values.count);
    }
    table->point_count = times(sweep, table->points_per_workload, table->workloads.count);
    if (baseline)
        choose_baseline(sweep, baseline);
    else if (request->study && table->points_per_workload > 1 &&
             table->points_per_workload <= MOST_BARS)
        table->baseline = 0;
}

static Sweep *create(const Config *config, PlanRequest request, const gsim_sweep_program *program,
                     gsim_error *error) {
    Sweep *sweep = request.sweep = malloc(sizeof *sweep);
    if (sweep)
        *sweep = (Sweep){.base = *config,
                         *config,
                         .folder = request.plan->folder,
                         .cold = request.plan->cold,
                         *program,
                         {.points_per_workload = 1, .baseline = NOT_FOUND, request.plan->detail}};
    if (sweep ? gs_arena_try(&sweep->arena, error, lay_out, &request) : FAIL_NO_MEMORY(error))
        return sweep;
    gsim_sweep_free(sweep);
    return NULL;
}

gsim_sweep *gsim_sweep_create_live(const gsim_config *config, const gsim_sweep_plan *plan,
                                   const gsim_sweep_program *program, gsim_error *error) {
    return create(config, (PlanRequest){.plan = plan}, program, error);
}

gsim_sweep *gsim_sweep_create(const gsim_config *config, const gsim_sweep_plan *plan,
                              gsim_error *error) {
    return create(config, (PlanRequest){.plan = plan}, &(gsim_sweep_program){0}, error);
}

gsim_sweep *gsim_sweep_create_study(const gsim_config *config, const gsim_sweep_plan *plan,
                                    const char *path, gsim_error *error) {
    return create(config, (PlanRequest){.plan = plan, path}, &(gsim_sweep_program){0}, error);
}

typedef struct Request {
    Sweep *sweep;
    const char *key, *value;
} Request;

static void set_option(void *context) {
    const Request *request = context;
    gs_add_setting(request->sweep, &request->sweep->common, request->key, request->value);
}

bool gsim_sweep_set(gsim_sweep *sweep, const char *key, const char *value, gsim_error *error) {
    return gs_arena_try(&sweep->arena, error, set_option, &(Request){sweep, key, value});
}

static void set_baseline(void *context) {
    const Request *request = context;
    choose_baseline(request->sweep, request->value);
}

bool gsim_sweep_set_baseline(gsim_sweep *sweep, const char *baseline, gsim_error *error) {
    return gs_arena_try(&sweep->arena, error, set_baseline, &(Request){sweep, .value = baseline});
}

void gsim_sweep_set_sampling(gsim_sweep *sweep, double width) {
    sweep->table.sample_width = width;
}

size_t gsim_sweep_point_count(const gsim_sweep *sweep) {
    return sweep->table.point_count;
}

void gsim_sweep_free(gsim_sweep *sweep) {
    if (sweep) gs_arena_free(&sweep->arena);
    free(sweep);
}
