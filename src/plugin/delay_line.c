#include "plugin/delay_line.h"

#include "base/heap.h"

static bool goes_before(const void *item, const void *other) {
    const Delayed *a = item, *b = other;
    return a->due != b->due ? a->due < b->due : a->arrival < b->arrival;
}

static bool find_first(DelayLine *line) {
    const Delayed *soonest = line->heap.size ? (const Delayed *)line->heap.data : NULL,
                  *oldest = fifo_size(&line->ordered) ? fifo_front(&line->ordered) : NULL;
    line->first =
        oldest && !oldest->key && (!soonest || goes_before(oldest, soonest)) ? oldest : soonest;
    return !(line->heap.failed || line->keyed.failed || line->ordered.bytes.failed);
}

bool gs_delay(DelayLine *line, const void *message, uint8_t mark, gsim_fate fate, bool keeps_order,
              Cycle now) {
    Delayed added = {
        .due = (fate.key ? 0 : now) + fate.delay, fate.key, .arrival = line->arrivals++, mark};
    memcpy(&added.message, message, sizeof added.message);
    line->count++;
    if (keeps_order)
        fifo_push(&line->ordered, &added, sizeof added);
    else if (fate.key)
        put_bytes(&line->keyed, &added, sizeof added);
    else
        heap_push(&line->heap, &added, sizeof added, goes_before);
    return find_first(line);
}

static bool release(Delayed *delayed, uint64_t key, Cycle now) {
    if (delayed->key != key) return false;
    delayed->key = 0;
    delayed->due += now;
    return true;
}

bool gs_delay_release(DelayLine *line, uint64_t key, Cycle now) {
    for (size_t i = 0; i < fifo_size(&line->ordered) / sizeof(Delayed); i++)
        release((Delayed *)fifo_front(&line->ordered) + i, key, now);
    Delayed *keyed = (Delayed *)line->keyed.data;
    size_t kept = 0;
    for (size_t i = 0; i < line->keyed.size / sizeof *keyed; i++)
        if (release(&keyed[i], key, now))
            heap_push(&line->heap, &keyed[i], sizeof *keyed, goes_before);
        else
            keyed[kept++] = keyed[i];
    line->keyed.size = kept * sizeof *keyed;
    return find_first(line);
}

Delayed gs_delay_pop(DelayLine *line) {
    const Delayed first = *line->first;
    if (line->first == (const Delayed *)line->heap.data)
        heap_pop(&line->heap, sizeof first, goes_before);
    else
        fifo_pop(&line->ordered, sizeof first);
    line->count--;
    find_first(line);
    return first;
}

void gs_delay_free(DelayLine *line) {
    gs_bytes_free(&line->heap);
    gs_bytes_free(&line->keyed);
    gs_bytes_free(&line->ordered.bytes);
}
