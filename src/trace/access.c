#include "trace/access.h"

#include "base/bits.h"

#include <stdlib.h>

enum { TABLE_BUCKETS = 2 * MAX_PATTERNS, OBSERVATION_BUCKETS = 4096, SITE_BUCKETS = 1024 };
// What each field counts for in the first number of a lanes record.
enum { WIDTH_STEP = 8, AT_HOME_STEP = 64, HINTS_STEP = 128 };

struct PatternTable {
    PatternStore *store;
    const Lanes *patterns;
    uint32_t count;
    uint16_t buckets[TABLE_BUCKETS]; // a pattern's index plus one
    // A layout becomes a pattern when it is seen again, so that scattered ones do not fill the
    // table.
    uint32_t observations[OBSERVATION_BUCKETS];
    uint16_t expected[SITE_BUCKETS][2]; // the last two patterns of an operation, each plus one
};

bool gs_pattern_store_init(PatternStore *store, uint32_t capacity) {
    *store = (PatternStore){malloc(capacity * sizeof(Lanes)),
                            malloc(capacity * sizeof *store->memos), .capacity = capacity};
    return store->items && store->memos;
}

void gs_pattern_store_free(PatternStore *store) {
    free(store->items);
    free(store->memos);
}

PatternTable *gs_patterns_create(PatternStore *store) {
    PatternTable *table = calloc(1, sizeof *table);
    if (table) table->store = store, table->patterns = store->items;
    return table;
}

static void write_lanes(const Lanes *lanes, Bytes *out) {
    uint64_t used_bits = 0;
    for (uint32_t i = 0; i < lanes->count; i++) used_bits |= lanes->offsets[i];
    const uint32_t shift = used_bits ? lowest_bit(used_bits) : 0;
    const uint32_t size = used_bits ? (highest_bit(used_bits) - shift) / 8 + 1 : 0;
    put_varint(out, lanes->space + WIDTH_STEP * lowest_bit(lanes->width) +
                        AT_HOME_STEP * (uint32_t)lanes->at_home +
                        HINTS_STEP * (uint32_t)lanes->hints);
    put_u32(out, lanes->mask);
    put_varint(out, shift);
    put_varint(out, size);
    if (!bytes_reserve(out, sizeof lanes->offsets)) return;
    for (uint32_t i = 0; i < lanes->count; i++, out->size += size) {
        const uint64_t packed = lanes->offsets[i] >> shift;
        memcpy(out->data + out->size, &packed, sizeof packed);
    }
}

void gs_lanes_read(ByteReader *in, Lanes *lanes) {
    const uint32_t form = get_below(in, 256 * HINTS_STEP);
    lanes->space = (uint8_t)(form % WIDTH_STEP);
    lanes->width = (uint8_t)(1U << (form % AT_HOME_STEP / WIDTH_STEP));
    lanes->at_home = form & AT_HOME_STEP;
    lanes->hints = (uint8_t)(form / HINTS_STEP);
    lanes->mask = get_u32(in);
    lanes->count = (uint8_t)count_bits(lanes->mask);
    const uint32_t shift = get_below(in, 64);
    const size_t size = get_below(in, sizeof(uint64_t) + 1);
    const ByteReader packed = get_span(in, size * lanes->count);
    if (lanes->mask == 0 || lanes->space >= SPACE_COUNT || lanes->width > WIDEST_ACCESS ||
        (lanes->at_home && lanes->space != SPACE_GLOBAL))
        reader_fail(in);
    if (in->failed) return;
    uint8_t padded[sizeof lanes->offsets + sizeof(uint64_t)];
    memcpy(padded, packed.at, bytes_left(&packed));
    memset(padded + bytes_left(&packed), 0, sizeof(uint64_t));
    const uint64_t kept = low_bits(8 * size);
    for (uint32_t i = 0; i < lanes->count; i++) {
        uint64_t word;
        memcpy(&word, padded + i * size, sizeof word);
        lanes->offsets[i] = (word & kept) << shift;
    }
}

void gs_patterns_write(const PatternStore *store, Bytes *out) {
    const uint32_t count = min_u32(store->count, store->capacity);
    put_varint(out, count);
    for (uint32_t i = 0; i < count; i++) write_lanes(&store->items[i], out);
}

Patterns gs_patterns_read(Arena *arena, ByteReader *in) {
    const uint32_t count = get_below(in, MAX_PATTERNS + 1);
    Lanes *items = NEW(arena, Lanes, count);
    for (uint32_t i = 0; i < count; i++) gs_lanes_read(in, &items[i]);
    return (Patterns){items, count, NEW(arena, _Atomic(uint64_t), count)};
}

