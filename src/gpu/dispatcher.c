#include "gpu/dispatcher.h"

#include "core/occupancy.h"
#include "sched/observations.h"

enum { MOST_GPCS = 64 };

// Programs that share an SM each get an even part of it, or at least one block.
static uint32_t most_blocks(const Dispatcher *dispatcher, const SmView *sm, const GridPlan *plan) {
    const Share share = plan->terms.share;
    if (share.sms)
        return dispatcher->loads[sm - dispatcher->sms].number - share.first_sm < share.sms
                   ? plan->blocks_per_sm
                   : 0;
    return dispatcher->programs_at_work < 2 || plan->terms.is_cooperative
               ? plan->blocks_per_sm
               : max_u32(1, plan->blocks_per_sm / dispatcher->programs_at_work);
}

static bool has_room(const Dispatcher *dispatcher, const SmView *sm, uint32_t slot,
                     const GridPlan *plan) {
    const Config *config = dispatcher->config;
    const Footprint *used = &sm->used, *block = &plan->footprint;
    return sm->blocks_of[slot] < most_blocks(dispatcher, sm, plan) &&
           used->blocks < config->sm_max_blocks &&
           used->threads + block->threads <= config->sm_max_threads &&
           used->registers + block->registers <= config->sm_registers &&
           used->shared_bytes + block->shared_bytes <= config->shared_size &&
           used->barriers + block->barriers <= sm_barriers(config);
}

static void set_room(Dispatcher *dispatcher, gsim_sm_load *load, bool has_room) {
    dispatcher->sms_with_room += (uint32_t)has_room - load->has_room;
    load->has_room = has_room;
}

// After a change to one SM, or with NULL to the first grid of the queue.
static void review_room(Dispatcher *dispatcher, const SmView *changed) {
    const uint32_t slot = dispatcher->queue[0];
    const GridPlan *plan = &dispatcher->grids[slot].plan;
    gsim_sm_load *loads = dispatcher->loads;
    if (changed) loads[changed - dispatcher->sms].blocks = (uint32_t)changed->used.blocks;
    if (!dispatcher->queued) return;
    if (changed && plan->cluster_blocks == 1) {
        set_room(dispatcher, &loads[changed - dispatcher->sms],
                 has_room(dispatcher, changed, slot, plan));
        return;
    }
    uint32_t in_gpc[MOST_GPCS] = {0};
    for (uint32_t i = 0; i < dispatcher->sm_count; i++) {
        set_room(dispatcher, &loads[i], has_room(dispatcher, &dispatcher->sms[i], slot, plan));
        in_gpc[loads[i].gpc] += loads[i].has_room;
    }
    for (uint32_t i = 0; i < dispatcher->sm_count; i++)
        if (in_gpc[loads[i].gpc] < plan->cluster_blocks) set_room(dispatcher, &loads[i], false);
}

// The program's first grid becomes the first of all. Returns false if it has none.
static bool bring_forward(Dispatcher *dispatcher, uint32_t program) {
    uint8_t *queue = dispatcher->queue;
    for (uint32_t i = 0; i < dispatcher->queued; i++) {
        const uint8_t slot = queue[i];
        if (dispatcher->grids[slot].plan.terms.share.program != program) continue;
        memmove(queue + 1, queue, i);
        queue[0] = slot;
        review_room(dispatcher, NULL);
        return true;
    }
    return false;
}

// The next program that can send a block goes first; or else the next that has room for one.
static void take_turns(Dispatcher *dispatcher, Cycle now) {
    const uint8_t before = dispatcher->queue[0];
    uint32_t at_work = 0, waiting = MOST_PROGRAMS, turn = 0;
    for (const DispatchedGrid *grid = dispatcher->grids; grid < dispatcher->grids + KERNEL_SLOTS;
         grid++)
        if (grid->drained < grid->plan.block_count) at_work |= 1U << grid->plan.terms.share.program;
    dispatcher->programs_at_work = count_bits(at_work);
    for (; turn < MOST_PROGRAMS; turn++) {
        const uint32_t program = (dispatcher->next_program + turn) % MOST_PROGRAMS;
        if (!bring_forward(dispatcher, program) || !dispatcher->sms_with_room) continue;
        if (dispatcher->grids[dispatcher->queue[0]].send_at <= now) break;
        if (waiting == MOST_PROGRAMS) waiting = program;
    }
    if (turn == MOST_PROGRAMS) bring_forward(dispatcher, waiting);
    if (dispatcher->queue[0] != before) dispatcher->has_declined = false;
}

