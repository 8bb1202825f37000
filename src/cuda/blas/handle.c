// cuBLAS's handles and their settings, its statuses, and its helpers for copying.
#include "cuda/blas/blas.h"

#include "device/transfer.h"

int gs_blas_result(Status status) {
    switch (status) {
    case STATUS_OK: return CUBLAS_STATUS_SUCCESS;
    case STATUS_NO_DEVICE:
    case STATUS_BAD_HANDLE: return CUBLAS_STATUS_NOT_INITIALIZED;
    case STATUS_DEVICE_FULL: return CUBLAS_STATUS_ALLOC_FAILED;
    case STATUS_BAD_VALUE: return CUBLAS_STATUS_INVALID_VALUE;
    case STATUS_UNSUPPORTED: return CUBLAS_STATUS_NOT_SUPPORTED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

// clang-format off
#define STATUSES(ROW) \
    ROW(SUCCESS, "success") ROW(NOT_INITIALIZED, "the library was not initialized") ROW(ALLOC_FAILED, "an allocation failed") \
    ROW(INVALID_VALUE, "a parameter is invalid") ROW(ARCH_MISMATCH, "the device lacks a feature") \
    ROW(MAPPING_ERROR, "an access to the device's memory failed") ROW(EXECUTION_FAILED, "a kernel failed") \
    ROW(INTERNAL_ERROR, "an internal operation failed") ROW(NOT_SUPPORTED, "the request is not supported") ROW(LICENSE_ERROR, "a licence is missing")
// clang-format on

const char *cublasGetStatusName(cublasStatus_t status) {
#define ROW(name, text) status == CUBLAS_STATUS_##name ? "CUBLAS_STATUS_" #name:
    return STATUSES(ROW) "<unknown>";
#undef ROW
}

const char *cublasGetStatusString(cublasStatus_t status) {
#define ROW(name, text) status == CUBLAS_STATUS_##name ? text:
    return STATUSES(ROW) "<unknown>";
#undef ROW
}

const char *cublasLtGetStatusName(cublasStatus_t status) {
    return cublasGetStatusName(status);
}
const char *cublasLtGetStatusString(cublasStatus_t status) {
    return cublasGetStatusString(status);
}
size_t cublasLtGetVersion(void) {
    return CUBLAS_VERSION;
}
size_t cublasLtGetCudartVersion(void) {
    return REPORTED_VERSION;
}
size_t cublasGetCudartVersion(void) {
    return REPORTED_VERSION;
}

static Status get_property(libraryPropertyType kind, int *value) {
    REQUIRE(kind <= PATCH_LEVEL, STATUS_BAD_VALUE);
    return GIVE(value, kind == MAJOR_VERSION   ? CUBLAS_VER_MAJOR
                       : kind == MINOR_VERSION ? CUBLAS_VER_MINOR
                                               : CUBLAS_VER_PATCH);
}

static Status create(Device *device, Blas **blas) {
    TRY(GIVE(blas, gs_handle_create(&device->handles, HANDLE_BLAS, sizeof(Blas))));
    return *blas ? STATUS_OK : STATUS_NO_MEMORY;
}

static Status destroy(Device *device, Blas *blas) {
    REQUIRE(find_handle(device, HANDLE_BLAS, blas), STATUS_BAD_HANDLE);
    gs_handle_destroy(&device->handles, HANDLE_BLAS, blas);
    return STATUS_OK;
}

// The manual has a change of stream drop the program's workspace.
static Status set_stream(Blas *blas, cudaStream_t stream) {
    blas->stream = stream;
    blas->has_workspace = false;
    blas->workspace = (Workspace){0};
    return STATUS_OK;
}

static Status set_workspace(Blas *blas, const void *address, size_t size) {
    REQUIRE(address_of(address) % 256 == 0, STATUS_BAD_VALUE);
    blas->has_workspace = true;
    blas->workspace = (Workspace){address_of(address), address ? size : 0};
    return STATUS_OK;
}

static Status copy_matrix(Device *device, int64_t rows, int64_t columns, int64_t size,
                          const void *from, int64_t from_step, void *to, int64_t to_step,
                          Stream *stream, bool is_async) {
    REQUIRE(rows >= 0 && columns >= 0 && size > 0 && from_step > 0 && to_step > 0,
            STATUS_BAD_VALUE);
    // Columns with nothing between them are one row of bytes.
    if (from_step == rows && to_step == rows) from_step = to_step = rows *= columns, columns = 1;
    Work work;
    TRY(gs_describe_box(device, &work,
                        (Side){.memory = to, (uint64_t)(to_step * size), (uint64_t)columns},
                        (Side){.memory = from, (uint64_t)(from_step * size), (uint64_t)columns},
                        (Extent){(uint64_t)(rows * size), (uint64_t)columns, 1}, ANY_DIRECTION));
    return gs_submit_transfer(device, &work, stream, is_async);
}

#define SET(field, is_valid) ((is_valid) ? (blas->field = value, STATUS_OK) : STATUS_BAD_VALUE)
#define SIDES(Int) Int size, const void *from, Int from_step, void *to, Int to_step
#define COPY(rows, columns, stream, is_async) \
    copy_matrix(device, rows, columns, size, from, from_step, to, to_step, STREAM(stream), is_async)
// clang-format off
#define COPIES(suffix, Int, way) \
    BLAS_ENTRY(cublas##way##Vector##suffix, COPY(1, count, NULL, false), Int count, SIDES(Int)) \
    BLAS_ENTRY(cublas##way##VectorAsync##suffix, COPY(1, count, stream, true), Int count, SIDES(Int), cudaStream_t stream) \
    BLAS_ENTRY(cublas##way##Matrix##suffix, COPY(rows, columns, NULL, false), Int rows, Int columns, SIDES(Int)) \
    BLAS_ENTRY(cublas##way##MatrixAsync##suffix, COPY(rows, columns, stream, true), Int rows, Int columns, SIDES(Int), cudaStream_t stream)
FOR_BOTH_SIZES(COPIES, , Set)
FOR_BOTH_SIZES(COPIES, , Get)

BLAS_ENTRY(cublasCreate_v2, create(device, blas), Blas **blas)
BLAS_ENTRY(cublasLtCreate, create(device, blas), Blas **blas)
ENTRY(cublasDestroy_entry, "cublasDestroy_v2", gs_blas_result, DESPITE_FAULT, destroy(device, blas), Blas *blas)
ENTRY(cublasLtDestroy_entry, "cublasLtDestroy", gs_blas_result, DESPITE_FAULT, destroy(device, blas), Blas *blas)
BLAS_ENTRY(cublasGetVersion_v2, ((void)blas, GIVE(version, CUBLAS_VERSION)), const Blas *blas, int *version)
BLAS_ENTRY(cublasGetProperty, get_property(kind, value), libraryPropertyType kind, int *value)
BLAS_ENTRY(cublasLtGetProperty, get_property(kind, value), libraryPropertyType kind, int *value)
BLAS(cublasSetStream, _v2, set_stream(blas, stream), cudaStream_t stream)
BLAS(cublasGetStream, _v2, GIVE(stream, blas->stream), cudaStream_t *stream)
BLAS(cublasSetWorkspace, _v2, set_workspace(blas, address, size), const void *address, size_t size)
BLAS(cublasSetPointerMode, _v2, SET(pointer_mode, value <= CUBLAS_POINTER_MODE_DEVICE), cublasPointerMode_t value)
BLAS(cublasGetPointerMode, _v2, GIVE(value, blas->pointer_mode), cublasPointerMode_t *value)
BLAS(cublasSetMathMode, , SET(math_mode, value < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), cublasMath_t value)
BLAS(cublasGetMathMode, , GIVE(value, blas->math_mode), cublasMath_t *value)
BLAS(cublasSetAtomicsMode, , SET(atomics_mode, value <= CUBLAS_ATOMICS_ALLOWED), cublasAtomicsMode_t value)
BLAS(cublasGetAtomicsMode, , GIVE(value, blas->atomics_mode), cublasAtomicsMode_t *value)
BLAS(cublasSetSmCountTarget, , SET(sm_target, value >= 0), int value)
BLAS(cublasGetSmCountTarget, , GIVE(value, blas->sm_target), int *value)
// clang-format on
