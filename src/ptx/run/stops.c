// Decides whether a warp that runs ahead of the timing model may go on at an instruction.
#include "ptx/run/executor.h"

static bool names(const Instruction *instruction, uint32_t id) {
    bool found =
        instruction->is_guarded && !instruction->guard.is_constant && instruction->guard.id == id;
    for (uint32_t i = 0; i < instruction->source_count; i++)
        found |= !instruction->sources[i].is_constant && instruction->sources[i].id == id;
    for (uint32_t i = 0; i < instruction->result_count; i++)
        found |= instruction->results[i].id == id;
    return found && id != REG_SINK;
}

static Halt halt_for(const HomeAccess *access) {
    return !access ? HALT_NONE : access->open ? HALT_FOR_ANSWER : HALT_FOR_COMMIT;
}

Halt gs_halt_for_operands(const RunningWarp *warp, const Instruction *instruction) {
    if (!(instruction->stops & STOP_FOR_OPERANDS)) return HALT_NONE;
    if (instruction->opcode == PTX_CALL || instruction->opcode == PTX_RET ||
        (instruction->form.flags & FLAG_RELEASE))
        return halt_for(warp->awaited);
    for (const HomeAccess *access = warp->awaited; access; access = access->next_awaited) {
        const Instruction *writer = access->instruction;
        for (uint32_t i = 0; i < writer->result_count; i++)
            if (names(instruction, writer->results[i].id)) return halt_for(access);
    }
    return HALT_NONE;
}

bool gs_wait_is_over(Executor *executor, const Instruction *instruction, uint32_t mask) {
    if (instruction->opcode == PTX_WGMMA_WAIT) return gs_warpgroup_has_caught_up(executor);
    if (instruction->opcode == PTX_CLUSTER_WAIT) return gs_cluster_has_met(executor, mask);
    return gs_phases_have_ended(executor, instruction, mask);
}

// A try at an mbarrier is suspended, as on the hardware. It need never time out if its loop would
// only try again, and the warp has no other lanes to run.
static Halt halt_for_others(Executor *executor, const Instruction *instruction, uint32_t mask) {
    if (gs_wait_is_over(executor, instruction, mask)) return HALT_NONE;
    if (instruction->opcode == PTX_WGMMA_WAIT) return HALT_FOR_WARPGROUP;

    if (instruction->opcode == PTX_CLUSTER_WAIT) return HALT_FOR_CLUSTER;
    if (instruction->poll && !executor->warp->path_count) return HALT_FOR_PHASE;
    if (!(executor->permits & MAY_GIVE_UP)) return HALT_FOR_PHASE_A_WHILE;
    executor->is_steered = true;
    return HALT_NONE;
}

Halt gs_halt_before(Executor *executor, const Instruction *instruction, uint32_t mask) {
    if (!(instruction->stops & STOPS_BEFORE)) return HALT_NONE;
    executor->block->synchronizations += (instruction->form.flags & FLAG_RELEASE) != 0;
    Halt halt = gs_halt_for_operands(executor->warp, instruction);
    if (!halt && (!(instruction->stops & (STOP_UNTIL_ISSUE | STOP_FOR_OTHERS)) ||
                  !(mask = guarded_lanes(executor, instruction, mask))))
        return HALT_NONE;
    executor->observer->reach(executor, instruction->stretch);
    if (halt) return halt;
    if (instruction->stops & STOP_FOR_OTHERS) return halt_for_others(executor, instruction, mask);
    return executor->permits & MAY_ISSUE ? HALT_NONE : HALT_UNTIL_ISSUE;
}

Halt gs_halt_after(Executor *executor, const Instruction *instruction) {
    if (!(instruction->stops & STOPS_AFTER) ||
        (!instruction->result_count &&
         !guarded_lanes(executor, instruction, executor->warp->in_hand.mask)))
        return HALT_NONE;
    executor->observer->reach(executor, instruction->stretch + 1);
    if ((instruction->stops & STOP_UNTIL_PASSED) && !(executor->permits & MAY_PASS))
        return HALT_UNTIL_PASSED;
    return instruction->stops & STOP_FOR_ALL_RESULTS ? halt_for(executor->warp->awaited)
                                                     : HALT_NONE;
}
