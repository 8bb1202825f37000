// Threads that wait for each other.
//     waiting lock|queue|scan|grid
#include "check.cuh"

#include <cooperative_groups.h>
#include <cub/device/device_scan.cuh>
#include <string>

// Lanes of one warp compete for the lock, as do the blocks.
__global__ void count_under_lock(int *lock, volatile int *count) {
    if (threadIdx.x % 8) return;
    while (atomicCAS(lock, 0, 1) != 0) continue;
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

// Task i makes tasks 2i + 1 and 2i + 2. A worker takes the next place, and waits for it to be
// filled.
__global__ void work_through(volatile int *places, int *taken, int *added, int tasks,
                             int *done_by) {
    if (threadIdx.x % 32) return;
    for (int place; (place = atomicAdd(taken, 1)) < tasks;) {
        int task;
        while ((task = places[place] - 1) < 0) continue;
        done_by[task] += (int)blockIdx.x + 1;
        for (int child = 2 * task + 1; child <= 2 * task + 2 && child < tasks; child++)
            places[atomicAdd(added, 1)] = child + 1;
    }
}

__global__ void rotate(int *values, int rounds) {
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; round++) {
        const int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next;
        grid.sync();
    }
}

static void run_lock() {
    int *words = managed<int>(64);
    count_under_lock<<<40, 64>>>(words, words + 32);
    finish_kernels();
    EXPECT_EQUAL(words[32], 40 * 8);
}

static void run_queue() {
    enum { TASKS = 2000, BLOCKS = 200 };
    int *places = managed<int>(TASKS), *counts = managed<int>(64), *done_by = managed<int>(TASKS),
        by_first = 0;
    places[0] = counts[32] = 1;
    work_through<<<BLOCKS, 64>>>(places, counts, counts + 32, TASKS, done_by);
    finish_kernels();
    for (int task = 0; task < TASKS; task++) {
        EXPECT(done_by[task] >= 1 && done_by[task] <= BLOCKS);
        by_first += done_by[task] == 1;
    }
    EXPECT(by_first < TASKS / 10);
}

static void run_scan() {
    enum { COUNT = 1 << 20 };
    int *in = managed<int>(COUNT), *out = managed<int>(COUNT);
    for (int i = 0; i < COUNT; i++) in[i] = i % 7;
    size_t bytes = 0;
    OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, in, out, (int)COUNT));
    OK(cub::DeviceScan::InclusiveSum(managed<char>(bytes), bytes, in, out, (int)COUNT));
    finish_kernels();
    for (int i = 0, sum = 0; i < COUNT; i++) EXPECT_EQUAL(out[i], sum += in[i]);
}

static void run_grid() {
    enum { BLOCKS = 200, THREADS = 128 };
    int *values = managed<int>(BLOCKS * THREADS), rounds = 3;
    for (int i = 0; i < BLOCKS * THREADS; i++) values[i] = i;
    void *arguments[] = {&values, &rounds};
    EXPECT_EQUAL(cudaLaunchCooperativeKernel((void *)rotate, BLOCKS, THREADS, arguments),
                 cudaSuccess);
    finish_kernels();
    for (int i = 0; i < BLOCKS * THREADS; i++)
        EXPECT_EQUAL(values[i], (i + rounds * THREADS) % (BLOCKS * THREADS));
}

int main(int argc, char **argv) {
    const std::string kind = argc > 1 ? argv[1] : "";
    if (kind == "lock") run_lock();
    if (kind == "queue") run_queue();
    if (kind == "scan") run_scan();
    if (kind == "grid") run_grid();
    return verdict();
}
