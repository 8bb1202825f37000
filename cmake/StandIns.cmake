# The stand-in CUDA libraries, in lib/gsim. libgsim-cuda.so has all the code. Those that bear
# NVIDIA's names only satisfy the dynamic loader, apart from what differs in CUDA 12.

find_program(GSIM_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(GSIM_NVCC)
  file(REAL_PATH ${GSIM_NVCC} toolkit)
  cmake_path(GET toolkit PARENT_PATH toolkit)
  find_path(GSIM_CUDA_HEADERS cuda_runtime_api.h NO_DEFAULT_PATH
            PATHS ${toolkit}/../include ${toolkit}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endif()
pkg_check_modules(FATBIN_CODECS IMPORTED_TARGET libzstd liblz4)
if(NOT GSIM_CUDA_HEADERS OR NOT FATBIN_CODECS_FOUND)
  message(STATUS "Without the CUDA toolkit, zstd and LZ4, gsim times traces but cannot run programs")
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/stand-ins)

# The first group of each match of `pattern` in the toolkit's headers that follow it.
function(names_in result pattern)
  set(names "")
  foreach(header ${ARGN})
    file(READ ${GSIM_CUDA_HEADERS}/${header} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\1")
    list(APPEND names ${matches})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Writes a line per name, in which \\1 stands for the name.
function(write_lines file line)
  list(TRANSFORM ARGN REPLACE "(.+)" "${line}\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT ${generated}/${file} CONTENT "${text}")
endfunction()

set(word "[A-Za-z0-9_]+")
names_in(runtime_errors "\n +(cudaSuccess|cudaError${word}) +=" driver_types.h)
names_in(driver_errors "\n +(CUDA_SUCCESS|CUDA_ERROR_${word}) +=" cuda.h)
write_lines(runtime_errors.def "ERROR_NAME(\\1)" ${runtime_errors})
write_lines(driver_errors.def "ERROR_NAME(\\1)" ${driver_errors})

names_in(declared "API +(cu${word}) *\\(" cuda_runtime_api.h cuda_gl_interop.h cuda.h cudaGL.h)
names_in(versioned "[ (](cu${word}_v[0-9])[ \n)]" cuda.h)
names_in(stream_ordered "_API_PTSZ\\((cu${word})\\)" cuda_runtime_api.h cuda.h)
names_in(blocking "_API_PTDS\\((cu${word})\\)" cuda_runtime_api.h cuda.h)
# Toolkits that lack the profiler's headers, or that are CUDA 13, do not declare these.
list(APPEND declared cuProfilerInitialize cudaLaunchCooperativeKernelMultiDevice)
list(APPEND stream_ordered cuMemcpyBatchAsync cuMemcpy3DBatchAsync cuStreamGetCaptureInfo_v2
     cuStreamUpdateCaptureDependencies cudaSignalExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2)
list(REMOVE_DUPLICATES stream_ordered)
set(entry_points ${declared} ${versioned} ${stream_ordered} ${blocking})
list(REMOVE_DUPLICATES entry_points)
list(FILTER entry_points EXCLUDE REGEX "_pt(sz|ds)$")
# The names that nvcc --default-stream per-thread calls.
list(TRANSFORM stream_ordered APPEND _ptsz)
list(TRANSFORM blocking APPEND _ptds)
write_lines(entry_points.def "ENTRY_POINT(\\1)" ${entry_points} ${stream_ordered} ${blocking})
file(CONFIGURE OUTPUT ${generated}/exports.map CONTENT "{ global: cu*; __cuda*; nccl*; nvml*; _ZNK2at*; __gmon_start__; InitializeInjectionNvtx2; local: *; };\n")

list(FILTER stand_in_sources EXCLUDE REGEX "version12\\.c$|/blas/")
add_library(gsim-cuda SHARED ${stand_in_sources})
target_include_directories(gsim-cuda PRIVATE src ${generated})
target_include_directories(gsim-cuda SYSTEM PRIVATE ${GSIM_CUDA_HEADERS})
target_compile_options(gsim-cuda PRIVATE -Wno-deprecated-declarations)
target_link_libraries(gsim-cuda PRIVATE gsim_internal PkgConfig::FATBIN_CODECS)
target_link_options(gsim-cuda PRIVATE LINKER:--version-script=${generated}/exports.map LINKER:-Bsymbolic,--no-undefined)
set_target_properties(gsim-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gsim)

file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "typedef int Nothing;\n")
function(add_stand_in name version source)
  set(target ${name}${version})
  string(REPLACE - _ node lib${name}.so.${version})
  file(CONFIGURE OUTPUT ${generated}/${target}.map CONTENT "${node} { global: cu*; local: *; };\n")
  add_library(${target} SHARED ${source})
  target_include_directories(${target} PRIVATE src)
  target_link_libraries(${target} PRIVATE gsim-cuda)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed LINKER:--version-script=${generated}/${target}.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version} BUILD_RPATH_USE_ORIGIN ON
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gsim)
  set(stand_ins ${stand_ins} ${target} PARENT_SCOPE)
endfunction()
add_stand_in(cudart 12 src/cuda/runtime/version12.c)
add_stand_in(cudart 13 ${generated}/empty.c)
add_stand_in(cuda 1 ${generated}/empty.c)
add_stand_in(nvidia-ml 1 ${generated}/empty.c)

# For programs that open them at run time by the names without a version.
foreach(name cuda cudart nvidia-ml)
  list(APPEND stand_ins ${name}_plain)
  add_library(${name}_plain SHARED ${generated}/empty.c)
  target_link_libraries(${name}_plain PRIVATE gsim-cuda)
  target_link_options(${name}_plain PRIVATE LINKER:--no-as-needed)
  set_target_properties(${name}_plain PROPERTIES OUTPUT_NAME ${name} BUILD_RPATH_USE_ORIGIN ON
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gsim)
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/Blas.cmake)
