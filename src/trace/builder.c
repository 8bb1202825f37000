#include "trace/builder.h"

#include "base/hints.h"
#include "base/names.h"
#include "trace/launch_writer.h"
#include "trace/reader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_SEGMENT = 64, MOST_LEFT_OUT_WARPS = 1 << 24, HINTS_AT = 16 };

_Static_assert(GSIM_BYPASS_L1 == OP_BYPASS_L1 && GSIM_FLOAT_ATOMIC == OP_FLOAT &&
                   GSIM_INCREMENT == OP_INCREMENT && GSIM_ARRIVE_ONLY == OP_ARRIVE_ONLY &&
                   GSIM_ENDS_GROUP == OP_ENDS_GROUP && GSIM_GPU_SCOPE == OP_GPU_SCOPE &&
                   GSIM_GUARD_RESULT == OP_GUARD && (int)GSIM_CONSTANT == SPACE_CONSTANT &&
                   (int)GSIM_BULK_REDUCE == BULK_REDUCE && (int)GSIM_BULK_PREFETCH == BULK_PREFETCH,
               "the public numbers are those of the format");

// The payload of an instruction whose segment has not ended yet, and so has no number.
typedef struct HeldPayload {
    Payload kind;
    uint32_t line, amount, detail;
    Addresses addresses;
} HeldPayload;

typedef struct OpenSegment {
    Bytes text; // its operations, each followed by its cells; equal texts share a segment
    uint32_t count, lanes, payload_count;
    bool is_jump_target;
    Bytes copies; // a bulk copy ends its segment, so this is the last payload
    HeldPayload payloads[LONGEST_SEGMENT];
} OpenSegment;

typedef struct gsim_builder {
    TraceWriter *writer;
    char *path;
    int memory; // the file, if it has no name
    gsim_error error;

    Arena arena; // of the open launch
    LaunchWriter *launch;
    Command command;
    uint64_t overlaps;
    const char *name;
    LaunchShape shape;
    Program program;
    NameMap segments;
    uint64_t thread_operations, named_warps;
    uint32_t block;
    WarpWriter warps[MAX_BLOCK_WARPS], *warp;
    OpenSegment open;
    Bytes runs;
} Builder;

static bool is_well(Builder *builder) {
    return builder->error.status == GSIM_OK && gs_writer_check(builder->writer, &builder->error);
}

#define REFUSE(builder, ...) FAIL(&(builder)->error, GSIM_BAD_INPUT, __VA_ARGS__)

static void add_open_segment(void *context) {
    Builder *builder = context;
    Arena *arena = &builder->arena;
    Program *program = &builder->program;
    const Bytes *text = &builder->open.text;
    if (!program_fits(program))
        gs_raise(arena, GSIM_BAD_INPUT, "a kernel has more than %d different operations",
                 MAX_OPERATIONS);
    gs_names_put(
        arena, &builder->segments,
        (Slice){gs_arena_string(arena, (const char *)text->data, text->size), (uint32_t)text->size},
        program->segments.count);
    APPEND(arena, program->segments, (Segment){program->operations.count, builder->open.count});
    for (const uint8_t *at = text->data; at < text->data + text->size;) {
        Operation operation;
        memcpy(&operation, at, sizeof operation);
        at += sizeof operation;
        operation.first_cell = program->cells.count;
        APPEND(arena, program->operations, operation);
        for (int i = 0; i < operation.result_count + operation.source_count;
             i++, at += sizeof(uint16_t))
            APPEND(arena, program->cells, (uint16_t)(at[0] | at[1] << 8));
    }
}

static void write_payload(Builder *builder, const HeldPayload *payload) {
    WarpWriter *warp = builder->warp;
    if (payload->kind == PAYLOAD_ACCESS)
        gs_launch_add_access(builder->launch, warp, hash_u32(payload->line) >> 8,
                             &payload->addresses);
    else if (payload->kind == PAYLOAD_DURATION)
        put_varint(&warp->tail.bytes, payload->amount);
    else
        put_varint(&warp->tail.bytes,
                   payload->addresses.mask ? barrier_payload(payload->detail, payload->amount) : 0);
}

