#include "support/random.h"

#include "core/occupancy.h"
#include "support/meddler.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t state;

void seed_random(uint32_t seed) {
    state = hash_u32(seed);
}

void for_each_seed(void (*check)(uint32_t seed), uint32_t usual_count) {
    const char *count = getenv("GSIM_TEST_SEEDS"), *from = getenv("GSIM_TEST_FIRST_SEED");
    const uint64_t first = from ? strtoull(from, NULL, 10) : 1,
                   end = first + (count ? strtoull(count, NULL, 10) : usual_count);
    for (uint64_t seed = first; seed < end; seed++) {
        seed_random((uint32_t)seed);
        set_case("with seed %" PRIu64, seed);
        check((uint32_t)seed);
    }
}

uint32_t between(uint32_t least, uint32_t most) {
    return least + random_below(&state, most - least + 1);
}

static void add_mechanisms(Config *config) {
    gsim_error error;
    REQUIRE(gsim_config_add_policy(config, &meddler, &error) &&
                gsim_config_add_policy(config, &bystander, &error) &&
                gs_config_read_text(config,
                                    between(0, 2) ? "gpu.mechanisms = meddler + bystander\n"
                                                    "sm.scheduler = greedy_youngest\n"
                                                    "launch.placement = in_turn\n"
                                                    "l1.replacement = rough_lru\n"
                                                    "l2.replacement = rough_lru\n"
                                                    "dram.scheduler = fr_fcfs"
                                                  : "gpu.mechanisms = bystander",
                                    "test", &error),
            &error);
}

