#include "trace/launch.h"

#include "base/bits.h"

#include <stdlib.h>

// How far past the group that it waits for a thread will look for one to inflate meanwhile.
enum { READ_AHEAD_GROUPS = 4 };

typedef enum GroupState { GROUP_STORED, GROUP_INFLATING, GROUP_READY } GroupState;

// Consecutive blocks that share a piece. It stays in memory until the last of them is taken.
typedef struct BlockGroup {
    Piece piece;
    uint32_t first_block, block_count, blocks_taken;
    GroupState state;
    Bytes bytes;
    ByteReader *blocks;
} BlockGroup;

static void read_groups(Launch *launch, ByteReader *in, Arena *arena) {
    const uint64_t blocks = shape_blocks(&launch->shape);
    uint32_t listed = 0;
    while (listed < blocks && !in->failed) {
        BlockGroup group = {.first_block = listed,
                            .block_count = get_below(in, blocks - listed + 1)};
        group.piece = gs_piece_read(in);
        if (group.block_count == 0 ||
            group.block_count > min_u32(group.piece.size, MAX_GROUP_BLOCKS) ||
            (listed && group.piece.offset < LAST(launch->groups).piece.offset +
                                                max_u32(1, LAST(launch->groups).piece.stored_size)))
            reader_fail(in);
        APPEND(arena, launch->groups, group);
        listed += group.block_count;
    }
}

void gs_launch_open(Launch *launch, const Trace *trace, const Command *command, Arena *arena) {
    const KernelEntry *kernel = &trace->index.kernels.items[command->launch.kernel];
    *launch = (Launch){.trace = trace,
                       .name = kernel->name,
                       .shape = command->launch.shape,
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .group_inflated = PTHREAD_COND_INITIALIZER};
    ByteReader program = gs_trace_inflate_into(trace, kernel->program, arena);
    gs_program_read(arena, &program, &launch->program);
    if (bytes_left(&program)) launch->listing = gs_piece_read(&program);
    ByteReader contents = gs_trace_inflate_into(trace, command->launch.contents, arena);
    launch->patterns = gs_patterns_read(arena, &contents);
    launch->handoffs = get_span(&contents, get_below(&contents, MAX_HANDOFFS + 1));
    read_groups(launch, &contents, arena);
    if (!program.failed && !contents.failed && !bytes_left(&program) && !bytes_left(&contents))
        return;
    gs_trace_damaged(trace, "a launch is malformed", arena->error);
    gs_reraise(arena);
}

bool gs_launch_reserve(const Launch *launch, Bytes *buffer, size_t size, gsim_error *error) {
    buffer->size = 0;
    if (size < buffer->capacity) return true;
    const int64_t before = (int64_t)buffer->capacity, most = 2 * (int64_t)size;
    const bool is_allowed = !launch->allowance || atomic_fetch_sub(launch->allowance, most) >= most;
    const bool has_room =
        is_allowed ? bytes_reserve(buffer, size) || FAIL_NO_MEMORY(error)
                   : gs_trace_damaged(launch->trace,
                                      "its blocks need far more memory than a file of its size can",
                                      error);
    if (launch->allowance)
        atomic_fetch_add(launch->allowance, most + before - (int64_t)buffer->capacity);
    return has_room;
}

void gs_launch_release(const Launch *launch, Bytes *buffer) {
    if (launch->allowance && buffer->capacity)
        atomic_fetch_add(launch->allowance, (int64_t)buffer->capacity);
    gs_bytes_free(buffer);
}

static void free_group(const Launch *launch, BlockGroup *group) {
    gs_launch_release(launch, &group->bytes);
    free(group->blocks);
    group->blocks = NULL;
}

void gs_launch_close(Launch *launch) {
    if (!launch->trace) return;
    for (uint32_t i = 0; i < launch->groups.count; i++)
        free_group(launch, &launch->groups.items[i]);
    pthread_cond_destroy(&launch->group_inflated);
    pthread_mutex_destroy(&launch->mutex);
    *launch = (Launch){0};
}

static BlockGroup *group_of(const Launch *launch, uint32_t block) {
    uint32_t low = 0;
    for (uint32_t high = launch->groups.count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(launch->groups.items[middle].first_block <= block ? &low : &high) = middle;
    }
    return &launch->groups.items[low];
}

static bool split_group(const Launch *launch, BlockGroup *group, gsim_error *error) {
    const Trace *trace = launch->trace;
    if (!gs_launch_reserve(launch, &group->bytes, group->piece.size, error) ||
        !gs_trace_inflate(trace, group->piece, &group->bytes, error))
        return false;
    group->blocks = malloc(group->block_count * sizeof *group->blocks);
    if (!group->blocks) return FAIL_NO_MEMORY(error);
    ByteReader in = reader_of(group->bytes.data, group->bytes.size);
    for (uint32_t i = 0; i < group->block_count; i++) group->blocks[i] = get_sized(&in);
    return (!in.failed && !bytes_left(&in)) ||
           gs_trace_damaged(trace, "a group of blocks is malformed", error);
}

// Called with the mutex held, which it lets go of meanwhile.
static bool inflate_group(Launch *launch, BlockGroup *group, gsim_error *error) {
    group->state = GROUP_INFLATING;
    pthread_mutex_unlock(&launch->mutex);
    const bool inflated = split_group(launch, group, error);
    if (!inflated) free_group(launch, group);
    pthread_mutex_lock(&launch->mutex);
    group->state = inflated ? GROUP_READY : GROUP_STORED;
    pthread_cond_broadcast(&launch->group_inflated);
    return inflated;
}

static BlockGroup *stored_group_after(const Launch *launch, BlockGroup *group) {
    const BlockGroup *end = launch->groups.items + launch->groups.count;
    for (BlockGroup *next = group + 1; next < end && next <= group + READ_AHEAD_GROUPS; next++)
        if (next->state == GROUP_STORED) return next;
    return NULL;
}

static bool make_ready(Launch *launch, BlockGroup *group, gsim_error *error) {
    while (group->state == GROUP_INFLATING) {
        BlockGroup *next = stored_group_after(launch, group);
        gsim_error reported_when_needed;
        if (next)
            inflate_group(launch, next, &reported_when_needed);
        else
            pthread_cond_wait(&launch->group_inflated, &launch->mutex);
    }
    return group->state == GROUP_READY || inflate_group(launch, group, error);
}

bool gs_launch_take_block(Launch *launch, uint32_t block, Bytes *out, gsim_error *error) {
    BlockGroup *group = group_of(launch, block);
    out->size = 0;
    pthread_mutex_lock(&launch->mutex);
    bool ready = make_ready(launch, group, error);
    if (ready) {
        const ByteReader *bytes = &group->blocks[block - group->first_block];
        ready = gs_launch_reserve(launch, out, bytes_left(bytes), error);
        if (ready) put_bytes(out, bytes->at, bytes_left(bytes));
        if (++group->blocks_taken % group->block_count == 0) {
            free_group(launch, group);
            group->state = GROUP_STORED;
        }
    }
    pthread_mutex_unlock(&launch->mutex);
    return ready;
}