static bool close_segment(Builder *builder) {
    OpenSegment *open = &builder->open;
    if (!open->count) return true;
    if (open->text.failed || open->copies.failed || builder->runs.failed)
        return FAIL_NO_MEMORY(&builder->error);
    uint32_t number = gs_names_find(
        &builder->segments, (Slice){(const char *)open->text.data, (uint32_t)open->text.size});
    if (number == NOT_FOUND) {
        number = builder->program.segments.count;
        if (!gs_arena_try(&builder->arena, &builder->error, add_open_segment, builder))
            return false;
    }
    // Lanes that are predicated off throughout look the same as lanes that have branched away.
    gs_launch_add_segment(builder->launch, builder->warp, number,
                          open->lanes ? open->lanes : ~builder->warp->tail.idle_lanes,
                          open->is_jump_target);
    for (uint32_t i = 0; i < open->payload_count; i++) write_payload(builder, &open->payloads[i]);
    put_bytes(&builder->warp->tail.bytes, open->copies.data, open->copies.size);
    open->text.size = open->copies.size = open->count = open->lanes = open->payload_count = 0;
    return is_well(builder);
}

static void hold_payload(HeldPayload *held, const gsim_instruction *instruction) {
    held->kind = gs_operation_info[instruction->op].payload;
    held->line = instruction->line;
    held->amount = instruction->amount;
    held->detail = instruction->detail;
    held->addresses.mask = instruction->lanes;
    held->addresses.space = (uint8_t)instruction->space;
    held->addresses.width = (uint8_t)instruction->width;
    const uint64_t kept = low_bits(instruction->space == GSIM_GLOBAL ? ADDRESS_BITS : 24) &
                          (0 - (uint64_t)instruction->width);
    for (uint32_t lane = 0; held->kind == PAYLOAD_ACCESS && instruction->lanes && lane < WARP_LANES;
         lane++)
        held->addresses.of_lane[lane] = instruction->addresses[lane] & kept;
}

// Addresses at equal distances become the rows of a run.
static void hold_copy(Builder *builder, const gsim_instruction *instruction) {
    enum { MOST_ROWS = 4096 };
    Bytes *runs = &builder->runs;
    runs->size = 0;
    for (uint32_t i = 0; instruction->lanes && i < instruction->amount;) {
        const uint64_t *addresses = &instruction->addresses[i];
        RowRun run = {addresses[0], 0, instruction->width, 1};
        if (++i < instruction->amount) run.stride = addresses[1] - addresses[0];
        for (; i < instruction->amount && run.count < MOST_ROWS &&
               addresses[run.count] == run.address + run.count * run.stride;
             i++)
            run.count++;
        if (run.stride == run.bytes) run = (RowRun){run.address, 0, run.bytes * run.count, 1};
        put_bytes(runs, &run, sizeof run);
    }
    const BulkCopy copy = {
        instruction->detail, .run_count = (uint32_t)(runs->size / sizeof(RowRun)),
        .hints = policy_of(l2_priority((uint8_t)(instruction->flags >> HINTS_AT)), false,
                           POLICY_SHARES)};
    gs_copies_write(&copy, copy.run_count != 0, (const RowRun *)runs->data, &builder->open.copies);
}

static const char *operand_problem(const gsim_instruction *instruction) {
    if (instruction->result_count > GSIM_BUILDER_OPERANDS ||
        instruction->source_count > GSIM_BUILDER_OPERANDS)
        return "has more than 16 results or sources";
    uint32_t all = 0;
    for (uint32_t i = 0; i < instruction->result_count; i++) all |= instruction->results[i];
    for (uint32_t i = 0; i < instruction->source_count; i++) all |= instruction->sources[i];
    return all < GSIM_BUILDER_REGISTERS ? NULL : "names a register above 1023";
}

static bool can_take_hints(const gsim_instruction *instruction) {
    const uint32_t hints = instruction->flags >> HINTS_AT;
    if (instruction->op == GSIM_OP_BULK)
        return !(hints & ~(uint32_t)hints_of(0, GSIM_EVICT_NORMAL, 0));
    return hints <= (gs_operation_info[instruction->op].payload == PAYLOAD_ACCESS ? UINT8_MAX : 0);
}

