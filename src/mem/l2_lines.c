#include "mem/l2_lines.h"

#include "mem/gpc_tlb.h"
#include "sched/observations.h"

// Only whole lines are kept.
static bool coalesce(L2Slice *slice, const Packet *request) {
    if (request->kind != PACKET_READ || request->sectors != ALL_SECTORS || !slice->coalesced_lines)
        return false;
    uint32_t *kept = lately_read_place(slice, request->line);
    const bool is_kept = *kept == request->line + 1;
    *kept = request->line + 1;
    return is_kept;
}

static void reply(L2Slice *slice, const Packet *request) {
    const uint32_t target = request->reply_to;
    if (target == NO_ENDPOINT) return;
    LinkEnd *link = target == COPIER_ENDPOINT ? &slice->copier
                    : is_sm(slice, target)
                        ? &slice->gpcs[slice->gpc_of_sm[target - sm_endpoint(&slice->map, 0)]]
                        : &slice->bridge_replies;
    Packet answer = answer_to(request);
    answer.is_coalesced = link != &slice->bridge_replies && coalesce(slice, request);
    outbox_push(&slice->replies, link, answer);
}

static void ask_dram(L2Slice *slice, PacketKind kind, uint32_t line, Fetch fetch, uint8_t kernel,
                     Asker asker) {
    Counters *counters = &slice->unit.counters[kernel];
    LinkEnd *channel =
        &slice->channels[channel_place(&slice->map, line).owner - slice->first_channel];
    *(kind == PACKET_READ ? &counters->dram_read_bytes : &counters->dram_write_bytes) +=
        sector_bytes(fetch.sectors);
    outbox_push(&slice->to_dram, channel,
                (Packet){.line = line,
                         .reply_to = (uint16_t)slice->number,
                         .tag = fetch.tag,
                         .kernel = kernel,
                         .kind = (uint8_t)kind,
                         .sectors = fetch.sectors,
                         .asker = asker.bits});
}

// The atomic that a read is for stays in the slice.
static void read_dram(L2Slice *slice, const Packet *request, Fetch fetch) {
    Asker asker = asker_of(request);
    asker.must_pass = false;
    ask_dram(slice, PACKET_READ, request->line, fetch, request->kernel, asker);
}

// The evicted line's dirty neighbours go with it and stay as clean lines, since they share a row.
static void write_back(L2Slice *slice, uint32_t evicted, uint8_t kernel) {
    const uint32_t first = evicted - evicted % slice->cleaned_lines;
    for (uint32_t line = first; line < first + slice->cleaned_lines; line++) {
        struct WayState *state = dirty_state_of(slice, line);
        if (!state) continue;
        const uint8_t partial = state->dirty & ~state->valid & ALL_SECTORS;
        if (partial && slice->fills_partial)
            ask_dram(slice, PACKET_READ, line, (Fetch){.sectors = partial}, kernel, (Asker){0});
        ask_dram(slice, PACKET_WRITE, line, (Fetch){.sectors = state->dirty}, kernel, (Asker){0});
        state->dirty = 0;
    }
}

ALWAYS_INLINE uint32_t claim_way(L2Slice *slice, CacheSet **set, const Packet *request) {
    const uint32_t line = request->line;
    uint32_t way = cache_find(*set, line);
    const bool is_new = way == NO_WAY;
    if (is_new) {
        way = cache_victim(&slice->cache, set, line);
        if ((*set)->ways[way].dirty) write_back(slice, (*set)->tags[way] - 1, request->kernel);
        cache_replace(*set, way, line);
    }
    cache_touch(&slice->cache, *set, way, is_new);
    return way;
}

static void invalidate_copy(L2Slice *slice, CacheSet *set, uint32_t way, uint32_t line) {
    const uint32_t keeper =
        slice_in_half(&slice->map, slice->number, !half_of_slice(&slice->map, slice->number));
    set->copied &= (uint16_t)~bit_at(way);
    outbox_push(&slice->replies, &slice->bridge_replies,
                (Packet){.line = line,
                         .target = slice_reply_endpoint(&slice->map, keeper),
                         .kind = PACKET_INVALIDATE});
}

static void drop_copy(CacheSet *set, uint32_t line, uint32_t sectors) {
    const uint32_t way = cache_find(set, line);
    if (way != NO_WAY) cache_invalidate(set, way, sectors);
}

