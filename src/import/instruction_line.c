// One line of a warp's trace:
//   [line] pc mask results opcode sources width [mode addresses] [immediates] [values]
#include "base/bits.h"
#include "base/warp.h"
#include "import/importer.h"

#include <string.h>

// The builder's registers: the general ones, and then the others.
enum { FIRST_UNIFORM = 256, FIRST_PREDICATE = 512, LAST_TEST = 1023, NO_REGISTER = UINT16_MAX };
enum { MOST_NAMED = 8, MOST_OPCODES = 100000, WINDOW_BYTES = 1 << 24, LONGEST_STEP = 16 };

typedef struct Registers {
    uint32_t count;
    uint16_t items[MOST_NAMED];
} Registers;

// Those that always read as zero or true carry no dependence.
static uint16_t read_register(TextFile *file) {
    const Slice word = gs_text_word(file);
    const bool is_uniform = word.text[0] == 'U';
    const char kind = word.text[word.length ? is_uniform : 0], *digits = word.text + is_uniform + 1,
               *end = word.text + word.length;
    uint32_t number = 0;
    if ((kind == 'R' || kind == 'P') && end == digits + 1 && *digits == (kind == 'R' ? 'Z' : 'T'))
        return NO_REGISTER;
    bool is_good = (kind == 'R' || kind == 'P') && end > digits && end <= digits + 3;
    for (; is_good && digits < end; digits++) {
        is_good = *digits >= '0' && *digits <= '9';
        number = 10 * number + (uint32_t)(*digits - '0');
    }
    if (!is_good || number > 255)
        gs_text_fail(file, "expected a register, not '" SLICE_FORMAT "'", SLICE_VALUES(word));
    if (number == 255 || number == (kind == 'P' ? 7 : is_uniform ? 63 : 255)) return NO_REGISTER;
    return (uint16_t)(number + (kind == 'P' ? FIRST_PREDICATE : 0) +
                      (is_uniform ? FIRST_UNIFORM : 0));
}

static Registers read_registers(TextFile *file) {
    Registers registers = {
        .count = (uint32_t)gs_text_decimal(file, MOST_NAMED, "a count of up to 8 registers")};
    for (uint32_t i = 0; i < registers.count; i++) registers.items[i] = read_register(file);
    return registers;
}

