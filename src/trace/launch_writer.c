#include "trace/launch_writer.h"

#include "base/fifo.h"

#include <stdlib.h>

// The timing model holds one piece of each resident warp, so the first bounds its memory.
enum { WARP_PIECE_BYTES = 8 * 1024, GROUP_PIECE_BYTES = 64 * 1024 };

struct LaunchWriter {
    TraceWriter *trace;
    const Program *program;
    uint32_t block_warps;
    uint64_t operations;
    PatternStore store;
    PatternTable *patterns;
    Bytes block;
    Bytes group; // whole blocks that will share a piece
    uint32_t group_blocks;
    Bytes group_list;
    uint32_t next_block;
    Fifo early; // a Bytes for each block from next_block on, empty unless it has come
};

LaunchWriter *gs_launch_begin(TraceWriter *trace, const Program *program, uint32_t block_warps) {
    LaunchWriter *launch = malloc(sizeof *launch);
    if (!launch) return NULL;
    *launch = (LaunchWriter){trace, program, .block_warps = block_warps};
    if (gs_pattern_store_init(&launch->store, MAX_PATTERNS) &&
        (launch->patterns = gs_patterns_create(&launch->store)))
        return launch;
    gs_launch_abandon(launch);
    return NULL;
}

void gs_launch_abandon(LaunchWriter *launch) {
    if (!launch) return;
    for (size_t i = 0; i < fifo_size(&launch->early) / sizeof(Bytes); i++)
        gs_bytes_free((Bytes *)fifo_front(&launch->early) + i);
    gs_bytes_free(&launch->early.bytes);
    gs_bytes_free(&launch->block);
    gs_bytes_free(&launch->group);
    gs_bytes_free(&launch->group_list);
    free(launch->patterns);
    gs_pattern_store_free(&launch->store);
    free(launch);
}

static void spill_tail(LaunchWriter *launch, WarpWriter *warp, size_t from_size) {
    if (warp->tail.bytes.size >= from_size)
        gs_piece_write(&warp->pieces, gs_writer_add_piece(launch->trace, &warp->tail.bytes));
}

WarpWriter gs_launch_mark(LaunchWriter *launch, WarpWriter *warp) {
    spill_tail(launch, warp, WARP_PIECE_BYTES / 2);
    return *warp;
}

bool gs_warp_rewind(WarpWriter *warp, const WarpWriter *mark) {
    if (warp->pieces.size != mark->pieces.size) return false;
    warp->tail.bytes.size = mark->tail.bytes.size;
    warp->tail.history = mark->tail.history;
    warp->tail.idle_lanes = mark->tail.idle_lanes;
    warp->operations = mark->operations;
    return true;
}

void gs_launch_add_segment(LaunchWriter *launch, WarpWriter *warp, uint32_t segment, uint32_t mask,
                           bool jumped) {
    spill_tail(launch, warp, WARP_PIECE_BYTES);
    stream_add_segment(&warp->tail, segment, mask, jumped);
    warp->operations += launch->program->segments.items[segment].count;
}

void gs_launch_add_access(LaunchWriter *launch, WarpWriter *warp, uint32_t site,
                          const Addresses *addresses) {
    stream_add_access(&warp->tail, launch->patterns, site, addresses);
}

static void flush_group(LaunchWriter *launch) {
    if (!launch->group_blocks) return;
    put_varint(&launch->group_list, launch->group_blocks);
    gs_piece_write(&launch->group_list, gs_writer_add_piece(launch->trace, &launch->group));
    launch->group_blocks = 0;
}

static void add_to_group(LaunchWriter *launch, Bytes *block) {
    put_sized(&launch->group, block->data, block->size);
    block->size = 0;
    launch->group_blocks++;
    launch->next_block++;
    if (launch->group.size >= GROUP_PIECE_BYTES) flush_group(launch);
}

static void hold_block(LaunchWriter *launch, uint32_t number) {
    Fifo *early = &launch->early;
    const size_t place = number - launch->next_block;
    while (fifo_size(early) <= place * sizeof(Bytes) && !early->bytes.failed)
        fifo_push(early, &(Bytes){0}, sizeof(Bytes));
    gs_writer_note_memory(launch->trace, &early->bytes);
    if (early->bytes.failed) return;
    ((Bytes *)fifo_front(early))[place] = launch->block;
    launch->block = (Bytes){0};
    for (; fifo_size(early) && ((Bytes *)fifo_front(early))->size; fifo_pop(early, sizeof(Bytes))) {
        add_to_group(launch, fifo_front(early));
        gs_bytes_free(fifo_front(early));
    }
}

void gs_launch_add_block(LaunchWriter *launch, uint32_t number, WarpWriter *warps) {
    Bytes *block = &launch->block;
    for (WarpWriter *warp = warps; warp < warps + launch->block_warps; warp++) {
        Bytes *tail = &warp->tail.bytes;
        put_sized(block, warp->pieces.data, warp->pieces.size);
        put_sized(block, tail->data, tail->size);
        block->failed |= warp->pieces.failed || tail->failed;
        launch->operations += warp->operations;
        warp->pieces.size = tail->size = 0;
        *warp = (WarpWriter){.tail.bytes = *tail, .pieces = warp->pieces};
    }
    gs_writer_note_memory(launch->trace, block);
    if (number == launch->next_block && !fifo_size(&launch->early))
        add_to_group(launch, block);
    else
        hold_block(launch, number);
}

LaunchOutcome gs_launch_end(LaunchWriter *launch, const Bytes *handoffs) {
    Bytes *contents = &launch->block;
    flush_group(launch);
    gs_patterns_write(&launch->store, contents);
    put_sized(contents, handoffs->data, handoffs->size);
    put_bytes(contents, launch->group_list.data, launch->group_list.size);
    contents->failed |= handoffs->failed || launch->group_list.failed;
    const LaunchOutcome outcome = {.operations = launch->operations,
                                   .contents = gs_writer_add_piece(launch->trace, contents)};
    gs_launch_abandon(launch);
    return outcome;
}

void gs_warp_writer_free(WarpWriter *warp) {
    gs_bytes_free(&warp->tail.bytes);
    gs_bytes_free(&warp->pieces);
    *warp = (WarpWriter){0};
}
