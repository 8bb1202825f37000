#include "trace/index.h"

#include "base/bits.h"

const char *gs_shape_problem(const LaunchShape *shape) {
    static const uint32_t largest_grid[3] = {INT32_MAX, 65535, 65535};
    static const uint32_t largest_block[3] = {1024, 1024, 64};
    for (int axis = 0; axis < 3; axis++) {
        if (shape->grid[axis] == 0 || shape->block[axis] == 0)
            return "a dimension of the grid or block is 0";
        if (shape->grid[axis] > largest_grid[axis])
            return "the grid exceeds 2147483647 x 65535 x 65535";
        if (shape->block[axis] > largest_block[axis]) return "the block exceeds 1024 x 1024 x 64";
        if (shape->cluster[axis] > MAX_CLUSTER_BLOCKS ||
            shape_cluster_blocks(shape) > MAX_CLUSTER_BLOCKS)
            return "a cluster has more than 16 blocks";
        if (shape->grid[axis] % cluster_side(shape, (uint32_t)axis))
            return "the grid is not a whole number of clusters";
    }
    if (shape_threads(shape) > MAX_BLOCK_THREADS) return "the block has more than 1024 threads";
    return shape_blocks(shape) > UINT32_MAX ? "the grid has more than 4294967295 blocks" : NULL;
}

void gs_piece_write(Bytes *out, Piece piece) {
    put_varint(out, piece.offset);
    put_varint(out, piece.stored_size);
    put_varint(out, piece.size);
}

Piece gs_piece_read(ByteReader *in) {
    Piece piece = {.offset = get_varint(in)};
    piece.stored_size = get_below(in, UINT32_MAX);
    piece.size = get_below(in, LARGEST_PIECE + 1);
    return piece;
}

enum {
    LAUNCH_COOPERATIVE = 1,
    LAUNCH_DEPENDS_ON_TIMING = 2,
    LAUNCH_HINTED = 4,
    LAUNCH_HAS_BARRIERS = 8,
    LAUNCH_LABELLED = 16,
    LAUNCH_FLAGS = 32
};

enum { COPY_IS_PREFETCH = 2 * COPY_KIND_COUNT };

#define ADDRESS_LIMIT (UINT64_C(1) << 48)

static void write_text(Bytes *out, const char *text) {
    put_sized(out, text, strlen(text));
}

static const char *read_text(Arena *arena, ByteReader *in) {
    const ByteReader text = get_sized(in);
    return gs_arena_string(arena, (const char *)text.at, bytes_left(&text));
}

static bool has_hints(const LaunchHints *hints) {
    return hints->has_carve_out || hints->window_bytes || hints->persisting_bytes ||
           hints->persisting_resets;
}

static void write_hints(const LaunchHints *hints, Bytes *out) {
    put_varint(out, hints->has_carve_out ? 1 + min_u32(hints->carve_out, 100) : 0);
    put_varint(out, hints->window_base);
    put_varint(out, hints->window_bytes);
    put_varint(out, hints->hit_ratio);
    put_varint(out, hints->hit_property);
    put_varint(out, hints->miss_property);
    put_varint(out, hints->persisting_bytes);
    put_varint(out, hints->persisting_resets);
}

static LaunchHints read_hints(ByteReader *in) {
    const uint32_t carve_out = get_below(in, 102);
    LaunchHints hints = {carve_out != 0, .carve_out = (uint8_t)(carve_out ? carve_out - 1 : 0)};
    hints.window_base = get_varint(in);
    hints.window_bytes = get_varint(in);
    hints.hit_ratio = get_below(in, WHOLE_HIT_RATIO + 1);
    hints.hit_property = (uint8_t)get_below(in, ACCESS_PROPERTY_COUNT);
    hints.miss_property = (uint8_t)get_below(in, ACCESS_PROPERTY_COUNT);
    hints.persisting_bytes = get_varint(in);
    hints.persisting_resets = get_below(in, UINT32_MAX);
    return hints;
}

