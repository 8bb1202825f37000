// Instructions in which the lanes of a warp exchange values, and the gathering of those lanes.
#include "exec/meaning.h"
#include "ptx/run/executor.h"

static uint32_t member_source(const Instruction *instruction) {
    return instruction->source_count - 1U;
}

// The lanes that take part along with this one.
static uint32_t members_of(const Executor *executor, const Instruction *instruction,
                           uint64_t lane) {
    if (!(instruction->form.flags & FLAG_SYNC)) return executor->mask;
    return source_words(executor, instruction, member_source(instruction))[lane] & executor->mask;
}

ALWAYS_INLINE void write_both(const Executor *executor, const Instruction *instruction,
                              const uint32_t *values, const uint32_t *predicates) {
    write_plane(executor, instruction->results[0].offset, values);
    if (instruction->result_count > 1)
        write_plane(executor, instruction->results[1].offset, predicates);
}

ALWAYS_INLINE void shuffle_by(Executor *executor, const Instruction *instruction, Modifier mode) {
    const uint32_t *a = source_words(executor, instruction, 0),
                   *b = source_words(executor, instruction, 1),
                   *c = source_words(executor, instruction, 2);
    uint32_t values[WARP_LANES], origins[WARP_LANES], in_range[WARP_LANES];
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const int step = (int)(b[lane] & 31), segment = (int)(c[lane] >> 8 & 31);
        const int first = lane & segment, bound = first | ((int)(c[lane] & 31) & ~segment);
        const int from = mode == MOD_UP     ? lane - step
                         : mode == MOD_DOWN ? lane + step
                         : mode == MOD_BFLY ? lane ^ step
                                            : first | (step & ~segment);
        in_range[lane] = mode == MOD_UP ? from >= bound : from <= bound;
        origins[lane] = (uint32_t)(in_range[lane] ? from : lane);
    }
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) values[lane] = a[origins[lane]];
    write_both(executor, instruction, values, in_range);
}

ALWAYS_INLINE void shuffle(Executor *executor, const Instruction *instruction) {
    switch (instruction->form.mode) {
    case MOD_UP: shuffle_by(executor, instruction, MOD_UP); break;
    case MOD_DOWN: shuffle_by(executor, instruction, MOD_DOWN); break;
    case MOD_BFLY: shuffle_by(executor, instruction, MOD_BFLY); break;
    default: shuffle_by(executor, instruction, MOD_IDX);
    }
}
FAST_HANDLER(shuffle, shuffle(executor, instruction))

ALWAYS_INLINE uint32_t outcome_of_vote(Modifier mode, uint32_t votes, uint32_t members) {
    const uint32_t ayes = votes & members;
    return mode == MOD_BALLOT ? ayes
           : mode == MOD_ANY  ? ayes != 0
                              : ayes == members || (mode == MOD_UNI && ayes == 0);
}

