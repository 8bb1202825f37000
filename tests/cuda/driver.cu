// The driver API, with PTX that is loaded at run time.
#include "check.cuh"

#include <cuda.h>

static const char ptx[] = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .global .u32 factor = 3;
.global .texref unused;
.visible .entry never_launched() { tcgen05.fence::after_thread_sync; ret; }
.visible .entry scale(.param .u64 values) {
    .reg .b32 r<3>;
    .reg .b64 address;
    ld.param.u64 address, [values];
    mov.u32 r0, %tid.x;
    mad.wide.u32 address, r0, 4, address;
    ld.global.u32 r1, [address];
    ld.global.u32 r2, [factor];
    mul.lo.u32 r1, r1, r2;
    st.global.u32 [address], r1;
    ret;
})";

int main() {
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUlibrary library;
    CUkernel kernel;
    CUfunction scale, absent;
    CUstream stream;
    CUdeviceptr values, factor;
    size_t size;
    OK(cuInit(0));
    OK(cuDeviceGet(&device, 0));
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&scale, module, "scale"));
    EXPECT_EQUAL(cuModuleGetFunction(&absent, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuMemAlloc(&values, 32 * sizeof(uint32_t)));
    OK(cuMemsetD32(values, 7, 32));
    void *arguments[] = {&values};
    OK(cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));

    uint32_t value = 10;
    OK(cuModuleGetGlobal(&factor, &size, module, "factor"));
    OK(cuMemcpyHtoD(factor, &value, size));
    size = sizeof values;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, packed));

    // A second copy of the module has a factor of its own.
    OK(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "scale"));
    OK(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
    OK(cuStreamSynchronize(stream));
    OK(cuMemcpyDtoH(&value, values + 31 * sizeof value, sizeof value));
    EXPECT_EQUAL(value, 7 * 3 * 10 * 3);

    OK(cuMemFree(values));
    OK(cuModuleUnload(module));
    EXPECT_EQUAL(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.entry {"),
                 CUDA_ERROR_INVALID_PTX);
    cudaGetLastError();
    return verdict();
}