static void write_launch(const Command *command, Bytes *out) {
    const LaunchShape *shape = &command->launch.shape;
    const bool is_labelled = command->launch.stand_in || command->launch.ranges;
    put_varint(out, command->launch.kernel);
    for (int axis = 0; axis < 3; axis++) put_varint(out, shape->grid[axis]);
    for (int axis = 0; axis < 3; axis++) put_varint(out, shape->block[axis]);
    for (int axis = 0; axis < 3; axis++) put_varint(out, shape->cluster[axis]);
    put_varint(out, shape->registers);
    put_varint(out, shape->shared_bytes);
    put_varint(out, command->launch.operations);
    put_varint(out, command->launch.thread_operations);
    put_varint(out, command->launch.code);
    put_varint(out, command->launch.route);
    put_varint(out, command->launch.priority);
    put_varint(out, (command->launch.is_cooperative ? LAUNCH_COOPERATIVE : 0U) |
                        (command->launch.depends_on_timing ? LAUNCH_DEPENDS_ON_TIMING : 0U) |
                        (has_hints(&command->launch.hints) ? LAUNCH_HINTED : 0U) |
                        (shape->barriers ? LAUNCH_HAS_BARRIERS : 0U) |
                        (is_labelled ? LAUNCH_LABELLED : 0U));
    if (has_hints(&command->launch.hints)) write_hints(&command->launch.hints, out);
    if (shape->barriers) put_varint(out, shape->barriers);
    if (is_labelled) write_text(out, command->launch.stand_in ? command->launch.stand_in : "");
    if (is_labelled) write_text(out, command->launch.ranges ? command->launch.ranges : "");
    gs_piece_write(out, command->launch.contents);
}

void gs_launch_head_read(ByteReader *in, const TraceIndex *index, Command *command) {
    LaunchShape *shape = &command->launch.shape;
    command->launch.kernel = get_below(in, index->kernels.count);
    for (int axis = 0; axis < 3; axis++) shape->grid[axis] = get_below(in, UINT32_MAX);
    for (int axis = 0; axis < 3; axis++) shape->block[axis] = get_below(in, UINT32_MAX);
    for (int axis = 0; axis < 3; axis++) shape->cluster[axis] = get_below(in, UINT32_MAX);
    shape->registers = get_below(in, UINT16_MAX);
    shape->shared_bytes = get_below(in, UINT32_MAX);
    command->launch.operations = get_varint(in);
    command->launch.thread_operations = get_varint(in);
    if (gs_shape_problem(shape)) reader_fail(in);
    if (!in->failed) command->launch.name = index->kernels.items[command->launch.kernel].name;
}

static const char *read_label(Arena *arena, ByteReader *in) {
    const char *text = read_text(arena, in);
    return *text ? text : NULL;
}

static void read_launch(Arena *arena, ByteReader *in, const TraceIndex *index, Command *command) {
    gs_launch_head_read(in, index, command);
    command->launch.code = get_below(in, CODE_KIND_COUNT);
    command->launch.route = get_below(in, ROUTE_COUNT);
    command->launch.priority = get_below(in, UINT32_MAX);
    const uint32_t flags = get_below(in, LAUNCH_FLAGS);
    command->launch.is_cooperative = flags & LAUNCH_COOPERATIVE;
    command->launch.depends_on_timing = flags & LAUNCH_DEPENDS_ON_TIMING;
    if (flags & LAUNCH_HINTED) command->launch.hints = read_hints(in);
    if (flags & LAUNCH_HAS_BARRIERS)
        command->launch.shape.barriers = get_below(in, BLOCK_BARRIERS + 1);
    if (flags & LAUNCH_LABELLED) command->launch.stand_in = read_label(arena, in);
    if (flags & LAUNCH_LABELLED) command->launch.ranges = read_label(arena, in);
    command->launch.contents = gs_piece_read(in);
}

void gs_command_write(const Command *command, CommandId id, Bytes *out) {
    put_varint(out, command->kind);
    put_varint(out, command->device);
    put_varint(out, command->stream);
    for (int call = 0; call < HOST_CALL_COUNT; call++) put_varint(out, command->calls[call]);
    put_varint(out, command->edges.count);
    for (uint32_t i = 0; i < command->edges.count; i++) {
        const Edge *edge = &command->edges.items[i];
        put_varint(out, 4 * (id - edge->command) + edge->kind);
    }
    if (command->kind == COMMAND_LAUNCH) write_launch(command, out);
    if (command->kind == COMMAND_FAILED_LAUNCH) {
        write_text(out, command->failure.name);
        write_text(out, command->failure.reason);
        put_varint(out, command->failure.is_bad_input);
    }
    if (command->kind == COMMAND_PRELOAD || command->kind == COMMAND_COPY) {
        put_varint(out, command->copy.address);
        put_varint(out, command->copy.size);
    }
    if (command->kind == COMMAND_COPY) {
        put_varint(out, command->copy.source);
        put_varint(out, 2 * (uint64_t)command->copy.kind + command->copy.is_pageable +
                            (command->copy.is_prefetch ? COPY_IS_PREFETCH : 0U));
    }
    if (command->kind == COMMAND_PAGES) {
        put_varint(out, command->pages.address);
        put_varint(out, command->pages.size);
        put_varint(out, command->pages.action);
    }
}

