// The state of a running launch, shared by the handlers of instructions.
#pragma once

#include "base/survey.h"
#include "base/vectors.h"
#include "base/word_search.h"
#include "ptx/run/warps.h"

#include <fenv.h>

// What an instruction did, beyond its results. It has not run unless addresses.mask has a lane.
typedef struct Effects {
    Addresses addresses;
    uint32_t changed;          // the lanes of an atomic that changed memory
    uint32_t barrier, threads; // threads is 0 for the whole block
    uint32_t nanoseconds;
    VECTOR(PhaseUse) phases; // signals or waits; these count whatever the mask is
    VECTOR(BulkCopy) copies; // as do these
    VECTOR(RowRun) runs;     // of each copy in turn
} Effects;

// Follows the warp in hand for the timing model.
typedef struct WarpObserver {
    void (*enter)(Executor *executor, uint32_t basic_block, uint32_t mask);
    // These of the block's lanes do not take its guarded branch, call or exit.
    void (*fall_through)(Executor *executor, uint32_t mask);
    // Whether a pause before entering that block would leave what the model sees as it is.
    bool (*can_pause)(const Executor *executor, uint32_t basic_block, uint32_t mask);
    void (*pause)(Executor *executor);
    // The warp may stop within its block, having run the stretches before this one.
    void (*reach)(Executor *executor, uint32_t stretch);
    // A turn of a polling loop starts, or has ended and achieved nothing.
    void (*attempt)(Executor *executor, bool has_failed);
    // Lanes have exited, and so the warp's others have arrived at a barrier for all of it.
    void (*arrive_late)(Executor *executor, uint32_t barrier, uint32_t threads, bool waits);
    // The access in hand, which is marked `at_home`, does this there.
    void (*carry)(Executor *executor, HomeAccess *access);
} WarpObserver;

// What the blocks on one SM share.
typedef struct SmMemory {
    View *view;
    OpenAccesses open;
} SmMemory;

// What a warp may do, given how far the timing model has got with it.
typedef enum Permit { MAY_PASS = 1, MAY_ISSUE = 2, MAY_GIVE_UP = 4 } Permit;

// Runs one launch's warps on one host thread.
struct Executor {
    // For the instruction in hand.
    union {
        struct {
            uint32_t *registers;
            const uint32_t *constants;
        };
        const uint32_t *planes[2]; // by whether an operand is constant
    };
    uint32_t mask;
    uint64_t guarded_off; // lanes, summed over instructions, since an observer last looked
    RunningWarp *warp;
    RunningBlock *block;
    Effects *effects;
    Allocation *last_allocations; // by effects_at
    uint64_t writes;              // to memory that other threads can see
    uint64_t cycle;
    int64_t lost_nanoseconds; // as in a Moment
    View *view; // that has what it writes to global memory: its SM's, its draft's, or NULL

    // In a live run; otherwise NULL, and memory is accessed directly.
    const WarpObserver *observer;
    SmMemory *memory;
    const Bytes *signals; // as in a Moment
    uint32_t permits;
    uint64_t weight; // bytes, roughly, that the warp in hand has left for a commit or the model
    bool is_ahead;   // far enough
    bool is_steered; // timing could have changed a path or an address

    // Otherwise.
    bool gave_way;     // a warp of the block in hand has, so other blocks should have a turn
    bool has_listened; // a warp of the cluster in hand has read what another may signal by
    uint64_t progress, instructions;
    struct Draft *draft; // or NULL
    Survey *survey;      // or NULL

    RunningGrid *running;
    Machine *machine;
    const Grid *grid;
    const Code *code;
    uint32_t shared_start, shared_end;
    HostVectors vectors;
    float *matrices;
    Bytes scratch, staging, strings[3];
    Fault fault;
    Arena arena;
};

// blocks.c. The first can only look at warps. The second raises on the executor's arena.
Executor gs_executor_of(RunningGrid *running);
void gs_executor_init(Executor *executor, RunningGrid *running);
void gs_executor_free(Executor *executor);

static inline const uint32_t *words_of(const Executor *executor, Operand operand) {
    return executor->planes[operand.is_constant] + operand.offset;
}
static inline const uint32_t *upper_words_of(const Executor *executor, Operand operand) {
    return executor->planes[operand.is_constant] + operand.upper;
}
static inline const uint32_t *source_words(const Executor *executor, const Instruction *instruction,
                                           uint32_t index) {
    return words_of(executor, instruction->sources[index]);
}

static inline const uint32_t *packed_words(const Executor *executor, uint32_t packed) {
    return executor->planes[packed & PACKED_CONSTANT] + (packed & ~(uint32_t)(WARP_LANES - 1));
}
// All ones if it is negated.
static inline uint32_t packed_sign(uint32_t packed) {
    return 0 - packed / PACKED_NEGATED % 2;
}

