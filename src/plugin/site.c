#include "plugin/site.h"

#include "plugin/router.h"

// The model then asks it as it does any policy.
static const gsim_policy *as_policy(const gsim_policy *mechanism, const gsim_hooks *hooks,
                                    Arena *arena) {
    gsim_policy *policy = NEW(arena, gsim_policy, 1);
    *policy = (gsim_policy){.name = mechanism->name,
                            .state_bytes = hooks->state_bytes,
                            .set_bytes = hooks->set_bytes,
                            .pick_warp = hooks->pick_warp,
                            .place_block = hooks->place_block,
                            .choose_victim = hooks->choose_victim,
                            .touch_way = hooks->touch_way,
                            .bypasses = hooks->bypasses,
                            .prefetch = hooks->prefetch,
                            .rank_request = hooks->rank_request,
                            .turns_bus = hooks->turns_bus,
                            .choose_clock = hooks->choose_clock,
                            .leakage = hooks->leakage};
    return policy;
}

static MechanismUnit *add_unit(Site *site, const PolicyHome *home, uint64_t choice,
                               gsim_place place) {
    Plugins *plugins = site->plugins;
    const gsim_policy *mechanism = chosen_policy(plugins->config, choice);
    const gsim_hooks *hooks = gs_hooks_in(mechanism, place);
    if (!hooks) return NULL;
    MechanismUnit *unit = &site->units[site->count++];
    *unit = (MechanismUnit){.hooks = hooks, site, (uint8_t)choice, .tick_at = NEVER};
    gs_policy_init(&unit->own, home, choice, as_policy(mechanism, hooks, plugins->arena));
    unit->own.is_of_mechanism = true;
    plugins->sites_in[place][home->number] = site;
    return unit;
}

Site *gs_site_create(const PolicyHome *home, gsim_place place) {
    Plugins *plugins = home->plugins;
    const uint64_t mechanisms = plugins->config->gpu_mechanisms;
    const gsim_place below = place == GSIM_IN_SM      ? GSIM_BELOW_L1
                             : place == GSIM_IN_SLICE ? GSIM_BELOW_L2
                                                      : place;
    if (!plugins->sites_in[place] && !plugins->sites_in[below]) return NULL;
    Site *site = NEW_PADDED(plugins->arena, Site, 1);
    *site = (Site){NEW_PADDED(plugins->arena, MechanismUnit, 2 * count_bits(mechanisms)),
                   .tick_at = NEVER,
                   .is_idle = place == GSIM_IN_SM,
                   .host = home->host,
                   plugins,
                   .number = plugins->sites.count,
                   gs_engine_ledger(plugins->engine)->accounts.count - 1};
    APPEND(plugins->arena, plugins->sites, site);
    FOR_EACH_BIT (choice, mechanisms) {
        MechanismUnit *inside = add_unit(site, home, choice, place),
                      *on_link = below == place ? NULL : add_unit(site, home, choice, below);
        if (!inside || !on_link) continue;
        inside->own.unit.neighbour = on_link->own.unit.state;
        on_link->own.unit.neighbour = inside->own.unit.state;
    }
    if (plugins->router) gs_router_connect(plugins->router, site);
    return site;
}

void gs_site_release(Site *site) {
    FOR_EACH_UNIT (unit, site)
        for (uint32_t i = 0; i < unit->delays.count; i++) gs_delay_free(unit->delays.items[i]);
    gs_delay_free(&site->messages);
    gs_bytes_free(&site->prefetches.bytes);
}

PolicyUnit *gs_site_decider(Site *site, size_t offset) {
    if (!site) return NULL;
    FOR_EACH_UNIT (unit, site)
        if (has_hook(unit->hooks, offset) && unit->hooks->place != GSIM_BELOW_L1 &&
            unit->hooks->place != GSIM_BELOW_L2)
            return &unit->own;
    return NULL;
}

Cycle gs_site_present(const Site *site) {
    return tick_from(site->host->beat, gs_engine_time(site->plugins->engine));
}

void gs_site_review_ticks(Site *site, Cycle now) {
    const bool is_ticking = !site->is_idle && site->plugins->running && !site->plugins->are_resting;
    site->tick_at = NEVER;
    FOR_EACH_UNIT (unit, site) {
        if (!is_ticking || !unit->hooks->tick) {
            unit->tick_at = NEVER;
        } else if (unit->tick_at == NEVER) {
            unit->tick_at = now + 1;
            site->has_news = true;
        }
        site->tick_at = min_u64(site->tick_at, unit->tick_at);
    }
}

static void deliver(Site *site, RoutedMessage routed, Cycle now) {
    FOR_EACH_UNIT (unit, site)
        if (unit->choice == routed.choice && unit->hooks->place == routed.to_place)
            unit->hooks->message(policy_at(&unit->own, site->plugins->newest_slot, now),
                                 &(gsim_message){(gsim_place)routed.from_place,
                                                 routed.from_number,
                                                 {routed.words[0], routed.words[1]}});
}

static bool exchange_messages(Site *site, Cycle now, Worker *worker) {
    const Time time = time_of_tick(site->host->beat, now);
    bool has_delivered = false;
    for (; link_arrival_time(&site->from_router) <= time; has_delivered = true) {
        const RoutedMessage routed = *(const RoutedMessage *)link_peek(&site->from_router);
        link_pop(&site->from_router, time, worker);
        deliver(site, routed, now);
    }
    // Those with a mark go through the router.
    while (delay_next(&site->messages) <= now &&
           (!site->messages.first->mark || link_credit_time(&site->to_router) <= time)) {
        const Delayed due = gs_delay_pop(&site->messages);
        has_delivered |= !due.mark;
        if (due.mark)
            link_send(&site->to_router, &due.message, time, worker);
        else
            deliver(site, *(const RoutedMessage *)&due.message, now);
    }
    return has_delivered;
}

static void tick_units(Site *site, Cycle now) {
    site->tick_at = NEVER;
    FOR_EACH_UNIT (unit, site) {
        if (unit->tick_at <= now) {
            const uint32_t cycles =
                unit->hooks->tick(policy_at(&unit->own, site->plugins->newest_slot, now));
            unit->tick_at = policy_answered(&unit->own, cycles != 0, "tick", cycles, "1 or more")
                                ? now + cycles
                                : NEVER;
        }
        site->tick_at = min_u64(site->tick_at, unit->tick_at);
    }
}

bool gs_site_work(Site *site, Cycle now, Worker *worker) {
    const bool ticks = site->tick_at <= now;
    if (ticks) tick_units(site, now);
    const bool has_delivered = site->from_router.next && exchange_messages(site, now, worker);
    if (site->lacks_memory) gs_unit_fail(site->host, worker, now, &OUT_OF_MEMORY);
    site->has_news = false;
    return ticks || has_delivered;
}

void gs_site_explain_wait(const Site *site, gsim_error *report) {
    if (!site) return;
    FOR_EACH_UNIT (unit, site) {
        uint32_t waiting = 0;
        for (uint32_t i = 0; i < unit->delays.count; i++) waiting += unit->delays.items[i]->count;
        if (waiting)
            gs_error_append(report, "\n  the mechanism '%s' has not released %u requests in %s %u",
                            unit->own.policy->name, waiting, unit->own.part, unit->own.unit.number);
    }
}
