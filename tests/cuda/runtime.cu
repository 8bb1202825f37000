// The runtime API: memory, streams, events, graphs, attributes, errors and host threads.
#include "check.cuh"

#include <thread>
#include <vector>

__global__ void add(int *values, int amount) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}
__device__ int symbol[4] = {1, 2, 3, 4};

static void copies() {
    int host[3][5], back[3][5] = {}, *pitched;
    size_t pitch;
    for (int i = 0; i < 15; i++) host[i / 5][i % 5] = i;
    OK(cudaMallocPitch(&pitched, &pitch, sizeof host[0], 3));
    OK(cudaMemcpy2D(pitched, pitch, host, sizeof host[0], sizeof host[0], 3, cudaMemcpyDefault));
    OK(cudaMemset2D(pitched, pitch, 0, sizeof(int), 3));
    add<<<1, 5>>>(pitched + pitch / sizeof(int), 100);
    OK(cudaMemcpy2D(back, sizeof back[0], pitched, pitch, sizeof back[0], 3,
                    cudaMemcpyDeviceToHost));
    EXPECT(pitch % 128 == 0 && back[0][4] == 4 && back[1][0] == 100 && back[1][4] == 109 &&
           back[2][0] == 0);

    cudaMemcpy3DParms box = {};
    OK(cudaMalloc3D(&box.srcPtr, {8, 4, 3}));
    OK(cudaMemset3D(box.srcPtr, 0, {8, 4, 3}));
    OK(cudaMemset((char *)box.srcPtr.ptr + (2 * 4 + 3) * box.srcPtr.pitch + 5, 9, 1));
    char corner[2][2][4];
    box.srcPos = {4, 2, 1}, box.dstPtr = {corner, 4, 4, 2}, box.extent = {4, 2, 2},
    box.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&box));
    EXPECT(corner[1][1][1] == 9 && corner[0][1][1] == 0);

    int *address, value = 30;
    OK(cudaMemcpyToSymbol(symbol, &value, sizeof value, 2 * sizeof value));
    OK(cudaGetSymbolAddress((void **)&address, symbol));
    add<<<1, 4>>>(address, 1);
    OK(cudaMemcpyFromSymbol(back, symbol, sizeof symbol));
    EXPECT(back[0][0] == 2 && back[0][2] == 31);
}

static void kinds_of_memory() {
    int *pinned, *pooled, *mapped;
    std::vector<int> own(1024, 5);
    cudaPointerAttributes attributes;
    OK(cudaMallocHost(&pinned, 32 * sizeof(int)));
    OK(cudaMallocAsync(&pooled, 32 * sizeof(int), cudaStreamPerThread));
    OK(cudaHostRegister(own.data(), own.size() * sizeof(int), cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, own.data(), 0));
    add<<<1, 32, 0, cudaStreamPerThread>>>(mapped, 1);
    OK(cudaMemcpyAsync(pooled, mapped, 32 * sizeof(int), cudaMemcpyDefault, cudaStreamPerThread));
    OK(cudaMemcpyAsync(pinned, pooled, 32 * sizeof(int), cudaMemcpyDefault, cudaStreamPerThread));
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    EXPECT(pinned[31] == 6 && own[31] == 6 && own[32] == 5);
    EXPECT(cudaPointerGetAttributes(&attributes, pinned) == cudaSuccess &&
           attributes.type == cudaMemoryTypeHost);
    EXPECT(cudaPointerGetAttributes(&attributes, pooled) == cudaSuccess &&
           attributes.type == cudaMemoryTypeDevice);
    OK(cudaFreeAsync(pooled, cudaStreamPerThread));
    OK(cudaHostUnregister(own.data()));
    OK(cudaFreeHost(pinned));
}

