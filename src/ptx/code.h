// A kernel and every function that it can reach, decoded and ready to run.
#pragma once

#include "exec/matrix.h"
#include "exec/texture.h"
#include "ptx/cache_use.h"
#include "ptx/copy.h"
#include "ptx/module.h"

typedef enum OpcodeTrait {
    IS_PURE = 1,     // its results follow from its sources alone
    IS_PER_LANE = 2, // the same sources in every lane need not give the same result
    IS_CONTROL = 4,  // it can send lanes elsewhere, or stop them
    IS_BLOCKING = 8,
    IS_CACHE_REQUEST = 16,
    IS_TEXTURE = 32,
    IS_TEXEL_ACCESS = 64,
    IS_ASYNC = 128, // of tensor cores, asynchronous copies, mbarriers or the cluster's barrier
    IS_MATRIX = 256,
    IS_PRODUCT = 512,
    IS_FRAGMENT = 1024,
    IS_COPY = 2048,
    IS_VIDEO = 4096,
    IS_TWO_WAY = 8192,
    IS_FOUR_WAY = 16384,
} OpcodeTrait;

typedef enum Opcode {
#define OPCODE(constant, name, shape, words, handler, meaning, traits) PTX_##constant,
#include "ptx/opcodes.def"
#undef OPCODE
    PTX_OPCODE_COUNT
} Opcode;

// The registers that come before those that functions declare. ROW(constant, PTX name)
// clang-format off
#define SPECIAL_REGISTERS(ROW) \
    ROW(SINK, "_") ROW(STACK, "") \
    ROW(TID_X, "%tid.x") ROW(TID_Y, "%tid.y") ROW(TID_Z, "%tid.z") \
    ROW(CTAID_X, "%ctaid.x") ROW(CTAID_Y, "%ctaid.y") ROW(CTAID_Z, "%ctaid.z") \
    ROW(LANEID, "%laneid") ROW(WARPID, "%warpid") ROW(SMID, "%smid") \
    ROW(LANEMASK_EQ, "%lanemask_eq") ROW(LANEMASK_LT, "%lanemask_lt") ROW(LANEMASK_LE, "%lanemask_le") \
    ROW(LANEMASK_GT, "%lanemask_gt") ROW(LANEMASK_GE, "%lanemask_ge") \
    /* The hardware reads the rest from constant memory. */ \
    ROW(NTID_X, "%ntid.x") ROW(NTID_Y, "%ntid.y") ROW(NTID_Z, "%ntid.z") \
    ROW(NCTAID_X, "%nctaid.x") ROW(NCTAID_Y, "%nctaid.y") ROW(NCTAID_Z, "%nctaid.z") \
    ROW(CLUSTERID_X, "%clusterid.x") ROW(CLUSTERID_Y, "%clusterid.y") ROW(CLUSTERID_Z, "%clusterid.z") \
    ROW(NCLUSTERID_X, "%nclusterid.x") ROW(NCLUSTERID_Y, "%nclusterid.y") ROW(NCLUSTERID_Z, "%nclusterid.z") \
    ROW(MEMBER_X, "%cluster_ctaid.x") ROW(MEMBER_Y, "%cluster_ctaid.y") ROW(MEMBER_Z, "%cluster_ctaid.z") \
    ROW(NMEMBER_X, "%cluster_nctaid.x") ROW(NMEMBER_Y, "%cluster_nctaid.y") ROW(NMEMBER_Z, "%cluster_nctaid.z") \
    ROW(RANK, "%cluster_ctarank") ROW(NRANK, "%cluster_nctarank") ROW(IS_EXPLICIT, "%is_explicit_cluster") \
    ROW(NWARPID, "%nwarpid") ROW(NSMID, "%nsmid") ROW(GRIDID, "%gridid") \
    ROW(TOTAL_SMEM, "%total_smem_size") ROW(DYNAMIC_SMEM, "%dynamic_smem_size") \
    ROW(WORKSPACE_HIGH, "%envreg1") ROW(WORKSPACE_LOW, "%envreg2")
// clang-format on

typedef enum SpecialRegister {
#define ROW(constant, name) REG_##constant,
    SPECIAL_REGISTERS(ROW)
#undef ROW
        FIRST_DECLARED_REGISTER
} SpecialRegister;

// The hardware reads the special registers from REG_NTID_X on out of constant memory.
static inline bool is_in_constant_memory(uint32_t id) {
    return id >= REG_NTID_X && id < FIRST_DECLARED_REGISTER;
}

// A block's own shared memory starts here, as on the hardware.
enum { RESERVED_SHARED_BYTES = 1024 };
// What a thread's stack may grow by, where its size is not known beforehand.
enum { OPEN_ENDED_STACK_BYTES = 64 * 1024 };

