// A whole trace as text.
#include <gsim/gsim.h>

#include "api/command_text.h"
#include "base/bits.h"
#include "base/hints.h"
#include "report/report.h"
#include "trace/async.h"
#include "trace/cursor.h"
#include "trace/replay.h"

#include <errno.h>
#include <inttypes.h>

typedef struct Dump {
    const Trace *trace;
    const Command *command;
    FILE *stream;
    uint64_t most_blocks;
    Arena arena;
    WarpSource *source;
    void *block;
    WarpCursor cursor;
} Dump;

static const char *const priority_names[] = {"none",         "evict_first",     "evict_last",
                                             "evict_normal", "evict_unchanged", "no_allocate",
                                             "persist",      "discard"};

static void print_hints(uint8_t hints, FILE *stream) {
    if (l1_priority(hints)) fprintf(stream, ".l1_%s", priority_names[l1_priority(hints)]);
    if (l2_priority(hints)) fprintf(stream, ".l2_%s", priority_names[l2_priority(hints)]);
    if (fetch_size(hints)) fprintf(stream, ".fetch_%d", 32 << fetch_size(hints));
}

static void print_policy(uint8_t policy, FILE *stream) {
    if (policy)
        fprintf(stream, ", policy %s %u/16 %s", priority_names[primary_priority(policy)],
                primary_shares(policy), priority_names[other_priority(policy)]);
}

static void print_operation(const Program *program, const Operation *operation, FILE *stream) {
    static const char *const flag_names[] = {"bypass_l1", "float", "increment", "arrive_only",
                                             "gpu_scope", "waits", "signals",   "guard"};
    fprintf(stream, "    %s", gs_operation_info[operation->kind].name);
    FOR_EACH_BIT (flag, operation->flags & (OP_MACHINE_CODE - 1))
        fprintf(stream, ".%s", flag_names[flag]);
    print_hints((uint8_t)operation->hints, stream);
    if (operation->amount || operation->detail)
        fprintf(stream, "(%u, %u)", operation->amount, operation->detail);
    if (operation->stall) fprintf(stream, " stall %u", operation->stall);
    for (uint32_t i = 0; i < (uint32_t)operation->result_count + operation->source_count; i++)
        fprintf(stream, "%s v%u", i == operation->result_count ? " <-" : "",
                program->cells.items[operation->first_cell + i]);
    fprintf(stream, "  # PTX line %u\n", operation->ptx_line);
}

static void print_access(Access access, FILE *stream) {
    static const char *const space_names[SPACE_COUNT] = {"global", "shared", "local", "constant",
                                                         "cluster"};
    const Lanes *lanes = access.lanes;
    if (!lanes) {
        fputs(" no lanes", stream);
        return;
    }
    const uint64_t stride = lanes->count > 1 ? lanes->offsets[1] - lanes->offsets[0] : 0;
    bool regular = true;
    for (uint32_t i = 1; i < lanes->count; i++)
        regular &= lanes->offsets[i] - lanes->offsets[i - 1] == stride;
    fprintf(stream, " %s %u bytes, lanes %08x:", space_names[lanes->space], lanes->width,
            lanes->mask);
    for (uint32_t i = 0; i < (regular ? 1 : lanes->count); i++)
        fprintf(stream, " 0x%" PRIx64, access.base + lanes->offsets[i]);
    if (regular) fprintf(stream, " stride %" PRId64, (int64_t)stride);
    print_policy(lanes->hints, stream);
    if (lanes->at_home) fputs(", at home", stream);
}

static void print_handoffs(Dump *dump, bool are_waits) {
    HandoffUses uses;
    gs_handoffs_read(&dump->cursor.stream, are_waits, bytes_left(&dump->source->handoffs), &uses);
    for (const HandoffUse *use = uses.items; use < uses.items + uses.count; use++) {
        if (!dump->source->handoffs.at[use->handoff]) continue;
        if (!are_waits)
            fprintf(dump->stream, ", signals event %u", use->handoff);
        else if (use->writes == WAIT_FOR_LOCK)
            fprintf(dump->stream, ", locks event %u", use->handoff);
        else
            fprintf(dump->stream, ", waits for signal %u of event %u", use->writes, use->handoff);
    }
}

static void print_phases(Dump *dump, bool are_waits) {
    PhaseUses uses;
    gs_phases_read(&dump->cursor.stream, are_waits, &uses);
    for (const PhaseUse *use = uses.items; use < uses.items + uses.count; use++)
        fprintf(dump->stream,
                are_waits ? " mbarrier %u for %u signals" : " mbarrier %u of ranks 0x%x",
                use->barrier, are_waits ? use->signals : use->ranks);
}

static void print_copies(Dump *dump) {
    static const char *const names[BULK_KIND_COUNT] = {"load", "store", "reduce", "to_peer",
                                                       "prefetch"};
    for (uint32_t left = read_copy_count(&dump->cursor.stream); left; left--) {
        const BulkCopy copy = gs_copy_read(&dump->cursor.stream);
        RowRun run = {0};
        fprintf(dump->stream, " %s", names[copy.kind]);
        print_hints(hints_of(0, 0, copy.fetch_size), dump->stream);
        for (uint32_t i = 0; i < copy.run_count; i++) {
            run = gs_run_read(&dump->cursor.stream, run);
            fprintf(dump->stream, " %u x %u bytes at 0x%" PRIx64 " stride %" PRId64, run.count,
                    run.bytes, run.address, (int64_t)run.stride);
        }
        print_policy(copy.hints, dump->stream);
        if (copy.signal.ranks)
            fprintf(dump->stream, ", signals mbarrier %u of ranks 0x%x", copy.signal.barrier,
                    copy.signal.ranks);
    }
}

