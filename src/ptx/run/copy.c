// Bulk copies and tensor copies. Each is done as it is issued.
#include "exec/meaning.h"
#include "exec/tensor_map.h"
#include "ptx/run/executor.h"

// One lane's bulk copy. Its near side is the destination of a load, and otherwise the source.
typedef struct Copy {
    Executor *executor;
    const Instruction *instruction;
    uint32_t lane;
    bool loads;
    Form reduction;
    uint32_t near,
        ranks; // an offset in shared memory, and the blocks of the cluster whose memory it is
    uint32_t swizzle; // the address bits that are changed
    uint32_t bytes;   // so far
    Effects *effects;
} Copy;

static uint64_t operand(const Copy *copy, uint32_t index) {
    return source_value(copy->executor, copy->instruction, index, copy->lane);
}

static Located locate(const Copy *copy, Modifier space, uint64_t address, uint64_t size,
                      uint32_t alignment) {
    return gs_locate(copy->executor, copy->instruction, copy->lane, space, address, size,
                     alignment);
}

static void note_row(Copy *copy, uint64_t address, uint32_t bytes) {
    Effects *effects = copy->effects;
    RowRun *last = LAST(effects->copies).run_count ? &LAST(effects->runs) : NULL;
    if (last && last->count == 1 && last->address + last->bytes == address) {
        last->bytes += bytes;
    } else if (last && last->bytes == bytes &&
               (last->count == 1 || last->address + last->count * last->stride == address)) {
        if (last->count++ == 1) last->stride = address - last->address;
    } else {
        APPEND(&copy->executor->arena, effects->runs, (RowRun){address, 0, bytes, 1});
        LAST(effects->copies).run_count++;
    }
}

// No shared memory bounds a prefetch, as it does a copy. This is well within a trace's longest run.
enum { LARGEST_PREFETCH = 8 << 20 };

// Rows that could not be read are left out, and do not fault.
static void prefetch_row(Copy *copy, uint64_t address, uint32_t bytes) {
    const Allocation *found = gs_space_find(&copy->executor->machine->space, address, bytes);
    if (bytes && found && found->traced == found->address) note_row(copy, address, bytes);
}

static void note_policy(const Copy *copy) {
    BulkCopy *last = &LAST(copy->effects->copies);
    if (last->run_count)
        last->hints = gs_policy_of_lane(
            copy->executor, copy->instruction, copy->lane,
            copy->effects->runs.items[copy->effects->runs.count - last->run_count].address);
}

static uint32_t swizzled(uint32_t offset, uint32_t swizzle) {
    return offset ^ (offset >> 3 & swizzle);
}

// Of the 16 bytes that are so far into the copy's near side.
static uint32_t near_offset(const Copy *copy, uint32_t at) {
    const uint32_t offset = swizzled(copy->near + at, copy->swizzle);
    if (offset + 16 > copy->executor->shared_end) locate(copy, MOD_SHARED, offset, 16, 16);
    return offset;
}

// A load is gathered in the executor's staging bytes, and then handed to each block.
static uint8_t *stage(Copy *copy, uint32_t bytes) {
    Bytes *staging = &copy->executor->staging;
    // A swizzle moves bytes only within 128.
    if (round_up((uint64_t)copy->near + copy->bytes + bytes, 128) > copy->executor->shared_end)
        for (uint32_t at = 0; at < bytes; at += 16) near_offset(copy, copy->bytes + at);
    staging->size = copy->loads ? copy->bytes : 0;
    require_memory(copy->executor, bytes_reserve(staging, bytes) ? staging : NULL);
    copy->bytes += bytes;
    return staging->data + staging->size;
}

typedef struct Delivery {
    uint8_t *shared;
    uint32_t near, swizzle, size;
    uint8_t bytes[];
} Delivery;

static void unpack(const Delivery *delivery, const uint8_t *bytes) {
    const Delivery own = *delivery;
    for (uint32_t at = 0; at < own.size; at += 16)
        memcpy(own.shared + swizzled(own.near + at, own.swizzle), bytes + at, 16);
}

static bool deliver_late(void *details, gsim_error *error) {
    (void)error;
    unpack(details, ((const Delivery *)details)->bytes);
    return true;
}