// Values are kept in planes: a 32-bit word for each lane. One that may have 64 bits has a second
// plane for its upper words, which most instructions never touch. A warp's registers start with the
// sink's plane, and one of zeroes.
enum {
    SINK_PLANE = 0,
    ZERO_PLANE = WARP_LANES,
    FIRST_REGISTER_PLANE = 2 * WARP_LANES,
    WIDE_WORDS = 2 * WARP_LANES
};

typedef struct Operand {
    uint32_t id;            // of a register or a constant
    uint32_t offset, upper; // of its planes, in the warp's registers or in the constants
    bool is_constant;
    bool negated;      // "!p" of a guard, "-a" of vmad, or any such source of PTX_COMPUTE
    uint8_t part_bits; // of a video selector such as ".b3210": 8, 16, or 0 if there is none
    uint8_t part_count;
    uint16_t parts; // its digits, four bits each
} Operand;

static inline Operand constant_numbered(uint32_t id) {
    return (Operand){id, id * WIDE_WORDS, id * WIDE_WORDS + WARP_LANES, .is_constant = true};
}

static inline void fill_planes(uint32_t *planes, Operand operand, uint64_t value) {
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        planes[operand.upper + lane] = (uint32_t)(value >> 32);
        planes[operand.offset + lane] = (uint32_t)value;
    }
}

typedef struct Executor Executor;
typedef struct Instruction Instruction;
typedef void (*Handler)(Executor *executor, const Instruction *instruction);

// How a read of memory that other threads write takes part in waiting. polling.c finds these.
typedef enum Poll {
    POLL_NONE,
    POLL_WAIT,  // its loop does nothing else
    POLL_CHECK, // its loop also has work to do, so it waits only when a turn finds none
    POLL_LOCK,  // lanes for which it changes memory have taken a lock
} Poll;

// Why a warp that runs ahead of the timing model may have to stop at an instruction.
typedef enum Stop {
    // Before it.
    STOP_FOR_OPERANDS = 1, // it names a register that an access under way has yet to write
    STOP_UNTIL_ISSUE = 2,  // what it does depends on when it issues
    STOP_FOR_OTHERS = 4,   // it waits for other warps
    // After it.
    STOP_FOR_ALL_RESULTS = 8, // what follows must come after every access that is under way
    STOP_UNTIL_PASSED = 16,   // or after the model has got past it
    STOPS_BEFORE = STOP_FOR_OPERANDS | STOP_UNTIL_ISSUE | STOP_FOR_OTHERS,
    STOPS_AFTER = STOP_FOR_ALL_RESULTS | STOP_UNTIL_PASSED,
} Stop;

enum { MAX_SOURCES = 5 }; // that a handler may read without looking at the count

// An operand in one word: the offset of its first plane, and these in the bits that leaves free.
enum { PACKED_CONSTANT = 1, PACKED_NEGATED = 2, PACKED_SOURCES = 6, PACKED_RESULTS = 3 };

// Long kernels outgrow the host's cache, so all that plain arithmetic reads is in the first 64
// bytes.
struct Instruction {
    Handler run;
    int64_t offset; // added to the address
    uint32_t call;  // an index of Code.calls
    uint32_t packed_guard, packed_sources[PACKED_SOURCES], packed_results[PACKED_RESULTS];
    bool is_guarded, has_negated_source;
    bool is_free; // the decoder added it, and the hardware has no need of it
    uint8_t result_count;

    Operand *results, *sources; // a memory address is the first source; vectors are spread out
    Operand guard;
    uint8_t opcode, source_count;
    Form form;
    union {
        TextureUse texture;
        MatrixUse matrix;
        CopyUse copy;
    };
    CacheUse cache;
    uint8_t poll, stops;
    uint32_t stretch; // counts the places before it at which a warp may stop
    bool may_race;    // it is a plain load of global memory that a branch or an address may follow
    bool may_be_remote;    // its address may be in another block's shared memory
    bool has_late_results; // which may be written after the warp has gone on
    bool result_is_read;
    bool stays_rolled;   // a loop that starts here has .pragma "nounroll"
    uint32_t effects_at; // where its addresses or other values are left for the observer
    uint32_t line, source_file, source_line;
    const struct MachineInstruction *origin; // that it is a part of, or NULL in PTX
};

// An argument or a result of a call: a register, or a .param variable in a frame.
typedef struct Binding {
    bool in_frame;
    bool continues;  // the one before, as an element of a vector does
    bool is_unsized; // an array as long as its argument: the call puts its address in `operand`
    Operand operand;
    uint32_t offset, size;
} Binding;

typedef VECTOR(Binding) Bindings;

