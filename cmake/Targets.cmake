# One library a folder of src/, with its unit tests beside it.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Programs find their libraries with no environment activated, built or installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_library(nnfuzz_options INTERFACE)
target_include_directories(nnfuzz_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
# Contraction into FMA would make coverage depend on the SIMD target.
target_compile_options(nnfuzz_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# Highway's kernels are compiled for SSE2, AVX2 and AVX-512, and not for each step between and beyond.
target_compile_definitions(nnfuzz_options INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")

# Parsing these again for each source would be half of the time of a build that is not a unity one.
set(NNFUZZ_COMMON_HEADERS
  <algorithm> <filesystem> <functional> <map> <mutex> <optional> <ranges> <set> <span> <variant>
  <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
if(NOT NNFUZZ_UNITY)
  file(CONFIGURE OUTPUT headers.cpp CONTENT "")
  add_library(nnfuzz_headers OBJECT "${PROJECT_BINARY_DIR}/headers.cpp")
  target_link_libraries(nnfuzz_headers PRIVATE nnfuzz_options fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(nnfuzz_headers PRIVATE ${NNFUZZ_COMMON_HEADERS})
endif()

add_custom_target(programs)
if(NNFUZZ_TESTS)
  enable_testing()
  add_custom_target(unit-tests)
endif()

# nnfuzz_library(NAME [PUBLIC libraries...] [PRIVATE libraries...] [TEST libraries...]
#   [PRECOMPILE headers...])
# Makes nnfuzz_NAME from this folder's sources, less main.cpp, and NAME_test from its *_test.cpp.
function(nnfuzz_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;TEST;PRECOMPILE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  add_library(nnfuzz_${name} STATIC ${sources})
  target_link_libraries(nnfuzz_${name} PUBLIC nnfuzz_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(NNFUZZ_UNITY)
    set_target_properties(nnfuzz_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  elseif(arg_PRECOMPILE)
    target_precompile_headers(nnfuzz_${name} PRIVATE ${NNFUZZ_COMMON_HEADERS} ${arg_PRECOMPILE})
  else()
    target_precompile_headers(nnfuzz_${name} REUSE_FROM nnfuzz_headers)
  endif()
  # Highway's kernels include themselves once for each SIMD target, so they are compiled apart.
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" dispatches REGEX "hwy/foreach_target.h" LIMIT_COUNT 1)
    if(dispatches)
      set_source_files_properties("${source}" PROPERTIES
        SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
  if(NNFUZZ_TESTS AND tests)
    add_executable(${name}_test ${tests})
    # One translation unit parses GoogleTest once.
    set_target_properties(${name}_test PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unit")
    target_compile_options(${name}_test PRIVATE -O0)
    target_compile_definitions(${name}_test PRIVATE NNFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_test PRIVATE nnfuzz_${name} ${arg_TEST} GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test)
    add_dependencies(unit-tests ${name}_test)
  endif()
endfunction()

# nnfuzz_program(NAME libraries...) makes and installs NAME from this folder's main.cpp.
function(nnfuzz_program name)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(programs ${name})
  install(TARGETS ${name} COMPONENT ${name})
endfunction()

# nnfuzz_embed(TARGET SYMBOL files...) compiles the files, joined, into TARGET as
# `std::string_view nnfuzz::embedded::SYMBOL()`.
function(nnfuzz_embed target symbol)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.cpp")
  set(bytes "")
  foreach(file IN LISTS ARGN)
    get_filename_component(file "${file}" ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" own HEX)
    string(APPEND bytes "${own}")
  endforeach()
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(CONFIGURE OUTPUT "${source}" CONTENT [[
#include <string_view>
namespace nnfuzz::embedded {
std::string_view @symbol@() {
  static const char bytes[] = "@bytes@";
  return {bytes, sizeof(bytes) - 1};
}
}
]] @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()
