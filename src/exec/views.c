#include "exec/views.h"

#include "base/warp.h"

#include <stdlib.h>

enum { FEWEST_LINES = 256, COMMIT_LOOK_AHEAD = 8 };

typedef struct PostedErrand {
    Errand run;
    size_t size; // with this header
} PostedErrand;

void gs_views_init(Views *views, uint32_t homes, uint32_t sms, Arena *arena) {
    *views = (Views){NEW(arena, View, homes + sms),
                     homes,
                     sms,
                     NEW_PADDED(arena, _Atomic(uint64_t), divide_up(homes + sms, 64)),
                     .commits = 1,
                     .log.lines = NEW(arena, LastWrite, REMEMBERED_LINES)};
    for (uint32_t i = 0; i < homes + sms; i++) views->items[i] = (View){.number = i, .all = views};
    gs_watches_init(&views->watches, sms, arena);
}

void gs_view_release(View *view) {
    free(view->lines);
    free(view->buckets);
    gs_bytes_free(&view->errands);
}

void gs_views_release(Views *views) {
    for (uint32_t i = 0; i < views->homes + views->sms; i++) gs_view_release(&views->items[i]);
}

static size_t offset_in_line(const uint8_t *memory) {
    return (uintptr_t)memory % VIEW_LINE_BYTES;
}

// The bucket that names the line, or else the empty one that would.
static inline uint32_t *bucket_of(const View *view, const uint8_t *line) {
    const uint32_t buckets = 2 * view->capacity;
    uint32_t bucket =
        scale_to((uint32_t)((uintptr_t)line / VIEW_LINE_BYTES) * 0x9E3779B1U, buckets);
    while (view->buckets[bucket] && view->lines[view->buckets[bucket] - 1].memory != line)
        bucket = (bucket + 1) & (buckets - 1);
    return &view->buckets[bucket];
}

const uint8_t *gs_view_for_reading(const View *view, const uint8_t *memory) {
    const uint32_t number = view->count ? *bucket_of(view, memory - offset_in_line(memory)) : 0;
    return number ? view->lines[number - 1].bytes + offset_in_line(memory) : memory;
}

bool gs_view_make_room(View *view, uint32_t lines) {
    view_list(view);
    if (view->count + lines <= view->capacity) return true;
    const uint32_t capacity = max_u32(FEWEST_LINES, 2U << highest_bit(view->count + lines));
    WrittenLine *grown = realloc(view->lines, capacity * sizeof *grown);
    uint32_t *buckets = grown ? calloc(2 * (size_t)capacity, sizeof *buckets) : NULL;
    if (grown) view->lines = grown;
    if (!buckets) return view_fail(view), false;
    free(view->buckets);
    view->buckets = buckets;
    view->capacity = capacity;
    for (uint32_t i = 0; i < view->count; i++) *bucket_of(view, view->lines[i].memory) = i + 1;
    return true;
}

// One that is about to be written whole need not be read first.
static inline WrittenLine *claim_line(View *view, uint8_t *memory, bool is_replaced) {
    uint32_t *bucket = bucket_of(view, memory);
    if (*bucket) return &view->lines[*bucket - 1];
    WrittenLine *line = &view->lines[view->count++];
    *bucket = view->count;
    if (!is_replaced) memcpy(line->bytes, memory, VIEW_LINE_BYTES);
    line->memory = memory;
    line->written = 0;
    return line;
}

uint8_t *gs_view_for_writing(View *view, uint8_t *memory, uint32_t size) {
    const size_t offset = offset_in_line(memory);
    WrittenLine *line = claim_line(view, memory - offset, size == VIEW_LINE_BYTES);
    line->written |= low_bits(size) << offset;
    return line->bytes + offset;
}

void gs_view_lanes_for_reading(const View *view, uint32_t mask, uint8_t **bytes) {
    const uint8_t *last = NULL, *seen = NULL;
    FOR_EACH_BIT (lane, mask) {
        const size_t offset = offset_in_line(bytes[lane]);
        if (bytes[lane] - offset != last)
            seen = gs_view_for_reading(view, last = bytes[lane] - offset);
        bytes[lane] = (uint8_t *)seen + offset;
    }
}

