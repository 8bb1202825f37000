// Lays a sweep's plan out as points.
#include "sweep/sweep.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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
    const Option *option = gs_option_find(&sweep->base, variation.key, arena->error);
    if (!option) gs_reraise(arena);
    for (uint32_t i = 0; i < sweep->table.variations.count; i++)
        if (gs_option_named(&sweep->base, sweep->table.variations.items[i].key) == option)
            gs_raise(arena, GSIM_BAD_INPUT, "%s is varied twice", option->key);
    for (; at; at = strchr(at, ',')) {
        at++;
        APPEND(arena, variation.values, trimmed(arena, at, strcspn(at, ",")));
    }
    APPEND(arena, sweep->table.variations, variation);
}

static uint32_t times(Sweep *sweep, uint32_t points, uint32_t factor) {
    if ((uint64_t)points * factor > GSIM_MAX_SWEEP_POINTS)
        gs_raise(&sweep->arena, GSIM_BAD_INPUT, "a sweep can have up to %d points",
                 GSIM_MAX_SWEEP_POINTS);
    return points * factor;
}

static void name_program(Sweep *sweep) {
    char *const *command = sweep->program.command;
    if (!command[0] || (sweep->table.traces && sweep->table.traces[0]))
        gs_raise(&sweep->arena, GSIM_BAD_INPUT, "a sweep takes either traces or a program");
    size_t size = 1;
    for (char *const *word = command; *word; word++) size += strlen(*word) + 1;
    char *end = NEW(&sweep->arena, char, size);
    const char **names = NEW(&sweep->arena, const char *, 2);
    names[0] = end;
    for (char *const *word = command; *word; word++)
        end = stpcpy(stpcpy(end, *word), word[1] ? " " : "");
    sweep->table.traces = names;
}

static void lay_out(void *context) {
    Sweep *sweep = context;
    SweepTable *table = &sweep->table;
    uint32_t traces = 0;
    if (sweep->program.command) name_program(sweep);
    while (table->traces && table->traces[traces]) traces++;
    if (!traces || !sweep->plan.folder)
        gs_raise(&sweep->arena, GSIM_BAD_INPUT, "a sweep needs a trace or a program, and a folder");
    for (const char *const *text = sweep->plan.variations; text && *text; text++)
        add_variation(sweep, *text);
    for (uint32_t i = table->variations.count; i--;) {
        table->variations.items[i].stride = table->points_per_trace;
        table->points_per_trace =
            times(sweep, table->points_per_trace, table->variations.items[i].values.count);
    }
    table->point_count = times(sweep, table->points_per_trace, traces);
    sweep->trace_digests = NEW(&sweep->arena, uint64_t, traces);
}

gsim_sweep *gsim_sweep_create_live(const gsim_config *config, const gsim_sweep_plan *plan,
                                   const gsim_sweep_program *program, gsim_error *error) {
    Sweep *sweep = malloc(sizeof *sweep);
    if (sweep)
        *sweep = (Sweep){.base = *config,
                         *plan,
                         *program,
                         {plan->traces, .points_per_trace = 1, .has_detail = plan->detail}};
    if (sweep ? gs_arena_try(&sweep->arena, error, lay_out, sweep) : FAIL_NO_MEMORY(error))
        return sweep;
    gsim_sweep_free(sweep);
    return NULL;
}

gsim_sweep *gsim_sweep_create(const gsim_config *config, const gsim_sweep_plan *plan,
                              gsim_error *error) {
    return gsim_sweep_create_live(config, plan, &(gsim_sweep_program){0}, error);
}

void gsim_sweep_set_sampling(gsim_sweep *sweep, double width) {
    sweep->table.sample_width = width;
}

size_t gsim_sweep_point_count(const gsim_sweep *sweep) {
    return sweep->table.point_count;
}

bool gs_point_config(const Sweep *sweep, size_t point, Config *config, gsim_error *error) {
    *config = sweep->base;
    for (uint32_t i = 0; i < sweep->table.variations.count; i++) {
        const Variation *variation = &sweep->table.variations.items[i];
        if (!gs_config_set(config, variation->key,
                           variation->values.items[step_of(variation, point)], error))
            return false;
    }
    return gs_config_check(config, error);
}

void gsim_sweep_free(gsim_sweep *sweep) {
    if (sweep) gs_arena_free(&sweep->arena);
    free(sweep);
}
