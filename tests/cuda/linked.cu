// Device code in another translation unit, and a kernel in a shared library that is opened at run
// time.
//     linked LIBRARY
#include "check.cuh"

#include <dlfcn.h>

extern __device__ int offset;
__device__ int shifted(int value);

__global__ void call_across(int *value) {
    offset += 1;
    *value = shifted(*value);
}

int main(int, char **argv) {
    int *value = managed<int>(1);
    call_across<<<1, 1>>>(value);
    finish_kernels();
    EXPECT_EQUAL(*value, 41);
    // The library has an offset of its own, which starts afresh each time that it is loaded.
    for (int round = 1; round <= 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        ((void (*)(int *))dlsym(library, "shift_on_device"))(value);
        finish_kernels();
        EXPECT_EQUAL(*value, 41 + 40 * round);
        dlclose(library);
    }
    return verdict();
}
