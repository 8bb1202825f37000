#include "mem/port.h"

// Over the bridge, each sector of an atomic has its operation and lanes with it.
static uint32_t packet_bytes(const Port *port, const Packet *packet) {
    if (port->splits_atomics && is_atomic_request(packet)) return 2 * sector_bytes(packet->sectors);
    if (is_small_masked_write(packet)) return port->header + 2 * SECTOR_BYTES;
    return max_u32(payload_bytes(packet), port->header);
}

static void forward(Port *port, Cycle now, Worker *worker) {
    const Time time = now * port->unit.period;
    const uint64_t limit = (now + 1) * port->width;
    for (uint32_t input; port->used < limit && (input = arbiter_pick(&port->inputs)) != NO_INPUT;) {
        Packet packet = *packet_at(&port->inputs, input);
        LinkEnd *output = &port->outputs[port->output_of[packet.target]];
        const Time credit = link_credit_time(output);
        if (credit > time) {
            arbiter_block(&port->inputs, input, credit, now);
            continue;
        }
        if (port->tlb && !gpc_tlb_admits(port->tlb, input, &packet, time, worker)) {
            arbiter_block(&port->inputs, input, NEVER, now);
            continue;
        }
        port->used = max_u64(port->used, limit - port->width) + packet_bytes(port, &packet);
        link_send(output, &packet, time, worker);
        arbiter_pop(&port->inputs, input, now, worker);
    }
}

// Returns when the next answer of the MMU's comes.
static Cycle take_translations(Port *port, Cycle now, Worker *worker) {
    if (gpc_tlb_take_answers(port->tlb, now * port->unit.period, worker))
        arbiter_unblock(&port->inputs);
    return tick_at(link_arrival_time(&port->tlb->answers), port->unit.beat);
}

static Cycle run(Unit *unit, const Turn *turn) {
    Port *port = (Port *)unit;
    Cycle now = turn->first;
    if (turn->has_mail) {
        links_prefetch(port->inputs.inputs, port->inputs.count);
        gs_arbiter_poll(&port->inputs, now);
    }
    if (arbiter_busy_inputs(&port->inputs) >= port->output_count / 8)
        links_prefetch(port->outputs, port->output_count);
    Cycle translated_at = port->tlb ? now : NEVER;
    while (now < turn->end) {
        if (translated_at <= now) translated_at = take_translations(port, now, turn->worker);
        arbiter_advance(&port->inputs, now);
        forward(port, now, turn->worker);
        now = next_tick(turn, now, min_u64(translated_at, arbiter_next(&port->inputs, now, now)));
    }
    return now;
}

static void explain_wait(const Unit *unit, gsim_error *report) {
    const Port *port = (const Port *)unit;
    const uint32_t blocked = gs_arbiter_blocked_count(&port->inputs);
    if (blocked)
        gs_error_append(report, "\n  %s %u has %u inputs that wait for a credit", port->role,
                        port->number, blocked);
}

static void prefetch(const Unit *unit) {
    const Port *port = (const Port *)unit;
    gs_arbiter_prefetch(&port->inputs);
    prefetch_bytes(port->outputs, port->output_count * sizeof(LinkEnd));
}

static const UnitType port_type = {CLOCK_ICNT,   WORK_INTERCONNECT, run,
                                   explain_wait, sizeof(Port),      prefetch};

Port *gs_port_create(Engine *engine, const Config *config, const PortSpec *spec, Arena *arena) {
    Port *port = NEW_PADDED(arena, Port, 1);
    gs_engine_add(engine, &port->unit, &port_type, spec->place);
    gs_arbiter_init(&port->inputs, spec->inputs, port->unit.period, arena);
    port->outputs = NEW_PADDED(arena, LinkEnd, spec->outputs);
    port->output_of = NEW_PADDED(arena, uint16_t, 2 * config->l2_slices + config->gpu_sms);
    port->width = (uint32_t)spec->width;
    port->header = (uint32_t)config->icnt_header;
    port->role = spec->role;
    port->number = spec->number;
    return port;
}

LinkEnd *gs_port_add_output(Port *port, uint32_t endpoint) {
    port->output_of[endpoint] = (uint16_t)port->output_count;
    return &port->outputs[port->output_count++];
}
