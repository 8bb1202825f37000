// One thread follows a ring of pointers, each in a line of its own.
#include <algorithm>

#include "probe.h"

constexpr int LINE_POINTERS = 16, STEPS = 2048;
typedef unsigned long long Pointer;

__global__ void chase(int steps, Pointer at, Pointer *end) {
#pragma unroll 32
    for (int i = 0; i < steps; i++) asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
    *end = at;
}

// Leaves the L2 as a lap of the chase would, from the same SM.
__global__ void lap(int lines, const uint32_t *order, const Pointer *ring, Pointer *end) {
    Pointer sum = 0;
    for (int i = threadIdx.x; i < lines; i += blockDim.x)
        sum += ring[(size_t)order[i] * LINE_POINTERS];
    if (sum == 1) *end = sum;
}

__global__ void chase_shared(int steps, Pointer *end) {
    __shared__ uint32_t cell;
    uint32_t at = cell = __cvta_generic_to_shared(&cell);
#pragma unroll 32
    for (int i = 0; i < steps; i++) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at)::"memory");
    *end = at;
}

__constant__ Pointer constant_ring[4096];

__global__ void chase_constant(int steps, uint32_t mask, Pointer *end) {
    Pointer at = __cvta_generic_to_constant(constant_ring);
    if (steps == 0) *end = at;
#pragma unroll 32
    for (int i = 0; i < steps; i++) asm volatile("ld.const.u64 %0, [%0];" : "+l"(at));
    if (at == mask) *end = at;
}

static void measure_constant(const char *label, int bytes, double published, Buffer<Pointer> &end) {
    launch(chase_constant, 1, 1, 0, 1, end);
    std::vector<Pointer> ring(4096);
    for (int i = 0; i < bytes; i += 64) ring[i / 8] = end.to_host()[0] + (i + 64) % bytes;
    CHECK(cudaMemcpyToSymbol(constant_ring, ring.data(), ring.size() * sizeof(Pointer)));
    launch_pair(chase_constant, 1, 1, STEPS, 1, end);
    report(label, published, "cycles", STEPS);
}

static void measure_global(int kibibytes, double published, Pointer *end) {
    const int lines = kibibytes * 8;
    std::vector<uint32_t> order(lines);
    for (int i = 0; i < lines; i++) order[i] = i;
    Rng rng(7);
    for (int i = lines - 1; i > 0; i--) std::swap(order[i], order[rng.below(i + 1)]);
    Buffer<Pointer> ring((size_t)lines * LINE_POINTERS);
    const auto line = [&](int i) {
        return (Pointer)(ring.data + (size_t)order[i % lines] * LINE_POINTERS);
    };
    std::vector<Pointer> links(ring.count);
    for (int i = 0; i < lines; i++) links[(size_t)order[i] * LINE_POINTERS] = line(i + 1);
    CHECK(cudaMemcpy(ring, links.data(), ring.count * sizeof(Pointer), cudaMemcpyHostToDevice));
    Buffer<uint32_t> device_order(order);
    for (int i = 0; i < (kibibytes > 16384 ? 2 : 1); i++)
        launch(lap, 1, 256, lines, device_order, ring, end);
    // A launch empties the L1, so a ring that could fit in it is timed after a lap.
    const int first = kibibytes < 1024 ? 2 * lines : 0, steps = kibibytes < 1024 ? lines : STEPS;
    launch(chase, 1, 1, first, line(0), end);
    launch(chase, 1, 1, first + steps, line(0), end);
    report("Load, ring of " +
               (kibibytes < 1024 ? text(kibibytes) + " KiB" : text(kibibytes / 1024) + " MiB"),
           published, "cycles", steps);
}

int main(int argc, char **argv) {
    start(argc, argv);
    Buffer<Pointer> end(1);
    if (on("nvl")) {
        launch_pair(chase_shared, 1, 1, STEPS, end);
        report("Shared load", 23, "cycles", STEPS);
    }
    if (on("sxm")) {
        measure_constant("Constant load, 1 KiB", 1024, 20.7, end);
        measure_constant("Constant load, 16 KiB", 16384, 104.9, end);
    }
    const std::pair<int, double> curve[] = {{16, 34.2},        {200, 34.7},       {240, 134.2},
                                            {280, 236.8},      {1 << 10, 265.6},  {16 << 10, 265.5},
                                            {24 << 10, 275.1}, {28 << 10, 403.2}, {32 << 10, 461.5},
                                            {40 << 10, 475.1}, {56 << 10, 563.4}, {72 << 10, 649.2},
                                            {120 << 10, 649.9}};
    for (auto [kibibytes, cycles] : curve)
        if (on("pcie") && (!is_quick || kibibytes <= 16 << 10 || kibibytes == 40 << 10))
            measure_global(kibibytes, cycles, end);
}
