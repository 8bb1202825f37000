cmake_minimum_required(VERSION 3.20)
project(gsim VERSION 0.1.0 DESCRIPTION "A parallel, cycle-level GPU simulator" LANGUAGES C)

option(GSIM_WERROR "Treat compiler warnings as errors" OFF)
option(GSIM_CUDA "Build the stand-in CUDA libraries, if the toolkit is installed" ON)
option(GSIM_FUZZ "Build the fuzz targets with libFuzzer; needs clang" OFF)
set(GSIM_SANITIZE "" CACHE STRING "A value for -fsanitize, such as thread")

if(PROJECT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
  set(is_top_level ON)
endif()
if(NOT CMAKE_BUILD_TYPE AND is_top_level)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${GSIM_WERROR}>:-Werror>)
# A kernel's arithmetic must round as its PTX says, whatever the host could fuse.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mpopcnt)
endif()
if(GSIM_SANITIZE)
  add_compile_options(-fsanitize=${GSIM_SANITIZE} -fno-sanitize-recover=all -g1)
  # An empty vector ends at NULL + 0, which every compiler defines and the next C standard does too.
    add_compile_options(-fno-sanitize=pointer-overflow)
  if(GSIM_SANITIZE MATCHES thread)
    add_compile_definitions(UNDER_THREAD_SANITIZER)
  endif()

  add_link_options(-fsanitize=${GSIM_SANITIZE})
endif()
if(GSIM_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET zlib inih jansson libelf)
pkg_check_modules(LIBARCHIVE IMPORTED_TARGET libarchive)

include(cmake/BuiltinConfigs.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE stand_in_sources CONFIGURE_DEPENDS src/cuda/*.c)
file(GLOB clock_sources CONFIGURE_DEPENDS src/clock/*.c)
list(REMOVE_ITEM library_sources ${stand_in_sources} ${clock_sources})
if(NOT LIBARCHIVE_FOUND)
  message(STATUS "Without libarchive, gsim cannot import Accel-Sim's traces")
  list(FILTER library_sources EXCLUDE REGEX "/src/import/(lines|kernel_file|kernel_list)\\.c$")
endif()
# libstdc++ is there to demangle kernel names.
set(dependencies PkgConfig::DEPENDENCIES Threads::Threads m stdc++ ${CMAKE_DL_LIBS}
                 $<TARGET_NAME_IF_EXISTS:PkgConfig::LIBARCHIVE>)
add_link_options(LINKER:--as-needed)

add_library(gsim_objects OBJECT ${library_sources} ${PROJECT_BINARY_DIR}/builtin_config.c)
target_include_directories(gsim_objects PUBLIC include PRIVATE src)
target_compile_definitions(gsim_objects PRIVATE GSIM_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${LIBARCHIVE_FOUND}>:GSIM_HAS_LIBARCHIVE>)
target_link_libraries(gsim_objects PUBLIC ${dependencies})
set_target_properties(gsim_objects PROPERTIES C_VISIBILITY_PRESET hidden)

# For the stand-ins and the tests, which use more than the public API.
add_library(gsim_internal STATIC)
target_link_libraries(gsim_internal PUBLIC gsim_objects)
set_target_properties(gsim_internal PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(gsim SHARED $<TARGET_OBJECTS:gsim_objects>)
add_library(gsim::gsim ALIAS gsim)
target_include_directories(gsim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(gsim PRIVATE ${dependencies})
set_target_properties(gsim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# One object, in which only the public names stay global.
add_custom_command(OUTPUT gsim.o DEPENDS gsim_internal VERBATIM
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:gsim_internal> -o gsim.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden gsim.o)
add_library(gsim_static STATIC gsim.o)
target_include_directories(gsim_static PUBLIC include)
target_link_libraries(gsim_static PUBLIC ${dependencies})
set_target_properties(gsim_static PROPERTIES OUTPUT_NAME gsim LINKER_LANGUAGE C)

set(commands gsim-run gsim-trace gsim-sweep)
foreach(command ${commands})
  file(GLOB sources CONFIGURE_DEPENDS tools/${command}/*.c tools/common/*.c)
  add_executable(${command} ${sources})
  add_executable(gsim::${command} ALIAS ${command})
  target_include_directories(${command} PRIVATE tools)
  target_link_libraries(${command} PRIVATE gsim_static)
endforeach()

file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/*.py python/gsim/*.py python/gsim/py.typed)
foreach(file ${python_files})
  configure_file(${file} share/gsim/${file} COPYONLY)
endforeach()

if(GSIM_CUDA)
  include(cmake/StandIns.cmake)
endif()

# Preloaded beside the stand-ins, with --host-clock only.
if(TARGET gsim-cuda)
  add_library(gsim-clock MODULE ${clock_sources})
  target_include_directories(gsim-clock PRIVATE src)
  target_link_libraries(gsim-clock PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(gsim-clock PRIVATE LINKER:-z,now)
  set_target_properties(gsim-clock PROPERTIES C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gsim)
  add_dependencies(gsim-cuda gsim-clock)
endif()

if(is_top_level)
  include(cmake/Install.cmake)
endif()
if(is_top_level AND NOT SKBUILD)
  add_subdirectory(examples)
  if(TARGET gsim-cuda)
    include(cmake/Programs.cmake)
  endif()
  enable_testing()
  add_subdirectory(tests)
endif()