// Small queues and odd counts, where back-pressure and rounding matter most.
gsim_config *random_config(void) {
    static const struct {
        const char *key;
        uint32_t least, most;
    } ranges[] = {
        {"gpu.sms", 1, 9},
        {"gpu.sms_per_cluster", 1, 3},
        {"gpu.gpcs", 1, 4},
        {"clock.core", 500, 3000},
        {"clock.icnt", 500, 3000},
        {"clock.l2", 500, 3000},
        {"clock.dram", 500, 3000},
        {"launch.latency", 0, 200},
        {"launch.graph_saving", 0, 100},
        {"launch.gap", 0, 100},
        {"host.call_cost", 0, 40},
        {"host.launch_cost", 0, 200},
        {"host.graph_launch_cost", 0, 200},
        {"host.wake_latency", 0, 100},
        {"host.function_latency", 0, 300},
        {"copy.to_device_latency", 0, 200},
        {"copy.to_host_latency", 0, 200},
        {"copy.in_device_latency", 0, 200},
        {"copy.rate", 10, 200},
        {"copy.both_ways_rate", 20, 300},
        {"sm.subcores", 1, 4},
        {"lsu.queue", 1, 8},
        {"lsu.loads", 1, 40},
        {"l1.fetch_limit", 1, 4096},
        {"l1.fill_width", 16, 200},
        {"l1.held_stores", 0, 6},
        {"l1.hold_time", 1, 60},
        {"l2.fetch_size", 32, 128},
        {"l2.clean_size", 128, 1024},
        {"host.latency", 1, 60},
        {"host.width", 8, 100},
        {"l1.misses", 1, 64},
        {"l1.miss_queue", 1, 8},
        {"icnt.latency", 1, 40},
        {"icnt.buffer", 1, 4},
        {"icnt.request_width", 16, 200},
        {"icnt.reply_width", 16, 200},
        {"icnt.bridge_latency", 1, 40},
        {"icnt.bridge_width", 16, 200},
        {"l2.slices", 1, 7},
        {"l2.halves", 1, 2},
        {"l2.ways", 1, 4},
        {"l2.size", 1 << 20, 2 << 20},
        {"l2.evict_last_ways", 0, 3},
        {"l2.misses", 1, 32},
        {"l2.queue", 1, 4},
        {"dram.channels", 1, 5},
        {"dram.banks", 16, 20},
        {"dram.read_queue", 1, 16},
        {"dram.write_queue", 1, 16},
        {"dram.latency", 1, 30},
        {"tensor.queue", 1, 3},
        {"tma.copies", 1, 4},
        {"tma.latency", 0, 60},
        {"tma.interval", 1, 40},
        {"poll.sleep_after", 0, 4},
        {"call.printf_latency", 0, 100},
        {"call.malloc_latency", 0, 100},
        {"call.free_latency", 0, 100},
        {"l2.float_atomic_interval", 1, 6},
        {"l2.atomic_rate", 30, 100},
        {"l2.dirty_percent", 1, 100},
        {"l2.fills_partial", 0, 1},
        {"l2.coalesced_lines", 0, 8},
        {"dram.t_faw", 0, 40},
        {"clock.dispatcher", 500, 4000},
        {"fp64.pooled", 0, 1},
        {"imad.own_pipe", 0, 1},
        {"sm.read_window", 0, 4},
        {"tlb.page_size", 4096, 65536},
        {"tlb.sm_entries", 1, 16},
        {"tlb.entry_pages", 1, 16},
        {"tlb.gpc_entries", 1, 64},
        {"tlb.gpu_entries", 1, 256},
        {"tlb.walk_latency", 0, 50},
        {"managed.fault_latency", 0, 300},
        {"managed.page_latency", 0, 50},
        {"peer.latency", 1, 40},
        {"peer.width", 8, 64},
        {"power.limit", 30, 50},
        {"power.window", 100, 5000},
        {"power.least_clock", 300, 1500},
        {"random.bypass_percent", 0, 50},
        {"next_line.lines", 1, 4},
        {"least_loaded.blocks", 1, 8},
    };
    static const char *const policies[][5] = {
        {"sm.scheduler", "greedy_youngest", "greedy_oldest", "round_robin", "two_level"},
        {"launch.placement", "in_turn", "in_turn", "in_turn", "least_loaded"},
        {"l1.replacement", "rough_lru", "rough_lru", "lru", "random"},
        {"l2.replacement", "rough_lru", "rough_lru", "lru", "random"},
        {"l1.prefetcher", "none", "none", "none", "next_line"},
        {"l2.prefetcher", "none", "none", "none", "next_line"},
        {"l2.mapping", "hashed", "hashed", "hashed", "linear"},
        {"dram.scheduler", "fr_fcfs", "fr_fcfs", "fr_fcfs", "fcfs"}};
    gsim_config *config = config_with("");
    gsim_error error;
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        char value[16];
        snprintf(value, sizeof value, "%u", between(ranges[i].least, ranges[i].most));
        REQUIRE(gsim_config_set(config, ranges[i].key, value, &error), &error);
    }
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        REQUIRE(gsim_config_set(config, policies[i][0], policies[i][between(1, 4)], &error),
                &error);
    config->fp16_own_pipe = between(0, 1);
    // The sizes that take other code.
    if (between(0, 3) == 0) config->l1_ways = between(17, 32), config->l2_ways = between(17, 32);
    if (between(0, 3) == 0) config->dram_banks = between(65, 128);
    if (between(0, 3) == 0 && config->sm_subcores > 1)
        config->sm_max_threads = 4096, config->sm_registers *= 2;
    if (between(0, 2) == 0) add_mechanisms(config);
    // Now and then it is a large one.
    if (between(0, 39) == 0) {
        config->gpu_sms = between(10, 512);
        config->gpu_gpcs = between(1, 13);
        config->l2_slices = between(1, 97);
        config->dram_channels = between(1, 83);
    }
    return config;
}

