#include "sched/arbiter.h"

void gs_arbiter_init(Arbiter *arbiter, uint32_t capacity, Time period, Arena *arena) {
    const uint32_t bank_count = (uint32_t)divide_up(max_u32(capacity, 1), 64);
    *arbiter = (Arbiter){.inputs = NEW_PADDED(arena, LinkEnd, capacity),
                         .banks = NEW_PADDED(arena, InputBank, bank_count),
                         .bank_count = bank_count,
                         .period = period};
}

LinkEnd *gs_arbiter_add(Arbiter *arbiter) {
    arbiter->banks[arbiter->count / 64].empty |= bit_at(arbiter->count);
    return &arbiter->inputs[arbiter->count++];
}

void gs_arbiter_prefetch(const Arbiter *arbiter) {
    prefetch_bytes(arbiter->inputs, arbiter->count * sizeof(LinkEnd));
    for (uint32_t b = 0; b < arbiter->bank_count; b++)
        prefetch_bytes(&arbiter->banks[b], offsetof(InputBank, wheel.distant_due));
}

void gs_arbiter_poll(Arbiter *arbiter, Cycle now) {
    arbiter_unblock(arbiter);
    for (uint32_t b = 0; b < arbiter->bank_count; b++) {
        InputBank *bank = &arbiter->banks[b];
        const uint64_t empty = bank->empty;
        bank->empty = 0;
        bank->ready |= empty;
        FOR_EACH_BIT (input, empty) arbiter_watch(arbiter, 64 * b + (uint32_t)input, now);
    }
}

uint32_t gs_arbiter_blocked_count(const Arbiter *arbiter) {
    uint32_t count = 0;
    for (uint32_t b = 0; b < arbiter->bank_count; b++)
        count += count_bits(arbiter->banks[b].blocked);
    return count;
}
