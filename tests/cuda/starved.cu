// Uses most kinds of call, and allocates nothing of its own, so that any allocation that fails is
// gsim's. It ends with 3 at the first call that reports an error, and with 4 if a result is wrong.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define MUST(call)                                                                \
    do {                                                                          \
        const cudaError_t status = (call);                                        \
        if (status) fprintf(stderr, "%s gave %d\n", #call, (int)status), exit(3); \
    } while (0)

enum { BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS };

__device__ int step = 1;

__global__ void count_up(int *values, int *total) {
    __shared__ int turned[THREADS];
    const int place = blockIdx.x * THREADS + threadIdx.x;
    turned[THREADS - 1 - threadIdx.x] = values[place] + step;
    __syncthreads();
    values[place] = turned[THREADS - 1 - threadIdx.x];
    if (atomicAdd(total, 1) == 0) printf("first\n");
}

static void note_call(void *calls) {
    ++*(int *)calls;
}

int main() {
    static int results[COUNT];
    int *values, *total, calls = 0;
    const int two = 2;
    cudaStream_t stream;
    cudaEvent_t done;
    cudaGraph_t graph;
    cudaGraphExec_t launchable;
    MUST(cudaMalloc(&values, sizeof results));
    MUST(cudaMallocManaged(&total, sizeof *total));
    *total = 0;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaEventCreate(&done));
    MUST(cudaMemcpyToSymbol(step, &two, sizeof two));
    MUST(cudaMemcpyAsync(values, results, sizeof results, cudaMemcpyHostToDevice, stream));
    count_up<<<BLOCKS, THREADS, 0, stream>>>(values, total);
    MUST(cudaGetLastError());

    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    count_up<<<BLOCKS, THREADS, 0, stream>>>(values, total);
    MUST(cudaGetLastError());
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&launchable, graph, 0));
    for (int i = 0; i < 2; i++) MUST(cudaGraphLaunch(launchable, stream));

    MUST(cudaLaunchHostFunc(stream, note_call, &calls));
    MUST(cudaEventRecord(done, stream));
    MUST(cudaEventSynchronize(done));
    MUST(cudaMemcpy(results, values, sizeof results, cudaMemcpyDeviceToHost));
    for (const int result : results)
        if (result != 6) return 4;
    return *total == 3 * COUNT && calls == 1 ? 0 : 4;
}
