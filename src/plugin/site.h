// The mechanisms' units in one SM, slice, channel, dispatcher or MMU, with those on the link below
// it. They run within the turns of that host, and so can share its state.
//
// A host does everything in a tick in one order, and hooks are called only for what is due. So
// nothing here depends on which other cycles it is ticked in.
#pragma once

#include "plugin/delay_line.h"
#include "plugin/policy_unit.h"

// What gsim_request asks for.
typedef struct AddedRequest {
    uint64_t address;
    gsim_access_kind kind;
    uint8_t sectors, slot;
} AddedRequest;

typedef struct MechanismUnit {
    PolicyUnit own; // whose policy has the decisions of `hooks`
    const gsim_hooks *hooks;
    struct Site *site;
    uint8_t choice;
    Cycle tick_at;
    uint64_t *notes;            // for each line of its cache, if it has hooks for those
    VECTOR(DelayLine *) delays; // of the requests that it has put off
    // Takes its reads and writes, or is NULL. Returns false if there is no room.
    bool (*add)(void *adder, const AddedRequest *request, Cycle now);
    void *adder;
} MechanismUnit;

// What only an SM can do.
typedef struct SmCalls {
    void (*hold_warp)(MechanismUnit *unit, uint32_t warp, gsim_hold hold);
    void (*pause_block)(MechanismUnit *unit, uint32_t place, bool is_paused);
    gsim_sm_state (*look)(const void *sm);
} SmCalls;

typedef struct Site {
    MechanismUnit *units;
    uint32_t count;
    Cycle tick_at; // the first of its units'
    bool is_idle;  // an SM with no block
    bool has_news; // something has been asked for since the host last learnt what is due
    bool lacks_memory;
    const Unit *host;
    Plugins *plugins;
    DelayLine messages; // that its units have sent
    LinkEnd to_router, from_router;
    Fifo prefetches; // AddedRequests, for the host to take
    VECTOR(struct Tap *) taps;
    Cycle taps_at;   // of an SM: when they next have work, unless its L1 or a hook gives them some
    uint32_t number; // among the sites
    uint32_t account;
    void *sm;
    const SmCalls *sm_calls;
} Site;

#define FOR_EACH_UNIT(unit, site) \
    for (MechanismUnit *unit = (site)->units; unit < (site)->units + (site)->count; unit++)

// For a place that is not a link, whose host has been added to the engine and has opened the
// ledger's last account. NULL if no mechanism has a unit there or below it. Raises.
Site *gs_site_create(const PolicyHome *home, gsim_place place);
void gs_site_release(Site *site);

// The unit that makes a decision in place of the option's policy, or NULL. `site` may be NULL too.
#define SITE_DECIDER(site, hook) gs_site_decider(site, offsetof(gsim_hooks, hook))
PolicyUnit *gs_site_decider(Site *site, size_t offset);

// While the engine is paused: the host's next cycle.
Cycle gs_site_present(const Site *site);
// After a change to whether it is idle, or to whether a launch runs.
void gs_site_review_ticks(Site *site, Cycle now);
bool gs_site_work(Site *site, Cycle now, Worker *worker);

// When it next has a message or a tick to deal with.
static inline Cycle site_next(const Site *site) {
    const Beat beat = site->host->beat;
    if (!site->from_router.next) return site->tick_at;
    const Cycle routed =
        site->messages.first && site->messages.first->mark
            ? max_u64(site->messages.first->due, tick_at(link_credit_time(&site->to_router), beat))
            : delay_next(&site->messages);
    return min_u64(min_u64(site->tick_at, routed),
                   tick_at(link_arrival_time(&site->from_router), beat));
}

// Late in each of the host's ticks. Returns whether it has called any hook.
static inline bool site_tick(Site *site, Cycle now, Worker *worker) {
    site->has_news = false;
    return (site_next(site) <= now || site->lacks_memory) && gs_site_work(site, now, worker);
}

void gs_site_explain_wait(const Site *site, gsim_error *report);