void gs_instant_read(Arena *arena, ByteReader *in, Command *command) {
    if (command->kind == COMMAND_FAILED_LAUNCH) {
        command->failure.name = read_text(arena, in);
        command->failure.reason = read_text(arena, in);
        command->failure.is_bad_input = get_below(in, 2);
        return;
    }
    command->copy.address = get_varint(in);
    command->copy.size = get_varint(in);
    if (command->copy.size == 0 || command->copy.size > ~command->copy.address) reader_fail(in);
}

static void read_copy(ByteReader *in, Command *command) {
    command->copy.address = get_varint(in);
    command->copy.size = get_varint(in);
    command->copy.source = get_varint(in);
    const uint32_t manner = get_below(in, COPY_IS_PREFETCH + 2 * (uint64_t)COPY_IN_DEVICE);
    command->copy.kind = manner % COPY_IS_PREFETCH / 2;
    command->copy.is_prefetch = manner >= COPY_IS_PREFETCH;
    command->copy.is_pageable = manner % 2;
    if (!command->copy.size ||
        (command->copy.address | command->copy.size | command->copy.source) >= ADDRESS_LIMIT)
        reader_fail(in);
}

static PageChange read_pages(ByteReader *in) {
    PageChange change = {.address = get_varint(in)};
    change.size = get_varint(in);
    change.action = get_below(in, PAGE_ACTION_COUNT);
    if (!change.size || (change.address | change.size) >= ADDRESS_LIMIT) reader_fail(in);
    return change;
}

static Edges read_edges(Arena *arena, ByteReader *in, CommandId id) {
    const uint32_t count = get_below(in, min_u64(bytes_left(in), MAX_COMMANDS) + 1);
    Edge *edges = count ? NEW(arena, Edge, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t code = get_below(in, 4 * (id + 1));
        edges[i] = (Edge){id - code / 4, code % 4};
        if (code < 4 || code % 4 >= EDGE_KIND_COUNT) reader_fail(in);
    }
    return (Edges){edges, count};
}

static void read_command(Arena *arena, ByteReader *in, TraceIndex *index) {
    Command command = {.kind = get_below(in, COMMAND_KIND_COUNT)};
    command.device = get_below(in, 1); // a simulation has one GPU
    command.stream = get_below(in, UINT64_C(1) << 32);
    for (int call = 0; call < HOST_CALL_COUNT; call++)
        command.calls[call] = get_below(in, UINT64_C(1) << 32);
    command.edges = read_edges(arena, in, index->commands.count + 1);
    if (command.kind == COMMAND_LAUNCH) read_launch(arena, in, index, &command);
    if (command.kind == COMMAND_COPY) read_copy(in, &command);
    if (command.kind == COMMAND_PAGES) command.pages = read_pages(in);
    if (command.kind == COMMAND_FAILED_LAUNCH || command.kind == COMMAND_PRELOAD)
        gs_instant_read(arena, in, &command);
    if (index->commands.count == MAX_COMMANDS) reader_fail(in);
    if (!in->failed) APPEND(arena, index->commands, command);
}

void gs_kernel_entry_read(Arena *arena, ByteReader *in, TraceIndex *index) {
    KernelEntry kernel = {.name = read_text(arena, in)};
    kernel.program = gs_piece_read(in);
    if (index->kernels.count == MAX_COMMANDS) reader_fail(in);
    APPEND(arena, index->kernels, kernel);
}

void gs_index_read(Arena *arena, ByteReader *in, TraceIndex *index) {
    while (bytes_left(in) && !in->failed) {
        switch ((EntryKind)get_below(in, ENTRY_KIND_COUNT)) {
        case ENTRY_COMMAND: read_command(arena, in, index); break;
        case ENTRY_KERNEL: gs_kernel_entry_read(arena, in, index); break;
        case ENTRY_SMS: index->sms = get_below(in, UINT32_MAX); break;
        case ENTRY_CONFIG: index->config = read_text(arena, in); break;
        case ENTRY_SHOWN: APPEND(arena, index->shown, read_text(arena, in)); break;
        case ENTRY_WARNING: APPEND(arena, index->warnings, read_text(arena, in)); break;
        case ENTRY_STRAY_WRITE: index->stray_write = read_text(arena, in); break;
        default: index->is_unrepeatable = true;
        }
        if (index->shown.count + index->warnings.count > MAX_NOTES) reader_fail(in);
    }
}
