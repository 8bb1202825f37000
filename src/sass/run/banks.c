// The constant banks. In the first, the driver describes the launch before the kernel's parameters.
#include "sass/run/handlers.h"

#include <math.h>

typedef enum Fact {
    FACT_ZERO,
    FACT_BLOCK,
    FACT_GRID,
    FACT_SHARED_WINDOW,
    FACT_LOCAL_WINDOW,
    FACT_STACK,
    FACT_DYNAMIC_SHARED,
    FACT_GRID_NUMBER,
    FACT_WORKSPACE, // in %envreg1 and %envreg2
    FACT_CONSTANT_WINDOW,
    FACT_BANK_WINDOW,
    FACT_PARAMETER_WINDOW, // its start and its end
    FACT_SMS,
    FACT_RESERVED_BYTES,
    FACT_RESERVED_PLACES,
    FACT_ALL_SHARED,
    FACT_HAS_CLUSTERS,
    FACT_CLUSTER,
    FACT_CLUSTER_RECIPROCAL,
    FACT_CLUSTERS,
    FACT_CLUSTER_BLOCKS,
    FACT_DESCRIPTOR,
} Fact;

enum { ABSENT = 0xFFFF, FEWEST_HEADER_BYTES = 0x210 };

// Where each is before sm_90 and from it on, as ptxas reads them. The first row that fits counts.
static const struct {
    uint16_t offsets[2];
    uint8_t words, fact;
} header[] = {
    {{0x000, 0x000}, 3, FACT_BLOCK},
    {{0x00C, 0x00C}, 3, FACT_GRID},
    {{0x018, 0x018}, 2, FACT_SHARED_WINDOW},
    {{0x020, 0x020}, 2, FACT_LOCAL_WINDOW},
    {{0x028, 0x028}, 1, FACT_STACK},
    {{0x02C, 0x02C}, 1, FACT_DYNAMIC_SHARED},
    {{0x030, 0x030}, 2, FACT_GRID_NUMBER},
    {{0x08C, 0x044}, 2, FACT_WORKSPACE},
    {{0x120, 0x068}, 2, FACT_RESERVED_PLACES},
    {{0x088, 0x040}, 32, FACT_ZERO},
    {{0x050, 0x0D0}, 2, FACT_CONSTANT_WINDOW},
    {{0x040, ABSENT}, 2, FACT_BANK_WINDOW},
    {{ABSENT, 0x198}, 4, FACT_PARAMETER_WINDOW},
    {{0x10C, 0x10C}, 1, FACT_SMS},
    {{0x114, 0x114}, 1, FACT_RESERVED_BYTES},
    {{ABSENT, 0x13C}, 1, FACT_ALL_SHARED},
    {{ABSENT, 0x140}, 1, FACT_HAS_CLUSTERS},
    {{ABSENT, 0x144}, 3, FACT_CLUSTER},
    {{ABSENT, 0x150}, 3, FACT_CLUSTER_RECIPROCAL},
    {{ABSENT, 0x15C}, 3, FACT_CLUSTERS},
    {{ABSENT, 0x188}, 1, FACT_CLUSTER_BLOCKS},
    {{ABSENT, 0x18C}, 3, FACT_ZERO},
    {{0x118, 0x208}, 2, FACT_DESCRIPTOR},
};

static uint32_t start_of(size_t row, uint32_t architecture) {
    return header[row].offsets[architecture >= 90];
}

static size_t row_at(uint32_t architecture, uint32_t offset) {
    size_t row = 0;
    while (row < COUNT_OF(header) && offset - start_of(row, architecture) >= 4U * header[row].words)
        row++;
    return row;
}

bool gs_is_launch_word(uint32_t architecture, uint32_t offset) {
    return row_at(architecture, offset) < COUNT_OF(header);
}

bool gs_is_reserved_shared_word(uint32_t architecture, uint32_t offset) {
    return gs_is_launch_word(architecture, offset) &&
           header[row_at(architecture, offset)].fact == FACT_RESERVED_PLACES;
}

uint32_t gs_descriptor_offset(uint32_t architecture) {
    return start_of(COUNT_OF(header) - 1, architecture);
}

// A block's place is divided by multiplying with this and rounding down, so it must not be too
// small.
static uint32_t reciprocal_of(uint32_t side) {
    const float nearest = 1.0F / (float)side;
    return (uint32_t)f32_bits((double)nearest * side < 1 ? nextafterf(nearest, 2) : nearest);
}

// Before sm_90 the reserved shared memory comes after the block's own.
static uint32_t reserved_place(const RunningGrid *running, uint32_t index) {
    const bool comes_first = machine_code_of(running->grid.code)->cubin->architecture >= 90;
    return (comes_first ? 0 : (uint32_t)round_up(running->grid.shape.shared_bytes, WIDEST_ACCESS)) +
           (index         ? RESERVED_SHARED_BYTES / 2
            : comes_first ? RESERVED_SHARED_BYTES
                          : 0);
}