static void deliver(const Copy *copy) {
    Executor *executor = copy->executor;
    FOR_EACH_BIT (rank, copy->bytes ? copy->ranks : 0) {
        const Delivery delivery = {executor->block->cluster->members[rank].shared, copy->near,
                                   copy->swizzle, copy->bytes};
        if (!executor->memory || rank == executor->block->rank) {
            unpack(&delivery, executor->staging.data);
            continue;
        }
        Delivery *late = POST(executor, deliver_late, Delivery, copy->bytes);
        *late = delivery;
        memcpy(late->bytes, executor->staging.data, copy->bytes);
    }
}

// Takes the next `bytes` of the near side, and writes those from `first` to `end`.
static void store_row(Copy *copy, Located far, uint32_t bytes, uint32_t first, uint32_t end) {
    const uint32_t start = copy->bytes;
    uint8_t *row = stage(copy, bytes);
    for (uint32_t at = 0; at < bytes; at += 16)
        memcpy(row + at, copy->executor->block->shared + near_offset(copy, start + at), 16);
    if (first < end) gs_write_span(copy->executor, far, row + first, end - first, copy->reduction);
}

static void copy_span(Copy *copy, Modifier space, uint64_t address) {
    const uint32_t bytes = (uint32_t)operand(copy, COPY_BYTES);
    if (bytes % 16)
        gs_fault(copy->executor, FAULT_MISALIGNED, copy->instruction, copy->lane,
                 "a bulk copy of %u bytes, which is not a multiple of 16", bytes);
    if (!bytes) return;
    const Located far = locate(copy, space, address, bytes, 16);
    if (copy->loads)
        memcpy(stage(copy, bytes), gs_read_span(copy->executor, far, bytes), bytes);
    else
        store_row(copy, far, bytes, 0, bytes);
    note_row(copy,
             far.space == SPACE_SHARED ? cluster_address(copy->executor->block->rank, far.traced)
                                       : far.traced,
             bytes);
}

static void load_row(Copy *copy, const TensorMap *map, Located far, uint32_t first, uint32_t end) {
    enum { OUT_OF_BOUNDS_NAN = 0x7FF7 };
    const Type type = gs_tensor_element(map);
    const uint32_t bytes = map->box[0] * type_bytes(type);
    uint16_t *row = (uint16_t *)stage(copy, bytes);
    for (uint32_t i = 0; i < bytes / 2 && end - first < bytes; i++)
        row[i] = map->fills_with_nan ? OUT_OF_BOUNDS_NAN : 0;
    if (first < end)
        memcpy((uint8_t *)row + first, gs_read_span(copy->executor, far, end - first), end - first);
    for (uint32_t *word = (uint32_t *)row + first / 4;
         type == TYPE_TF32 && word < (uint32_t *)row + end / 4; word++)

        *word = (uint32_t)gs_narrow(f32_of(*word), TYPE_TF32, MOD_RN);
}

static void copy_tensor_row(Copy *copy, const TensorMap *map, const uint32_t *place) {
    const int64_t size = type_bytes(gs_tensor_element(map)),
                  start = (int32_t)operand(copy, COPY_COORDINATES);
    const int64_t first = start < 0 ? -start : 0,
                  end = start + map->box[0] > map->sizes[0] ? map->sizes[0] - start : map->box[0];
    bool is_inside = first < end;
    uint64_t address = map->address + (uint64_t)((start + first) * size);
    for (uint32_t axis = 1; axis <= map->last_dimension; axis++) {
        const int64_t coordinate =
            (int64_t)(int32_t)operand(copy, COPY_COORDINATES + axis) + place[axis];
        is_inside &= coordinate >= 0 && coordinate < map->sizes[axis];
        address += (uint64_t)coordinate * map->strides[axis - 1];
    }
    const uint32_t first_byte = is_inside ? (uint32_t)(first * size) : 0,
                   end_byte = is_inside ? (uint32_t)(end * size) : 0;
    if (copy->instruction->opcode == PTX_CP_PREFETCH) {
        prefetch_row(copy, address, end_byte - first_byte);
        copy->bytes += map->box[0] * (uint32_t)size;
        return;
    }
    const Located far =
        is_inside ? locate(copy, MOD_GLOBAL, address, end_byte - first_byte, 1) : (Located){0};
    if (is_inside) note_row(copy, far.traced, end_byte - first_byte);
    if (copy->loads)
        load_row(copy, map, far, first_byte, end_byte);
    else
        store_row(copy, far, map->box[0] * (uint32_t)size, first_byte, end_byte);
}

