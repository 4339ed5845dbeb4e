cmake_minimum_required(VERSION 3.25)
project(nnfuzz VERSION 0.1.0 LANGUAGES CXX)

option(NNFUZZ_LEARN "Build nnfuzz-learn, which needs LibTorch" ON)
option(NNFUZZ_TESTS "Build the unit tests and the benchmark's helper" OFF)
option(NNFUZZ_UNITY "For development: compile each folder as one unit, which is quicker from scratch" OFF)
option(NNFUZZ_FUZZER "Build the fuzzer for nnfuzz's own parsers, which needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# From the bottom up. A folder includes only those before it, which tools/layers.py checks.
set(NNFUZZ_FOLDERS
  base image graph data transform record stats runtime task model coverage store verdict oracle
  generator triage search campaign report advice explain errors setup flags cli learn)
foreach(folder IN LISTS NNFUZZ_FOLDERS)
  if(NNFUZZ_LEARN OR NOT folder STREQUAL "learn")
    add_subdirectory(src/${folder})
  endif()
endforeach()
if(NNFUZZ_TESTS)
  add_subdirectory(bench)
  add_subdirectory(tests/new_task)
endif()
if(NNFUZZ_TESTS OR NNFUZZ_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
include(packaging/Bundle.cmake)
