// mbarrier objects. For the timing model, each arrival or completed transfer is a signal, and a
// wait is for as many signals as it took to end that phase.
#include "ptx/run/executor.h"

// The eight bytes in shared memory, as machine code reads them. Both counts of arrivals are
// negative. The state that an arrival returns is a copy.
typedef struct Mbarrier {
    __extension__ uint64_t unused : 1, expected : 20, bytes : 22, pending : 20, phase : 1;
} Mbarrier;

enum { MOST_ARRIVALS = (1 << 20) - 1, MOST_BYTES = (1 << 22) - 1 };

static uint32_t pending_of(Mbarrier state) {
    return (0 - (uint32_t)state.pending) & MOST_ARRIVALS;
}

typedef struct Target {
    Member *member;
    uint32_t rank, offset;
} Target;

static Mbarrier *state_of(Target target) {
    return (Mbarrier *)(target.member->shared + target.offset);
}

static PhaseUse use_of(Target target) {
    return (PhaseUse){(uint16_t)bit_at(target.rank),
                      (uint16_t)(target.offset / sizeof(Mbarrier) % (MAX_PHASE_BARRIERS - 1) + 1),
                      0};
}

// NULL when out of memory.
static PhaseCount *count_of(Target target) {
    Bytes *phases = &target.member->phases;
    size_t low = 0;
    const size_t count = phases->size / sizeof(PhaseCount);
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (((PhaseCount *)phases->data)[middle].offset < target.offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && ((PhaseCount *)phases->data)[low].offset == target.offset)
        return (PhaseCount *)phases->data + low;
    if (!bytes_reserve(phases, sizeof(PhaseCount))) return NULL;
    PhaseCount *place = (PhaseCount *)phases->data + low;
    memmove(place + 1, place, (count - low) * sizeof *place);
    phases->size += sizeof *place;
    *place = (PhaseCount){.offset = target.offset};
    return place;
}

static Target target_at(const Executor *executor, uint32_t rank, uint32_t offset) {
    return (Target){&executor->block->cluster->members[rank], rank, offset};
}

static Target target_of(Executor *executor, const Instruction *instruction, uint32_t lane,
                        uint64_t address) {
    const Located place = gs_locate(executor, instruction, lane, instruction->form.space, address,
                                    sizeof(Mbarrier), sizeof(Mbarrier));
    if (place.space != SPACE_SHARED && place.space != SPACE_CLUSTER)
        gs_fault(executor, FAULT_ADDRESS, instruction, lane, "an mbarrier is not in shared memory");
    return target_at(executor, rank_of(executor, place), cluster_offset(place.traced));
}

static Target named_target(Executor *executor, const Instruction *instruction, uint64_t lane) {
    return target_of(executor, instruction, (uint32_t)lane,
                     source_value(executor, instruction, 0, lane) + (uint64_t)instruction->offset);
}

// Only a signal can go to another block's.
static Target own_target(Executor *executor, const Instruction *instruction, uint64_t lane) {
    const Target target = named_target(executor, instruction, lane);
    if (target.rank != executor->block->rank)
        gs_fault(executor, FAULT_ADDRESS, instruction, (uint32_t)lane,
                 "'%s' on another block's mbarrier", gs_opcodes[instruction->opcode].name);
    return target;
}

typedef struct Signal {
    Target target;
    bool counts; // it is not one with another lane's
    bool drops;
    uint32_t arrivals;
    int64_t bytes;
} Signal;

static bool take_signal(void *details, gsim_error *error) {
    const Signal *signal = details;
    Mbarrier *state = state_of(signal->target);
    PhaseCount *count = count_of(signal->target);
    if (!count) return FAIL_NO_MEMORY(error);
    if (signal->arrivals > pending_of(*state))
        return FAIL(error, GSIM_FAILED, "%u arrivals at an mbarrier that expects %u more",
                    signal->arrivals, pending_of(*state));
    count->signals += signal->counts;
    if (signal->drops) state->expected = (state->expected + signal->arrivals) & MOST_ARRIVALS;
    state->bytes = (state->bytes + (uint64_t)signal->bytes) & MOST_BYTES;
    state->pending = (state->pending + signal->arrivals) & MOST_ARRIVALS;
    if (state->pending || state->bytes) return true;
    state->phase = !state->phase;
    state->pending = state->expected;
    count->completed_at = count->signals;
    return true;
}

static void send(Executor *executor, const Instruction *instruction, uint64_t lane, Signal signal) {
    gsim_error error;
    executor->writes++;
    if (executor->memory && signal.target.rank != executor->block->rank)
        *POST(executor, take_signal, Signal, 0) = signal;
    else if (!take_signal(&signal, &error))
        gs_fault(executor, FAULT_TRAP, instruction, (uint32_t)lane, "%s", error.message);
}

// Lanes on one barrier are one signal, or one wait. Returns whether this is the first of them.
static bool note_use(Executor *executor, Effects *effects, PhaseUse use) {
    for (uint32_t i = 0; i < effects->phases.count; i++)
        if (effects->phases.items[i].ranks == use.ranks &&
            effects->phases.items[i].barrier == use.barrier)
            return false;
    APPEND(&executor->arena, effects->phases, use);
    return true;
}

static Effects *start_effects(Executor *executor, const Instruction *instruction) {
    Effects *effects = &executor->effects[instruction->effects_at];
    effects->phases.count = 0;
    return effects;
}

PhaseUse gs_complete_transfer(Executor *executor, const Instruction *instruction, uint32_t lane,
                              uint64_t address, uint32_t ranks, uint32_t bytes) {
    const Target named = target_of(executor, instruction, lane, address);
    const PhaseUse use = {ranks ? (uint16_t)ranks : use_of(named).ranks, use_of(named).barrier, 0};
    FOR_EACH_BIT (rank, use.ranks)
        send(executor, instruction, lane,
             (Signal){target_at(executor, (uint32_t)rank, named.offset), true,
                      .bytes = -(int64_t)bytes});
    return use;
}

