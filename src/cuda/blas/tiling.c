#include "cuda/blas/tiling.h"

#include <math.h>

// In cycles, and in bytes a cycle. They only rank the choices, and are in no result.
enum {
    FIRST_LOAD = 1200,
    SECOND_LAUNCH = 5500,
    SM_BYTES = 56,
    SM_SHARE_OF_L2 = 28,
    SM_STORE_BYTES = 24,
    LEAST_SPLIT_DEPTH = 128,
    MOST_SPLITS = 64
};

#define TILING(kind, down, across, thread_count, resident, share)                                \
    {                                                                                            \
        .family = FAMILY_##kind, .rows = (down), .columns = (across), .threads = (thread_count), \
        .most_resident = (resident), .percent = (share)                                          \
    }
static const Tiling tilings[] = {TILING(ROWS, VECTOR_THREADS / 32, 1, VECTOR_THREADS, 8, 10),
                                 TILING(COLUMNS, 32, 1, VECTOR_THREADS, 8, 10),
                                 TILING(PLAIN, 128, 128, 256, 2, 84),
                                 TILING(PLAIN, 128, 64, 128, 3, 80),
                                 TILING(PLAIN, 64, 128, 128, 3, 80),
                                 TILING(PLAIN, 64, 64, 128, 4, 70),
                                 TILING(PLAIN, 32, 32, 64, 8, 45),
                                 TILING(WARP_MMA, 128, 128, 256, 2, 55),
                                 TILING(WARP_MMA, 64, 64, 128, 3, 35),
                                 TILING(GROUP_MMA, 256, 128, 288, 1, 98),
                                 TILING(GROUP_MMA, 128, 128, 288, 2, 95),
                                 TILING(GROUP_MMA, 256, 64, 160, 2, 85),
                                 TILING(GROUP_MMA, 128, 64, 160, 4, 85),
                                 TILING(GROUP_MMA, 64, 64, 160, 4, 75)};

typedef struct Problem {
    const Config *config;
    const Product *product;
    cudaDataType sum;
    uint32_t sms, element_bytes;
} Problem;

uint64_t gs_split_bytes(const Product *product, uint32_t splits, cudaDataType sum) {
    return round_up((uint64_t)product->m, 4) * (uint64_t)product->n * (uint64_t)product->batch *
           splits * gs_blas_size(sum);
}

// Only the smallest tile is compiled for the widest elements.
static bool is_compiled(const Problem *problem, const Tiling *tiling) {
    return problem->element_bytes < sizeof(double) || tiling->family <= FAMILY_COLUMNS ||
           tiling->rows == (tiling->family == FAMILY_PLAIN ? 32 : 64);
}

static uint64_t shared_for_each(const Problem *problem, uint64_t resident) {
    enum { OTHER_BYTES = 2 << 10 }; // reserved, and static
    const uint64_t share =
        min_u64(problem->config->shared_size / resident, gs_shared_limit(problem->config));
    return share - min_u64(share, OTHER_BYTES);
}

// The tile's sums go through the same memory as its stages.
static void give_stages(const Problem *problem, Tiling *tiling) {
    const uint32_t lines = tiling->rows + tiling->columns,
                   sums =
                       (tiling->rows + TILE_PADDING) * tiling->columns * gs_blas_size(problem->sum),
                   stage = tiling->family == FAMILY_PLAIN
                               ? (lines + 2 * TILE_PADDING) * PLAIN_DEPTH * problem->element_bytes
                               : lines * LINE_OF_TILE;
    if (tiling->family <= FAMILY_COLUMNS) return;
    tiling->stages = tiling->family == FAMILY_PLAIN ? PLAIN_STAGES : WARP_MMA_STAGES;
    if (tiling->family == FAMILY_GROUP_MMA) {
        const uint64_t steps = divide_up((uint64_t)tiling->split_depth * problem->element_bytes,
                                         LINE_OF_TILE),
                       room =
                           shared_for_each(problem, min_u64(divide_up(tiling->blocks, problem->sms),
                                                            min_u32(tiling->most_resident, 2))) /
                           stage;
        tiling->stages = (uint32_t)max_u64(min_u64(min_u64(room, steps), MOST_STAGES), 2);
    }
    tiling->shared_bytes = max_u32(tiling->stages * stage, sums);
}

// Clusters of four can leave some of a GPC's SMs unused, which must not cost another wave.
static bool fits_in_fours(const Problem *problem, uint64_t blocks) {
    const uint64_t gpcs = problem->config->gpu_gpcs, usable = problem->sms / gpcs / 4 * 4 * gpcs;
    return usable && divide_up(blocks, usable) == divide_up(blocks, problem->sms);
}

