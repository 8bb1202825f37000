// The other half of linked.cu, and also its shared library.
__device__ int offset = 40;
__device__ int shifted(int value) {
    return value + offset;
}

static __global__ void shift(int *value) {
    *value = shifted(*value);
}
extern "C" void shift_on_device(int *value) {
    shift<<<1, 1>>>(value);
}
