#include "exec/home_access.h"

#include "base/word_search.h"

#include <stdlib.h>

bool gs_update_elements(Form form, uint8_t *bytes, const uint64_t *operands, uint64_t *old) {
    const size_t size = element_bytes(form);
    const uint32_t count = element_count(form);
    bool matches = form.operation != MOD_NONE, changed = false;
    for (uint32_t i = 0; i < count; i++) {
        old[i] = read_bytes(bytes + i * size, (uint32_t)size);
        if (form.operation == MOD_CAS) matches &= truncated(old[i] ^ operands[i], form.type) == 0;
    }
    for (uint32_t i = 0; i < count && matches; i++) {
        const uint64_t value = form.operation == MOD_CAS ? operands[count + i]
                               : form.operation == MOD_EXCH
                                   ? operands[i]
                                   : gs_atomic_update(form, old[i], operands[i]);
        changed |= truncated(value ^ old[i], form.type) != 0;
        write_bytes(bytes + i * size, value, (uint32_t)size);
    }
    return changed;
}

HomeAccess *gs_access_create(Form form) {
    HomeAccess *access = malloc(sizeof *access + (size_t)WARP_LANES * sizeof(uint64_t) *
                                                     (operand_count(form) + element_count(form)));
    if (access) *access = (HomeAccess){.form = form};
    return access;
}

static uint32_t width_of(const HomeAccess *access) {
    return element_bytes(access->form) * element_count(access->form);
}

static size_t offset_in_granule(const uint8_t *memory) {
    return (uintptr_t)memory % WIDEST_ACCESS;
}

static uint32_t lanes_on(const HomeAccess *access, uint32_t line) {
    uint32_t lanes = 0;
    for (uint32_t first = 0; first < WARP_LANES; first += 16)
        lanes |= words_equal_to(access->lines + first, line) << first;
    return lanes & access->mask;
}

void gs_access_prefetch(HomeAccess *access, uint32_t line) {
    const uint32_t lane = lowest_bit(lanes_on(access, line) | 1U << (WARP_LANES - 1));
    __builtin_prefetch(access->memory[lane]);
    __builtin_prefetch(lane_operands(access, lane));
    __builtin_prefetch(&access->performed_before[lane]);
    __builtin_prefetch(&access->changed[lane]);
}

void gs_access_perform(HomeAccess *access, uint32_t line, View *home) {
    FOR_EACH_BIT (lane, lanes_on(access, line)) {
        uint8_t granule[WIDEST_ACCESS], *memory = access->memory[lane];
        const size_t offset = offset_in_granule(memory);
        memcpy(granule, gs_view_for_reading(home, memory - offset), sizeof granule);
        access->changed[lane] =
            update_elements(access->form, granule + offset, lane_operands(access, lane),
                            lane_results(access, lane));
        if (access->changed[lane] && gs_view_make_room(home, 1))
            memcpy(gs_view_for_writing(home, memory, width_of(access)) - offset, granule,
                   sizeof granule);
        atomic_store_explicit(&access->performed_before[lane], home->all->commits,
                              memory_order_relaxed);
    }
}

void gs_access_perform_now(HomeAccess *access) {
    FOR_EACH_BIT (lane, access->mask)
        access->changed[lane] =
            update_elements(access->form, access->memory[lane], lane_operands(access, lane),
                            lane_results(access, lane));
}

static uint32_t *count_of(OpenAccesses *open, const uint8_t *memory) {
    return &open->counts[scale_to((uint32_t)((uintptr_t)memory / WIDEST_ACCESS) * 0x9E3779B1U,
                                  GRANULE_COUNTS)];
}

static void count_lanes(OpenAccesses *open, const HomeAccess *access, uint32_t step) {
    FOR_EACH_BIT (lane, access->mask) *count_of(open, access->memory[lane]) += step;
}

void gs_access_open(OpenAccesses *open, HomeAccess *access, uint64_t allocations) {
    access->open = open;
    access->older = open->newest;
    *(open->newest ? &open->newest->newer : &open->oldest) = access;
    open->newest = access;
    open->allocations |= allocations;
    if (open->is_indexed) count_lanes(open, access, 1);
}

void gs_access_close(HomeAccess *access) {
    OpenAccesses *open = access->open;
    if (!open) return;
    *(access->older ? &access->older->newer : &open->oldest) = access->newer;
    *(access->newer ? &access->newer->older : &open->newest) = access->older;
    if (open->is_indexed) count_lanes(open, access, UINT32_MAX);
    if (!open->oldest) open->allocations = open->is_indexed = false;
}

static bool may_be_touched(OpenAccesses *open, const uint8_t *memory) {
    for (const HomeAccess *access = open->oldest; access && !open->is_indexed;
         access = access->newer)
        count_lanes(open, access, 1);
    open->is_indexed = open->oldest != NULL;
    return *count_of(open, memory);
}

// Those in the same aligned 16 bytes whose effect has not been committed.
static uint32_t lanes_to_come(const HomeAccess *access, const Views *views, const uint8_t *memory) {
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        lanes |= (uint32_t)(((uintptr_t)access->memory[lane] ^ (uintptr_t)memory) < WIDEST_ACCESS)
                 << lane;
    FOR_EACH_BIT (lane, lanes) {
        const uint32_t commit =
            atomic_load_explicit(&access->performed_before[lane], memory_order_relaxed);
        if (commit && commit != views->commits) lanes &= ~(1U << lane);
    }
    return lanes;
}

bool gs_open_touches(OpenAccesses *open, const Views *views, const uint8_t *memory, uint32_t size) {
    if (!may_be_touched(open, memory)) return false;
    for (const HomeAccess *access = open->oldest; access; access = access->newer)
        FOR_EACH_BIT (lane, lanes_to_come(access, views, memory))
            if (access->memory[lane] < memory + size &&
                memory < access->memory[lane] + width_of(access))
                return true;
    return false;
}

static bool writes_before(const HomeAccess *access, Accessor reader) {
    return access->form.operation && access->accessor.block == reader.block &&
           (access->accessor.warp == reader.warp ||
            access->accessor.synchronizations < reader.synchronizations);
}

void gs_open_foresee(OpenAccesses *open, const Views *views, Accessor reader, const uint8_t *memory,
                     uint8_t *copy) {
    uint64_t old[MOST_LANE_ELEMENTS];
    if (!may_be_touched(open, memory)) return;
    for (HomeAccess *access = open->oldest; access; access = access->newer)
        FOR_EACH_BIT (lane,
                      writes_before(access, reader) ? lanes_to_come(access, views, memory) : 0)
            update_elements(access->form, copy + offset_in_granule(access->memory[lane]),
                            lane_operands(access, lane), old);
}