static void copy_tensor(Copy *copy, uint64_t map_address) {
    const TensorMap map = gs_tensor_map_load(gs_read_span(
        copy->executor, locate(copy, MOD_NONE, map_address, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT),
        TENSOR_MAP_BYTES));
    const char *problem = gs_tensor_map_problem(&map);
    if (!problem && map.last_dimension + 1 != copy->instruction->copy.rank)
        problem = "its rank is not the instruction's";
    if (problem)
        gs_fault(copy->executor, FAULT_TRAP, copy->instruction, copy->lane, "a bad tensor map: %s",
                 problem);
    if (copy->loads) LAST(copy->effects->copies).fetch_size = map.promotion;
    copy->swizzle = (uint32_t)low_bits(map.swizzle) * 16;
    copy->reduction.type =
        (uint8_t)(gs_tensor_element(&map) == TYPE_TF32 ? TYPE_F32 : gs_tensor_element(&map));
    for (uint32_t place[MAX_TENSOR_RANK] = {0}, axis = 0; axis <= map.last_dimension;) {
        copy_tensor_row(copy, &map, place);
        if (copy->instruction->opcode == PTX_CP_PREFETCH && copy->bytes >= LARGEST_PREFETCH) return;
        for (axis = 1;
             axis <= map.last_dimension && (place[axis] += map.steps[axis]) >= map.box[axis];
             axis++)
            place[axis] = 0;
    }
}

static void copy_in_bulk(Copy *copy) {
    Executor *executor = copy->executor;
    const Instruction *instruction = copy->instruction;
    const CopyUse use = instruction->copy;
    const bool multicasts = instruction->form.flags & FLAG_MULTICAST;
    const Located near = (copy->loads ? gs_locate : gs_locate_own)(
        executor, instruction, copy->lane, MOD_SHARED,
        operand(copy, copy->loads ? COPY_TO : COPY_FROM), 0, use.rank ? 128 : 16);
    const uint64_t far = operand(copy, copy->loads ? COPY_FROM : COPY_TO);
    copy->near = cluster_offset(near.traced);
    copy->ranks = multicasts ? (uint16_t)operand(copy, COPY_RANKS) : 1U << rank_of(executor, near);
    if (copy->ranks >> executor->block->cluster->size)
        gs_fault(executor, FAULT_ADDRESS, instruction, copy->lane,
                 "a multicast to the blocks 0x%x, in a cluster of %u", copy->ranks,
                 executor->block->cluster->size);
    const BulkKind kind = copy->loads                   ? BULK_LOAD
                          : use.to == MOD_SHARED        ? BULK_TO_PEER
                          : instruction->form.operation ? BULK_REDUCE
                                                        : BULK_STORE;
    APPEND(&executor->arena, copy->effects->copies, (BulkCopy){.kind = kind});
    if (use.rank)
        copy_tensor(copy, far);
    else
        copy_span(copy, kind == BULK_TO_PEER ? MOD_SHARED : MOD_GLOBAL, far);
    note_policy(copy);
    if (copy->loads) deliver(copy);
    if (use.to == MOD_SHARED)
        LAST(copy->effects->copies).signal =
            gs_complete_transfer(executor, instruction, copy->lane, operand(copy, COPY_BARRIER),
                                 multicasts ? copy->ranks : 0, copy->bytes);
}

HANDLER(copy_bulk) {
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->copies.count = effects->runs.count = 0;
    const Form reduction = {.type = instruction->form.type,
                            .operation = instruction->form.operation};
    FOR_EACH_BIT (lane, executor->mask)
        copy_in_bulk(&(Copy){executor, instruction, (uint32_t)lane,
                             instruction->copy.from == MOD_GLOBAL, reduction, .effects = effects});
    executor->writes++;
}

HANDLER(prefetch_bulk) {
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->copies.count = effects->runs.count = 0;
    FOR_EACH_BIT (lane, executor->mask) {
        Copy copy = {executor, instruction, (uint32_t)lane, .effects = effects};
        APPEND(&executor->arena, effects->copies, (BulkCopy){.kind = BULK_PREFETCH});
        if (instruction->copy.rank)
            copy_tensor(&copy, operand(&copy, COPY_FROM));
        else
            prefetch_row(&copy, operand(&copy, COPY_FROM),
                         min_u32((uint32_t)operand(&copy, COPY_BYTES), LARGEST_PREFETCH));
        note_policy(&copy);
    }
}