ALWAYS_INLINE void vote(Executor *executor, const Instruction *instruction) {
    const uint32_t votes = true_lanes(source_words(executor, instruction, 0));
    const Modifier mode = instruction->form.mode;
    if (!(instruction->form.flags & FLAG_SYNC)) {
        fill_result(executor, instruction->results[0],
                    outcome_of_vote(mode, votes, executor->mask));
        return;
    }
    uint32_t values[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        values[lane] = outcome_of_vote(mode, votes, members_of(executor, instruction, lane));
    write_plane(executor, instruction->results[0].offset, values);
}
FAST_HANDLER(vote, vote(executor, instruction))

HANDLER(match) {
    uint64_t a[WARP_LANES];
    uint32_t values[WARP_LANES] = {0}, unanimous[WARP_LANES] = {0};
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        a[lane] = truncated(source_value(executor, instruction, 0, lane), instruction->form.type);
    FOR_EACH_BIT (lane, executor->mask) {
        const uint32_t members = members_of(executor, instruction, lane);
        FOR_EACH_BIT (other, members) values[lane] |= (uint32_t)(a[other] == a[lane]) << other;
        unanimous[lane] = values[lane] == members;
        if (instruction->form.mode == MOD_ALL && !unanimous[lane]) values[lane] = 0;
    }
    write_both(executor, instruction, values, unanimous);
}

HANDLER(reduce) {
    const uint32_t *a = source_words(executor, instruction, 0);
    const Form form = {.type = instruction->form.type, .operation = instruction->form.operation};
    uint32_t values[WARP_LANES] = {0}, total = 0, totalled = 0;
    FOR_EACH_BIT (lane, executor->mask) {
        const uint32_t members = members_of(executor, instruction, lane) | (uint32_t)bit_at(lane);
        if (members != totalled) {
            total = a[lowest_bit(members)];
            FOR_EACH_BIT (other, members & (members - 1))
                total = (uint32_t)gs_atomic_update(form, total, a[other]);
        }
        totalled = members;
        values[lane] = total;
    }
    write_plane(executor, instruction->results[0].offset, values);
}

HANDLER(elect) {
    uint32_t leaders[WARP_LANES], is_leader[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        leaders[lane] = lowest_bit(members_of(executor, instruction, lane) | bit_at(lane));
        is_leader[lane] = leaders[lane] == lane;
    }
    write_both(executor, instruction, leaders, is_leader);
}

FAST_HANDLER(active_mask, fill_result(executor, instruction->results[0], executor->mask))

uint32_t gs_lanes_needed(const Executor *executor, const Instruction *instruction, uint32_t mask) {
    if (!instruction->source_count) return 0;
    const uint32_t *members = source_words(executor, instruction, member_source(instruction));
    uint32_t needed = 0;
    FOR_EACH_BIT (lane, guarded_lanes(executor, instruction, mask)) needed |= members[lane];
    return needed & executor->warp->live;
}

static const Instruction *first_of(const Executor *executor, const Path *path) {
    return executor->code->blocks.items[path->block].first;
}

static void copy_lanes(const Executor *executor, Operand to, Operand from, uint32_t mask) {
    FOR_EACH_BIT (lane, mask) set_result(executor, to, lane, value_of(executor, from, lane));
}

// The lanes may be at different instructions of one kind, so their operands meet in the spare
// registers.
static void run_jointly(Executor *executor, uint32_t paths) {
    Operand spare[SPARE_REGISTERS];
    for (uint32_t i = 0; i < SPARE_REGISTERS; i++) {
        const uint32_t offset = executor->code->words_per_warp + i * WIDE_WORDS;
        spare[i] = (Operand){.offset = offset, .upper = offset + WARP_LANES};
    }
    Instruction joint = *first_of(executor, &executor->warp->paths[lowest_bit(paths)]);
    joint.results = spare;
    joint.sources = spare + 2;
    joint.result_count = 2;
    uint32_t masks[WARP_LANES];
    executor->mask = 0;
    FOR_EACH_BIT (index, paths) {
        const Instruction *own = first_of(executor, &executor->warp->paths[index]);
        executor->mask |= masks[index] =
            guarded_lanes(executor, own, executor->warp->paths[index].mask);
        for (uint32_t i = 0; i < MAX_SOURCES; i++)
            copy_lanes(executor, joint.sources[i], own->sources[i], masks[index]);
    }
    if (executor->mask) joint.run(executor, &joint);
    FOR_EACH_BIT (index, paths) {
        const Instruction *own = first_of(executor, &executor->warp->paths[index]);
        for (uint32_t i = 0; i < 2; i++)
            copy_lanes(executor, own->results[i], spare[i], masks[index]);
        executor->warp->paths[index].state = PATH_GATHERED;
    }
}

static bool is_same_kind(const Instruction *a, const Instruction *b) {
    return a->opcode == b->opcode && memcmp(&a->form, &b->form, sizeof a->form) == 0;
}

void gs_gather_paths(Executor *executor, bool anyway) {
    const RunningWarp *warp = executor->warp;
    for (uint32_t first = 0; first < warp->path_count; first++) {
        if (warp->paths[first].state != PATH_GATHERING) continue;
        const Instruction *instruction = first_of(executor, &warp->paths[first]);
        uint32_t paths = 0, present = 0, needed = warp->paths[first].mask;
        for (uint32_t before = ALL_LANES; before != paths;) {
            before = paths;
            for (uint32_t i = 0; i < warp->path_count; i++) {
                const Path *path = &warp->paths[i];
                if (path->state != PATH_GATHERING || !(path->mask & needed & ~present) ||
                    !is_same_kind(first_of(executor, path), instruction))
                    continue;
                paths |= (uint32_t)bit_at(i);
                present |= path->mask;
                needed |= gs_lanes_needed(executor, first_of(executor, path), path->mask);
            }
        }
        if ((needed & ~present) && !anyway) continue;
        run_jointly(executor, paths);
        anyway = false;
    }
}
