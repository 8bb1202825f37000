// Issue rates, loops, barriers and fences.
#include "probe.h"

enum Step { ADD, FMA, IMUL, SINE, EXPONENTIAL, ROOT, RECIPROCAL };
constexpr int CHAINS = 128;

template <Step STEP> __device__ float apply(float x, float y) {
    if (STEP == ADD) return x + y;
    if (STEP == FMA) return x * y + y;
    if (STEP == IMUL) return __int_as_float(__float_as_int(x) * __float_as_int(y));
    if (STEP == SINE) return __sinf(x);
    if (STEP == EXPONENTIAL) return __expf(x);
    return STEP == ROOT ? __fsqrt_rn(x) : __frcp_rn(x);
}

template <Step STEP, int COUNT> __global__ void chains(int steps, float *data) {
    float x[COUNT], y = data[COUNT], sum = 0;
    for (int i = 0; i < COUNT; i++) x[i] = data[i];
#pragma unroll 1
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < COUNT; i++) x[i] = apply<STEP>(x[i], y);
    for (int i = 0; i < COUNT; i++) sum += x[i];
    data[2 * CHAINS] = sum;
}

__global__ void barriers(int steps) {
    for (int step = 0; step < steps; step += 32)
#pragma unroll
        for (int i = 0; i < 32; i++) __syncthreads();
}

template <bool STORES> __global__ void fences(int steps, float *data) {
#pragma unroll 16
    for (int step = 0; step < steps; step++) {
        if (STORES) data[step * 1024] = 1;
        __threadfence();
    }
}

template <Step STEP, int COUNT>
static void measure(std::string label, double published, float *data) {
    launch_pair(chains<STEP, COUNT>, 1, 32, 64, data);
    report(label, published, "cycles", 64 * COUNT);
}

int main(int argc, char **argv) {
    start(argc, argv);
    Buffer<float> data(std::vector<float>(1 << 18, 1.5f));
    if (on("sxm")) {
        measure<ADD, CHAINS>("FADD interval", 1.1, data);
        measure<FMA, CHAINS>("FFMA interval", 1.2, data);
        measure<IMUL, CHAINS>("IMUL interval", 2.1, data);
        measure<SINE, CHAINS>("__sinf interval", 9.1, data);
        measure<EXPONENTIAL, CHAINS>("__expf interval", 8.5, data);
        measure<ADD, 1>("Loop around FADD", 29, data);
        measure<EXPONENTIAL, 1>("Loop around __expf", 54, data);
        measure<ROOT, 1>("Loop around __fsqrt_rn", 66, data);
        measure<RECIPROCAL, 1>("Loop around __frcp_rn", 87, data);
        launch_pair(chains<ADD, CHAINS>, 1, 256, 64, data);
        report("FADD rate of an SM", 3.98, "1/cycle", 8 * 64 * (CHAINS + 3));
    }
    if (on("nvl")) {
        for (auto [warps, cycles] : {std::pair{1, 9}, {4, 13}, {16, 41}, {32, 85}}) {
            launch_pair(barriers, 1, 32 * warps, 256);
            report("__syncthreads, " + text(warps) + " warps", cycles, "cycles", 256);
        }
        launch_pair(fences<false>, 1, 1, 64, data);
        report("GPU fence", 274, "cycles", 64);
        launch_pair(fences<true>, 1, 1, 64, data);
        report("GPU fence after a store", 520, "cycles", 64);
    }
}