typedef enum Builtin {
    BUILTIN_NONE,
    BUILTIN_VPRINTF,
    BUILTIN_MALLOC,
    BUILTIN_FREE,
    BUILTIN_ASSERT_FAIL,
    BUILTIN_ALIGNED_MALLOC,
    BUILTIN_COUNT
} Builtin;

// BUILTIN_NONE for any other function.
Builtin gs_builtin_named(Slice name);
bool gs_is_device_runtime(Slice name);
#define DEVICE_RUNTIME_REFUSAL \
    "the kernel calls the CUDA runtime, as in dynamic parallelism, which is not supported"

typedef struct Call {
    uint32_t
        callee; // an index of Code.routines, or NOT_FOUND: a builtin, or the pointer in source 0
    Builtin builtin;
    Bindings arguments, results;
} Call;

typedef struct Routine {
    const Function *function;
    uint32_t first_block;
    Bindings parameters, results;
    Operand frame; // the local address of its variables
    uint32_t frame_bytes, frame_alignment;
    uint32_t first_offset, offset_end; // of its registers' planes
    bool is_recursive;
} Routine;

// Blocks are numbered so that running the lowest first brings diverged lanes together again: a
// loop's body comes before what follows the loop, and both sides of a branch before their join.
typedef struct BasicBlock {
    Instruction *first, *end;
    const Instruction *control; // the last instruction, if it can send lanes elsewhere or stop them
    uint32_t next;              // for lanes that fall through, or NOT_FOUND
    uint32_t target_count;
    uint32_t *targets;
    uint32_t routine;
    uint32_t predecessor_count;
    uint32_t loop;         // the header of the innermost loop that it is in, or NOT_FOUND
    bool converges;        // it starts with an instruction that waits for the lanes that it names
    bool joins;            // it starts where machine code has diverged lanes wait for each other
    bool may_block;        // it starts with an instruction that waits for other warps
    bool needs_whole_warp; // for a matrix instruction
    bool has_stops;
    bool is_steered; // its branch or its addresses can depend on timing
    bool only_waits; // its branch does no more than keep the lanes at a poll
    bool heads_polling_loop;
    bool repeats_exactly; // if so, a turn that changes neither memory nor `carried` is the next too
    VECTOR(Operand) carried; // the registers by which one turn steers the next
} BasicBlock;

typedef struct Register {
    uint32_t writes, reads;
    const Instruction *writer; // the last one
} Register;

// What the executor knows of the machine code that it runs.
typedef struct MachineInstruction {
    uint32_t address; // in its kernel or function
    Slice text;
} MachineInstruction;

struct Code;
struct RunningGrid;

typedef struct MachineHooks {
    // Sets the launch's constants and parameters. It raises on the arena.
    void (*start)(struct RunningGrid *running, Arena *arena);
    // The block at which a lane goes on after a call, a return or an indirect branch.
    void (*find_destinations)(Executor *executor, const BasicBlock *from, uint32_t mask,
                              uint32_t *blocks);
    // For a message about an instruction that has no line yet: its line of PTX, or 0. It is slow.
    uint32_t (*find_ptx_line)(const struct Code *code, const Instruction *instruction);
} MachineHooks;

typedef struct Code {
    Arena arena;
    const Image *image;
    const MachineHooks *machine; // NULL for PTX
    VECTOR(Routine) routines;    // the kernel first
    VECTOR(BasicBlock) blocks;
    VECTOR(Call) calls;
    VECTOR(uint64_t) constants;
    uint32_t *routine_of_symbol; // the index plus one
    Register *registers;
    uint32_t register_count, effects_count;
    uint32_t special_offsets[FIRST_DECLARED_REGISTER];
    uint32_t words_per_warp; // of all registers
    uint32_t *constant_planes;

    uint32_t parameter_bytes, static_shared_bytes;
    uint32_t stack_bytes, most_stack_bytes; // of a thread: at first, and what it may grow to
    uint32_t dynamic_shared_at;
    uint32_t barriers; // that a block takes up
    bool uses_reserved_shared;
    bool has_polls, has_cluster_barrier;
    // A block may then wait for one that is on an SM, and so cannot execute while the chip stands.
    bool listens_to_other_blocks;
    bool may_race;       // such a load could meet a write of the same launch
    bool watches_shared; // something reads shared memory in simulated time
    bool signals;        // it has volatile or atomic writes that may be to global memory
} Code;

#define FOR_EACH_INSTRUCTION(code, block, instruction)                                      \
    for (BasicBlock *block = (code)->blocks.items; block <= &LAST((code)->blocks); block++) \
        for (Instruction *instruction = block->first; instruction < block->end; instruction++)

// `code` starts as zeroes. Free its arena even if this fails.
bool gs_code_build(Code *code, const Image *image, const Function *kernel, AddressSpace *space,
                   gsim_error *error);