static void events_and_graphs() {
    int *values = managed<int>(64), host_calls = 0;
    cudaStream_t first, second;
    cudaEvent_t start, stop, fork;
    for (cudaStream_t *stream : {&first, &second}) OK(cudaStreamCreate(stream));
    for (cudaEvent_t *event : {&start, &stop, &fork}) OK(cudaEventCreate(event));

    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    size_t nodes;
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(values, 0, 32 * sizeof(int), first));
    OK(cudaEventRecord(fork, first));
    OK(cudaStreamWaitEvent(second, fork));
    add<<<1, 32, 0, first>>>(values, 3);
    add<<<1, 32, 0, second>>>(values + 32, 4);
    OK(cudaEventRecord(fork, second));
    OK(cudaStreamWaitEvent(first, fork));
    OK(cudaLaunchHostFunc(
        first, [](void *calls) { ++*(int *)calls; }, &host_calls));
    OK(cudaStreamEndCapture(first, &graph));
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 4 && values[32] == 0 && host_calls == 0);

    float milliseconds = 0;
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaEventRecord(start, first));
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(runnable, first));
    OK(cudaEventRecord(stop, first));
    OK(cudaEventSynchronize(stop));
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    EXPECT(values[0] == 3 && values[32] == 8 && host_calls == 2 && milliseconds > 0);
    printf("the graphs took %.9g ms\n", milliseconds);
    OK(cudaGraphExecDestroy(runnable));
    OK(cudaGraphDestroy(graph));
}

static void occupancy() {
    cudaDeviceProp device;
    int blocks, sms;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    EXPECT(device.major == 9 && device.minor == 0 && sms == device.multiProcessorCount);
    printf("%d SMs and %d bytes of L2\n", sms, device.l2CacheSize);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
    EXPECT_EQUAL(blocks, 2048 / 256);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 32, 40 << 10));
    EXPECT_EQUAL(blocks, 228 / (40 + 1));
    OK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
    add<<<1, 1, 200 << 10>>>(managed<int>(1), 0);
    finish_kernels();
}

static void errors() {
    int *pointer, value;
    EXPECT_EQUAL(cudaMalloc(&pointer, 1ULL << 40), cudaErrorMemoryAllocation);
    EXPECT_EQUAL(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
    EXPECT_EQUAL(cudaGetLastError(), cudaErrorMemoryAllocation);
    EXPECT_EQUAL(cudaGetLastError(), cudaSuccess);
    EXPECT_EQUAL(cudaFree(&value), cudaErrorInvalidValue);
    EXPECT_EQUAL(cudaSetDevice(1), cudaErrorInvalidDevice);
    EXPECT_EQUAL(cudaMemcpyToSymbol(symbol, &value, sizeof value, sizeof symbol),
                 cudaErrorInvalidValue);
    OK(cudaMalloc(&pointer, 2));
    EXPECT_EQUAL(cudaMemcpy(pointer, &value, sizeof value, cudaMemcpyHostToDevice),
                 cudaErrorInvalidValue);
    cudaIpcMemHandle_t handle;
    for (int i = 0; i < 2; i++)
        EXPECT_EQUAL(cudaIpcGetMemHandle(&handle, pointer), cudaErrorNotSupported);
    EXPECT(strcmp(cudaGetErrorName(cudaGetLastError()), "cudaErrorNotSupported") == 0);
}

__global__ void print() {
    printf("%s %5.2f %#llx %c %-3d|\n", "printed:", 3.14159, 1ULL << 40, 'A' + threadIdx.x, -7);
}

static void host_threads() {
    int *values = managed<int>(4 * 32);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] {
            for (int round = 0; round < 20; round++)
                add<<<1, 32, 0, cudaStreamPerThread>>>(values + 32 * i, i);
            cudaStreamSynchronize(cudaStreamPerThread);
        });
    for (std::thread &thread : threads) thread.join();
    for (int i = 0; i < 4; i++) EXPECT_EQUAL(values[32 * i], 20 * i);
}

// With an argument it leaves out the host threads, whose order changes from run to run.
int main(int argc, char **) {
    copies();
    kinds_of_memory();
    events_and_graphs();
    occupancy();
    errors();
    print<<<1, 2>>>();
    if (argc == 1) host_threads();
    return verdict();
}