static void observe_kernel(const Dispatcher *dispatcher, gsim_event_kind kind, uint32_t slot,
                           Cycle now, Worker *worker) {
    if (worker->observed & kind)
        gs_observe(worker, &dispatcher->unit, now, &(gsim_event){kind, .kernel = slot});
}

static void ask_for_pause(const Dispatcher *dispatcher, Cycle now, Worker *worker) {
    worker->pause_at = min_u64(worker->pause_at, now * dispatcher->unit.period +
                                                     gs_engine_lookahead(dispatcher->engine));
}

static void trigger_grid(Dispatcher *dispatcher, uint32_t slot, Cycle now, Worker *worker) {
    dispatcher->triggered |= bit_at(slot);
    dispatcher->grids[slot].triggered_at = now;
    ask_for_pause(dispatcher, now, worker);
}

static void note_trigger(Dispatcher *dispatcher, uint32_t slot, Cycle now, Worker *worker) {
    DispatchedGrid *grid = &dispatcher->grids[slot];
    if (++grid->triggered == grid->plan.block_count && !grid->skipped)
        trigger_grid(dispatcher, slot, now, worker);
}

static void retire_block(Dispatcher *dispatcher, SmView *sm, uint32_t slot) {
    const Footprint *block = &dispatcher->grids[slot].plan.footprint;
    for (int i = 0; i < SM_RESOURCES; i++) sm->used.amounts[i] -= block->amounts[i];
    if (!--sm->blocks_of[slot]) sm->untold &= ~bit_at(slot);
    dispatcher->busy_sms -= sm->used.blocks == 0;
    dispatcher->has_declined = false;
    review_room(dispatcher, sm);
}

static void mark_grid(Dispatcher *dispatcher, uint32_t slot, Cycle now, Worker *worker) {
    dispatcher->marked |= bit_at(slot);
    dispatcher->grids[slot].marked_at = now;
    ask_for_pause(dispatcher, now, worker);
}

static void end_grid(Dispatcher *dispatcher, uint32_t slot, Cycle now, Worker *worker) {
    observe_kernel(dispatcher, GSIM_KERNEL_END, slot, now, worker);
    dispatcher->ended |= bit_at(slot);
    dispatcher->last_end = dispatcher->grids[slot].ended_at = now;
    ask_for_pause(dispatcher, now, worker);
}

static void note_drained(Dispatcher *dispatcher, const Packet *report, Cycle now, Worker *worker) {
    DispatchedGrid *grid = &dispatcher->grids[report->kernel];
    grid->drained += report->block_count;
    if (grid->drained < grid->plan.block_count) return;
    if (grid->skipped)
        mark_grid(dispatcher, report->kernel, now, worker);
    else
        end_grid(dispatcher, report->kernel, now, worker);
}

static void end_stretch(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    trigger_grid(dispatcher, dispatcher->stretched, now, worker);
    end_grid(dispatcher, dispatcher->stretched, now, worker);
    dispatcher->stretched = KERNEL_SLOTS;
    dispatcher->stretch_ends_at = NEVER;
}

static void set_stalled(Dispatcher *dispatcher, SmView *sm, bool is_stalled) {
    dispatcher->stalled_sms += (uint32_t)is_stalled - sm->is_stalled;
    sm->is_stalled = is_stalled;
    if (!dispatcher->stalled_sms) dispatcher->awaits_peers = false;
}

