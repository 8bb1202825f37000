// Calls, the stack, variables, address spaces, barriers and atomics.
#include "check.cuh"

#include <cuda_fp16.h>

__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ int twice(int n) {
    return 2 * n;
}
__device__ int negated(int n) {
    return -n;
}
__device__ int (*table[])(int) = {twice, negated, fibonacci};

struct Shape {
    __device__ virtual int area() const = 0;
};
struct Square : Shape {
    int side;
    __device__ explicit Square(int length) : side(length) {}
    __device__ int area() const override {
        return side * side;
    }
};

struct Wide {
    char letter;
    double values[3];
};
__device__ __noinline__ Wide scaled(Wide wide, double factor) {
    return {(char)(wide.letter + 1), {wide.values[0] * factor, 0, wide.values[2] * factor}};
}

__device__ __noinline__ int sum_on_stack(int count) {
    volatile int *items = (int *)alloca(count * sizeof(int));
    int sum = 0;
    for (int i = 0; i < count; i++) items[i] = i + 1;
    for (int i = 0; i < count; i++) sum += items[i];
    return count > 1 ? sum - sum_on_stack(count - 1) + items[0] - 1 : sum;
}

__global__ void calls(Wide wide) {
    const int lane = (int)threadIdx.x, numbers[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
    EXPECT_EQUAL(table[lane % 3](lane % 12), lane % 3 == 0   ? lane % 12 * 2
                                             : lane % 3 == 1 ? -(lane % 12)
                                                             : numbers[lane % 12]);
    Shape *volatile shape = new Square(lane);
    EXPECT_EQUAL(shape->area(), lane * lane);
    free(shape);
    const Wide result = scaled(wide, lane);
    EXPECT(result.letter == 'b' && result.values[0] == 1.5 * lane &&
           result.values[2] == -4.0 * lane);
    EXPECT_EQUAL(sum_on_stack(lane + 1), (lane + 2) * (lane + 2) / 4);
    int chosen;
    asm volatile("{ ways: .branchtargets way0, way1, way2; brx.idx %1, ways;\n"
                 "way0: mov.b32 %0, 10; bra done; way1: mov.b32 %0, 11; bra done; way2: mov.b32 "
                 "%0, 12; done: }"
                 : "=r"(chosen)
                 : "r"(lane % 3));
    EXPECT_EQUAL(chosen, 10 + lane % 3);
}

__device__ int primes[2][3] = {{2, 3, 5}, {7}};
__device__ int *last_prime = &primes[1][0];
__constant__ Wide fixed = {'c', {0.25, -1e300}};

__device__ __noinline__ int bump(int *anywhere) {
    return ++*anywhere;
}

__global__ void spaces(int *global, const __grid_constant__ Wide parameter) {
    extern __shared__ int dynamic[];
    __shared__ int shared[32];
    const int lane = (int)threadIdx.x;
    int local = 300;
    global[lane] = 0, shared[lane] = 100, dynamic[lane] = 200;
    int *const places[] = {&global[lane], &shared[lane], &dynamic[lane], &local};
    EXPECT_EQUAL(bump(places[lane % 4]), lane % 4 * 100 + 1);
    EXPECT_EQUAL(__isShared(places[lane % 4]), lane % 4 == 1 || lane % 4 == 2);
    EXPECT_EQUAL(__isLocal(places[lane % 4]), lane % 4 == 3);
    EXPECT(*last_prime == 7 && primes[1][2] == 0 &&
           fixed.values[lane % 2] == (lane % 2 ? -1e300 : 0.25));
    const double *volatile value = &parameter.values[lane % 3];
    EXPECT(*value == (lane % 3 == 0 ? 1.5 : lane % 3 == 1 ? 0 : -4));
}

// One warp hands numbers to another through named barriers, while a third has already left.
__global__ void barriers() {
    __shared__ uint32_t slots[32];
    const uint32_t warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    EXPECT_EQUAL(__syncthreads_count(threadIdx.x % 3 == 0), 32);
    EXPECT(__syncthreads_or(threadIdx.x == 95) && !__syncthreads_and(threadIdx.x != 95));
    for (uint32_t round = 0; round < 4 && warp < 2; round++) {
        if (warp == 1) {
            slots[lane] = round * lane;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            EXPECT_EQUAL(slots[31 - lane], round * (31 - lane));
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    if (warp < 2) __syncthreads();
}

struct Totals {
    int least;
    unsigned wrapped, bits, swapped;
    unsigned long long most;
    float single;
    double wide;
    __half2 halves;
};

__global__ void atomics(Totals *in_global) {
    __shared__ Totals in_shared;
    if (threadIdx.x == 0) in_shared = *in_global;
    for (int space = 0; space < 2; space++) {
        Totals *totals = space ? &in_shared : in_global;
        __syncthreads();
        atomicMin(&totals->least, 10 - (int)threadIdx.x);
        atomicInc(&totals->wrapped, 9);
        atomicXor(&totals->bits, 1U << threadIdx.x % 31);
        atomicMax(&totals->most, (unsigned long long)threadIdx.x << 40);
        atomicAdd(&totals->single, 0.5F);
        atomicAdd(&totals->wide, 0.25);
        atomicAdd(&totals->halves, __half2(1, 2));
        EXPECT_EQUAL(__syncthreads_count(atomicCAS(&totals->swapped, 0, threadIdx.x + 1) == 0), 1);
        EXPECT(totals->least == -53 && totals->wrapped == 4 && totals->bits == 3 &&
               totals->most == 63ULL << 40);
        EXPECT(totals->single == 32 && totals->wide == 16 && (int)totals->halves.x == 64 &&
               (int)totals->halves.y == 128);
    }
}

__global__ void special_registers() {
    uint32_t lane, lower;
    asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;" : "=r"(lane), "=r"(lower));
    EXPECT_EQUAL(lane, (threadIdx.x + 5 * (threadIdx.y + 4 * threadIdx.z)) % 32);
    EXPECT_EQUAL(lower, (1U << lane) - 1);
    EXPECT(gridDim.y == 3 && blockIdx.y < 3 && blockDim.z == 3);
    // This ends only if the clock advances.
    for (const long long start = clock64(); clock64() - start < 5000;) continue;
}

int main() {
    const Wide wide = {'a', {1.5, 0, -4}};
    calls<<<1, 32>>>(wide);
    spaces<<<1, 32, 32 * sizeof(int)>>>(managed<int>(32), wide);
    barriers<<<2, 96>>>();
    atomics<<<1, 64>>>(managed<Totals>(1));
    special_registers<<<dim3(2, 3), dim3(5, 4, 3)>>>();
    return verdict();
}
