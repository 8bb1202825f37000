// A file that carries structures between two processes of one build of gsim. One function describes
// a structure for both directions, so that writing and reading cannot drift apart.
#pragma once

#include "base/arena.h"

#include <stdio.h>

typedef struct Parcel {
    FILE *file;
    Arena *arena;  // errors are raised on it, and what is read goes in it
    uint64_t left; // bytes to read
    bool is_reading;
} Parcel;

// While writing, it must not change `object`.
typedef void (*Packing)(Parcel *parcel, void *object);

// The file appears under its name only once it is whole.
bool gs_parcel_send(const char *path, Packing packing, const void *object, gsim_error *error);
bool gs_parcel_receive(const char *path, Packing packing, void *object, Arena *arena,
                       gsim_error *error);

// A structure travels as its bytes, and then what each of its pointers points to.
void gs_pack_bytes(Parcel *parcel, void *data, size_t size);
// These two carry NULL too.
void gs_pack_text(Parcel *parcel, const char **text);
void gs_pack_array(Parcel *parcel, void **items, size_t count, size_t size);

#define PACK(parcel, value) gs_pack_bytes(parcel, &(value), sizeof(value))
// Of a vector whose count has travelled already.
#define PACK_ITEMS(parcel, vector)                                                               \
    do {                                                                                         \
        gs_pack_array(parcel, (void **)&(vector).items, (vector).count, sizeof *(vector).items); \
        if ((parcel)->is_reading) (vector).capacity = (vector).count;                            \
    } while (0)
