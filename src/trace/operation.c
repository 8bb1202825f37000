#include "trace/operation.h"

enum { FLOPS_SHIFT = 9, STALL_SHIFT = 12, HINTS_SHIFT = 16, READS_SHIFT = 24 };

const OperationInfo gs_operation_info[OP_KIND_COUNT] = {
#define ROW(kind, name, payload, traits) {name, payload},
    OPERATION_KINDS(ROW)
#undef ROW
};

static void write_operation(const Program *program, const Operation *operation, Bytes *out) {
    put_varint(out, operation->kind);
    put_varint(out, operation->flags | (uint32_t)operation->flops << FLOPS_SHIFT |
                        (uint32_t)operation->stall << STALL_SHIFT |
                        operation->hints << HINTS_SHIFT |
                        (uint32_t)operation->reads << READS_SHIFT);
    put_varint(out, operation->ptx_line);
    put_varint(out, operation->amount);
    put_varint(out, operation->detail);
    put_varint(out, operation->result_count);
    put_varint(out, operation->source_count);
    for (int i = 0; i < operation->result_count + operation->source_count; i++)
        put_varint(out, program->cells.items[operation->first_cell + (uint32_t)i]);
}

void gs_program_write(const Program *program, Bytes *out) {
    put_varint(out, program->cell_count);
    put_varint(out, program->segments.count);
    for (uint32_t s = 0; s < program->segments.count; s++) {
        const Segment segment = program->segments.items[s];
        put_varint(out, segment.count);
        for (uint32_t i = 0; i < segment.count; i++)
            write_operation(program, &program->operations.items[segment.first_operation + i], out);
    }
}

static void read_operation(Arena *arena, ByteReader *in, Program *program) {
    Operation operation = {.first_cell = program->cells.count};
    operation.kind = (uint8_t)get_below(in, OP_KIND_COUNT);
    const uint32_t flags = get_below(in, UINT64_C(256) << READS_SHIFT);
    operation.flags = (uint16_t)(flags & low_bits(FLOPS_SHIFT));
    operation.flops = flags >> FLOPS_SHIFT & 7;
    operation.stall = flags >> STALL_SHIFT & 15;
    operation.hints = (uint8_t)(flags >> HINTS_SHIFT);
    operation.reads = (uint8_t)(flags >> READS_SHIFT);
    if ((operation.flags & (OP_WAITS | OP_SIGNALS)) && !kind_has(operation.kind, KIND_MAY_POLL))
        reader_fail(in);
    operation.ptx_line = get_below(in, UINT32_MAX);
    operation.amount = get_below(in, UINT32_MAX);
    operation.detail =
        get_below(in, operation.kind == OP_COMMIT || operation.kind == OP_GROUP_WAIT ? GROUP_COUNT
                                                                                     : UINT32_MAX);
    operation.result_count = (uint8_t)get_below(in, MAX_OPERATION_CELLS + 1);
    operation.source_count = (uint8_t)get_below(in, MAX_OPERATION_CELLS + 1);
    for (int i = 0; i < operation.result_count + operation.source_count; i++)
        APPEND(arena, program->cells, (uint16_t)get_below(in, program->cell_count));
    APPEND(arena, program->operations, operation);
    if (!program_fits(program)) reader_fail(in);
}

void gs_program_read(Arena *arena, ByteReader *in, Program *program) {
    *program = (Program){.cell_count = get_below(in, MAX_VALUE_CELLS + 1)};
    const uint32_t segment_count = get_count(in);
    if (segment_count == 0) reader_fail(in);
    for (uint32_t s = 0; s < segment_count && !in->failed; s++) {
        const Segment segment = {program->operations.count, get_count(in)};
        if (segment.count == 0) reader_fail(in);
        for (uint32_t i = 0; i < segment.count && !in->failed; i++)
            read_operation(arena, in, program);
        APPEND(arena, program->segments, segment);
    }
}
