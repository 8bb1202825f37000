#include "run/simulation.h"

#include "base/host.h"
#include "run/detail.h"
#include "run/tally.h"

#include <inttypes.h>
#include <stdlib.h>

const char *gs_settings_text(Results *results) {
    enum { LONGEST_LINE = 2 * LONGEST_KEY + 32 };
    char *text = NEW(&results->arena, char, (results->settings.count + (size_t)1) * LONGEST_LINE);
    char *end = text + sprintf(text, "cold = %d\n", results->cold);
    for (uint32_t i = 0; i < results->settings.count; i++) {
        const Setting *setting = &results->settings.items[i];
        end += setting->policy ? sprintf(end, "%.*s = %.*s\n", LONGEST_KEY, setting->key,
                                         LONGEST_KEY, setting->policy)
                               : sprintf(end, "%.*s = %" PRIu64 "\n", LONGEST_KEY, setting->key,
                                         setting->value);
    }
    return text;
}

static void begin_trace(void *context) {
    Simulation *simulation = context;
    gs_writer_add_note(simulation->writer, ENTRY_CONFIG, gs_settings_text(simulation->results));
    for (uint32_t i = 0; i < simulation->shown_keys.count; i++)
        gs_writer_add_note(simulation->writer, ENTRY_SHOWN, simulation->shown_keys.items[i]);
}

void gs_simulation_record(Simulation *simulation, TraceWriter *writer) {
    simulation->writer = writer;
    gs_simulation_try(simulation, begin_trace, simulation);
}

static void describe(void *context) {
    Simulation *simulation = context;
    Results *results = simulation->results;
    results->host.trace_path = gs_results_keep(results, results->host.trace_path);
    gs_results_describe_config(results);
    if (simulation->writer) begin_trace(simulation);
}

Simulation *gs_simulation_create(const SimulationSettings *settings, gsim_error *error) {
    Simulation *simulation = calloc(1, sizeof *simulation);
    Results *results = simulation ? malloc(sizeof *results) : NULL;
    if (!results) return free(simulation), (void)FAIL_NO_MEMORY(error), NULL;
    const EngineOptions *options = &settings->options;
    *results = (Results){.config = *settings->config,
                         .cold = settings->cold,
                         .has_detail = options->detail,
                         .sample_width = options->sample_width,
                         .is_repeatable = true,
                         .total = {.name = ""},
                         .host = {.trace_path = settings->name ? settings->name : "",
                                  options->threads,
                                  options->barrier_every_cycle}};
    simulation->results = results;
    simulation->writer = settings->writer;
    simulation->began = gs_host_seconds();
    simulation->asked = *options;
    simulation->keeps_blocks = settings->keeps_blocks;
    simulation->stop_cycle = NEVER;

    CommandProcessor *processor = &simulation->processor;
    processor->config = &results->config;
    processor->options = *options;
    processor->options.observed |= settings->keeps_blocks ? GSIM_BLOCK_START | GSIM_BLOCK_END : 0;
    processor->options.observer = gs_tally_event;
    processor->options.observer_user = simulation;
    processor->is_cold = settings->cold;
    processor->hooks = settings->hooks;
    processor->watcher = gs_tally_watcher(simulation);
    if (gs_commands_open(processor, error) &&
        gs_arena_try(&results->arena, error, describe, simulation))
        return simulation;
    gs_simulation_free(simulation);
    return NULL;
}

CommandProcessor *gs_simulation_commands(Simulation *simulation) {
    return &simulation->processor;
}

typedef struct Note {
    Simulation *simulation;
    EntryKind kind;
    const char *text;
    bool is_new;
} Note;

static void add_note(void *context) {
    Note *note = context;
    Simulation *simulation = note->simulation;
    Results *results = simulation->results;
    NameMap *known = note->kind == ENTRY_WARNING ? &simulation->warned : &simulation->shown;
    note->is_new = gs_names_find(known, gs_slice(note->text)) == NOT_FOUND;
    if (!note->is_new) return;
    const char *text = gs_results_keep(results, note->text);
    gs_names_put(&results->arena, known, gs_slice(text), 0);
    if (note->kind == ENTRY_WARNING)
        APPEND(&results->arena, results->warnings, text);
    else
        APPEND(&results->arena, simulation->shown_keys, text);
    if (simulation->writer) gs_writer_add_note(simulation->writer, note->kind, text);
}

bool gs_simulation_warn(Simulation *simulation, const char *text) {
    Note note = {simulation, ENTRY_WARNING, text, true};
    gs_simulation_try(simulation, add_note, &note);
    return note.is_new;
}

static void keep_stray_write(void *context) {
    const Note *note = context;
    Simulation *simulation = note->simulation;
    simulation->results->stray_write = gs_results_keep(simulation->results, note->text);
    if (simulation->writer) gs_writer_add_note(simulation->writer, note->kind, note->text);
}

void gs_simulation_note_stray_write(Simulation *simulation, const char *text) {
    if (!simulation->results->stray_write)
        gs_simulation_try(simulation, keep_stray_write,
                          &(Note){simulation, ENTRY_STRAY_WRITE, .text = text});
}

void gs_simulation_show(Simulation *simulation, const char *key) {
    gs_simulation_try(simulation, add_note, &(Note){simulation, ENTRY_SHOWN, .text = key});
}

static void update(void *context) {
    Simulation *simulation = context;
    gs_tally_update(simulation);
    simulation->results->host.wall_seconds = gs_host_seconds() - simulation->began;
}

Results *gs_simulation_results(Simulation *simulation, gsim_error *error) {
    if (gs_simulation_try(simulation, update, simulation)) return simulation->results;
    *error = simulation->failure;
    return NULL;
}

static void take_profile(Simulation *simulation) {
    Engine *engine = simulation->processor.gpu.engine;
    HostResult *host = &simulation->results->host;
    gs_engine_stop(engine);
    host->projection = gs_engine_projection(engine, host->wall_seconds);
    host->profile = NEW(&simulation->results->arena, WorkerProfile, host->threads);
    for (uint32_t worker = 0; worker < host->threads; worker++)
        host->profile[worker] = gs_engine_profile(engine, worker, host->wall_seconds);
}

static void conclude(void *context) {
    Simulation *simulation = context;
    Results *results = simulation->results;
    update(simulation);
    if (results->has_detail) gs_take_sample(results, results->total.cycles, true);
    if (results->has_detail && results->total.skipped_blocks) gs_scale_lines(results);
    if (simulation->asked.profile && !has_failed(&simulation->processor)) take_profile(simulation);
    if (simulation->writer && !results->is_repeatable)
        gs_writer_add_note(simulation->writer, ENTRY_UNREPEATABLE, NULL);
}

static void abandon_commands(Simulation *simulation) {
    const TaskGraph *graph = &simulation->processor.graph;
    if (graph->all_end < graph->last)
        gs_commands_fail(&simulation->processor,
                         &(gsim_error){GSIM_FAILED, "the run ended before it did"});
}

Results *gs_simulation_finish(Simulation *simulation, gsim_error *error) {
    abandon_commands(simulation);
    Results *results =
        gs_simulation_try(simulation, conclude, simulation) ? simulation->results : NULL;
    if (results)
        simulation->results = NULL;
    else
        *error = simulation->failure;
    gs_simulation_free(simulation);
    return results;
}

void gs_simulation_free(Simulation *simulation) {
    if (!simulation) return;
    simulation->writer = NULL;
    abandon_commands(simulation);
    gs_commands_close(&simulation->processor);
    if (simulation->results) gs_arena_free(&simulation->results->arena);
    free(simulation->results);
    free(simulation);
}
