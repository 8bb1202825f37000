#include "plugin/router.h"

#include "sched/arbiter.h"

struct Router {
    Unit unit;
    Arbiter inputs;
    LinkEnd *outputs; // by site
};

static Cycle run(Unit *unit, const Turn *turn) {
    Router *router = (Router *)unit;
    Cycle now = turn->first;
    if (turn->has_mail) gs_arbiter_poll(&router->inputs, now);
    while (now < turn->end) {
        arbiter_advance(&router->inputs, now);
        for (uint32_t input; (input = arbiter_pick(&router->inputs)) != NO_INPUT;) {
            const RoutedMessage *routed = arbiter_peek(&router->inputs, input);
            LinkEnd *output = &router->outputs[routed->to_site];
            const Time credit = link_credit_time(output);
            if (credit > now * unit->period) {
                arbiter_block(&router->inputs, input, credit, now);
                continue;
            }
            link_send(output, routed, now * unit->period, turn->worker);
            arbiter_pop(&router->inputs, input, now, turn->worker);
        }
        now = next_tick(turn, now, arbiter_next(&router->inputs, now, now));
    }
    return now;
}

// A site takes every message that arrives, so nothing stays here.
static void explain_wait(const Unit *unit, gsim_error *report) {
    (void)unit, (void)report;
}

static const UnitType router_type = {CLOCK_ICNT, WORK_INTERCONNECT, run,
                                     .explain_wait = explain_wait};

Router *gs_router_create(Plugins *plugins) {
    const Config *config = plugins->config;
    const uint32_t sites =
        (uint32_t)(config->gpu_sms + config->l2_slices + config->dram_channels) + 2;
    Router *router = NEW_PADDED(plugins->arena, Router, 1);
    gs_engine_add(plugins->engine, &router->unit, &router_type, 1);
    gs_arbiter_init(&router->inputs, sites, router->unit.period, plugins->arena);
    router->outputs = NEW_PADDED(plugins->arena, LinkEnd, sites);
    return router;
}

void gs_router_connect(Router *router, Site *site) {
    Engine *engine = site->plugins->engine;
    const LinkSpec spec = {site->plugins->config->icnt_latency * router->unit.period,
                           router->unit.period};
    gs_engine_connect(engine, site->host, &site->to_router, &router->unit,
                      gs_arbiter_add(&router->inputs), spec);
    gs_engine_connect(engine, &router->unit, &router->outputs[site->number], site->host,
                      &site->from_router, spec);
}
