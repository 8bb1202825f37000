#include "core/kernel.h"

#include "core/wiring.h"

typedef struct Cost {
    Pipe pipe;
    uint64_t latency, interval, stall;
} Cost;

enum { LONGEST_PRODUCT = 50000 };

static uint64_t product_cycles(uint64_t work, uint64_t rate) {
    return min_u64(max_u64((work + rate / 2) / rate, 1), LONGEST_PRODUCT);
}

static Cost cost_of_product(const Operation *operation, const Config *c) {
    if (operation->kind == OP_WGMMA)
        return (Cost){
            PIPE_UNIFORM,
            max_u64(product_cycles(operation->amount, c->tensor_rate), c->tensor_async_interval),
            c->uniform_interval, product_cycles(operation->detail, 4 * c->shared_banks)};
    const uint64_t cycles = operation->kind == OP_MMA
                                ? product_cycles((uint64_t)operation->amount * 100,
                                                 c->tensor_rate * c->tensor_mma_percent)
                                : product_cycles(operation->amount, c->tensor_fp64_rate);
    return (Cost){PIPE_TENSOR, cycles + c->tensor_latency, cycles, 1};
}

static uint64_t service_cycles(uint32_t service, const Config *c) {
    return service == SERVICE_PRINTF   ? c->call_printf_latency
           : service == SERVICE_MALLOC ? c->call_malloc_latency
           : service == SERVICE_FREE   ? c->call_free_latency
                                       : 0;
}

static Cost cost_of(const Operation *operation, const Config *c) {
    switch ((OperationKind)operation->kind) {
    case OP_ALU: return (Cost){PIPE_ALU, c->alu_latency, c->alu_interval, 1};
    case OP_IMAD:
        return (Cost){c->imad_own_pipe ? PIPE_IMAD : PIPE_FP32, c->imad_latency, c->imad_interval,
                      1};
    case OP_FP32: return (Cost){PIPE_FP32, c->fp32_latency, c->fp32_interval, 1};
    case OP_FP16:
        return (Cost){c->fp16_own_pipe ? PIPE_FP16 : PIPE_FP32, fp16_latency(c), fp16_interval(c),
                      1};
    case OP_FP64: return (Cost){PIPE_FP64, c->fp64_latency, c->fp64_interval, 1};
    case OP_SFU:
        return c->fp64_pooled && operation->detail == CONVERTS_64_BITS
                   ? (Cost){PIPE_FP64, c->fp64_latency, c->fp64_interval, 1}
                   : (Cost){PIPE_SFU, c->sfu_latency, c->sfu_interval, 1};
    case OP_UNIFORM: return (Cost){PIPE_UNIFORM, c->uniform_latency, c->uniform_interval, 1};
    case OP_CLOCK:
    case OP_SPECIAL: return (Cost){PIPE_SPECIAL, c->special_latency, c->special_interval, 1};
    case OP_PARAMETER:
    case OP_CONSTANT: return (Cost){PIPE_CONSTANT, c->constant_latency, c->constant_interval, 1};
    case OP_BRANCH:
        return (Cost){PIPE_BRANCH, 1, c->branch_interval,
                      c->branch_latency + service_cycles(operation->detail, c) +
                          (operation->amount ? c->branch_jump_latency + c->branch_latency : 0)};
    case OP_FENCE:
        return (Cost){PIPE_BRANCH, 1, c->branch_interval,
                      operation->flags & OP_GPU_SCOPE ? c->fence_gpu_latency
                                                      : c->fence_block_latency};
    case OP_EXIT:
    case OP_GRID_TRIGGER:
    case OP_GRID_WAIT:
    case OP_SLEEP:
    case OP_BARRIER: return (Cost){PIPE_BRANCH, 1, c->branch_interval, 1};
    case OP_MMA:
    case OP_MMA_FP64:
    case OP_WGMMA: return cost_of_product(operation, c);
    case OP_BULK:
    case OP_COMMIT:
    case OP_GROUP_WAIT:
        return (Cost){PIPE_UNIFORM, 1, c->uniform_interval, min_u32(operation->amount, UINT16_MAX)};
    case OP_SIGNAL:
    case OP_SIGNAL_AFTER_LOADS:
    case OP_PHASE_WAIT: return (Cost){PIPE_SPECIAL, c->mbarrier_latency, c->lsu_interval, 1};
    default: return (Cost){PIPE_LSU, 1, c->lsu_interval, 1};
    }
}

// The compiler's stall counts are for the card that it knows. They shrink with a pipe's latency,
// and those of the tensor cores and of FP64 give way to the model's own waits.
static uint64_t stall_of(const Operation *operation, Cost cost) {
    enum { COMPILED_LATENCY = 4 };
    if (is_asynchronous(operation->kind) || operation->kind == OP_BRANCH ||
        cost.pipe == PIPE_TENSOR || cost.pipe == PIPE_FP64)
        return cost.stall;
    const uint64_t saved = has_short_latency(cost.pipe)
                               ? COMPILED_LATENCY - min_u64(cost.latency, COMPILED_LATENCY)
                               : 0;
    return max_u64(cost.stall + saved, operation->stall) - saved;
}

