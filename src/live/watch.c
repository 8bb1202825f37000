#include "live/watch.h"

#include <stdlib.h>

typedef enum LockState { NOT_A_LOCK, LOCK_FREE, LOCK_HELD, LOCK_BROKEN } LockState;

typedef struct Watched {
    uint64_t key; // 0 for an empty place
    uint32_t writes;
    uint32_t write_handoff, lock_handoff; // NOT_FOUND until needed
    LockState lock;
} Watched;

static Watched *place_of(const Watch *watch, uint64_t key) {
    // Neighbouring words stay neighbours, since a warp's lanes come one after another.
    uint32_t place =
        (scale_to(hash_u32((uint32_t)key / 32 + hash_u32((uint32_t)(key >> 32))), watch->size) +
         (uint32_t)key / 4 % 8) %
        watch->size;
    while (watch->table[place].key && watch->table[place].key != key)
        place = (place + 1) % watch->size;
    return &watch->table[place];
}

static void grow(Watch *watch) {
    Watch grown = {.size = max_u32(256, 2 * watch->size)};
    grown.table = calloc(grown.size, sizeof *grown.table);
    watch->in_use.failed |= !grown.table;
    if (!grown.table) return;
    for (uint32_t i = 0; i < watch->size; i++)
        if (watch->table[i].key) *place_of(&grown, watch->table[i].key) = watch->table[i];
    free(watch->table);
    watch->table = grown.table;
    watch->size = grown.size;
}

// Each address may need two handoffs. Those past the limit are not watched, so nothing waits for
// them.
static Watched *find(Watch *watch, uint64_t key, bool admits) {
    admits &= watch->count < MAX_HANDOFFS / 2;
    if (admits && 2 * watch->count >= watch->size) grow(watch);
    if (!watch->size || watch->in_use.failed) return NULL;
    Watched *watched = place_of(watch, key);
    if (!watched->key && admits) {
        *watched = (Watched){key, .write_handoff = NOT_FOUND, .lock_handoff = NOT_FOUND};
        watch->count++;
    }
    return watched->key ? watched : NULL;
}

static uint32_t handoff_number(Watch *watch, uint32_t *handoff) {
    if (*handoff == NOT_FOUND) {
        *handoff = (uint32_t)watch->in_use.size;
        put_varint(&watch->in_use, 0);
    }
    return *handoff;
}

// Lanes on one address count as one access.
static uint32_t distinct_keys(const Addresses *addresses, uint32_t lanes, uint32_t block,
                              uint64_t *keys) {
    const uint64_t owner =
        addresses->space == SPACE_SHARED ? bit_at(63) | (uint64_t)block << 31 : bit_at(62);
    uint32_t count = 0;
    if (addresses->space != SPACE_SHARED && addresses->space != SPACE_GLOBAL) return 0;
    FOR_EACH_BIT (lane, lanes & addresses->mask) {
        uint32_t known = 0;
        keys[count] = owner | addresses->of_lane[lane];
        while (keys[known] != keys[count]) known++;
        count += known == count;
    }
    return count;
}

void gs_watch_poll(Watch *watch, const Instruction *instruction, const Addresses *addresses,
                   uint32_t changed, uint32_t block, HandoffUses *waits) {
    const bool locks = instruction->poll == POLL_LOCK;
    uint64_t keys[WARP_LANES];
    const uint32_t count = distinct_keys(addresses, locks ? changed : UINT32_MAX, block, keys);
    waits->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Watched *watched = find(watch, keys[i], true);
        if (watched && locks) {
            watched->lock = watched->lock == LOCK_HELD || watched->lock == LOCK_BROKEN ? LOCK_BROKEN
                                                                                       : LOCK_HELD;
            waits->items[waits->count++] =
                (HandoffUse){handoff_number(watch, &watched->lock_handoff), WAIT_FOR_LOCK};
        } else if (watched && watched->writes && watched->lock == NOT_A_LOCK) {
            waits->items[waits->count++] = (HandoffUse){watched->write_handoff, watched->writes};
            watch->in_use.data[watched->write_handoff] = 1;
        }
    }
}

// An ordinary store counts only once someone has polled its address, which keeps the table small.
void gs_watch_write(Watch *watch, const Instruction *instruction, const Addresses *addresses,
                    uint32_t block, HandoffUses *signals) {
    uint64_t keys[WARP_LANES];
    const uint32_t count = distinct_keys(addresses, UINT32_MAX, block, keys);
    signals->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Watched *watched = find(watch, keys[i], acts_in_time(instruction));
        if (watched && watched->lock == LOCK_HELD) {
            watched->lock = LOCK_FREE;
            signals->items[signals->count++] = (HandoffUse){.handoff = watched->lock_handoff};
        } else if (watched && watched->lock == NOT_A_LOCK) {
            watched->writes++;
            signals->items[signals->count++] =
                (HandoffUse){.handoff = handoff_number(watch, &watched->write_handoff)};
        }
    }
}

// Only what was taken and given back in turn, to the end, was a lock.
void gs_watch_finish(Watch *watch) {
    for (uint32_t i = 0; i < watch->size && !watch->in_use.failed; i++)
        if (watch->table[i].lock == LOCK_FREE) watch->in_use.data[watch->table[i].lock_handoff] = 1;
}

void gs_watch_free(Watch *watch) {
    free(watch->table);
    gs_bytes_free(&watch->in_use);
}
