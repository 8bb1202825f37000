// Asynchronous copies, mbarriers and clusters. With an argument, it makes that mistake.
//     copies [map|misaligned|descriptor|phase|cluster]
#include "check.cuh"

#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/ptx>
#include <cudaTypedefs.h>
#include <string>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace ptx = cuda::ptx;

__device__ void wait_for(uint64_t *barrier, uint32_t parity = 0) {
    while (!ptx::mbarrier_try_wait_parity(barrier, parity)) continue;
}

__device__ void expect_bytes(uint64_t *barrier, uint32_t bytes) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier,
                                   bytes);
}
__device__ uint32_t in_shared(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__global__ void small_copies(const int *numbers) {
    __shared__ __align__(16) int rows[32][8];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    const int lane = (int)threadIdx.x;
    if (lane == 0) init(&barrier, 32);
    rows[lane][2] = rows[lane][4] = -1;
    __syncthreads();
    asm volatile(
        "{ .reg .pred odd; setp.ne.u32 odd, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, 8; "
        "cp.async.ca.shared.global [%0 + 16], [%1], 4, odd; cp.async.wait_all; }" ::"r"(
            in_shared(rows[lane])),
        "l"(numbers + 4 * lane), "r"(lane % 2)
        : "memory");
    EXPECT(rows[lane][1] == 4 * lane + 1 && rows[lane][2] == 0 &&
           rows[lane][4] == (lane % 2 ? 0 : 4 * lane));
    cuda::memcpy_async(&rows[lane][7], numbers + lane, cuda::aligned_size_t<4>(4), barrier);
    barrier.arrive_and_wait();
    EXPECT_EQUAL(rows[31 - lane][7], 31 - lane);
}

// The tensor is 16 x 6 x 4 numbers, and its box 16 x 8 x 1, which sticks out on two sides.
__global__ void tensor_copies(const __grid_constant__ CUtensorMap map, int skew) {
    __shared__ __align__(1024) int box[8 * 16 + 32];
    __shared__ uint64_t barrier;
    const int32_t corner[] = {-4, 0, 2};
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&barrier, 1);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, box + skew, &map, corner,
                                  &barrier);
        expect_bytes(&barrier, 8 * 16 * sizeof(int));
    }
    __syncthreads();
    wait_for(&barrier);
    // The 64-byte swizzle changes which 16 bytes of a row are where, for each pair of rows.
    const int row = (int)threadIdx.x / 16, column = (int)threadIdx.x % 16;
    EXPECT_EQUAL(box[row * 16 + (column ^ row / 2 % 4 * 4)],
                 row < 6 && column >= 4 ? 2 * 96 + row * 16 + column - 4 : 0);
    if (threadIdx.x != 0) return;
    const int32_t elsewhere[] = {4, 1, 0};
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map,
                                     elsewhere, box);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

// Block 0 sends numbers to all but block 2. Then each block passes its rank on to the next, in two
// ways.
__global__ void __cluster_dims__(2, 2, 1) cluster_copies(const int *numbers) {
    __shared__ __align__(16) int received[8], own[4], passed[8];
    __shared__ uint64_t barrier;
    const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    const int rank = (int)cluster.block_rank(), next = (rank + 1) % 4;
    EXPECT(rank == (int)(blockIdx.x % 2 + blockIdx.y % 2 * 2) &&
           __clusterIdx().x == blockIdx.x / 2 && __clusterGridDimInClusters().x == 3);
    received[7] = -1, own[3] = rank;
    ptx::mbarrier_init(&barrier, 1);
    cluster.sync();
    uint64_t *next_barrier = cluster.map_shared_rank(&barrier, next);
    expect_bytes(&barrier, (rank == 2 ? 0 : sizeof received) + sizeof own + sizeof rank);
    if (rank == 0)
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, received, numbers,
                           sizeof received, &barrier, uint16_t{0b1011});
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, cluster.map_shared_rank(passed, next),
                       own, sizeof own, next_barrier);
    ptx::st_async(cluster.map_shared_rank(&passed[4], next), rank, next_barrier);
    wait_for(&barrier);
    EXPECT(received[7] == (rank == 2 ? -1 : 7) && passed[3] == (rank + 3) % 4 &&
           passed[4] == passed[3]);
    EXPECT_EQUAL(cluster.query_shared_rank(next_barrier), next);
    cluster.sync();
}

__global__ void too_few_arrivals() {
    __shared__ uint64_t barrier;
    ptx::mbarrier_init(&barrier, 2);
    (void)ptx::mbarrier_arrive(&barrier);
    wait_for(&barrier);
}

__global__ void __cluster_dims__(2) one_stays_away() {
    if (threadIdx.x < 32)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
    else
        asm volatile("bar.sync 1, 64;");
}

__global__ void skewed_descriptor(float *sum) {
    __shared__ __align__(1024) char tiles[16384];
    const uint64_t descriptor = (in_shared(tiles) + 16) / 16 | 64ULL << 32 | 1ULL << 62;
    asm volatile(
        "{ .reg .f32 x<3>; wgmma.fence.sync.aligned; "
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, x0, x1, x2}, %1, %1, 0, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
        : "=f"(*sum)
        : "l"(descriptor));
}

static CUresult encode(CUtensorMap *map, int *numbers, cuuint32_t box_width) {
    void *entry = nullptr;
    OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000,
                                        cudaEnableDefault));
    const cuuint64_t sizes[] = {16, 6, 4}, strides[] = {64, 384};
    const cuuint32_t box[] = {box_width, 8, 1}, steps[] = {1, 1, 1};
    return ((PFN_cuTensorMapEncodeTiled_v12000)entry)(
        map, CU_TENSOR_MAP_DATA_TYPE_INT32, 3, numbers, sizes, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

int main(int argc, char **argv) {
    const std::string mistake = argc > 1 ? argv[1] : "";
    int *numbers = managed<int>(384);
    for (int i = 0; i < 384; i++) numbers[i] = i;
    CUtensorMap map = {};
    EXPECT_EQUAL(encode(&map, numbers, 32), CUDA_ERROR_INVALID_VALUE);
    if (mistake != "map") OK(encode(&map, numbers, 16));
    if (mistake == "phase") too_few_arrivals<<<1, 1>>>();
    if (mistake == "cluster") one_stays_away<<<2, 64>>>();
    if (mistake == "descriptor") skewed_descriptor<<<1, 128>>>(managed<float>(1));
    small_copies<<<1, 32>>>(numbers);
    cluster_copies<<<dim3(6, 2), 1>>>(numbers);
    tensor_copies<<<1, 128>>>(map, mistake == "misaligned" ? 4 : 0);
    finish_kernels();
    for (int i = 0; i < 2 * 96; i++)
        EXPECT_EQUAL(numbers[i], i + (i >= 16 && i < 96 && i % 16 >= 8 ? 2 * 96 + i - 16 - 8 : 0));
    return verdict();
}
