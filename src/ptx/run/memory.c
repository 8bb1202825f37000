// Loads and stores. Most are plain, and have all their lanes in one extent: those take a
// short way, and the others go by the place of each lane.
#include "ptx/run/draft.h"
#include "ptx/run/locate.h"

ALWAYS_INLINE uint32_t width_of(const Instruction *instruction) {
    return type_bytes(instruction->form.type) * vector_length(instruction->form);
}

void gs_note_strong_read(Executor *executor, const Instruction *instruction, const Effects *effects,
                         const Places *places, uint32_t mask) {
    Operand first = instruction->results[0];
    if (type_bits(instruction->form.type) < 64 || first.upper == SINK_PLANE)
        first.upper = ZERO_PLANE;
    if (instruction->form.flags & FLAG_IN_HALVES) first.upper = instruction->results[1].offset;
    executor->has_listened |= places->global && acts_in_time(instruction);
    FOR_EACH_BIT (lane, mask)
        note_seen(executor->warp, effects->addresses.of_lane[lane],
                  value_of(executor, first, lane));
}

ALWAYS_INLINE bool may_see_race(const Executor *executor, const Instruction *instruction,
                                uint64_t allocations) {
    return instruction->may_race && executor->memory && !executor->is_steered &&
           (allocations & executor->memory->view->all->log.allocations);
}

// Most loads are of memory that this SM has not lately written.
static bool may_be_diverted(const Executor *executor, const Instruction *instruction,
                            const Places *places) {
    const SmMemory *memory = executor->memory;
    return memory &&
           (places->remote || (places->global && instruction->has_late_results) ||
            (places->allocations & (memory->view->allocations | memory->open.allocations)));
}

static bool is_watchful(const Instruction *instruction) {
    return (instruction->form.flags & (FLAG_STRONG | FLAG_UNCACHED)) || instruction->poll;
}

static void load_by_places(Executor *executor, const Instruction *instruction) {
    Places places;
    Granules copies;
    const uint32_t width = width_of(instruction), size = element_bytes(instruction->form);
    const Effects *effects = gs_locate_lanes(executor, instruction, width, false, &places);
    if (may_see_race(executor, instruction, places.allocations))
        executor->is_steered =
            gs_view_sees_race(executor->memory->view, executor->running->opened_at, places.global,
                              places.bytes, width);
    if (executor->draft) {
        FOR_EACH_BIT (lane, places.global)
            draft_read(executor, places.allocations, places.bytes[lane], width);
        gs_view_lanes_for_reading(&executor->draft->view, places.global, places.bytes);
    }
    const uint32_t mask = may_be_diverted(executor, instruction, &places)
                              ? gs_divert_load(executor, instruction, &places, &copies)
                              : executor->mask;
    const uint64_t sign = is_signed(instruction->form.type) ? sign_bit(instruction->form.type) : 0;
    for (uint32_t i = 0; i < instruction->result_count; i++)
        FOR_EACH_BIT (lane, mask)
            set_result(executor, instruction->results[i], lane,
                       (read_bytes(places.bytes[lane] + (size_t)i * size, size) ^ sign) - sign);
    if (is_watchful(instruction))
        gs_note_strong_read(executor, instruction, effects, &places, mask);
}

static void store_by_places(Executor *executor, const Instruction *instruction) {
    Places places;
    const uint32_t width = width_of(instruction), size = element_bytes(instruction->form);
    const Effects *effects = gs_locate_lanes(executor, instruction, width, true, &places);
    const Form form = {instruction->form.type, .vector = instruction->form.vector,
                       .operation = MOD_EXCH};
    if (executor->draft && places.global) {
        FOR_EACH_BIT (lane, places.global)
            gs_draft_note_write(executor, places.allocations, places.bytes[lane], width);
        require_memory(executor,
                       gs_view_make_room(&executor->draft->view, WARP_LANES) ? &places : NULL);
        gs_view_lanes_for_writing(&executor->draft->view, places.global, places.bytes, width);
    }
    const uint32_t mask = executor->memory && (places.global | places.remote)
                              ? gs_divert_write(executor, instruction, form, &places)
                              : executor->mask;
    for (uint32_t i = 0; i < element_count(instruction->form); i++)
        FOR_EACH_BIT (lane, mask)
            write_bytes(places.bytes[lane] + (size_t)i * size,
                        source_value(executor, instruction, 1 + i, lane), size);
    executor->writes += effects->addresses.space != SPACE_LOCAL;
}

// What a warp moves, as it would lie in memory if its lanes were side by side.
typedef struct Packed {
    _Alignas(64) uint8_t bytes[WARP_LANES * WIDEST_ACCESS];
} Packed;

// `width` is a constant in these, so that each lane's copy is one instruction.
ALWAYS_INLINE void gather(uint8_t *restrict packed, const Spread *spread, uint32_t width) {
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        memcpy(packed + (size_t)lane * width, spread->bytes + spread->offsets[lane], width);
}

