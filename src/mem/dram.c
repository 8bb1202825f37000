#include "mem/dram.h"

#include "mem/tap.h"
#include "policy/builtin.h"
#include "policy/fr_fcfs.h"
#include "sched/observations.h"

#define NO_ROW UINT32_MAX

enum { RANK_BITS = 56 };

// The second word is seldom in use.
#define FOR_EACH_BANK(bank, set)                                              \
    for (uint64_t word = 0; word < ((set).words[1] ? BANK_WORDS : 1); word++) \
        for (uint64_t rest = (set).words[word], bank = 0;                     \
             rest && ((bank) = 64 * word + lowest_bit(rest), 1); rest &= rest - 1)

static void set_bank(BankSet *set, uint32_t bank, bool is_in) {
    uint64_t *word = &set->words[bank / 64];
    *word = (*word & ~bit_at(bank)) | (is_in ? bit_at(bank) : 0);
}

static bool has_banks(BankSet set) {
    return set.words[0] | set.words[1];
}

// Returns the bank's best request, if that is for the open row.
static __attribute__((noinline)) uint16_t rank_requests(Channel *channel, uint32_t bank,
                                                        uint32_t direction) {
    DramPolicy *policy = channel->policy;
    PolicyUnit *own = policy->own;
    DramRequest *requests = channel->requests;
    const uint32_t open_row = channel->banks[bank].open_row;
    uint16_t *best = &policy->best[bank][direction];
    if (requests[*best].row != open_row) set_bank(&policy->opened_for_best[direction], bank, false);
    const bool is_settled = policy->opened_for_best[direction].words[bank / 64] & bit_at(bank);
    if (!is_settled) *best = 0;
    for (uint16_t at = channel->banks[bank].queues[direction].first; at; at = requests[at].next) {
        DramRequest *request = &requests[at];
        const gsim_access access = view_of_packet(own->plugins, &request->packet, GSIM_NONE, 0);
        const gsim_dram_request view = {access.address,
                                        policy->arrivals[at],
                                        bank,
                                        request->row,
                                        policy->row_accesses[bank],
                                        direction == DRAM_WRITE,
                                        request->row == open_row,
                                        access.kernel,
                                        access.warp_sm,
                                        access.warp,
                                        access.operation};
        request->rank = own->policy->rank_request(
            policy_at(own, request->packet.kernel, own->unit.cycle), &view);
        if (!policy_answered(own, request->rank < bit_at(RANK_BITS), "rank_request", request->rank,
                             "below 2^56"))
            request->rank = 0;
        if (!is_settled && (!*best || request->rank < requests[*best].rank)) *best = at;
    }
    return requests[*best].row == open_row ? *best : 0;
}

// The request for which a row would be opened.
static const DramRequest *best_request(const Channel *channel, uint64_t bank, uint32_t direction) {
    return &channel->requests[channel->policy ? channel->policy->best[bank][direction]
                                              : channel->banks[bank].queues[direction].first];
}

// Without a policy, it need only look for the oldest request to the open row, from `request` on.
static void find_hit(Channel *channel, uint32_t bank_number, uint32_t direction, uint16_t request) {
    Bank *bank = &channel->banks[bank_number];
    if (channel->policy) request = rank_requests(channel, bank_number, direction);
    while (request && channel->requests[request].row != bank->open_row)
        request = channel->requests[request].next;
    bank->queues[direction].first_hit = request;
    set_bank(&channel->banks_hit[direction], bank_number, request != 0);
}

static void set_open_row(Channel *channel, uint32_t bank_number, uint32_t row) {
    Bank *bank = &channel->banks[bank_number];
    bank->open_row = row;
    if (channel->policy) channel->policy->row_accesses[bank_number] = 0;
    for (uint32_t direction = 0; direction < DRAM_DIRECTIONS; direction++)
        find_hit(channel, bank_number, direction, bank->queues[direction].first);
}

// When the bank is precharged, if it is told to close its row at `now`.
static Cycle closed_at(const Channel *channel, const Bank *bank, Cycle now) {
    return max_u64(now, bank->precharge_at) + (bank->open_row == NO_ROW ? 0 : channel->timing.rp);
}