// One lane's.
static inline uint64_t value_of(const Executor *executor, Operand operand, uint64_t lane) {
    return (uint64_t)upper_words_of(executor, operand)[lane] << 32 |
           words_of(executor, operand)[lane];
}
static inline uint64_t source_value(const Executor *executor, const Instruction *instruction,
                                    uint32_t index, uint64_t lane) {
    return value_of(executor, instruction->sources[index], lane);
}
static inline void set_value(uint32_t *registers, Operand result, uint64_t lane, uint64_t value) {
    registers[result.upper + lane] = (uint32_t)(value >> 32);
    registers[result.offset + lane] = (uint32_t)value;
}
static inline void set_result(const Executor *executor, Operand result, uint64_t lane,
                              uint64_t value) {
    set_value(executor->registers, result, lane, value);
}

// All ones if the lane is in the mask. The table lets a loop over the lanes vectorise on any host.
ALWAYS_INLINE uint32_t lane_flag(uint32_t mask, uint32_t lane) {
#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
    static const uint32_t bits[WARP_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                              FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                              FOUR_BITS(24), FOUR_BITS(28)};
#undef FOUR_BITS
    return mask & bits[lane] ? UINT32_MAX : 0;
}

// Writes the active lanes of the plane at that offset.
ALWAYS_INLINE void write_plane(const Executor *executor, uint32_t offset,
                               const uint32_t *restrict words) {
    uint32_t *restrict plane = executor->registers + offset;
    const uint32_t mask = executor->mask;
    if (mask == executor->warp->live)
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) plane[lane] = words[lane];
    else
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            plane[lane] ^= (plane[lane] ^ words[lane]) & lane_flag(mask, lane);
}

ALWAYS_INLINE void fill_result(const Executor *executor, Operand result, uint32_t word) {
    uint32_t words[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) words[lane] = word;
    write_plane(executor, result.offset, words);
}

// Of an atomic, a clock, or an arrival at an mbarrier.
static inline void write_element(uint32_t *registers, const Instruction *instruction,
                                 uint32_t element, uint64_t lane, uint64_t value) {
    const bool splits = instruction->form.flags & FLAG_IN_HALVES;
    set_value(registers, instruction->results[element << splits], lane, value);
    if (splits) set_value(registers, instruction->results[2 * element + 1], lane, value >> 32);
}

static inline uint32_t true_lanes(const uint32_t *predicate) {
    return odd_words(predicate);
}

static inline uint32_t guarded_lanes(const Executor *executor, const Instruction *instruction,
                                     uint32_t mask) {
    return instruction->is_guarded
               ? mask & (true_lanes(packed_words(executor, instruction->packed_guard)) ^
                         packed_sign(instruction->packed_guard))
               : mask;
}

static inline uint32_t warp_number(const Executor *executor) {
    return (uint32_t)(executor->warp - executor->block->warps);
}

static inline Accessor accessor_of(const Executor *executor) {
    return (Accessor){(uint64_t)executor->running->id << 32 | executor->block->number,
                      executor->block->synchronizations, warp_number(executor)};
}

#define DEFINE_HANDLER(name, body) \
    DEFINE_FOR_HOSTS(void, name, (Executor * executor, const Instruction *instruction), body)

// Defines the handler of that name, and a function that gives its version for this host.
#define FAST_HANDLER(name, body)                                                 \
    DEFINE_HANDLER(run_##name, body)                                             \
    Handler gs_fast_##name(void) {                                               \
        static const Handler versions[VECTOR_KINDS] = HOST_VERSIONS(run_##name); \
        return versions[host_vectors()];                                         \
    }                                                                            \
    void gs_run_##name(Executor *executor, const Instruction *instruction) {     \
        gs_fast_##name()(executor, instruction);                                 \
    }

static inline int host_rounding(Modifier rounding) {
    return rounding == MOD_RZ   ? FE_TOWARDZERO
           : rounding == MOD_RM ? FE_DOWNWARD
           : rounding == MOD_RP ? FE_UPWARD
                                : FE_TONEAREST;
}

// handlers.c
// The one that its row of opcodes.def names, which takes any form.
Handler gs_general_handler(Opcode opcode);
// lanewise_loops.c: NULL unless it has a vector loop for that form.
Handler gs_lanewise_loop(const Instruction *instruction);

// Those that are defined by FAST_HANDLER.
#define FAST_HANDLERS(ROW) \
    ROW(copy_async)        \
    ROW(move_tiles) ROW(async_product) ROW(shuffle) ROW(vote) ROW(active_mask) ROW(join)
#define ROW(name) Handler gs_fast_##name(void);
FAST_HANDLERS(ROW)
#undef ROW

