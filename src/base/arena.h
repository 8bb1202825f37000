// Memory that is freed all at once, and a way out of the code that fills it.
//
// Code that builds something large (a parsed module, a GPU) runs under gs_arena_try. There an
// allocation never returns NULL and gs_raise never returns: both leave through gs_arena_try, and
// nothing leaks because the arena owns everything.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#define HOST_LINE_BYTES 64
// Two host cache lines, because processors fetch them in pairs.
#define HOST_LINE_PAIR 128

typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    jmp_buf *escape;
    gsim_error *error;
    size_t used, limit;    // it is bad input to go past a limit that is not 0
    const char *contents;  // what it holds, for that message
    bool wants_huge_pages; // for state that is large, and visited all over
} Arena;

bool gs_arena_try(Arena *arena, gsim_error *error, void (*body)(void *context), void *context);
_Noreturn void gs_raise(Arena *arena, gsim_status status, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void gs_raise_no_memory(Arena *arena);
// Leaves with the error that is already in arena->error.
_Noreturn void gs_reraise(Arena *arena);
// Has `scratch` leave through the gs_arena_try that `arena` is under, and returns it.
Arena *gs_arena_beside(Arena *scratch, const Arena *arena);
void gs_arena_free(Arena *arena);

// All memory comes zeroed.
void *gs_arena_allocate(Arena *arena, size_t count, size_t size, size_t alignment);
char *gs_arena_string(Arena *arena, const char *text, size_t length);
void *gs_arena_grow(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size);

#define NEW(arena, Type, count) \
    ((Type *)gs_arena_allocate(arena, count, sizeof(Type), _Alignof(Type)))
// For state that one worker writes while others write its neighbours.
#define NEW_PADDED(arena, Type, count) \
    ((Type *)gs_arena_allocate(arena, count, sizeof(Type), HOST_LINE_PAIR))

// A growing array. Appending may move the items.
#define VECTOR(Type)              \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }
#define APPEND(arena, vector, ...)                                                                \
    do {                                                                                          \
        const __typeof__(*(vector).items) appended = __VA_ARGS__;                                 \
        (vector).items = gs_arena_grow(arena, (vector).items, (vector).count, &(vector).capacity, \
                                       sizeof(__typeof__(appended)));                             \
        (vector).items[(vector).count++] = appended;                                              \
    } while (0)
#define LAST(vector) ((vector).items[(vector).count - 1])
