// What the executor needs for machine code, beyond what it has for PTX.
#pragma once

#include "exec/number.h"
#include "ptx/analysis.h"
#include "ptx/run/executor.h"
#include "sass/machine.h"

// arithmetic.c. ROW(name, sources, results, the bits that a negated source has flipped)
// clang-format off
#define COMPUTATIONS(ROW) \
    ROW(join_halves, 2, 1, NO) ROW(split_halves, 1, 2, NO) \
    ROW(add3, 3, 1, ALL) ROW(add3_with_carries, 5, 3, ALL) ROW(shifted_sum, 4, 2, ALL) ROW(product, 4, 1, ALL) \
    ROW(wide_unsigned_product, 5, 3, ALL) ROW(wide_signed_product, 5, 3, ALL) ROW(lower_if_equal, 4, 1, ALL) \
    ROW(byte_distances, 2, 1, NO) ROW(summed_byte_distances, 3, 1, NO) \
    ROW(logic, 3, 1, NO) ROW(logic_or_predicate, 4, 2, ALL) ROW(logic_and_predicate, 4, 2, ALL) ROW(predicate_logic, 3, 2, ALL) \
    ROW(left_shift, 4, 1, NO) ROW(right_shift, 4, 1, NO) ROW(signed_right_shift, 4, 1, NO) \
    ROW(single_add, 2, 1, SIGN) ROW(single_mul, 2, 1, SIGN) ROW(single_mad, 3, 1, SIGN) \
    ROW(flushed_add, 2, 1, SIGN) ROW(flushed_mul, 2, 1, SIGN) ROW(flushed_mad, 3, 1, SIGN) \
    ROW(double_add, 4, 2, SIGN) ROW(double_mul, 4, 2, SIGN) ROW(double_mad, 6, 2, SIGN) \
    ROW(is_hard_division, 2, 1, NO) ROW(sine, 1, 1, NO) ROW(cosine, 1, 1, NO) \
    ROW(upper_reciprocal, 1, 1, NO) ROW(upper_reciprocal_root, 1, 1, NO)
// clang-format on

typedef enum Computation {
#define ROW(name, sources, results, flipped) COMPUTE_##name,
    COMPUTATIONS(ROW)
#undef ROW
} Computation;

Handler gs_computation(Computation computation);

// lanes.c
HANDLER(broadcast);
HANDLER(is_converged);
HANDLER(once);

// calls.c
enum { BUILTIN_ARGUMENT_WORDS = 10 };
HANDLER(check_stack);
void gs_find_machine_destinations(Executor *executor, const BasicBlock *from, uint32_t mask,
                                  uint32_t *blocks);

// banks.c
HANDLER(load_constant);
void gs_start_machine_launch(RunningGrid *running, Arena *arena);
// Of the words that the driver puts before a kernel's parameters.
bool gs_is_launch_word(uint32_t architecture, uint32_t offset);
bool gs_is_reserved_shared_word(uint32_t architecture, uint32_t offset);
uint32_t gs_descriptor_offset(uint32_t architecture);

// As on the hardware, what lies beyond a bank's end reads as 0.
static inline uint64_t read_bank(Bank bank, uint32_t offset, uint32_t size) {
    return offset < bank.size ? read_bytes(bank.bytes + offset, min_u32(size, bank.size - offset))
                              : 0;
}

// What stands for a word of a bank among the constants, until a launch reads it.
static inline uint64_t bank_placeholder(uint32_t bank, uint32_t offset) {
    return bit_at(63) | bank << 16 | offset;
}