#define HANDLER(name) void gs_run_##name(Executor *executor, const Instruction *instruction)
HANDLER(lanewise);
HANDLER(move);
HANDLER(is_in_space);
HANDLER(nothing);
HANDLER(video);
HANDLER(load);
HANDLER(store);
HANDLER(atomic);
HANDLER(texture);
HANDLER(surface);
HANDLER(texture_query);
HANDLER(product);
HANDLER(async_product);
HANDLER(move_fragment);
HANDLER(move_tiles);
HANDLER(transpose_tile);
HANDLER(copy_async);
HANDLER(copy_bulk);
HANDLER(prefetch_bulk);
HANDLER(prefetch);
HANDLER(create_policy);
HANDLER(publish_tensor_map);
HANDLER(replace_in_tensor_map);
HANDLER(store_and_signal);
HANDLER(mbarrier_init);
HANDLER(mbarrier_signal);
HANDLER(mbarrier_test);
HANDLER(mbarrier_pending);
HANDLER(cluster_arrive);
HANDLER(cluster_wait);
HANDLER(map_address);
HANDLER(rank_of_address);
HANDLER(shuffle);
HANDLER(vote);
HANDLER(match);
HANDLER(reduce);
HANDLER(elect);
HANDLER(active_mask);
HANDLER(allocate_on_stack);
HANDLER(control);
HANDLER(trap);
HANDLER(sleep);
HANDLER(read_clock);
HANDLER(note_execution);
HANDLER(fence);
HANDLER(join);
HANDLER(yield);

// fault.c
_Noreturn void gs_fault(Executor *executor, Fault fault, const Instruction *instruction,
                        uint32_t lane, const char *format, ...) PRINTF_LIKE(5);
void gs_report_stray(Executor *executor, Stray kind, const Instruction *instruction, uint32_t lane,
                     const char *format, ...) PRINTF_LIKE(5);
// Adds what the threads of the block in hand wait for to a report that starts as "deadlock".
void gs_explain_waits(const Executor *executor, gsim_error *report);
_Noreturn void gs_fault_stuck(Executor *executor);
// Raises if it is NULL, for want of memory.
static inline void *require_memory(Executor *executor, void *memory) {
    if (memory) return memory;
    executor->fault = FAULT_HOST;
    gs_raise_no_memory(&executor->arena);
}

void gs_require_whole_warp(Executor *executor, const Instruction *instruction);

// errands.c
// Room for an errand's details, in a live run.
#define POST(executor, errand, Type, extra_bytes) \
    ((Type *)gs_post(executor, errand, sizeof(Type) + (extra_bytes)))
void *gs_post(Executor *executor, Errand errand, size_t size);
// Now, or in a live run at the commit, so that it comes in a fixed order.
void gs_say(Executor *executor, FILE *stream, const Bytes *text);
// Only a launch's first of each kind is passed on.
void gs_say_stray(Executor *executor, Stray kind, const char *text);

// locate.c: these fault unless all the bytes may be accessed.
typedef struct Located {
    uint8_t *bytes;  // of global memory or another block's, only for the functions of spans.c
    uint64_t traced; // the address that the timing model sees
    Space space;
    uint64_t allocation; // its allocation_bit, in global memory
} Located;
Located gs_locate(Executor *executor, const Instruction *instruction, uint32_t lane, Modifier space,
                  uint64_t address, uint64_t size, uint32_t alignment);

// The same, for an instruction that cannot reach another block's shared memory.
Located gs_locate_own(Executor *executor, const Instruction *instruction, uint32_t lane,
                      Modifier space, uint64_t address, uint64_t size, uint32_t alignment);

// Where the bytes are that each active lane's first source points to.
typedef struct Places {
    uint8_t *bytes[WARP_LANES];
    uint32_t global, remote; // lanes; the second are in another block's shared memory
    uint64_t allocations;
} Places;
// Also fills in the instruction's effects.
Effects *gs_locate_lanes(Executor *executor, const Instruction *instruction, uint32_t width,
                         bool writes, Places *places);

// memory.c
Handler gs_access_handler(const Instruction *instruction);
// Of the lanes that have their results.
void gs_note_strong_read(Executor *executor, const Instruction *instruction, const Effects *effects,
                         const Places *places, uint32_t mask);

// spans.c: access to what has been located, as this SM sees it. The bytes that are read hold until
// the next such call. With an operation in `reduction`, writing combines with what is there.
const uint8_t *gs_read_span(Executor *executor, Located place, size_t size);
void gs_write_span(Executor *executor, Located place, const uint8_t *from, size_t size,
                   Form reduction);

