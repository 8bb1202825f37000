// A slice as a unit: its queues, its ticks and its making.
#include "mem/l2_lines.h"
#include "policy/builtin.h"

// Its sectors follow each other through the unit, but lanes on one word wait for each other.
static Cycle atomic_cycles(const L2Slice *slice, const Packet *request) {
    const uint32_t sectors = count_sectors(request->sectors), repeats = request->passes - sectors;
    return sectors * (request->operands & OPERANDS_WIDE ? 2 : 1) +
           (request->operands & OPERANDS_FLOAT ? repeats * slice->float_atomic_interval
                                               : 100 * repeats / slice->atomic_rate);
}

static Cycle service_cycles(const L2Slice *slice, const Packet *request, bool at_home) {
    if (is_atomic_request(request) && at_home) return atomic_cycles(slice, request);
    // A read's data leaves through the reply outbox, which has the same width.
    return transfer_cycles(is_small_masked_write(request) ? 2 * SECTOR_BYTES
                                                          : payload_bytes(request),
                           slice->replies.width);
}

// A floating-point atomic needs the result of the one before on its sector, whichever warp's that
// was. Returns when the slice is done with it.
static Cycle take_float_atomic(L2Slice *slice, const Packet *request, Cycle cycles, Cycle now) {
    const uint64_t first = (uint64_t)request->line * LINE_SECTORS;
    AddedSector *added = &slice->added[first % ADDED_SECTORS];
    Cycle start = now;
    FOR_EACH_BIT (i, request->sectors)
        if (added[i].sector == first + i) start = max_u64(start, added[i].free_at);
    const Cycle last_pass = start + cycles - count_sectors(request->sectors);
    FOR_EACH_BIT (i, request->sectors)
        added[i] = (AddedSector){first + i, last_pass + slice->float_atomic_interval};
    return start + cycles;
}

static void take_request(L2Slice *slice, Cycle now, Worker *worker) {
    for (uint32_t input; (input = arbiter_pick(&slice->requests)) != NO_INPUT;) {
        const Packet request = *packet_at(&slice->requests, input);
        const Place home = home_place(&slice->map, request.line);
        const bool at_home = home.owner == slice->number || request.line >= FIRST_HOST_LINE;
        if (!has_room(slice, at_home)) {
            arbiter_block(&slice->requests, input, NEVER, now);
            continue;
        }
        arbiter_pop(&slice->requests, input, now, worker);
        gs_slice_serve(slice, home, &request, now, worker);
        const Cycle cycles = service_cycles(slice, &request, at_home);
        slice->data_free_at =
            is_atomic_request(&request) && at_home && (request.operands & OPERANDS_FLOAT)
                ? take_float_atomic(slice, &request, cycles, now)
                : now + cycles;
        slice->unit.counters[request.kernel].l2_busy_cycles += slice->data_free_at - now;
        return;
    }
}

// Answers are never refused, so whatever waits for one will move.
static bool take_answer(L2Slice *slice, Cycle now, Worker *worker) {
    const uint32_t input = arbiter_pick(&slice->answers);
    if (input == NO_INPUT) return false;
    const Packet answer = *packet_at(&slice->answers, input);
    arbiter_pop(&slice->answers, input, now, worker);
    return gs_slice_take_in(slice, &answer);
}

static Cycle tick(L2Slice *slice, Cycle now, Worker *worker) {
    const Beat beat = {.period = slice->unit.period};
    arbiter_advance(&slice->requests, now);
    arbiter_advance(&slice->answers, now);
    if (slice->data_free_at <= now) take_request(slice, now, worker);
    bool made_room = take_answer(slice, now, worker);
    made_room |= outbox_send(&slice->replies, now, beat, worker);
    made_room |= outbox_send(&slice->to_far_half, now, beat, worker);
    made_room |= outbox_send(&slice->to_dram, now, beat, worker);
    if (made_room) arbiter_unblock(&slice->requests);
    Cycle next = min_u64(arbiter_next(&slice->requests, now, slice->data_free_at),
                         arbiter_next(&slice->answers, now, now));
    if (next <= now + 1) return next;
    next = min_u64(next, outbox_next(&slice->replies, now, beat));
    next = min_u64(next, outbox_next(&slice->to_far_half, now, beat));
    return min_u64(next, outbox_next(&slice->to_dram, now, beat));
}