static const SassOpcode *read_opcode(Importer *importer) {
    Slice name = gs_text_word(&importer->file);
    uint32_t number = gs_names_find(&importer->opcode_numbers, name);
    if (number == NOT_FOUND) {
        const size_t valid =
            strspn(name.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
        if (name.text[0] < 'A' || valid < name.length || name.length > 150 ||
            importer->opcodes.count == MOST_OPCODES)
            gs_text_fail(&importer->file, "expected an opcode, not '" SLICE_FORMAT "'",
                         SLICE_VALUES(name));
        name.text = gs_arena_string(&importer->arena, name.text, name.length);
        gs_names_put(&importer->arena, &importer->opcode_numbers, name,
                     number = importer->opcodes.count);
        APPEND(&importer->arena, importer->opcodes, (KnownOpcode){gs_sass_opcode(name), name, 0});
    }
    importer->opcodes.items[number].uses++;
    return &importer->opcodes.items[number].meaning;
}

static void add_run(uint16_t *list, uint8_t *count, uint32_t first, uint32_t length) {
    for (uint32_t i = 0; first != NO_REGISTER && i < length && *count < GSIM_BUILDER_OPERANDS &&
                         first + i < LAST_TEST;
         i++)
        list[(*count)++] = (uint16_t)(first + i);
}

// A trace names only the first register of a wide value, and rarely any predicate. So a branch is
// taken to depend on the latest test.
static void name_operands(gsim_instruction *instruction, const SassOpcode *opcode,
                          Registers results, Registers sources) {
    const gsim_op op = opcode->op;
    uint32_t first = 0;
    if (op == GSIM_OP_WGMMA) return; // its results are there once its group has been waited for
    if ((opcode->traits & SASS_HIDES_RESULT) && !results.count && sources.count)
        results = (Registers){1, {sources.items[first++]}};
    for (uint32_t i = 0; i < results.count && op != GSIM_OP_ASYNC_LOAD; i++)
        add_run(instruction->results, &instruction->result_count, results.items[i],
                opcode->result_registers);
    if (opcode->traits & SASS_SETS_PREDICATE && instruction->result_count < GSIM_BUILDER_OPERANDS)
        instruction->results[instruction->result_count++] = LAST_TEST;
    if (op == GSIM_OP_BRANCH || op == GSIM_OP_EXIT)
        instruction->sources[instruction->source_count++] = LAST_TEST;
    const bool has_address_pair = opcode->width && !(opcode->traits & (SASS_SHARED | SASS_LOCAL));
    for (uint32_t i = first; i < sources.count; i++)
        add_run(instruction->sources, &instruction->source_count, sources.items[i],
                i == first && has_address_pair     ? 2
                : i > first && op == GSIM_OP_STORE ? opcode->result_registers
                                                   : 1);
}

static void read_addresses(TextFile *file, uint32_t lanes, uint64_t *addresses) {
    const uint64_t mode = gs_text_decimal(file, 2, "an address mode of 0, 1 or 2");
    uint64_t address = mode ? gs_text_hex(file, UINT64_MAX, "an address") : 0;
    const uint64_t stride = mode == 1 ? gs_text_signed(file, "a stride") : 0;
    FOR_EACH_BIT (lane, lanes) {
        if (mode == 0)
            address = gs_text_hex(file, UINT64_MAX, "an address for each active lane");
        else if (lane != lowest_bit(lanes))
            address +=
                mode == 1 ? stride : gs_text_signed(file, "a delta for each further active lane");
        addresses[lane] = address;
    }
}

static void read_bulk_copy(Importer *importer, gsim_instruction *instruction) {
    TextFile *file = &importer->file;
    gs_text_hex(file, UINT64_MAX, "an mbarrier's address");
    if (gs_text_decimal(file, 1, "a multicast flag"))
        gs_text_hex(file, UINT64_MAX, "a mask of blocks");
    const uint64_t bytes = gs_text_decimal(file, 8 << 20, "a count of bytes"),
                   outside = gs_text_decimal(file, 8 << 20, "a count of bytes out of bounds"),
                   mode = gs_text_decimal(file, 4, "an address mode of 3 or 4");
    if (mode < 3) gs_text_fail(file, "a bulk copy's address mode must be 3 or 4");
    uint64_t address = mode == 4 ? gs_text_hex(file, UINT64_MAX, "an address") : 0;
    const uint32_t count =
        (uint32_t)gs_text_decimal(file, MOST_BULK_ADDRESSES, "a count of up to 65536 addresses");
    for (uint32_t i = 0; i < count; i++) {
        address = mode == 3 ? gs_text_hex(file, UINT64_MAX, "an address")
                            : address + (i ? gs_text_signed(file, "a delta") : 0);
        importer->addresses[i] = address;
    }
    if (instruction->op != GSIM_OP_BULK) return;
    instruction->amount = count;
    instruction->width =
        (uint32_t)max_u64(1, (bytes > outside ? bytes - outside : bytes) / max_u32(count, 1));
}

// Returns how many there were. Register values, which may follow, are of no use here.
static uint32_t read_immediates(TextFile *file, uint64_t immediates[2]) {
    for (uint32_t count = 0;; count++) {
        const char *before = file->rest;
        const Slice word = gs_text_word(file);
        if (!word.length || (word.text[0] == 'V' && gs_slice_is(word, "Val"))) return count;
        if (word.text[0] == 'N' && gs_slice_is(word, "NoVal"))
            return gs_text_expect_end(file), count;
        file->rest = before;
        if (count == 2) gs_text_expect_end(file);
        immediates[count] = gs_text_signed(file, "an immediate");
    }
}

static gsim_space space_of(const KernelHeader *header, const SassOpcode *opcode, uint64_t address) {
    const bool is_generic = opcode->traits & SASS_GENERIC;
    if ((opcode->traits & SASS_SHARED) ||
        (is_generic && header->shared_base && address - header->shared_base < WINDOW_BYTES))
        return GSIM_SHARED;
    if ((opcode->traits & SASS_LOCAL) ||
        (is_generic && header->local_base && address - header->local_base < WINDOW_BYTES))
        return GSIM_LOCAL;
    return GSIM_GLOBAL;
}

// With one immediate, a barrier's number cannot be told from its count of threads.
static void apply_immediates(gsim_instruction *instruction, const uint64_t immediates[2],
                             uint32_t count) {
    if (instruction->op == GSIM_OP_GROUP_WAIT)
        instruction->amount = (uint32_t)min_u64(immediates[0], UINT16_MAX);
    if (instruction->op != GSIM_OP_BARRIER) return;
    if (count == 2 && !instruction->source_count && immediates[0] < BLOCK_BARRIERS &&
        immediates[1] <= MAX_BLOCK_THREADS && immediates[1] % WARP_LANES == 0) {
        instruction->detail = (uint32_t)immediates[0];
        instruction->amount = (uint32_t)immediates[1];
    } else if (instruction->flags & GSIM_ARRIVE_ONLY) {
        instruction->op = GSIM_OP_UNIFORM;
    }
}

// A faulty tracer writes these, and they would all hit one line.
static void warn_of_null_address(Importer *importer, const gsim_instruction *instruction) {
    enum { FIRST_PAGE_BYTES = 4096 };
    if (instruction->space != GSIM_GLOBAL || instruction->op == GSIM_OP_ASYNC_LOAD) return;
    FOR_EACH_BIT (lane, instruction->lanes) {
        if (importer->addresses[lane] >= FIRST_PAGE_BYTES || importer->has_null_address) continue;
        importer->has_null_address = true;
        gs_import_warn(&importer->listener,
                       "%s:%llu: a global access has a null address, on which a GPU would fault: "
                       "the trace is probably wrong",
                       importer->file.path, (unsigned long long)importer->file.line);
    }
}

// The fields that only the 2.0 tracer writes are known by how many words are left.
static void read_rest(Importer *importer, const SassOpcode *opcode, gsim_instruction *instruction) {
    TextFile *file = &importer->file;
    uint64_t immediates[2] = {0};
    if (opcode->op == GSIM_OP_WGMMA &&
        (gs_text_words_left(file) < 3 || gs_text_decimal(file, 1, "a commit flag")))
        instruction->flags = GSIM_ENDS_GROUP;
    const uint64_t width = gs_text_decimal(file, UINT32_MAX, "a width");
    if ((opcode->traits & SASS_BULK_FIELDS) && gs_text_words_left(file) >= 6)
        read_bulk_copy(importer, instruction);
    else if (width)
        read_addresses(file, instruction->lanes, importer->addresses);
    else if (opcode->width && instruction->lanes)
        gs_text_fail(file, "a memory access needs a width and addresses");
    if (opcode->width && (instruction->lanes &= opcode->lanes))
        instruction->space = space_of(&importer->header, opcode,
                                      importer->addresses[lowest_bit(instruction->lanes)]);
    if (opcode->width) warn_of_null_address(importer, instruction);
    apply_immediates(instruction, immediates, read_immediates(file, immediates));
}

void gs_import_instruction(Importer *importer) {
    TextFile *file = &importer->file;
    for (int i = 0; importer->header.version < 3 && i < 4; i++)
        gs_text_decimal(file, UINT32_MAX, "a block's or a warp's number");
    if (importer->header.has_lines) gs_text_signed(file, "a source line");
    const uint64_t pc = gs_text_hex(file, UINT32_MAX, "a program counter");
    const uint32_t lanes = (uint32_t)gs_text_hex(file, UINT32_MAX, "a mask of lanes");
    const Registers results = read_registers(file);
    const SassOpcode *opcode = read_opcode(importer);
    const Registers sources = read_registers(file);
    gsim_instruction instruction = {opcode->op,
                                    opcode->flags,
                                    lanes,
                                    (uint32_t)pc,
                                    .is_jump_target = pc - importer->next_pc >= LONGEST_STEP,
                                    .amount = opcode->amount,
                                    .detail = opcode->detail,
                                    .width = opcode->width,
                                    .addresses = importer->addresses};
    importer->next_pc = pc + 1;
    uint32_t general_sources = 0;
    for (uint32_t i = 0; opcode->op == GSIM_OP_WGMMA && i < sources.count; i++)
        general_sources += sources.items[i] < FIRST_UNIFORM &&
                           (!results.count || sources.items[i] != results.items[0]);
    if (opcode->op == GSIM_OP_WGMMA && !general_sources)
        instruction.detail += opcode->matrix_a_bytes;
    name_operands(&instruction, opcode, results, sources);
    read_rest(importer, opcode, &instruction);
    if (!gsim_builder_add(importer->builder, &instruction)) check_builder(importer, file);
}