static Tiling laid_out(const Problem *problem, Tiling tiling, uint32_t splits) {
    const Product *p = problem->product;
    if (tiling.family <= FAMILY_COLUMNS && p->n > 1) tiling.columns = tiling.rows, tiling.rows = 1;
    const uint64_t across = divide_up((uint64_t)p->n, tiling.columns),
                   down = divide_up((uint64_t)p->m, tiling.rows),
                   depth = max_u32((uint32_t)p->k, 1);
    tiling.split_depth = (uint32_t)min_u64(
        round_up(divide_up(depth, splits), LINE_OF_TILE / min_u32(problem->element_bytes, 4)),
        depth);
    tiling.splits = (uint32_t)divide_up(depth, tiling.split_depth);
    tiling.blocks = down * across * (uint64_t)p->batch * tiling.splits;
    if (tiling.family == FAMILY_GROUP_MMA && across % 2 == 0 && 2 * tiling.blocks > problem->sms)
        tiling.peers = down % 2 == 0 && fits_in_fours(problem, tiling.blocks) ? 2 : 1;
    give_stages(problem, &tiling);
    return tiling;
}

// Multiply-adds a cycle on an SM.
static double peak_of(const Problem *problem, Family family) {
    const Config *config = problem->config;
    const double each = problem->sum == CUDA_R_64F
                            ? (double)config->tensor_fp64_rate
                            : 2.0 * (double)config->tensor_rate / problem->element_bytes;
    return (double)config->sm_subcores * (family == FAMILY_WARP_MMA || family == FAMILY_GROUP_MMA
                                              ? each
                                              : (double)WARP_LANES / (double)config->fp32_interval);
}

static double estimate(const Problem *problem, const Tiling *tiling) {
    const Product *p = problem->product;
    const double in_turn = (double)divide_up(tiling->blocks, problem->sms),
                 depth = tiling->split_depth, rows = fmin(tiling->rows, p->m),
                 columns = fmin(tiling->columns, p->n),
                 resident = fmin(
                     fmin(in_turn, tiling->most_resident),
                     floor((double)problem->config->shared_size / (tiling->shared_bytes + 2048.0)));
    // A loop without tensor cores needs two warps on each sub-core to hide its waits.
    const double warps =
                     resident * tiling->threads / WARP_LANES / (double)problem->config->sm_subcores,
                 share = tiling->percent / 100.0 *
                         (tiling->family == FAMILY_GROUP_MMA
                              ? 1
                              : fmin(1, fmin(0.8 * warps, 0.6 + 0.2 * warps))),
                 computing = tiling->rows * tiling->columns * depth /
                             (peak_of(problem, tiling->family) * share),
                 bytes = (rows + columns) * depth * problem->element_bytes,
                 from_l2 = bytes - (tiling->peers == 2 ? rows + columns : tiling->peers * rows) *
                                       depth * problem->element_bytes / 2,
                 loading =
                     fmax(bytes / SM_BYTES, from_l2 / SM_SHARE_OF_L2 *
                                                fmin(1, (double)tiling->blocks / problem->sms)),
                 storing = rows * columns *
                           gs_blas_size(tiling->splits > 1 ? problem->sum : p->d.type) /
                           SM_STORE_BYTES;
    return in_turn * fmax(computing, loading) + ceil(in_turn / resident) * (FIRST_LOAD + storing) +
           (tiling->splits > 1
                ? SECOND_LAUNCH + (double)gs_split_bytes(p, tiling->splits, problem->sum) /
                                      (SM_SHARE_OF_L2 * problem->sms)
                : 0);
}

Tiling gs_choose_tiling(const BlasCall *call, const Product *product, Family family,
                        cudaDataType sum) {
    const Config *config = &call->device->config;
    const Problem problem = {config, product, sum,
                             call->blas->sm_target ? (uint32_t)call->blas->sm_target
                                                   : (uint32_t)config->gpu_sms,
                             gs_blas_size(product->a.type)};
    Tiling best = {.blocks = 0};
    double least = INFINITY;
    for (const Tiling *row = tilings; row < tilings + COUNT_OF(tilings); row++)
        for (uint32_t splits = 1;
             row->family == family && is_compiled(&problem, row) && splits <= MOST_SPLITS;
             splits += 1 + splits / 8) {
            const Tiling tiling = laid_out(&problem, *row, splits);
            if (splits > 1 &&
                (tiling.split_depth < LEAST_SPLIT_DEPTH ||
                 gs_split_bytes(product, tiling.splits, sum) > gs_scratch_limit(call)))
                break;
            const double cycles = tiling.shared_bytes <= shared_for_each(&problem, 1)
                                      ? estimate(&problem, &tiling)
                                      : INFINITY;
            if (cycles < least) least = cycles, best = tiling;
        }
    return best;
}
