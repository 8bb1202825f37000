#include "report/metrics.h"

#include <math.h>

const CounterInfo gs_metric_info[METRIC_COUNT] = {
#define METRIC(name, unit, nsight_name, meaning, value) \
    {#name, GSIM_PART_GPU, unit, nsight_name, meaning, .needs_detail = false},
#include "report/metrics.def"
#undef METRIC
};

Metrics gs_metrics(const Config *config, const KernelResult *kernel) {
    const Counters *c = &kernel->counters;
    return (Metrics){.values = {
#define METRIC(name, unit, nsight_name, meaning, value) value,
#include "report/metrics.def"
#undef METRIC
                     }};
}

// A graph's node also waits for whatever its blocks leave of the interval between two nodes.
static uint64_t launch_cycles(const Results *results, const KernelResult *kernel) {
    const Config *config = &results->config;
    const Counters *counters = &kernel->counters;
    const uint64_t latency = launch_nanoseconds(config, results->cold, kernel->is_in_graph) *
                             config->clock_core / 1000,
                   interval = kernel->is_in_graph && !results->cold
                                  ? min_u64(kernel->cycles, config->launch_graph_interval *
                                                                config->clock_core / 1000)
                                  : 0,
                   active = counters->active_cycles /
                            max_u64(1, min_u64(counters->blocks, sms_of(results, kernel)));
    return max_u64(latency, interval - min_u64(interval, active)) + config->launch_block_latency;
}

// Insertion keeps equal ones in the order of the table.
static void sort_by_use(Resource *items) {
    for (int i = 1; i < RESOURCE_COUNT; i++)
        for (int j = i; j > 0 && items[j].use > items[j - 1].use; j--) {
            const Resource busier = items[j];
            items[j] = items[j - 1];
            items[j - 1] = busier;
        }
}

Resources gs_resources(const Results *results, const KernelGroup *group) {
    const Config *config = &results->config;
    const Counters *c = &group->sum.counters;
    const uint64_t launching = min_u64(launch_cycles(results, group->longest) * group->launches,
                                       group->sum.cycles),
                   cycles = group->sum.cycles - launching;
    const uint64_t lost =
                       (uint64_t)(ratio(c->throttled_cycles, group->sum.cycles) * (double)cycles),
                   sm_cycles = (cycles - min_u64(lost, cycles)) * sms_of(results, group->longest),
                   subcore_cycles = sm_cycles * config->sm_subcores;
    const double l2_clock = ratio(config->clock_l2, config->clock_core),
                 icnt_clock = ratio(config->clock_icnt, config->clock_core);
    const uint64_t sent = c->l2_write_bytes + c->l2_atomic_bytes;
    // A read that goes on to the far half is answered by two slices.
    const uint64_t answered =
        c->l2_read_bytes +
        (uint64_t)((double)c->l2_far_bytes * ratio(c->l2_read_bytes, c->l2_read_bytes + sent));
    // The rest of what SMs read is for bulk copies.
    const uint64_t filled =
        min_u64(c->l2_read_bytes, 32 * (c->l1_read_sectors - c->l1_hit_sectors -
                                        c->l1_merged_sectors + c->l1_prefetch_sectors));
    const bool is_one_slice_hot = c->l2_busiest_cycles * config->l2_slices > 2 * c->l2_busy_cycles;
    Resources resources = {
        {{"DRAM bandwidth", RESOURCE_MEMORY,
          ratio(dram_traffic(c), cycles) / dram_bytes_per_cycle(config)},
         {is_one_slice_hot ? "busiest L2 slice" : "L2 slices", RESOURCE_MEMORY,
          fmax(
              ratio(is_one_slice_hot ? c->l2_busiest_cycles : c->l2_busy_cycles / config->l2_slices,
                    cycles) /
                  l2_clock,
              ratio(answered, cycles) / l2_bytes_per_cycle(config))},
         {"link between the L2's halves", RESOURCE_MEMORY,
          ratio(c->l2_far_bytes, cycles * 2 * config->icnt_bridge_width) / icnt_clock},
         {"crossbar to the SMs", RESOURCE_MEMORY,
          ratio(c->l2_read_bytes,
                cycles * min_u64(config->gpu_gpcs, config->gpu_sms) * config->icnt_reply_width) /
              icnt_clock},
         {"crossbar from the SMs", RESOURCE_MEMORY,
          ratio(sent,
                cycles * min_u64(config->gpu_gpcs, config->gpu_sms) * config->icnt_request_width) /
              icnt_clock},
         {"ports into the SMs", RESOURCE_MEMORY,
          ratio(filled, sm_cycles * config->l1_fill_width) +
              ratio(c->l2_read_bytes - filled, sm_cycles * config->tma_width)},
         {"ports out of the SMs", RESOURCE_MEMORY, ratio(sent, sm_cycles * config->l1_store_width)},
         {"ports between the SMs", RESOURCE_MEMORY, ratio(c->peer_cycles, sm_cycles)},
         {"link to the host", RESOURCE_MEMORY,
          ratio(c->host_bytes, cycles * config->host_width) / l2_clock},
         {"L1 and shared-memory banks", RESOURCE_BANKS,
          ratio(c->shared_passes + c->l1_passes, sm_cycles)},
         {"load-store units", RESOURCE_BANKS, ratio(c->lsu_cycles, subcore_cycles)},
         {"issue slots", RESOURCE_ISSUE, ratio(c->warp_instructions, subcore_cycles)},
         {"integer pipes", RESOURCE_ARITHMETIC, ratio(c->alu_cycles, subcore_cycles)},
         {"integer multiply pipes", RESOURCE_ARITHMETIC, ratio(c->imad_cycles, subcore_cycles)},
         {"FP32 pipes", RESOURCE_ARITHMETIC, ratio(c->fp32_cycles, subcore_cycles)},
         {"FP16 pipes", RESOURCE_ARITHMETIC, ratio(c->fp16_cycles, subcore_cycles)},
         {"FP64 pipes", RESOURCE_ARITHMETIC, ratio(c->fp64_cycles, subcore_cycles)},
         {"special-function pipes", RESOURCE_ARITHMETIC, ratio(c->sfu_cycles, subcore_cycles)},
         {"tensor cores", RESOURCE_ARITHMETIC, ratio(c->tensor_cycles, subcore_cycles)},
         {"uniform pipes", RESOURCE_ISSUE, ratio(c->uniform_cycles, subcore_cycles)},
         {"special-register pipes", RESOURCE_ISSUE, ratio(c->special_cycles, subcore_cycles)},
         {"constant pipes", RESOURCE_ISSUE, ratio(c->constant_cycles, subcore_cycles)},
         {"branch pipes", RESOURCE_ISSUE, ratio(c->branch_cycles, subcore_cycles)},
         {"block dispatcher", RESOURCE_ISSUE,
          ratio(c->blocks * config->launch_block_interval, cycles) /
              ratio(config->clock_dispatcher, config->clock_core)}},
        ratio(launching, group->sum.cycles)};
    sort_by_use(resources.items);
    return resources;
}