// A sector that is written in parts is valid once they add up to its size. Until then, a read
// fetches it.
static void note_written(L2Slice *slice, CacheSet *set, uint32_t way, const Packet *write) {
    cache_validate(set, way, whole_sectors(write));
    uint8_t *bytes = written_bytes_of(slice, set) + (size_t)way * LINE_SECTORS;
    FOR_EACH_BIT (sector, write->partial & ~(uint32_t)set->ways[way].valid) {
        bytes[sector] = (uint8_t)((set->ways[way].dirty >> sector & 1 ? bytes[sector] : 0) +
                                  write->partial_bytes);
        if (bytes[sector] >= SECTOR_BYTES) cache_validate(set, way, 1U << sector);
    }
}

// A set with too many dirty lines cleans one, unless the DRAM is behind. Ways are taken in turn by
// a stream, so the next dirty one is about the oldest.
static void soil(L2Slice *slice, CacheSet *set, uint32_t way, const Packet *request) {
    const uint32_t others = set->ways[way].dirty ? 0 : cache_dirty_ways(set);
    cache_soil(set, way, request->sectors);
    if (count_bits(others) >= slice->most_dirty && !slice->to_dram.count)
        write_back(slice, set->tags[next_bit_from(others, way)] - 1, request->kernel);
}

static void serve_at_home(L2Slice *slice, CacheSet *set, const Packet *request) {
    const uint32_t way = claim_way(slice, &set, request);
    const bool from_sm = is_sm(slice, request->reply_to);
    if (request->kind == PACKET_WRITE) note_written(slice, set, way, request);
    if (request->kind != PACKET_READ) soil(slice, set, way, request);
    if (!from_sm &&
        (request->kind == PACKET_WRITE || (request->kind == PACKET_READ && !request->reads_home)))
        set->copied |= (uint16_t)bit_at(way);
    if (from_sm && request->kind != PACKET_READ && (set->copied & bit_at(way)))
        invalidate_copy(slice, set, way, request->line);
    if (request->kind == PACKET_WRITE) {
        reply(slice, request);
        return;
    }
    const uint32_t missing = request->sectors & ~set->ways[way].valid;
    if (from_sm && request->kind == PACKET_READ)
        slice->unit.counters[request->kernel].l2_near_hit_bytes +=
            sector_bytes(request->sectors & ~missing);
    if (!missing) {
        reply(slice, request);
        return;
    }
    const Fetch fetch = miss_wait(&slice->misses, set, way, request,
                                  slice->fetched_with[missing] & ~set->ways[way].valid);
    if (request->kind == PACKET_READ)
        slice->unit.counters[request->kernel].l2_miss_bytes +=
            sector_bytes(missing & fetch.sectors);
    if (fetch.sectors) read_dram(slice, request, fetch);
}

static void pass_to_far_half(L2Slice *slice, uint32_t home, const Packet *request, Fetch fetch) {
    slice->far_waiting++;
    if (!fetch.sectors) return;
    Packet onward = *request;
    onward.target = (uint16_t)home;
    onward.reply_to = slice_reply_endpoint(&slice->map, slice->number);
    onward.tag = fetch.tag;
    onward.sectors = fetch.sectors;
    if (request->kind != PACKET_PREFETCH)
        slice->unit.counters[request->kernel].l2_far_bytes += sector_bytes(fetch.sectors);
    outbox_push(&slice->to_far_half, &slice->bridge_requests, onward);
}

static void serve_from_copy(L2Slice *slice, CacheSet *set, uint32_t home, const Packet *request) {
    Fetch fetch;
    if (request->kind == PACKET_READ && !request->reads_home) {
        const uint32_t way = claim_way(slice, &set, request);
        const uint32_t missing = request->sectors & ~set->ways[way].valid;
        slice->unit.counters[request->kernel].l2_near_hit_bytes +=
            sector_bytes(request->sectors & ~missing);
        if (!missing) {
            reply(slice, request);
            return;
        }
        fetch = miss_wait(&slice->misses, set, way, request, missing);
    } else {
        if (request->kind == PACKET_WRITE) {
            const uint32_t way = claim_way(slice, &set, request);
            cache_validate(set, way, whole_sectors(request));
        } else if (request->kind != PACKET_READ) {
            drop_copy(set, request->line, request->sectors);
        }
        fetch = miss_wait(&slice->misses, NULL, 0, request, request->sectors);
    }
    pass_to_far_half(slice, home, request, fetch);
}

