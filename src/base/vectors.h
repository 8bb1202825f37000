// Hot loops are compiled once for each kind of host processor, and one is chosen at run time, so
// that the binary stays portable. All give the same bits.
#pragma once

typedef enum HostVectors { VECTORS_PLAIN, VECTORS_AVX2, VECTORS_AVX512, VECTOR_KINDS } HostVectors;

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,lzcnt,f16c")))
#define FOR_AVX512 \
    __attribute__((target("avx2,fma,bmi,bmi2,lzcnt,f16c,avx512f,avx512vl,avx512bw,avx512dq")))

static inline HostVectors host_vectors(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return VECTORS_PLAIN;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")
               ? VECTORS_AVX512
               : VECTORS_AVX2;
}

// `parameters` are in brackets, and `body` is one statement.
#define DEFINE_FOR_HOSTS(Result, name, parameters, body) \
    static Result name parameters {                      \
        body;                                            \
    }                                                    \
    FOR_AVX2 static Result name##_avx2 parameters {      \
        body;                                            \
    }                                                    \
    FOR_AVX512 static Result name##_avx512 parameters {  \
        body;                                            \
    }
// For an array with VECTOR_KINDS places.
#define HOST_VERSIONS(name) \
    { name, name##_avx2, name##_avx512 }
#else
static inline HostVectors host_vectors(void) {
    return VECTORS_PLAIN;
}

#define DEFINE_FOR_HOSTS(Result, name, parameters, body) \
    static Result name parameters {                      \
        body;                                            \
    }
#define HOST_VERSIONS(name) \
    { name }
#endif
