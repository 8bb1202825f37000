// Machine operations: what the timing model sees of a kernel. docs/trace-format.md gives their
// numbers.
#pragma once

#include "base/bits.h"
#include "base/warp.h"
#include "trace/listing.h"

#include <gsim/operation.h>

enum {
    MAX_VALUE_CELLS = 4096,
    MAX_OPERATIONS = 1 << 21,
    MAX_MENTIONS = 1 << 23, // of cells, by all operations
    MAX_OPERATION_CELLS = 255,
    BARRIER_CODES = CLUSTER_BARRIER + 1,
};

// What the warp's stream holds each time that the operation runs.
typedef enum Payload {
    PAYLOAD_NONE,
    PAYLOAD_ACCESS,
    PAYLOAD_BARRIER,
    PAYLOAD_DURATION,
    PAYLOAD_EXECUTED, // whether any lane does it
    PAYLOAD_SIGNALS,
    PAYLOAD_WAITS,
    PAYLOAD_COPIES
} Payload;

typedef enum KindTrait {
    KIND_ARITHMETIC = 1,
    KIND_USES_BANKS = 2,    // it reads its operands from the register banks as it issues
    KIND_ACCESS = 4,        // to global, shared or local memory
    KIND_MAY_POLL = 8,      // it can wait for a write, or be waited for
    KIND_ASYNCHRONOUS = 16, // it works beside the warp that issues it, or waits for one that does
    KIND_NO_RESULT = 32,
    KIND_STOPS_UNROLLING = 64, // a loop that has it is left as it is
    KIND_RECORDED_ONLY = 128,  // gsim_builder cannot make it
} KindTrait;