static uint64_t word_of_fact(const RunningGrid *running, Fact fact, uint32_t index) {
    const Code *code = running->grid.code;
    const MachineCode *machine = machine_code_of(code);
    const LaunchShape *shape = &running->grid.shape;
    const uint32_t half = index % 2 * 32;
    switch (fact) {
    case FACT_BLOCK: return shape->block[index];
    case FACT_GRID: return shape->grid[index];
    case FACT_SHARED_WINDOW: return window_base(WINDOW_SHARED) >> half;
    case FACT_LOCAL_WINDOW: return window_base(WINDOW_LOCAL) >> half;
    case FACT_STACK: return code->most_stack_bytes;
    case FACT_DYNAMIC_SHARED: return shape->shared_bytes - code->static_shared_bytes;
    case FACT_GRID_NUMBER: return running->id >> half;
    case FACT_WORKSPACE: return running->grid.workspace >> (32 - half);
    case FACT_CONSTANT_WINDOW: return machine->cubin->constants_at >> half;
    case FACT_BANK_WINDOW: return window_base(WINDOW_PARAMETERS) >> half;
    case FACT_PARAMETER_WINDOW:
        return (window_base(WINDOW_PARAMETERS) + machine->kernel->parameters_at +
                (index < 2 ? 0 : code->parameter_bytes)) >>
               half;
    case FACT_SMS: return running->machine->sms;
    case FACT_RESERVED_BYTES: return RESERVED_SHARED_BYTES;
    case FACT_RESERVED_PLACES: return reserved_place(running, index);
    case FACT_ALL_SHARED: return RESERVED_SHARED_BYTES + shape->shared_bytes;
    case FACT_HAS_CLUSTERS: return shape->cluster[0] != 0;
    case FACT_CLUSTER: return cluster_side(shape, index);
    case FACT_CLUSTER_RECIPROCAL: return reciprocal_of(cluster_side(shape, index));
    case FACT_CLUSTERS: return shape->grid[index] / cluster_side(shape, index);
    case FACT_CLUSTER_BLOCKS: return shape_cluster_blocks(shape);
    default: return 0;
    }
}

static Bank bank_of(const RunningGrid *running, uint32_t number) {
    return number ? machine_code_of(running->grid.code)->banks[number]
                  : (Bank){running->parameters, running->parameter_bytes};
}

void gs_start_machine_launch(RunningGrid *running, Arena *arena) {
    const Code *code = running->grid.code;
    const MachineCode *machine = machine_code_of(code);
    const uint32_t architecture = machine->cubin->architecture,
                   start = machine->kernel->parameters_at;
    running->parameter_bytes = max_u32(start + code->parameter_bytes, FEWEST_HEADER_BYTES);
    uint8_t *bank = NEW_PADDED(arena, uint8_t, running->parameter_bytes);
    running->parameters = bank;
    for (size_t row = COUNT_OF(header); row--;)
        for (uint32_t i = 0; start_of(row, architecture) != ABSENT && i < header[row].words; i++)
            write_bytes(bank + start_of(row, architecture) + 4 * (size_t)i,
                        word_of_fact(running, header[row].fact, i), 4);
    if (code->parameter_bytes)
        memcpy(bank + start, running->grid.parameters, code->parameter_bytes);
    uint32_t *constants = gs_spread_constants(code, arena);
    running->constants = constants;
    for (const BankWord *word = machine->words.items;
         word < machine->words.items + machine->words.count; word++)
        fill_planes(constants, constant_numbered(word->constant),
                    read_bank(bank_of(running, word->bank), word->offset, 4));
}

static uint64_t read_constant(Bank bank, const Instruction *instruction, uint32_t offset,
                              uint32_t element) {
    const uint32_t size = type_bytes(instruction->form.type);
    return extended(read_bank(bank, offset + element * size, size), instruction->form.type);
}

HANDLER(load_constant) {
    const Bank bank = bank_of(executor->running, instruction->call);
    const uint32_t *indices = source_words(executor, instruction, 0), mask = executor->mask,
                   width = type_bytes(instruction->form.type) * instruction->result_count;
    uint32_t offsets[WARP_LANES], differences = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        offsets[lane] = (indices[lane] + (uint32_t)instruction->offset) & UINT16_MAX & -width;
    const uint32_t first = offsets[lowest_bit(mask)];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        differences |= (offsets[lane] ^ first) & lane_flag(mask, lane);
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        const Operand result = instruction->results[i];
        if (!differences && result.upper == SINK_PLANE)
            fill_result(executor, result, (uint32_t)read_constant(bank, instruction, first, i));
        else
            FOR_EACH_BIT (lane, mask)
                set_result(executor, result, lane,
                           read_constant(bank, instruction, offsets[lane], i));
    }
    if (!executor->observer) return;
    Addresses *seen = &executor->effects[instruction->effects_at].addresses;
    seen->mask = mask;
    seen->space = SPACE_CONSTANT;
    seen->width = (uint8_t)width;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        seen->of_lane[lane] = instruction->call << 16 | offsets[lane];
}