static void hear_reports(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    for (uint32_t number; (number = arbiter_pick(&dispatcher->reports)) != NO_INPUT;) {
        const Packet report = *packet_at(&dispatcher->reports, number);
        SmView *sm = &dispatcher->sms[number];
        Handoff *handoffs = dispatcher->grids[report.kernel].plan.handoffs;
        arbiter_pop(&dispatcher->reports, number, now, worker);
        dispatcher->heard_at = now;
        switch (report.kind) {
        case PACKET_BLOCK_TRIGGERED: note_trigger(dispatcher, report.kernel, now, worker); break;
        case PACKET_BLOCK_RETIRED:
            if (!report.had_triggered) note_trigger(dispatcher, report.kernel, now, worker);
            retire_block(dispatcher, sm, report.kernel);
            break;
        case PACKET_BLOCKS_DRAINED: note_drained(dispatcher, &report, now, worker); break;
        case PACKET_WAIT:
            gs_board_ask(&dispatcher->board, number, &handoffs[report.handoff], &report);
            break;
        case PACKET_SIGNAL: gs_board_signal(&dispatcher->board, &handoffs[report.handoff]); break;
        case PACKET_MOVING: set_stalled(dispatcher, sm, false); break;
        default:
            dispatcher->awaits_peers |= report.awaits_peers;
            // A command that is still on its way may move it again.
            set_stalled(dispatcher, sm, report.commands_seen == sm->commands_sent);
        }
    }
}

bool gs_dispatcher_can_place(const Dispatcher *dispatcher) {
    const uint32_t slot = dispatcher->stretched;
    const bool is_held = slot != KERNEL_SLOTS && dispatcher->queue[0] != slot &&
                         dispatcher->grids[slot].sent == dispatcher->grids[slot].plan.block_count;
    return dispatcher->queued && dispatcher->sms_with_room && !dispatcher->has_declined && !is_held;
}

// One SM for each block of a cluster, all in one GPC. As on the hardware, a kernel gets only the
// room that is left once those before it have started all their blocks.
static bool choose_sms(Dispatcher *dispatcher, uint32_t slot, Cycle now) {
    const DispatchedGrid *grid = &dispatcher->grids[slot];
    const gsim_sm_load *loads = dispatcher->loads;
    const gsim_placement placement = {grid->sent,
                                      grid->plan.block_count,
                                      grid->found_gpu_idle && !grid->sent,
                                      dispatcher->sm_count,
                                      loads,
                                      grid->plan.terms.number,
                                      grid->plan.terms.share.program};
    PolicyUnit *own = dispatcher->placement;
    const uint32_t first = own->policy->place_block(policy_at(own, slot, now), &placement);
    dispatcher->has_declined =
        first == GSIM_NONE ||
        !policy_answered(own, first < dispatcher->sm_count && loads[first].has_room, "place_block",
                         first, "an SM with room");
    if (dispatcher->has_declined) return false;
    for (uint32_t sm = first; dispatcher->chosen_count < grid->plan.cluster_blocks;
         sm = (sm + 1) % dispatcher->sm_count)
        if (loads[sm].has_room && loads[sm].gpc == loads[first].gpc)
            dispatcher->chosen[dispatcher->chosen_count++] = sm;
    return true;
}

static void send_command(Dispatcher *dispatcher, SmView *sm, const Packet *command, Cycle now,
                         Worker *worker) {
    link_send(&sm->commands, command, now * dispatcher->unit.period, worker);
    sm->commands_sent++;
    set_stalled(dispatcher, sm, false);
}

static void start_block(Dispatcher *dispatcher, SmView *sm, uint8_t slot, Cycle now,
                        Worker *worker) {
    DispatchedGrid *grid = &dispatcher->grids[slot];
    if (grid->plan.sm_of_block)
        grid->plan.sm_of_block[grid->sent] =
            (uint16_t)dispatcher->loads[sm - dispatcher->sms].number;
    if (!grid->sent) observe_kernel(dispatcher, GSIM_KERNEL_START, slot, now, worker);
    send_command(dispatcher, sm,
                 &(Packet){.kind = PACKET_START_BLOCK,
                           .block = grid->sent++,
                           .kernel = slot,
                           .awaits_primary = grid->plan.terms.awaits_primary},
                 now, worker);
    dispatcher->busy_sms += sm->used.blocks == 0;
    for (int i = 0; i < SM_RESOURCES; i++) sm->used.amounts[i] += grid->plan.footprint.amounts[i];
    sm->blocks_of[slot]++;
    review_room(dispatcher, sm);
}

