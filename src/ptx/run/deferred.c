// What a live run does with a warp's access to memory that is not its block's own. A plain one goes
// through the SM's view. The model carries the others to their homes, and one to another block's
// shared memory is done at the next commit. Results reach the registers later in both cases.
#include "exec/number.h"
#include "ptx/run/executor.h"

#include <stdlib.h>

HomeAccess *gs_gather_access(Executor *executor, const Instruction *instruction, Form form,
                             const Places *places, uint32_t lanes, uint32_t first_operand) {
    HomeAccess *access = require_memory(executor, gs_access_create(form));
    access->mask = lanes;
    access->instruction = instruction;
    access->accessor = accessor_of(executor);

    FOR_EACH_BIT (lane, lanes) access->memory[lane] = places->bytes[lane];
    for (uint32_t i = 0; i < operand_count(form); i++)
        FOR_EACH_BIT (lane, lanes)
            lane_operands(access, lane)[i] =
                source_value(executor, instruction, first_operand + i, lane);
    return access;
}

static void await_results(Executor *executor, const Instruction *instruction, HomeAccess *access) {
    executor->weight += sizeof *access / 4;
    if (!instruction->result_is_read) {
        executor->writes += access->form.operation != MOD_NONE;
        return;
    }
    access->warp = executor->warp;
    access->next_awaited = executor->warp->awaited;
    executor->warp->awaited = access;
}

void gs_carry(Executor *executor, const Instruction *instruction, Form form, const Places *places,
              uint32_t first_operand) {
    HomeAccess *access =
        gs_gather_access(executor, instruction, form, places, places->global, first_operand);
    Addresses *seen = &executor->effects[instruction->effects_at].addresses;
    seen->space = SPACE_GLOBAL;
    seen->mask = access->mask;
    seen->at_home = true;
    if (form.operation) {
        executor->memory->view->carried_to |= places->allocations;
        view_list(executor->memory->view);
    }
    gs_access_open(&executor->memory->open, access, places->allocations);
    await_results(executor, instruction, access);
    executor->observer->carry(executor, access);
}

static void give_results(HomeAccess *access, RunningWarp *warp) {
    const Instruction *instruction = access->instruction;
    const Type type = access->form.type == TYPE_B128 ? TYPE_B64 : access->form.type;
    FOR_EACH_BIT (lane, access->mask) {
        const uint64_t *results = lane_results(access, lane);
        for (uint32_t i = 0; i < element_count(access->form); i++)
            write_element(warp->registers, instruction, i, lane, extended(results[i], type));
        if (access->open)
            note_seen(warp, (uintptr_t)access->memory[lane], results[0]);
        else if (acts_in_time(instruction))
            note_seen(warp, lane, results[0]);
    }
    HomeAccess **link = &warp->awaited;
    while (*link != access) link = &(*link)->next_awaited;
    *link = access->next_awaited;
}

uint32_t gs_access_finish(HomeAccess *access) {
    RunningWarp *warp = access->warp;
    uint32_t changed = 0;
    FOR_EACH_BIT (lane, access->mask) changed |= (uint32_t)access->changed[lane] << lane;
    if (warp) give_results(access, warp);
    if (warp) warp->writes += changed != 0;
    gs_access_close(access);
    free(access);
    return changed;
}

static bool perform_remote(void *details, gsim_error *error) {
    (void)error;
    HomeAccess *access = *(HomeAccess **)details;
    gs_access_perform_now(access);
    gs_access_finish(access);
    return true;
}

static void send_to_peers(Executor *executor, const Instruction *instruction, Form form,
                          const Places *places) {
    if (instruction->result_is_read && !instruction->has_late_results)
        gs_fault(executor, FAULT_ADDRESS, instruction, lowest_bit(places->remote),
                 "another block's shared memory is accessed without .shared::cluster");
    HomeAccess *access = gs_gather_access(executor, instruction, form, places, places->remote, 1);
    HomeAccess **posted =
        gs_view_post(executor->memory->view, perform_remote, sizeof(HomeAccess *));
    if (!posted) {
        free(access);
        require_memory(executor, posted);
        return;
    }
    *posted = access;
    await_results(executor, instruction, access);
}

// Returns the lanes that are left.
static uint32_t defer(Executor *executor, const Instruction *instruction, Form form,
                      const Places *places, bool is_carried) {
    if (places->remote) send_to_peers(executor, instruction, form, places);
    if (is_carried && places->global) gs_carry(executor, instruction, form, places, 1);
    return executor->mask & ~places->remote & ~(is_carried ? places->global : 0);
}

uint32_t gs_divert_load(Executor *executor, const Instruction *instruction, Places *places,
                        Granules *copies) {
    SmMemory *memory = executor->memory;
    const Form form = {instruction->form.type, .vector = instruction->form.vector};
    const uint32_t left = defer(executor, instruction, form, places, acts_in_time(instruction)),
                   plain = left & places->global;
    if (!(places->allocations & memory->open.allocations)) {
        gs_view_lanes_for_reading(memory->view, plain, places->bytes);
        return left;
    }
    FOR_EACH_BIT (lane, plain) {
        const size_t offset = (uintptr_t)places->bytes[lane] % WIDEST_ACCESS;
        const uint8_t *granule = places->bytes[lane] - offset;
        memcpy(copies->of_lane[lane], gs_view_for_reading(memory->view, granule), WIDEST_ACCESS);
        gs_open_foresee(&memory->open, memory->view->all, accessor_of(executor), granule,
                        copies->of_lane[lane]);
        places->bytes[lane] = copies->of_lane[lane] + offset;
    }
    return left;
}

// A plain store must not overtake an access to the same bytes, so it then goes the same way.
static bool must_follow(Executor *executor, const Places *places, uint32_t width) {
    SmMemory *memory = executor->memory;
    FOR_EACH_BIT (lane, places->allocations & memory->open.allocations ? places->global : 0)
        if (gs_open_touches(&memory->open, memory->view->all, places->bytes[lane], width))
            return executor->is_steered = true;
    return false;
}

uint32_t gs_divert_write(Executor *executor, const Instruction *instruction, Form form,
                         Places *places) {
    View *view = executor->memory->view;
    const uint32_t width = element_bytes(form) * element_count(form),
                   left = defer(executor, instruction, form, places,
                                acts_in_time(instruction) || must_follow(executor, places, width));
    if (!(left & places->global)) return left;
    require_memory(executor, gs_view_make_room(view, WARP_LANES) ? view : NULL);
    view->allocations |= places->allocations;
    gs_view_lanes_for_writing(view, places->global, places->bytes, width);
    return left;
}
