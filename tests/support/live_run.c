#include "support/live_run.h"

#include "live/live.h"
#include "threadpool/pool.h"

typedef struct Bench {
    const LivePlan *plan;
    Machine machine;
    Image image;
    Code code;
    Lowered lowered;
    uint64_t buffer;
    Grid grid;
    TraceWriter *writer;
    Simulation *simulation;
    Live *live;
    Pool *pool; // of an untimed run
    SharedJob job;
    void *job_context;
    uint8_t parameters[1 << 15];
} Bench;

static const Function *first_kernel(const Image *image) {
    for (uint32_t i = 0; i < image->symbols.count; i++)
        if (image->symbols.items[i].function && image->symbols.items[i].function->is_kernel)
            return image->symbols.items[i].function;
    return NULL;
}

static void fill_parameters(Bench *bench, const Function *kernel) {
    for (uint64_t i = 0, end = 0; i < kernel->parameters.count; i++) {
        const Declaration *parameter = &kernel->parameters.items[i];
        const uint64_t value = parameter->size >= sizeof value ? bench->buffer : 3;
        end = round_up(end, parameter->alignment) + parameter->size;
        memcpy(bench->parameters + end - parameter->size, &value,
               min_u64(parameter->size, sizeof value));
    }
}

static bool set_up(Bench *bench, gsim_error *error) {
    const LivePlan *plan = bench->plan;
    Machine *machine = &bench->machine;
    *machine = gs_machine_of(4 << 20, (uint32_t)plan->config->gpu_sms, sm_warp_places(plan->config),
                             (uint32_t)plan->config->clock_core);
    machine->output = machine->messages = fopen("/dev/null", "we");
    machine->instruction_limit = plan->instruction_limit;
    bench->buffer = gs_space_allocate(&machine->space, LIVE_BUFFER_BYTES, 512, ALLOCATION_DEVICE);
    if (!gs_image_add(&bench->image, "input", plan->ptx, error) ||
        !gs_image_link(&bench->image, NULL, &machine->space, error))
        return false;
    const Function *kernel = first_kernel(&bench->image);
    if (!kernel) return FAIL(error, GSIM_BAD_INPUT, "there is no kernel");
    if (!gs_code_build(&bench->code, &bench->image, kernel, &machine->space, error)) return false;
    fill_parameters(bench, kernel);
    LaunchShape shape = plan->shape;
    shape.shared_bytes += bench->code.static_shared_bytes;
    bench->grid = (Grid){&bench->code, shape, bench->parameters,
                         .resident_blocks = gs_resident_blocks(plan->config, &shape, NULL)};
    return gs_check_fit(plan->config, &shape, error);
}

static void tear_down(Bench *bench) {
    if (bench->plan->words)
        memcpy(bench->plan->words, host_pointer(bench->buffer), LIVE_BUFFER_BYTES);
    gs_live_destroy(bench->live);
    gs_team_destroy(bench->machine.team);
    gs_pool_destroy(bench->pool);
    gs_arena_free(&bench->lowered.arena);
    gs_arena_free(&bench->code.arena);
    gs_image_free(&bench->image, &bench->machine.space);
    gs_space_destroy(&bench->machine.space);
    fclose(bench->machine.output);
}

static WarpSource *open_launch(void *user, void *work, Command *command, Arena *arena) {
    (void)work;
    Bench *bench = user;
    bench->live = gs_live_create(&bench->machine,
                                 &gs_commands_gpu(gs_simulation_commands(bench->simulation))->views,
                                 bench->plan->options.threads);
    if (bench->writer)
        command->launch.kernel =
            gs_writer_add_kernel(bench->writer, "kernel", &bench->lowered.program);
    return gs_live_open(
        bench->live, &(LiveLaunch){"kernel", bench->grid, &bench->lowered, bench->writer}, arena);
}

static Results *simulate(Bench *bench, gsim_error *error) {
    const LivePlan *plan = bench->plan;
    bench->simulation = gs_simulation_create(
        &(SimulationSettings){plan->config, plan->options, .name = "live", .writer = bench->writer,
                              .hooks = {bench, .open = open_launch}},
        error);
    if (!bench->simulation) return NULL;
    CommandProcessor *commands = gs_simulation_commands(bench->simulation);
    gs_commands_submit(
        commands,
        &(Command){COMMAND_LAUNCH, .launch = {.shape = bench->grid.shape, .name = "kernel"}}, bench,
        error);
    Step step;
    while ((step = gs_commands_drain(commands, error)) == STEP_MORE) continue;
    if (step == STEP_STILL) gs_commands_give_up(commands, error);
    return gs_simulation_finish(bench->simulation, error);
}

Results *run_live(const LivePlan *plan, gsim_error *error) {
    Bench bench = {.plan = plan};
    const bool is_ready =
        set_up(&bench, error) &&
        gs_lower(&bench.lowered, &bench.code, plan->shape.registers, error) &&
        (!plan->trace_path || (bench.writer = gs_writer_create(plan->trace_path, 0, error)));
    Results *results = is_ready ? simulate(&bench, error) : NULL;
    if (bench.writer && !gs_writer_finish(bench.writer, error)) {
        gsim_results_free(results);
        results = NULL;
    }
    tear_down(&bench);
    return results;
}

static void do_part(void *context, uint32_t worker) {
    const Bench *bench = context;
    bench->job(bench->job_context, worker, bench->plan->options.threads);
}

static void share(void *user, SharedJob job, void *context) {
    Bench *bench = user;
    bench->job = job;
    bench->job_context = context;
    gs_pool_run(bench->pool);
}

static bool gather_team(Bench *bench, gsim_error *error) {
    const uint32_t threads = bench->plan->options.threads;
    return threads < 2 || ((bench->pool = gs_pool_create(threads, do_part, bench, error)) &&
                           (bench->machine.team = gs_team_create(threads, share, bench)));
}

bool run_untimed(const LivePlan *plan, gsim_error *error) {
    Bench bench = {.plan = plan};
    const bool has_run = set_up(&bench, error) && gather_team(&bench, error) &&
                         !gs_grid_run(&bench.machine, &bench.grid, error);
    tear_down(&bench);
    return has_run;
}

const char *kernel_with(const char *declarations, const char *body, const char *ending) {
    static char ptx[4096];
    snprintf(ptx, sizeof ptx,
             ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 buffer) {\n"
             ".reg .b32 a, b, c, tid, bid;\n.reg .b64 base, at, state;\n.reg .pred p, q;\n%s"
             "ld.param.u64 base, [buffer];\nmov.u32 tid, %%tid.x;\nmov.u32 bid, %%ctaid.x;\n"
             "%s\n%sret;\n}\n",
             declarations, body, ending);
    return ptx;
}
