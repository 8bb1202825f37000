// Reads and writes runs of bytes for copies, fragments, texels and strings, as the SM sees them.
#include "exec/meaning.h"
#include "ptx/run/draft.h"

static bool is_remote(const Executor *executor, Located place) {
    return rank_of(executor, place) != executor->block->rank;
}

const uint8_t *gs_read_span(Executor *executor, Located place, size_t size) {
    SmMemory *memory = executor->memory;
    if (place.space != SPACE_GLOBAL) return place.bytes;
    if (executor->survey) survey_touch(executor->survey, place.traced, size, false);
    if (executor->draft) draft_read(executor, place.allocation, place.bytes, size);
    const uint64_t open = memory ? memory->open.allocations : 0;
    if (!executor->view || !(place.allocation & (executor->view->allocations | open)))
        return place.bytes;
    const size_t offset = (uintptr_t)place.bytes % WIDEST_ACCESS,
                 whole = round_up(offset + size, WIDEST_ACCESS);
    Bytes *copy = &executor->scratch;
    copy->size = 0;
    require_memory(executor, bytes_reserve(copy, whole) ? copy : NULL);
    gs_view_read(executor->view, copy->data, place.bytes - offset, whole);
    for (size_t at = 0; (place.allocation & open) && at < whole; at += WIDEST_ACCESS)
        gs_open_foresee(&memory->open, memory->view->all, accessor_of(executor),
                        place.bytes - offset + at, copy->data + at);
    return copy->data + offset;
}

static void combine(uint8_t *to, const uint8_t *from, size_t size, Form reduction) {
    const uint32_t step = type_bytes(reduction.type);
    if (!reduction.operation) memmove(to, from, size);
    for (size_t at = 0; reduction.operation && at < size; at += step)
        write_bytes(
            to + at,
            gs_atomic_update(reduction, read_bytes(to + at, step), read_bytes(from + at, step)),
            step);
}

typedef struct LateWrite {
    uint8_t *to;
    size_t size;
    Form reduction;
    Watches *watches;
    uint8_t bytes[];
} LateWrite;

static bool write_late(void *details, gsim_error *error) {
    (void)error;
    const LateWrite *write = details;
    combine(write->to, write->bytes, write->size, write->reduction);
    gs_watches_check(write->watches, write->to, write->size);
    return true;
}

void gs_write_span(Executor *executor, Located place, const uint8_t *from, size_t size,
                   Form reduction) {
    const bool is_global = place.space == SPACE_GLOBAL;
    if (is_global && executor->survey) survey_touch(executor->survey, place.traced, size, true);
    if (is_global && reduction.operation) need_real_memory(executor);
    if (is_global && executor->draft)
        gs_draft_note_write(executor, place.allocation, place.bytes, size);
    if (is_global ? !executor->view : !executor->memory || !is_remote(executor, place)) {
        combine(place.bytes, from, size, reduction);
    } else if (is_global && !reduction.operation) {
        executor->view->allocations |= place.allocation;
        gs_view_write(executor->view, place.bytes, from, size);
        require_memory(executor, executor->view->errands.failed ? NULL : place.bytes);
    } else {
        LateWrite *write = POST(executor, write_late, LateWrite, size);
        *write = (LateWrite){place.bytes, size, reduction, &executor->memory->view->all->watches};
        memcpy(write->bytes, from, size);
    }
}
