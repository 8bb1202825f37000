// Counts a warp's asynchronous operations in the groups that it commits, and sends the signals that
// follow them.
#include "core/sm.h"

uint8_t gs_group_join(Sm *sm, uint32_t warp, uint32_t kind) {
    Groups *groups = &sm->async_warps[warp].groups[kind];
    groups->unfinished[groups->open % GROUP_RING]++;
    return groups->open % GROUP_RING;
}

static void send_due_signals(Sm *sm, uint32_t warp, Cycle now) {
    AsyncWarp *own = &sm->async_warps[warp];
    Groups *groups = &own->groups[GROUP_SIGNALLED_LOADS];
    while (groups->oldest != groups->open && !groups->unfinished[groups->oldest % GROUP_RING])
        gs_sm_signal(sm, sm->warps[warp].block, own->signals[groups->oldest++ % GROUP_RING], now);
}

void gs_group_leave(Sm *sm, uint32_t warp, uint32_t kind, uint8_t group, Cycle ready_at,
                    Cycle now) {
    Groups *groups = &sm->async_warps[warp].groups[kind];
    groups->ready_at[group] = max_u64(groups->ready_at[group], ready_at);
    if (--groups->unfinished[group]) return;
    if (kind == GROUP_SIGNALLED_LOADS)
        send_due_signals(sm, warp, now);
    else
        gs_sm_wake(sm, warp_bit(warp), now);
}

// With the ring full of unfinished groups, the open one stays open and takes in the next.
bool gs_group_commit(Groups *groups) {
    if (groups->open - groups->oldest == GROUP_RING - 1 &&
        groups->unfinished[groups->oldest % GROUP_RING])
        return false;
    groups->oldest += groups->open - groups->oldest == GROUP_RING - 1;
    groups->open++;
    return true;
}

void gs_sm_send_signals(Sm *sm, uint32_t warp, bool after_loads, Cycle now) {
    AsyncWarp *own = &sm->async_warps[warp];
    Groups *groups = &own->groups[GROUP_SIGNALLED_LOADS];
    gs_phases_read(&sm->warps[warp].cursor.stream, false, &own->phases);
    for (uint32_t i = 0; i < own->phases.count; i++) {
        own->signals[groups->open % GROUP_RING] = own->phases.items[i];
        if (after_loads && gs_group_commit(groups))
            send_due_signals(sm, warp, now);
        else
            gs_sm_signal(sm, sm->warps[warp].block, own->phases.items[i], now);
    }
}