static void drop_first_grid(Dispatcher *dispatcher) {
    memmove(dispatcher->queue, dispatcher->queue + 1, --dispatcher->queued);
    review_room(dispatcher, NULL);
}

// These three return when they could next send. A cluster's blocks leave together, so that each is
// there before another can send it anything.
static Cycle send_blocks(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    if (!dispatcher->chosen_count && !gs_dispatcher_can_place(dispatcher)) return NEVER;
    const uint8_t slot = dispatcher->queue[0];
    DispatchedGrid *grid = &dispatcher->grids[slot];
    const uint32_t count = grid->plan.cluster_blocks, *chosen = dispatcher->chosen;
    Cycle possible = max_u64(dispatcher->send_at, grid->send_at);
    if (possible > now) return possible;
    if (grid->skipped == grid->plan.block_count) {
        observe_kernel(dispatcher, GSIM_KERNEL_START, slot, now, worker);
        dispatcher->stretch_ends_at = now + grid->added_cycles;
        drop_first_grid(dispatcher);
        return now + 1;
    }
    // With nowhere to go, it may be time to release a wait.
    if (!dispatcher->chosen_count && !choose_sms(dispatcher, slot, now)) return now + 1;
    for (uint32_t i = 0; i < count; i++)
        possible = max_u64(possible, tick_at(link_credit_time(&dispatcher->sms[chosen[i]].commands),
                                             dispatcher->unit.beat));
    if (possible > now) return possible;
    for (uint32_t i = 0; i < count; i++)
        start_block(dispatcher, &dispatcher->sms[chosen[i]], slot, now, worker);
    dispatcher->chosen_count = 0;
    dispatcher->next_program = grid->plan.terms.share.program + 1U;
    if (grid->sent == grid->plan.block_count) drop_first_grid(dispatcher);
    if (grid->sent == grid->mark) mark_grid(dispatcher, slot, now, worker);
    dispatcher->busy_until = max_u64(dispatcher->busy_until, now * dispatcher->unit.period) +
                             count * dispatcher->config->launch_block_interval *
                                 period_of(dispatcher->config->clock_dispatcher);
    return dispatcher->send_at = dispatcher->busy_until / dispatcher->unit.period;
}

static Cycle send_grants(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    for (HandoffBoard *board = &dispatcher->board; board->grant_count; gs_board_drop_grant(board)) {
        const Grant grant = board->grants[board->first_grant];
        SmView *sm = &dispatcher->sms[grant.warp / board->sm_warps];
        const Cycle possible = tick_at(link_credit_time(&sm->commands), dispatcher->unit.beat);
        if (possible > now) return possible;
        send_command(dispatcher, sm,
                     &(Packet){.kind = PACKET_GRANT,
                               .tag = (uint16_t)(grant.warp % board->sm_warps),
                               .was_parked = grant.was_parked},
                     now, worker);
    }
    return NEVER;
}

static Cycle tell_of_primaries(Dispatcher *dispatcher, Cycle now, Worker *worker) {
    Cycle next = NEVER;
    dispatcher->has_untold = false;
    for (SmView *sm = dispatcher->sms; sm < dispatcher->sms + dispatcher->sm_count; sm++)
        FOR_EACH_BIT (slot, sm->untold) {
            const Cycle possible = tick_at(link_credit_time(&sm->commands), dispatcher->unit.beat);
            if (possible > now) {
                dispatcher->has_untold = true;
                next = min_u64(next, possible);
                break;
            }
            send_command(dispatcher, sm,
                         &(Packet){.kind = PACKET_PRIMARY_ENDED, .kernel = (uint8_t)slot}, now,
                         worker);
            sm->untold &= ~bit_at(slot);
        }
    return next;
}

// Ample time for a signal to cross from SM to SM, and for news of it to come here.
static Cycle quiet_cycles(const Dispatcher *dispatcher) {
    const Config *config = dispatcher->config;
    const Time hops = (config->peer_latency + config->icnt_latency) * period_of(config->clock_icnt);
    return (16 * hops + 1024 * period_of(config->clock_core)) / dispatcher->unit.period + 1;
}

