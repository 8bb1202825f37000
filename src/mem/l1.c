// The L1's lookups, its write-combining, and what hints change of both.
#include "mem/l1.h"

#include "mem/marks.h"

void gs_l1_init(L1 *l1, const Config *config, const L1Spec *spec, Arena *arena) {
    *l1 = (L1){
        .cache = gs_cache_of(
            &(CacheSpec){config->l1_size / LINE_BYTES / config->l1_ways, config->l1_ways,
                         spec->home, config->l1_replacement, config->l1_prefetcher, spec->site,
                         gs_engine_options(spec->home.plugins->engine)->observed & GSIM_L1_ACCESS,
                         .is_l1 = true}),
        .misses = miss_table_of(config->l1_misses, arena),
        .outbox = outbox_of(config->l1_miss_queue, config->l1_store_width, arena),
        .map = *spec->map,
        .tlb = tlb_of(config->tlb_sm_entries, MOST_TLB_WAYS, config->tlb_page_size / LINE_BYTES,
                      arena),
        .tlb_miss_latency = (uint32_t)config->tlb_miss_latency,
        .fill_width = config->l1_fill_width,
        .miss_limit = (uint32_t)config->l1_misses,
        .queue_limit = (uint32_t)config->l1_miss_queue,
        .fetch_limit = (uint32_t)config->l1_fetch_limit,
        .half = spec->half,
        .endpoint = sm_endpoint(spec->map, spec->home.number),
        .counters = spec->home.counters,
        .held = {.capacity = (uint32_t)config->l1_held_stores,
                 .places = config->l1_held_stores > MAX_HELD_STORES / 2 ? MAX_HELD_STORES
                                                                        : MAX_HELD_STORES / 2,
                 .cycles = (uint32_t)config->l1_hold_time},
    };
}

void gs_l1_reset(L1 *l1, uint64_t sets) {
    l1->cache.set_count = divisor_of(sets);
    gs_cache_empty(&l1->cache);
}

static inline void send_down(L1 *l1, Packet request, Cycle now) {
    if (request.line < FIRST_LOCAL_LINE && !tlb_look_up(&l1->tlb, request.line)) {
        l1->counters[request.kernel].sm_tlb_misses++;
        // Behind other requests, it is translated while it waits.
        if (!l1->outbox.count)
            l1->outbox.free_at = max_u64(l1->outbox.free_at, now + l1->tlb_miss_latency);
    }
    request.target =
        (uint16_t)slice_in_half(&l1->map, home_place(&l1->map, request.line).owner, l1->half);
    request.reply_to = l1->endpoint;
    outbox_push(&l1->outbox, &l1->requests, request);
}

static void fetch(L1 *l1, Packet request, Fetch needed, Cycle now) {
    request.tag = needed.tag;
    request.sectors = needed.sectors;
    l1->fetching += sector_bytes(needed.sectors);
    if (needed.sectors) send_down(l1, request, now);
}

// A read that does not count as a use leaves the order of eviction as it is.
ALWAYS_INLINE L1Outcome read_cached(L1 *l1, const Packet *request, bool is_use, Cycle now) {
    CacheSet *set = l1_set(l1, request->line);
    uint32_t way = cache_find(set, request->line);
    const uint32_t missing =
        way == NO_WAY ? request->sectors : request->sectors & ~set->ways[way].valid;
    if (missing && !l1_can_miss(l1)) return L1_REFUSED;
    if (is_use) way = cache_claim_clean(&l1->cache, &set, way, request->line);
    l1->counters[request->kernel].l1_read_sectors += count_sectors(request->sectors);
    l1->counters[request->kernel].l1_hit_sectors += count_sectors(request->sectors & ~missing);
    if (!missing) return L1_HIT;
    const Fetch needed = miss_wait(&l1->misses, set, way, request, missing);
    l1->counters[request->kernel].l1_merged_sectors += count_sectors(missing & ~needed.sectors);
    fetch(l1, *request, needed, now);
    return L1_PENDING;
}

uint32_t gs_l1_prefetch(L1 *l1, const Packet *request, Cycle now) {
    CacheSet *set = l1_set(l1, request->line);
    const uint32_t wanted = miss_unasked(&l1->misses, set, request->line, request->sectors);
    if (!wanted || !l1_can_miss(l1)) return 0;
    const uint32_t way =
        cache_claim_clean(&l1->cache, &set, cache_find(set, request->line), request->line);
    l1->counters[request->kernel].l1_prefetch_sectors += count_sectors(wanted);
    fetch(l1, *request, miss_wait(&l1->misses, set, way, request, wanted), now);
    return wanted;
}

static void note_write(L1 *l1, const Packet *request, L1Use use) {
    CacheSet *set = l1_set(l1, request->line);
    uint32_t way = cache_find(set, request->line);
    if (way != NO_WAY && use != L1_UNSEEN && request->kind == PACKET_WRITE)
        l1->counters[request->kernel].l1_write_hit_sectors +=
            count_sectors(request->sectors & set->ways[way].valid);
    if (use == L1_CACHE) way = cache_claim_clean(&l1->cache, &set, way, request->line);
    if (way == NO_WAY) return;
    // An atomic's result exists only at the L2.
    if (request->kind != PACKET_WRITE)
        cache_invalidate(set, way, request->sectors);
    else
        cache_validate(set, way, use == L1_CACHE ? request->sectors : whole_sectors(request));
}