static Cycle run(Unit *unit, const Turn *turn) {
    L2Slice *slice = (L2Slice *)unit;
    Cycle now = turn->first;
    if (now < turn->end) gs_slice_foresee(slice, (turn->end - 1) * unit->period);
    if (turn->has_mail) {
        gs_arbiter_poll(&slice->requests, now);
        gs_arbiter_poll(&slice->answers, now);
    }
    while (now < turn->end) now = next_tick(turn, now, tick(slice, now, turn->worker));
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const L2Slice *slice = (const L2Slice *)unit;
    const uint32_t unsent = slice->replies.count + slice->to_far_half.count + slice->to_dram.count;
    if (slice->misses.waiting || unsent)
        gs_error_append(report,
                        "\n  L2 slice %u has %u requests that wait for DRAM, %u for the far half "
                        "and %u packets for a credit",
                        slice->number, slice->misses.waiting - slice->far_waiting,
                        slice->far_waiting, unsent);
}

static const UnitType slice_type = {
    CLOCK_L2, WORK_L2, run, explain_wait, offsetof(L2Slice, added), gs_slice_prefetch};

L2Slice *gs_slice_create(Engine *engine, const Config *config, const SliceSpec *spec,
                         Arena *arena) {
    const uint64_t set_bytes = config->l2_slices * config->l2_ways * LINE_BYTES;
    const uint64_t sets = max_u64(1, (config->l2_size + set_bytes / 2) / set_bytes);
    const uint64_t cleaned_lines = config->l2_clean_size / LINE_BYTES;
    // One request can add a read and two runs of fills and write-backs to an outbox, and every
    // waiter can become a reply.
    const uint64_t queue = config->l2_queue + 4 * cleaned_lines, waiters = 2 * config->l2_misses;
    Counters *counters =
        gs_ledger_open(gs_engine_ledger(engine), GSIM_PART_SLICE, spec->number, arena);
    PolicyUnit *replacement =
        gs_policy_unit(engine, config, config->l2_replacement, spec->number, counters, arena);
    L2Slice *slice = NEW_PADDED(arena, L2Slice, 1);
    *slice = (L2Slice){
        .number = spec->number,
        .map = *spec->map,
        .cache = gs_cache_of(sets, config->l2_ways, replacement, arena),
        .misses = miss_table_of(waiters, arena),
        .miss_limit = (uint32_t)config->l2_misses,
        .queue_limit = (uint32_t)config->l2_queue,
        .cleaned_lines = (uint32_t)cleaned_lines,
        .most_dirty = (uint32_t)divide_up(config->l2_ways * config->l2_dirty_percent, 100),
        .coalesced_lines = (uint32_t)config->l2_coalesced_lines,
        .lately_read = NEW_PADDED(arena, uint32_t, config->l2_coalesced_lines + 1),
        .fills_partial = config->l2_fills_partial,
        .written_bytes = NEW_PADDED(arena, uint8_t, sets * MAX_WAYS * LINE_SECTORS),
        .atomic_rate = (uint32_t)config->l2_atomic_rate,
        .float_atomic_interval = (uint32_t)config->l2_float_atomic_interval,
        .to_dram = outbox_of(queue, config->l2_width, arena),
        .to_far_half = outbox_of(queue, config->l2_width, arena),
        .replies = outbox_of(queue + waiters, config->l2_width, arena),
        .channels = NEW_PADDED(arena, LinkEnd, spec->channels),
        .first_channel = spec->first_channel,
        .channel_count = spec->channels,
        .gpc_count = spec->gpcs,
        .gpcs = NEW_PADDED(arena, LinkEnd, spec->gpcs),
        .gpc_of_sm = spec->gpc_of_sm,
        .view = spec->view,
        .set_asides = spec->set_asides,
        .evict_last_ways = (uint32_t)config->l2_evict_last_ways,
    };
    const uint32_t run = (uint32_t)divide_up(config->l2_fetch_size, SECTOR_BYTES);
    for (uint32_t sectors = 0; sectors <= ALL_SECTORS; sectors++)
        FOR_EACH_BIT (sector, sectors)
            slice->fetched_with[sectors] |=
                (uint8_t)(low_bits(run) << sector / run * run & ALL_SECTORS);
    gs_engine_add(engine, &slice->unit, &slice_type, spec->place);
    slice->unit.counters = counters;
    if (chosen_policy(config, config->l2_prefetcher) != &gs_policy_none)
        slice->prefetcher =
            gs_policy_unit(engine, config, config->l2_prefetcher, spec->number, counters, arena);
    slice->has_hooks = slice->cache.policy || slice->prefetcher ||
                       (gs_engine_options(engine)->observed & GSIM_L2_ACCESS);
    gs_arbiter_init(&slice->requests, spec->gpcs + 2, slice->unit.period, arena);
    gs_arbiter_init(&slice->answers, spec->channels + 2, slice->unit.period, arena);
    return slice;
}
