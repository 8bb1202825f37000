// wgmma: each sub-core's tensor core works through a queue while the warps go on. A product ends
// when its arithmetic is done and the shared-memory banks have delivered its operands.
#include "core/sm.h"

void gs_tensor_enqueue(Sm *sm, uint32_t warp, const TimedOperation *operation) {
    const QueuedProduct product = {operation, (uint8_t)warp,
                                   gs_group_join(sm, warp, GROUP_PRODUCTS)};
    fifo_push(&sm->products[warp % sm->subcore_count], &product, sizeof product);
    sm->warps[warp].loads++;
    sm->async_at = 0;
}

static void start_product(Sm *sm, Subcore *subcore, Fifo *queue, Cycle now) {
    const QueuedProduct product = *(const QueuedProduct *)fifo_front(queue);
    const TimedOperation *operation = product.operation;
    Counters *counters = sm->warps[product.warp].counters;
    fifo_pop(queue, sizeof product);
    const Cycle end =
        max_u64(now + operation->latency, take_banks(&sm->lsu, operation->passes, now));
    if (sm->stalls)
        gs_stalls_take_pipe(sm, (uint32_t)(subcore - sm->subcores), PIPE_TENSOR, now, end);
    subcore->pipe_free_at[PIPE_TENSOR] = end;
    counters->tensor_cycles += operation->latency;
    counters->shared_passes += operation->passes;
    gs_group_leave(sm, product.warp, GROUP_PRODUCTS, product.group,
                   end + sm->config->tensor_async_latency, now);
    gs_sm_wake(sm, subcore->warps, now);
    gs_sm_finish_load(sm, product.warp, now);
}

Cycle gs_tensor_tick(Sm *sm, Cycle now) {
    Cycle next = NEVER;
    for (uint32_t number = 0; number < sm->subcore_count; number++) {
        Subcore *subcore = &sm->subcores[number];
        Fifo *queue = &sm->products[number];
        if (queue->bytes.failed) gs_sm_run_out_of_memory(sm, now);
        if (fifo_size(queue) && subcore->pipe_free_at[PIPE_TENSOR] <= now)
            start_product(sm, subcore, queue, now);
        if (fifo_size(queue)) next = min_u64(next, subcore->pipe_free_at[PIPE_TENSOR]);
    }
    return next;
}