static const char *problem_of(const gsim_instruction *instruction) {
    const uint32_t width = instruction->width, amount = instruction->amount,
                   detail = instruction->detail;
    if ((uint32_t)instruction->op >= OP_KIND_COUNT ||
        kind_has((OperationKind)instruction->op, KIND_RECORDED_ONLY) ||
        (uint16_t)instruction->flags >= OP_MACHINE_CODE || !can_take_hints(instruction) ||
        (instruction->flags & (OP_WAITS | OP_SIGNALS)))
        return "has an operation or a flag that cannot be built";
    if (gs_operation_info[instruction->op].payload == PAYLOAD_ACCESS && instruction->lanes &&
        (!instruction->addresses || count_bits(width) != 1 || width > WIDEST_ACCESS ||
         (uint32_t)instruction->space > GSIM_CONSTANT))
        return "needs addresses, a space, and a width of 1, 2, 4, 8 or 16";
    if (instruction->op == GSIM_OP_BARRIER &&
        (detail >= BLOCK_BARRIERS || amount > MAX_BLOCK_THREADS || amount % WARP_LANES))
        return "needs a barrier below 16, and whole warps of up to 1024 threads";
    if (instruction->op == GSIM_OP_BULK && amount &&
        (!instruction->addresses || amount > MOST_BULK_ADDRESSES || !width ||
         (uint64_t)width * amount > 16 << 20 ||
         (detail > GSIM_BULK_REDUCE && detail != GSIM_BULK_PREFETCH)))
        return "needs a kind of copy, and up to 65536 addresses with up to 16 MiB in all";
    if (((instruction->op == GSIM_OP_COMMIT || instruction->op == GSIM_OP_GROUP_WAIT) &&
         detail >= GROUP_COUNT) ||
        amount == UINT32_MAX || detail == UINT32_MAX)
        return "has an amount or a detail out of range";
    return operand_problem(instruction);
}

bool gsim_builder_add(gsim_builder *builder, const gsim_instruction *instruction) {
    OpenSegment *open = &builder->open;
    if (builder->error.status != GSIM_OK) return false;
    const char *problem =
        builder->warp ? problem_of(instruction) : "comes before any warp is named";
    if (problem) return REFUSE(builder, "an instruction %s", problem);
    if (instruction->is_jump_target && !close_segment(builder)) return false;
    const Payload payload = gs_operation_info[instruction->op].payload;
    const bool is_fixed = payload == PAYLOAD_NONE;
    const Operation operation = {(uint8_t)instruction->op,
                                 (uint8_t)instruction->flags,
                                 instruction->result_count,
                                 instruction->source_count,
                                 .ptx_line = min_u32(instruction->line, UINT32_MAX - 1),
                                 is_fixed ? instruction->amount : 0,
                                 is_fixed ? instruction->detail : 0,
                                 payload == PAYLOAD_ACCESS ? instruction->flags >> HINTS_AT : 0};
    put_bytes(&open->text, &operation, sizeof operation);
    put_bytes(&open->text, instruction->results, instruction->result_count * sizeof(uint16_t));
    put_bytes(&open->text, instruction->sources, instruction->source_count * sizeof(uint16_t));
    if (!open->count++) open->is_jump_target = instruction->is_jump_target;
    open->lanes |= instruction->lanes;
    builder->thread_operations += count_bits(instruction->lanes);
    if (payload == PAYLOAD_COPIES)
        hold_copy(builder, instruction);
    else if (!is_fixed)
        hold_payload(&open->payloads[open->payload_count++], instruction);
    const bool ends = open->count == LONGEST_SEGMENT || operation.kind == OP_BRANCH ||
                      operation.kind == OP_EXIT || payload == PAYLOAD_COPIES;
    return !ends || close_segment(builder);
}

static bool close_blocks_before(Builder *builder, uint64_t block) {
    if (block * shape_warps(&builder->shape) > builder->named_warps + MOST_LEFT_OUT_WARPS)
        return REFUSE(builder, "a launch leaves out more than %d warps", MOST_LEFT_OUT_WARPS);
    if (!close_segment(builder)) return false;
    for (; builder->block < block; builder->block++)
        gs_launch_add_block(builder->launch, builder->block, builder->warps);
    return is_well(builder);
}

bool gsim_builder_warp(gsim_builder *builder, uint32_t block, uint32_t warp) {
    if (!is_well(builder)) return false;
    if (!builder->name || block < builder->block || block >= shape_blocks(&builder->shape) ||
        warp >= shape_warps(&builder->shape))
        return REFUSE(builder, "warp %u of block %u is out of order, or not in the launch", warp,
                      block);
    if (!close_blocks_before(builder, block)) return false;
    builder->warp = &builder->warps[warp];
    builder->named_warps++;
    return true;
}

bool gs_builder_end_launch(Builder *builder) {
    if (!is_well(builder) || !builder->name) return is_well(builder);
    if (!close_blocks_before(builder, shape_blocks(&builder->shape))) return false;
    // A program is never empty, even if no warp runs it.
    const Program empty = {
        0, {&(Operation){.kind = OP_EXIT}, 1, 0}, .segments = {&(Segment){0, 1}, 1, 0}};
    Command *command = &builder->command;
    command->launch.kernel =
        gs_writer_add_kernel(builder->writer, builder->name,
                             builder->program.segments.count ? &builder->program : &empty);
    const LaunchOutcome outcome = gs_launch_end(builder->launch, &(Bytes){0});
    builder->launch = NULL;
    command->launch.operations = outcome.operations;
    command->launch.thread_operations = builder->thread_operations;
    command->launch.contents = outcome.contents;
    gs_writer_add_launch(builder->writer, command, builder->overlaps);
    gs_arena_free(&builder->arena);
    builder->name = NULL;
    builder->warp = NULL;
    return is_well(builder);
}