static inline bool has_any_trait(const Instruction *instruction, uint32_t wanted) {
    static const uint16_t all[PTX_OPCODE_COUNT] = {
#define OPCODE(constant, name, shape, words, handler, meaning, traits) traits,
#include "ptx/opcodes.def"
#undef OPCODE
    };
    return all[instruction->opcode] & wanted;
}

static inline bool is_barrier(const Instruction *instruction) {
    return instruction->opcode == PTX_BAR || instruction->opcode == PTX_BARRIER;
}
static inline bool is_control(const Instruction *instruction) {
    return has_any_trait(instruction, IS_CONTROL);
}
static inline bool is_load(const Instruction *instruction) {
    return instruction->opcode == PTX_LD || instruction->opcode == PTX_LDU;
}
static inline bool is_atomic(const Instruction *instruction) {
    return instruction->opcode == PTX_ATOM || instruction->opcode == PTX_RED;
}
static inline bool accesses_memory(const Instruction *instruction) {
    return is_load(instruction) || is_atomic(instruction) || instruction->opcode == PTX_ST;
}

static inline bool uses_texture(const Instruction *instruction) {
    return has_any_trait(instruction, IS_TEXTURE);
}
static inline bool accesses_texels(const Instruction *instruction) {
    return has_any_trait(instruction, IS_TEXEL_ACCESS);
}
static inline bool writes_texels(const Instruction *instruction) {
    return instruction->opcode == PTX_SUST || instruction->opcode == PTX_SURED;
}

static inline bool uses_matrix(const Instruction *instruction) {
    return has_any_trait(instruction, IS_MATRIX);
}
static inline bool multiplies_matrices(const Instruction *instruction) {
    return has_any_trait(instruction, IS_PRODUCT);
}
static inline bool moves_fragment(const Instruction *instruction) {
    return has_any_trait(instruction, IS_FRAGMENT);
}
static inline bool is_copy_instruction(const Instruction *instruction) {
    return has_any_trait(instruction, IS_COPY);
}
// A prefetch, applypriority or discard. The fetching of tensor maps is not modelled.
static inline bool is_cache_request(const Instruction *instruction) {
    return has_any_trait(instruction, IS_CACHE_REQUEST) && hints_of_use(instruction->cache);
}
// Where an access or a copy has its cache policy, after its other sources.
static inline uint32_t policy_source(const Instruction *instruction) {
    const Form form = instruction->form;
    if (is_copy_instruction(instruction)) return COPY_POLICY;
    if (is_load(instruction)) return 1;
    return 1 + vector_length(form) * (form.type == TYPE_B128 ? 2 : 1) *
                   (form.operation == MOD_CAS ? 2 : 1);
}
static inline bool has_cache_policy(const Instruction *instruction) {
    return (instruction->form.flags & FLAG_HINTED) &&
           policy_source(instruction) < instruction->source_count;
}
static inline bool tests_phase(const Instruction *instruction) {
    return instruction->opcode == PTX_MBARRIER_TEST || instruction->opcode == PTX_MBARRIER_TRY;
}
static inline bool may_block(const Instruction *instruction) {
    return has_any_trait(instruction, IS_BLOCKING);
}
static inline bool is_asynchronous_family(const Instruction *instruction) {
    return has_any_trait(instruction, IS_ASYNC);
}

// Whether other threads may be meant to see it, or it to see them, while the kernel runs.
static inline bool is_strong(const Instruction *instruction) {
    return is_atomic(instruction) ||
           (accesses_memory(instruction) && (instruction->form.flags & FLAG_STRONG));
}

// Whether it takes effect when the timing model gets it to its home, and not as it is executed.
static inline bool acts_in_time(const Instruction *instruction) {
    const Modifier space = instruction->form.space;
    return (is_strong(instruction) || (instruction->poll && accesses_memory(instruction))) &&
           (space == MOD_NONE || space == MOD_GLOBAL || space == MOD_SHARED);
}

// Whether it leaves anything for the timing model to see, beyond its results.
static inline bool has_effects(const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    return accesses_memory(instruction) || accesses_texels(instruction) ||
           is_barrier(instruction) || is_cache_request(instruction) || opcode == PTX_NANOSLEEP ||
           opcode == PTX_CALL || opcode == PTX_READ_CLOCK || opcode == PTX_GRID_TRIGGER ||
           opcode == PTX_GRID_WAIT ||
           (is_asynchronous_family(instruction) && !multiplies_matrices(instruction));
}

// Last of all, once operands have their planes and it is known which accesses poll.
void gs_make_runnable(Code *code);

typedef struct OpcodeInfo {
    const char *name, *shape, *words;
} OpcodeInfo;

extern const OpcodeInfo gs_opcodes[PTX_OPCODE_COUNT];
