// A slice as a unit: its queues, its ticks and its making.
#include "mem/l2_lines.h"
#include "mem/tap.h"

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
        if (is_hinted(slice, &request))
            gs_slice_serve_hinted(slice, home, &request, now, worker);
        else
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
    return gs_slice_take_in(slice, &answer, now);
}

ALWAYS_INLINE Cycle tick(L2Slice *slice, Cycle now, Worker *worker) {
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

static void poll(L2Slice *slice, Cycle now) {
    gs_arbiter_poll(&slice->requests, now);
    gs_arbiter_poll(&slice->answers, now);
}

static __attribute__((noinline)) Cycle tick_with_site(L2Slice *slice, Cycle now, Worker *worker) {
    Site *site = slice->site;
    if (gs_taps_pass_in(site, now, worker)) poll(slice, now);
    const Cycle next = tick(slice, now, worker);
    site_tick(site, now, worker);
    bool has_moved = gs_taps_pass_out(site, now, worker);
    for (Packet request; take_added_prefetch(site, &request); has_moved = true)
        gs_slice_prefetch_line(slice, &request, now);
    return has_moved ? now + 1 : min_u64(next, min_u64(site_next(site), gs_taps_next(site)));
}

static Cycle run(Unit *unit, const Turn *turn) {
    L2Slice *slice = (L2Slice *)unit;
    Cycle now = turn->first;
    if (now < turn->end) gs_slice_foresee(slice, (turn->end - 1) * unit->period);
    if (turn->has_mail) poll(slice, now);
    while (slice->site && now < turn->end)
        now = next_tick(turn, now, tick_with_site(slice, now, turn->worker));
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
    gs_site_explain_wait(slice->site, report);
}

static const UnitType slice_type = {
    CLOCK_L2, WORK_L2, run, explain_wait, offsetof(L2Slice, added), gs_slice_prefetch};

L2Slice *gs_slice_create(Plugins *plugins, const SliceSpec *spec) {
    Engine *engine = plugins->engine;
    const Config *config = plugins->config;
    Arena *arena = plugins->arena;
    const uint64_t set_bytes = config->l2_slices * config->l2_ways * LINE_BYTES;
    const uint64_t sets = max_u64(1, (config->l2_size + set_bytes / 2) / set_bytes);
    const uint64_t cleaned_lines = config->l2_clean_size / LINE_BYTES;
    // One request can add a read and two runs of fills and write-backs to an outbox, and every
    // waiter can become a reply.
    const uint64_t queue = config->l2_queue + 4 * cleaned_lines, waiters = 2 * config->l2_misses;
    Counters *counters =
        gs_ledger_open(gs_engine_ledger(engine), GSIM_PART_SLICE, spec->number, arena);
    L2Slice *slice = NEW_PADDED(arena, L2Slice, 1);
    *slice = (L2Slice){
        .number = spec->number,
        .map = *spec->map,
        .misses = miss_table_of(waiters, arena),
        .miss_limit = (uint32_t)config->l2_misses,
        .queue_limit = (uint32_t)config->l2_queue,
        .cleaned_lines = (uint32_t)cleaned_lines,
        .coalesced_lines = (uint32_t)config->l2_coalesced_lines,
        .lately_read = NEW_PADDED(arena, uint32_t, config->l2_coalesced_lines + 1),
        .fills_partial = config->l2_fills_partial,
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
        .plugins = plugins,
    };
    const uint32_t run = (uint32_t)divide_up(config->l2_fetch_size, SECTOR_BYTES);
    for (uint32_t sectors = 0; sectors <= ALL_SECTORS; sectors++)
        FOR_EACH_BIT (sector, sectors)
            slice->fetched_with[sectors] |=
                (uint8_t)(low_bits(run) << sector / run * run & ALL_SECTORS);
    gs_engine_add(engine, &slice->unit, &slice_type, spec->place);
    slice->unit.counters = counters;
    const PolicyHome home = {plugins, &slice->unit, "L2 slice", spec->number, counters};
    slice->site = gs_site_create(&home, GSIM_IN_SLICE);
    slice->cache = gs_cache_of(&(CacheSpec){
        sets, config->l2_ways, home, config->l2_replacement, config->l2_prefetcher, slice->site,
        gs_engine_options(engine)->observed & GSIM_L2_ACCESS, .is_l1 = false});
    // Each part of a split set has its share of both.
    slice->most_dirty = (uint32_t)divide_up(slice->cache.ways * config->l2_dirty_percent, 100);
    slice->evict_last_ways =
        (uint32_t)divide_up(config->l2_evict_last_ways, 1U << slice->cache.is_split);
    slice->written_bytes = NEW_PADDED(
        arena, uint8_t, (size_t)cache_set_count(&slice->cache) * MAX_WAYS * LINE_SECTORS);
    gs_arbiter_init(&slice->requests, spec->gpcs + 2, slice->unit.period, arena);
    gs_arbiter_init(&slice->answers, spec->channels + 2, slice->unit.period, arena);
    return slice;
}

// Its inputs were added in this order: the GPCs', the bridge's, and the channels'.
void gs_slice_add_taps(L2Slice *slice) {
    if (!slice->site) return;
    TapPair *above = NEW(slice->plugins->arena, TapPair, slice->gpc_count + 1),
            *below = NEW(slice->plugins->arena, TapPair, slice->channel_count);
    const uint32_t has_bridge = slice->bridge_replies.next != NULL;
    uint32_t senders = 0;
    for (uint32_t gpc = 0; gpc < slice->gpc_count + has_bridge; gpc++) {
        LinkEnd *replies = gpc < slice->gpc_count ? &slice->gpcs[gpc] : &slice->bridge_replies;
        if (!replies->next) continue;
        above[senders] = (TapPair){&slice->requests.inputs[senders], replies};
        senders++;
    }
    for (uint32_t i = 0; i < slice->channel_count; i++)
        below[i] = (TapPair){&slice->channels[i], &slice->answers.inputs[has_bridge + i]};
    FOR_EACH_UNIT (unit, slice->site) {
        const bool watches = watches_requests(unit->hooks),
                   is_on_link = unit->hooks->place == GSIM_BELOW_L2;
        if (watches && !is_on_link)
            gs_tap_insert(&(TapSpec){unit, .is_above_host = true, .watches = true, .pairs = above,
                                     senders, &slice->map});
        if ((watches && is_on_link) || unit->hooks->answered)
            gs_tap_insert(&(TapSpec){unit, .watches = is_on_link, unit->hooks->answered != NULL,
                                     .leads_to_dram = true, below, slice->channel_count,
                                     &slice->map, .first_channel = slice->first_channel,
                                     (uint16_t)slice->number});
    }
}
