# Finds the third-party libraries, in the active conda environment first.
if(DEFINED ENV{CONDA_PREFIX} AND NOT DEFINED ENV{CONDA_BUILD})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

# For libraries whose CMake package is missing or points at the wrong folder.
function(nnfuzz_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(${name}_LIBRARY ${library} REQUIRED)
  add_library(external::${name} SHARED IMPORTED)
  set_target_properties(external::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

# Only its headers: the programs load ONNX Runtime as they run.
find_path(onnxruntime_INCLUDE_DIR onnxruntime_c_api.h
  PATH_SUFFIXES onnxruntime/core/session onnxruntime REQUIRED)
add_library(external::onnxruntime INTERFACE IMPORTED)
target_include_directories(external::onnxruntime INTERFACE "${onnxruntime_INCLUDE_DIR}")
target_link_libraries(external::onnxruntime INTERFACE ${CMAKE_DL_LIBS})

nnfuzz_import(archive archive.h archive)
nnfuzz_import(gif gif_lib.h gif)
nnfuzz_import(iconv iconv.h iconv)
nnfuzz_import(jpeg jpeglib.h jpeg)
nnfuzz_import(png png.h png)
nnfuzz_import(sqlite sqlite3.h sqlite3)
nnfuzz_import(tiff tiffio.h tiff)
nnfuzz_import(turbojpeg turbojpeg.h turbojpeg)
nnfuzz_import(utf8proc utf8proc.h utf8proc)
nnfuzz_import(webp webp/decode.h webp)
nnfuzz_import(xxhash xxhash.h xxhash)
nnfuzz_import(zip zip.h zip)
nnfuzz_import(zlib zlib.h z)
nnfuzz_import(zstd zstd.h zstd)

cmake_path(GET sqlite_LIBRARY PARENT_PATH NNFUZZ_ENVIRONMENT_PREFIX)
cmake_path(GET NNFUZZ_ENVIRONMENT_PREFIX PARENT_PATH NNFUZZ_ENVIRONMENT_PREFIX)

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
# Abseil's set compares a function's address with null in a constant expression, which GCC refuses
# under these three checks. AddressSanitizer still stops at a null dereference in the set's users.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=.*undefined")
  target_compile_options(absl::flat_hash_set
    INTERFACE -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
endif()
find_path(Boost_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
if(NNFUZZ_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