static void print_payload(Dump *dump, const Operation *operation) {
    const OperationInfo *info = &gs_operation_info[operation->kind];
    if (info->payload == PAYLOAD_NONE) return;
    fprintf(dump->stream, "      %s", info->name);
    if (info->payload == PAYLOAD_ACCESS) {
        Lanes scratch;
        print_access(cursor_access(&dump->cursor, dump->source->patterns, &scratch), dump->stream);
        if (operation->flags & (OP_WAITS | OP_SIGNALS))
            print_handoffs(dump, operation->flags & OP_WAITS);
    } else if (info->payload == PAYLOAD_SIGNALS || info->payload == PAYLOAD_WAITS) {
        print_phases(dump, info->payload == PAYLOAD_WAITS);
    } else if (info->payload == PAYLOAD_COPIES) {
        print_copies(dump);
    } else if (info->payload == PAYLOAD_DURATION) {
        fprintf(dump->stream, " %u ns", cursor_duration(&dump->cursor));
    } else if (info->payload == PAYLOAD_EXECUTED) {
        if (!cursor_executed(&dump->cursor)) fputs(" no lanes", dump->stream);
    } else {
        const BarrierUse use = cursor_barrier(&dump->cursor);
        if (!use.executed)
            fputs(" no lanes", dump->stream);
        else
            fprintf(dump->stream, use.warps ? " %u, for %u warps" : " %u", use.barrier, use.warps);
    }
    fputc('\n', dump->stream);
}

static void print_warp(Dump *dump, uint32_t warp, const Moment *moment) {
    const Program *program = dump->source->program;
    Supply supply;
    dump->cursor = (WarpCursor){.mask = UINT32_MAX};
    while ((supply = dump->source->type->supply(dump->block, warp, DEMAND_AHEAD, moment,
                                                &dump->cursor.stream)) == SUPPLY_READY) {
        const SegmentUse use = cursor_segment(&dump->cursor, program);
        const Segment segment = program->segments.items[use.number];
        fprintf(dump->stream, "    segment %u, lanes %08x%s\n", use.number, dump->cursor.mask,
                use.jumped ? ", after a jump" : "");
        for (uint32_t i = 0; i < segment.count; i++)
            print_payload(dump, &program->operations.items[segment.first_operation + i]);
        if (ferror(dump->stream))
            gs_raise(&dump->arena, GSIM_FAILED, "cannot write the dump: %s", strerror(errno));
    }
    if (supply == SUPPLY_FAILED) gs_reraise(&dump->arena);
}

static void print_launch(void *context) {
    Dump *dump = context;
    WarpSource *launch = dump->source =
        gs_source_of_trace(dump->trace, dump->command, NULL, &dump->arena);
    const Program *program = launch->program;
    const Moment moment = {.error = dump->arena.error};
    fputs("launch ", dump->stream);
    gs_print_text(launch->name, dump->stream);
    fputc('\n', dump->stream);
    for (uint32_t number = 0; number < program->segments.count; number++) {
        const Segment segment = program->segments.items[number];
        fprintf(dump->stream, "  segment %u\n", number);
        for (uint32_t i = 0; i < segment.count; i++)
            print_operation(program, &program->operations.items[segment.first_operation + i],
                            dump->stream);
    }
    for (uint32_t block = 0; block < min_u64(shape_blocks(&launch->shape), dump->most_blocks);
         block++) {
        if (!(dump->block = launch->type->start_block(launch, block, &moment)))
            gs_reraise(&dump->arena);
        for (uint32_t warp = 0; warp < shape_warps(&launch->shape); warp++) {
            fprintf(dump->stream, "  block %u, warp %u\n", block, warp);
            print_warp(dump, warp, &moment);
        }
        launch->type->end_block(dump->block, &moment);
        dump->block = NULL;
    }
}

static bool dump_launch(const Trace *trace, const Command *command, uint64_t most_blocks,
                        FILE *stream, gsim_error *error) {
    Dump dump = {.most_blocks = most_blocks, .trace = trace, .command = command, .stream = stream};
    const bool printed = gs_arena_try(&dump.arena, error, print_launch, &dump);
    if (dump.block) dump.source->type->end_block(dump.block, NULL);
    if (dump.source) gs_source_close(dump.source);
    gs_arena_free(&dump.arena);
    return printed;
}

bool gsim_trace_dump(const gsim_trace *trace, uint64_t most_blocks, FILE *stream,
                     gsim_error *error) {
    gsim_trace_print_info(trace, stream);
    fputc('\n', stream);
    for (uint32_t i = 0; i < trace->index.commands.count; i++) {
        const Command *command = &trace->index.commands.items[i];
        gs_print_command(command, i + 1, stream);
        if (command->kind == COMMAND_LAUNCH &&
            !dump_launch(trace, command, most_blocks, stream, error))
            return false;
    }
    return true;
}
