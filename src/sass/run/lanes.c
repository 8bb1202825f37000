// Instructions that look at a warp's lanes together. The second source of each is its guard.
#include "sass/run/handlers.h"

static uint32_t guarded(const Executor *executor, const Instruction *instruction) {
    return executor->mask & true_lanes(source_words(executor, instruction, 1));
}

// All lanes get the first guarded one's value, and the guarded ones hear whether theirs differs.
HANDLER(broadcast) {
    const uint32_t mask = guarded(executor, instruction);
    if (!mask) return;
    const uint32_t *own = source_words(executor, instruction, 0);
    uint32_t values[WARP_LANES], *differs = executor->registers + instruction->results[1].offset;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) values[lane] = own[lowest_bit(mask)];
    FOR_EACH_BIT (lane, instruction->results[1].id ? mask : 0)
        differs[lane] =
            (instruction->form.operation ? differs[lane] : 0) | (own[lane] != values[lane]);
    write_plane(executor, instruction->results[0].offset, values);
}

HANDLER(is_converged) {
    const uint32_t named =
        (uint32_t)source_value(executor, instruction, 0, lowest_bit(executor->mask));
    const bool is_converged =
        !(((named & executor->warp->live) | executor->mask) & ~guarded(executor, instruction));
    fill_result(executor, instruction->results[0], is_converged);
}

HANDLER(once) {
    executor->mask &= -executor->mask;
    gs_general_handler(instruction->opcode)(executor, instruction);
}