void gs_view_lanes_for_writing(View *view, uint32_t mask, uint8_t **bytes, uint32_t size) {
    const uint64_t covered = low_bits(size);
    FOR_EACH_BIT (lane, mask & 0x11111111) __builtin_prefetch(bytes[lane]);
    WrittenLine *line = NULL;
    FOR_EACH_BIT (lane, mask) {
        const size_t offset = offset_in_line(bytes[lane]);
        if (!line || bytes[lane] - offset != line->memory)
            line = claim_line(view, bytes[lane] - offset, false);
        line->written |= covered << offset;
        bytes[lane] = line->bytes + offset;
    }
}

// The usual sizes need no call.
static inline void copy_part(uint8_t *to, const uint8_t *from, size_t size) {
    if (size == VIEW_LINE_BYTES)
        memcpy(to, from, VIEW_LINE_BYTES);
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

void gs_view_gather(const View *view, uint8_t *to, const uint8_t *memory, const uint32_t *offsets,
                    uint32_t size) {
    const uint8_t *last = NULL, *seen = NULL;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        const size_t offset = offset_in_line(memory + offsets[lane]);
        if (!seen || memory + offsets[lane] - offset != last)
            seen = gs_view_for_reading(view, last = memory + offsets[lane] - offset);
        copy_part(to + (size_t)lane * size, seen + offset, size);
    }
}

void gs_view_scatter(View *view, const uint8_t *from, uint8_t *memory, const uint32_t *offsets,
                     uint32_t mask, uint32_t size) {
    uint8_t *bytes[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) bytes[lane] = memory + offsets[lane];
    gs_view_lanes_for_writing(view, mask, bytes, size);
    FOR_EACH_BIT (lane, mask) copy_part(bytes[lane], from + lane * size, size);
}

static uint64_t written_in(const View *view, const uint8_t *line) {
    const uint32_t number = view->count ? *bucket_of(view, line) : 0;
    return number ? view->lines[number - 1].written : 0;
}

bool gs_view_has_written(const View *view, const uint8_t *memory, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        const size_t offset = offset_in_line(memory + done);
        part = min_u64(size - done, VIEW_LINE_BYTES - offset);
        if (written_in(view, memory + done - offset) >> offset & low_bits(part)) return true;
    }
    return false;
}

bool gs_views_overlap(const View *first, const View *second) {
    for (uint32_t i = 0; i < first->count; i++)
        if (first->lines[i].written & written_in(second, first->lines[i].memory)) return true;
    return false;
}

void gs_view_read(const View *view, uint8_t *to, const uint8_t *memory, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = min_u64(size - done, VIEW_LINE_BYTES - offset_in_line(memory + done));
        copy_part(to + done, gs_view_for_reading(view, memory + done), part);
    }
}

void gs_view_write(View *view, uint8_t *memory, const uint8_t *from, size_t size) {
    for (size_t done = 0, part; done < size && gs_view_make_room(view, 1); done += part) {
        part = min_u64(size - done, VIEW_LINE_BYTES - offset_in_line(memory + done));
        copy_part(gs_view_for_writing(view, memory + done, (uint32_t)part), from + done, part);
    }
}

bool gs_view_sees_race(const View *view, uint64_t since, uint32_t mask, uint8_t *const *bytes,
                       uint32_t size) {
    FOR_EACH_BIT (lane, mask) {
        const size_t offset = offset_in_line(bytes[lane]);
        const LastWrite *last = last_write(&view->all->log, bytes[lane] - offset);
        if (last->line == bytes[lane] - offset && last->cycle > since &&
            last->writer != view->number && (last->written >> offset & low_bits(size)))
            return true;
    }
    return false;
}