static TimedOperation time_operation(const Operation *operation, const Config *config) {
    const Cost cost = cost_of(operation, config);
    return (TimedOperation){
        .latency = (uint16_t)(cost.latency +
                              (operation->flags & OP_GUARD ? config->branch_guard_latency : 0)),
        .interval = (uint16_t)cost.interval,
        .stall = (uint16_t)stall_of(operation, cost),
        .kind = (uint8_t)operation->kind,
        .hints = (uint8_t)operation->hints,
        .has_payload = gs_operation_info[operation->kind].payload != PAYLOAD_NONE,
        .reads_texture = operation->kind == OP_LOAD && operation->detail == READS_TEXTURE,
        .reads = config->sm_read_window ? operation->reads : 0,
        .flags = operation->flags,
        .pipe = (uint8_t)cost.pipe,
        .group = operation->detail % GROUP_COUNT,
        .plain = cost.pipe != PIPE_LSU && cost.pipe != PIPE_TENSOR &&
                 !(cost.pipe == PIPE_FP64 && config->fp64_pooled) &&
                 !is_asynchronous(operation->kind) &&
                 gs_operation_info[operation->kind].payload == PAYLOAD_NONE &&
                 operation->kind != OP_FENCE};
}

static bool is_fma(uint32_t pipe) {
    return pipe == PIPE_IMAD || pipe == PIPE_FP16 || pipe == PIPE_FP32;
}

// Whether the first reader is in another pipe. One further off than the latency does not wait.
static bool crosses_pipes(const Program *program, const TimedOperation *timed, uint32_t writer) {
    enum { FURTHEST_READER = 8 };
    const Operation *operations = program->operations.items;
    const uint16_t *cells = program->cells.items;
    const uint32_t pipe = timed[writer].pipe,
                   end = min_u32(program->operations.count, writer + 1 + FURTHEST_READER);
    if (!has_short_latency(pipe) || (timed[writer].flags & OP_GUARD) ||
        !operations[writer].result_count)
        return false;
    for (uint32_t reader = writer + 1; reader < end; reader++)
        for (uint32_t i = 0; i < operations[reader].source_count; i++)
            if (cells[operations[reader].first_cell + operations[reader].result_count + i] ==
                cells[operations[writer].first_cell])
                return timed[reader].pipe != pipe && !(is_fma(timed[reader].pipe) && is_fma(pipe));
    return false;
}

static Stall reason_for_result(const TimedOperation *operation) {
    const Pipe pipe = operation->pipe;
    return pipe == PIPE_SFU || pipe == PIPE_SPECIAL || pipe == PIPE_CONSTANT || pipe == PIPE_LSU
               ? STALL_SHORT_SCOREBOARD
               : STALL_WAIT;
}

static Stall reason_after(const TimedOperation *operation) {
    switch (operation->kind) {
    case OP_BARRIER: return STALL_BARRIER;
    case OP_FENCE: return STALL_MEMBAR;
    case OP_SLEEP: return STALL_SLEEPING;
    case OP_BRANCH: return STALL_BRANCH_RESOLVING;
    case OP_BULK: return STALL_MIO_THROTTLE;
    case OP_WGMMA: return STALL_GMMA;
    case OP_GROUP_WAIT:
        return operation->group == GROUP_PRODUCTS ? STALL_GMMA : STALL_LONG_SCOREBOARD;
    case OP_PHASE_WAIT: return STALL_LONG_SCOREBOARD;
    default:
        return operation->flags & OP_WAITS ? STALL_LONG_SCOREBOARD : reason_for_result(operation);
    }
}

static void time_program(Kernel *kernel, const Config *config, Arena *arena) {
    const Program *program = kernel->program;
    TimedOperation *timed = NEW_PADDED(arena, TimedOperation, program->operations.count);
    for (uint32_t i = 0; i < program->operations.count; i++) {
        timed[i] = time_operation(&program->operations.items[i], config);
        timed[i].stall_after = (uint8_t)reason_after(&timed[i]);
        timed[i].stall_for_result = (uint8_t)reason_for_result(&timed[i]);
    }
    for (uint32_t i = 0; i < program->operations.count; i++)
        if (crosses_pipes(program, timed, i))
            timed[i].latency += (uint16_t)config->sm_crossing_latency;
    kernel->cell_count = gs_wire(program, timed, arena);
    kernel->operations = timed;
}

void gs_kernel_load(Kernel *kernel, WarpSource *source, const Config *config, Arena *arena) {
    *kernel = (Kernel){source, source->program, .patterns = source->patterns};
    kernel->occupancy = gs_occupancy(config, &source->shape, &source->hints);
    kernel->is_machine_code = kernel->program->operations.count &&
                              (kernel->program->operations.items[0].flags & OP_MACHINE_CODE);
    kernel->window = gs_access_window(&source->hints);
    kernel->warps_per_block = shape_warps(&source->shape);
    kernel->cluster_blocks = shape_cluster_blocks(&source->shape);
    kernel->sm_of_block = kernel->cluster_blocks > 1
                              ? NEW_PADDED(arena, uint16_t, shape_blocks(&source->shape))
                              : NULL;
    time_program(kernel, config, arena);
}
