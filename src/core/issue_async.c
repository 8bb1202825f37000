// Issues the operations that start asynchronous work, or wait for it.
#include "core/sm.h"

Cycle gs_sm_issue_async(Sm *sm, uint32_t warp, const TimedOperation *operation, Cycle now) {
    AsyncWarp *own = &sm->async_warps[warp];
    own->waits_in = operation;
    own->wait_ends_at = now + 1;
    switch (operation->kind) {
    case OP_WGMMA:
        gs_tensor_enqueue(sm, warp, operation);
        if (operation->flags & OP_ENDS_GROUP) gs_group_commit(&own->groups[GROUP_PRODUCTS]);
        break;
    case OP_BULK:
        if (!gs_tma_enqueue(sm, warp, now)) return now + 1;
        own->wait_ends_at = now + sm->config->tma_interval;
        break;
    case OP_COMMIT:
        gs_group_commit(&own->groups[operation->group]);
        if (operation->group == GROUP_BULK) gs_group_commit(&own->groups[GROUP_BULK_READS]);
        break;
    case OP_SIGNAL:
    case OP_SIGNAL_AFTER_LOADS:
        gs_sm_send_signals(sm, warp, operation->kind == OP_SIGNAL_AFTER_LOADS, now);
        break;
    case OP_PHASE_WAIT:
        own->has_phases = false;
        own->phases.count = 0;
        break;
    case OP_GRID_TRIGGER:
        if (cursor_executed(&sm->warps[warp].cursor)) gs_sm_trigger(sm, warp);
        break;
    case OP_GRID_WAIT:
        if (!cursor_executed(&sm->warps[warp].cursor)) return now + 1;
        break;
    default: break;
    }
    if (gs_sm_wait_is_over(sm, warp, now)) return own->wait_ends_at;
    sm->awaiting_async |= warp_bit(warp);
    sm->warps[warp].counters->mbarrier_waits += operation->kind == OP_PHASE_WAIT;
    return NEVER;
}
