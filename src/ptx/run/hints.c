// Cache policies and prefetches. None of this changes memory: it tells the timing model what the
// kernel asks of the caches.
#include "exec/cache_policy.h"
#include "exec/meaning.h"
#include "ptx/run/executor.h"

HANDLER(create_policy) {
    const CacheUse use = instruction->cache;
    FOR_EACH_BIT (lane, executor->mask) {
        const uint64_t first = source_value(executor, instruction, 0, lane);
        uint64_t policy = first; // an access property has the same layout
        if (use.policy_kind == POLICY_FRACTIONAL)
            policy = gs_fraction_policy(use.l2, use.evicts_rest_first, f32_of(first));
        else if (use.policy_kind == POLICY_RANGE)
            policy = gs_range_policy(use.l2, use.evicts_rest_first, first,
                                     (uint32_t)source_value(executor, instruction, 1, lane),
                                     (uint32_t)source_value(executor, instruction, 2, lane));
        set_result(executor, instruction->results[0], lane, policy);
    }
}

uint8_t gs_policy_of_lane(const Executor *executor, const Instruction *instruction, uint32_t lane,
                          uint64_t address) {
    return has_cache_policy(instruction)
               ? gs_policy_at(source_value(executor, instruction, policy_source(instruction), lane),
                              address)
               : 0;
}

// False unless it is an address of global or local memory that could be read.
static bool find_cacheable(const Executor *executor, Modifier named, uint64_t *address,
                           uint8_t *space) {
    const AddressWindow window =
        named == MOD_NONE ? (AddressWindow)(*address >> WINDOW_SHIFT) : window_of_space(named);
    if (window == WINDOW_LOCAL) {
        *space = SPACE_LOCAL;
        *address = named == MOD_NONE ? *address - window_base(window) : (uint32_t)*address;
        return *address - executor->warp->stack_start < executor->warp->stack_bytes;
    }
    const Allocation *found =
        window == WINDOW_GLOBAL ? gs_space_find(&executor->machine->space, *address, 1) : NULL;
    *space = SPACE_GLOBAL;
    if (found) *address += found->traced - found->address;
    return found;
}

HANDLER(prefetch) {
    if (!is_cache_request(instruction)) return;
    Addresses *seen = &executor->effects[instruction->effects_at].addresses;
    seen->mask = 0;
    seen->width = 1;
    FOR_EACH_BIT (lane, executor->mask) {
        uint64_t address =
            source_value(executor, instruction, 0, lane) + (uint64_t)instruction->offset;
        uint8_t space = 0;
        if (!find_cacheable(executor, instruction->form.space, &address, &space) ||
            (seen->mask && space != seen->space))
            continue;
        seen->space = space;
        seen->mask |= 1U << lane;
        seen->of_lane[lane] = address;
    }
}