// The host's lines are not cached.
static void pass_to_host(L2Slice *slice, Packet request) {
    if (request.kind == PACKET_READ)
        slice->unit.counters[request.kernel].l2_miss_bytes += sector_bytes(request.sectors);

    request.tag = miss_wait(&slice->misses, NULL, 0, &request, request.sectors).tag;
    request.target = request.reply_to = (uint16_t)slice->number;
    // A managed page's home is still this slice, which has performed it.
    if (request.line < FIRST_HOST_LINE) request.asker = asker_of(&request).bits;
    outbox_push(&slice->to_dram, &slice->host, request);
}

static void count_request(Counters *counters, const Packet *request) {
    uint64_t *bytes = request->kind == PACKET_READ    ? &counters->l2_read_bytes
                      : request->kind == PACKET_WRITE ? &counters->l2_write_bytes
                                                      : &counters->l2_atomic_bytes;
    *bytes += sector_bytes(request->sectors);
}

static void serve(L2Slice *slice, CacheSet *set, uint32_t home, const Packet *request) {
    if (home == slice->number)
        serve_at_home(slice, set, request);
    else
        serve_from_copy(slice, set, home, request);
}

static void serve_uncached(L2Slice *slice, uint32_t home, const Packet *request) {
    const Fetch fetch = miss_wait(&slice->misses, NULL, 0, request, request->sectors);
    if (home != slice->number) {
        pass_to_far_half(slice, home, request, fetch);
        return;
    }
    slice->unit.counters[request->kernel].l2_miss_bytes += sector_bytes(fetch.sectors);
    read_dram(slice, request, fetch);
}

// The SM hears once the data is here, and the other half gets it for its copy.
static void serve_prefetch(L2Slice *slice, CacheSet *set, uint32_t home, Packet request) {
    const bool at_home = home == slice->number;
    const uint32_t way = claim_way(slice, &set, &request),
                   missing = request.sectors & ~set->ways[way].valid;
    if (!is_sm(slice, request.reply_to)) {
        set->copied |= (uint16_t)bit_at(way);
        request.kind = PACKET_READ;
    }
    if (!missing) {
        reply(slice, &request);
        return;
    }
    const Fetch fetch =
        miss_wait(&slice->misses, set, way, &request,
                  at_home ? slice->fetched_with[missing] & ~set->ways[way].valid : missing);
    if (!at_home) {
        pass_to_far_half(slice, home, &request, fetch);
    } else if (fetch.sectors) {
        slice->unit.counters[request.kernel].l2_prefetch_bytes += sector_bytes(fetch.sectors);
        read_dram(slice, &request, fetch);
    }
}

// A prefetch that fetches nothing is there for its priority, which the line's home must see.
static void serve_advice(L2Slice *slice, CacheSet *set, uint32_t home, const Packet *request) {
    const uint32_t way = cache_find(set, request->line);
    if (way != NO_WAY && l2_priority(request->hints) == GSIM_DISCARD)
        set->ways[way] = (struct WayState){0};
    if (home == slice->number)
        reply(slice, request);
    else
        pass_to_far_half(slice, home, request,
                         miss_wait(&slice->misses, NULL, 0, request, request->sectors));
}

uint32_t gs_slice_fetch_ahead(L2Slice *slice, const Packet *request, Cycle now) {
    const Place home = home_place(&slice->map, request->line);
    CacheSet *set = set_of(slice, home, request->line);
    const uint32_t wanted =
        miss_unasked(&slice->misses, set, request->line, slice->fetched_with[request->sectors]);
    if (home.owner != slice->number || !wanted || !has_room(slice, true)) return 0;
    if (slice->cache.hooks)
        gs_cache_begin(&slice->cache, set, request, GSIM_NONE, GSIM_PREFETCH, now);
    const uint32_t way = claim_way(slice, &set, request);
    const Fetch fetch = miss_wait(&slice->misses, set, way, request, wanted);
    slice->unit.counters[request->kernel].l2_prefetch_bytes += sector_bytes(fetch.sectors);
    read_dram(slice, request, fetch);
    return wanted;
}

void gs_slice_prefetch_line(L2Slice *slice, const Packet *request, Cycle now) {
    const uint32_t sectors = gs_slice_fetch_ahead(slice, request, now);
    if (sectors) gs_cache_end_prefetch(&slice->cache, sectors);
}

static void serve_any_kind(L2Slice *slice, CacheSet *set, uint32_t home, const Packet *request) {
    if (request->kind == PACKET_PREFETCH && fetch_size(request->hints))
        serve_prefetch(slice, set, home, *request);
    else if (request->kind == PACKET_PREFETCH)
        serve_advice(slice, set, home, request);
    else if (gs_cache_is_bypassed(&slice->cache, set, request))
        serve_uncached(slice, home, request);
    else
        serve(slice, set, home, request);
}

