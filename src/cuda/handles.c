#include "cuda/session.h"

#include <search.h>

typedef struct Handle {
    HandleKind kind;
    const void *key;
    void *object;
} Handle;

static void *tree;

static int compare_handles(const void *first, const void *second) {
    const Handle *a = first, *b = second;
    if (a->kind != b->kind) return (int)a->kind - (int)b->kind;
    return (address_of(a->key) > address_of(b->key)) - (address_of(a->key) < address_of(b->key));
}

static Handle *entry_for(HandleKind kind, const void *key) {
    Handle *const *found = tfind(&(Handle){.kind = kind, .key = key}, &tree, compare_handles);
    return found ? *found : NULL;
}

void *gs_handle_find(HandleKind kind, const void *key) {
    const Handle *entry = entry_for(kind, key);
    return entry ? entry->object : NULL;
}

void gs_handle_unbind(HandleKind kind, const void *key) {
    Handle *entry = entry_for(kind, key);
    if (entry) tdelete(entry, &tree, compare_handles);
    free(entry);
}

bool gs_handle_bind(HandleKind kind, const void *key, void *object) {
    gs_handle_unbind(kind, key);
    Handle *entry = malloc(sizeof *entry);
    if (entry) *entry = (Handle){kind, key, object};
    if (entry && tsearch(entry, &tree, compare_handles)) return true;
    free(entry);
    return false;
}

void *gs_handle_create(HandleKind kind, size_t size) {
    void *object = calloc(1, size);
    if (object && gs_handle_bind(kind, object, object)) return object;
    free(object);
    return NULL;
}

void gs_handle_destroy(HandleKind kind, void *object) {
    gs_handle_unbind(kind, object);
    free(object);
}

bool gs_list_add(Bytes *list, const void *item) {
    for (size_t i = 0; i < list_count(list); i++)
        if (list_at(list, i) == item) return true;
    put_bytes(list, (const void *)&item, sizeof item);
    return !list->failed;
}

bool gs_list_remove(Bytes *list, const void *item) {
    for (size_t i = 0; i < list_count(list); i++) {
        if (list_at(list, i) != item) continue;
        list->size -= sizeof item;
        memmove(list->data + i * sizeof item, list->data + (i + 1) * sizeof item,
                list->size - i * sizeof item);
        return true;
    }
    return false;
}
