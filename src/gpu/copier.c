#include "gpu/copier.h"

#include "trace/access.h"

// What a copy may have read and not yet written: enough to cover the DRAM's latency.
enum { MOST_BUFFERED_LINES = 8192 };

static bool reads_device(const CopyEngine *engine) {
    return engine->kind == COPY_TO_HOST || engine->kind == COPY_IN_DEVICE;
}

static uint8_t slot_of(const Copier *copier, const CopyEngine *engine) {
    return (uint8_t)(KERNEL_SLOTS + (engine - copier->engines));
}

static uint64_t bytes_per_microsecond(const Copier *copier, const CopyEngine *engine) {
    const Config *config = copier->memory->config;
    if (path_of_copy(engine->kind) == PATH_IN_DEVICE) {
        const uint64_t peak =
            2 * config->clock_dram * config->dram_channels * config->dram_bus_bits / 8;
        return peak * config->copy_dram_share / 100 / (reads_device(engine) ? 2 : 1);
    }
    const uint64_t both_ways = bit_at(PATH_TO_DEVICE) | bit_at(PATH_TO_HOST);
    uint64_t rate = 1000 * config->copy_rate;
    if ((copier->moving & both_ways) == both_ways)
        rate = min_u64(rate, 1000 * config->copy_both_ways_rate / 2);
    if (!engine->is_pageable) return rate;
    return min_u64(rate, 1000 * (reads_device(engine) ? config->copy_pageable_to_host_rate
                                                      : config->copy_pageable_to_device_rate));
}

static void set_paces(Copier *copier) {
    FOR_EACH_BIT (path, copier->moving) {
        CopyEngine *engine = &copier->engines[path];
        engine->line_time = divide_up(1000 * NANOSECOND * LINE_BYTES,
                                      max_u64(1, bytes_per_microsecond(copier, engine)));
    }
}

static uint64_t lines_due(const CopyEngine *engine, Time now) {
    return engine->next_at > now ? 0
                                 : min_u64(engine->lines - engine->begun,
                                           (now - engine->next_at) / engine->line_time + 1);
}

// Without packets. How often this is called does not change where the engines get to.
static void work_out_progress(Copier *copier, Time now) {
    FOR_EACH_BIT (path, copier->sends_packets ? 0 : copier->moving) {
        CopyEngine *engine = &copier->engines[path];
        const uint64_t lines = lines_due(engine, now);
        engine->begun += lines;
        engine->next_at += lines * engine->line_time;
    }
}

static void tell_l2(Copier *copier, CopyEngine *engine) {
    if (engine->written < engine->begun && engine->kind != COPY_TO_HOST)
        gs_memory_note_copy(copier->memory, (engine->first_written + engine->written) * LINE_BYTES,
                            (engine->begun - engine->written) * LINE_BYTES,
                            (CopyNote){slot_of(copier, engine), engine->kind != COPY_TO_DEVICE});
    engine->written = engine->begun;
}

// Returns `now` if it was sent, and otherwise when it can be.
static Cycle send_line(Copier *copier, CopyEngine *engine, PacketKind kind, Cycle now,
                       Worker *worker) {
    const Time period = copier->unit.period;
    const uint64_t whole = kind == PACKET_READ ? engine->first_read + engine->begun
                                               : engine->first_written + engine->written;
    const uint32_t line = (uint32_t)(whole & (low_bits(ADDRESS_BITS) / LINE_BYTES));
    LinkEnd *slice = &copier->slices[home_place(&copier->memory->map, line).owner];
    if (link_credit_time(slice) > now * period)
        return tick_at(link_credit_time(slice), copier->unit.beat);
    link_send(slice,
              &(Packet){.line = line,
                        .reply_to = COPIER_ENDPOINT,
                        .kernel = slot_of(copier, engine),
                        .kind = (uint8_t)kind,
                        .sectors = ALL_SECTORS},
              now * period, worker);
    engine->unanswered_reads += kind == PACKET_READ;
    engine->unanswered_writes += kind == PACKET_WRITE;
    engine->written += kind == PACKET_WRITE || engine->kind == COPY_TO_HOST;
    return now;
}

// These three return when they could next send.
static Cycle write_what_was_read(Copier *copier, CopyEngine *engine, Cycle now, Worker *worker) {
    while (engine->written + engine->unanswered_reads < engine->begun) {
        const Cycle possible = send_line(copier, engine, PACKET_WRITE, now, worker);
        if (possible > now) return possible;
    }
    return NEVER;
}

static Cycle begin_lines(Copier *copier, CopyEngine *engine, Cycle now, Worker *worker) {
    const Time period = copier->unit.period;
    for (; engine->begun < engine->lines; engine->begun++) {
        if (engine->begun - engine->written == MOST_BUFFERED_LINES) return NEVER;
        if (engine->next_at > now * period) return tick_at(engine->next_at, copier->unit.beat);
        const Cycle possible = send_line(
            copier, engine, reads_device(engine) ? PACKET_READ : PACKET_WRITE, now, worker);
        if (possible > now) return possible;
        // Time that was lost to contention is not made up.
        engine->next_at =
            max_u64(engine->next_at, now ? (now - 1) * period : 0) + engine->line_time;
    }
    return NEVER;
}

static Cycle send_lines(Copier *copier, CopyEngine *engine, Cycle now, Worker *worker) {
    const Cycle next_write = write_what_was_read(copier, engine, now, worker);
    return min_u64(next_write, begin_lines(copier, engine, now, worker));
}