static Cycle next_refresh(const Channel *channel) {
    return (channel->refreshes + 1) * channel->timing.refresh_interval;
}

// Banks are refreshed one at a time. An idle channel catches up when it is next used.
static void refresh(Channel *channel, Cycle now) {
    const uint32_t banks = channel->bank_count.value;
    for (uint32_t on_time = 0; next_refresh(channel) <= now; channel->refreshes++) {
        // After one round with no bank late, whole rounds all look the same and can be skipped.
        const uint64_t rounds = on_time == banks ? (now - next_refresh(channel)) /
                                                       channel->timing.refresh_interval / banks
                                                 : 0;
        if (rounds > 1) channel->refreshes += (rounds - 1) * banks;
        const uint32_t number = (uint32_t)(channel->refreshes % banks);
        Bank *bank = &channel->banks[number];
        on_time = bank->precharge_at <= next_refresh(channel) ? on_time + 1 : 0;
        bank->precharge_at = closed_at(channel, bank, next_refresh(channel)) + channel->timing.rfc;
        bank->access_at = bank->precharge_at;
        set_open_row(channel, number, NO_ROW);
    }
}

static void enqueue(Channel *channel, const Packet *packet, uint32_t direction) {
    const uint32_t row =
        divide(channel_place(&channel->map, packet->line).index, channel->row_lines);
    const uint32_t bank = bank_of(&channel->map, row, channel->bank_count);
    struct BankQueue *queue = &channel->banks[bank].queues[direction];
    const uint16_t request = channel->free_request;
    channel->free_request = channel->requests[request].next;
    channel->requests[request] = (DramRequest){*packet, channel->arrivals++, row, 0};
    *(queue->first ? &channel->requests[queue->last].next : &queue->first) = request;
    queue->last = request;
    channel->queued[direction]++;
    set_bank(&channel->banks_queued[direction], bank, true);
    if (channel->policy) {
        channel->policy->arrivals[request] = channel->requests[request].rank;
        channel->policy->queues_changed = true;
    }
    if (!queue->first_hit || channel->policy) find_hit(channel, bank, direction, request);
}

static void dequeue_hit(Channel *channel, uint32_t bank, uint32_t direction) {
    struct BankQueue *queue = &channel->banks[bank].queues[direction];
    const uint16_t request = queue->first_hit, after = channel->requests[request].next;
    uint16_t before = 0;
    for (uint16_t at = queue->first; at != request; at = channel->requests[at].next) before = at;
    *(before ? &channel->requests[before].next : &queue->first) = after;
    if (!after) queue->last = before;
    if (!queue->first) set_bank(&channel->banks_queued[direction], bank, false);
    channel->requests[request].next = channel->free_request;
    channel->free_request = request;
    channel->queued[direction]--;
    if (channel->policy) {
        channel->policy->row_accesses[bank]++;
        set_bank(&channel->policy->opened_for_best[direction], bank, false);
        channel->policy->queues_changed = true;
        find_hit(channel, bank, !direction, 0);
    }
    find_hit(channel, bank, direction, after);
}

static void accept_requests(Channel *channel, Cycle now, Worker *worker) {
    arbiter_advance(&channel->inputs, now);
    for (uint32_t input; (input = arbiter_pick(&channel->inputs)) != NO_INPUT;) {
        const Packet *packet = packet_at(&channel->inputs, input);
        const uint32_t direction = packet->kind == PACKET_WRITE ? DRAM_WRITE : DRAM_READ;
        if (channel->queued[direction] == channel->queue_limit[direction]) {
            arbiter_block(&channel->inputs, input, NEVER, now);
            continue;
        }
        enqueue(channel, packet, direction);
        arbiter_pop(&channel->inputs, input, now, worker);
    }
}

static bool wants_to_turn(Channel *channel) {
    const gsim_dram_queues queues = {channel->queued[DRAM_READ], channel->queued[DRAM_WRITE],
                                     channel->queue_limit[DRAM_WRITE],
                                     channel->direction == DRAM_WRITE};
    DramPolicy *policy = channel->policy;
    if (!policy || !policy->own->policy->turns_bus) return turns_for_batches(&queues);
    // How often a channel ticks in between depends on the windows.
    if (!policy->queues_changed) return false;
    policy->queues_changed = false;
    return policy->own->policy->turns_bus(&policy->own->unit, &queues);
}

