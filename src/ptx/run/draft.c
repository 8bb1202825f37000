#include "ptx/run/draft.h"

#include <stdlib.h>

typedef struct Read {
    const uint8_t *bytes;
    uint32_t size, allocation; // the second is the number of its bit
} Read;

static void widen(Hull *hull, const uint8_t *bytes, size_t size) {
    if (!hull->end || (uintptr_t)bytes < (uintptr_t)hull->start) hull->start = bytes;
    if ((uintptr_t)bytes + size > (uintptr_t)hull->end) hull->end = bytes + size;
}

static bool meet(Hull a, Hull b) {
    return (uintptr_t)a.start < (uintptr_t)b.end && (uintptr_t)b.start < (uintptr_t)a.end;
}

static void check_size(Executor *executor) {
    const Draft *draft = executor->draft;
    const size_t size = draft->view.count * sizeof(WrittenLine) + draft->reads.size +
                        draft->reductions.size / sizeof(HomeAccess *) * 2 * sizeof(HomeAccess);
    if (size > draft->most_bytes || draft->reads.failed || draft->reductions.failed)
        need_real_memory(executor);
}

void gs_draft_note_read(Executor *executor, uint64_t allocation, const uint8_t *bytes,
                        size_t size) {
    FOR_EACH_BIT (bit, allocation)
        put_bytes(&executor->draft->reads, &(Read){bytes, (uint32_t)size, (uint32_t)bit},
                  sizeof(Read));
    check_size(executor);
}

void gs_draft_note_write(Executor *executor, uint64_t allocation, const uint8_t *bytes,
                         size_t size) {
    Draft *draft = executor->draft;
    FOR_EACH_BIT (bit, allocation) widen(&draft->written_hulls[bit], bytes, size);
    draft->view.allocations |= allocation;
    draft->view.is_listed = true; // no commit is to hear of it
    check_size(executor);
}

void gs_draft_defer(Executor *executor, uint64_t allocations, HomeAccess *access) {
    Draft *draft = executor->draft;
    FOR_EACH_BIT (bit, allocations)
        FOR_EACH_BIT (lane, access->mask)
            widen(&draft->reduced_hulls[bit], access->memory[lane],
                  (size_t)element_bytes(access->form) * element_count(access->form));
    draft->reduced |= allocations;
    put_bytes(&draft->reductions, (const void *)&access, sizeof(HomeAccess *));
    if (draft->reductions.failed) free(access);
    check_size(executor);
}

static bool reads_stale(const Draft *draft, const Draft *earlier) {
    const uint64_t written = earlier == draft ? 0 : earlier->view.allocations,
                   suspects = draft->read & (written | earlier->reduced);
    if (suspects & ~draft->watched) return true;
    for (size_t at = 0; suspects && at < draft->reads.size; at += sizeof(Read)) {
        const Read *read = (const Read *)(draft->reads.data + at);
        const Hull own = {read->bytes, read->bytes + read->size};
        if (meet(own, earlier->reduced_hulls[read->allocation]) ||
            (written && meet(own, earlier->written_hulls[read->allocation]) &&
             gs_view_has_written(&earlier->view, read->bytes, read->size)))
            return true;
    }
    return false;
}

static bool hulls_meet(const Hull *first, const Hull *second, uint64_t allocations) {
    FOR_EACH_BIT (bit, allocations)
        if (meet(first[bit], second[bit])) return true;
    return false;
}

// Reductions are taken after all the writes, so they may not meet any.
static bool reduces_written(const Draft *reducer, const Draft *writer) {
    return hulls_meet(reducer->reduced_hulls, writer->written_hulls,
                      reducer->reduced & writer->view.allocations);
}

DraftOutcome gs_draft_judge(const Draft *drafts, uint32_t count) {
    const Draft *draft = &drafts[count - 1];
    DraftOutcome outcome = DRAFT_APART;
    for (const Draft *other = drafts; other <= draft; other++) {
        if (reads_stale(draft, other) || reduces_written(other, draft) ||
            reduces_written(draft, other))
            return DRAFT_STALE;
        if (!outcome && other != draft &&
            hulls_meet(draft->written_hulls, other->written_hulls,
                       draft->view.allocations & other->view.allocations) &&
            gs_views_overlap(&draft->view, &other->view))
            outcome = DRAFT_OVERWRITES;
    }
    return outcome;
}

void gs_draft_write_back(Draft *draft) {
    gs_view_write_back(&draft->view);
    gs_view_empty(&draft->view);
}

static void end_reductions(Draft *draft, bool performs) {
    HomeAccess **accesses = (HomeAccess **)draft->reductions.data;
    for (size_t i = 0; i < draft->reductions.size / sizeof(HomeAccess *); i++) {
        if (performs) gs_access_perform_now(accesses[i]);
        free(accesses[i]);
    }
    draft->reductions.size = 0;
}

void gs_draft_reduce(Draft *draft) {
    end_reductions(draft, true);
}

void gs_draft_clear(Draft *draft) {
    gs_view_empty(&draft->view);
    end_reductions(draft, false);
    FOR_EACH_BIT (bit, draft->view.allocations) draft->written_hulls[bit] = (Hull){0};
    FOR_EACH_BIT (bit, draft->reduced) draft->reduced_hulls[bit] = (Hull){0};
    draft->view.allocations = draft->read = draft->reduced = draft->reads.size = 0;
    draft->view.errands.failed = draft->reads.failed = draft->reductions.failed = false;
}

void gs_draft_free(Draft *draft) {
    end_reductions(draft, false);
    gs_view_release(&draft->view);
    gs_bytes_free(&draft->reads);
    gs_bytes_free(&draft->reductions);
}
