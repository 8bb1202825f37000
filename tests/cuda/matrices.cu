// Matrix instructions against plain loops. Where a test fills fragments itself, it places each
// element as the PTX manual's figure for that shape does.
#include "check.cuh"

#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda;

// Small whole numbers, so that every sum is exact in every type.
__device__ int a_at(int row, int k) {
    return (row * 5 + k * 3) % 7 - 3;
}
__device__ int b_at(int k, int column) {
    return (k * 2 + column * 7) % 5 - 2;
}
__device__ int c_at(int row, int column) {
    return row - 2 * column;
}

__device__ int d_at(int row, int column, int depth) {
    int sum = c_at(row, column);
    for (int k = 0; k < depth; k++) sum += a_at(row, k) * b_at(k, column);
    return sum;
}

__device__ uint32_t halves(int low, int high) {
    return bits_as<uint32_t>(__half2(low, high));
}

#define LANE const int lane = (int)threadIdx.x % 32, g = lane / 4, t = lane % 4
#define SUMS(Type)                                                                 \
    {                                                                              \
        (Type) c_at(g, 2 * t), (Type)c_at(g, 2 * t + 1), (Type)c_at(g + 8, 2 * t), \
            (Type)c_at(g + 8, 2 * t + 1)                                           \
    }
#define FOUR(letter, items) letter(items[0]), letter(items[1]), letter(items[2]), letter(items[3])
#define CHECK_SUMS(sums, depth) \
    for (int i = 0; i < 4; i++) \
    EXPECT_EQUAL((int)sums[i], d_at(g + i / 2 * 8, 2 * t + i % 2, depth))

__global__ void dense_products() {
    LANE;
    uint32_t a[4], b[2];
    float sums[] = SUMS(float);
    for (int i = 0; i < 4; i++)
        a[i] = halves(a_at(g + i % 2 * 8, 2 * t + i / 2 * 8),
                      a_at(g + i % 2 * 8, 2 * t + i / 2 * 8 + 1));
    for (int i = 0; i < 2; i++) b[i] = halves(b_at(2 * t + i * 8, g), b_at(2 * t + i * 8 + 1, g));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : FOUR("+f", sums)
        : FOUR("r", a), "r"(b[0]), "r"(b[1]));
    CHECK_SUMS(sums, 16);

    int wholes[] = SUMS(int);
    for (int i = 0; i < 16; i++)
        ((int8_t *)a)[i] = (int8_t)a_at(i < 4 || (i >= 8 && i < 12) ? g : g + 8,
                                        t * 4 + i % 4 + (i >= 8 ? 16 : 0));
    for (int i = 0; i < 8; i++)
        ((int8_t *)b)[i] = (int8_t)b_at(t * 4 + i % 4 + (i >= 4 ? 16 : 0), g);
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : FOUR("+r", wholes)
        : FOUR("r", a), "r"(b[0]), "r"(b[1]));
    CHECK_SUMS(wholes, 32);

    double wide[] = SUMS(double), wide_a[4];
    for (int i = 0; i < 4; i++) wide_a[i] = a_at(g + i % 2 * 8, t + i / 2 * 4);
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : FOUR("+d", wide)
        : FOUR("d", wide_a), "d"((double)b_at(t, g)), "d"((double)b_at(t + 4, g)));
    CHECK_SUMS(wide, 8);

    // All of A's bits are set, and 16 of each column's 128.
    int counts[] = {1, 2, 3, INT32_MAX};
    asm("mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.xor.popc {%0,%1,%2,%3}, {%4,%4}, {%5}, "
        "{%0,%1,%2,%3};"
        : FOUR("+r", counts)
        : "r"(~0U), "r"(0xF00U));
    EXPECT(counts[0] == 1 + 112 && counts[2] == 3 + 112 && counts[3] < 0);
}

__global__ void quarter_products() {
    const int lane = (int)threadIdx.x, own = lane % 4 + lane / 16 * 4;
    float sums[8];
    const auto row_of = [&](int i) { return (lane & 1) + (i & 2) + lane / 16 * 4; };
    const auto column_of = [&](int i) { return (i & 4) + (lane & 2) + (i & 1); };
    for (int i = 0; i < 8; i++) sums[i] = (float)c_at(row_of(i), column_of(i));
    asm("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, "
        "{%10,%11}, {%0,%1,%2,%3,%4,%5,%6,%7};"
        : FOUR("+f", sums), FOUR("+f", (sums + 4))
        : "r"(halves(a_at(own, 0), a_at(own, 1))), "r"(halves(a_at(own, 2), a_at(own, 3))),
          "r"(halves(b_at(0, own), b_at(1, own))), "r"(halves(b_at(2, own), b_at(3, own))));
    for (int i = 0; i < 8; i++) EXPECT_EQUAL((int)sums[i], d_at(row_of(i), column_of(i), 4));
}

