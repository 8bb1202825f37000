#include "base/arena.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Most arenas hold little and are short-lived, as a launch's is. Whole chunks for each would have
// malloc take memory from the system and give it back every time.
enum { FIRST_CHUNK_BYTES = 2 << 10 };
enum { CHUNK_BYTES = 256 << 10, HUGE_PAGE_BYTES = 2 << 20, HUGE_CHUNK_BYTES = 64 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
} ArenaChunk;

bool gs_arena_try(Arena *arena, gsim_error *error, void (*body)(void *context), void *context) {
    jmp_buf escape;
    jmp_buf *const outer_escape = arena->escape;
    gsim_error *const outer_error = arena->error;
    volatile bool finished = false;
    arena->escape = &escape;
    arena->error = error;
    if (setjmp(escape) == 0) {
        body(context);
        finished = true;
    }
    arena->escape = outer_escape;
    arena->error = outer_error;
    return finished;
}

void gs_reraise(Arena *arena) {
    longjmp(*arena->escape, 1);
}

void gs_raise(Arena *arena, gsim_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    gs_error_set_list(arena->error, status, format, values);
    va_end(values);
    gs_reraise(arena);
}

void gs_raise_no_memory(Arena *arena) {
    *arena->error = OUT_OF_MEMORY;
    gs_reraise(arena);
}

Arena *gs_arena_beside(Arena *scratch, const Arena *arena) {
    scratch->escape = arena->escape;
    scratch->error = arena->error;
    return scratch;
}

void gs_arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks; chunk;) {
        ArenaChunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
    *arena = (Arena){0};
}

static void advise_huge_pages(Arena *arena) {
    char *first = arena->next + (-(uintptr_t)arena->next & (HUGE_PAGE_BYTES - 1));
    madvise(first, (size_t)(arena->end - first) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

static size_t next_chunk_bytes(const Arena *arena) {
    if (arena->wants_huge_pages) return HUGE_CHUNK_BYTES;
    return arena->chunks ? min_u64(2 * (size_t)(arena->end - (char *)arena->chunks), CHUNK_BYTES)
                         : FIRST_CHUNK_BYTES;
}

void *gs_arena_allocate(Arena *arena, size_t count, size_t size, size_t alignment) {
    if (count > (SIZE_MAX / 2) / size) gs_raise_no_memory(arena);
    const size_t bytes = round_up(count * size, alignment);
    if (!arena->next || bytes + alignment > (size_t)(arena->end - arena->next)) {
        const size_t capacity = max_u64(bytes + alignment, next_chunk_bytes(arena));
        if (arena->limit && (arena->used += capacity) > arena->limit)
            gs_raise(arena, GSIM_BAD_INPUT, "%s takes more than the limit of %zu MiB",
                     arena->contents, arena->limit >> 20);
        ArenaChunk *chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk) gs_raise_no_memory(arena);
        chunk->previous = arena->chunks;
        arena->chunks = chunk;
        arena->next = (char *)(chunk + 1);
        arena->end = arena->next + capacity;
        if (arena->wants_huge_pages) advise_huge_pages(arena);
    }
    char *start = arena->next + (-(uintptr_t)arena->next & (alignment - 1));
    arena->next = start + bytes;
    return start;
}

char *gs_arena_string(Arena *arena, const char *text, size_t length) {
    return memcpy(NEW(arena, char, length + 1), text, length);
}

void *gs_arena_grow(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity) return items;
    if (count > UINT32_MAX / 2) gs_raise_no_memory(arena);
    *capacity = count ? 2 * count : 4;
    void *grown = gs_arena_allocate(arena, *capacity, size, _Alignof(max_align_t));
    return count ? memcpy(grown, items, count * size) : grown;
}