ALWAYS_INLINE void scatter(const uint8_t *restrict packed, const Spread *spread, uint32_t mask,
                           uint32_t width) {
    uint8_t *bytes = spread->bytes;
    if (spread->is_dense)
        memcpy(bytes + spread->offsets[0], packed, (size_t)WARP_LANES * width);
    else if (mask == ALL_LANES)
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            memcpy(bytes + spread->offsets[lane], packed + (size_t)lane * width, width);
    else
        FOR_EACH_BIT (lane, mask)
            memcpy(bytes + spread->offsets[lane], packed + lane * width, width);
}

// Elements of 64 bits have two words, of which the second is in the upper plane.
ALWAYS_INLINE uint32_t plane_of_word(const Operand *operands, uint32_t word, bool is_wide) {
    return !is_wide   ? operands[word].offset
           : word % 2 ? operands[word / 2].upper
                      : operands[word / 2].offset;
}

// For one element that is narrower than a word, or whole words.
ALWAYS_INLINE void unpack(Executor *executor, const Instruction *instruction,
                          const uint8_t *restrict packed, uint32_t width) {
    const Type type = instruction->form.type;
    const uint32_t count = max_u32(width / 4, 1),
                   sign = width < 4 && is_signed(type) ? 1U << (8 * width - 1) : 0;
    uint32_t words[WIDEST_ACCESS / 4][WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        for (uint32_t i = 0; i < count; i++)
            words[i][lane] = ((width == 1   ? packed[lane]
                               : width == 2 ? ((const uint16_t *)packed)[lane]
                                            : ((const uint32_t *)packed)[lane * count + i]) ^
                              sign) -
                             sign;
    const bool is_wide = width > 4 && instruction->result_count < count;
    for (uint32_t i = 0; i < count; i++)
        write_plane(executor, plane_of_word(instruction->results, i, is_wide), words[i]);
    // PTX may load into a register that is wider than the type.
    for (uint32_t i = 0; !executor->code->machine && !is_wide && i < count; i++) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            words[i][lane] = is_signed(type) ? 0 - (words[i][lane] >> 31) : 0;
        write_plane(executor, instruction->results[i].upper, words[i]);
    }
}

ALWAYS_INLINE void pack(const Executor *executor, const Instruction *instruction,
                        uint8_t *restrict packed, uint32_t width) {
    const uint32_t count = max_u32(width / 4, 1), *words[WIDEST_ACCESS / 4];
    const Operand *sources = instruction->sources + 1;
    const bool is_wide = width > 4 && type_bits(instruction->form.type) >= 64;
    for (uint32_t i = 0; i < count; i++)
        words[i] = executor->planes[sources[i >> is_wide].is_constant] +
                   plane_of_word(sources, i, is_wide);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        for (uint32_t i = 0; i < count; i++) {
            if (width == 1) packed[lane] = (uint8_t)words[i][lane];
            if (width == 2) ((uint16_t *)packed)[lane] = (uint16_t)words[i][lane];
            if (width >= 4) ((uint32_t *)packed)[lane * count + i] = words[i][lane];
        }
}

ALWAYS_INLINE bool is_own_memory(const Spread *spread) {
    return spread->space == SPACE_SHARED || spread->space == SPACE_LOCAL;
}

// Where the lanes' bytes are to be read once the view has had its say.
ALWAYS_INLINE const uint8_t *read_spread(const Spread *spread, const View *view, Packed *room,
                                         uint32_t width) {
    const bool is_viewed = view && (view->allocations & spread->allocation);
    if (spread->is_dense && !is_viewed) return spread->bytes + spread->offsets[0];
    if (spread->is_dense)
        gs_view_read(view, room->bytes, spread->bytes + spread->offsets[0],
                     (size_t)WARP_LANES * width);
    else if (is_viewed)
        gs_view_gather(view, room->bytes, spread->bytes, spread->offsets, width);
    else
        gather(room->bytes, spread, width);
    return room->bytes;
}

static void draft_reads(Executor *executor, const Spread *spread, uint32_t width) {
    executor->draft->read |= spread->allocation;
    if (!(executor->draft->watched & spread->allocation)) return;
    FOR_EACH_BIT (lane, spread->is_dense ? 1 : executor->mask)
        gs_draft_note_read(executor, spread->allocation, spread->bytes + spread->offsets[lane],
                           spread->is_dense ? WARP_LANES * width : width);
}

