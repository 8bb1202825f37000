// Atomics in shared and global memory. An operation is one lane's.
#include "probe.h"

__global__ void add_shared(int steps, int stride, int amount, int *out) {
    __shared__ int cells[2048];
    int *own = &cells[threadIdx.x * stride], sum = 0;
#pragma unroll 16
    for (int i = 0; i < steps; i++) sum += atomicAdd(own, amount + threadIdx.x);
    if (sum == 1) *out = sum;
}

// Lanes take `words` words of each line, and warps move on through `lines` lines.
template <class T, bool RETURNS>
__global__ void add_global(int steps, T *data, int words, int lines) {
    const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    T sum = 0;
#pragma unroll 8
    for (int i = 0; i < steps; i++) {
        const T old =
            atomicAdd(&data[((warp * 37 + i) & (lines - 1)) * 32 + (threadIdx.x & (words - 1))],
                      (T)threadIdx.x);
        if (RETURNS) sum += old;
    }
    if (sum == 1) *data = sum;
}

template <class T, bool RETURNS>
static void measure(const char *label, double published, const char *unit, int blocks, int steps,
                    int words, int lines, void *data) {
    launch(add_global<T, RETURNS>, blocks, 512, steps, (T *)data, words, lines);
    launch_pair(add_global<T, RETURNS>, blocks, 512, steps, (T *)data, words, lines);
    report(label, published, unit, 512.0 * blocks * steps);
}

int main(int argc, char **argv) {
    start(argc, argv);
    if (!on("nvl")) return 0;
    Buffer<int> data(1 << 20);
    launch_pair(add_shared, 1, 1024, 64, 1, 3, data);
    report("Shared add, no conflicts", 13.5, "1/cycle", 64 * 1024);
    launch_pair(add_shared, 1, 1024, 16, 0, 3, data);
    report("Shared add, one word", 1, "1/cycle", 16 * 1024);
    measure<int, false>("Global red, one SM", 5.9, "1/cycle", 1, 256, 32, 4096, data);
    measure<int, true>("Global atom, one SM", 5.5, "1/cycle", 1, 256, 32, 4096, data);
    measure<int, false>("Global u32 add, one word", 1.2, "G/s", sm_count(), 2, 1, 1, data);
    measure<float, false>("Global f32 add, one word", 0.52, "G/s", sm_count(), 2, 1, 1, data);
    measure<int, false>("Global add, one line", 11, "G/s", sm_count(), 8, 32, 1, data);
    measure<int, false>("Global red, spread", 525, "G/s", sm_count(), 32, 32, 4096, data);
    measure<int, true>("Global atom, spread", 330, "G/s", sm_count(), 32, 32, 4096, data);
}
