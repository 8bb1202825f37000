#include "live/emitter.h"

#include "ptx/run/sleep.h"
#include "trace/async.h"

// A warp runs ahead by about this many bytes of stream, and an SM's warps by this many written
// lines. Longer runs keep a block's registers in the host's cache, and cost memory.
enum { MOST_WEIGHT = 2048, MOST_VIEW_LINES = 2048, REGULAR_ACCESS_WEIGHT = 4 };

bool gs_is_far_ahead(const EmittedWarp *warp, const View *view) {
    return warp->weight >= MOST_WEIGHT || (warp->weight && view->count >= MOST_VIEW_LINES);
}

static void note_written(Emitter *emitter, uint64_t weight) {
    Executor *executor = &emitter->executor;
    emitter->warp->weight += weight + executor->weight;
    executor->weight = 0;
    executor->permits = 0;
    executor->is_ahead = gs_is_far_ahead(emitter->warp, executor->memory->view);
}

static void pass_to_recorder(Emitter *emitter) {
    EmittedWarp *warp = emitter->warp;
    const Bytes *bytes = &warp->stream.bytes;
    gs_record_stream(emitter->executor.memory->view, warp->recorded,
                     bytes->data + warp->recorded_bytes, bytes->size - warp->recorded_bytes);
    warp->recorded_bytes = bytes->size;
}

// Returns its weight, from a guess at whether it follows a pattern.
static uint32_t write_access(Emitter *emitter, const PayloadSource *source, Addresses *addresses) {
    const uint64_t *at = addresses->of_lane;
    if (source->width) addresses->width = source->width;
    if (source->has_one_lane) addresses->mask &= -addresses->mask;
    stream_add_access(&emitter->warp->stream, emitter->patterns, source->effects_at, addresses);
    const bool is_regular = addresses->mask == ALL_LANES && at[1] - at[0] == at[31] - at[30];
    return REGULAR_ACCESS_WEIGHT + (is_regular ? 0 : 2 * count_bits(addresses->mask));
}

// A trace has what a poll waited for, which is known only once it has been answered.
static void record_poll(Emitter *emitter, const Effects *effects) {
    EmittedWarp *warp = emitter->warp;
    pass_to_recorder(emitter);
    if (effects->addresses.at_home)
        warp->last_access->observer = warp->recorded;
    else
        gs_record_answer(emitter->executor.memory->view, warp->recorded, effects->changed);
}

// The write that wakes a warp would on average have come halfway through its loop's pause.
static uint32_t pause_of(const Emitter *emitter, const Effects *effects) {
    const PollState *poll_state = emitter->executor.warp->poll_state;
    return poll_state && poll_state->has_slept ? effects->nanoseconds / 2 : effects->nanoseconds;
}

// Returns its weight.
static uint64_t write_payload(Emitter *emitter, const PayloadSource *source) {
    Effects *effects = &emitter->executor.effects[source->effects_at];
    Addresses *addresses = &effects->addresses;
    Bytes *out = &emitter->warp->stream.bytes;
    const size_t before = out->size;
    uint64_t weight = 0;
    switch ((Payload)source->payload) {
    case PAYLOAD_ACCESS:
        weight = write_access(emitter, source, addresses);
        if ((source->flags & OP_WAITS) && emitter->warp->recorded) record_poll(emitter, effects);
        break;
    case PAYLOAD_SIGNALS:
    case PAYLOAD_WAITS:
        gs_phases_write(effects->phases.items, effects->phases.count,
                        source->payload == PAYLOAD_WAITS, out);
        effects->phases.count = 0;
        return out->size - before; // st.async's store has the same effects
    case PAYLOAD_COPIES:
        gs_copies_write(effects->copies.items, effects->copies.count, effects->runs.items, out);
        effects->copies.count = 0;
        break;
    case PAYLOAD_DURATION: put_varint(out, addresses->mask ? pause_of(emitter, effects) : 0); break;
    case PAYLOAD_BARRIER:
        put_varint(out, addresses->mask ? barrier_payload(effects->barrier, effects->threads) : 0);
        break;
    default: put_varint(out, addresses->mask != 0);
    }
    addresses->mask = 0;
    addresses->at_home = false;
    return weight ? weight : out->size - before;
}

