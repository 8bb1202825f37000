#include "sched/sightings.h"

#include <stdlib.h>

typedef struct Sighting {
    Time time;
    uint64_t source;
    uint64_t order; // what one source sees at one time, it sees on one worker
    gsim_event event;
} Sighting;

void gs_sight(Worker *worker, const Unit *unit, Cycle now, const gsim_event *event) {
    const Sighting sighting = {time_of_tick(unit->beat, now),
                               (uint64_t)unit->id << 32 | event->unit, worker->sightings.size,
                               *event};
    put_bytes(&worker->sightings, &sighting, sizeof sighting);
}

static int by_time(const void *first, const void *second) {
    const Sighting *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (a->source != b->source) return a->source < b->source ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void gs_deliver_sightings(Bytes *sightings, Time core_period, gsim_observer observer, void *user) {
    const size_t count = sightings->size / sizeof(Sighting);
    Sighting *items = (Sighting *)sightings->data;
    if (count) qsort(items, count, sizeof *items, by_time);
    for (size_t i = 0; i < count; i++) {
        items[i].event.cycle = items[i].time / core_period;
        observer(user, &items[i].event);
    }
    sightings->size = 0;
}
