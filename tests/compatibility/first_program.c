// Written against the first headers. Never change it: every later version must compile and pass it.
#include <gsim/builder.h>
#include <gsim/import.h>
#include <gsim/observer.h>
#include <gsim/sweep.h>

static uint32_t pick(gsim_unit *unit, const gsim_warps *warps) {
    unit->counters[0] += unit->options[0];
    return gsim_oldest_warp(warps, warps->ready);
}

static void count(void *user, const gsim_event *event) {
    *(uint64_t *)user += event->issue.op == GSIM_OP_LOAD && event->issue.line == 7;
}

int main(void) {
    static const gsim_policy policy = {.kind = GSIM_WARP_POLICY,
                                       .name = "first",
                                       .options = {{"step", 1, 0, 9, ""}},
                                       .counters = {"picks"},
                                       .pick_warp = pick};
    static const uint64_t addresses[32];
    gsim_error error = {GSIM_FAILED, "a count is wrong"};
    uint64_t loads = 0, picks = 0;
    gsim_builder *builder = gsim_builder_create(NULL, &error);
    if (builder) {
        gsim_builder_launch(
            builder, &(gsim_launch){
                         .name = "first", .grid = {1, 1, 1}, .block = {32, 1, 1}, .registers = 8});
        gsim_builder_warp(builder, 0, 0);
        gsim_builder_add(
            builder,
            &(gsim_instruction){
                .op = GSIM_OP_LOAD, .lanes = 1, .line = 7, .width = 4, .addresses = addresses});
    }
    gsim_trace *trace = builder ? gsim_builder_finish(builder, &error) : NULL;
    gsim_config *config = trace ? gsim_config_load("h100", &error) : NULL;
    const bool is_set = config && gsim_config_add_policy(config, &policy, &error) &&
                        gsim_config_set(config, "sm.scheduler", "first", &error) &&
                        gsim_config_set(config, "first.step", "5", &error);
    gsim_sim *sim = is_set ? gsim_sim_create(config, trace, &error) : NULL;
    gsim_run *run = sim && gsim_sim_observe(sim, GSIM_ISSUE, count, &loads, &error)
                        ? gsim_run_start(sim, &error)
                        : NULL;
    gsim_results *results =
        run && gsim_run_to_cycle(run, 100, &error) ? gsim_run_finish(run, &error) : NULL;
    const bool passes = results &&
                        gsim_results_counter(results, GSIM_TOTAL, "first.picks", &picks) &&
                        picks == 5 && loads == 1 && gsim_results_cycles(results, 0) > 100;
    if (!passes) fprintf(stderr, "%s\n", error.message);
    gsim_results_free(results);
    gsim_sim_free(sim);
    gsim_config_free(config);
    gsim_trace_close(trace);
    return !passes;
}
