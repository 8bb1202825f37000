// An L1 access with all that is optional around it: policies, mechanisms and observers.
#include "core/sm.h"
#include "mem/tap.h"
#include "sched/observations.h"

void gs_sm_add_l1_hooks(Sm *sm) {
    Arena *arena = sm->plugins->arena;
    L1 *l1 = &sm->l1;
    MechanismUnit *keeper = (MechanismUnit *)SITE_DECIDER(sm->site, request);
    if (keeper) {
        sm->gate = NEW_PADDED(arena, Gate, 1);
        sm->gate->keeper = keeper;
        APPEND(arena, keeper->delays, &sm->gate->requests);
        APPEND(arena, keeper->delays, &sm->gate->answers);
    }
    FOR_EACH_UNIT (unit, sm->site) {
        const bool watches = unit->hooks->place == GSIM_BELOW_L1 && watches_requests(unit->hooks);
        if (watches || unit->hooks->answered)
            gs_tap_insert(&(TapSpec){unit, .watches = watches, unit->hooks->answered != NULL,
                                     .pairs = &(TapPair){&l1->requests, &l1->replies}, 1, &l1->map,
                                     l1->half, .endpoint = l1->endpoint});
    }
}

// The kernel does not end before it is back.
void gs_sm_prefetch_line(Sm *sm, Packet request, Cycle now) {
    Cache *cache = &sm->l1.cache;
    gs_cache_begin(cache, l1_set(&sm->l1, request.line), &request, sm->number, GSIM_PREFETCH, now);
    const uint32_t sectors = gs_l1_prefetch(&sm->l1, &request, now);
    if (!sectors) return;
    gs_cache_end_prefetch(cache, sectors);
    sm->residents[request.kernel].unfinished++;
}

L1Outcome gs_sm_look_up(Sm *sm, const Packet *request, L1Use use, Cycle now) {
    if (request->kind == PACKET_PREFETCH && !l1_priority(request->hints))
        return gs_l1_access(&sm->l1, request, L1_UNSEEN, now);
    Cache *cache = &sm->l1.cache;
    CacheSet *set = l1_set(&sm->l1, request->line);
    const gsim_access *access =
        gs_cache_begin(cache, set, request, sm->number, access_kind(request), now);
    const bool is_cached =
        use == L1_CACHE && !(l1_can_miss(&sm->l1) && gs_cache_is_bypassed(cache, set, request));
    const L1Outcome outcome =
        gs_l1_access(&sm->l1, request, use == L1_CACHE && !is_cached ? L1_BYPASS : use, now);
    if (outcome == L1_REFUSED) return outcome;
    gs_cache_end(cache);
    if (sm->worker->observed & GSIM_L1_ACCESS) {
        gsim_event event = {GSIM_L1_ACCESS, sm->number, .kernel = request->kernel,
                            .access = *access};
        if (!is_cached && request->kind == PACKET_READ) event.access.hit_sectors = 0;
        gs_observe(sm->worker, sm->tpc, now, &event);
    }
    if (request->kind != PACKET_READ || use != L1_CACHE) return outcome;
    Packet ahead[GSIM_MAX_PREFETCHES];
    const uint32_t count = gs_ask_prefetches(cache, ahead);
    for (uint32_t i = 0; i < count; i++) {
        ahead[i].asker = request->asker;
        gs_sm_prefetch_line(sm, ahead[i], now);
    }
    return outcome;
}

// The mechanism sees each request once, so one that the L1 then refuses waits in the gate.
static L1Outcome enter_gate(Sm *sm, const Packet *request, L1Use use, Cycle now) {
    Gate *gate = sm->gate;
    if (gate->is_blocked || gate->requests.count + gate->answers.count >= MOST_DELAYED)
        return L1_REFUSED;
    const gsim_access access =
        view_of_packet(sm->plugins, request, sm->number, l1_priority(request->hints));
    const gsim_fate fate = ask_fate(gate->keeper, &access, request->kernel, now);
    if (!fate.answers && !fate.delay && !fate.key && !(access.must_pass && gate->requests.count)) {
        const L1Outcome outcome = gs_sm_look_up(sm, request, use, now);
        if (outcome != L1_REFUSED) return outcome;
        gate->is_blocked = true;
    }
    sm->site->lacks_memory |= !gs_delay(fate.answers ? &gate->answers : &gate->requests, request,
                                        (uint8_t)use, fate, access.must_pass, now);
    return L1_PENDING;
}

L1Outcome gs_sm_hooked_access(Sm *sm, const Packet *request, L1Use use, Cycle now) {
    return (sm->gate ? enter_gate : gs_sm_look_up)(sm, request, use, now);
}