static LoopStep random_step(void) {
    static const LoopStep kinds[] = {
        {.kind = OP_ALU},
        {.kind = OP_SFU},
        {.kind = OP_FP64},
        {.kind = OP_LOAD, .detail = READS_TEXTURE},
        {.kind = OP_BARRIER},
        {.kind = OP_FENCE, .flags = OP_GPU_SCOPE},
        {.kind = OP_SHUFFLE},
        {.kind = OP_LOAD},
        {.kind = OP_LOAD, .flags = OP_BYPASS_L1},
        {.kind = OP_LOAD, .space = SPACE_SHARED},
        {.kind = OP_STORE},
        {.kind = OP_PREFETCH},
        {.kind = OP_STORE, .space = SPACE_LOCAL},
        {.kind = OP_ATOMIC},
        {.kind = OP_ATOMIC, .flags = OP_FLOAT, .space = SPACE_SHARED},
        {.kind = OP_CONSTANT, .space = SPACE_CONSTANT},
        {.kind = OP_LOAD, .base = HOST_ADDRESS},
        {.kind = OP_STORE, .base = HOST_ADDRESS},
        {.kind = OP_REDUCE, .flags = OP_SIGNALS},
        {.kind = OP_LOAD, .flags = OP_WAITS, .handoff = {0, 20}},
    };
    static const uint32_t strides[] = {0, 4, 4, 8, 36, 128, 4100, 262144};
    LoopStep step = kinds[between(0, COUNT_OF(kinds) - 1)];
    if (step.kind != OP_STORE && step.kind != OP_REDUCE && step.kind != OP_PREFETCH)
        step.result = (uint8_t)between(1, 4);
    step.source = (uint8_t)between(0, 4);
    step.reads = (uint8_t)between(0, 255);
    step.per_lane = strides[between(0, 7)];
    step.per_trip = strides[between(0, 7)];
    step.per_warp = strides[between(0, 7)];
    return step;
}

static LoopStep random_async_step(void) {
    static const LoopStep kinds[] = {
        {.kind = OP_MMA, .amount = 2048, .result = 1},
        {.kind = OP_WGMMA, .amount = 8192, .detail = 4096},
        {.kind = OP_ASYNC_LOAD},
        {.kind = OP_COMMIT},
        {.kind = OP_COMMIT},
        {.kind = OP_GROUP_WAIT},
        {.kind = OP_GROUP_WAIT, .amount = 1},
        {.kind = OP_BULK, .copy = BULK_STORE},
        {.kind = OP_BULK, .copy = BULK_REDUCE},
        {.kind = OP_BULK, .copy = BULK_TO_PEER},
        {.kind = OP_BULK, .copy = BULK_PREFETCH},
        {.kind = OP_LOAD, .space = SPACE_CLUSTER, .result = 2},
        {.kind = OP_STORE, .space = SPACE_CLUSTER},
        {.kind = OP_ATOMIC, .space = SPACE_CLUSTER, .result = 1},
        {.kind = OP_LOAD, .space = SPACE_SHARED, .result = 2},
        {.kind = OP_FENCE, .flags = OP_GPU_SCOPE},
    };
    LoopStep step = kinds[between(0, COUNT_OF(kinds) - 1)];
    if (step.kind == OP_COMMIT || step.kind == OP_GROUP_WAIT)
        step.detail = between(0, GROUP_COUNT - 1);
    step.source = (uint8_t)between(0, 2);
    step.base = cluster_address(between(0, 1), 0);
    step.per_lane = 16 * between(0, 40);
    step.rows = between(1, 8);
    step.row_bytes = 16 * between(1, 20);
    return step;
}

// On each trip, every warp signals every block of its cluster in one of three ways, and waits for
// all.
static void make_asynchronous(Loop *loop, const Config *config) {
    static const uint8_t signals[] = {OP_SIGNAL, OP_SIGNAL_AFTER_LOADS, OP_BULK};
    const bool pairs_fit = gs_resident_blocks(
        config, &(LaunchShape){{2, 1, 1}, {32, 1, 1}, .cluster = {2, 1, 1}}, NULL);
    loop->cluster_blocks = pairs_fit ? between(1, 2) : 1;
    loop->blocks *= loop->cluster_blocks;
    loop->step_count = MOST_STEPS;
    for (uint32_t i = 0; i < MOST_STEPS; i++) loop->steps[i] = random_async_step();
    loop->steps[between(0, MOST_STEPS - 2)] = (LoopStep){
        signals[between(0, 2)], .phase = {3, 1, 0}, .rows = 3, .row_bytes = 160, .per_lane = 1024};
    loop->steps[MOST_STEPS - 1] =
        (LoopStep){OP_PHASE_WAIT, .phase = {0, 1, loop->warps * loop->cluster_blocks}};
}

