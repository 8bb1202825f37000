// Turns addresses into places. Every access is checked against what the program allocated.
#include "ptx/run/locate.h"

#include <inttypes.h>

static Extent extent_of_allocation(const Allocation *allocation) {
    if (!allocation) return (Extent){0};
    return (Extent){allocation->address, allocation->size, host_pointer(allocation->address), 0,
                    allocation->traced,  SPACE_GLOBAL};
}

// The byte above the offset names a block of the cluster. In machine code it is the rank. In PTX,
// where addresses are constants, 0 is the block's own and ranks count from 1.
static Extent extent_of_shared(const Executor *executor, uint64_t base, uint32_t named) {
    const uint32_t start = executor->shared_start, size = executor->shared_end - start;
    const RunningBlock *block = executor->block;
    const uint32_t own = executor->code->machine ? block->rank : 0,
                   rank = executor->code->machine ? named : named - 1;
    if (named == own || rank >= block->cluster->size)
        return (Extent){base + cluster_address(own, start),
                        size,
                        block->shared + start,
                        0,
                        start,
                        SPACE_SHARED};
    return (Extent){base + cluster_address(named, start),
                    size,
                    block->cluster->members[rank].shared + start,
                    0,
                    cluster_address(rank, start),
                    SPACE_CLUSTER};
}

// `base` is what the instruction's addresses count from: 0, or the window's start if they are
// generic.
static Extent extent_of_window(const Executor *executor, AddressWindow window, uint64_t base,
                               uint64_t address) {
    const uint32_t stack = executor->warp->stack_bytes, start = executor->warp->stack_start;
    switch (window) {
    case WINDOW_SHARED: return extent_of_shared(executor, base, cluster_rank(address));
    case WINDOW_LOCAL:
        return (Extent){base + start, stack, executor->warp->stacks, stack, start, SPACE_LOCAL};
    case WINDOW_PARAMETERS:
        return (Extent){base,
                        executor->running->parameter_bytes,
                        (uint8_t *)executor->running->parameters,
                        0,
                        0,
                        SPACE_CONSTANT};
    default: return (Extent){0};
    }
}

static AddressWindow window_at(Modifier space, uint64_t address) {
    return space == MOD_NONE ? (AddressWindow)(address >> WINDOW_SHIFT) : window_of_space(space);
}

static Extent extent_at(const Executor *executor, Modifier space, uint64_t address) {
    const AddressWindow window = window_at(space, address);
    if (window == WINDOW_GLOBAL)
        return extent_of_allocation(gs_space_find(&executor->machine->space, address, 1));
    return extent_of_window(executor, window, space == MOD_NONE ? window_base(window) : 0, address);
}

static const char *verb_of(const Instruction *instruction) {
    return instruction->opcode == PTX_ST || writes_texels(instruction) ? "write"
           : is_atomic(instruction)                                    ? "atomic"
           : is_asynchronous_family(instruction)                       ? "access"
                                                                       : "read";
}

static _Noreturn void report_out_of_bounds(Executor *executor, const Instruction *instruction,
                                           uint32_t lane, Modifier space, uint64_t address,
                                           uint64_t size) {
    static const char *const names[] = {"", "the block's shared memory",
                                        "the thread's local memory", "the kernel's parameters"};
    enum { NEARBY_BYTES = 1 << 30 };
    const AddressWindow window = window_at(space, address);
    const Extent extent =
        window == WINDOW_GLOBAL
            ? extent_of_allocation(gs_space_before(&executor->machine->space, address))
            : extent_at(executor, space, address);
    char where[160] = "in no device allocation";
    if (window != WINDOW_GLOBAL && window < WINDOW_FUNCTIONS)
        snprintf(where, sizeof where, "offset %" PRId64 " in the %" PRIu64 " bytes of %s",
                 (int64_t)(int32_t)(address - extent.start), extent.size, names[window]);
    else if (extent.size && address - extent.start < extent.size + NEARBY_BYTES)
        snprintf(where, sizeof where, "offset %" PRIu64 " in an allocation of %" PRIu64 " bytes",
                 address - extent.start, extent.size);
    gs_fault(executor, FAULT_ADDRESS, instruction, lane,
             "out-of-bounds %s of %" PRIu64 " bytes at 0x%" PRIx64 " (%s)", verb_of(instruction),
             size, address, where);
}

