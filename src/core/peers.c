// An SM's port to the others of its GPC. It never refuses a packet that has arrived, so two SMs
// cannot wait for each other.
#include "core/sm.h"

// A signal to a block that has retired is lost, as on the hardware.
static void take_signal(Sm *sm, const Packet *signal, Cycle now) {
    FOR_EACH_BIT (place, sm->used_blocks) {
        Block *block = &sm->blocks[place];
        if (block->number != signal->block || block->slot != signal->kernel) continue;
        gs_block_count_signal(sm, block, signal->tag, now);
        return;
    }
}

static void receive(Sm *sm, Packet packet, Cycle now) {
    sm->peers.receive_at = now + gs_peer_cycles(sm, &packet);
    if (packet.kind == PACKET_PHASE) {
        take_signal(sm, &packet, now);
    } else if (packet.kind == PACKET_DATA || packet.kind == PACKET_ACK) {
        gs_lsu_answer(sm, &packet, now);
    } else {
        const bool returns_data = packet.kind == PACKET_READ || packet.kind == PACKET_ATOMIC;
        sm->peers.receive_at =
            max_u64(sm->peers.receive_at, take_banks(&sm->lsu, max_u32(packet.passes, 1), now));
        gs_peer_push(sm, (Packet){.target = packet.reply_to,
                                  .tag = packet.tag,
                                  .kernel = packet.kernel,
                                  .kind = returns_data ? PACKET_DATA : PACKET_ACK,
                                  .sectors = packet.sectors});
    }
}

Cycle gs_peers_tick(Sm *sm, Cycle now) {
    PeerPort *port = &sm->peers;
    const Beat beat = sm->tpc->beat;
    const Time time = time_of_tick(beat, now);
    if (port->packets.bytes.failed) return gs_sm_run_out_of_memory(sm, now), NEVER;
    if (link_arrival_time(&port->in) <= time && port->receive_at <= now) {
        const Packet packet = *packet_on(&port->in);
        link_pop(&port->in, time, sm->worker);
        receive(sm, packet, now);
    }
    if (fifo_size(&port->packets) && port->send_at <= now && link_credit_time(&port->out) <= time) {
        link_send(&port->out, fifo_front(&port->packets), time, sm->worker);
        port->send_at = now + gs_peer_cycles(sm, fifo_front(&port->packets));
        fifo_pop(&port->packets, sizeof(Packet));
        sm->lsu.refused = false;
    }
    const Cycle send = fifo_size(&port->packets)
                           ? max_u64(port->send_at, tick_at(link_credit_time(&port->out), beat))
                           : NEVER;
    return min_u64(send, max_u64(port->receive_at, tick_at(link_arrival_time(&port->in), beat)));
}
