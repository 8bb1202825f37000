// Opens and closes live launches.
#include "live/launch.h"

#include <stdlib.h>

Live *gs_live_create(Machine *machine, Views *views, uint32_t workers) {
    Live *live = malloc(sizeof *live);
    if (!live) return NULL;
    *live = (Live){machine,
                   views,
                   calloc(views->sms, sizeof(SmMemory)),
                   views->sms,
                   workers,
                   .tables = calloc(workers, sizeof(PatternTable *)),
                   .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!gs_pattern_store_init(&live->store, min_u32(MAX_PATTERNS * workers, UINT16_MAX - 1)) ||
        !live->sms || !live->tables) {
        gs_live_destroy(live);
        return NULL;
    }
    for (uint32_t sm = 0; sm < views->sms; sm++) live->sms[sm].view = view_of_sm(views, sm);
    return live;
}

static void forget_patterns(Live *live) {
    for (uint32_t i = 0; live->tables && i < live->workers; i++) {
        free(live->tables[i]);
        live->tables[i] = NULL;
    }
    live->store.count = 0;
}

void gs_live_destroy(Live *live) {
    if (!live) return;
    for (uint32_t sm = 0; live->sms && sm < live->sm_count; sm++)
        for (HomeAccess *access = live->sms[sm].open.oldest, *newer; access; access = newer) {
            newer = access->newer;
            free(access);
        }
    forget_patterns(live);
    gs_pattern_store_free(&live->store);
    pthread_mutex_destroy(&live->mutex);
    free(live->tables);
    free(live->sms);
    free(live);
}

static ByteReader listing(const WarpSource *source, Arena *arena) {
    const Program *program = source->program;
    size_t room = 1;
    for (uint32_t i = 0; i < program->listing.count; i++) {
        const ListedLine *line = &program->listing.items[i];
        room += 8 * MAX_VARINT_BYTES + line->machine.length + line->ptx.length + line->file.length +
                line->source.length;
    }
    Bytes lines = {NEW(arena, uint8_t, room), .capacity = room};
    for (uint32_t i = 0; i < program->listing.count; i++)
        write_listed_line(&program->listing.items[i], &lines);
    return reader_of(lines.data, lines.size);
}

static size_t cluster_count(const LaunchShape *shape) {
    return shape_cluster_blocks(shape) > 1 ? shape_blocks(shape) / shape_cluster_blocks(shape) : 0;
}

static LaunchOutcome close_live(WarpSource *source) {
    LiveSource *launch = (LiveSource *)source;
    Live *live = launch->live;
    LaunchOutcome outcome = {0};
    for (LiveWorker *worker = launch->workers; worker < launch->workers + live->workers; worker++) {
        outcome.thread_operations += worker->outcome.thread_operations;
        outcome.waits += worker->outcome.waits;
        outcome.depends_on_timing |=
            worker->outcome.depends_on_timing || worker->emitter.executor.is_steered;
        gs_executor_free(&worker->emitter.executor);
    }
    for (size_t i = 0; i < cluster_count(&source->shape); i++)
        gs_running_cluster_free(launch->clusters[i]);
    if (launch->recorder) gs_recorder_end(launch->recorder, &outcome);
    WriteLog *log = &live->views->log;
    if (launch->running.grid.code->may_race && !--log->watchers) log->allocations = 0;
    if (!--live->open_launches && live->store.count >= MAX_PATTERNS / 2) forget_patterns(live);
    return outcome;
}

WarpSource *gs_live_open(Live *live, const LiveLaunch *plan, Arena *arena) {
    static const WarpSourceType type = {
        gs_live_start_block, gs_live_supply,        gs_live_end_block,  listing,
        close_live,          gs_live_may_skip,      gs_live_rehearse,   gs_live_skip,
        gs_live_take_access, gs_live_finish_access, gs_live_note_delay, gs_live_waiting,
        gs_live_explain_wait};
    LiveSource *launch = NEW(arena, LiveSource, 1);
    *launch = (LiveSource){
        {&type, plan->name, plan->grid.shape, &plan->lowered->program,
         .patterns = {live->store.items, live->store.capacity, live->store.memos}, .is_live = true},
        live,
        plan->lowered,
        .workers = NEW(arena, LiveWorker, live->workers),
        .clusters = NEW(arena, _Atomic(RunningCluster *), cluster_count(&plan->grid.shape))};
    gs_running_grid_init(&launch->running, live->machine, &plan->grid, arena);
    if (plan->writer &&
        !(launch->recorder = gs_recorder_begin(plan->writer, &launch->source, plan->lowered)))
        gs_raise_no_memory(arena);
    live->open_launches++;
    launch->running.opened_at = gs_views_moved_at(live->views);
    live->views->log.watchers += plan->grid.code->may_race;
    return &launch->source;
}

Fault gs_live_fault(const WarpSource *source, gsim_error *error) {
    const Live *live = ((const LiveSource *)source)->live;
    if (live->faulted != source) return FAULT_NONE;
    *error = live->fault_text;
    return live->fault;
}