static void send_oldest_store(L1 *l1, Cycle now) {
    HeldStores *held = &l1->held;
    send_down(l1, held->stores[held->first], now);
    held->lines[held->first] = 0;

    held->first = --held->count ? (held->first + 1) & (held->places - 1) : 0;
}

void gs_l1_release_store(L1 *l1, Cycle now) {
    if (l1->held.due[l1->held.first] <= now && l1_can_send(l1)) send_oldest_store(l1, now);
}

// The place of the one that it can join, or MAX_HELD_STORES.
static uint32_t earlier_store(const HeldStores *held, const Packet *store) {
    for (uint32_t first = 0; held->count && first < held->places; first += 16)
        FOR_EACH_BIT (i, words_equal_to(held->lines + first, store->line + 1))
            if (held->stores[first + i].tag == store->tag &&
                held->stores[first + i].kernel == store->kernel)
                return first + (uint32_t)i;
    return MAX_HELD_STORES;
}

static L1Outcome hold_store(L1 *l1, const Packet *store, Cycle now) {
    HeldStores *held = &l1->held;
    const uint32_t joined = earlier_store(held, store);
    if (joined != MAX_HELD_STORES) {
        Packet *earlier = &held->stores[joined];
        uint32_t whole = whole_sectors(earlier) | whole_sectors(store);
        if (earlier->partial & store->partial) earlier->partial_bytes += store->partial_bytes;
        if (earlier->partial_bytes >= SECTOR_BYTES) {
            whole |= earlier->partial & store->partial;
            earlier->partial_bytes = store->partial_bytes;
        }
        earlier->sectors |= store->sectors;
        earlier->partial = (uint8_t)(earlier->sectors & ~whole);
        return L1_HIT;
    }
    if (held->count == held->capacity && !l1_can_send(l1)) return L1_REFUSED;
    if (held->count == held->capacity) send_oldest_store(l1, now);
    const uint32_t place = (held->first + held->count++) & (held->places - 1);
    held->lines[place] = store->line + 1;
    held->due[place] = now + held->cycles;
    held->stores[place] = *store;
    return L1_PENDING;
}

ALWAYS_INLINE L1Outcome access_line(L1 *l1, const Packet *request, L1Use use, Cycle now) {
    if (request->kind == PACKET_READ && use == L1_CACHE) return read_cached(l1, request, true, now);
    if (request->kind == PACKET_WRITE && request->partial && l1->held.capacity &&
        (use == L1_CACHE || use == L1_BYPASS)) {
        const L1Outcome outcome = hold_store(l1, request, now);
        if (outcome != L1_REFUSED) note_write(l1, request, use);
        return outcome;
    }

    if (returns_data(request) ? !l1_can_miss(l1) : !l1_can_send(l1)) return L1_REFUSED;
    if (request->kind != PACKET_READ)
        note_write(l1, request, use);
    else if (use != L1_UNSEEN)
        l1->counters[request->kernel].l1_read_sectors += count_sectors(request->sectors);
    if (returns_data(request))
        fetch(l1, *request, miss_wait(&l1->misses, NULL, 0, request, request->sectors), now);
    else
        send_down(l1, *request, now);
    return L1_PENDING;
}

static L1Outcome prefetch_line(L1 *l1, Packet request, Cycle now) {
    const bool is_for_l1 = l1_priority(request.hints);
    if (request.line >= FIRST_HOST_LINE && !is_for_l1) return L1_HIT; // the L2 would not keep it
    if (is_for_l1 ? !l1_can_miss(l1) : !l1_can_send(l1)) return L1_REFUSED;
    if (is_for_l1) {
        request.kind = PACKET_READ;
        return gs_l1_prefetch(l1, &request, now) ? L1_PENDING : L1_HIT;
    }
    send_down(l1, request, now);
    return L1_PENDING;
}

static __attribute__((noinline)) L1Outcome access_hinted(L1 *l1, const Packet *request, L1Use use,
                                                         Cycle now) {
    if (request->kind == PACKET_PREFETCH) return prefetch_line(l1, *request, now);
    CacheSet *set = l1_set(l1, request->line);
    const gsim_priority priority = l1_priority(request->hints);
    const bool is_cached_read = request->kind == PACKET_READ && use == L1_CACHE;
    if (is_cached_read && (priority == GSIM_EVICT_UNCHANGED || priority == GSIM_NO_ALLOCATE) &&
        cache_find(set, request->line) != NO_WAY)
        return read_cached(l1, request, false, now);
    const L1Outcome outcome = access_line(
        l1, request, priority == GSIM_NO_ALLOCATE && use == L1_CACHE ? L1_BYPASS : use, now);
    set = l1_set(l1, request->line);
    const uint32_t way = cache_find(set, request->line);
    if (outcome != L1_REFUSED && way != NO_WAY) gs_mark_way(set, way, priority, l1->cache.ways);
    return outcome;
}

L1Outcome gs_l1_access(L1 *l1, const Packet *request, L1Use use, Cycle now) {
    return request->hints ? access_hinted(l1, request, use, now)
                          : access_line(l1, request, use, now);
}
