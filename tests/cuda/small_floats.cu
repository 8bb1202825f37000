// f16, bf16 and fp8 on the device, against the toolkit's own host versions of the same functions.
#include "check.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

enum { CASES = 65536, MOST_RESULTS = 64 };

struct Case {
    uint16_t a, b;
    float single;
    int32_t whole;
    uint32_t count, results[MOST_RESULTS];

    // A NaN's payload is not compared.
    __host__ __device__ void add(float value) {
        results[count++] = value == value ? bits_as<uint32_t>(value) : ~0U;
    }
    __host__ __device__ void add(__half value) {
        results[count++] = __hisnan(value) ? ~0U : bits_as<uint16_t>(value);
    }
    __host__ __device__ void add(__nv_bfloat16 value) {
        results[count++] = __hisnan(value) ? ~0U : bits_as<uint16_t>(value);
    }
    __host__ __device__ void add(int value) {
        results[count++] = (uint32_t)value;
    }
    template <class... Values> __host__ __device__ void add_all(Values... values) {
        (add(values), ...);
    }
};

template <class Pair, class Half> __host__ __device__ void add_arithmetic(Case &own) {
    const Half a = bits_as<Half>(own.a), b = bits_as<Half>(own.b);
    const Pair product = __hmul2(Pair(a, b), Pair(b, b));
    own.add_all(__hadd(a, b), __hsub(a, b), __hmul(a, b), __hadd_sat(a, b), __hmin(a, b),
                __hmax(a, b), __hmax_nan(a, b), __habs(a), __hneg(a), (int)__hlt(a, b),
                (int)__hgeu(a, b), (int)__heq(a, b), product.x, product.y, (float)a);
}

__host__ __device__ void compute(Case &own) {
    const float x = own.single;
    add_arithmetic<__half2, __half>(own);
    add_arithmetic<__nv_bfloat162, __nv_bfloat16>(own);
    own.add_all(__float2half_rn(x), __float2half_rz(x), __float2half_rd(x), __float2half_ru(x),
                __double2half(x * (1 + 0x1p-40)), __float2bfloat16_rn(x), __float2bfloat16_rz(x),
                __float2bfloat16_rd(x), __float2bfloat16_ru(x),
                __double2bfloat16(x * (1 + 0x1p-40)), __int2half_rn(own.whole),
                __int2half_rz(own.whole), __int2half_rd(own.whole), __int2half_ru(own.whole),
                __int2bfloat16_rn(own.whole), __half2int_rz(bits_as<__half>(own.a)),
                __bfloat162int_rz(bits_as<__nv_bfloat16>(own.a)));
    for (int format = __NV_E4M3; format <= __NV_E5M2; format++) {
        const auto kind = (__nv_fp8_interpretation_t)format;
        const __half2 widened = __nv_cvt_fp8x2_to_halfraw2(own.a, kind);
        own.add_all((int)__nv_cvt_float2_to_fp8x2({x, -x}, __NV_SATFINITE, kind),
                    (int)__nv_cvt_halfraw_to_fp8(bits_as<__half>(own.a), __NV_SATFINITE, kind),
                    widened.x, widened.y);
    }
}

__global__ void compute_all(Case *cases) {
    compute(cases[blockIdx.x * blockDim.x + threadIdx.x]);
}

int main() {
    Case *cases = managed<Case>(CASES);
    for (uint32_t i = 0; i < CASES; i++) {
        const uint64_t bits = next_random();
        // Half of the floats are ties for bf16, or within f16's range.
        const float single = i % 4 == 0 ? bits_as<float>(i << 16 | 0x8000)
                                        : ldexpf((float)(int32_t)(bits >> 32), (int)(i % 50) - 60);
        cases[i] = {(uint16_t)i, (uint16_t)(i % 2 ? bits >> 16 : i + bits % 2048),
                    single,      (int32_t)(bits >> 24) >> i % 32,
                    0,           {}};
    }
    compute_all<<<CASES / 256, 256>>>(cases);
    finish_kernels();
    for (uint32_t i = 0; i < CASES; i++) {
        Case host = cases[i];
        host.count = 0;
        compute(host);
        for (uint32_t result = 0; result < host.count; result++) {
            char what[64] = "a result";
            if (cases[i].results[result] != host.results[result])
                snprintf(what, sizeof what, "result %u of case 0x%x", result, i);
            expect_equal(cases[i].results[result], host.results[result], what, __LINE__);
        }
    }
    return verdict();
}