// Any byte is a valid one.
static void add_hints(Loop *loop) {
    for (LoopStep *step = loop->steps; step < loop->steps + loop->step_count; step++) {
        step->hints = between(0, 1) ? (uint8_t)between(0, 255) : 0;
        step->policy = between(0, 1) ? (uint8_t)between(0, 255) : 0;
    }
    LaunchHints *hints = &loop->hints;
    hints->has_carve_out = between(0, 1);
    hints->carve_out = (uint8_t)(hints->has_carve_out ? between(0, 100) : 0);
    hints->hit_property = (uint8_t)between(ACCESS_NORMAL, ACCESS_PERSISTING);
    hints->miss_property = (uint8_t)between(ACCESS_NORMAL, ACCESS_STREAMING);
    hints->hit_ratio = between(0, WHOLE_HIT_RATIO);
    hints->window_bytes = between(0, 1 << 22);
    hints->persisting_bytes = between(0, 1 << 20);
    hints->persisting_resets = between(0, 2);
}

Loop random_loop(const Config *config) {
    Loop loop = {.step_count = MOST_STEPS / 2, .registers = 32};
    loop.blocks = between(1, max_u32(12, (uint32_t)config->gpu_sms / 4));
    loop.warps = between(1, 4);
    loop.trips = between(1, 3);
    loop.shared_bytes = between(0, 120000);
    loop.overlaps = between(0, 3);
    loop.copied_bytes = between(0, 8192);
    for (uint32_t i = 0; i < loop.step_count; i++) loop.steps[i] = random_step();
    if (between(0, 2) == 0) make_asynchronous(&loop, config);
    if (between(0, 1)) add_hints(&loop);
    return loop;
}

static Command random_command(void) {
    static const CommandKind kinds[] = {COMMAND_COPY,          COMMAND_COPY,    COMMAND_COPY,
                                        COMMAND_COPY,          COMMAND_PRELOAD, COMMAND_MARK,
                                        COMMAND_HOST_FUNCTION, COMMAND_WAIT,    COMMAND_POLL,
                                        COMMAND_PAGES,         COMMAND_PAGES};
    Command command = {.kind = kinds[between(0, COUNT_OF(kinds) - 1)]};
    command.copy.address = between(0, 1 << 16);
    command.copy.source = between(0, 1 << 16);
    command.copy.size = between(1, 1 << 15);
    command.copy.kind = between(0, COPY_KIND_COUNT - 1);
    command.copy.is_pageable = between(0, 3) == 0;
    command.copy.is_prefetch = command.copy.kind <= COPY_TO_HOST && between(0, 3) == 0;
    if (command.kind == COMMAND_PAGES)
        command.pages = (PageChange){between(0, 1 << 16), between(1, 1 << 19),
                                     between(0, PAGE_ACTION_COUNT - 1)};
    return command;
}

static void add_at_random(Script *script, Command command, const Loop *loop) {
    for (int call = 0; call < HOST_CALL_COUNT; call++) command.calls[call] = between(0, 2) == 0;
    add_command(script, command, loop);
    for (uint32_t edges = between(0, 2); edges; edges--) {
        const CommandId earlier = script->count - min_u32(script->count, between(1, 4));
        add_edge(script, earlier, between(0, EDGE_KIND_COUNT - 1));
    }
}

void random_script(Script *script, const Loop *loops, uint32_t count) {
    for (uint32_t i = 0; i <= count; i++) {
        for (uint32_t others = between(0, 3); others; others--)
            add_at_random(script, random_command(), NULL);
        Command launch = {.launch.route = between(0, ROUTE_COUNT - 1)};
        launch.launch.priority = between(0, 2);
        if (i < count) add_at_random(script, launch, &loops[i]);
    }
}
