// Asks the host for what an SM's turn will visit. Nothing here changes a result.
#include "core/sm.h"
#include "mem/tap.h"

enum { STEP_NONE, STEP_SCOREBOARDS, STEP_WARPS, STEP_LOADS, STEP_WAITERS };

void gs_sm_prefetch(const Sm *sm) {
    prefetch_bytes(sm, offsetof(Sm, l1.held.lines));
    prefetch_bytes(&sm->wheel, offsetof(Wheel, distant_due));
}

// A queue whose head is held up lets few warps in.
static Warps likely_warps(const Sm *sm) {
    return sm->live & ~(blocked_warps(sm) | sm->wheel.words[0].distant |
                        (sm->lsu.refused ? sm->awaiting_queue : 0));
}

static void prefetch_warp(const Sm *sm, uint64_t number) {
    __builtin_prefetch(&sm->warps[number]);
    __builtin_prefetch(&sm->warps[number].cursor);
    if (sm->stalls) __builtin_prefetch(&sm->stalls->warps[number]);
}

void gs_sm_prefetch_queues(const Sm *sm) {
    const Lsu *lsu = &sm->lsu;
    const L1 *l1 = &sm->l1;
    links_prefetch(&l1->replies, 1);
    links_prefetch(&l1->requests, 1);
    __builtin_prefetch(sm->commands.next);
    FOR_EACH_WARP (number, likely_warps(sm)) prefetch_warp(sm, number);
    prefetch_bytes(sm->subcores, sm->subcore_count * sizeof(Subcore));
    prefetch_bytes(sm->younger, sizeof sm->younger[0]);
    prefetch_bytes(&lsu->queue[lsu->head], 2 * sizeof(QueuedAccess));
    prefetch_bytes(&lsu->queue[(lsu->head + lsu->count) & lsu->mask], 2 * sizeof(QueuedAccess));
    __builtin_prefetch(&lsu->lines[lsu->next_line]);
    __builtin_prefetch(&lsu->loads[lsu->free_load]);
    __builtin_prefetch(&sm->residents[sm->newest_slot]);
    __builtin_prefetch(sm->instructions.lines);
    prefetch_bytes(&sm->counters[sm->newest_slot], offsetof(Counters, tensor_8bit_flops));
    outbox_prefetch(&l1->outbox);
    miss_prefetch_room(&l1->misses);
    if (l1->held.count) prefetch_bytes(l1->held.lines, l1->held.places * sizeof *l1->held.lines);
}

static void prefetch_scoreboard(const Sm *sm, uint64_t number) {
    const Warp *warp = &sm->warps[number];
    __builtin_prefetch(warp->scoreboard);
    __builtin_prefetch(warp->scoreboard + HOST_LINE_BYTES / sizeof(Cycle));
    __builtin_prefetch(warp->cursor.stream.at);
    if (sm->stalls) __builtin_prefetch(sm->stalls->warps[number].producers);
}

void gs_sm_foresee(const Sm *sm, Time end, Foresight *sight) {
    LinkEnd ahead =
        sm->has_site && sm->site->taps.count ? *gs_taps_outer_replies(sm->site) : sm->l1.replies;
    const Packet *reply;
    sight->answered.count = 0;
    for (int i = 0; i < MOST_FORESEEN && (reply = link_foresee(&ahead, end)); i++) {
        if (reply->kind == PACKET_DATA && reply->tag < FIRST_ADDED_TAG)
            miss_foresee(&sm->l1.misses, &sight->answered, reply->tag);
        else
            __builtin_prefetch(&sm->warps[reply->tag % SM_WARPS]);
    }
    sight->steps_left = sight->answered.count ? STEP_WAITERS : STEP_NONE;
    if (sm->lsu.count) __builtin_prefetch(sm->lsu.queue[sm->lsu.head].lines);
    FOR_EACH_WARP (number, likely_warps(sm)) prefetch_scoreboard(sm, number);
}

// It follows each answer to its waiter, that one's load, and that one's warp. The turn has begun,
// so some of them have gone already, and lead to others.
void gs_sm_foresee_further(const Sm *sm, Foresight *sight) {
    const uint32_t step = sight->steps_left--;
    uint16_t *numbers = sight->answered.tags;
    if (step == STEP_WAITERS) miss_foresee_waiters(&sm->l1.misses, &sight->answered);
    const uint32_t count = sight->answered.count;
    for (uint32_t i = 0; step == STEP_LOADS && i < count; i++) {
        const uint16_t tag = sm->l1.misses.waiters[numbers[i]].request.tag;
        numbers[i] = tag <= sm->config->lsu_loads ? tag : 0;
        __builtin_prefetch(&sm->lsu.loads[numbers[i]]);
    }
    for (uint32_t i = 0; step == STEP_WARPS && i < count; i++)
        prefetch_warp(sm, numbers[i] = sm->lsu.loads[numbers[i]].warp);
    for (uint32_t i = 0; step == STEP_SCOREBOARDS && i < count; i++)
        prefetch_scoreboard(sm, numbers[i]);
}