static void write_segment(EmittedWarp *warp, uint32_t segment, uint32_t mask) {
    stream_add_segment(&warp->stream, segment, mask, warp->has_jumped);
    warp->has_jumped = false;
}

static Addresses *held_addresses(const Emitter *emitter, uint32_t turn, uint32_t effects) {
    return &emitter->held[(size_t)turn * emitter->lowered->held_effects + effects];
}

static void hold_turn(Emitter *emitter) {
    const Version *once = &emitter->warp->open->versions[0];
    for (uint32_t i = 0; i < once->payloads.count; i++) {
        Addresses *addresses =
            &emitter->executor.effects[once->payloads.items[i].effects_at].addresses;
        *held_addresses(emitter, emitter->held_turns, once->payloads.items[i].effects_at) =
            *addresses;
        addresses->mask = 0;
        addresses->at_home = false;
    }
    emitter->turn_masks[emitter->held_turns++] = emitter->warp->mask;
}

static void write_held_turns(Emitter *emitter) {
    EmittedWarp *warp = emitter->warp;
    const Version *versions = warp->open->versions;
    uint64_t weight = 0;
    for (uint32_t first = 0, turns; first < emitter->held_turns; first += turns, weight++) {
        const Version *version = &versions[highest_bit(emitter->held_turns - first)];
        turns = 1U << (version - versions);
        write_segment(warp, version->segment, emitter->turn_masks[first]);
        warp->has_jumped = turns == UNROLLED_TURNS;
        for (uint32_t i = 0; i < version->payloads.count; i++) {
            const PayloadSource *source = &version->payloads.items[i];
            weight += write_access(
                emitter, source, held_addresses(emitter, first + source->turn, source->effects_at));
        }
        warp->thread_operations -=
            ((uint64_t)turns * versions[0].operations - version->operations) *
            count_bits(emitter->turn_masks[first + turns - 1]);
    }
    emitter->held_turns = 0;
    note_written(emitter, weight);
}

static void reach(Executor *executor, uint32_t stretch) {
    Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    const Version *version = &warp->open->versions[0];
    if (version->segment == NOT_FOUND) return;
    uint64_t weight = !warp->is_begun;
    if (!warp->is_begun) write_segment(warp, version->segment, warp->mask);
    warp->is_begun = true;
    for (; warp->written_payloads < version->payloads.count; warp->written_payloads++) {
        const PayloadSource *source = &version->payloads.items[warp->written_payloads];
        if (source->stretch >= stretch) break;
        weight += write_payload(emitter, source);
    }
    if (weight) note_written(emitter, weight);
}

static void close_region(Executor *executor) {
    Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    if (!warp->open) return;
    if (warp->open->is_unrolled) {
        hold_turn(emitter);
        write_held_turns(emitter);
    } else {
        reach(executor, UINT32_MAX);
    }
    warp->open = NULL;
    warp->is_begun = false;
    warp->written_payloads = 0;
}

static bool takes_another_turn(const EmittedWarp *warp, uint32_t block, uint32_t mask) {
    return warp->open && !(mask & ~warp->mask) && warp->open->is_unrolled &&
           block == warp->open->first_block;
}

static bool stays_in_region(const EmittedWarp *warp, uint32_t block, uint32_t mask) {
    return warp->open && !(mask & ~warp->mask) && block > warp->block &&
           block <= warp->open->last_block;
}

