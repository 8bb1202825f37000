// Streams two arrays through a chain of multiply-adds, at a chosen count of FLOPs for each byte.
// usage: intensity STEPS PAIRS, where each thread reads 2 x PAIRS words of each array
#include "timed.cuh"

constexpr int THREADS = 256;

// Two chains at a time hide the pipe's latency.
template <int STEPS> __global__ void chain(const float *x, const float *y, float *sums, int pairs) {
    size_t at = (size_t)blockIdx.x * THREADS * 2 * pairs + threadIdx.x;
    float sum = 0;
    for (int pair = 0; pair < pairs; pair++, at += 2 * THREADS) {
        const float factor = x[at], term = y[at];
        float first = factor - term, second = x[at + THREADS] - y[at + THREADS];
        for (int step = 0; step < STEPS; step++)
            first = first * factor - term, second = second * factor - term;
        sum += first + second;
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <int... STEPS> static auto chain_of(int steps) {
    decltype(&chain<0>) found = nullptr;
    ((found = steps == STEPS ? chain<STEPS> : found), ...);
    return found;
}

int main(int argc, char **argv) {
    const auto kernel =
        argc == 3 ? chain_of<0, 4, 24, 40, 56, 80, 128, 256, 400>(atoi(argv[1])) : nullptr;
    if (!kernel) return 2;
    const int pairs = atoi(argv[2]);
    int sms = 0, blocks_each = 0;
    OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, THREADS, 0));
    const int blocks = sms * blocks_each;
    const size_t bytes = sizeof(float) * blocks * THREADS * 2 * pairs;
    float *x, *y, *sums;
    OK(cudaMalloc(&x, bytes)), OK(cudaMalloc(&y, bytes)),
        OK(cudaMalloc(&sums, sizeof(float) * blocks));
    kernel<<<blocks, THREADS>>>(x, y, sums, pairs);
    OK(cudaDeviceSynchronize());
    return verdict();
}