// The recorder may have had more blocks resident than this GPU can, or given a lock to them in
// another order, so a wait may never be met. Returns when to look again.
static Cycle release_if_all_wait(Dispatcher *dispatcher, Cycle now) {
    HandoffBoard *board = &dispatcher->board;
    if (!board->parked_count || board->grant_count || dispatcher->stretched != KERNEL_SLOTS ||
        dispatcher->stalled_sms != dispatcher->busy_sms || gs_dispatcher_can_place(dispatcher))
        return NEVER;
    const Cycle sure_at =
        dispatcher->awaits_peers ? dispatcher->heard_at + quiet_cycles(dispatcher) : now;
    if (now < sure_at) return sure_at;
    dispatcher->unit.counters[gs_board_release_oldest(board)].released_waits++;
    return NEVER;
}

static Cycle run(Unit *unit, const Turn *turn) {
    Dispatcher *dispatcher = (Dispatcher *)unit;
    Cycle now = turn->first;
    if (turn->has_mail) gs_arbiter_poll(&dispatcher->reports, now);
    while (now < turn->end) {
        arbiter_advance(&dispatcher->reports, now);
        hear_reports(dispatcher, now, turn->worker);
        if (dispatcher->site && site_tick(dispatcher->site, now, turn->worker))
            dispatcher->has_declined = false;
        if (dispatcher->stretch_ends_at <= now) end_stretch(dispatcher, now, turn->worker);
        if (dispatcher->reorder_at <= now && !dispatcher->chosen_count &&
            gs_reorder_grids(dispatcher, now)) {
            dispatcher->has_declined = false;
            review_room(dispatcher, NULL);
        }
        if (dispatcher->is_shared && !dispatcher->chosen_count) take_turns(dispatcher, now);
        Cycle next =
            dispatcher->has_untold ? tell_of_primaries(dispatcher, now, turn->worker) : NEVER;
        next = min_u64(next, release_if_all_wait(dispatcher, now));
        next = min_u64(next, send_grants(dispatcher, now, turn->worker));
        Cycle next_block;
        while ((next_block = send_blocks(dispatcher, now, turn->worker)) == now)
            if (dispatcher->is_shared) take_turns(dispatcher, now);
        next = min_u64(next, min_u64(next_block, dispatcher->stretch_ends_at));
        if (dispatcher->site) next = min_u64(next, site_next(dispatcher->site));
        if (!dispatcher->chosen_count) next = min_u64(next, dispatcher->reorder_at);
        now = next_tick(turn, now, min_u64(next, arbiter_next(&dispatcher->reports, now, now)));
    }
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Dispatcher *dispatcher = (const Dispatcher *)unit;
    for (const DispatchedGrid *grid = dispatcher->grids; grid < dispatcher->grids + KERNEL_SLOTS;
         grid++)
        if (grid->drained < grid->plan.block_count)
            gs_error_append(
                report,
                "\n  the dispatcher waits for %u running blocks, with %u of %u still to start",
                grid->sent - grid->drained, grid->plan.block_count - grid->sent,
                grid->plan.block_count);
    if (dispatcher->has_declined)
        gs_error_append(report, "\n  the policy '%s' will not place the next block",
                        dispatcher->placement->policy->name);
}

static const UnitType dispatcher_type = {CLOCK_CORE, WORK_OTHER, run, .explain_wait = explain_wait};

