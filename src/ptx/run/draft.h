// A run of an untimed launch's blocks that leaves memory as it is. It keeps what it writes, and
// notes what it reads, so that others can run beside it and it can later be taken or dropped.
#pragma once

#include "base/survey.h"
#include "ptx/run/executor.h"

enum { ALLOCATION_BITS = 64 };

// All that lies between some accesses. All zeroes is empty.
typedef struct Hull {
    const uint8_t *start, *end;
} Hull;

// Its masks and hulls go by allocation_bit. Start from zeroes.
typedef struct Draft {
    View view;
    uint64_t watched; // where it keeps each read
    uint64_t read, reduced;
    Bytes reads, reductions;
    Hull written_hulls[ALLOCATION_BITS], reduced_hulls[ALLOCATION_BITS];
    size_t most_bytes;
} Draft;

// Ends a draft that has come to what it cannot put off, such as output or the clock.
static inline void need_real_memory(Executor *executor) {
    if (executor->draft) gs_raise(&executor->arena, GSIM_FAILED, "a draft cannot do this");
}

// For the executor's draft, before each access to global memory. They raise once it is too large.
void gs_draft_note_read(Executor *executor, uint64_t allocation, const uint8_t *bytes, size_t size);
void gs_draft_note_write(Executor *executor, uint64_t allocation, const uint8_t *bytes,
                         size_t size);
// Takes over a reduction.
void gs_draft_defer(Executor *executor, uint64_t allocations, HomeAccess *access);

static inline void draft_read(Executor *executor, uint64_t allocation, const uint8_t *bytes,
                              size_t size) {
    executor->draft->read |= allocation;
    if (executor->draft->watched & allocation)
        gs_draft_note_read(executor, allocation, bytes, size);
}

typedef enum DraftOutcome {
    DRAFT_APART,
    DRAFT_OVERWRITES, // it must be written after them
    DRAFT_STALE,      // it has read what they, or its own reductions, would have changed
} DraftOutcome;

// Of the last of these drafts, had the others been taken before it ran.
DraftOutcome gs_draft_judge(const Draft *drafts, uint32_t count);
// Each leaves that part of it empty.
void gs_draft_write_back(Draft *draft);
void gs_draft_reduce(Draft *draft);
void gs_draft_clear(Draft *draft);
void gs_draft_free(Draft *draft);