// In the order of gsim_op, which is part of the file format: add at the end.
// clang-format off
#define OPERATION_KINDS(ROW) \
    ROW(ALU, "alu", PAYLOAD_NONE, KIND_ARITHMETIC | KIND_USES_BANKS) \
    ROW(IMAD, "imad", PAYLOAD_NONE, KIND_ARITHMETIC | KIND_USES_BANKS) \
    ROW(FP32, "fp32", PAYLOAD_NONE, KIND_ARITHMETIC | KIND_USES_BANKS) \
    ROW(FP16, "fp16", PAYLOAD_NONE, KIND_ARITHMETIC | KIND_USES_BANKS) \
    ROW(FP64, "fp64", PAYLOAD_NONE, KIND_ARITHMETIC | KIND_USES_BANKS) \
    ROW(SFU, "sfu", PAYLOAD_NONE, KIND_ARITHMETIC) \
    ROW(UNIFORM, "uniform", PAYLOAD_NONE, KIND_ARITHMETIC) \
    ROW(SPECIAL, "special", PAYLOAD_NONE, 0) \
    ROW(PARAMETER, "parameter", PAYLOAD_NONE, 0) \
    ROW(BRANCH, "branch", PAYLOAD_NONE, 0) \
    ROW(EXIT, "exit", PAYLOAD_NONE, KIND_NO_RESULT) \
    ROW(SHUFFLE, "shuffle", PAYLOAD_NONE, 0) \
    ROW(FENCE, "fence", PAYLOAD_NONE, KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(BARRIER, "barrier", PAYLOAD_BARRIER, 0) \
    ROW(SLEEP, "sleep", PAYLOAD_DURATION, KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(CONSTANT, "constant", PAYLOAD_ACCESS, 0) \
    ROW(LOAD, "load", PAYLOAD_ACCESS, KIND_ACCESS | KIND_MAY_POLL) \
    ROW(STORE, "store", PAYLOAD_ACCESS, KIND_ACCESS | KIND_MAY_POLL | KIND_NO_RESULT) \
    ROW(ATOMIC, "atomic", PAYLOAD_ACCESS, KIND_ACCESS | KIND_MAY_POLL) \
    ROW(REDUCE, "reduce", PAYLOAD_ACCESS, KIND_ACCESS | KIND_MAY_POLL | KIND_NO_RESULT) \
    ROW(ASYNC_LOAD, "async_load", PAYLOAD_ACCESS, KIND_ACCESS | KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(MMA, "mma", PAYLOAD_NONE, KIND_STOPS_UNROLLING) \
    ROW(MMA_FP64, "mma_fp64", PAYLOAD_NONE, KIND_STOPS_UNROLLING) \
    ROW(WGMMA, "wgmma", PAYLOAD_NONE, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(BULK, "bulk", PAYLOAD_COPIES, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(COMMIT, "commit", PAYLOAD_NONE, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(GROUP_WAIT, "group_wait", PAYLOAD_NONE, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING) \
    ROW(SIGNAL, "signal", PAYLOAD_SIGNALS, KIND_ASYNCHRONOUS | KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY) \
    ROW(SIGNAL_AFTER_LOADS, "signal_after_loads", PAYLOAD_SIGNALS, KIND_ASYNCHRONOUS | KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY) \
    ROW(PHASE_WAIT, "phase_wait", PAYLOAD_WAITS, KIND_ASYNCHRONOUS | KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY) \
    ROW(CLOCK, "clock", PAYLOAD_EXECUTED, KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY) \
    ROW(PREFETCH, "prefetch", PAYLOAD_ACCESS, KIND_NO_RESULT) \
    ROW(GRID_TRIGGER, "grid_trigger", PAYLOAD_EXECUTED, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY) \
    ROW(GRID_WAIT, "grid_wait", PAYLOAD_EXECUTED, KIND_ASYNCHRONOUS | KIND_NO_RESULT | KIND_STOPS_UNROLLING | KIND_RECORDED_ONLY)
// clang-format on

typedef enum OperationKind {
#define ROW(kind, name, payload, traits) OP_##kind = GSIM_OP_##kind,
    OPERATION_KINDS(ROW)
#undef ROW
        OP_KIND_COUNT
} OperationKind;

static inline bool kind_has(OperationKind kind, KindTrait trait) {
    static const uint8_t all[OP_KIND_COUNT] = {
#define ROW(kind, name, payload, traits) traits,
        OPERATION_KINDS(ROW)
#undef ROW
    };
    return all[kind] & trait;
}

static inline bool is_asynchronous(OperationKind kind) {
    return kind_has(kind, KIND_ASYNCHRONOUS);
}

// What a warp commits in groups. Committing GROUP_BULK also commits the reading of those copies'
// sources.
typedef enum Group { GROUP_LOADS, GROUP_BULK, GROUP_BULK_READS, GROUP_PRODUCTS, GROUP_COUNT } Group;

// The driver's routines that a branch may call, and whose time it then takes.
typedef enum Service { SERVICE_NONE, SERVICE_PRINTF, SERVICE_MALLOC, SERVICE_FREE } Service;

// The `detail` of a conversion, and of a load.
enum { CONVERTS_64_BITS = 1, READS_TEXTURE = 1 };

typedef struct OperationInfo {
    const char *name;
    Payload payload;
} OperationInfo;

extern const OperationInfo gs_operation_info[OP_KIND_COUNT];

typedef enum OperationFlag {
    OP_BYPASS_L1 = 1, // a load
    OP_FLOAT = 2, // an atomic or reduction; in shared memory, any that is a compare-and-swap loop
    OP_INCREMENT = 4,   // a reduction that adds 1, so lanes on one word are counted, not serialised
    OP_ARRIVE_ONLY = 8, // a barrier that does not wait
    OP_ENDS_GROUP = 8,  // a wgmma that commits its group too
    OP_GPU_SCOPE = 16,  // a fence
    OP_WAITS =
        32, // a load or atomic that polls; the handoffs that it waits for follow its addresses
    OP_SIGNALS = 64,       // a write that others may wait for; its handoffs follow its addresses
    OP_GUARD = 128,        // its result is a predicate that guards another operation
    OP_MACHINE_CODE = 256, // the listing has a line for each operation, in order
} OperationFlag;

// Each but the first has a counter, in this order.
typedef enum FlopKind {
    FLOPS_NONE,
    FLOPS_FP16,
    FLOPS_FP32,
    FLOPS_FP64,
    FLOPS_TENSOR_8,
    FLOPS_TENSOR_16,
    FLOPS_TENSOR_TF32,
    FLOPS_TENSOR_FP64,
    FLOP_KIND_COUNT
} FlopKind;

// The registers that an operation reads from the even and the odd bank, up to three of each. The
// upper half is for when its warp issued last, and has left some in the operand caches.
static inline uint8_t bank_reads(const uint32_t all[2], const uint32_t uncached[2]) {
    return (uint8_t)(min_u32(all[0], 3) | min_u32(all[1], 3) << 2 | min_u32(uncached[0], 3) << 4 |
                     min_u32(uncached[1], 3) << 6);
}

static inline uint32_t uncached_reads(uint8_t reads) {
    return (reads >> 4 & 3U) + (reads >> 6 & 3U);
}

// Each value has a numbered cell of its warp's scoreboard, whatever its width.
typedef struct Operation {
    uint16_t kind, flags;
    uint16_t result_count, source_count;
    uint32_t first_cell; // in Program.cells: the results, then the sources
    uint32_t ptx_line;
    uint32_t amount; // a product's multiply-adds, other arithmetic's FLOPs for a lane, the groups
                     // that a wait leaves unfinished, or 1 for a branch that is always taken
    uint32_t
        detail;     // the shared bytes that a wgmma reads, a Group, a branch's Service, or as above
    uint32_t hints; // to the caches; below 256
    uint8_t stall;  // the cycles that machine code leaves before the warp's next; below 16
    uint8_t flops;  // a FlopKind
    uint8_t reads;  // as bank_reads makes them
} Operation;

// Operations that a warp always issues from first to last.
typedef struct Segment {
    uint32_t first_operation, count;
} Segment;

typedef struct Program {
    uint32_t cell_count;
    VECTOR(Operation) operations;
    VECTOR(uint16_t) cells;
    VECTOR(Segment) segments;
    VECTOR(ListedLine) listing; // only while it is written; it has a piece of its own
} Program;

static inline bool program_fits(const Program *program) {
    return program->operations.count <= MAX_OPERATIONS && program->cells.count <= MAX_MENTIONS;
}

void gs_program_write(const Program *program, Bytes *out);
// Marks the reader as failed if the program is not well formed.
void gs_program_read(Arena *arena, ByteReader *in, Program *program);