static void keep_name(void *context) {
    Builder *builder = context;
    builder->name = gs_arena_string(&builder->arena, builder->name, strlen(builder->name));
}

bool gsim_builder_launch(gsim_builder *builder, const gsim_launch *launch) {
    if (!gs_builder_end_launch(builder)) return false;
    LaunchShape shape = {.registers = launch->registers, .shared_bytes = launch->shared_bytes};
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = max_u32(1, launch->grid[axis]);
        shape.block[axis] = max_u32(1, launch->block[axis]);
    }
    const char *problem = shape.registers >= UINT16_MAX || shape.shared_bytes == UINT32_MAX
                              ? "it has too many registers or too much shared memory"
                              : gs_shape_problem(&shape);
    if (problem) return REFUSE(builder, "the launch is impossible: %s", problem);
    builder->name = launch->name ? launch->name : "kernel";
    builder->shape = shape;
    builder->program = (Program){.cell_count = GSIM_BUILDER_REGISTERS};
    builder->segments = (NameMap){0};
    builder->thread_operations = builder->named_warps = builder->block = 0;
    builder->overlaps = launch->overlaps;
    builder->command = (Command){COMMAND_LAUNCH, .launch = {.shape = shape, .code = CODE_IMPORTED},
                                 .stream = launch->stream};
    builder->launch = gs_launch_begin(builder->writer, &builder->program, shape_warps(&shape));
    if (!builder->launch) return FAIL_NO_MEMORY(&builder->error);
    return gs_arena_try(&builder->arena, &builder->error, keep_name, builder);
}

bool gsim_builder_copy(gsim_builder *builder, uint64_t address, uint64_t bytes) {
    if (!gs_builder_end_launch(builder)) return false;
    if (bytes > ~address) return REFUSE(builder, "a copy runs past the last address");
    gs_writer_add_copy(builder->writer, address, bytes);
    return is_well(builder);
}

gsim_builder *gsim_builder_create(const char *path, gsim_error *error) {
    Builder *builder = calloc(1, sizeof *builder);
    if (!builder) return (void)FAIL_NO_MEMORY(error), NULL;
    char memory_path[64];
    builder->memory = path ? -1 : memfd_create("gsim", MFD_CLOEXEC);
    snprintf(memory_path, sizeof memory_path, "/proc/self/fd/%d", builder->memory);
    builder->path = strdup(path ? path : memory_path);
    if (builder->path || FAIL_NO_MEMORY(error))
        builder->writer = gs_writer_create(builder->path, 0, error);
    if (builder->writer) return builder;
    gsim_builder_discard(builder);
    return NULL;
}

const gsim_error *gs_builder_failure(const gsim_builder *builder) {
    return builder->error.status == GSIM_OK ? NULL : &builder->error;
}

static bool seal(Builder *builder, gsim_error *error) {
    if (!gs_builder_end_launch(builder)) return *error = builder->error, false;
    TraceWriter *writer = builder->writer;
    builder->writer = NULL;
    return gs_writer_finish(writer, error);
}

bool gs_builder_save(gsim_builder *builder, gsim_error *error) {
    const bool saved = seal(builder, error);
    gsim_builder_discard(builder);
    return saved;
}

gsim_trace *gsim_builder_finish(gsim_builder *builder, gsim_error *error) {
    Trace *trace = seal(builder, error) ? gs_trace_open(builder->path, error) : NULL;
    gsim_builder_discard(builder);
    return trace;
}

void gsim_builder_discard(gsim_builder *builder) {
    if (!builder) return;
    gs_launch_abandon(builder->launch);
    gs_writer_discard(builder->writer);
    if (builder->memory >= 0) close(builder->memory);
    for (uint32_t i = 0; i < MAX_BLOCK_WARPS; i++) gs_warp_writer_free(&builder->warps[i]);
    gs_bytes_free(&builder->open.text);
    gs_bytes_free(&builder->open.copies);
    gs_bytes_free(&builder->runs);
    gs_arena_free(&builder->arena);
    free(builder->path);
    free(builder);
}
