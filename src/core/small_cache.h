// An SM's cache of instructions or of constants. It is direct-mapped, and the cache behind it,
// which a GPC shares, is taken to hold everything.
#pragma once

#include "base/arena.h"
#include "sched/unit.h"

typedef struct SmallLine {
    uint64_t tag;
    Cycle ready_at;
} SmallLine;

typedef struct SmallCache {
    SmallLine *lines;
    Divisor count;
} SmallCache;

static inline SmallCache small_cache_of(uint64_t lines, Arena *arena) {
    return (SmallCache){NEW_PADDED(arena, SmallLine, lines), divisor_of(lines)};
}

// When the line is there, which is `filled_at` if it has to be fetched. Launches share no lines.
static inline Cycle small_cache_read(SmallCache *cache, uint64_t launch, uint32_t number,
                                     Cycle filled_at) {
    SmallLine *line = &cache->lines[number - divide(number, cache->count) * cache->count.value];
    const uint64_t tag = launch << 32 | number;
    if (line->tag != tag) *line = (SmallLine){tag, filled_at};
    return line->ready_at;
}