// The upper rows keep elements 0 and 3 of every four, and the lower rows 1 and 2. Lane 2 of each
// group says so.
__global__ void sparse_product() {
    LANE;
    float sums[4] = {};
    asm("mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
        "{%4,%5}, {%6,%7}, {%0,%1,%2,%3}, %8, 2;"
        : FOUR("+f", sums)
        : "r"(halves(a_at(g, 4 * t), a_at(g, 4 * t + 3))),
          "r"(halves(a_at(g + 8, 4 * t + 1), a_at(g + 8, 4 * t + 2))),
          "r"(halves(b_at(2 * t, g), b_at(2 * t + 1, g))),
          "r"(halves(b_at(2 * t + 8, g), b_at(2 * t + 9, g))),
          "r"(t == 2 ? 0x9999CCCC : 0x44444444));
    for (int i = 0; i < 4; i++) {
        int wanted = 0;
        for (int k = 0; k < 16; k++)
            wanted += (k % 4 == 0 || k % 4 == 3) == (i < 2)
                          ? a_at(g + i / 2 * 8, k) * b_at(k, 2 * t + i % 2)
                          : 0;
        EXPECT_EQUAL((int)sums[i], wanted);
    }
}

__global__ void tile_moves() {
    LANE;
    __shared__ __align__(16) uint16_t tiles[16][8];
    const uint32_t row = (uint32_t)__cvta_generic_to_shared(tiles[lane % 16]),
                   mine = (8 * g + 2 * t) * 0x10001 + 0x10000;
    uint32_t loaded[2], moved;
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(row), "r"(mine),
                 "r"(mine + 0x400040)
                 : "memory");
    __syncwarp();
    for (int i = lane; i < 128; i += 32) EXPECT_EQUAL(tiles[i / 8][i % 8], i);
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(loaded[0]), "=r"(loaded[1])
                 : "r"(row)
                 : "memory");
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(mine));
    EXPECT_EQUAL(loaded[1], (64 + 16 * t + g) * 0x10001 + 0x80000);
    EXPECT_EQUAL(moved, loaded[0]);
}

// A is stored by columns and B by rows, with room between them.
template <int M, int N, int K, class Element, class Sum, class Stored = Element>
__global__ void whole_fragments() {
    __shared__ __align__(32) Stored a[K][48], b[K][48];
    __shared__ __align__(32) Sum c[M][48];
    for (int i = (int)threadIdx.x; i < K * 48; i += 32)
        a[i / 48][i % 48] = (Stored)a_at(i % 48, i / 48),
                      b[i / 48][i % 48] = (Stored)b_at(i / 48, i % 48);
    for (int i = (int)threadIdx.x; i < M * 48; i += 32)
        c[i / 48][i % 48] = (Sum)c_at(i / 48, i % 48);
    __syncwarp();
    wmma::fragment<wmma::matrix_a, M, N, K, Element, wmma::col_major> left;
    wmma::fragment<wmma::matrix_b, M, N, K, Element, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> sums;
    wmma::load_matrix_sync(left, a[0], 48);
    wmma::load_matrix_sync(right, b[0], 48);
    wmma::load_matrix_sync(sums, c[0], 48, wmma::mem_row_major);
    wmma::mma_sync(sums, left, right, sums);
    wmma::store_matrix_sync(c[0], sums, 48, wmma::mem_row_major);
    __syncwarp();
    for (int i = (int)threadIdx.x; i < M * N; i += 32)
        EXPECT_EQUAL((int)c[i / N][i % N], d_at(i / N, i % N, K));
}

// Unswizzled: A runs along K, in blocks of 8 rows by 16 bytes. B runs along N, and is negated.
__global__ void warpgroup_product() {
    LANE;
    __shared__ __align__(128) __half a[8][2][8][8], b[2][8][8];
    for (int i = (int)threadIdx.x; i < 64 * 16; i += 128)
        a[i / 128][i / 8 % 2][i / 16 % 8][i % 8] = a_at(i / 16, i % 16);
    b[threadIdx.x / 64][threadIdx.x / 8 % 8][threadIdx.x % 8] =
        -b_at((int)threadIdx.x / 8, (int)threadIdx.x % 8);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    const int first = (int)threadIdx.x / 32 * 16;
    const uint64_t steps = 128 / 16 << 16 | (256ULL / 16) << 32;
    float sums[4];
    for (int i = 0; i < 4; i++) sums[i] = (float)c_at(first + g + i / 2 * 8, 2 * t + i % 2);
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                 "{%0,%1,%2,%3}, %4, %5, 1, 1, -1, 0, 1;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : FOUR("+f", sums)
                 : "l"(__cvta_generic_to_shared(a) / 16 | steps),
                   "l"(__cvta_generic_to_shared(b) / 16 | steps)
                 : "memory");
    for (int i = 0; i < 4; i++)
        EXPECT_EQUAL((int)sums[i], d_at(first + g + i / 2 * 8, 2 * t + i % 2, 16));
}

int main() {
    for (auto kernel :
         {dense_products, quarter_products, sparse_product, tile_moves,
          whole_fragments<16, 16, 16, __half, __half>, whole_fragments<8, 32, 16, __half, float>,
          whole_fragments<32, 8, 16, __nv_bfloat16, float>,
          whole_fragments<8, 32, 16, signed char, int>,
          whole_fragments<16, 16, 8, wmma::precision::tf32, float, float>,
          whole_fragments<8, 8, 4, double, double>})
        kernel<<<1, 32>>>();
    warpgroup_product<<<1, 128>>>();
    return verdict();
}