static __attribute__((noinline)) void
serve_with_hooks(L2Slice *slice, Place home, const Packet *request, Cycle now, Worker *worker) {
    CacheSet *set = set_of(slice, home, request->line);
    if (!slice->cache.hooks) {
        serve_any_kind(slice, set, home.owner, request);
        return;
    }
    const uint32_t sm = is_sm(slice, request->reply_to) && request->reply_to != COPIER_ENDPOINT
                            ? (uint32_t)request->reply_to - sm_endpoint(&slice->map, 0)
                            : GSIM_NONE;
    const gsim_access *access =
        gs_cache_begin(&slice->cache, set, request, sm, access_kind(request), now);
    if (worker->observed & GSIM_L2_ACCESS)
        gs_observe(worker, &slice->unit, now,
                   &(gsim_event){GSIM_L2_ACCESS, slice->number, .kernel = request->kernel,
                                 .access = *access});
    serve_any_kind(slice, set, home.owner, request);
    gs_cache_end(&slice->cache);
    if (request->kind != PACKET_READ || home.owner != slice->number) return;
    Packet ahead[GSIM_MAX_PREFETCHES];
    const uint32_t count = gs_ask_prefetches(&slice->cache, ahead);
    for (uint32_t i = 0; i < count; i++) gs_slice_prefetch_line(slice, &ahead[i], now);
}

static void serve_remote_page(L2Slice *slice, uint32_t home, const Packet *request) {
    if (request->kind == PACKET_PREFETCH)
        reply(slice, request);
    else if (home == slice->number)
        pass_to_host(slice, *request);
    else
        pass_to_far_half(slice, home, request,
                         miss_wait(&slice->misses, NULL, 0, request, request->sectors));
}

void gs_slice_serve(L2Slice *slice, Place home, const Packet *request, Cycle now, Worker *worker) {
    if (is_sm(slice, request->reply_to) && request->kind != PACKET_PREFETCH)
        count_request(&slice->unit.counters[request->kernel], request);
    if (home_access_of(request) && home.owner == slice->number && request->line < FIRST_HOST_LINE)
        gs_access_perform(request->access, request->line, slice->view);
    if (request->line >= FIRST_HOST_LINE)
        pass_to_host(slice, *request);
    else if (l2_priority(request->hints) == IN_HOST_MEMORY)
        serve_remote_page(slice, home.owner, request);
    else if (request->hints || slice->keeps_lines || slice->cache.hooks)
        serve_with_hooks(slice, home, request, now, worker);
    else
        serve(slice, set_of(slice, home, request->line), home.owner, request);
}

bool gs_slice_take_in(L2Slice *slice, const Packet *answer, Cycle now) {
    if (answer->kind == PACKET_INVALIDATE) {
        drop_copy(set_of(slice, home_place(&slice->map, answer->line), answer->line), answer->line,
                  ALL_SECTORS);
        return false;
    }
    if (!answer->tag) return false; // a fill that nothing waits for
    const bool from_far_half = answer->target == slice_reply_endpoint(&slice->map, slice->number);
    miss_fill(&slice->misses, &slice->cache, answer, now);
    for (const Packet *request; (request = miss_release(&slice->misses, answer->tag));) {
        slice->far_waiting -= from_far_half;
        reply(slice, request);
    }
    return true;
}

void gs_slice_note_copy(L2Slice *slice, uint32_t line, Place home, CopyNote note) {
    Cache *cache = &slice->cache;
    CacheSet *set = set_of(slice, home, line);
    if (home.owner != slice->number) {
        drop_copy(set, line, ALL_SECTORS);
        return;
    }
    if (cache->hooks)
        gs_cache_begin_in_pause(
            cache, set, &(Packet){.line = line, .kernel = note.slot, .sectors = ALL_SECTORS},
            GSIM_HOST_COPY);
    const uint32_t found = cache_find(set, line),
                   way = found == NO_WAY ? cache_victim(cache, &set, line) : found;
    if (found == NO_WAY && note.slot >= KERNEL_SLOTS)
        slice->unit.counters[note.slot].dram_write_bytes += sector_bytes(set->ways[way].dirty);
    if (found == NO_WAY) cache_replace(set, way, line);
    cache_touch(cache, set, way, found == NO_WAY);
    set->ways[way] = (struct WayState){ALL_SECTORS, note.is_dirty ? ALL_SECTORS : 0};
}
