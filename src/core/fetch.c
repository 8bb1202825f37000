// Instruction fetch: takes a warp to its next segment, through the instruction caches.
#include "core/sm.h"

// A launch brings the start of its code into the cache that a GPC shares. The rest comes from the
// L2 a run at a time, or from DRAM the first time after the caches were emptied.
static Cycle fetch_cycles(Sm *sm, const Warp *warp, uint32_t run) {
    const Config *config = sm->config;
    uint32_t *furthest = &sm->residents[warp->slot].furthest_run;
    if (run < config->icache_shared_size / INSTRUCTION_BYTES / FETCH_RUN)
        return config->icache_miss_interval;
    if (run <= *furthest || !warp->kernel->is_cold) return config->icache_l2_interval;
    *furthest = run;
    return config->icache_dram_interval;
}

// When a run of instructions is there. One that is missing comes no sooner than `earliest`.
static Cycle fetch_run(Sm *sm, const Warp *warp, uint32_t run, Cycle earliest) {
    SmallLine *line = small_cache_line(&sm->instructions, run);
    if (!small_line_holds(line, warp->kernel->serial, run)) {
        sm->fetch_free_at =
            max_u64(sm->fetch_free_at, warp->issue_at) + fetch_cycles(sm, warp, run);
        *line = small_line(warp->kernel->serial, run, max_u64(earliest, sm->fetch_free_at));
    }
    return line->ready_at;
}

// Waits for the warp's next instruction, and fetches ahead up to the first run that may be late.
// The warp then stops there, as at the end of a segment.
static void fetch_ahead(Sm *sm, Warp *warp, uint32_t count, Cycle earliest) {
    const uint32_t first = (uint32_t)(warp->next - warp->kernel->operations), end = first + count;
    uint32_t run = first / FETCH_RUN;
    warp->issue_at = max_u64(warp->issue_at, fetch_run(sm, warp, run, earliest));
    do run++;
    while (run * FETCH_RUN <= end &&
           fetch_run(sm, warp, run, 0) <= warp->issue_at + run * FETCH_RUN - first);
    const uint32_t fetched = min_u32(run * FETCH_RUN, end) - first;
    warp->segment_end = warp->next + fetched;
    warp->unfetched = count - fetched;
}

// Other code has no true addresses, so only the first run after a jump can be late.
static void fetch_roughly(Sm *sm, Warp *warp, Segment segment, Cycle earliest) {
    uint32_t run = segment.first_operation / FETCH_RUN;
    if (earliest)
        warp->issue_at =
            max_u64(warp->issue_at,
                    small_cache_read(&sm->instructions, warp->kernel->serial, run++, earliest));
    for (; run * FETCH_RUN < segment.first_operation + segment.count; run++)
        small_cache_read(&sm->instructions, warp->kernel->serial, run, 0);
    warp->segment_end = warp->next + segment.count;
}

static void note_delays(Sm *sm, const Warp *warp, Cycle of_branch) {
    if (!sm->stalls) return;
    WarpStalls *own = &sm->stalls->warps[warp - sm->warps];
    own->jump_from = warp->issue_at;
    own->miss_from = warp->issue_at + of_branch;
}

void gs_sm_next_segment(Sm *sm, Warp *warp) {
    const Config *config = sm->config;
    if (warp->unfetched) {
        note_delays(sm, warp, 0);
        fetch_ahead(sm, warp, warp->unfetched, 0);
        return;
    }
    const Program *program = warp->kernel->program;
    const SegmentUse use = cursor_segment(&warp->cursor, program);
    const Segment segment = program->segments.items[use.number];
    const Cycle divergence = use.changed_lanes ? config->branch_divergence_latency : 0,
                delay = divergence + (use.jumped ? config->branch_jump_latency : 0),
                earliest =
                    use.jumped ? warp->issue_at + divergence + config->icache_miss_latency : 0;
    note_delays(sm, warp, delay);
    warp->issue_at += delay;
    warp->next = warp->kernel->operations + segment.first_operation;
    if (warp->kernel->is_machine_code)
        fetch_ahead(sm, warp, segment.count, earliest);
    else
        fetch_roughly(sm, warp, segment, earliest);
    warp->counters->warp_instructions += segment.count;
    warp->kernel->lanes[sm->worker->number][use.number] += count_bits(warp->cursor.mask);
}

uint64_t gs_sm_unissued(const Sm *sm, uint32_t slot) {
    uint64_t count = 0;
    FOR_EACH_WARP (number, sm->live) {
        const Warp *warp = &sm->warps[number];
        if (sm->blocks[warp->block].slot == slot)
            count += (uint64_t)(warp->segment_end - warp->next) + warp->unfetched;
    }
    return count;
}
