// Atomics and reductions.
#include "ptx/run/draft.h"
#include "ptx/run/locate.h"

// A draft can put off only what nothing waits for.
static uint32_t defer_in_draft(Executor *executor, const Instruction *instruction, Form form,
                               const Places *places) {
    if (instruction->result_is_read) need_real_memory(executor);
    gs_draft_defer(executor, places->allocations,
                   gs_gather_access(executor, instruction, form, places, places->global, 1));
    return executor->mask & ~places->global;
}

// Both return the lanes that changed memory.
static uint32_t update_lanes(Executor *executor, const Instruction *instruction, Form form,
                             const Places *places, uint32_t mask) {
    const uint32_t operands = operand_count(form),
                   results = instruction->result_count ? element_count(form) : 0;
    uint64_t values[2 * MOST_LANE_ELEMENTS] = {0}, old[MOST_LANE_ELEMENTS] = {0};
    uint32_t changed = 0;
    FOR_EACH_BIT (lane, mask) {
        for (uint32_t i = 0; i < operands; i++)
            values[i] = source_value(executor, instruction, 1 + i, lane);
        changed |= (uint32_t)update_elements(form, places->bytes[lane], values, old) << lane;
        for (uint32_t i = 0; i < results; i++)
            write_element(executor->registers, instruction, i, lane, old[i]);
    }
    return changed;
}

static uint32_t add_words(Executor *executor, const Instruction *instruction, const Places *places,
                          uint32_t mask) {
    const uint32_t *added = source_words(executor, instruction, 1);
    uint32_t *old = executor->registers + instruction->results[0].offset, changed = 0;
    FOR_EACH_BIT (lane, mask) {
        uint32_t *word = (uint32_t *)places->bytes[lane];
        const uint32_t addend = added[lane];
        changed |= (uint32_t)(addend != 0) << lane;
        *word = (old[lane] = *word) + addend;
    }
    return changed;
}

HANDLER(atomic) {
    Places places;
    Form form = instruction->form;
    Effects *effects = gs_locate_lanes(executor, instruction,
                                       type_bytes(form.type) * vector_length(form), true, &places);
    // The L2's adder flushes subnormal numbers. Shared memory's atomics go through the ordinary
    // one.
    form.flags = form.type == TYPE_F32 && effects->addresses.space == SPACE_GLOBAL ? FLAG_FTZ : 0;
    const uint32_t mask = executor->memory && (places.global | places.remote)
                              ? gs_divert_write(executor, instruction, form, &places)
                          : executor->draft && places.global
                              ? defer_in_draft(executor, instruction, form, &places)
                              : executor->mask;
    effects->changed = form.operation == MOD_ADD && (form.type == TYPE_U32 || form.type == TYPE_S32)
                           ? add_words(executor, instruction, &places, mask)
                           : update_lanes(executor, instruction, form, &places, mask);
    // A draft cannot know whether its reduction changes anything, and must count as others do.
    executor->writes +=
        effects->changed || (!executor->memory && places.global && !instruction->result_is_read);
    if (instruction->result_is_read)
        gs_note_strong_read(executor, instruction, effects, &places, mask);
}
