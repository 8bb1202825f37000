// Builds traces in memory, with no CUDA program, to see what a stride between lanes costs.
//     build/bin/synthetic_trace
#include <gsim/builder.h>
#include <inttypes.h>

enum { BLOCKS = 264, WARPS = 4, TRIPS = 8, LANES = 32, LOADED = 1, SUM = 2 };

// Each warp loads a word per lane, and adds it to a sum.
static void add_warp(gsim_builder *builder, uint64_t number, uint64_t stride) {
    for (uint64_t trip = 0; trip < TRIPS; trip++) {
        uint64_t addresses[LANES];
        for (uint64_t lane = 0; lane < LANES; lane++)
            addresses[lane] = ((number * TRIPS + trip) * LANES + lane) * stride;
        const gsim_instruction loop[] = {
            {GSIM_OP_LOAD, .lanes = UINT32_MAX, .is_jump_target = trip > 0, .result_count = 1,
             .results = {LOADED}, .width = 4, .addresses = addresses},
            {GSIM_OP_FP32, .lanes = UINT32_MAX, .result_count = 1, .source_count = 2,
             .results = {SUM}, .sources = {SUM, LOADED}},
            {GSIM_OP_BRANCH, .lanes = UINT32_MAX},
        };
        for (size_t i = 0; i < sizeof loop / sizeof loop[0]; i++)
            gsim_builder_add(builder, &loop[i]);
    }
}

static gsim_trace *build(uint64_t stride, gsim_error *error) {
    gsim_builder *builder = gsim_builder_create(NULL, error);
    if (!builder) return NULL;
    gsim_builder_launch(builder,
                        &(gsim_launch){"strided", {BLOCKS}, {WARPS * LANES}, .registers = 16});
    for (uint32_t warp = 0; warp < BLOCKS * WARPS; warp++) {
        gsim_builder_warp(builder, warp / WARPS, warp % WARPS);
        add_warp(builder, warp, stride);
    }
    return gsim_builder_finish(builder, error);
}

int main(void) {
    gsim_error error;
    gsim_config *config = gsim_config_load("h100", &error);
    bool is_well = config != NULL;
    for (uint64_t stride = 4; is_well && stride <= 64; stride *= 4) {
        gsim_trace *trace = build(stride, &error);
        gsim_sim *sim = trace ? gsim_sim_create(config, trace, &error) : NULL;
        gsim_results *results = sim ? gsim_sim_run(sim, &error) : NULL;
        uint64_t bytes = 0;
        is_well = results && gsim_results_counter(results, GSIM_TOTAL, "dram_read_bytes", &bytes);
        if (is_well)
            printf("stride %2" PRIu64 ": %6" PRIu64 " cycles, %8" PRIu64 " bytes from DRAM\n",
                   stride, gsim_results_cycles(results, GSIM_TOTAL), bytes);
        gsim_results_free(results);
        gsim_sim_free(sim);
        gsim_trace_close(trace);
    }
    if (!is_well) fprintf(stderr, "%s\n", error.message);
    gsim_config_free(config);
    return is_well ? 0 : 1;
}
