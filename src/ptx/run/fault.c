// Reports a program's own bugs, with the thread and the line.
#include "ptx/run/draft.h"

#include <ctype.h>

static const Module *module_of(const Code *code, const Instruction *instruction) {
    const BasicBlock *block = code->blocks.items;
    while (block < &LAST(code->blocks) && (uintptr_t)instruction - (uintptr_t)block->first >=
                                              (uintptr_t)block->end - (uintptr_t)block->first)
        block++;
    return code->routines.items[block->routine].function->module;
}

static void append_instruction(const Code *code, const Instruction *instruction,
                               gsim_error *error) {
    const MachineInstruction *origin = instruction->origin;
    const Module *module = module_of(code, instruction);
    const uint32_t line = origin && !instruction->line
                              ? code->machine->find_ptx_line(code, instruction)
                              : instruction->line;
    if (line) gs_error_append(error, "PTX line %u", line);
    for (uint32_t i = 0; i < module->files.count && instruction->source_line; i++)
        if (module->files.items[i].number == instruction->source_file)
            gs_error_append(error, "%s" SLICE_FORMAT ":%u", line ? ", " : "",
                            SLICE_VALUES(module->files.items[i].path), instruction->source_line);
    if (origin)
        gs_error_append(error, "%s'" SLICE_FORMAT "' at 0x%04x",
                        line || instruction->source_line ? ", " : "", SLICE_VALUES(origin->text),
                        origin->address);
}

static void append_place(const Executor *executor, const Instruction *instruction, uint32_t thread,
                         gsim_error *error) {
    const uint32_t *size = executor->grid->shape.block, *index = executor->block->index;
    gs_error_append(error, "block (%u,%u,%u), thread (%u,%u,%u), ", index[0], index[1], index[2],
                    thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]);
    append_instruction(executor->code, instruction, error);
}

void gs_fault(Executor *executor, Fault fault, const Instruction *instruction, uint32_t lane,
              const char *format, ...) {
    va_list values;
    va_start(values, format);
    gs_error_set_list(executor->arena.error, GSIM_FAILED, format, values);
    va_end(values);
    gs_error_append(executor->arena.error, ", in ");
    append_place(executor, instruction, warp_number(executor) * WARP_LANES + lane,
                 executor->arena.error);
    executor->fault = fault;
    gs_reraise(&executor->arena);
}

void gs_report_stray(Executor *executor, Stray kind, const Instruction *instruction, uint32_t lane,
                     const char *format, ...) {
    need_real_memory(executor);
    if (executor->block->has_strayed[kind] || executor->running->has_strayed[kind]) return;
    executor->block->has_strayed[kind] = true;
    gsim_error text;
    va_list values;
    va_start(values, format);
    gs_error_set_list(&text, GSIM_OK, format, values);
    va_end(values);
    gs_error_append(&text, ", in ");
    append_place(executor, instruction, warp_number(executor) * WARP_LANES + lane, &text);
    gs_error_prefix(&text, SLICE_FORMAT ": ",
                    SLICE_VALUES(executor->code->routines.items[0].function->name));
    gs_say_stray(executor, kind, text.message);
}

void gs_require_whole_warp(Executor *executor, const Instruction *instruction) {
    if (executor->mask != ALL_LANES)
        gs_fault(executor, FAULT_TRAP, instruction, lowest_bit(executor->mask),
                 "'%s' needs all 32 lanes of a warp, but has 0x%08x",
                 gs_opcodes[instruction->opcode].name, executor->mask);
}

static const char *waited_for(const BasicBlock *block) {
    if (tests_phase(block->first)) return "an mbarrier's phase can never complete";
    if (block->first->opcode == PTX_CLUSTER_WAIT) return "the cluster's barrier can never complete";
    if (block->may_block) return "a warp waits for the rest of its warpgroup to issue a wgmma";
    return block->needs_whole_warp ? "a matrix instruction waits for the rest of its warp"
                                   : "a loop waits for something that no running thread will do";
}

static void explain_path(const Executor *executor, const Path *path, uint32_t warp,
                         gsim_error *report) {
    const BasicBlock *block = &executor->code->blocks.items[path->block];
    // A loop around a wait may start with a few other instructions.
    if (!block->may_block && !block->control && executor->code->blocks.items[block->next].may_block)
        block = &executor->code->blocks.items[block->next];
    const Instruction *place = path->state == PATH_AT_BARRIER ? path->waits_at : block->first;
    gsim_error text = {0};
    if (path->state == PATH_AT_BARRIER)
        gs_error_append(&text, "barrier %u can never complete, in ", path->barrier);
    else
        gs_error_append(&text, "%s, in ", waited_for(block));
    // One thread speaks for all that wait at a place.
    gsim_error line = {0};
    append_instruction(executor->code, place, &line);
    const char *told = strstr(report->message, line.message);
    if (told && !isdigit((unsigned char)told[strlen(line.message)])) return;
    append_place(executor, place, warp * WARP_LANES + lowest_bit(path->mask), &text);
    gs_error_append(report, strchr(report->message, ':') ? "; %s" : ": %s", text.message);
}

void gs_explain_waits(const Executor *executor, gsim_error *report) {
    FOR_EACH_BIT (number, executor->block->live_warps) {
        const RunningWarp *warp = &executor->block->warps[number];
        if (warp->at) explain_path(executor, &warp->in_hand, (uint32_t)number, report);
        for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            explain_path(executor, path, (uint32_t)number, report);
    }
}

void gs_fault_stuck(Executor *executor) {
    gs_error_set(executor->arena.error, GSIM_FAILED, "deadlock");
    gs_explain_waits(executor, executor->arena.error);
    executor->fault = FAULT_STUCK;
    gs_reraise(&executor->arena);
}

HANDLER(trap) {
    gs_fault(executor, FAULT_TRAP, instruction, lowest_bit(executor->mask),
             "the kernel executed '%s'", gs_opcodes[instruction->opcode].name);
}
