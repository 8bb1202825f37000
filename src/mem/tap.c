#include "mem/tap.h"

enum { LOCAL_CREDITS = 4 };

// One direction of a pair.
typedef struct Passage {
    LinkEnd in, out;
    DelayLine line;
} Passage;

typedef struct Lane {
    Passage requests, replies;
} Lane;

typedef struct Tap {
    TapSpec spec;
    Lane *lanes;
    uint16_t tag;
} Tap;

static void join(LinkEnd *sender, LinkEnd *receiver, const Site *site) {
    LinkEntry *entries = NEW_PADDED(site->plugins->arena, LinkEntry, LOCAL_CREDITS);
    *sender = *receiver =
        (LinkEnd){entries, entries, entries + LOCAL_CREDITS - 1, 0, site->host->id};
}

static void splice(Passage *passage, LinkEnd *of_host, bool host_sends, MechanismUnit *unit) {
    *(host_sends ? &passage->out : &passage->in) = *of_host;
    if (host_sends)
        join(of_host, &passage->in, unit->site);
    else
        join(&passage->out, of_host, unit->site);
    APPEND(unit->site->plugins->arena, unit->delays, &passage->line);
}

static void put_off(const Tap *tap, Passage *passage, const Packet *packet, gsim_fate fate,
                    bool keeps_order, Cycle now) {
    tap->spec.unit->site->lacks_memory |=
        !gs_delay(&passage->line, packet, 0, fate, keeps_order, now);
}

// A slice counts what it asks of the DRAM before a tap sees it. The launch may have ended since.
static void recount_dram_bytes(const Tap *tap, const Packet *request, bool is_added) {
    Counters *counters = &tap->spec.unit->own.counters[request->kernel];
    uint64_t *bytes =
        request->kind == PACKET_READ ? &counters->dram_read_bytes : &counters->dram_write_bytes;
    if (is_added)
        *bytes += sector_bytes(request->sectors);
    else if (!tap->spec.is_above_host)
        *bytes -= min_u64(*bytes, sector_bytes(request->sectors));
}

// A slice's requests for lines that are not its own go to its first channel.
static bool add_request(void *adder, const AddedRequest *added, Cycle now) {
    const Tap *tap = adder;
    const TapSpec *spec = &tap->spec;
    Packet request = {.line = (uint32_t)(added->address / LINE_BYTES),
                      .reply_to = spec->endpoint,
                      .tag = tap->tag,
                      .kernel = added->slot,
                      .kind = added->kind == GSIM_READ ? PACKET_READ : PACKET_WRITE,
                      .sectors = added->sectors};
    uint32_t lane = 0;
    if (spec->leads_to_dram && !spec->is_above_host)
        lane = channel_place(spec->map, request.line).owner - spec->first_channel;
    if (!spec->leads_to_dram)
        request.target = (uint16_t)slice_in_half(
            spec->map, home_place(spec->map, request.line).owner, spec->half);
    Passage *passage = &tap->lanes[lane < spec->count ? lane : 0].requests;
    if (passage->line.count >= 2 * MOST_DELAYED) return false;
    if (spec->leads_to_dram) recount_dram_bytes(tap, &request, true);
    put_off(tap, passage, &request, (gsim_fate){0}, false, now);
    return true;
}

void gs_tap_insert(const TapSpec *spec) {
    MechanismUnit *unit = spec->unit;
    Site *site = unit->site;
    Arena *arena = site->plugins->arena;
    Tap *tap = NEW_PADDED(arena, Tap, 1);
    *tap = (Tap){*spec, NEW_PADDED(arena, Lane, spec->count),
                 (uint16_t)(FIRST_ADDED_TAG + site->taps.count)};
    tap->spec.pairs = NULL;
    for (uint32_t i = 0; i < spec->count; i++) {
        splice(&tap->lanes[i].requests, spec->pairs[i].requests, !spec->is_above_host, unit);
        splice(&tap->lanes[i].replies, spec->pairs[i].replies, spec->is_above_host, unit);
    }
    if (spec->adds) unit->add = add_request, unit->adder = tap;
    APPEND(arena, site->taps, tap);
}

static gsim_access view_at(const Tap *tap, const Packet *packet, uint32_t endpoint) {
    const uint32_t first_sm = sm_endpoint(tap->spec.map, 0);
    return view_of_packet(tap->spec.unit->own.plugins, packet,
                          endpoint >= first_sm && endpoint < COPIER_ENDPOINT ? endpoint - first_sm
                                                                             : GSIM_NONE,
                          l2_priority(packet->hints));
}