static void choose_direction(Channel *channel) {
    if (!channel->queued[!channel->direction] ||
        (channel->queued[channel->direction] && !wants_to_turn(channel)))
        return;
    channel->direction = !channel->direction;
    // The gap runs from the last transfer, so an idle bus turns at once.
    channel->bus_used += channel->timing.turn_to[channel->direction] * channel->bus_bytes;
}

// Of the banks that are ready, the one with the lowest rank; and when the first is ready.
typedef struct Selection {
    uint64_t best; // rank * MAX_BANKS + bank
    Cycle ready_at;
} Selection;

static void consider(Selection *selection, uint64_t bank, uint64_t rank, Cycle ready_at,
                     Cycle now) {
    selection->best = min_u64(selection->best, ready_at <= now ? rank * MAX_BANKS + bank : NEVER);
    selection->ready_at = min_u64(selection->ready_at, ready_at);
}

static void observe_command(const Channel *channel, gsim_dram_action action, uint32_t bank,
                            const Packet *packet, Cycle now, Worker *worker) {
    if (!(worker->observed & GSIM_DRAM_COMMAND)) return;
    gs_observe(worker, &channel->unit, now,
               &(gsim_event){GSIM_DRAM_COMMAND, channel->number, .kernel = packet->kernel,
                             .dram = {action, bank, channel->banks[bank].open_row, packet->sectors,
                                      (uint64_t)packet->line * LINE_BYTES}});
}

// Opens a row in a bank whose best request is not for the open one. Returns when to try again.
static Cycle activate(Channel *channel, Cycle now, Worker *worker) {
    const uint32_t direction = channel->direction;
    const uint64_t *queued = channel->banks_queued[direction].words,
                   *hit = channel->banks_hit[direction].words;
    const BankSet candidates = {{queued[0] & ~hit[0], queued[1] & ~hit[1]}};
    if (!has_banks(candidates)) return NEVER;
    if (channel->activate_at > now) return channel->activate_at;
    Selection selection = {NEVER, NEVER};
    FOR_EACH_BANK (number, candidates) {
        const Bank *bank = &channel->banks[number];
        consider(&selection, number, best_request(channel, number, direction)->rank,
                 bank->precharge_at, now);
    }
    if (selection.ready_at > now) return selection.ready_at;
    const uint32_t number = selection.best % MAX_BANKS;
    Bank *bank = &channel->banks[number];
    const Cycle opened = closed_at(channel, bank, now);
    bank->access_at = opened + channel->timing.rcd;
    bank->precharge_at = opened + max_u64(channel->timing.ras, channel->timing.rcd);
    const DramRequest *request = best_request(channel, number, direction);
    if (channel->policy) set_bank(&channel->policy->opened_for_best[direction], number, true);
    set_open_row(channel, number, request->row);
    observe_command(channel, GSIM_DRAM_ACTIVATE, number, &request->packet, now, worker);
    channel->unit.counters[request->packet.kernel].dram_activates++;
    Cycle *windows = channel->windows_end;
    memmove(windows, windows + 1, 3 * sizeof *windows);
    windows[3] = now + channel->timing.faw;
    return channel->activate_at = max_u64(now + channel->timing.rrd, windows[0]);
}

