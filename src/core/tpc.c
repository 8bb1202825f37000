#include "core/tpc.h"

#include "core/sm.h"
#include "mem/tap.h"
#include "policy/builtin.h"

struct Tpc {
    Unit unit;
    uint32_t sm_count;
    Sm *sms;
};

static Cycle tick_async(Sm *sm, Cycle now) {
    Cycle next = gs_tensor_tick(sm, now);
    next = min_u64(next, gs_tma_tick(sm, now));
    if (sm->has_peers) next = min_u64(next, gs_peers_tick(sm, now));
    return sm->has_timer ? min_u64(next, gs_supply_tick(sm, now)) : next;
}

ALWAYS_INLINE void step(Sm *sm, Cycle now, bool skips_nothing) {
    if (sm->ready) sm->issue(sm, now);
    if (sm->lsu_at <= now || skips_nothing) sm->lsu_at = gs_lsu_tick(sm, now);
    if (sm->async_at <= now) {
        sm->async_at = tick_async(sm, now);
        sm->lsu_at = lsu_next(sm, now);
    }
    if (sm->exchange_at <= now || (sm->draining | sm->awaiting_handoffs | sm->replays_clusters))
        sm->exchange_at = gs_sm_exchange(sm, now);
}

ALWAYS_INLINE Cycle next_step(const Sm *sm, Cycle now) {
    return sm->ready ? now + 1
                     : min_u64(min_u64(warp_wheel_next(&sm->wheel, now), sm->lsu_at),
                               min_u64(sm->exchange_at, sm->async_at));
}

ALWAYS_INLINE Cycle tick(Sm *sm, Cycle now, bool skips_nothing) {
    sm->ready |= warp_wheel_take(&sm->wheel, now);
    step(sm, now, skips_nothing);
    return next_step(sm, now);
}

// Most ticks leave the L1's links alone, and the taps on them then have nothing new.
ALWAYS_INLINE Cycle tick_with_site(Sm *sm, Cycle now, bool skips_nothing, bool has_taps) {
    Site *site = sm->site;
    const Holds *holds = sm->holds;
    const bool are_taps_due = has_taps && (site->taps_at <= now || skips_nothing);
    sm->ready |= warp_wheel_take(&sm->wheel, now);
    if (sm->ready & (holds->all | (holds->loads & sm->wants[PIPE_LSU]))) gs_sm_withhold(sm, now);
    if (are_taps_due && gs_taps_pass_in(site, now, sm->worker)) sm->lsu_at = now;
    const LinkMark requests = link_mark(&sm->l1.requests), replies = link_mark(&sm->l1.replies);
    step(sm, now, skips_nothing);
    const bool had_news = site->has_news, has_worked = site_tick(site, now, sm->worker);
    if (holds->review_at <= now) gs_sm_review_holds(sm, now);
    const bool stirs_taps = has_taps && (are_taps_due || had_news || has_worked ||
                                         link_has_moved(&sm->l1.requests, requests) ||
                                         link_has_moved(&sm->l1.replies, replies));
    const bool has_sent = stirs_taps && gs_taps_pass_out(site, now, sm->worker),
               has_passed =
                   (sm->gate || fifo_size(&site->prefetches)) && gs_sm_pass_requests(sm, now);
    if (has_sent || has_passed) sm->lsu_at = lsu_next(sm, now);
    if (has_taps && (stirs_taps || has_passed || site->has_news))
        site->taps_at = gs_taps_next(site);
    if (has_passed || sm->ready) return now + 1;
    return min_u64(
        min_u64(next_step(sm, now), min_u64(site_next(site), holds->review_at)),
        min_u64(has_taps ? site->taps_at : NEVER, sm->gate ? gs_sm_next_request(sm) : NEVER));
}

ALWAYS_INLINE void take_turn(Sm *sm, const Turn *turn, bool has_site, bool has_taps) {
    Cycle now = max_u64(sm->due, turn->first);
    Foresight sight;
    sight.steps_left = 0;
    if (now < turn->end && turn->is_crowded)
        gs_sm_foresee(sm, time_of_tick(sm->tpc->beat, turn->end - 1), &sight);
    while (now < turn->end) {
        now = next_tick(turn, now,
                        has_site ? tick_with_site(sm, now, turn->every_cycle, has_taps)
                                 : tick(sm, now, turn->every_cycle));
        if (sight.steps_left) gs_sm_foresee_further(sm, &sight);
    }
    sm->due = now;
}