Dispatcher *gs_dispatcher_create(Plugins *plugins) {
    Engine *engine = plugins->engine;
    const Config *config = plugins->config;
    Arena *arena = plugins->arena;
    Dispatcher *dispatcher = NEW_PADDED(arena, Dispatcher, 1);
    gs_engine_add(engine, &dispatcher->unit, &dispatcher_type, 1);
    dispatcher->unit.counters = gs_ledger_open(gs_engine_ledger(engine), GSIM_PART_GPU, 0, arena);
    const PolicyHome home = {plugins, &dispatcher->unit, .counters = dispatcher->unit.counters};
    dispatcher->site = gs_site_create(&home, GSIM_IN_DISPATCHER);
    PolicyUnit *placer = SITE_DECIDER(dispatcher->site, place_block),
               *governor = SITE_DECIDER(dispatcher->site, choose_clock);
    dispatcher->placement = placer ? placer : gs_policy_unit(&home, config->launch_placement);
    dispatcher->governor = governor ? governor : gs_policy_unit(&home, config->power_governor);
    dispatcher->loads = NEW_PADDED(arena, gsim_sm_load, config->gpu_sms);
    dispatcher->config = config;
    dispatcher->engine = engine;
    dispatcher->stretched = KERNEL_SLOTS;
    dispatcher->stretch_ends_at = NEVER;
    dispatcher->sms = NEW_PADDED(arena, SmView, config->gpu_sms);
    dispatcher->board = gs_board_create((uint32_t)config->gpu_sms, sm_warp_places(config), arena);
    gs_arbiter_init(&dispatcher->reports, (uint32_t)config->gpu_sms, dispatcher->unit.period,
                    arena);
    return dispatcher;
}

void gs_dispatcher_connect(Dispatcher *dispatcher, const Unit *tpc, uint32_t number, uint32_t gpc,
                           LinkEnd *commands, LinkEnd *reports) {
    dispatcher->loads[dispatcher->sm_count] = (gsim_sm_load){.number = number, .gpc = gpc};
    SmView *sm = &dispatcher->sms[dispatcher->sm_count++];
    const Config *config = dispatcher->config;
    const Time latency = config->icnt_latency * period_of(config->clock_icnt);
    // Credits for as many blocks as an SM can hold.
    const LinkSpec spec = {latency, divide_up(2 * latency, config->sm_max_blocks)};
    gs_engine_connect(dispatcher->engine, &dispatcher->unit, &sm->commands, tpc, commands, spec);
    gs_engine_connect(dispatcher->engine, tpc, reports, &dispatcher->unit,
                      gs_arbiter_add(&dispatcher->reports), spec);
}

void gs_dispatcher_launch(Dispatcher *dispatcher, uint32_t slot, const GridPlan *plan) {
    const Time latency = max_u64(plan->terms.latency, gs_engine_lookahead(dispatcher->engine));
    dispatcher->grids[slot] = (DispatchedGrid){
        *plan, .found_gpu_idle = !dispatcher->busy_sms && !dispatcher->queued,
        .send_at = plan->terms.start + divide_up(latency, dispatcher->unit.period)};
    dispatcher->queue[dispatcher->queued++] = (uint8_t)slot;
    dispatcher->reorder_at = 0;
    dispatcher->is_shared |= plan->terms.share.programs > 1;
    review_room(dispatcher, NULL);
    gs_engine_wake(dispatcher->engine, &dispatcher->unit);
}

void gs_dispatcher_end_primaries(Dispatcher *dispatcher, uint32_t slot) {
    dispatcher->grids[slot].plan.terms.awaits_primary = false;
    for (SmView *sm = dispatcher->sms; sm < dispatcher->sms + dispatcher->sm_count; sm++)
        if (sm->blocks_of[slot]) sm->untold |= bit_at(slot);
    dispatcher->has_untold = true;
    gs_engine_wake(dispatcher->engine, &dispatcher->unit);
}

void gs_dispatcher_skip(Dispatcher *dispatcher, uint32_t slot, uint32_t blocks) {
    DispatchedGrid *grid = &dispatcher->grids[slot];
    grid->skipped += blocks;
    grid->sent += blocks;
    grid->triggered += blocks;
    grid->drained += blocks;
    dispatcher->stretched = slot;
    if (grid->sent < grid->plan.block_count || grid->skipped == grid->sent) return;
    dispatcher->chosen_count = 0;
    drop_first_grid(dispatcher);
}

void gs_dispatcher_add_cycles(Dispatcher *dispatcher, uint32_t slot, Cycle cycles) {
    DispatchedGrid *grid = &dispatcher->grids[slot];
    grid->added_cycles = cycles;
    if (grid->skipped < grid->plan.block_count)
        dispatcher->stretch_ends_at = grid->marked_at + cycles;
    gs_engine_wake(dispatcher->engine, &dispatcher->unit);
}