// NEVER while that hangs on packets.
static Cycle end_of(const Copier *copier, const CopyEngine *engine) {
    const Time too_late = NEVER / 4; // for the engine, which says so
    const uint64_t left = engine->lines - engine->begun;
    if (engine->unanswered_reads || engine->unanswered_writes ||
        (copier->sends_packets && engine->written < engine->lines))
        return NEVER;
    return tick_at(engine->next_at +
                       min_u64(left, too_late / engine->line_time) * engine->line_time,
                   copier->unit.beat);
}

static void take_replies(Copier *copier, Cycle now, Worker *worker) {
    arbiter_advance(&copier->replies, now);
    for (uint32_t input; (input = arbiter_pick(&copier->replies)) != NO_INPUT;) {
        const Packet *reply = packet_at(&copier->replies, input);
        CopyEngine *engine = &copier->engines[reply->kernel - KERNEL_SLOTS];
        --*(reply->kind == PACKET_DATA ? &engine->unanswered_reads : &engine->unanswered_writes);
        arbiter_pop(&copier->replies, input, now, worker);
    }
}

static Cycle tick(Copier *copier, Cycle now, Worker *worker) {
    const Time time = now * copier->unit.period;
    take_replies(copier, now, worker);
    work_out_progress(copier, time);
    FOR_EACH_BIT (path, copier->moving) {
        if (end_of(copier, &copier->engines[path]) > now) continue;
        copier->engines[path].ended_at = time;
        copier->moving &= ~bit_at(path);
        copier->ended |= bit_at(path);
        set_paces(copier);
        worker->pause_at =
            min_u64(worker->pause_at, time + gs_engine_lookahead(copier->memory->engine));
    }
    Cycle next = arbiter_next(&copier->replies, now, now);
    FOR_EACH_BIT (path, copier->moving) {
        CopyEngine *engine = &copier->engines[path];
        if (copier->sends_packets) next = min_u64(next, send_lines(copier, engine, now, worker));
        next = min_u64(next, end_of(copier, engine));
    }
    return next;
}

static Cycle run(Unit *unit, const Turn *turn) {
    Copier *copier = (Copier *)unit;
    Cycle now = turn->first;
    if (turn->has_mail) gs_arbiter_poll(&copier->replies, now);
    while (now < turn->end) now = next_tick(turn, now, tick(copier, now, turn->worker));
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Copier *copier = (const Copier *)unit;
    if (copier->moving)
        gs_error_append(report, "\n  %u copy engines wait for the L2", count_bits(copier->moving));
}

static const UnitType copier_type = {CLOCK_L2, WORK_INTERCONNECT, run,
                                     .explain_wait = explain_wait};

Copier *gs_copier_create(Memory *memory, Arena *arena) {
    Copier *copier = NEW_PADDED(arena, Copier, 1);
    gs_engine_add(memory->engine, &copier->unit, &copier_type, 1);
    copier->memory = memory;
    copier->slices = NEW_PADDED(arena, LinkEnd, memory->map.slices);
    gs_arbiter_init(&copier->replies, memory->map.slices, copier->unit.period, arena);
    gs_memory_connect_copier(memory, &copier->unit, copier->slices, &copier->replies);
    return copier;
}

void gs_copier_start(Copier *copier, const Command *copy, Time now) {
    const Config *config = copier->memory->config;
    const uint64_t latencies[COPY_PATHS] = {config->copy_to_device_latency,
                                            config->copy_to_host_latency,
                                            config->copy_in_device_latency};
    const CopyPath path = path_of_copy(copy->copy.kind);
    const uint64_t address = path == PATH_TO_HOST ? copy->copy.source : copy->copy.address;
    const Time present = gs_engine_time(copier->memory->engine);
    work_out_progress(copier, present);
    copier->engines[path] =
        (CopyEngine){copy->copy.kind,
                     copy->copy.is_pageable,
                     copy->copy.source / LINE_BYTES,
                     copy->copy.address / LINE_BYTES,
                     divide_up(address % LINE_BYTES + copy->copy.size, LINE_BYTES),
                     .next_at = max_u64(now + latencies[path] * NANOSECOND, present)};
    copier->moving |= bit_at(path);
    set_paces(copier);
    gs_engine_wake(copier->memory->engine, &copier->unit);
}

void gs_copier_set_kernels_running(Copier *copier, bool are_running) {
    if (copier->sends_packets == are_running) return;
    work_out_progress(copier, gs_engine_time(copier->memory->engine));
    FOR_EACH_BIT (path, are_running ? copier->moving : 0) tell_l2(copier, &copier->engines[path]);
    copier->sends_packets = are_running;
    if (copier->moving) gs_engine_wake(copier->memory->engine, &copier->unit);
}

uint64_t gs_copier_moved_bytes(const Copier *copier, CopyPath path) {
    const CopyEngine *engine = &copier->engines[path];
    const Time present = gs_engine_time(copier->memory->engine);
    return LINE_BYTES * (engine->begun + (copier->sends_packets ? 0 : lines_due(engine, present)));
}

uint64_t gs_copier_finish(Copier *copier, CopyPath path) {
    CopyEngine *engine = &copier->engines[path];
    tell_l2(copier, engine);
    copier->ended &= ~bit_at(path);
    return gs_memory_take_write_backs(copier->memory, slot_of(copier, engine));
}