// A GPU maps memory in large pages, so many working programs go a little past an allocation.
static bool is_stray(Executor *executor, const Instruction *instruction, uint32_t lane,
                     uint64_t address, uint64_t size) {
    const Opcode opcode = instruction->opcode;
    const bool reads = is_load(instruction) || opcode == PTX_CP_ASYNC || opcode == PTX_WMMA_LOAD,
               writes = opcode == PTX_ST || is_atomic(instruction) || opcode == PTX_WMMA_STORE;
    const Allocation *near = gs_space_near(&executor->machine->space, address, size);
    if (!near || !(reads || writes)) return false;
    gs_report_stray(executor, writes ? STRAY_WRITE : STRAY_READ, instruction, lane,
                    "out-of-bounds %s of %" PRIu64 " bytes at 0x%" PRIx64 " (offset %" PRId64
                    " in an allocation of %" PRIu64 " bytes)",
                    verb_of(instruction), size, address, (int64_t)(address - near->address),
                    near->size);
    return true;
}

static Extent checked_extent(Executor *executor, const Instruction *instruction, uint32_t lane,
                             Modifier space, uint64_t address, uint64_t size) {
    const Extent extent = extent_at(executor, space, address);
    if (covers(extent.start, extent.size, address, address, size)) return extent;
    if (window_at(space, address) != WINDOW_GLOBAL ||
        !is_stray(executor, instruction, lane, address, size))
        report_out_of_bounds(executor, instruction, lane, space, address, size);
    return (Extent){address, size, host_pointer(address), 0, address, SPACE_GLOBAL};
}

static uint8_t *bytes_at(const Extent *extent, uint64_t lane, uint64_t address) {
    return extent->bytes + lane * extent->lane_stride + (address - extent->start);
}

// A kernel can free what is on its heap, so that is looked up each time.
static void remember(Allocation *last, const Allocation *found) {
    if (found && found->kind != ALLOCATION_HEAP) *last = *found;
}

Located gs_locate(Executor *executor, const Instruction *instruction, uint32_t lane, Modifier space,
                  uint64_t address, uint64_t size, uint32_t alignment) {
    address &= address_bits(space);
    if (address & (alignment - 1))
        gs_fault(executor, FAULT_MISALIGNED, instruction, lane,
                 "misaligned %s at 0x%" PRIx64 ", which must be a multiple of %u",
                 verb_of(instruction), address, alignment);
    Allocation *last = window_at(space, address) == WINDOW_GLOBAL
                           ? &executor->last_allocations[instruction->effects_at]
                           : NULL;
    const bool is_known =
        last && last->size && covers(last->address, last->size, address, address, size);
    const Extent extent = is_known
                              ? extent_of_allocation(last)
                              : checked_extent(executor, instruction, lane, space, address, size);
    if (last && !is_known) remember(last, gs_space_find(&executor->machine->space, address, 1));
    return (Located){bytes_at(&extent, lane, address), address - extent.start + extent.traced,
                     extent.space, allocation_bit(extent.start)};
}

Located gs_locate_own(Executor *executor, const Instruction *instruction, uint32_t lane,
                      Modifier space, uint64_t address, uint64_t size, uint32_t alignment) {
    const Located place = gs_locate(executor, instruction, lane, space, address, size, alignment);
    if (rank_of(executor, place) != executor->block->rank)
        gs_fault(executor, FAULT_ADDRESS, instruction, lane,
                 "'%s' cannot reach another block's shared memory",
                 gs_opcodes[instruction->opcode].name);
    return place;
}

// An access has one space. Where lanes go to several it is the slowest, which decides their time.
static void keep_slowest_space(Addresses *addresses, const uint32_t *lanes_in) {
    static const Space slowest_first[] = {SPACE_GLOBAL, SPACE_LOCAL, SPACE_CLUSTER, SPACE_SHARED,
                                          SPACE_CONSTANT};
    const Space *space = slowest_first;
    while (*space != SPACE_CONSTANT && !lanes_in[*space]) space++;
    addresses->space = (uint8_t)*space;
    addresses->mask &= lanes_in[*space];
}