HANDLER(mbarrier_init) {
    FOR_EACH_BIT (lane, executor->mask) {
        const uint32_t count = (uint32_t)source_value(executor, instruction, 1, lane);
        if (count - 1 >= MOST_ARRIVALS)
            gs_fault(executor, FAULT_TRAP, instruction, (uint32_t)lane,
                     "an mbarrier for %u arrivals", count);
        *state_of(own_target(executor, instruction, lane)) =
            (Mbarrier){.expected = -count & MOST_ARRIVALS, .pending = -count & MOST_ARRIVALS};
    }
    executor->writes++;
}

HANDLER(mbarrier_signal) {
    const Opcode opcode = instruction->opcode;
    const bool expects = (instruction->form.flags & FLAG_EXPECTS) || opcode == PTX_MBARRIER_EXPECT,
               drops = opcode == PTX_MBARRIER_DROP;
    const bool arrives =
        opcode == PTX_MBARRIER_ARRIVE || drops || (instruction->form.flags & FLAG_NO_INCREMENT);
    Effects *effects = start_effects(executor, instruction);
    executor->block->synchronizations++;
    FOR_EACH_BIT (lane, executor->mask) {
        const Target target = named_target(executor, instruction, lane);
        const uint32_t given = (uint32_t)source_value(executor, instruction, 1, lane);
        const uint32_t arrivals = !arrives                                    ? 0
                                  : expects || instruction->source_count == 1 ? 1
                                                                              : given;
        if (target.rank == executor->block->rank)
            write_element(executor->registers, instruction, 0, lane,
                          read_bytes((const uint8_t *)state_of(target), sizeof(Mbarrier)));
        send(executor, instruction, lane,
             (Signal){target, note_use(executor, effects, use_of(target)), drops, arrivals,
                      expects                           ? (int64_t)given
                      : opcode == PTX_MBARRIER_COMPLETE ? -(int64_t)given
                                                        : 0});
    }
}

// st.async and red.async
HANDLER(store_and_signal) {
    const uint32_t mask = executor->mask,
                   bytes = type_bytes(instruction->form.type) * vector_length(instruction->form);
    (instruction->form.operation ? gs_run_atomic : gs_run_store)(executor, instruction);
    Effects *effects = start_effects(executor, instruction);
    FOR_EACH_BIT (lane, mask) {
        const Target target =
            target_of(executor, instruction, (uint32_t)lane,
                      source_value(executor, instruction, instruction->source_count - 1U, lane));
        send(executor, instruction, lane,
             (Signal){target, note_use(executor, effects, use_of(target)),
                      .bytes = -(int64_t)bytes});
    }
}

static bool has_ended(const Executor *executor, const Instruction *instruction, Target target,
                      uint64_t lane) {
    const uint32_t flags = instruction->form.flags, phase_bit = flags & FLAG_PARITY      ? 0
                                                                : flags & FLAG_IN_HALVES ? 31
                                                                                         : 63;
    return state_of(target)->phase !=
           (source_value(executor, instruction, 1, lane) >> phase_bit & 1);
}

// Mostly all lanes ask the same, and then the first asks for them.
static uint32_t asking_lanes(const Executor *executor, const Instruction *instruction,
                             uint32_t mask) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t *words = (i % 2 ? upper_words_of : words_of)(executor,
                                                                    instruction->sources[i / 2]),
                       first = words[lowest_bit(mask)];
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            differences |= (words[lane] ^ first) & lane_flag(mask, lane);
    }
    return differences ? mask : mask & -mask;
}

bool gs_phases_have_ended(Executor *executor, const Instruction *instruction, uint32_t mask) {
    FOR_EACH_BIT (lane, asking_lanes(executor, instruction, mask))
        if (!has_ended(executor, instruction, own_target(executor, instruction, lane), lane))
            return false;
    return true;
}

// The executor is ahead of the model, so a test that cannot wait has to ask how far that has got.
static bool model_has_had(const Executor *executor, const Instruction *instruction, PhaseUse use) {
    if (!executor->memory || !(instruction->stops & STOP_UNTIL_ISSUE)) return true;
    const Bytes *signals = executor->signals;
    return use.signals <= (use.barrier < signals->size / sizeof(uint32_t)
                               ? ((const uint32_t *)signals->data)[use.barrier]
                               : 0);
}

HANDLER(mbarrier_test) {
    Effects *effects = start_effects(executor, instruction);
    const uint32_t asking = asking_lanes(executor, instruction, executor->mask);
    FOR_EACH_BIT (lane, asking) {
        const Target target = own_target(executor, instruction, lane);
        PhaseUse use = use_of(target);
        use.signals =
            ((const PhaseCount *)require_memory(executor, count_of(target)))->completed_at;
        const bool ended = has_ended(executor, instruction, target, lane) &&
                           model_has_had(executor, instruction, use);
        if (asking == executor->mask)
            set_result(executor, instruction->results[0], lane, ended);
        else
            fill_result(executor, instruction->results[0], ended);
        if (ended)
            note_use(executor, effects, use);
        else
            executor->warp->signature |= bit_at(63);
    }
}

HANDLER(mbarrier_pending) {
    FOR_EACH_BIT (lane, executor->mask) {
        Mbarrier state;
        memcpy(&state, &(uint64_t){source_value(executor, instruction, 0, lane)}, sizeof state);
        set_result(executor, instruction->results[0], lane, pending_of(state));
    }
}
