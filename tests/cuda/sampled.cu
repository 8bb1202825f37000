// Long launches and many, for --sample. It checks its values, and prints what its events saw.
//   sampled [fault|race]
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int BLOCKS = 4096, THREADS = 128, COUNT = BLOCKS * THREADS, LAUNCHES = 40;

__host__ __device__ unsigned stirred(unsigned value) {
    for (int turn = 0; turn < 16; turn++) value = value * value + 12345;
    return value;
}

__global__ void stir(unsigned *values, unsigned *sum, unsigned faulting_block) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x == faulting_block) __trap();
    values[i] = stirred(values[i] + i);
    if (threadIdx.x == 0) atomicAdd(sum, values[i]);
}

__global__ void take_tickets(unsigned *values, unsigned *next) {
    values[atomicAdd(next, 1) % COUNT] = blockIdx.x;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    unsigned *values, *sum, got_sum = 0, right_sum = 0;
    cudaEvent_t start, end;
    cudaMalloc(&values, COUNT * sizeof *values);
    cudaMalloc(&sum, sizeof *sum);
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    if (!strcmp(mode, "race")) {
        for (int i = 0; i < 6; i++) take_tickets<<<BLOCKS / 4, 32>>>(values, sum);
        return cudaDeviceSynchronize();
    }
    cudaMemset(values, 0, COUNT * sizeof *values);
    cudaMemset(sum, 0, sizeof *sum);
    cudaEventRecord(start);
    stir<<<BLOCKS, THREADS>>>(values, sum, strcmp(mode, "fault") ? ~0u : BLOCKS / 2 + 1);
    for (int i = 0; i < LAUNCHES; i++) stir<<<BLOCKS / 64, THREADS>>>(values, sum, ~0u);
    cudaEventRecord(end);
    std::vector<unsigned> got(COUNT), right(COUNT);
    if (cudaMemcpy(got.data(), values, COUNT * sizeof *values, cudaMemcpyDeviceToHost)) return 3;
    cudaMemcpy(&got_sum, sum, sizeof *sum, cudaMemcpyDeviceToHost);
    for (int launch = 0; launch <= LAUNCHES; launch++)
        for (unsigned i = 0; i < (launch ? COUNT / 64 : COUNT); i++) {
            right[i] = stirred(right[i] + i);
            right_sum += i % THREADS ? 0 : right[i];
        }
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    printf("%.1f us\n", 1000 * milliseconds);
    return got != right || got_sum != right_sum;
}