// deferred.c: accesses that a live run cannot do at once, or not on memory itself.
typedef struct Granules {
    _Alignas(WIDEST_ACCESS) uint8_t of_lane[WARP_LANES][WIDEST_ACCESS];
} Granules;
// Both return the lanes that are left to do now, and may point them elsewhere. The form of a store
// has MOD_EXCH.
uint32_t gs_divert_load(Executor *executor, const Instruction *instruction, Places *places,
                        Granules *copies);
uint32_t gs_divert_write(Executor *executor, const Instruction *instruction, Form form,
                         Places *places);
// The operands of these lanes start at that source. Free it with free.
HomeAccess *gs_gather_access(Executor *executor, const Instruction *instruction, Form form,
                             const Places *places, uint32_t lanes, uint32_t first_operand);
// Hands the model the lanes that are in global memory.
void gs_carry(Executor *executor, const Instruction *instruction, Form form, const Places *places,
              uint32_t first_operand);
// It has been performed. Gives its warp any results, frees it, and returns the lanes that changed
// memory.
uint32_t gs_access_finish(HomeAccess *access);

// Lets warp.c tell a loop that keeps seeing the same thing from one that is getting somewhere.
static inline void note_seen(RunningWarp *warp, uint64_t address, uint64_t value) {
    warp->signature = ((warp->signature + address) * 0x9E3779B97F4A7C15U + value) | bit_at(63);
}

// Of the block whose shared memory it is.
static inline uint32_t rank_of(const Executor *executor, Located place) {
    return place.space == SPACE_CLUSTER ? cluster_rank(place.traced) : executor->block->rank;
}

// Whether a wait at the instruction is over for these lanes.
bool gs_wait_is_over(Executor *executor, const Instruction *instruction, uint32_t mask);
// mbarrier.c, cluster.c and wgmma.c, for that.
bool gs_cluster_has_met(const Executor *executor, uint32_t mask);
bool gs_phases_have_ended(Executor *executor, const Instruction *instruction, uint32_t mask);
bool gs_warpgroup_has_caught_up(const Executor *executor);
// cluster.c: after lanes of the warp in hand have exited.
void gs_cluster_note_exit(Executor *executor);
// Tells the mbarrier at `address`, or the one at its offset in each of `ranks`, that bytes have
// arrived.
PhaseUse gs_complete_transfer(Executor *executor, const Instruction *instruction, uint32_t lane,
                              uint64_t address, uint32_t ranks, uint32_t bytes);

// hints.c: the byte of base/hints.h, for an access of the lane at this address.
uint8_t gs_policy_of_lane(const Executor *executor, const Instruction *instruction, uint32_t lane,
                          uint64_t address);

// collective.c
uint32_t gs_lanes_needed(const Executor *executor, const Instruction *instruction, uint32_t mask);
// Runs the first instruction of the gathering paths if they are complete, or if `anyway`.
void gs_gather_paths(Executor *executor, bool anyway);

// call.c: each returns the block at which the lane goes on.
uint32_t gs_call(Executor *executor, const BasicBlock *from, uint32_t lane);
uint32_t gs_return(Executor *executor, const BasicBlock *from, uint32_t lane);

void gs_enlarge_stacks(Executor *executor, uint64_t needed);

// join.c: whether the lanes must wait at the start of their block for others of the warp.
bool gs_must_wait_to_join(const Executor *executor, const Path *path);

// builtin.c
typedef struct BuiltinCall {
    const Instruction *instruction;
    uint32_t lane;
    const uint64_t *arguments;
    // Where the two words of its result go, or NULL. A live run fills in malloc's at the commit.
    uint8_t *result[2];
    uint32_t result_bytes;
} BuiltinCall;
void gs_call_builtin(Executor *executor, Builtin builtin, const BuiltinCall *call);

// barrier.c
// Notes the arrival of the lanes in executor->mask, and returns the barrier's number.
uint32_t gs_barrier_arrive(Executor *executor, const Instruction *instruction);
// Releases whatever the arrivals and exits of the warp in hand have completed.
void gs_barriers_settle(Executor *executor, bool after_exit);

// stops.c: whether a warp that runs ahead must halt at its instruction.
Halt gs_halt_before(Executor *executor, const Instruction *instruction, uint32_t mask);
Halt gs_halt_after(Executor *executor, const Instruction *instruction);
Halt gs_halt_for_operands(const RunningWarp *warp, const Instruction *instruction);

// loops.c
// Lanes go back to the start of a loop.
void gs_go_round_loop(Executor *executor, Path *path);
// Lanes are at the start of a polling loop. Returns whether its last turn achieved nothing.
bool gs_attempt_failed(Executor *executor, Path *path);
void gs_start_spinning(Executor *executor, Path *path);

// warp.c: runs the warp in hand until it ends, halts or gives way. False if it could not move.
bool gs_warp_run(Executor *executor);