// Reads or writes an open row. Returns when to try again, or `now` if it did.
static Cycle transfer(Channel *channel, Cycle now, Worker *worker) {
    const uint32_t direction = channel->direction;
    const Time period = channel->unit.period;
    if (!has_banks(channel->banks_hit[direction])) return NEVER;
    if (channel->bus_used >= (now + 1) * channel->bus_bytes)
        return channel->bus_used / channel->bus_bytes;
    Selection selection = {NEVER, NEVER};
    FOR_EACH_BANK (number, channel->banks_hit[direction]) {
        const Bank *bank = &channel->banks[number];
        consider(&selection, number, channel->requests[bank->queues[direction].first_hit].rank,
                 max_u64(bank->access_at, channel->group_free_at[bank->group]), now);
    }
    if (selection.ready_at > now) return selection.ready_at;
    const uint32_t number = selection.best % MAX_BANKS;
    Bank *bank = &channel->banks[number];
    Packet packet = channel->requests[bank->queues[direction].first_hit].packet;
    if (direction == DRAM_READ) {
        LinkEnd *link = &channel->slices[packet.reply_to - channel->first_slice];
        const Time credit = link_credit_time(link);
        // Another bank may become ready meanwhile, so look again each cycle.
        if (credit > now * period) return now + 1;
        packet.kind = PACKET_DATA;
        link_send(link, &packet, now * period, worker);
    }
    const Cycle done = now + count_sectors(packet.sectors) * channel->timing.ccd_l;
    channel->bus_used = max_u64(channel->bus_used, now * channel->bus_bytes) +
                        (uint64_t)count_sectors(packet.sectors) * channel->sector_bytes;
    channel->group_free_at[bank->group] = done;
    bank->precharge_at =
        max_u64(bank->precharge_at, done + (direction == DRAM_WRITE ? channel->timing.wr : 0));
    observe_command(channel, direction == DRAM_READ ? GSIM_DRAM_READ : GSIM_DRAM_WRITE, number,
                    &packet, now, worker);
    dequeue_hit(channel, number, direction);
    channel->unit.counters[packet.kernel].dram_accesses++;
    arbiter_unblock(&channel->inputs);
    return now;
}

ALWAYS_INLINE Cycle tick(Channel *channel, Cycle now, Worker *worker) {
    if (channel->policy) channel->policy->own->unit.cycle = now;
    refresh(channel, now);
    accept_requests(channel, now, worker);
    Cycle next = NEVER;
    if (channel->queued[DRAM_READ] || channel->queued[DRAM_WRITE]) {
        choose_direction(channel);
        next = min_u64(next_refresh(channel), activate(channel, now, worker));
        next = min_u64(next, transfer(channel, now, worker));
    }
    return min_u64(next, arbiter_next(&channel->inputs, now, now));
}

static __attribute__((noinline)) Cycle tick_with_site(Channel *channel, Cycle now, Worker *worker) {
    Site *site = channel->site;
    if (gs_taps_pass_in(site, now, worker)) gs_arbiter_poll(&channel->inputs, now);
    const Cycle next = tick(channel, now, worker);
    site_tick(site, now, worker);
    gs_taps_pass_out(site, now, worker);
    return min_u64(next, min_u64(site_next(site), gs_taps_next(site)));
}

static Cycle run(Unit *unit, const Turn *turn) {
    Channel *channel = (Channel *)unit;
    Cycle now = turn->first;
    links_prefetch(channel->inputs.inputs, channel->inputs.count);
    links_prefetch(channel->slices, channel->inputs.count);
    FOR_EACH_BANK (bank, channel->banks_queued[channel->direction])
        __builtin_prefetch(&channel->banks[bank]);
    if (turn->has_mail) gs_arbiter_poll(&channel->inputs, now);
    while (channel->site && now < turn->end)
        now = next_tick(turn, now, tick_with_site(channel, now, turn->worker));
    while (now < turn->end) now = next_tick(turn, now, tick(channel, now, turn->worker));
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Channel *channel = (const Channel *)unit;
    if (channel->queued[DRAM_READ] || channel->queued[DRAM_WRITE])
        gs_error_append(report, "\n  DRAM channel %u has %u reads and %u writes queued",
                        channel->number, channel->queued[DRAM_READ], channel->queued[DRAM_WRITE]);
    gs_site_explain_wait(channel->site, report);
}

static void prefetch(const Unit *unit) {
    const Channel *channel = (const Channel *)unit;
    gs_arbiter_prefetch(&channel->inputs);
    __builtin_prefetch(channel->slices);
    prefetch_bytes(channel->group_free_at, 16 * sizeof(Cycle));
    prefetch_bytes(channel->requests, 16 * sizeof *channel->requests);
}

static const UnitType channel_type = {
    CLOCK_DRAM, WORK_DRAM, run, explain_wait, offsetof(Channel, banks), prefetch};