void *gs_view_post(View *view, Errand errand, size_t size) {
    const size_t whole = sizeof(PostedErrand) + round_up(size, _Alignof(max_align_t));
    view_list(view);
    if (!bytes_reserve(&view->errands, whole)) return NULL;
    PostedErrand *posted = (PostedErrand *)(view->errands.data + view->errands.size);
    *posted = (PostedErrand){errand, whole};
    view->errands.size += whole;
    return posted + 1;
}

// Only the bytes that were written: others may have changed since the line was copied.
static void write_line(const WrittenLine *line) {
    if (line->written == UINT64_MAX) {
        memcpy(line->memory, line->bytes, VIEW_LINE_BYTES);
        return;
    }
    for (uint64_t rest = line->written; rest;) {
        const uint32_t first = lowest_bit(rest), size = lowest_bit(~(rest >> first));
        copy_part(line->memory + first, line->bytes + first, size);
        rest &= ~low_bits(first + size);
    }
}

static void log_writes(const View *view, WriteLog *log, uint64_t cycle) {
    log->allocations |= view->allocations | view->carried_to;
    for (const WrittenLine *line = view->lines; line < view->lines + view->count; line++)
        *last_write(log, line->memory) =
            (LastWrite){line->memory, line->written, cycle, view->number};
}

void gs_view_write_back(const View *view) {
    for (uint32_t i = 0; i < view->count; i++) {
        if (i + COMMIT_LOOK_AHEAD < view->count)
            __builtin_prefetch(view->lines[i + COMMIT_LOOK_AHEAD].memory, 1);
        write_line(&view->lines[i]);
    }
}

// Emptying the table newest first leaves each line findable until its turn.
void gs_view_empty(View *view) {
    if (view->count > view->capacity / 16) {
        memset(view->buckets, 0, 2 * sizeof *view->buckets * view->capacity);
        view->count = 0;
    }
    while (view->count) *bucket_of(view, view->lines[--view->count].memory) = 0;
}

static void write_lines(View *view, uint64_t cycle) {
    if (view->all->log.watchers) log_writes(view, &view->all->log, cycle);
    gs_view_write_back(view);
    for (uint32_t i = 0; view->all->watches.sleepers && i < view->count; i++)
        gs_watches_check(&view->all->watches, view->lines[i].memory, VIEW_LINE_BYTES);
    if (view->count) view->moved_at = cycle;
    gs_view_empty(view);
    view->allocations = view->carried_to = 0;
}

// After a failure the rest still run, since they may own memory.
static bool run_errands(View *view, bool is_well, gsim_error *error) {
    gsim_error later;
    for (size_t at = 0; at < view->errands.size;) {
        PostedErrand *posted = (PostedErrand *)(view->errands.data + at);
        is_well &= posted->run(posted + 1, is_well ? error : &later);
        at += posted->size;
    }
    view->errands.size = 0;
    return is_well && (!view->errands.failed || FAIL_NO_MEMORY(error));
}

bool gs_views_commit(Views *views, uint64_t cycle, gsim_error *error) {
    const size_t words = divide_up(views->homes + views->sms, 64);
    bool is_well = true;
    for (size_t word = 0; word < words; word++)
        FOR_EACH_BIT (bit, atomic_load_explicit(&views->listed[word], memory_order_relaxed))
            write_lines(&views->items[64 * word + bit], cycle);
    for (size_t word = 0; word < words; word++) {
        const uint64_t listed = atomic_load_explicit(&views->listed[word], memory_order_relaxed);
        if (listed) atomic_store_explicit(&views->listed[word], 0, memory_order_relaxed);
        FOR_EACH_BIT (bit, listed) {
            View *view = &views->items[64 * word + bit];
            is_well = run_errands(view, is_well, error);
            view->is_listed = false;
        }
    }
    views->commits = max_u32(views->commits + 1, 1);
    return is_well;
}

uint64_t gs_views_moved_at(const Views *views) {
    uint64_t latest = 0;
    for (uint32_t i = 0; i < views->homes + views->sms; i++)
        latest = max_u64(latest, views->items[i].moved_at);
    return latest;
}
