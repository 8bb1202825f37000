#include "sched/dispatcher.h"

static void hear_reports(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    for (uint32_t sm; (sm = arbiter_pick(&dispatcher->reports)) != NO_INPUT;) {
        const Packet report = *arbiter_peek(&dispatcher->reports, sm);
        arbiter_pop(&dispatcher->reports, sm, now, worker);
        if (report.kind == PACKET_BLOCK_RETIRED) {
            dispatcher->resident[sm]--;
            dispatcher->retired++;
            continue;
        }
        dispatcher->drained += report.block_count;
        if (dispatcher->drained < dispatcher->block_count) continue;
        dispatcher->ended_at = now;
        worker->pause_at = now * dispatcher->unit.period + gs_engine_lookahead(dispatcher->engine);
    }
}

// The next SM with room, round robin, or NO_INPUT if no block can go.
static uint32_t choose_sm(const Dispatcher *dispatcher) {
    const uint32_t capacity = dispatcher->sm_count * dispatcher->blocks_per_sm;
    if (dispatcher->sent == dispatcher->block_count || dispatcher->sent - dispatcher->retired == capacity) return NO_INPUT;
    uint32_t sm = dispatcher->next_sm;
    while (dispatcher->resident[sm] == dispatcher->blocks_per_sm) sm = sm + 1 == dispatcher->sm_count ? 0 : sm + 1;
    return sm;
}

// Returns when it could next send one.
static Cycle send_block(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    const uint32_t sm = choose_sm(dispatcher);
    if (sm == NO_INPUT) return NEVER;
    const Time period = dispatcher->unit.period;
    const Cycle possible = max_u64(dispatcher->send_at, tick_at(link_credit_time(&dispatcher->to_sms[sm]), period));
    if (possible > now) return possible;
    link_send(&dispatcher->to_sms[sm], &(Packet){.kind = PACKET_START_BLOCK, .block = dispatcher->sent++}, now * period, worker);
    dispatcher->resident[sm]++;
    dispatcher->next_sm = (sm + 1) % dispatcher->sm_count;
    return dispatcher->send_at = now + dispatcher->config->launch_block_interval;
}

static Cycle run(Unit *unit, const Turn *turn) {
    Dispatcher *dispatcher = (Dispatcher *)unit;
    Cycle now = turn->first;
    if (turn->has_mail) gs_arbiter_poll(&dispatcher->reports, now);
    while (now < turn->end) {
        arbiter_advance(&dispatcher->reports, now);
        hear_reports(dispatcher, now, turn->worker);
        const Cycle next_send = send_block(dispatcher, now, turn->worker);
        now = next_tick(turn, now, min_u64(next_send, arbiter_next(&dispatcher->reports, now, now)));
    }
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Dispatcher *dispatcher = (const Dispatcher *)unit;
    gs_error_append(report, "\n  the dispatcher waits for %u running blocks, with %u of %u still to start",
                    dispatcher->sent - dispatcher->retired, dispatcher->block_count - dispatcher->sent, dispatcher->block_count);
}

static const UnitType dispatcher_type = {CLOCK_CORE, WORK_OTHER, run, explain_wait};

Dispatcher *gs_dispatcher_create(Engine *engine, const Config *config, Arena *arena) {
    Dispatcher *dispatcher = NEW_PADDED(arena, Dispatcher, 1);
    gs_engine_add(engine, &dispatcher->unit, &dispatcher_type, 1);
    dispatcher->config = config;
    dispatcher->engine = engine;
    dispatcher->to_sms = NEW_PADDED(arena, LinkEnd, config->gpu_sms);
    dispatcher->resident = NEW_PADDED(arena, uint32_t, config->gpu_sms);
    gs_arbiter_init(&dispatcher->reports, (uint32_t)config->gpu_sms, dispatcher->unit.period, arena);
    return dispatcher;
}

void gs_dispatcher_connect(Dispatcher *dispatcher, const Unit *cluster, LinkEnd *commands, LinkEnd *reports) {
    const Config *config = dispatcher->config;
    const Time latency = config->icnt_latency * period_of(config->clock_icnt);
    // Credits for as many blocks as an SM can hold.
    const LinkSpec spec = {latency, divide_up(2 * latency, config->sm_max_blocks)};
    gs_engine_connect(dispatcher->engine, &dispatcher->unit, &dispatcher->to_sms[dispatcher->sm_count++], cluster, commands, spec);
    gs_engine_connect(dispatcher->engine, cluster, reports, &dispatcher->unit, gs_arbiter_add(&dispatcher->reports), spec);
}

void gs_dispatcher_launch(Dispatcher *dispatcher, uint32_t block_count, uint32_t blocks_per_sm) {
    const Time latency = max_u64(dispatcher->config->launch_latency * NANOSECOND, gs_engine_lookahead(dispatcher->engine));
    dispatcher->block_count = block_count;
    dispatcher->blocks_per_sm = blocks_per_sm;
    dispatcher->sent = dispatcher->retired = dispatcher->drained = dispatcher->next_sm = 0;
    dispatcher->send_at = dispatcher->ended_at + divide_up(latency, dispatcher->unit.period);
    gs_engine_wake(dispatcher->engine, &dispatcher->unit);
}
