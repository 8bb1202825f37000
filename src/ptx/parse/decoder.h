// The state that the parts of the decoder share while they turn one kernel into Code.
#pragma once

#include "ptx/analysis.h"

enum { STACK_ALIGNMENT = 16 };

typedef enum NameKind { NAME_REGISTER, NAME_VARIABLE, NAME_LABEL, NAME_TARGET_LIST } NameKind;

// Something that is declared within a function.
typedef struct Name {
    Slice text;
    NameKind kind;
    uint32_t hidden; // the name of an outer scope that this one hides, or NOT_FOUND
    uint32_t depth;
    uint32_t width; // the registers that one name stands for, or the bytes of a variable's element
    uint32_t count; // of "%r<9>", or of a list's targets
    Modifier space;
    bool is_predicate;
    bool is_unsized; // then `value` is the register that holds its address

    uint64_t value; // the first register, an address, an instruction, or a list's first jump
    uint64_t size;
} Name;

// A use of a label, which may come before the label itself.
typedef struct Jump {
    Slice label;
    uint32_t line;
    uint32_t instruction; // the label's, once it is known; until then NOT_FOUND
} Jump;

typedef VECTOR(Operand) Operands;

typedef struct Decoder {
    Code *code;
    Arena *arena;
    AddressSpace *space;
    NameMap constants;
    NameMap routines,
        shared_addresses; // by the bytes of a function's symbol, or of a variable's pointer
    uint64_t shared_end;
    uint64_t own_constant; // the address of a constant variable that a function has declared, or 0
    uint32_t dynamic_alignment;
    VECTOR(uint32_t) dynamic_constants; // those that still lack the start of dynamic shared memory
    bool calls_pointers, allocates_on_stack;

    // Of the function in hand.
    uint32_t routine;
    Lexer lexer;
    VECTOR(Name) names;
    NameMap name_index;
    uint32_t depth;
    VECTOR(Statement) statements;
    VECTOR(Jump) jumps;
    uint32_t carry;
    bool keeps_rolled; // a .pragma "nounroll" has come since the last instruction
    uint32_t source_file, source_line;
    Operands results, sources;
} Decoder;

static inline Routine *current_routine(const Decoder *decoder) {
    return &decoder->code->routines.items[decoder->routine];
}

// names.c
// NULL if the function has no such name. `number` is the 3 of "%r3", when "%r<9>" declared it.
const Name *gs_find_name(const Decoder *decoder, Slice text, uint32_t *number);
uint32_t gs_new_registers(Decoder *decoder, uint64_t count);
void gs_add_jump(Decoder *decoder);
uint64_t gs_place_shared(Decoder *decoder, const Declaration *variable);
uint32_t gs_routine_for(Decoder *decoder, const Function *function);

// emit.c
// A constant that is shared with no other operand, so that it can be changed later.
Operand gs_new_constant(Decoder *decoder, uint64_t value);
Operand gs_constant_operand(Decoder *decoder, uint64_t value);
// Adds an instruction of the decoder's own making, and returns its result.
Operand gs_emit_helper(Decoder *decoder, Opcode opcode, Type type, Operand a, Operand b);
void gs_emit_return(Decoder *decoder);
void gs_emit_statement(Decoder *decoder, Statement statement, const Operand *results,
                       const Operand *sources);

// body.c: declarations, labels and scopes.
void gs_decode_body(Decoder *decoder);

// operand.c
// Each appends to decoder->results or ->sources, and returns how many it added.
uint32_t gs_decode_result(Decoder *decoder);
uint32_t gs_decode_source(Decoder *decoder, Type literal_type);
void gs_decode_address(Decoder *decoder, Instruction *instruction);
// For instructions that keep each operand at a fixed place among their sources. A place starts as
// 0.
void gs_reserve_sources(Decoder *decoder, uint32_t count);
// Takes the first `count` elements of a scalar or vector.
void gs_decode_into(Decoder *decoder, uint32_t place, uint32_t count, Type literal_type);
// Takes an address, with its offset added.
void gs_decode_pointer_into(Decoder *decoder, uint32_t place);
void gs_decode_binding(Decoder *decoder, Bindings *bindings, bool is_result, Type literal_type);
bool gs_is_narrow_register(const Decoder *decoder, Slice word);
// Constant variables lie in global memory, but their addresses may be kept in 32 bits. This gives
// the one with those low bits that is nearest to the module's.
Operand gs_widen_constant_address(Decoder *decoder, Operand low);

// instruction.c
void gs_decode_instruction(Decoder *decoder);

// texture_operands.c, matrix_operands.c and copy_operands.c. Adding a word gives false if it
// belongs in the Form.
bool gs_texture_add_word(TextureUse *use, Slice word);
void gs_decode_texture_operands(Decoder *decoder, const Instruction *instruction);
bool gs_is_matrix_shape(Slice word);
bool gs_matrix_add_word(MatrixUse *use, Slice word);
void gs_decode_matrix_operands(Decoder *decoder, Instruction *instruction);
bool gs_copy_add_word(CopyUse *use, Slice word);
void gs_decode_copy_operands(Decoder *decoder, Instruction *instruction);

// hints.c
void gs_note_hint_word(Instruction *instruction, Slice word);
void gs_decode_policy_operands(Decoder *decoder, const Instruction *instruction);

// barriers.c
void gs_count_barriers(Code *code);

// overlap.c
void gs_overlap_late_results(Code *code);

// registers.c
void gs_place_registers(Code *code);