static bool can_pause(const Executor *executor, uint32_t block, uint32_t mask) {
    const Emitter *emitter = (const Emitter *)executor;
    return takes_another_turn(emitter->warp, block, mask)
               ? emitter->held_turns + 1 == UNROLLED_TURNS
               : !stays_in_region(emitter->warp, block, mask);
}

static void enter(Executor *executor, uint32_t block, uint32_t mask) {
    Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    if (takes_another_turn(warp, block, mask)) {
        hold_turn(emitter);
        if (emitter->held_turns == UNROLLED_TURNS) write_held_turns(emitter);
        warp->mask = mask;
    } else if (!stays_in_region(warp, block, mask)) {
        close_region(executor);
        const uint32_t region = emitter->lowered->region_of_block[block];
        warp->has_jumped |= region != warp->next_region;
        warp->next_region = region + 1;
        warp->open = &emitter->lowered->regions.items[region];
        warp->mask = mask;
    }
    warp->block = block;
    warp->thread_operations +=
        (uint64_t)emitter->lowered->costs[block].operations * count_bits(mask);
}

static void fall_through(Executor *executor, uint32_t mask) {
    const Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    warp->thread_operations -=
        emitter->lowered->costs[warp->block].ends_in_jump ? count_bits(mask) : 0;
}

// Lowering does not keep track of which operations a guard applies to.
static void drop_guarded_off(Emitter *emitter) {
    Executor *executor = &emitter->executor;
    if (executor->code->machine) emitter->warp->thread_operations -= executor->guarded_off;
    executor->guarded_off = 0;
}

static void attempt(Executor *executor, bool has_failed) {
    Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    drop_guarded_off(emitter);
    close_region(executor);
    // After a failure comes the start of the next turn.
    const bool is_retry = warp->has_failed && !has_failed;
    warp->waits += has_failed && !warp->is_retrying;
    warp->is_retrying = has_failed ? warp->is_retrying : is_retry;
    warp->has_failed = has_failed;
    if (!warp->recorded) return;
    pass_to_recorder(emitter);
    gs_record_attempt(executor->memory->view, warp->recorded,
                      (RecordedAttempt){has_failed, is_retry, warp->thread_operations});
}

static void arrive_late(Executor *executor, uint32_t barrier, uint32_t threads, bool waits) {
    Emitter *emitter = (Emitter *)executor;
    EmittedWarp *warp = emitter->warp;
    close_region(executor);
    write_segment(warp, emitter->lowered->late_arrivals + !waits, warp->mask);
    put_varint(&warp->stream.bytes, barrier_payload(barrier, threads));
    note_written(emitter, 2);
}

static void carry(Executor *executor, HomeAccess *access) {
    EmittedWarp *warp = ((Emitter *)executor)->warp;
    *(warp->first_access ? &warp->last_access->next : &warp->first_access) = access;
    warp->last_access = access;
}

void gs_emitter_init(Emitter *emitter, RunningGrid *running, const Lowered *lowered,
                     PatternTable *patterns) {
    static const WarpObserver observer = {enter, fall_through, can_pause,   close_region,
                                          reach, attempt,      arrive_late, carry};
    gs_executor_init(&emitter->executor, running);
    emitter->executor.observer = &observer;
    emitter->held =
        NEW(&emitter->executor.arena, Addresses, (size_t)lowered->held_effects * UNROLLED_TURNS);
    emitter->patterns = patterns;
    emitter->lowered = lowered;
}

bool gs_emitter_run(Emitter *emitter, EmittedWarp *warp, uint32_t permits) {
    Executor *executor = &emitter->executor;
    emitter->warp = warp;
    executor->permits = permits;
    executor->is_ahead = false;
    const bool has_moved = gs_warp_run(executor);
    drop_guarded_off(emitter);
    warp->weight += warp->weight ? executor->weight : 0;
    executor->weight = 0;
    require_memory(executor, warp->stream.bytes.failed ? NULL : warp);
    if (warp->recorded) pass_to_recorder(emitter);
    return has_moved;
}
