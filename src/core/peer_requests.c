// What an SM sends to the others of its GPC, for the shared memory and mbarriers of its cluster's
// blocks.
#include "core/sm.h"

Cycle gs_peer_cycles(const Sm *sm, const Packet *packet) {
    return transfer_cycles(payload_bytes(packet), divisor_of(sm->config->peer_width));
}

void gs_peer_push(Sm *sm, Packet packet) {
    sm->counters[packet.kernel].peer_cycles += gs_peer_cycles(sm, &packet);
    fifo_push(&sm->peers.packets, &packet, sizeof packet);
    sm->async_at = 0;
}

static bool is_peer(const Sm *sm, const Block *block, uint32_t rank) {
    const uint32_t size = sm->kernels[block->slot].cluster_blocks;
    return rank < size && rank != block->number % size;
}

bool gs_peer_send(Sm *sm, const Block *block, uint32_t rank, Packet packet) {
    if (!is_peer(sm, block, rank)) return false;
    const Kernel *kernel = &sm->kernels[block->slot];
    packet.block = block->number - block->number % kernel->cluster_blocks + rank;
    packet.kernel = block->slot;
    packet.target = sm_endpoint(&sm->l1.map, kernel->sm_of_block[packet.block]);
    packet.reply_to = sm->l1.endpoint;
    sm->counters[block->slot].peer_bytes += sector_bytes(packet.sectors);
    gs_peer_push(sm, packet);
    return true;
}

L1Outcome gs_peer_access(Sm *sm, const Block *block, const Packet *request) {
    const uint32_t rank = cluster_rank((uint64_t)request->line * LINE_BYTES);
    if (is_peer(sm, block, rank) &&
        fifo_size(&sm->peers.packets) >= sm->config->l1_miss_queue * sizeof(Packet))
        return L1_REFUSED;
    return gs_peer_send(sm, block, rank, *request) ? L1_PENDING : L1_HIT;
}
