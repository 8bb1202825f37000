// Arithmetic and conversions in every rounding mode, against MPFR.
#include "check.cuh"

#include <limits>
#include <mpfr.h>

enum { CASES = 8192, MODES = 4 };
enum { ADD, SUB, MUL, DIV, FMA, SQRT, RCP, FROM_SIGNED, FROM_UNSIGNED, OTHER, OPERATIONS };

template <class Real> struct Case {
    Real a, b, c;
    int64_t whole;
    double wide;
    Real results[MODES][OPERATIONS];
};

#define IN_EVERY_MODE(COMPUTE) COMPUTE(0, rn) COMPUTE(1, rz) COMPUTE(2, ru) COMPUTE(3, rd)
#define STORE(mode, ...)                             \
    {                                                \
        const decltype(own.a) all[] = {__VA_ARGS__}; \
        memcpy(own.results[mode], all, sizeof all);  \
    }
#define SINGLES(mode, r)                                                                      \
    STORE(mode, __fadd_##r(own.a, own.b), __fsub_##r(own.a, own.b), __fmul_##r(own.a, own.b), \
          __fdiv_##r(own.a, own.b), __fmaf_##r(own.a, own.b, own.c), __fsqrt_##r(own.a),      \
          __frcp_##r(own.a), __ll2float_##r(own.whole), __ull2float_##r(own.whole),           \
          __double2float_##r(own.wide))
#define DOUBLES(mode, r)                                                                      \
    STORE(mode, __dadd_##r(own.a, own.b), __dsub_##r(own.a, own.b), __dmul_##r(own.a, own.b), \
          __ddiv_##r(own.a, own.b), __fma_##r(own.a, own.b, own.c), __dsqrt_##r(own.a),       \
          __drcp_##r(own.a), __ll2double_##r(own.whole), __ull2double_##r(own.whole),         \
          (double)__double2ll_##r(own.wide))

__global__ void compute(Case<float> *cases) {
    Case<float> &own = cases[blockIdx.x * blockDim.x + threadIdx.x];
    IN_EVERY_MODE(SINGLES)
}

__global__ void compute(Case<double> *cases) {
    Case<double> &own = cases[blockIdx.x * blockDim.x + threadIdx.x];
    IN_EVERY_MODE(DOUBLES)
}

// Edge values, values near each other, subnormal ones, and any bits at all.
template <class Real> Real draw() {
    using Limits = std::numeric_limits<Real>;
    const Real edges[] = {
        0, 1, 0.5, 2.5, Limits::min(), Limits::max(), Limits::denorm_min(), Limits::infinity()};
    const uint64_t bits = next_random(), kind = next_random() >> 56;
    Real value;
    memcpy(&value, &bits, sizeof value);
    if (kind / 2 % 4 == 1) value = edges[bits >> 61];
    if (kind / 2 % 4 == 2) value = (Real)ldexp((double)bits, -60);
    if (kind / 2 % 4 == 3) value = (Real)ldexp((double)bits, Limits::min_exponent - 66);
    return kind % 2 ? -value : value;
}

template <class Real> double reference(const Case<Real> &given, int operation, mpfr_rnd_t mode) {
    using Limits = std::numeric_limits<Real>;
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(c, 64);
    MPFR_DECL_INIT(result, Limits::digits);
    mpfr_set_emin(-100000);
    mpfr_set_emax(100000);
    mpfr_set_d(a, operation == OTHER ? given.wide : given.a, mode);
    mpfr_set_d(b, given.b, mode);
    mpfr_set_d(c, given.c, mode);
    if (operation == OTHER && sizeof(Real) == sizeof(double)) return (double)mpfr_get_sj(a, mode);
    int inexact = 0;
    switch (operation) {
    case ADD: inexact = mpfr_add(result, a, b, mode); break;
    case SUB: inexact = mpfr_sub(result, a, b, mode); break;
    case MUL: inexact = mpfr_mul(result, a, b, mode); break;
    case DIV: inexact = mpfr_div(result, a, b, mode); break;
    case FMA: inexact = mpfr_fma(result, a, b, c, mode); break;
    case SQRT: inexact = mpfr_sqrt(result, a, mode); break;
    case RCP: inexact = mpfr_ui_div(result, 1, a, mode); break;
    case FROM_SIGNED: inexact = mpfr_set_sj(result, given.whole, mode); break;
    case FROM_UNSIGNED: inexact = mpfr_set_uj(result, (uint64_t)given.whole, mode); break;
    default: inexact = mpfr_set(result, a, mode);
    }
    mpfr_set_emin(Limits::min_exponent - Limits::digits + 1);
    mpfr_set_emax(Limits::max_exponent);
    mpfr_subnormalize(result, mpfr_check_range(result, inexact, mode), mode);
    return mpfr_get_d(result, mode);
}

template <class Real> void check_type() {
    Case<Real> *cases = managed<Case<Real>>(CASES);
    for (int i = 0; i < CASES; i++) {
        const double wide = i % 2 ? draw<double>() : draw<float>() * (1 + draw<double>() * 0x1p-24);
        cases[i] = {draw<Real>(),
                    draw<Real>(),
                    draw<Real>(),
                    (int64_t)next_random() >> i % 48,
                    std::isnan(wide) ? 0 : wide,
                    {}};
    }
    compute<<<CASES / 128, 128>>>(cases);
    finish_kernels();
    for (int i = 0; i < CASES; i++)
        for (int mode = 0; mode < MODES; mode++)
            for (int operation = 0; operation < OPERATIONS; operation++) {
                const double got = cases[i].results[mode][operation],
                             wanted = reference(cases[i], operation, (mpfr_rnd_t)mode);
                char what[64];
                snprintf(what, sizeof what, "case %d, operation %d, mode %d", i, operation, mode);
                if (!std::isnan(got) || !std::isnan(wanted))
                    expect_equal(bits_as<uint64_t>(got), bits_as<uint64_t>(wanted), what, __LINE__);
            }
}

int main() {
    check_type<float>();
    check_type<double>();
    return verdict();
}
