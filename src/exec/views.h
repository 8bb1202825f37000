// Global memory while the engine runs. It changes only at commits, which fall on a fixed grid of
// simulated time. Until the next one, each SM and each home of atomics keeps what it has written in
// a view of its own, which only it sees. So what a racing load reads never depends on the threads.
#pragma once

#include "base/arena.h"
#include "base/bits.h"
#include "base/bytes.h"
#include "exec/races.h"
#include "exec/watches.h"

#include <stdatomic.h>

enum { VIEW_LINE_BYTES = 64 };

// A copy of a line of memory, with what has been written to it since.
typedef struct WrittenLine {
    uint8_t bytes[VIEW_LINE_BYTES];
    uint8_t *memory;
    uint64_t written; // a mask of the bytes
} WrittenLine;

typedef struct View {
    _Alignas(HOST_LINE_PAIR) uint64_t allocations; // the allocation_bit of each that it has written
    uint64_t carried_to; // the same, for the writes that it has handed to the model
    WrittenLine *lines;
    uint32_t *buckets; // a hash table of twice the capacity: a line's number plus one
    uint32_t count, capacity;
    Bytes errands;
    bool is_listed;    // for the next commit
    uint64_t moved_at; // the last cycle at which it changed anything that a loop could wait for
    uint32_t number;
    struct Views *all;
} View;

// Homes commit before SMs, so that a plain store is not lost to an atomic that did not see it.
typedef struct Views {
    View *items; // the homes', then the SMs'
    uint32_t homes, sms;
    _Atomic(uint64_t) *listed;
    uint32_t commits; // counted from 1, and never 0
    WriteLog log;
    Watches watches;
} Views;

void gs_views_init(Views *views, uint32_t homes, uint32_t sms, Arena *arena);
// Frees what is not in the arena.
void gs_views_release(Views *views);
// Writes the views to memory and then runs their errands, both in a fixed order.
bool gs_views_commit(Views *views, uint64_t cycle, gsim_error *error);

uint64_t gs_views_moved_at(const Views *views);

static inline View *view_of_sm(const Views *views, uint32_t sm) {
    return &views->items[views->homes + sm];
}

static inline void view_list(View *view) {
    if (view->is_listed) return;
    view->is_listed = true;
    atomic_fetch_or_explicit(&view->all->listed[view->number / 64], bit_at(view->number),
                             memory_order_relaxed);
}

// For want of memory: the next commit fails.
static inline void view_fail(View *view) {
    view_list(view);
    view->errands.failed = true;
}

// Lets most loads tell at a glance that a view has nothing for them.
static inline uint64_t allocation_bit(uint64_t start) {
    return bit_at(hash_u32((uint32_t)(start >> 4)) >> 26);
}

// Where to read and to write bytes that lie within one line. For the second, there must be room;
// pointers hold until more is made. Running out of memory fails the next commit.
const uint8_t *gs_view_for_reading(const View *view, const uint8_t *memory);
bool gs_view_make_room(View *view, uint32_t lines);
uint8_t *gs_view_for_writing(View *view, uint8_t *memory, uint32_t size);
// The same for each lane of a warp, whose pointers are replaced.
void gs_view_lanes_for_reading(const View *view, uint32_t mask, uint8_t **bytes);
void gs_view_lanes_for_writing(View *view, uint32_t mask, uint8_t **bytes, uint32_t size);
// Between `memory` at each lane's offset, and bytes where the lanes lie side by side.
void gs_view_gather(const View *view, uint8_t *to, const uint8_t *memory, const uint32_t *offsets,
                    uint32_t size);
void gs_view_scatter(View *view, const uint8_t *from, uint8_t *memory, const uint32_t *offsets,
                     uint32_t mask, uint32_t size);
// Of any size.
void gs_view_read(const View *view, uint8_t *to, const uint8_t *memory, size_t size);
void gs_view_write(View *view, uint8_t *memory, const uint8_t *from, size_t size);

bool gs_view_has_written(const View *view, const uint8_t *memory, size_t size);
// Whether both have written some byte.
bool gs_views_overlap(const View *first, const View *second);
// For one that no commit knows of.
void gs_view_write_back(const View *view);
void gs_view_empty(View *view);
void gs_view_release(View *view);

// Whether another SM, or an atomic, has written a lane's bytes after that cycle.
bool gs_view_sees_race(const View *view, uint64_t since, uint32_t mask, uint8_t *const *bytes,
                       uint32_t size);

// Work that touches what SMs share, and so is left for the commit. It returns false on failure.
typedef bool (*Errand)(void *details, gsim_error *error);
// Returns room for the errand's details, or NULL when out of memory.
void *gs_view_post(View *view, Errand errand, size_t size);