static uint64_t split_base(const Addresses *addresses, Lanes *lanes) {
    uint32_t count = 0;
    uint64_t base = UINT64_MAX;
    FOR_EACH_BIT (lane, addresses->mask) {
        lanes->offsets[count++] = addresses->of_lane[lane];
        base = min_u64(base, addresses->of_lane[lane]);
    }
    base &= ~UINT64_C(3);
    for (uint32_t i = 0; i < count; i++) lanes->offsets[i] -= base;
    lanes->mask = addresses->mask;
    lanes->space = addresses->space;
    lanes->width = addresses->width;
    lanes->hints = addresses->hints;
    lanes->at_home = addresses->at_home;
    lanes->count = (uint8_t)count;
    return base;
}

static uint32_t hash_lanes(const Lanes *lanes) {
    uint64_t sum = 0, weighted = lanes->mask + ((uint64_t)lanes->space << 32) +
                                 ((uint64_t)lanes->width << 40);
    for (uint32_t i = 0; i < lanes->count; i++) {
        sum += lanes->offsets[i] * (lanes->offsets[i] + 0x9E3779B97F4A7C15U);
        weighted = 3 * weighted + sum;
    }
    return hash_u32((uint32_t)(weighted >> 32) + hash_u32((uint32_t)weighted));
}

static bool same_lanes(const Lanes *a, const Lanes *b) {
    return a->mask == b->mask && a->space == b->space && a->width == b->width &&
           a->hints == b->hints && a->at_home == b->at_home &&
           memcmp(a->offsets, b->offsets, a->count * sizeof a->offsets[0]) == 0;
}

static uint32_t find_or_admit(PatternTable *table, const Lanes *lanes) {
    const uint32_t hash = hash_lanes(lanes);
    uint32_t bucket = scale_to(hash, TABLE_BUCKETS);
    for (; table->buckets[bucket]; bucket = (bucket + 1) % TABLE_BUCKETS)
        if (same_lanes(&table->patterns[table->buckets[bucket] - 1], lanes))
            return table->buckets[bucket] - 1U;
    PatternStore *store = table->store;
    uint32_t *observation = &table->observations[scale_to(hash, OBSERVATION_BUCKETS)];
    if (*observation != hash || table->count == MAX_PATTERNS || store->count >= store->capacity) {
        *observation = hash;
        return NO_PATTERN;
    }
    const uint32_t number = store->count++;
    if (number >= store->capacity) return NO_PATTERN;
    store->items[number] = *lanes;
    atomic_init(&store->memos[number], 0);
    table->count++;
    table->buckets[bucket] = (uint16_t)(number + 1);
    return number;
}

static bool follows(const Addresses *addresses, const Lanes *pattern, uint64_t *base) {
    if (pattern->mask != addresses->mask || pattern->space != addresses->space ||
        pattern->width != addresses->width || pattern->hints != addresses->hints ||
        pattern->at_home != addresses->at_home)
        return false;
    const uint64_t start = *base =
        addresses->of_lane[lowest_bit(addresses->mask)] - pattern->offsets[0];
    uint64_t differences = start % 4;
    uint32_t i = 0;
    if (addresses->mask == UINT32_MAX)
        for (; i < WARP_LANES; i++)
            differences |= addresses->of_lane[i] - pattern->offsets[i] - start;
    else
        FOR_EACH_BIT (lane, addresses->mask)
            differences |= addresses->of_lane[lane] - pattern->offsets[i++] - start;
    return !differences;
}

static uint32_t expected_pattern(const PatternTable *table, const uint16_t *expected,
                                 const Addresses *addresses, uint64_t *base) {
    for (int i = 0; i < 2; i++)
        if (expected[i] && follows(addresses, &table->patterns[expected[i] - 1], base))
            return expected[i] - 1U;
    return NO_PATTERN;
}

void gs_access_write(PatternTable *table, BaseHistory *history, uint32_t site,
                     const Addresses *addresses, Bytes *out) {
    if (addresses->mask == 0) {
        put_varint(out, CODE_NO_LANES);
        return;
    }
    uint16_t *expected = table->expected[site % SITE_BUCKETS];
    uint64_t base = 0;
    uint32_t pattern = expected_pattern(table, expected, addresses, &base);
    Lanes lanes;
    if (pattern == NO_PATTERN) {
        base = split_base(addresses, &lanes);
        pattern = find_or_admit(table, &lanes);
        expected[1] = expected[0];
        expected[0] = (uint16_t)(pattern + 1);
    }
    put_varint(out, pattern == NO_PATTERN ? CODE_OWN_LANES : CODE_FIRST_PATTERN + pattern);
    if (pattern == NO_PATTERN) write_lanes(&lanes, out);
    put_delta(out, (uint64_t)((int64_t)(base - history->of_space[addresses->space]) / 4));
    history->of_space[addresses->space] = base;
}
