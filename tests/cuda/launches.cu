// Six launches that can be told apart by name and grid size: for choosing among them, and for
// streams.
//     launches [streams [slowly]]
#include <unistd.h>

#include "check.cuh"

#include <cuda_profiler_api.h>

template <int AMOUNT> __global__ void raise_by(int *count) {
    for (int i = 0; i < 100; i++) __nanosleep(200);
    atomicAdd(count, AMOUNT);
}

int main(int argc, char **) {
    int *count = managed<int>(1);
    cudaStream_t streams[2] = {};
    for (int i = 0; i < 2 && argc > 1; i++) OK(cudaStreamCreate(&streams[i]));
    for (int blocks = 1; blocks <= 6; blocks++) {
        if (blocks == 3) OK(cudaProfilerStart());
        (blocks % 2 ? raise_by<1> : raise_by<100>)<<<blocks, 1, 0, streams[blocks % 2]>>>(count);
        if (argc > 2) usleep(50000);
        if (blocks == 4) OK(cudaProfilerStop());
    }
    finish_kernels();
    EXPECT_EQUAL(*count, (1 + 3 + 5) + 100 * (2 + 4 + 6));
    return verdict();
}