static __attribute__((noinline)) void take_turn_with_site(Sm *sm, const Turn *turn) {
    if (turn->has_mail) sm->site->taps_at = turn->first;
    if (sm->site->taps.count)
        take_turn(sm, turn, true, true);
    else
        take_turn(sm, turn, true, false);
}

// The SMs share nothing, so each runs the whole turn while its state is in the host's cache.
static Cycle run(Unit *unit, const Turn *turn) {
    Tpc *tpc = (Tpc *)unit;
    Cycle next = NEVER;
    for (Sm *sm = tpc->sms; sm < tpc->sms + tpc->sm_count; sm++) {
        sm->worker = turn->worker;
        if (turn->has_mail) sm->due = sm->lsu_at = sm->exchange_at = turn->first;
        if (turn->has_mail && sm->has_peers) sm->async_at = turn->first;
        if (sm->due < turn->end && turn->is_crowded && sm->resident) gs_sm_prefetch_queues(sm);
    }
    for (Sm *sm = tpc->sms; sm < tpc->sms + tpc->sm_count; sm++) {
        if (sm->has_site)
            take_turn_with_site(sm, turn);
        else
            take_turn(sm, turn, false, false);
        next = min_u64(next, sm->due);
    }
    return next;
}

static void prefetch(const Unit *unit) {
    const Tpc *tpc = (const Tpc *)unit;
    for (uint32_t i = 0; i < tpc->sm_count; i++) gs_sm_prefetch(&tpc->sms[i]);
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Tpc *tpc = (const Tpc *)unit;
    for (uint32_t i = 0; i < tpc->sm_count; i++) gs_sm_explain_wait(&tpc->sms[i], report);
}

static bool add_waits(const Tpc *tpc, Waiting *all) {
    for (uint32_t i = 0; i < tpc->sm_count; i++)
        if (!gs_sm_add_waits(&tpc->sms[i], all)) return false;
    return true;
}

static uint64_t unissued(const Tpc *tpc, uint32_t slot) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < tpc->sm_count; i++) count += gs_sm_unissued(&tpc->sms[i], slot);
    return count;
}

static uint64_t uncounted_cycles(const Tpc *tpc, uint32_t slot, Cycle now) {
    uint64_t cycles = 0;
    for (const Sm *sm = tpc->sms; sm < tpc->sms + tpc->sm_count; sm++)
        if (sm->residents[slot].blocks) cycles += now - sm->residents[slot].active_since;
    return cycles;
}

static void explain_threads(const Tpc *tpc, uint32_t slot, gsim_error *report) {
    for (uint32_t i = 0; i < tpc->sm_count; i++) gs_sm_explain_threads(&tpc->sms[i], slot, report);
}

static void wake_sleepers(Tpc *tpc, uint32_t index, Engine *engine, Time now) {
    gs_sm_wake_sleepers(&tpc->sms[index], tick_from(tpc->unit.beat, now));
    gs_engine_wake_at(engine, &tpc->unit, now);
}

static const UnitType tpc_type = {CLOCK_SM, WORK_TPC, run, explain_wait, sizeof(Tpc), prefetch};

static void add_hooks(Sm *sm, Arena *arena) {
    const Config *config = sm->config;
    const EngineOptions *options = gs_engine_options(sm->plugins->engine);
    if (options->detail || sm->plugins->reads_stalls) {
        sm->stalls = NEW_PADDED(arena, Stalls, 1);
        sm->stalls->load_issued_at = NEW_PADDED(arena, uint32_t, config->lsu_loads + 1);
    }
    PolicyUnit *decider = SITE_DECIDER(sm->site, pick_warp);
    const bool has_issue_hooks =
        decider || AGE_TABLES > 1 || (options->observed & GSIM_ISSUE) ||
        chosen_policy(config, config->sm_scheduler) != &gs_policy_greedy_youngest;
    for (uint32_t i = 0; has_issue_hooks && i < sm->subcore_count; i++)
        sm->subcores[i].policy =
            decider
                ? decider
                : gs_policy_unit(&(PolicyHome){sm->plugins, sm->tpc, "sub-core",
                                               sm->number * sm->subcore_count + i, sm->counters},
                                 config->sm_scheduler);
    gs_sm_choose_issue(sm);
    if (!sm->site) return;
    sm->has_site = true;
    gs_sm_add_holds(sm);
    gs_sm_add_l1_hooks(sm);
}

