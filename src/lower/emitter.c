#include "lower/emitter.h"

#include "lower/watch.h"

#include <stdlib.h>

typedef struct PollingState {
    bool has_failed; // its last turn of a polling loop was forgotten
    bool is_retrying;
} PollingState;

typedef struct Emitter {
    const Lowered *lowered;
    TraceWriter *writer;
    uint32_t block_warps;
    WarpWriter *warps; // of every slot, as are the next
    PollingState *polling;
    Watch watch;

    WarpWriter *warp;
    uint32_t grid_block;
    Event *events;
    // The region that the warp is in. It is written once the warp leaves, when all its events are
    // in.
    const Region *open;
    uint32_t mask, block;
    WarpMark attempt;
} Emitter;

static PollingState *polling_state(const Emitter *emitter) {
    return &emitter->polling[emitter->warp - emitter->warps];
}

static void write_events(Emitter *emitter, const PayloadSource *source, const Event *event) {
    const Instruction *instruction = source->instruction;
    EventUses uses;
    if (source->flags & OP_WAITS)
        gs_watch_poll(&emitter->watch, instruction, event, emitter->grid_block, &uses);
    else
        gs_watch_write(&emitter->watch, instruction, event, emitter->grid_block, &uses);
    // A loop that had work to do only looked in passing.
    if (instruction->poll == POLL_CHECK && !polling_state(emitter)->is_retrying) uses.count = 0;
    gs_writer_add_events(emitter->warp, &uses, source->flags & OP_WAITS);
}

static void write_payload(Emitter *emitter, const PayloadSource *source) {
    Event *event = &emitter->events[source->event];
    Addresses *addresses = &event->addresses;
    if (source->payload == PAYLOAD_ACCESS) {
        if (source->width) addresses->width = source->width;
        gs_writer_add_access(emitter->writer, emitter->warp, addresses);
        if (source->flags & (OP_WAITS | OP_SIGNALS)) write_events(emitter, source, event);
    } else if (source->payload == PAYLOAD_SIGNALS || source->payload == PAYLOAD_WAITS) {
        gs_phases_write(event->phases.items, event->phases.count, source->payload == PAYLOAD_WAITS,
                        &emitter->warp->tail);
        event->phases.count = 0;
        return; // st.async's store has the same event
    } else if (source->payload == PAYLOAD_COPIES) {
        gs_copies_write(event->copies.items, event->copies.count, event->runs.items,
                        &emitter->warp->tail);
        event->copies.count = 0;
    } else if (source->payload == PAYLOAD_DURATION) {
        gs_writer_add_duration(emitter->warp, addresses->mask ? event->nanoseconds : 0);
    } else if (addresses->mask) {
        gs_writer_add_barrier(emitter->warp, event->barrier, event->threads);
    } else {
        gs_writer_skip_barrier(emitter->warp);
    }
    addresses->mask = 0;
}

static void close_region(void *user) {
    Emitter *emitter = user;
    const Region *region = emitter->open;
    emitter->open = NULL;
    if (!region || region->segment == NOT_FOUND) return;
    gs_writer_add_segment(emitter->writer, emitter->warp, region->segment, emitter->mask);
    for (uint32_t i = 0; i < region->payloads.count; i++)
        write_payload(emitter, &region->payloads.items[i]);
}

static void resume(void *user, uint32_t slot, uint32_t block, uint32_t warp, Event *events) {
    Emitter *emitter = user;
    emitter->grid_block = block;
    emitter->warp = &emitter->warps[(size_t)slot * emitter->block_warps + warp];
    emitter->events = events;
}

static void enter(void *user, uint32_t block, uint32_t mask) {
    Emitter *emitter = user;
    if (!emitter->open || block <= emitter->block || block > emitter->open->last_block ||
        (mask & ~emitter->mask)) {
        close_region(emitter);
        emitter->open = &emitter->lowered->regions.items[emitter->lowered->region_of_block[block]];
        emitter->mask = mask;
    }
    emitter->block = block;
}

static void begin_attempt(void *user) {
    Emitter *emitter = user;
    close_region(emitter);
    *polling_state(emitter) = (PollingState){.is_retrying = polling_state(emitter)->has_failed};
    emitter->attempt = gs_writer_mark(emitter->writer, emitter->warp);
}

static void forget_attempt(void *user) {
    Emitter *emitter = user;
    close_region(emitter);
    polling_state(emitter)->has_failed = true;
    gs_writer_rewind(emitter->writer, emitter->warp, &emitter->attempt);
}

static void finish_block(void *user, uint32_t slot, uint32_t block) {
    const Emitter *emitter = user;
    gs_writer_add_block(emitter->writer, block,
                        &emitter->warps[(size_t)slot * emitter->block_warps]);
}

Fault gs_record_grid(Device *device, Grid grid, const Lowered *lowered, TraceWriter *writer,
                     const Command *launch, gsim_error *error) {
    Emitter emitter = {
        .lowered = lowered, .writer = writer, .block_warps = shape_warps(&grid.shape)};
    const size_t warps =
        min_u64(grid.resident_blocks, shape_blocks(&grid.shape)) * emitter.block_warps;
    emitter.warps = calloc(warps, sizeof *emitter.warps);
    emitter.polling = calloc(warps, sizeof *emitter.polling);
    grid.observer = &(Observer){&emitter,      resume,         enter,       close_region,
                                begin_attempt, forget_attempt, finish_block};
    gs_writer_begin_launch(writer, launch, &lowered->program);
    const Fault fault = (emitter.warps && emitter.polling) || FAIL_NO_MEMORY(error)
                            ? gs_grid_run(device, &grid, error)
                            : FAULT_HOST;
    gs_watch_finish(&emitter.watch);
    if (!fault) gs_writer_end_launch(writer, &emitter.watch.in_use);
    for (size_t i = 0; emitter.warps && i < warps; i++) gs_warp_writer_free(&emitter.warps[i]);
    free(emitter.warps);
    free(emitter.polling);
    gs_watch_free(&emitter.watch);
    return fault;
}