static void note_extent(const Executor *executor, Space space, uint64_t allocation, uint64_t traced,
                        uint32_t lanes, Places *places) {
    if (space == SPACE_GLOBAL) {
        places->global |= lanes;
        places->allocations |= allocation;
    } else if (space == SPACE_CLUSTER && cluster_rank(traced) != executor->block->rank) {
        places->remote |= lanes;
    }
}

static void locate_each_lane(Executor *executor, const Instruction *instruction,
                             Addresses *addresses, Places *places) {
    uint32_t lanes_in[SPACE_COUNT] = {0};
    FOR_EACH_BIT (lane, executor->mask) {
        const uint64_t address =
            (source_value(executor, instruction, 0, lane) + (uint64_t)instruction->offset) &
            address_bits(instruction->form.space);
        if (address % addresses->width)
            gs_fault(executor, FAULT_MISALIGNED, instruction, (uint32_t)lane,
                     "misaligned %s of %u bytes at 0x%" PRIx64, verb_of(instruction),
                     addresses->width, address);
        const Extent extent = checked_extent(executor, instruction, (uint32_t)lane,
                                             instruction->form.space, address, addresses->width);
        if (extent.space == SPACE_CONSTANT && !is_load(instruction))
            gs_fault(executor, FAULT_ADDRESS, instruction, (uint32_t)lane,
                     "write to a kernel parameter");
        lanes_in[extent.space] |= 1U << lane;
        places->bytes[lane] = bytes_at(&extent, lane, address);
        note_extent(executor, extent.space, allocation_bit(extent.start), extent.traced, 1U << lane,
                    places);
        addresses->of_lane[lane] = address - extent.start + extent.traced;
    }
    keep_slowest_space(addresses, lanes_in);
}

Extent gs_likely_extent(Executor *executor, const Instruction *instruction, Modifier space,
                        uint64_t address) {
    if (window_at(space, address) != WINDOW_GLOBAL) return extent_at(executor, space, address);
    Allocation *last = &executor->last_allocations[instruction->effects_at];
    const Allocation *found = gs_space_find(&executor->machine->space, address, 1);
    remember(last, found);
    return extent_of_allocation(found);
}

ALWAYS_INLINE Effects *locate_lanes(Executor *executor, const Instruction *instruction,
                                    uint32_t width, bool writes, Places *places) {
    Spread spread;
    Effects *effects = &executor->effects[instruction->effects_at];
    places->global = places->remote = 0;
    places->allocations = 0;
    if (find_spread(executor, instruction, pointer_of(instruction), executor->mask, width,
                    &spread) &&
        !(writes && spread.space == SPACE_CONSTANT)) {
        fill_effects(executor, instruction, &spread, executor->mask, width);
        part_lanes(&spread);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            places->bytes[lane] = spread.bytes + spread.offsets[lane];
        note_extent(executor, spread.space, spread.allocation, spread.traced, executor->mask,
                    places);
        return effects;
    }
    effects->addresses.mask = executor->mask;
    effects->addresses.width = (uint8_t)width;
    locate_each_lane(executor, instruction, &effects->addresses, places);
    return effects;
}

DEFINE_FOR_HOSTS(Effects *, locate_all,
                 (Executor * executor, const Instruction *instruction, uint32_t width, bool writes,
                  Places *places),
                 return locate_lanes(executor, instruction, width, writes, places))

Effects *gs_locate_lanes(Executor *executor, const Instruction *instruction, uint32_t width,
                         bool writes, Places *places) {
    static __typeof__(locate_all) *const versions[VECTOR_KINDS] = HOST_VERSIONS(locate_all);
    Effects *effects = versions[executor->vectors](executor, instruction, width, writes, places);
    if (executor->survey)
        gs_survey_lanes(executor->survey, effects->addresses.of_lane, places->global, width,
                        writes);
    return effects;
}