static void init_sm(Sm *sm, Tpc *tpc, uint32_t number, Memory *memory, Kernel *kernels,
                    Arena *arena) {
    const Config *config = memory->config;
    const uint32_t gpc = gpc_of_tpc(&memory->topology, number / memory->topology.sms_per_tpc);
    sm->config = config;
    sm->kernels = kernels;
    sm->counters = gs_ledger_open(gs_engine_ledger(memory->engine), GSIM_PART_SM, number, arena);
    sm->tpc = &tpc->unit;
    sm->core_period = tpc->unit.period;
    sm->number = number;
    sm->gpc = gpc;
    sm->subcore_count = (uint32_t)config->sm_subcores;
    sm->read_window = (uint32_t)config->sm_read_window;
    sm->blocks = NEW_PADDED(arena, Block, config->sm_max_blocks);
    for (uint32_t warp = 0; warp < SM_WARPS; warp++) {
        sm->warps[warp].subcore = (uint8_t)(warp % sm->subcore_count);
        sm->subcores[warp % sm->subcore_count].warps |= warp_bit(warp);
    }
    sm->async_warps = NEW_PADDED(arena, AsyncWarp, SM_WARPS);
    sm->tma = NEW_PADDED(arena, Tma, 1);
    sm->async_at = NEVER;
    sm->instructions = small_cache_of(config->icache_size / INSTRUCTION_BYTES / FETCH_RUN, arena);
    sm->constants = small_cache_of(config->constant_cache_size / CONSTANT_LINE_BYTES, arena);
    gs_lsu_init(&sm->lsu, config, arena);
    const PolicyHome home = {memory->plugins, &tpc->unit, "SM", number, sm->counters};
    sm->plugins = memory->plugins;
    sm->site = gs_site_create(&home, GSIM_IN_SM);
    gs_l1_init(&sm->l1, config,
               &(L1Spec){home, sm->site, half_of_gpc(&memory->topology, gpc), &memory->map}, arena);
    gs_memory_connect(memory, &tpc->unit, gpc, &sm->l1);
    gs_memory_connect_peer(memory, &tpc->unit, gpc, sm->l1.endpoint, &sm->peers.out, &sm->peers.in);
    add_hooks(sm, arena);
}

static Tpc *create_tpc(Memory *memory, uint32_t number, Kernel *kernels, Arena *arena) {
    const Topology *topology = &memory->topology;
    const uint32_t first_sm = number * topology->sms_per_tpc;
    Tpc *tpc = NEW_PADDED(arena, Tpc, 1);
    gs_engine_add(memory->engine, &tpc->unit, &tpc_type, gs_tpc_place(topology, number));
    tpc->sm_count = min_u32(topology->sms_per_tpc, topology->sms - first_sm);
    tpc->sms = NEW(arena, Sm, tpc->sm_count);
    for (uint32_t i = 0; i < tpc->sm_count; i++)
        init_sm(&tpc->sms[i], tpc, first_sm + i, memory, kernels, arena);
    return tpc;
}

static SmPorts ports_of(Tpc *tpc, uint32_t index) {
    if (index >= tpc->sm_count) return (SmPorts){0};
    Sm *sm = &tpc->sms[index];
    return (SmPorts){&tpc->unit, sm->number, sm->gpc, &sm->commands, &sm->reports};
}

static void release(Tpc *tpc) {
    for (Sm *sm = tpc->sms; sm < tpc->sms + tpc->sm_count; sm++) {
        gs_bytes_free(&sm->unsent);
        gs_bytes_free(&sm->tma->queue.bytes);
        gs_bytes_free(&sm->peers.packets.bytes);
        for (uint32_t subcore = 0; subcore < sm->subcore_count; subcore++)
            gs_bytes_free(&sm->products[subcore].bytes);
        for (uint32_t block = 0; block < sm->config->sm_max_blocks; block++) {
            if (sm->used_blocks & bit_at(block))
                sm->kernels[sm->blocks[block].slot].source->type->end_block(
                    sm->blocks[block].handle, NULL);
            gs_bytes_free(&sm->blocks[block].signals);
            gs_bytes_free(&sm->blocks[block].scoreboards);
        }
    }
}

const TpcCode TPC_CODE = {create_tpc,       ports_of,        add_waits,     unissued,
                          uncounted_cycles, explain_threads, wake_sleepers, release};
