// Gives the L1 the requests that mechanisms have put off or added.
#include "core/sm.h"
#include "mem/tap.h"

static void answer_here(Sm *sm, const Packet *request, Cycle now) {
    const Packet reply = answer_to(request);
    gs_lsu_answer(sm, &reply, now);
}

// Once the L1 has room for a miss it refuses nothing. The tags take as many of these in a cycle as
// they do of any.
static bool leave_gate(Sm *sm, Gate *gate, Cycle now) {
    uint64_t passed = 0;
    for (; passed < sm->config->l1_tags && delay_next(&gate->requests) <= now; passed++) {
        gate->is_blocked = !l1_can_miss(&sm->l1);
        if (gate->is_blocked) break;
        const Delayed due = gs_delay_pop(&gate->requests);
        const Packet *request = (const Packet *)&due.message;
        if (gs_sm_look_up(sm, request, due.mark, now) == L1_HIT) answer_here(sm, request, now);
        sm->lsu.refused = false;
    }
    for (; delay_next(&gate->answers) <= now; passed++) {
        const Delayed due = gs_delay_pop(&gate->answers);
        answer_here(sm, (const Packet *)&due.message, now);
    }
    return passed;
}

bool gs_sm_pass_requests(Sm *sm, Cycle now) {
    bool has_moved = sm->gate && leave_gate(sm, sm->gate, now);
    for (Packet request; take_added_prefetch(sm->site, &request); has_moved = true)
        if (sm->residents[request.kernel].blocks) gs_sm_prefetch_line(sm, request, now);
    return has_moved;
}

// What unblocks the gate happens in a tick of the L1.
Cycle gs_sm_next_request(const Sm *sm) {
    const Gate *gate = sm->gate;
    return !gate ? NEVER
                 : min_u64(gate->is_blocked ? NEVER : delay_next(&gate->requests),
                           delay_next(&gate->answers));
}