// Each of the next two returns whether the packet may go straight on.
static bool take_request(const Tap *tap, Lane *lane, const Packet *request, Cycle now) {
    MechanismUnit *unit = tap->spec.unit;
    if (!tap->spec.watches || !unit->hooks->request) return true;
    const gsim_access access = view_at(tap, request, request->reply_to);
    const gsim_fate fate = ask_fate(unit, &access, request->kernel, now);
    const Packet answer = answer_to(request);
    if (!fate.answers && !fate.delay && !fate.key &&
        !(access.must_pass && lane->requests.line.count))
        return true;
    if (fate.answers && tap->spec.leads_to_dram) recount_dram_bytes(tap, request, false);
    if (!fate.answers)
        put_off(tap, &lane->requests, request, fate, access.must_pass, now);
    else if (!tap->spec.leads_to_dram || request->kind == PACKET_READ)
        put_off(tap, &lane->replies, &answer, fate, false, now);
    return false;
}

static bool take_reply(const Tap *tap, Lane *lane, const Packet *reply, Cycle now) {
    MechanismUnit *unit = tap->spec.unit;
    const bool is_own = tap->spec.adds && reply->tag == tap->tag;
    if (reply->kind == PACKET_INVALIDATE || !(is_own || (tap->spec.watches && unit->hooks->reply)))
        return true;
    const gsim_access access = view_at(tap, reply, reply->target);
    gsim_unit *called = policy_at(&unit->own, reply->kernel, now);
    if (is_own) {
        if (reply->kind == PACKET_DATA) unit->hooks->answered(called, &access);
        return false;
    }
    const uint32_t delay = unit->hooks->reply(called, &access);
    if (delay) put_off(tap, &lane->replies, reply, (gsim_fate){.delay = delay}, false, now);
    return !delay;
}

// Answers are never refused for want of room, or what waits for one could wait for ever.
static bool has_room(const Lane *lane, const Passage *passage) {
    return passage == &lane->replies ||
           lane->requests.line.count + lane->replies.line.count < MOST_DELAYED;
}

// It takes nothing while it has no credit to pass it on with, which keeps the link's back-pressure.
ALWAYS_INLINE bool pass(const Tap *tap, Lane *lane, bool is_request, Cycle now, Time time,
                        Worker *worker) {
    Passage *passage = is_request ? &lane->requests : &lane->replies;
    bool has_moved = false;
    for (; link_credit_time(&passage->out) <= time; has_moved = true) {
        if (delay_next(&passage->line) <= now) {
            const Delayed due = gs_delay_pop(&passage->line);
            link_send(&passage->out, &due.message, time, worker);
            continue;
        }
        if (link_arrival_time(&passage->in) > time || !has_room(lane, passage)) break;
        const Packet packet = *packet_on(&passage->in);
        link_pop(&passage->in, time, worker);
        if ((is_request ? take_request : take_reply)(tap, lane, &packet, now))
            link_send(&passage->out, &packet, time, worker);
    }
    return has_moved;
}

static bool pass_all(const Tap *tap, bool of_requests, Cycle now, Time time, Worker *worker) {
    bool has_moved = false;
    for (Lane *lane = tap->lanes; lane < tap->lanes + tap->spec.count; lane++)
        has_moved |= of_requests ? pass(tap, lane, true, now, time, worker)
                                 : pass(tap, lane, false, now, time, worker);
    return has_moved;
}

// The tap that was inserted first is the furthest from the host.
bool gs_taps_pass_in(Site *site, Cycle now, Worker *worker) {
    const Time time = time_of_tick(site->host->beat, now);
    bool has_moved = false;
    for (uint32_t i = 0; i < site->taps.count; i++)
        has_moved |= pass_all(site->taps.items[i], site->taps.items[i]->spec.is_above_host, now,
                              time, worker);
    return has_moved;
}

bool gs_taps_pass_out(Site *site, Cycle now, Worker *worker) {
    const Time time = time_of_tick(site->host->beat, now);
    bool has_moved = false;
    for (uint32_t i = site->taps.count; i--;)
        has_moved |= pass_all(site->taps.items[i], !site->taps.items[i]->spec.is_above_host, now,
                              time, worker);
    return has_moved;
}

static Cycle passage_next(const Lane *lane, const Passage *passage, Beat beat) {
    const Cycle wanted =
        min_u64(delay_next(&passage->line),
                has_room(lane, passage) ? tick_at(link_arrival_time(&passage->in), beat) : NEVER);
    return wanted == NEVER ? NEVER
                           : max_u64(wanted, tick_at(link_credit_time(&passage->out), beat));
}

Cycle gs_taps_next(const Site *site) {
    const Beat beat = site->host->beat;
    Cycle next = NEVER;
    for (uint32_t i = 0; i < site->taps.count; i++) {
        const Tap *tap = site->taps.items[i];
        for (const Lane *lane = tap->lanes; lane < tap->lanes + tap->spec.count; lane++)
            next = min_u64(next, min_u64(passage_next(lane, &lane->requests, beat),
                                         passage_next(lane, &lane->replies, beat)));
    }
    return next;
}

const LinkEnd *gs_taps_outer_replies(const Site *site) {
    return &site->taps.items[0]->lanes[0].replies.in;
}
