// A warp's atomic, or its volatile load or store, that takes effect in simulated time. The executor
// makes it, the model carries it to the homes of its lines, and each performs its lanes there.
#pragma once

#include "exec/meaning.h"
#include "exec/views.h"

enum { MOST_LANE_ELEMENTS = 8 };

static inline uint32_t element_bytes(Form form) {
    return min_u32(type_bytes(form.type), sizeof(uint64_t));
}
static inline uint32_t element_count(Form form) {
    return vector_length(form) * (form.type == TYPE_B128 ? 2 : 1);
}
// A compare-and-swap has the values to compare, and then those to store.
static inline uint32_t operand_count(Form form) {
    return !form.operation ? 0 : element_count(form) * (form.operation == MOD_CAS ? 2 : 1);
}

// One lane's part: gives the elements that were there, and returns whether they changed. A form
// with no operation only reads, and a store is a MOD_EXCH.
bool gs_update_elements(Form form, uint8_t *bytes, const uint64_t *operands, uint64_t *old);

// The same, and quick for the commonest: an update of one word.
static inline bool update_elements(Form form, uint8_t *bytes, const uint64_t *operands,
                                   uint64_t *old) {
    if (element_count(form) != 1 || element_bytes(form) != 4 || !form.operation)
        return gs_update_elements(form, bytes, operands, old);
    const uint32_t word = (uint32_t)read_bytes(bytes, 4), operand = (uint32_t)operands[0];
    const uint32_t value =
        form.operation == MOD_CAS    ? (word == operand ? (uint32_t)operands[1] : word)
        : form.operation == MOD_EXCH ? operand
        : form.operation == MOD_ADD && (form.type == TYPE_U32 || form.type == TYPE_S32)
            ? word + operand
            : (uint32_t)gs_atomic_update(form, word, operands[0]);
    write_bytes(bytes, value, 4);
    *old = word;
    return value != word;
}

// Who makes an access, and when in the life of its block.
typedef struct Accessor {
    uint64_t block;            // unique in the run
    uint64_t synchronizations; // between the block's warps, so far
    uint32_t warp;
} Accessor;

typedef struct HomeAccess {
    struct HomeAccess *next;          // of its warp's that have not issued
    struct HomeAccess *next_awaited;  // of its warp's whose results are awaited
    struct HomeAccess *older, *newer; // of its SM's that are open
    struct OpenAccesses *open;        // or NULL
    void *warp;                       // that awaits its results, or NULL
    const void *instruction;
    void *observer; // whoever wants to hear how it went, or NULL
    Accessor accessor;
    uint64_t asker; // for the model
    Form form;
    uint32_t mask;
    uint32_t unanswered; // lines
    uint8_t *memory[WARP_LANES];
    uint32_t lines[WARP_LANES];
    // A home may write these while the SM looks. It counts a lane as done only after the commit.
    _Atomic(uint32_t) performed_before[WARP_LANES];
    bool changed[WARP_LANES];
    uint64_t values[]; // for each lane, its operands and then its results
} HomeAccess;

static inline uint64_t *lane_operands(HomeAccess *access, uint64_t lane) {
    return access->values + lane * (operand_count(access->form) + element_count(access->form));
}
static inline uint64_t *lane_results(HomeAccess *access, uint64_t lane) {
    return lane_operands(access, lane) + operand_count(access->form);
}

// With no lanes yet. NULL when out of memory; free it with free.
HomeAccess *gs_access_create(Form form);
// Asks the host for what performing it will visit.
void gs_access_prefetch(HomeAccess *access, uint32_t line);
// At the line's home.

void gs_access_perform(HomeAccess *access, uint32_t line, View *home);
// Directly, at a commit.
void gs_access_perform_now(HomeAccess *access);

enum { GRANULE_COUNTS = 4096 };

// What an SM has made and not yet had answered. Its plain accesses run ahead of these, and yet must
// come after them.
typedef struct OpenAccesses {
    HomeAccess *oldest, *newest;
    uint64_t allocations; // as in a View
    // The lanes on each hash of an aligned 16 bytes. It is kept only once someone has asked.
    bool is_indexed;
    uint32_t counts[GRANULE_COUNTS];
} OpenAccesses;

void gs_access_open(OpenAccesses *open, HomeAccess *access, uint64_t allocations);
void gs_access_close(HomeAccess *access);
// Whether an open access has yet to take effect on any of these bytes, within an aligned 16.
bool gs_open_touches(OpenAccesses *open, const Views *views, const uint8_t *memory, uint32_t size);
// Applies to a copy of such an aligned 16 bytes the open accesses that come before the reader: its
// own warp's, and those that its block has synchronized since. It races with the others.
void gs_open_foresee(OpenAccesses *open, const Views *views, Accessor reader, const uint8_t *memory,
                     uint8_t *copy);