static DramTiming timing_of(const Config *config, Time period) {
#define CYCLES_IN(nanoseconds) divide_up((nanoseconds)*NANOSECOND, period)
    return (DramTiming){
        .rcd = CYCLES_IN(config->dram_t_rcd),
        .rp = CYCLES_IN(config->dram_t_rp),
        .ras = CYCLES_IN(config->dram_t_ras),
        .wr = CYCLES_IN(config->dram_t_wr),
        .rrd = CYCLES_IN(config->dram_t_rrd),
        .faw = CYCLES_IN(config->dram_t_faw),
        .ccd_l = config->dram_t_ccd_l,
        .rfc = CYCLES_IN(config->dram_t_rfc),
        .turn_to = {[DRAM_READ] = CYCLES_IN(config->dram_t_wtr),
                    [DRAM_WRITE] = CYCLES_IN(config->dram_t_rtw)},
        // Never so short that whole cycles leave no room to open a row in between.
        .refresh_interval = divide_up(CYCLES_IN(config->dram_t_refi) + 8, config->dram_banks),
    };
#undef CYCLES_IN
}

Channel *gs_channel_create(Plugins *plugins, const ChannelSpec *spec) {
    Engine *engine = plugins->engine;
    const Config *config = plugins->config;
    Arena *arena = plugins->arena;
    const uint64_t capacity = config->dram_read_queue + config->dram_write_queue;
    Channel *channel = NEW_PADDED(arena, Channel, 1);
    *channel = (Channel){
        .number = spec->number,
        .map = *spec->map,
        .timing = timing_of(config, period_of(config->clock_dram)),
        .row_lines = divisor_of(config->dram_row_size / LINE_BYTES),
        .bank_count = divisor_of(config->dram_banks),
        .bus_bytes = (uint32_t)(2 * config->dram_bus_bits / 8),
        .sector_bytes =
            (uint32_t)((SECTOR_BYTES * (100 + config->dram_overhead_percent) + 50) / 100),
        .slices = NEW_PADDED(arena, LinkEnd, spec->slices),
        .first_slice = spec->first_slice,
        .requests = NEW_PADDED(arena, DramRequest, capacity + 1),
        .free_request = 1,
        .group_free_at = NEW_PADDED(arena, Cycle, config->dram_bank_groups),
        .queue_limit = {(uint32_t)config->dram_read_queue, (uint32_t)config->dram_write_queue},
    };
    gs_engine_add(engine, &channel->unit, &channel_type, spec->place);
    channel->unit.counters =
        gs_ledger_open(gs_engine_ledger(engine), GSIM_PART_CHANNEL, spec->number, arena);
    const PolicyHome home = {plugins, &channel->unit, "DRAM channel", spec->number,
                             channel->unit.counters};
    channel->site = gs_site_create(&home, GSIM_IN_CHANNEL);
    PolicyUnit *decider = SITE_DECIDER(channel->site, rank_request);
    if (decider || chosen_policy(config, config->dram_scheduler) != &gs_policy_fr_fcfs) {
        channel->policy = NEW_PADDED(arena, DramPolicy, 1);
        channel->policy->own = decider ? decider : gs_policy_unit(&home, config->dram_scheduler);
        channel->policy->arrivals = NEW_PADDED(arena, uint64_t, capacity + 1);
    }
    gs_arbiter_init(&channel->inputs, spec->slices, channel->unit.period, arena);
    for (uint32_t i = 1; i < capacity; i++) channel->requests[i].next = (uint16_t)(i + 1);
    for (uint32_t i = 0; i < config->dram_banks; i++)
        channel->banks[i] =
            (Bank){.open_row = NO_ROW, .group = (uint8_t)(i % config->dram_bank_groups)};
    return channel;
}

void gs_channel_add_taps(Channel *channel) {
    if (!channel->site) return;
    TapPair *pairs = NEW(channel->site->plugins->arena, TapPair, channel->inputs.count);
    for (uint32_t i = 0; i < channel->inputs.count; i++)
        pairs[i] = (TapPair){&channel->inputs.inputs[i], &channel->slices[i]};
    FOR_EACH_UNIT (unit, channel->site)
        if (watches_requests(unit->hooks) || unit->hooks->answered)
            gs_tap_insert(&(TapSpec){unit, .is_above_host = true, .watches = true,
                                     unit->hooks->answered != NULL, .leads_to_dram = true, pairs,
                                     channel->inputs.count, &channel->map,
                                     .endpoint = (uint16_t)channel->first_slice});
}
