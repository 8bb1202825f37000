// What a slice does beyond the ordinary for a request with hints: priorities, the set-aside for
// persisting lines, and fetching more than was asked for.
#include "mem/l2_lines.h"
#include "mem/marks.h"

// The sets share the set-aside out as evenly as whole ways allow. One way is always left.
static uint32_t most_kept(const L2Slice *slice, const CacheSet *set, const Packet *request) {
    const uint64_t lines = slice->set_asides[request->kernel].lines,
                   sets = cache_set_count(&slice->cache),
                   number = (uint64_t)(set - slice->cache.sets);
    const uint64_t set_aside = lines * (number + 1) / sets - lines * number / sets;
    const bool is_last = l2_priority(request->hints) == GSIM_EVICT_LAST;
    return (uint32_t)min_u64(max_u64(set_aside, is_last ? slice->evict_last_ways : 0),
                             slice->cache.ways - 1U);
}

// Only a line's home keeps it, so that copies do not use up the set-aside.
static void mark_line(L2Slice *slice, const Packet *request) {
    const Place home = home_place(&slice->map, request->line);
    CacheSet *set = set_of(slice, home, request->line);
    const uint32_t way = cache_find(set, request->line);
    const gsim_priority priority = l2_priority(request->hints);
    if (way == NO_WAY || !priority) return;
    const bool at_home = home.owner == slice->number;
    gs_mark_way(set, way, priority, at_home ? most_kept(slice, set, request) : 0);
    if (!at_home)
        set->kept_at_home = (uint16_t)((set->kept_at_home & ~bit_at(way)) |
                                       (keeps_line(priority) ? bit_at(way) : 0));
    slice->keeps_lines |= keeps_line(priority);
}

// A hit in a copy would hide a change of priority from the line's home.
static void drop_outdated_copy(CacheSet *set, const Packet *request) {
    const uint32_t way = cache_find(set, request->line);
    const gsim_priority priority = l2_priority(request->hints);
    if (way != NO_WAY && priority && keeps_line(priority) != (set->kept_at_home >> way & 1))
        cache_invalidate(set, way, request->sectors);
}

static void fetch_around(L2Slice *slice, const Packet *missed, Cycle now) {
    const FetchSize size = fetch_size(missed->hints);
    const uint8_t halves = (missed->sectors & 3 ? 3 : 0) | (missed->sectors & 12 ? 12 : 0);
    Packet request = {.line = missed->line,
                      .reply_to = NO_ENDPOINT,
                      .kernel = missed->kernel,
                      .kind = PACKET_READ,
                      .sectors = size == FETCH_64 ? halves : ALL_SECTORS,
                      .hints = missed->hints};
    gs_slice_fetch_ahead(slice, &request, now);
    request.line ^= 1;
    if (size == FETCH_256 && gs_slice_fetch_ahead(slice, &request, now)) mark_line(slice, &request);
}

static void catch_up_with_resets(L2Slice *slice, uint32_t resets) {
    if (resets <= slice->resets) return;
    slice->resets = resets;
    if (slice->keeps_lines) gs_unmark_kept(&slice->cache);
    slice->keeps_lines = false;
}

void gs_slice_serve_hinted(L2Slice *slice, Place home, const Packet *request, Cycle now,
                           Worker *worker) {
    CacheSet *set = set_of(slice, home, request->line);
    const bool at_home = home.owner == slice->number;
    // The other slots are those of copies, which have no hints.
    if (request->kernel < KERNEL_SLOTS)
        catch_up_with_resets(slice, slice->set_asides[request->kernel].resets);
    if (!at_home) drop_outdated_copy(set, request);
    const bool fetches_more = at_home && request->kind == PACKET_READ &&
                              fetch_size(request->hints) &&
                              miss_unasked(&slice->misses, set, request->line, request->sectors);
    gs_slice_serve(slice, home, request, now, worker);
    if (fetches_more) fetch_around(slice, request, now);
    mark_line(slice, request);
}