ALWAYS_INLINE void load_spread(Executor *executor, const Instruction *instruction, uint32_t width) {
    Spread spread;
    const SmMemory *memory = executor->memory;
    if (!find_spread(executor, instruction, pointer_of(instruction), executor->mask, width,
                     &spread) ||
        spread.space == SPACE_CLUSTER ||
        (memory && (spread.allocation & memory->open.allocations)) ||
        may_see_race(executor, instruction, spread.allocation)) {
        load_by_places(executor, instruction);
        return;
    }
    show_spread(executor, instruction, &spread, executor->mask, width, false);
    if (executor->draft && spread.allocation) draft_reads(executor, &spread, width);
    part_lanes(&spread);
    Packed room;
    unpack(executor, instruction, read_spread(&spread, executor->view, &room, width), width);
}

static void store_in_view(Executor *executor, const Spread *spread, const uint8_t *packed,
                          uint32_t width) {
    View *view = executor->view;
    const uint32_t mask = executor->mask;
    uint32_t lowest = spread->offsets[0], highest = spread->offsets[WARP_LANES - 1];
    for (uint32_t lane = 0; executor->draft && !spread->is_dense && lane < WARP_LANES; lane++)
        lowest = min_u32(lowest, spread->offsets[lane]),
        highest = max_u32(highest, spread->offsets[lane]);
    if (executor->draft)
        gs_draft_note_write(executor, spread->allocation, spread->bytes + lowest,
                            highest - lowest + width);
    require_memory(executor, gs_view_make_room(view, WARP_LANES) ? view : NULL);
    view->allocations |= spread->allocation;
    if (spread->is_dense)
        gs_view_write(view, spread->bytes + spread->offsets[0], packed, (size_t)WARP_LANES * width);
    else
        gs_view_scatter(view, packed, spread->bytes, spread->offsets, mask, width);
}

ALWAYS_INLINE void store_spread(Executor *executor, const Instruction *instruction,
                                uint32_t width) {
    Spread spread;
    const SmMemory *memory = executor->memory;
    if (!find_spread(executor, instruction, pointer_of(instruction), executor->mask, width,
                     &spread) ||
        !(spread.allocation || is_own_memory(&spread)) ||
        (memory && (spread.allocation & memory->open.allocations))) {
        store_by_places(executor, instruction);
        return;
    }
    show_spread(executor, instruction, &spread, executor->mask, width, true);
    part_lanes(&spread);
    Packed packed;
    pack(executor, instruction, packed.bytes, width);
    if (executor->view && spread.allocation)
        store_in_view(executor, &spread, packed.bytes, width);
    else
        scatter(packed.bytes, &spread, executor->mask, width);
    executor->writes += spread.space != SPACE_LOCAL;
}

static bool load_parameter(Executor *executor, const Instruction *instruction) {
    const uint64_t address =
        source_value(executor, instruction, 0, 0) + (uint64_t)instruction->offset;
    const uint32_t size = element_bytes(instruction->form);
    if (!covers(0, executor->code->parameter_bytes, address, address, size)) return false;
    const uint64_t value =
        extended(read_bytes(executor->grid->parameters + address, size), instruction->form.type);
    fill_result(executor, (Operand){.offset = instruction->results[0].upper},
                (uint32_t)(value >> 32));
    fill_result(executor, instruction->results[0], (uint32_t)value);
    return true;
}

static void run_parameter_load(Executor *executor, const Instruction *instruction) {
    if (!load_parameter(executor, instruction)) load_by_places(executor, instruction);
}

#define DEFINE_WIDTH(width)                                                 \
    DEFINE_HANDLER(load_##width, load_spread(executor, instruction, width)) \
    DEFINE_HANDLER(store_##width, store_spread(executor, instruction, width))
DEFINE_WIDTH(1)
DEFINE_WIDTH(2)
DEFINE_WIDTH(4)
DEFINE_WIDTH(8)
DEFINE_WIDTH(16)

Handler gs_access_handler(const Instruction *instruction) {
    static const Handler handlers[][2][VECTOR_KINDS] = {
        {HOST_VERSIONS(store_1), HOST_VERSIONS(load_1)},
        {HOST_VERSIONS(store_2), HOST_VERSIONS(load_2)},
        {HOST_VERSIONS(store_4), HOST_VERSIONS(load_4)},
        {HOST_VERSIONS(store_8), HOST_VERSIONS(load_8)},
        {HOST_VERSIONS(store_16), HOST_VERSIONS(load_16)}};
    const Form form = instruction->form;
    const bool loads = is_load(instruction);
    if (loads && form.space == MOD_PARAM && instruction->sources[0].is_constant &&
        instruction->result_count == 1)
        return run_parameter_load;
    if (is_watchful(instruction) || width_of(instruction) > WIDEST_ACCESS ||
        (form.vector && type_bits(form.type) < 32))
        return loads ? load_by_places : store_by_places;
    return handlers[lowest_bit(width_of(instruction))][loads][host_vectors()];
}

HANDLER(load) {
    load_by_places(executor, instruction);
}
HANDLER(store) {
    store_by_places(executor, instruction);
}
